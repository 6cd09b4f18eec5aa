"""Who is on the team, and the known answers by which they are measured."""

from collections.abc import Sequence

from firsthand.annotate.roster import write_roster
from firsthand.schemas import (
    Annotator,
    FirsthandError,
    Item,
    digest,
)
from firsthand.schemas.vote import AnnotatorState
from firsthand.verify import Judged
from firsthand.verify.verdicts import draft_stance, verdict_rules
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import current_acts


def set_state(workspace: Workspace, names: Sequence[str], state: AnnotatorState) -> list[Annotator]:
    """Mark people as `left`, `excluded` or `active`. Nothing is deleted, so it can be undone.

    Their open tasks, and the items of the excluded, go to others at the next push. On our own
    server, the login of someone who has left or is excluded ends at once.

    Args:
        workspace: The workspace whose team changes.
        names: The people, by name or address.
        state: Their new state.
    """
    found = [workspace.ballots.find_annotator(name) for name in names]
    people = [Annotator.model_validate(dict(person) | {"state": state}) for person in found]
    with workspace.db.transaction():
        for person in people:
            workspace.ballots.put_annotator(person)
            workspace.db.log("annotator-state", annotator=person.name, detail=state)
    write_roster(workspace)
    return people


def vouch(
    workspace: Workspace, item_ids: Sequence[str], *, answer: str | None = None, undo: bool = False
) -> list[Item]:
    """Declare items' answers known, so that they serve as checks and as practice.

    A known answer holds for the item's present revision, and has no part in its verdict.

    Args:
        workspace: The workspace that holds the items.
        item_ids: The items to vouch for.
        answer: For one item, the known answer if it is not the draft's. It is written as the
            item's kind expects, such as an option's letter or text, `wrong` or `speak`.
        undo: Stop vouching for the items.
    """
    items = [workspace.items.find(item_id) for item_id in item_ids]
    if answer is not None and len(items) != 1:
        raise FirsthandError("--answer goes with one item. Vouch for the others separately.")
    with workspace.db.transaction():
        for item in items:
            rules = verdict_rules(item.kind)
            try:
                known = draft_stance(item) if answer is None else rules.parse_answer(item, answer)
            except ValueError as error:
                raise FirsthandError(f"Item {item.id}: {error}.") from None
            workspace.ballots.set_vouched((item.id, item.revision), None if undo else known)
            words = rules.answer_in_words(item, known)
            detail = "no longer" if undo else f"the builder knows the answer: {words}"
            workspace.db.log("vouched", item.id, detail=detail)
    return items


def known_answers(workspace: Workspace, judged: Sequence[Judged]) -> list[tuple[Item, str]]:
    """Items that the builder vouches for, then those that were accepted with no dissent."""
    vouched, known = workspace.ballots.vouched(), []
    for item, votes, verdict in judged:
        unanimous = all(vote.fits and vote.answer == draft_stance(item) for vote in votes)
        if answer := vouched.get((item.id, item.revision)):
            known.append((False, item, answer))
        elif verdict.name == "accepted" and unanimous:
            known.append((True, item, draft_stance(item)))
    known.sort(key=lambda k: (k[0], digest(workspace.settings.seed, "known", k[1].id)))
    return [(item, answer) for _, item, answer in known]


def end_practice(workspace: Workspace) -> list[str]:
    """Admit those who have finished their practice and passed. Says how each finisher did."""
    people = workspace.ballots.annotators()
    practising = [name for name, p in people.items() if p.state == "practising" and not p.crowd]
    if not practising:
        return []
    expected = {a.key: a.expected for a in workspace.ballots.assignments()}
    busy, notes = {a.annotator for a in workspace.ballots.open_assignments()}, []
    for name in practising:
        if name in busy:
            continue
        votes = current_acts(workspace.ballots.history(annotator=name))
        right = [vote.answer == expected[vote.task] for vote in votes if vote.purpose == "practice"]
        score = f"{name} got {sum(right)} of {len(right)} practice items right"
        if right and sum(right) / len(right) >= workspace.settings.annotate.practice_pass:
            set_state(workspace, [name], "active")
            notes.append(f"{score}, and now takes a share.")
        elif right:
            notes.append(f"{score}, which is no pass. `annotate admit` lets them in all the same.")
    return notes
