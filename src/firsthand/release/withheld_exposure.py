"""What may reveal withheld answers and cannot be taken out of a release. It is warned of."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import sqrt

from firsthand.data_cards.card import Exposure
from firsthand.release.version_diff import VersionRows
from firsthand.schemas import Item, scenarios, sets_of
from firsthand.schemas.item import seconds_shown
from firsthand.schemas.kind_rules import rules_of
from firsthand.sources.add_result import some
from firsthand.sources.kind_columns import answer_in
from firsthand.workspace import Workspace
from firsthand.workspace.intent_lots import dealt_in_turn

_GUESSABLE_SEEDS = 2**48
_SEEDED = (scenarios.CONTRADICTORY, scenarios.TEXT_GROUNDED)
_BEYOND_CHANCE = 1.7
"""Over the root of the number of items, about the most that a cut gains by luck 1 time in 100."""


def given_earlier(hidden: Sequence[Item], earlier: Sequence[VersionRows]) -> dict[str, int]:
    """For each public version that has them: how many of these answers it gives."""
    counts = {}
    for version in earlier:
        rows = (r for r in version.rows.values() if not version.splits[r["split"]].fingerprint)
        known = {row[column] for row in rows for column in ("id", "question_id")}
        counts[version.version] = sum(i.id in known or i.question_id in known for i in hidden)
    return {name: count for name, count in counts.items() if count}


def shown_by_comparison(
    hidden: Sequence[Item], earlier: Sequence[VersionRows], aliases: Mapping[str, str]
) -> list[str]:
    """Items whose answer is the one option that they share with a variant, an earlier self, or
    another item over the same clip."""
    forms: defaultdict[object, set[frozenset[str]]] = defaultdict(set)

    def keys(item: Item) -> tuple[object, ...]:
        clip = item.clip.recording, item.clip.start, item.clip.end
        return aliases.get(item.id, item.id), item.question_id, clip

    for item in hidden:
        for key in keys(item):
            forms[key].add(frozenset(option.id for option in item.options))
    for row in (row for version in earlier for row in version.rows.values()):
        for key in (row["id"], row["question_id"], (row["recording"], row["start"], row["end"])):
            forms[key].add(frozenset(row.get("option_ids", ())))
    return [
        item.id
        for item in hidden
        if any(
            form.intersection(option.id for option in item.options) == {item.answer}
            for key in keys(item)
            for form in forms[key]
        )
    ]


def shown_by_lure(hidden: Sequence[Item], earlier: Sequence[VersionRows] = ()) -> list[str]:
    """Items over the clip that a contradictory set leaves out. Its dialogue names their answer."""
    lures = {
        (siblings[0].question, frozenset(o.id for o in siblings[0].options), siblings[0].lure)
        for siblings in sets_of(item for item in hidden if item.lure).values()
    }
    for row in (row for version in earlier for row in version.rows.values()):
        if row["set"] and row.get("lure"):
            lures.add((row["question"], frozenset(row["option_ids"]), answer_in(row, "lure")))
    return [
        item.id
        for item in hidden
        if (item.question, frozenset(o.id for o in item.options), item.answer) in lures
    ]


def shown_by_length(hidden: Sequence[Item]) -> list[str]:
    """The groups in which short clips have one answer, and long ones another."""
    groups = defaultdict(list)
    for item in hidden:
        name = item.kind if rules_of(item.kind).scenario_gives_answer else item.group
        texts = {option.id: option.text for option in item.options}
        groups[name].append((round(seconds_shown(item), 3), texts.get(item.answer, item.answer)))
    return [
        name
        for name, own in sorted(groups.items())
        if _gain_of_a_cut(own) > _BEYOND_CHANCE / sqrt(len(own))
    ]


def _gain_of_a_cut(answers: Sequence[tuple[float, str]]) -> float:
    """By what share of the items the best cut in length beats the commonest answer."""
    longer = Counter(dict(Counter(answer for _, answer in answers).most_common(4)))
    shorter, best = Counter[str](), (commonest := max(longer.values()))
    for _, alike in groupby(sorted(answers), key=lambda pair: pair[0]):
        moved = Counter(answer for _, answer in alike if answer in longer)
        shorter.update(moved)
        longer.subtract(moved)
        best = max(best, max(shorter.values(), default=0) + max(longer.values()))
    return (best - commonest) / len(answers)


def exposure_of(
    workspace: Workspace,
    hidden: Sequence[Item],
    earlier: Sequence[VersionRows],
    aliases: Mapping[str, str],
) -> Exposure:
    """What may reveal the answers of the `hidden` items."""
    drawn = [item for item in hidden if item.options and item.origin.recipe and not item.set]
    seed = workspace.settings.seed
    known = seed < _GUESSABLE_SEEDS or any(v.seed == seed and not v.canary for v in earlier)
    first_seen = {
        id_: version.splits[row["split"]]
        for version in reversed(earlier)
        for id_, row in version.rows.items()
    }
    withheld_before = {id_ for id_, split in first_seen.items() if split.fingerprint}
    return Exposure(
        given=given_earlier(hidden, earlier),
        own_ids=[item.id for item in hidden if item.id in withheld_before],
        compared=shown_by_comparison(hidden, earlier, aliases),
        lured=shown_by_lure(hidden, earlier),
        by_length=shown_by_length(hidden),
        in_turn=dealt_in_turn(workspace.db, drawn),
        by_seed=known and any(item.scenario in _SEEDED for item in drawn),
        narrated=sum(item.answer_span is not None for item in hidden),
    )


def exposure_warnings(found: Exposure) -> Iterator[str]:
    for version, count in found.given.items():
        yield f"Version {version} gives {count} of the withheld answers. Do not publish both."
    if found.own_ids:
        yield (
            f"{len(found.own_ids)} withheld items keep their own ids, under which an earlier "
            "version has them with their sources and file names. Those may hint at answers, and "
            "the card says so. If no earlier version was published, move them all out of "
            "releases/ and release again."
        )
    if found.compared:
        yield (
            f"{len(found.compared)} withheld answers are the only option that an item shares with "
            f"another over its clip or an earlier version of it, as in {some(found.compared)}. "
            "The card says so. To prevent it, release one form of each question."
        )
    if found.lured:
        yield (
            f"{len(found.lured)} withheld answers are the lure of a contradictory set that leaves "
            f"their clip out, as in {some(found.lured)}. The card says so. To prevent it, withdraw "
            "those items or those sets. While release.withhold is set, `construct` builds no "
            "on-topic or off-topic items over such a clip."
        )
    if found.by_length:
        yield (
            f"A clip's length hints at its withheld answer in {' and '.join(found.by_length)}. "
            "The card says so. To prevent it, give the clips one length, as matched sets do."
        )
    if found.in_turn:
        yield (
            f"The intents of {len(found.in_turn)} withheld text-grounded items were dealt in a "
            "fixed cycle, which the order of their clips may show. The card says so. To prevent "
            "it, build them as matched sets, or in a new workspace that sets release.withhold."
        )
    if found.by_seed:
        yield (
            "The seed drew lures and wrong intents, and is published or small enough to guess. "
            "That narrows down those withheld answers. Set a random seed of 18 digits before "
            "`construct`."
        )
