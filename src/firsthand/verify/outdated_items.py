"""Items that depend on something that has changed, and the two ways to settle them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from firsthand.schemas import FirsthandError, Item
from firsthand.schemas.scenarios import OFF_TOPIC, ON_TOPIC, TEXT_GROUNDED
from firsthand.workspace import Workspace
from firsthand.workspace.edits import StaleMark, same_clip

_NAMED = 10
_FEW = 200  # items whose mates are found sooner by name than by a pass over all items


@dataclass(frozen=True)
class OutOfDate:
    """An item that was made from something that has changed since.

    Args:
        item: Its id.
        cause: What has changed.
        wrong: Whether it would now be wrong. It is then neither pushed nor released.
        held_by: The people's revisions that keep `construct` from rebuilding it: its own, or those
            of the items that it is written together with.
        remedy: What the user can do.
    """

    item: str
    cause: str
    wrong: bool
    held_by: list[str]
    remedy: str

    def __str__(self) -> str:
        return f"{self.item} is out of date: {self.cause}. {self.remedy}"


def out_of_date(workspace: Workspace, among: Collection[str] | None = None) -> list[OutOfDate]:
    """The items in use whose source question, twin, narration or video no longer agrees with them.

    Args:
        workspace: The workspace to look through. It is not changed.
        among: The ids of the only items that are wanted, which is much faster.
    """
    edits, kept = workspace.edits, workspace.edits.kept(among)
    revised = list(_with_revised_source(workspace, among))
    # Rewording the right option leaves a set whole. Moving the answer to another option breaks it.
    moved = {
        item.id
        for item, then, now in revised
        if now.answer != then.answer and now.answer in {option.id for option in then.options}
    }
    sourced = {
        item.id: mark
        for item, then, now in revised
        if kept.get(item.id) != now.content() and (mark := _against_source(item, then, now))
    }
    stored = edits.marks(among)
    marks = dict(_twins_left_behind(workspace, among)) | stored | sourced
    marks |= {id_: mark for id_, mark in stored.items() if mark.wrong}
    if not marks:
        return []
    withdrawn, holders = workspace.items.withdrawn(among=marks), defaultdict(list)
    many = among is None and len(marks) > _FEW
    standing = edits.standing() if many else filter(edits.stands, _mates(workspace, marks))
    for item in workspace.items.some(standing):
        holders[written_together(item)].append(item.id)
    found = []
    for item in workspace.items.some(marks.keys() - withdrawn.keys()):
        mark, held_by = marks[item.id], holders[written_together(item)]
        if mark is sourced.get(item.id) and mark.wrong and item.set and item.id in moved:
            remedy = "`withdraw` it, and `construct` tops its set up. Or `edit` or `keep` it."
        elif mark is sourced.get(item.id):
            remedy = _remedy(item, held_by)
        elif mark.wrong:
            remedy = "A person's revision stands: `withdraw` it, or `keep` it as it is."
        else:
            remedy = "`edit` it, `keep` it as it is, or `withdraw` it."
        found.append(OutOfDate(item.id, *mark, held_by, remedy))
    return found


def keep(workspace: Workspace, item_ids: Sequence[str]) -> list[str]:
    """Say that items are right as they are. They are no longer out of date, and no machine will
    change them. Returns their ids, with those of the out-of-date items that they hold.

    The named items are then reviewed as kept. One that is withdrawn stays so.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items, as `show` lists them.
    """
    named = [workspace.items.find(id_).id for id_ in item_ids]
    edits = workspace.edits
    with workspace.actions.record("keep"):
        asked = set(named)
        mates = _mates(workspace, filter(edits.stands, asked))
        held = [
            stale.item
            for stale in out_of_date(workspace, mates)
            if stale.item not in stale.held_by and not asked.isdisjoint(stale.held_by)
        ]
        ids = list(dict.fromkeys(named + held + sharing_words(workspace, named)))
        workspace.actions.include(ids)
        sources = {item.id: now.content() for item, _, now in _with_revised_source(workspace, ids)}
        kept, marks = edits.kept(ids), edits.marks(ids)
        for item in workspace.items.some(ids):
            source = sources.get(item.id, "")
            is_new = kept.get(item.id) != source or item.id in marks
            edits.keep(item.id, source)
            if item.id in asked and (is_new or not edits.is_reviewed(item)):
                edits.note_reviewed(item.id)
                workspace.db.log(
                    "kept", item.id, detail="the builder says that it is right as it is"
                )
            elif is_new:
                detail = "it is written together with a kept item, so no machine will change it"
                workspace.db.log("held", item.id, detail=detail)
    return ids


def redraft(workspace: Workspace, item_ids: Sequence[str]) -> list[str]:
    """Give up people's changes to drafted items. Each goes back to its last draft, which the next
    `construct` rebuilds if it is out of date. The earlier revisions stay in its history.

    Returns the ids of the items that went back, with those of siblings that share their words.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items, as `show` lists them.

    Raises:
        FirsthandError: No recipe drafted one of them, or no person has changed or kept it.
    """
    edits, named = workspace.edits, [workspace.items.find(id_).id for id_ in item_ids]
    with workspace.actions.record("redraft"):
        for id_ in named:
            first = edits.history(id_)[0].origin
            if not (first.recipe and (first.prompts or first.seed is not None)):
                raise FirsthandError(f"No recipe drafted {id_}. Change it with `firsthand edit`.")
        ids = list(filter(edits.stands, dict.fromkeys(named + sharing_words(workspace, named))))
        if not ids:
            stale = [str(own) for own in out_of_date(workspace, named)]
            raise FirsthandError(" ".join([f"No person has changed {named[0]}.", *stale[:1]]))
        workspace.actions.include(ids)
        for id_ in ids:
            edits.give_up(id_)
            workspace.db.log("redrafted", id_, detail="the builder went back to the last draft")
    return ids


def release_warnings(workspace: Workspace, item_ids: Iterable[str]) -> list[str]:
    """What to say of those of a release's items that are out of date. Refuses any that is wrong."""
    chosen = set(item_ids)
    found = [stale for stale in out_of_date(workspace) if stale.item in chosen]
    if wrong := [stale for stale in found if stale.wrong]:
        others = ", ".join(stale.item for stale in wrong[1:_NAMED])
        more = f" The same goes for {len(wrong) - 1:,} more, such as {others}." if others else ""
        raise FirsthandError(f"Not released, as an item may now be wrong. {wrong[0]}{more}")
    return list(map(str, found))


