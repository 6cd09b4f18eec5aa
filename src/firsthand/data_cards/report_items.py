"""The report's list of items: those in use, the source questions and the withdrawn."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from firsthand.data_cards.embedded_clips import Embedded
from firsthand.data_cards.item_records import Listed, item_record
from firsthand.data_cards.report_figures import ReportFigures
from firsthand.schemas import Clip, Item
from firsthand.workspace import Workspace


def unasked_questions(workspace: Workspace, figures: ReportFigures) -> list[Item]:
    """The source questions that are neither up for votes nor withdrawn."""
    others = {entry.item.id for entry in figures.judged} | {item.id for item in figures.withdrawn}
    missing, kinds = workspace.items.missing_kinds(), workspace.items.kinds()
    return workspace.items.some(
        id_ for id_, kind in kinds.items() if id_ not in others and kind not in missing
    )


def source_questions_of(workspace: Workspace, items: Sequence[Item]) -> dict[str, str]:
    """By an item's id, that of the source question which it was built on, at any revision."""
    revised = set(workspace.items.revised())

    def history(item: Item) -> list[Item]:
        return workspace.items.revisions(item.id) if item.id in revised else [item]

    questions = [item for item in items if item.is_source_question]
    by_content = {then.content(): item.id for item in questions for then in history(item)}
    return {
        item.id: by_content[then.origin.parent]
        for item in items
        for then in history(item)
        if then.origin.parent in by_content
    }


def listing(
    workspace: Workspace,
    figures: ReportFigures,
    questions: Sequence[Item],
    clips: Embedded,
    more: Mapping[str, Mapping[str, object]],
) -> Iterator[Listed]:
    """Items that have a clip, then the others, then the source questions and the withdrawn.

    `more` has further fields for the records: by the field's name, then by the item's id.
    """
    for record in _records(workspace, figures, questions, clips):
        id_ = str(record["id"])
        yield record | {field: values[id_] for field, values in more.items() if id_ in values}


def _records(
    workspace: Workspace, figures: ReportFigures, questions: Sequence[Item], clips: Embedded
) -> Iterator[Listed]:
    blind, rulings = defaultdict(list), workspace.ballots.rulings()
    for vote in workspace.ballots.baseline():
        blind[vote.item].append(vote)

    def embedded(clip: Clip) -> Listed:
        place = clips.places[clip]
        return {"absent" if isinstance(place, str) else "clip": place}

    for item, votes, verdict in sorted(figures.judged, key=lambda e: e.item.id not in clips.shown):
        ruling = rulings.get((item.id, item.revision))
        yield item_record(item, votes, verdict, embedded, ruling=ruling, blind=blind[item.id])
    for item in questions:
        yield item_record(item, [], None, embedded)
    reasons = workspace.items.withdrawn()
    for item in figures.withdrawn:
        votes = workspace.ballots.votes(item.id)[item.id, item.revision]
        record = item_record(item, votes, None, lambda _: {"absent": "withdrawn"})
        yield record | {"verdict": "withdrawn", "reason": reasons.get(item.id, "")}
