"""`edit` and `withdraw`: change an item without going back to its file."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import ValidationError

from firsthand.schemas import (
    LETTERS,
    Clip,
    EpisodeTurn,
    FirsthandError,
    Item,
    Option,
    Oracle,
    Turn,
    explain,
    form_faults,
)
from firsthand.schemas.footage import overlap
from firsthand.sources import cells
from firsthand.sources.video_lookup import linked
from firsthand.workspace import Workspace

Changes = dict[str, Any]

_ANY_KIND = {"question", "dialogue", "start", "end"}
_EDITABLE = {
    "choice": {"option", "answer", "lure"},
    "open": {"answer", "also"},
    "decision": {"need", "time", "issue", "evidence", "step"},
    "episode": {"in_turn", "answer", "also", "key_point", "goal"},
}


def revised(item: Item, by: Literal["builder", "adjudicator"], **changes: object) -> Item:
    """The item with these fields changed. Raises ValueError if that makes it malformed."""
    origin = item.origin.model_copy(update={"edited_by": by})
    try:
        changed = Item.model_validate(dict(item) | changes | {"origin": origin})
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    for fault in form_faults(changed):
        raise ValueError(str(fault))
    return changed


def carried_over(option_id: str | None, old: Sequence[Option], new: Sequence[Option]) -> str | None:
    """An option's id after a rewording: its own if its text stands, else that of its place."""
    if option_id is None or option_id in (option.id for option in new):
        return option_id
    place = [option.id for option in old].index(option_id)
    return new[place].id if len(new) == len(old) else None


def with_answers(answers: Sequence[str]) -> Changes:
    return {"answer": answers[0].strip(), "alternatives": answers[1:]}


def with_turns(turns: Sequence[EpisodeTurn]) -> Changes:
    first = turns[0]
    own = {"clip": first.clip, "question": first.question, "answer": first.answers[0]}
    return own | {"turns": turns}


def reworded_turn(
    turn: EpisodeTurn, question: str, answers: Sequence[str], key_points: Sequence[str]
) -> EpisodeTurn:
    """A clip that speaks or shows the question gets the new one. Raises ValueError."""
    changes = {
        "clip": _reworded_clip(turn.clip, "prompt", turn.question, question),
        "question": question,
        "answers": [cells.reply(answer) for answer in answers],
        "key_points": key_points,
    }
    try:
        return EpisodeTurn.model_validate(dict(turn) | changes)
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _reworded_clip(clip: Clip, field: Literal["card", "prompt"], old: str, new: str) -> Any:
    """The clip's fields, for its record to validate."""
    fields = clip.model_dump()
    if clip.edit and (text := fields["edit"][field]):
        fields["edit"][field] = text.replace(old, new.strip())
    return fields


def timed_line(turn: Turn) -> str:
    """A line as `cells.dialogue` reads it."""
    return ("" if turn.time is None else f"[{turn.time:g} s] ") + f"{turn.speaker}: {turn.text}"