def refuse_if_changed(workspace: Workspace, items: Sequence[Item]) -> None:
    """A release's last check: other commands go on working while a version is written."""
    revisions, withdrawn = dict(workspace.items.column("revision")), workspace.items.withdrawn()
    changed = [i.id for i in items if i.id in withdrawn or revisions[i.id] != i.revision]
    if changed:
        how = "withdrawn" if changed[0] in withdrawn else "revised"
        others = f", and {len(changed) - 1:,} more changed" if changed[1:] else ""
        raise FirsthandError(
            f"Not released: {changed[0]} was {how} while the version was being written{others}. "
            "Run `release` again."
        )
    release_warnings(workspace, (item.id for item in items))  # a source question may have changed


def _with_revised_source(
    workspace: Workspace, among: Collection[str] | None
) -> Iterator[tuple[Item, Item, Item]]:
    """Each item whose source question has been revised, with that as it was and as it is."""
    items = workspace.items
    earlier: defaultdict[str, list[tuple[Item, Item]]] = defaultdict(list)
    for now in items.some(_possible_sources(workspace, among)):
        revisions = items.revisions(now.id) if now.is_source_question else []
        for then in revisions if len(revisions) > 1 else ():
            earlier[then.content()].append((then, now))
    if not earlier:
        return
    for id_ in items.built_from(earlier) if among is None else among:
        history = workspace.edits.history(id_)
        parent = _parent(history)
        # Two questions may have had the same content. An item is named after its own.
        name = id_.rpartition(".")[0]
        own = [pair for pair in earlier.get(parent, ()) if pair[1].id == name]
        if found := own or (not items.get(name) and earlier.get(parent)):
            yield history[-1], *found[-1]


