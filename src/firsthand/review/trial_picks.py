"""Picking the better draft of each pair, blind. A pick is an event, and is no vote."""

from dataclasses import dataclass
from typing import Literal, get_args

from firsthand.construct.trial_records import find_trial
from firsthand.review.trial_pairs import Draft, DraftPair, paired
from firsthand.schemas import FirsthandError, Item, Origin
from firsthand.workspace import Workspace

PickedSide = Literal["left", "right", "tie", "both-bad"]
_EVENT = "trial-pick"


class PicksChanged(FirsthandError):
    """Someone else has picked, undone or ended since the caller looked."""


@dataclass(frozen=True)
class BlindPair:
    """Two drafts of one subject. Their items have no origin, and are named for their places."""

    key: str
    left: list[Item]
    right: list[Item]


@dataclass(frozen=True)
class Picking:
    """How far the picking between two trials has come. Nothing in it says which draft is whose.

    Args:
        pair: The next one to pick from, or None if none is left or the picking is ended.
        picked: How many pairs have a pick.
        pairs: How many there are to ask. Identical drafts are not asked.
        ended: Whether the builder has ended it.
        version: Changes with each pick, undo and end. Pass it on as `seen`.
    """

    pair: BlindPair | None
    picked: int
    pairs: int
    ended: bool
    version: int


class PickLog:
    """The pairs of two trials, and what the events say of them.

    Attributes:
        picks: By the key of each pair that has one, oldest first.
        reopened: Whether a pick was made after an end or the last pair, when the result is shown.
    """

    def __init__(self, workspace: Workspace, first: str, second: str) -> None:
        self.trials = find_trial(workspace, first), find_trial(workspace, second)
        self._check_comparable()
        self._workspace, self._names = workspace, sorted([first, second])
        self.paired = paired(workspace, first, second)
        self.picks: dict[str, PickedSide] = {}
        self.version, self.ended, self.reopened = 0, False, False
        keys, was_ended = {pair.key for pair in self.paired.pairs}, False
        for event in workspace.db.events(kind=_EVENT):
            if (said := event.details)["trials"] != self._names:
                continue
            self.version += 1
            if "ended" in said:
                self.ended, was_ended = said["ended"], True
            elif said["pick"] is None:
                self.picks.pop(said["pair"], None)
            elif said["pair"] in keys:
                self.picks[said["pair"]] = said["pick"]
                self.reopened |= was_ended
                was_ended |= len(self.picks) == len(keys)

    def _check_comparable(self) -> None:
        first, second = self.trials
        if first.name == second.name:
            raise FirsthandError("Name two different trials.")
        if first.recipe != second.recipe:
            raise FirsthandError(
                f"{first.name} is of the recipe {first.recipe}, and {second.name} of "
                f"{second.recipe}. Name two trials of one recipe."
            )
        if stopped := [trial for trial in self.trials if not trial.finished]:
            raise FirsthandError(
                f"The trial {stopped[0].name} was stopped before its end. Run its `construct "
                f"{first.recipe} --trial {stopped[0].name}` again."
            )

    @property
    def next_pair(self) -> DraftPair | None:
        waiting = (pair for pair in self.paired.pairs if pair.key not in self.picks)
        return None if self.ended else next(waiting, None)

    def append(self, **said: object) -> None:
        self._workspace.db.log(_EVENT, None, once=None, trials=self._names, **said)

    def require_unchanged(self, seen: int | None) -> None:
        if seen is not None and seen != self.version:
            raise PicksChanged("The picks have changed elsewhere, so this was not stored.")


def next_pair(workspace: Workspace, first: str, second: str) -> Picking:
    """The next pair of drafts to pick from, and how many are left.

    Args:
        workspace: Holds the trials.
        first: The name of one.
        second: The name of the other. Their order makes no difference.
    """
    log = PickLog(workspace, first, second)
    pair = log.next_pair
    blind = pair and BlindPair(pair.key, _blind(pair.left, "left"), _blind(pair.right, "right"))
    return Picking(blind, len(log.picks), len(log.paired.pairs), log.ended, log.version)


def _blind(draft: Draft, side: str) -> list[Item]:
    unsigned: dict[str, object] = {"origin": Origin(), "extra": {}, "question_id": "", "twin": None}
    return [
        item.model_copy(update=unsigned | {"id": f"{side} {number}", "set": item.set and side})
        for number, item in enumerate(draft, 1)
    ]


def pick_draft(
    workspace: Workspace, first: str, second: str, pair: str, pick: str, *, seen: int | None = None
) -> Picking:
    """Say which draft of a pair is better, and get the next pair.

    Args:
        workspace: Holds the trials.
        first: The name of one.
        second: The name of the other.
        pair: The pair's key.
        pick: "left", "right", "tie" or "both-bad".
        seen: The `version` that the caller last saw.

    Raises:
        PicksChanged: The version is another, or the pair has a pick already.
    """
    if pick not in get_args(PickedSide):
        raise FirsthandError(f"Pick one of {', '.join(get_args(PickedSide))}.")
    with workspace.db.transaction():
        log = PickLog(workspace, first, second)
        log.require_unchanged(seen)
        if log.ended:
            raise FirsthandError("The picking has been ended. Undo that to go on.")
        if pair in log.picks:
            raise PicksChanged("That pair has a pick already, so this was not stored.")
        if pair not in {known.key for known in log.paired.pairs}:
            raise FirsthandError(f"These trials have no pair {pair[:20]!r}.")
        log.append(pair=pair, pick=pick)
    return next_pair(workspace, first, second)


def undo_pick(workspace: Workspace, first: str, second: str, *, seen: int | None = None) -> Picking:
    """Take back the end of the picking, or else the latest pick.

    Args:
        workspace: Holds the trials.
        first: The name of one.
        second: The name of the other.
        seen: As in `pick_draft`.
    """
    with workspace.db.transaction():
        log = PickLog(workspace, first, second)
        log.require_unchanged(seen)
        if log.ended:
            log.append(ended=False)
        elif log.picks:
            log.append(pair=list(log.picks)[-1], pick=None)
        else:
            raise FirsthandError("There is no pick to undo.")
    return next_pair(workspace, first, second)


def end_picking(
    workspace: Workspace, first: str, second: str, *, seen: int | None = None
) -> Picking:
    """Pick no more, so that the wins are shown.

    Args:
        workspace: Holds the trials.
        first: The name of one.
        second: The name of the other.
        seen: As in `pick_draft`.
    """
    with workspace.db.transaction():
        log = PickLog(workspace, first, second)
        log.require_unchanged(seen)
        if not log.ended:
            log.append(ended=True)
    return next_pair(workspace, first, second)
