"""Tries to work out withheld answers from a release's public files, without its footage.

`recovered` gives each method's margin over a fair guess, in standard deviations. The question,
options and dialogue are not read for meaning: `audit` does that.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from math import sqrt

from support.published import files_of, rows_of

from firsthand.schemas import LETTERS, digest, seeded
from firsthand.sources.release_tables import from_row

_WORDS = ("question", "options", "dialogue", "goal", "turns")
_FOLDS = 5


def options_in(row):
    return row.get("options") or (["speak", "quiet"] if row["kind"] == "decision" else [])


def answer_text(row):
    return row["options"][LETTERS.index(row["answer"])] if row.get("options") else row["answer"]


def fragments(name, value):
    """Each part of a cell that could stand for an answer, under a name."""
    if isinstance(value, str) and value.startswith("{"):
        value = json.loads(value)
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fragments(f"{name}.{key}", part)
        return
    text = str(value)
    yield from ((name, text), (f"{name} length", len(text)))
    yield from ((f"{name} first", text[:1]), (f"{name} last", text[-1:]))
    for place, token in enumerate(re.findall(r"[^\W\d_]+|\d+", text)[:4]):
        yield f"{name} part {place}", token
        if token.isdecimal():
            yield from ((f"{name} part {place} mod {n}", int(token) % n) for n in (2, 3, 4, 5, 20))
            yield from ((f"{name} part {place} over {n}", int(token) // n) for n in (10, 50))


def features(row, place, count, sizes):
    cells = {name: value for name, value in row.items() if name not in _WORDS}
    cells |= {"row": place, "eighth": 8 * place // count, "bytes": sizes.get(row["file_name"])}
    cells["seconds"] = round(row["end"] - row["start"], 1)
    return dict(part for name, value in cells.items() for part in fragments(name, value))


def learn(rows, answers, sizes):
    """Guesses from each feature, by what it went with in other rows. It is told those rows'
    answers, so it finds any convention that a reader might know or suspect."""
    in_time = sorted(range(len(rows)), key=lambda n: (rows[n]["recording"], rows[n]["start"]))
    found = [features(row, n, len(rows), sizes) for n, row in enumerate(rows)]
    for rank, n in enumerate(in_time):
        found[n] |= dict(fragments("rank in time", rank))
    # Items over one clip may rightly share an answer.
    folds = [seeded(r["recording"], r["start"], r["end"]).randrange(_FOLDS) for r in rows]
    by_text = [options_in(row) for row in rows]
    for target, labels in (("text", by_text), ("letter", [range(len(own)) for own in by_text])):
        truth = [own[by_text[n].index(answers[n])] for n, own in enumerate(labels)]
        for name in sorted({name for own in found for name in own} | {"nothing"}):
            seen = defaultdict(Counter)
            for own, fold, label in zip(found, folds, truth, strict=True):
                for other in set(range(_FOLDS)) - {fold}:
                    seen[other, own.get(name)][label] += 1
            best = (
                max(range(len(own)), key=lambda at: seen[fold, cells.get(name)][own[at]])
                for own, fold, cells in zip(labels, folds, found, strict=True)
            )
            yield f"{target} from {name}", [by_text[n][at] for n, at in enumerate(best)]


def by_hashing(row, _):
    """The option whose hash, alone or with what else is known, is in the row."""
    cells = json.dumps({name: v for name, v in row.items() if name not in (*_WORDS, "option_ids")})
    item = from_row(row, withheld=True)
    for letter, option in zip(LETTERS, item.options, strict=False):
        hashes = [item.model_copy(update={"answer": option.id}).content(), option.id[1:]]
        for guess in (option.text, option.id, letter):
            hashes += [hashlib.sha256(guess.encode()).hexdigest(), digest(guess)]
            hashes += [digest(row[known], guess) for known in ("question", "set", "recording")]
        if any(own[:8] in cells for own in hashes):
            return option.text
    return None


def by_cycle(row, rows):
    """The option that is commonest among the rows whose ids are equal modulo 20."""

    def residue(of):
        return int(re.search(r"\d+|$", of["id"])[0] or 0) % 20

    offered = Counter(o for r in rows if residue(r) == residue(row) for o in options_in(r))
    return max(options_in(row), key=offered.__getitem__)


def by_comparison(row, rows):
    """The one option that the row shares with another over its clip."""
    for other in rows:
        same_clip = all(other[name] == row[name] for name in ("recording", "start", "end"))
        if same_clip and len(shared := set(options_in(row)) & set(options_in(other))) == 1:
            return shared.pop()
    return None


def by_lure(row, rows):
    """What is said over three clips of a set, for the row that has the fourth."""
    alike = defaultdict(list)
    for other in rows:
        if other["set"] and set(options_in(other)) == set(options_in(row)):
            alike[other["set"]].append(other)
    for three in (own for own in alike.values() if len(own) == 3):
        if all(other["start"] != row["start"] for other in three):
            said = set(re.findall(r"\w+", str(three[0]["dialogue"]).lower()))
            return max(options_in(row), key=lambda o: len(said & set(o.lower().split())))
    return None


def by_mention(row, _):
    """The one option that a label or a name spells out."""
    cells = " ".join(str(v) for name, v in row.items() if name not in _WORDS).lower()
    named = [o for o in options_in(row) if o.lower().split()[-1] in re.findall("[a-z]+", cells)]
    return named[0] if len(named) == 1 else None


def margin(rows, answers, guesses, fair=None):
    tried = [own for own in zip(rows, answers, guesses, strict=True) if own[2]]
    chances = [max(1 / len(options_in(row)), fair or 0) for row, _, _ in tried]
    right = sum(answer == guess for _, answer, guess in tried)
    return (right - sum(chances)) / sqrt(sum(p * (1 - p) for p in chances) or 1)


def recovered(made):
    """`made` is what `release` returned. Its private twin is read only to mark the guesses."""
    truth, files = rows_of(made.private), files_of(made.path)
    hidden = [row for row in rows_of(made.path).values() if row["answer"] is None]
    assert hidden
    found = {}
    for kind in {row["kind"] for row in hidden if options_in(row)}:
        rows = [row for row in hidden if row["kind"] == kind]
        answers = [answer_text(truth[row["id"]]) for row in rows]
        learnt = dict(learn(rows, answers, {name: len(data) for name, data in files.items()}))
        # An answer that is common in the whole benchmark is no leak of a column.
        fair = sum(map(str.__eq__, answers, learnt["text from nothing"])) / len(rows)
        for name, guesses in learnt.items():
            found[f"{kind}: {name}"] = margin(rows, answers, guesses, fair)
        for method in (by_hashing, by_cycle, by_comparison, by_lure, by_mention):
            guesses = [method(row, rows) for row in rows]
            found[f"{kind}: {method.__name__}"] = margin(rows, answers, guesses, fair)
    return found


def spelled_out(made):
    """The ids of rows without options whose reference is in a cell that no model is shown, or in a
    file that is not a table."""
    truth = rows_of(made.private)
    texts = b" ".join(d for n, d in files_of(made.path).items() if not n.endswith(("quet", "mp4")))
    found = []
    for id_, row in rows_of(made.path).items():
        if row["answer"] is None and not options_in(row):
            answer = truth[id_]["answer"].lower().rstrip(".")
            cells = str({name: v for name, v in row.items() if name not in _WORDS}).lower()
            in_a_file = " " in answer and answer.encode() in texts.lower()
            if in_a_file or re.search(rf"\b{re.escape(answer)}\b", cells):
                found.append(id_)
    return found
