"""What an action does besides what was asked: votes voided, siblings changed and sets broken."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from firsthand.schemas import FirsthandError, Item, sets_of
from firsthand.schemas.blind_ceiling import blind_readers, ceiling
from firsthand.verify import current_items
from firsthand.workspace import BuilderAction, Workspace, counts
from firsthand.workspace.edits import DROPPED

_NAMED = 5
_NO_PROOF = "The set no longer proves that a blind reader is at chance."


@dataclass(frozen=True)
class Outcome:
    """What an action did, or would do.

    Args:
        kind: keep, drop, edit, redraft, redraft-with-note or undo.
        items: The ids of all the items that it changes.
        siblings: Those of them that were not named, and get a new revision.
        votes_voided: How many votes no longer count. They stay stored.
        broken_sets: The matched sets that no longer prove that a blind reader is at chance.
        warnings: The voided votes, broken sets and the calls of several redrafts, in sentences.
        seen: The present stamps of the items that were named or changed.
        states: Their present review states.
        action: Its number, for `undo`. None if nothing was stored, and for an undo.
        undone: The action that an undo takes back.
    """

    kind: str
    items: list[str]
    siblings: list[str]
    votes_voided: int
    broken_sets: list[str]
    warnings: list[str]
    seen: dict[str, str]
    states: dict[str, str]
    action: int | None = None
    undone: BuilderAction | None = None


class NeedsConfirmation(FirsthandError):
    """Nothing was done, as it would void votes or break a set. `outcome` says how."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(" ".join([*outcome.warnings, "Confirm to go on."]))
        self.outcome = outcome


class Aftermath:
    """Notes how items and their siblings stand before an action, to compare with afterwards."""

    def __init__(self, workspace: Workspace, items: Sequence[Item]) -> None:
        self._workspace = workspace
        self._before = {item.id: item for item in items}
        for members in sets_of(items).values():
            self._before |= {own.id: own for own in workspace.items.siblings(members[0])}
        self._in_use = self._items_in_use()
        self._votes = counts.present_votes(workspace.db, self._in_use)

    def _items_in_use(self) -> dict[str, Item]:
        states = self._workspace.edits.review_states(self._before)
        ids = (id_ for id_, state in states.items() if state != DROPPED)
        return {item.id: item for item in self._workspace.items.some(ids)}

    def outcome(self, kind: str, named: Collection[str], changed: list[str]) -> Outcome:
        """Call it once the action is done."""
        now = self._items_in_use()
        revised = [
            item.id
            for item in self._workspace.items.some(self._before)
            if item.revision != self._before[item.id].revision
        ]
        lost = {*revised, *(self._in_use.keys() - now.keys())}
        broken = {}
        for members in sets_of(self._before.values()).values():
            before = [item for item in members if item.id in self._in_use]
            after = [now[item.id] for item in members if item.id in now]
            before = before or _one_for_each_answer(members)  # a dropped set must come back whole
            was_whole = {item.answer for item in before} == {item.answer for item in members}
            if was_whole and after and (harm := _harm(before, after)):
                broken[str(members[0].set)] = harm
        return self._described(kind, named, changed, revised, lost, broken)

    def if_reworded(self, kind: str, named: Collection[str], changed: list[str]) -> Outcome:
        """What would follow from new words in these items, which leave their sets whole."""
        return self._described(kind, named, changed, changed, changed, {})

    def _described(
        self,
        kind: str,
        named: Collection[str],
        changed: list[str],
        revised: Sequence[str],
        lost: Collection[str],
        broken: Mapping[str, str],
    ) -> Outcome:
        voted = [id_ for id_ in lost if self._votes[id_]]
        voided = sum(self._votes[id_] for id_ in voted)
        warnings = []
        if voided:
            where = voted[0] if len(voted) == 1 else f"{len(voted):,} items"
            warnings.append(f"It voids {voided:,} vote{'' if voided == 1 else 's'} on {where}.")
        for name in list(broken)[:_NAMED]:
            warnings.append(f"It breaks the matched set {name}: {broken[name]}. {_NO_PROOF}")
        if len(broken) > _NAMED:
            warnings.append(f"It breaks {len(broken) - _NAMED:,} more.")
        asked, shown = set(named), {*named, *changed}
        return Outcome(
            kind=kind,
            items=changed,
            siblings=[id_ for id_ in revised if id_ not in asked],
            votes_voided=voided,
            broken_sets=list(broken),
            warnings=warnings,
            seen=self._workspace.actions.stamps(shown),
            states=self._workspace.edits.review_states(shown),
        )


def broken_set_warnings(workspace: Workspace, item_ids: Iterable[str]) -> list[str]:
    """Which matched sets of these items are broken as they now stand, and how."""
    warnings = []
    for own, *_ in sets_of(workspace.items.some(item_ids)).values():
        members = [own, *workspace.items.siblings(own)]
        standing = current_items(workspace, only=[item.id for item in members])
        if standing and (harm := _harm(_one_for_each_answer([*members, *standing]), standing)):
            warnings.append(f"The matched set {own.set} is broken: {harm}. {_NO_PROOF}")
    if len(warnings) > _NAMED:
        return [*warnings[:_NAMED], f"So are {len(warnings) - _NAMED:,} more."]
    return warnings


def _one_for_each_answer(items: Sequence[Item]) -> list[Item]:
    return list({item.answer: item for item in items}.values())


def _harm(before: Sequence[Item], after: Sequence[Item]) -> str | None:
    """How a set has stopped making each of its answers right equally often, if it has."""
    # A rejected sibling that a top-up has replaced does not follow an edit, and is not missed.
    together = max(sets_of(after).values(), key=len)
    if len({item.answer for item in together}) < len({item.answer for item in before}):
        if len(after) < len(before):
            return f"that leaves {len(after)} of its {len(before)} items"
        if len(together) < len(after):
            return "its items no longer share their words"
        return "two of its items have the same answer"
    if _repeated_answers(together) > _repeated_answers(before):
        return "two of its items have the same answer"  # a sibling is back beside its top-up
    if len(together[0].options) > len(before[0].options):
        return "its new option is right in none of its items"
    if any(ceiling(together, shown) > ceiling(before, shown) for shown in blind_readers(before[0])):
        return "its items no longer share their clips or dialogues as they did"
    return None


def _repeated_answers(items: Sequence[Item]) -> int:
    return len(items) - len({item.answer for item in items})
