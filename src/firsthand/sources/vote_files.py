"""Votes from vote files and Label Studio exports, with what was odd about them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from firsthand.schemas import FirsthandError
from firsthand.sources.label_studio_export import is_export, read_export
from firsthand.sources.table import Table, column_name, read_table
from firsthand.sources.vote_rows import (
    GROUPS,
    VoteFileProblem,
    VoteRow,
    groups_of,
    identity,
    number_of,
    text_of,
)

# The first of each that a file has is used.
_NAMES = {
    "item": "item task unit example sample instance subject question id",
    "annotator": "annotator worker rater coder labeler labeller judge reviewer voter user",
    "label": "label answer vote rating response choice judgment judgement score value class",
}
_BLANKS = {"na", "n/a", "#n/a", "nan", "null", "-", "--", "?", "\u2013", "\u2014"}


@dataclass(frozen=True)
class Votes:
    """`rows` are in the order cast, and may hold a person's later votes on an item: see
    `first_votes`. Labels that mean the same have one spelling."""

    rows: list[VoteRow]
    problems: list[VoteFileProblem]


def read_votes(
    paths: Sequence[Path], *, field: str | None = None, missing: Collection[str] = ()
) -> Votes:
    """`field` names the label's column or control. Labels in `missing` stand for no vote."""
    rows: list[VoteRow] = []
    problems: list[VoteFileProblem] = []
    for path in paths:
        found: list[VoteFileProblem] = []
        try:
            votes = _read(path, field, found)
        except FirsthandError as error:
            raise FirsthandError(f"{path}: {error}") from None
        except OSError as error:
            raise FirsthandError(f"{path}: {error.strerror}. Give a vote file.") from None
        rows += [vote._replace(place=f"{path}: {vote.place}") for vote in votes]
        problems += [problem._replace(place=f"{path}: {problem.place}") for problem in found]
    rows = _one_spelling(_without_blanks(rows, missing, problems), problems)
    if not rows:
        raise FirsthandError(
            f"{', '.join(map(str, paths))}: there are no votes. "
            "Empty labels, skips and drafts do not count; check the file and --field."
        )
    _report_lookalikes(rows, problems)
    rows = _apart_by_scenario(rows, problems)
    first: dict[tuple[str, str], VoteRow] = {}
    for row in rows:
        if first.setdefault((row.item, row.annotator), row) is not row:
            detail = f"{row.annotator} had already voted on {row.item}; the first vote counts"
            problems.append(VoteFileProblem(row.place, "double-vote", detail))
    return Votes(rows, problems)


def first_votes(rows: Iterable[VoteRow]) -> list[VoteRow]:
    first: dict[tuple[str, str], VoteRow] = {}
    for row in rows:
        first.setdefault((row.item, row.annotator), row)
    return list(first.values())


def _read(path: Path, field: str | None, problems: list[VoteFileProblem]) -> list[VoteRow]:
    table = read_table(path, lambda names: is_export(names) or len(_columns(names, field)) == 3)
    for row in table.rows:
        if row.fault:
            raise FirsthandError(f"{row.place}: {row.fault}. Correct it there.")
    if is_export(table.columns):
        return read_export(table, field, problems)
    return _plain(table, field, problems)


def _columns(names: Collection[str], field: str | None) -> dict[str, str]:
    """Which column plays each role, for the roles that the file has."""
    bare = {name.replace("_", ""): name for name in sorted(names, reverse=True)}
    found = {}
    for role, words in _NAMES.items():
        spellings = (w + end for w in words.split() for end in ("", "id", "name", "s"))
        if column := next((bare[s] for s in spellings if s in bare), None):
            found[role] = column
    if field is not None:
        found["label"] = column_name(field)
    return {role: column for role, column in found.items() if column in names}


def _plain(table: Table, field: str | None, problems: list[VoteFileProblem]) -> list[VoteRow]:
    columns = _columns(table.columns, field)
    if lacking := [role for role in _NAMES if role not in columns]:
        wanted = ", ".join(field or role if role == "label" else role for role in lacking)
        raise FirsthandError(
            f"no column {wanted}. A vote file has a row for each vote, with item, annotator and "
            f"label (or the column that --field names); this has "
            f"{', '.join(table.columns)[:200] or 'none'}."
        )
    others = _columns(table.columns.keys() - columns.values(), None)
    for role, column in columns.items():
        if role in others and column not in (role, column_name(field or "")):
            detail = f"{column} is read as the {role}; if it is {others[role]}, call that {role}"
            problems.append(VoteFileProblem("header", "two-columns", detail))
    votes = []
    for place, fields, _ in table.rows:
        if columns["label"] in fields:
            item, who, label = (text_of(fields.get(columns[r]), place, r) for r in _NAMES)
            votes.append(VoteRow(place, item, who, label, groups_of(fields, place)))
        else:
            problems.append(VoteFileProblem(place, "no-label", "there is no label; not a vote"))
    return votes