def edit(
    workspace: Workspace,
    item_id: str,
    *,
    question: str | None = None,
    options: Mapping[str, str] | None = None,
    answer: str | None = None,
    lure: str | None = None,
    dialogue: str | None = None,
    start: str | float | None = None,
    end: str | float | None = None,
    alternatives: Sequence[str] | None = None,
    need: str | None = None,
    time: str | float | None = None,
    issue: str | None = None,
    evidence: str | None = None,
    steps: Sequence[str] | None = None,
    in_turn: int | None = None,
    key_points: Sequence[str] | None = None,
    goal: str | None = None,
) -> Item:
    """Make a new revision, which is voted on afresh. Values are written as in an item file, and
    `options` maps the letters that `show` prints to their new texts. In an episode, `in_turn` says
    which turn is meant, from 1.

    Words that an item shares with its siblings change in them too, so that the set holds. Each of
    those is then a new revision as well."""
    item = workspace.items.find(item_id)
    flags: Changes = {"question": question, "dialogue": dialogue, "start": start, "end": end}
    flags |= {"option": options or None, "answer": answer, "lure": lure, "also": alternatives}
    flags |= {"need": need, "time": time, "issue": issue, "evidence": evidence, "step": steps}
    flags |= {"in_turn": in_turn, "key_point": key_points, "goal": goal}
    given = {flag: value for flag, value in flags.items() if value is not None}
    try:
        if stray := sorted(given.keys() - _ANY_KIND - _EDITABLE[item.kind]):
            raise ValueError(f"--{stray[0].replace('_', '-')} is not for {item.kind} items")
        changes = {"question": given.get("question", item.question)}
        changes |= {"clip": _respanned(item.clip, given)}
        if dialogue is not None:
            changes["dialogue"] = cells.dialogue(dialogue, timed=item.kind == "decision")
        changed = revised(item, "builder", **changes | _CHANGES[item.kind](item, given))
        recordings = [workspace.footage.get(clip.recording or "") for clip in item.clips]
        changed = linked(changed, *recordings) if all(recordings) else changed
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise FirsthandError(f"Item {item.id} is unchanged: {cause}.") from None
    if changed.content() == item.content():
        raise FirsthandError(f"Item {item.id} is unchanged: give a new value, such as --question.")
    moved = not overlap(item.clip, changed.clip)
    if moved or changed.answer != _same_place(item.answer, item, changed):
        changed = changed.model_copy(update={"answer_span": None})
    siblings = [(other, _likewise(other, item, changed)) for other in _followers(workspace, item)]
    with workspace.db.transaction():
        workspace.items.put(changed)
        workspace.db.log("edited", item.id, detail=f"the builder made revision {item.revision + 1}")
        for before, after in siblings:
            if after.content() != before.content():
                workspace.items.put(after)
                detail = f"revision {before.revision + 1} follows the builder's edit of {item.id}"
                workspace.db.log("edited", before.id, detail=detail)
    return workspace.items.find(item.id)


def _followers(workspace: Workspace, item: Item) -> list[Item]:
    """Its siblings, but for those whose place a top-up has taken. A new revision would undo the
    votes against these."""
    members = workspace.items.some([item.id, *(own.id for own in workspace.items.siblings(item))])
    founders = max(2, len(item.options) - bool(item.lure))
    newest = {own.answer: own.id for own in members[founders:]}
    return [
        own for own in members if own.id != item.id and newest.get(own.answer, own.id) == own.id
    ]


def _same_place(option_id: str, old: Item, new: Item) -> str:
    """An option's id after an edit, which names options by their letters."""
    return new.options[old.position(option_id)].id if old.options else option_id


def _likewise(sibling: Item, old: Item, new: Item) -> Item:
    """The sibling with what changed in the words that it shared. Its answer and clip stay."""
    changes: Changes = {"question": new.question}
    if sibling.dialogue == old.dialogue:
        changes["dialogue"] = new.dialogue
    if old.options:
        lure = sibling.lure and _same_place(sibling.lure, old, new)
        changes |= {"options": new.options, "answer": _same_place(sibling.answer, old, new)}
        changes["lure"] = new.lure if sibling.lure == old.lure else lure
    try:
        return revised(sibling, "builder", **changes)
    except ValueError as error:
        raise FirsthandError(
            f"Item {old.id} is unchanged, as its sibling {sibling.id} cannot follow: {error}."
        ) from None


def _respanned(clip: Clip, given: Changes) -> Clip:
    span = {name: cells.seconds(given[name], name) for name in ("start", "end") if name in given}
    return Clip(**dict(clip) | span)