def _parent(history: Sequence[Item]) -> str:
    """A corrected row of a file may have lost its origin."""
    return next((r.origin.parent for r in reversed(history) if r.origin.parent), "")


def _possible_sources(workspace: Workspace, among: Collection[str] | None) -> Collection[str]:
    """The questions that these items are named after, or failing that all revised items."""
    if among is not None:
        built = (id_ for id_ in among if _parent(workspace.edits.history(id_)))
        names = {id_.rpartition(".")[0] for id_ in built}
        if all(map(workspace.items.get, names)):
            return names
    return workspace.items.revised()


def _against_source(item: Item, then: Item, now: Item) -> StaleMark | None:
    """A change that a person has made in the item too does not count."""
    parts = _differences(then, now).keys() & _differences(item, now).keys()
    if item.scenario == TEXT_GROUNDED:  # it takes nothing else from its source
        parts &= {"clip"}
    if not parts:
        return None
    names = " and ".join(part for part in _differences(then, now) if part in parts)
    return StaleMark(f"the {names} of its source question {now.id} changed", "answer" in parts)


def _differences(old: Item, new: Item) -> dict[str, None]:
    same = {
        "clip": same_clip(old.clip, new.clip),
        "question": old.question == new.question,
        "options": set(old.options) == set(new.options),
        "answer": old.answer == new.answer,
    }
    return dict.fromkeys(part for part in same if not same[part])


def _twins_left_behind(
    workspace: Workspace, among: Collection[str] | None
) -> Iterator[tuple[str, StaleMark]]:
    """Twins share a clip, a question and options. In a set, `edit` changes both."""
    items, edits = workspace.items, workspace.edits
    if among is None:
        revised = items.some(items.revised())
    else:
        twins = items.some(item.twin for item in items.some(among) if item.twin)
        revised = [item for item in twins if item.twin in among and items.revisions(item.id)[1:]]
    for item in revised:
        twin = items.get(item.twin) if item.twin and item.origin.recipe and not item.set else None
        parts = [part for part in _differences(twin, item) if part != "answer"] if twin else []
        if twin and parts and edits.stands(item.id) and not edits.stands(twin.id):
            yield (
                twin.id,
                StaleMark(f"the {' and '.join(parts)} of its twin {item.id} changed", False),
            )


def written_together(item: Item) -> tuple[str, str | None]:
    """What a set, a pair of twins, and a question's on-topic and off-topic items have in common."""
    name = item.set or item.id
    source = name.rpartition(".")[0] or name
    return source, ON_TOPIC if item.scenario == OFF_TOPIC else item.scenario


def _mates(workspace: Workspace, item_ids: Iterable[str]) -> set[str]:
    """The ids of these items and of all that are written together with them."""
    items = workspace.items
    groups = set(map(written_together, items.some(item_ids)))
    near = items.some(id_ for name, _ in groups for id_ in items.named_after(name))
    return {item.id for item in near if written_together(item) in groups}


def sharing_words(workspace: Workspace, item_ids: Sequence[str]) -> list[str]:
    """The siblings with the same dialogue, to which `edit` has carried any change."""
    items = workspace.items
    return [
        sibling.id
        for item in items.some(item_ids)
        for sibling in items.siblings(item)
        if sibling.dialogue == item.dialogue
    ]


def _remedy(item: Item, held_by: Sequence[str]) -> str:
    if not held_by:
        return f"`construct {item.origin.recipe}` rebuilds it."
    if item.id in held_by:
        return "A person's revision stands: `edit` it, `keep` it as it is, or `redraft` it."
    return (
        f"It is written together with {held_by[0]}, where a person's revision stands: "
        f"`edit` it, `keep` it as it is, or `redraft {held_by[0]}`."
    )
