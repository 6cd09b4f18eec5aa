"""The votes, rulings and blind human answers of a release, without names."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from firsthand.schemas import BUILDER, Item, Vote, digest
from firsthand.schemas.kind_rules import in_kind_order
from firsthand.schemas.manifest import HUMAN_ANSWERS
from firsthand.sources.kind_columns import columns_of
from firsthand.verify import Judged, first_round
from firsthand.verify.verdicts import verdict_rules
from firsthand.verify.vote_summary import GroupAgreement, first_and_released, measured_votes
from firsthand.workspace import Workspace

VOTES, RULINGS = "votes.jsonl", "rulings.jsonl"
AGREEMENT, FIRST_ROUND = "agreement.json", "first_round.jsonl"
_PUBLIC_VOTE = {"revision", "answer", "fits", "cast_by", "seen_before", "round"}
_PUBLIC_RULING = {"revision", "action", "answer", "time", "cast_by"}
_json = json.JSONEncoder(sort_keys=True).encode
JsonLine = dict[str, object]


def write_votes(
    workspace: Workspace, folder: Path, judged: Sequence[Judged], aliases: Mapping[str, str]
) -> None:
    """The votes that count, also on items that are left out.
    Comments and typed answers stay behind, since they may name people."""
    names, rulings = _numbered(workspace), workspace.ballots.rulings()
    entries = sorted(judged, key=lambda entry: entry.item.id)

    def about(item: Item) -> JsonLine:
        return {"item": aliases.get(item.id, item.id), "kind": item.kind}

    def vote_lines(item: Item, votes: Sequence[Vote]) -> Iterator[JsonLine]:
        columns = columns_of(item.kind)
        reference = columns.reference_hash(item)
        judged_on = {"scenario": item.scenario} | ({"reference": reference} if reference else {})
        whose = about(item) | {"source": item.source}
        # By number within a round: the stored order follows the names.
        for vote in sorted(votes, key=lambda vote: (vote.round, names[vote.annotator])):
            public = {name: getattr(vote, name) for name in _PUBLIC_VOTE}
            who = {"annotator": names[vote.annotator]}
            yield {**public, **judged_on, **columns.released_vote(vote), **whose, **who}

    def ruling_line(item: Item) -> JsonLine:
        ruling = rulings[item.id, item.revision]
        who = {"annotator": names.get(ruling.annotator, BUILDER)}
        return ruling.model_dump(include=_PUBLIC_RULING) | about(item) | who

    ruled = (item for item, _, verdict in entries if verdict.by in ("adjudicator", "builder"))
    write_lines(folder / VOTES, (line for e in entries for line in vote_lines(e.item, e.votes)))
    write_lines(folder / RULINGS, map(ruling_line, ruled))


def write_agreement(
    workspace: Workspace, folder: Path, judged: Sequence[Judged], released: Collection[str]
) -> None:
    """Each kind's agreement on the answer, in the first round and on the `released` ids.

    It is a file of its own because earlier versions refuse a manifest that has a new key.
    """

    def figures(group: GroupAgreement) -> JsonLine:
        found = group.answer
        # Rounded, so that the same workspace gives the same bytes on every machine.
        raw, alpha = (e.value and round(e.value, 4) for e in (found.raw_agreement, found.alpha))
        return {"items": group.items, "raw_agreement": raw, "alpha": alpha}

    first, by_kind = first_round(workspace, judged), {}
    for kind in in_kind_order(entry.item.kind for entry in first if entry.votes):
        then, now = ([e for e in own if e.item.kind == kind and e.votes] for own in (first, judged))
        at_first, kept = first_and_released(then, now, released, workspace.settings)
        by_kind[kind] = {"first_round": figures(at_first), "released": figures(kept)}
    (folder / AGREEMENT).write_bytes(json.dumps(by_kind, indent=2).encode() + b"\n")


def write_first_round(workspace: Workspace, folder: Path, judged: Sequence[Judged]) -> None:
    """What it takes to recompute the first round's agreement, if `VOTES` is not enough.

    Items and labels are mere numbers, so that nothing is told of a withdrawn item.
    """
    first, names = first_round(workspace, judged), _numbered(workspace)
    if first == list(judged):
        return
    rows = [
        (digest(unit), item.kind, names[vote.annotator], str(label), vote.fits)
        for item, votes, _ in measured_votes(first, workspace.settings)
        for vote in votes
        for unit, label in verdict_rules(item.kind).labels(item, vote).items()
    ]
    units, labels = ({x: n for n, x in enumerate(sorted({r[c] for r in rows}))} for c in (0, 3))
    write_lines(
        folder / FIRST_ROUND,
        (
            {"item": units[u], "kind": kind, "annotator": who, "label": labels[said], "fits": fits}
            for u, kind, who, said, fits in sorted(rows)
        ),
    )


def human_answers(
    workspace: Workspace, items: Sequence[Item], redact: Callable[[str, Item], str]
) -> list[JsonLine]:
    """One answer for each person and item. It holds for as long as the item asks the same, so a
    corrected reference does not void it."""
    names, released = _numbered(workspace), {item.id: item for item in items}
    found: dict[tuple[str, str], JsonLine] = {}
    for vote in workspace.ballots.baseline():
        item, who = released.get(vote.item), names[vote.annotator]
        if item and _asked(workspace.items.revision(item.id, vote.revision)) == _asked(item):
            reply = redact(vote.typed, item)
            line: JsonLine = {
                "id": item.id,
                "annotator": who,
                "reply": reply,
                "cast_by": vote.cast_by,
            }
            found.setdefault((item.id, who), line)
    return [found[key] for key in sorted(found)]


def write_human_answers(
    folder: Path, lines: Iterable[JsonLine], aliases: Mapping[str, str]
) -> None:
    renamed = (line | {"id": aliases.get(str(line["id"]), line["id"])} for line in lines)
    write_lines(folder / HUMAN_ANSWERS, renamed)


def _asked(item: Item) -> object:
    return item.clips, item.dialogue, item.question


def _numbered(workspace: Workspace) -> dict[str, str]:
    """The name under which each annotator appears in a release, such as annotator-1."""
    return {name: f"annotator-{n}" for n, name in enumerate(workspace.ballots.annotators(), 1)}


def write_lines(path: Path, lines: Iterable[JsonLine]) -> None:
    with path.open("wb") as file:
        file.writelines(f"{_json(line)}\n".encode() for line in lines)