def _choice(item: Item, given: Changes) -> Changes:
    texts = dict(zip(LETTERS, (option.text for option in item.options), strict=False))
    lettered = cells.options(texts | {k.upper(): v for k, v in given.get("option", {}).items()})

    def choose(column: str, before: str | None) -> str | None:
        if column in given:
            return cells.choice(given[column], lettered, column)
        return before and lettered[item.letter(before)].id

    picked = {"answer": choose("answer", item.answer), "lure": choose("lure", item.lure)}
    return picked | {"options": list(lettered.values())}


def _answers(before: Sequence[str], given: Changes) -> list[str]:
    """A new answer drops the alternatives, which were other wordings of the old one."""
    others = given.get("also", () if "answer" in given else before[1:])
    return [given.get("answer", before[0]), *filter(str.strip, others)]


def _open(item: Item, given: Changes) -> Changes:
    return with_answers(_answers([item.answer, *item.alternatives], given))


def _decision(item: Item, given: Changes) -> Changes:
    """Times count from the clip's start, so those that are not given anew move with it."""
    shift = item.clip.start - _respanned(item.clip, given).start

    def moved(time: float | None) -> float | None:
        if time is not None and time + shift < 0:
            raise ValueError(f"the clip would start after the moment at {time:g} s")
        return None if time is None else round(time + shift, 3)

    before = {} if given.get("need") == "none" else dict(item.oracle or {})
    own: Changes = {name: given[name] for name in ("need", "issue", "evidence") if name in given}
    timed = "time" in given
    own["time"] = cells.seconds(given["time"], "time") if timed else moved(before.get("time"))
    oracle = Oracle(**before | own | {"steps": given.get("step", before.get("steps", ()))})
    changes: Changes = {"oracle": oracle, "answer": oracle.answer}
    if "dialogue" not in given:
        changes["dialogue"] = [t.model_copy(update={"time": moved(t.time)}) for t in item.dialogue]
    return changes


def _episode(item: Item, given: Changes) -> Changes:
    turns, goal = list(item.turns), given.get("goal", item.goal)
    if given.keys() - {"goal", "dialogue"}:
        if not 1 <= given.get("in_turn", 0) <= len(turns):
            raise ValueError(f"say which turn with --in-turn, from 1 to {len(turns)}")
        turn = turns[n := given["in_turn"] - 1]
        turns[n] = reworded_turn(
            turn.model_copy(update={"clip": _respanned(turn.clip, given)}),
            given.get("question", turn.question),
            _answers(turn.answers, given),
            given.get("key_point", turn.key_points),
        )
    if item.goal and "goal" in given:
        clips = (_reworded_clip(turn.clip, "card", item.goal, given["goal"]) for turn in turns)
        turns = [EpisodeTurn(**dict(t) | {"clip": c}) for t, c in zip(turns, clips, strict=True)]
    return with_turns(turns) | {"goal": goal}


_CHANGES = {"choice": _choice, "open": _open, "decision": _decision, "episode": _episode}


def withdraw(
    workspace: Workspace, item_ids: Sequence[str], *, reason: str = "", undo: bool = False
) -> list[str]:
    """Take items out of annotation and of later releases. Nothing is deleted."""
    items, gone = list(map(workspace.items.find, item_ids)), workspace.footage.withdrawn()
    for item in items if undo else ():
        for recording in (id_ for clip in item.clips for id_ in clip.recordings if id_ in gone):
            raise FirsthandError(
                f"Item {item.id}: its recording is withdrawn. If consent is given again, run "
                f"`firsthand withdraw --undo --recording {recording[:12]}`."
            )
    ids = [item.id for item in items]
    with workspace.db.transaction():
        standing = workspace.items.withdrawn(by_recording=False)
        for item_id in dict.fromkeys(ids):
            if standing.get(item_id) == (None if undo else reason):
                continue  # as after a kill: its story should not tell it twice
            workspace.items.set_withdrawn(item_id, None if undo else reason)
            kind = "restored" if undo else "withdrawn"
            workspace.db.log(kind, item_id, detail=reason or "by the builder")
    return ids