def _without_blanks(
    rows: list[VoteRow], missing: Collection[str], problems: list[VoteFileProblem]
) -> list[VoteRow]:
    """Among numbers, NA and its like can only be a gap. Among words it may be an answer."""
    places = {row.label: row.place for row in reversed(rows) if row.slot is None}
    named = set(map(identity, missing))
    gaps = {label for label in places if identity(label) in named}
    doubtful = {label for label in places if identity(label) in _BLANKS} - gaps
    rest = places.keys() - gaps - doubtful
    if rest and all(number_of(label) is not None for label in rest) and not missing:
        for label in sorted(doubtful):
            detail = f"{label!r} among numbers is taken for no vote, here and below"
            problems.append(VoteFileProblem(places[label], "no-label", detail))
        gaps |= doubtful
    elif not missing:
        for label in sorted(doubtful):
            detail = f"{label!r} counts as a label; if it means no vote, add --missing={label!r}"
            problems.append(VoteFileProblem(places[label], "blank-label", detail))
    return [row for row in rows if row.label not in gaps]


def _one_spelling(rows: list[VoteRow], problems: list[VoteFileProblem]) -> list[VoteRow]:
    usual = _usual("label", [(r.label, r.place) for r in rows if r.slot is None], problems)
    rows = [r._replace(label=usual[r.label]) if r.label in usual else r for r in rows]
    for group in GROUPS:
        named = [(r.groups[group], r.place) for r in rows if group in r.groups]
        if usual := _usual(group, named, problems):
            rows = [
                r._replace(groups={**r.groups, group: usual[r.groups[group]]})
                if r.groups.get(group) in usual
                else r
                for r in rows
            ]
    return rows


def _usual(
    kind: str, uses: list[tuple[str, str]], problems: list[VoteFileProblem]
) -> dict[str, str]:
    """From texts and their places, the commonest spelling of each that is spelled another way."""
    counts, places = Counter(text for text, _ in uses), dict(reversed(uses))
    commonest: dict[str, str] = {}
    usual = {}
    for text in sorted(counts, key=lambda text: (-counts[text], len(text), text)):
        if (common := commonest.setdefault(identity(text), text)) != text:
            usual[text] = common
            detail = f"the {kind} {text!r} is read as {common!r}, here and below"
            problems.append(VoteFileProblem(places[text], f"{kind}-spelling", detail))
    return usual


def _report_lookalikes(rows: list[VoteRow], problems: list[VoteFileProblem]) -> None:
    """Ids may rightly differ by case alone, and a comma in a number has two meanings, so these
    are reported and not merged."""
    for kind in ("item", "annotator", "label"):
        places = {getattr(row, kind): row.place for row in reversed(rows) if row.slot is None}
        seen: dict[str, str] = {}
        for name in sorted(places, key=lambda name: "," in name):
            others = [seen.setdefault(identity(name), name)]
            if kind == "label" and "," in name:
                others += [seen.get(identity(name.replace(",", c)), name) for c in ("", ".")]
            for other in sorted(set(others) - {name}):
                detail = f"{name!r} and {other!r} count as two {kind}s; spell them alike if one"
                problems.append(VoteFileProblem(places[name], "similar-names", detail))


def _apart_by_scenario(rows: list[VoteRow], problems: list[VoteFileProblem]) -> list[VoteRow]:
    """Benchmarks often number each scenario's items from 1."""
    scenarios = defaultdict(set)
    for row in rows:
        if "scenario" in row.groups:
            scenarios[row.item].add(row.groups["scenario"])
    recurring = {item for item, names in scenarios.items() if len(names) > 1}
    if not recurring:
        return rows
    example = next(row for row in rows if row.item in recurring)
    detail = f"ids such as {example.item!r} recur across scenarios, and get theirs as a prefix"
    problems.append(VoteFileProblem(example.place, "recurring-id", detail))
    return [
        r._replace(item=f"{r.groups.get('scenario', '')}/{r.item}") if r.item in recurring else r
        for r in rows
    ]
