"""The votes, rulings and blind human answers of a release, without names."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from firsthand.schemas import BUILDER, Item, Vote
from firsthand.sources.kind_columns import columns_of
from firsthand.verify import Judged
from firsthand.workspace import Workspace

VOTES, RULINGS = "votes.jsonl", "rulings.jsonl"
_PUBLIC_VOTE = {"revision", "answer", "fits", "cast_by", "seen_before", "round"}
_PUBLIC_RULING = {"revision", "action", "answer", "time", "cast_by"}
_json = json.JSONEncoder(sort_keys=True).encode
JsonLine = dict[str, object]


def write_votes(
    workspace: Workspace, folder: Path, judged: Sequence[Judged], aliases: Mapping[str, str]
) -> None:
    """The votes that count. Those on items left out let the agreement be recomputed.
    Comments and typed answers stay behind, since they may name people."""
    names, rulings = _numbered(workspace), workspace.ballots.rulings()
    lines: dict[str, list[JsonLine]] = {VOTES: [], RULINGS: []}
    for item, votes, verdict in sorted(judged, key=lambda entry: entry.item.id):
        about = {"item": aliases.get(item.id, item.id), "kind": item.kind}
        # By number within a round: the stored order follows the names.
        for vote in sorted(votes, key=lambda vote: (vote.round, names[vote.annotator])):
            lines[VOTES].append(_vote(item, vote) | about | {"annotator": names[vote.annotator]})
        if verdict.by in ("adjudicator", "builder"):
            ruling = rulings[item.id, item.revision]
            who = {"annotator": names.get(ruling.annotator, BUILDER)}
            lines[RULINGS].append(ruling.model_dump(include=_PUBLIC_RULING) | about | who)
    for name, records in lines.items():
        write_lines(folder / name, records)


def _vote(item: Item, vote: Vote) -> JsonLine:
    line = {name: getattr(vote, name) for name in _PUBLIC_VOTE} | {"scenario": item.scenario}
    columns = columns_of(item.kind)
    if reference := columns.reference_hash(item):
        line["reference"] = reference
    return line | columns.released_vote(vote) | {"source": item.source}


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


def _asked(item: Item) -> object:
    return item.clips, item.dialogue, item.question


def _numbered(workspace: Workspace) -> dict[str, str]:
    """The name under which each annotator appears in a release, such as annotator-1."""
    return {name: f"annotator-{n}" for n, name in enumerate(workspace.ballots.annotators(), 1)}


def write_lines(path: Path, lines: Iterable[JsonLine]) -> None:
    with path.open("wb") as file:
        file.writelines(f"{_json(line)}\n".encode() for line in lines)
