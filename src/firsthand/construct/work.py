"""What a recipe gives to `construct` and to its dry run."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

from firsthand.construct.blind_trials import Trial
from firsthand.construct.drafter import Drafter, Step
from firsthand.schemas import Item, Progress
from firsthand.workspace import Role

STAND_IN = "(a sentence of about this length, which an earlier step of the run will have written)"
"""Takes the place of a model's text in a dry run."""

# Waves start small, so that a tight budget buys whole items and not captions alone.
_FIRST_WAVE, _LARGEST_WAVE = 8, 2048
# With --batch each step of a wave may take a day, so there are as few as memory allows.
_BATCH_WAVE = 50_000

Plan: TypeAlias = list[Step[Any, Any] | Trial]


class Planned(NamedTuple):
    """A run in which no draft is dropped. `other_cost` is in dollars, for what is not a model's
    reply, or None if its price is not known. `notes` are shown to the user."""

    items: int
    steps: Plan
    other_cost: float | None = 0.0
    notes: Sequence[str] = ()


def top_up_notes(added: int, short: int) -> list[str]:
    notes = (
        [f"Topped up sets that had lost siblings. New items in them: {added:,}."] if added else []
    )
    if short:
        notes.append(
            f"Lost siblings for which there is no other clip: {short:,}. `release` leaves out as "
            "much of their sets as the proof needs."
        )
    return notes


class Work(ABC):
    """One run of a recipe. Making it calls no model and changes nothing, as a dry run does so too.

    `total` counts the recipe's items in the workspace, `skipped` what is left out, by reason, and
    `notes` are shown to the user at the end. `waiting` says what the user must do before a later
    run can go on, such as film a script; a run that ends so has not failed.
    """

    def __init__(self, drafter: Drafter, limit: int | None) -> None:
        self.drafter, self.workspace, self.limit = drafter, drafter.workspace, limit
        self.total = 0
        self.made: list[Item] = []
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.waiting: str | None = None
        self.wave = _BATCH_WAVE if drafter.caller.batch else _FIRST_WAVE

    @property
    def room(self) -> float:
        return math.inf if self.limit is None else self.limit - self.total

    def keep(self, items: Sequence[Item]) -> None:
        """Store a wave's items, and let the next wave be larger."""
        with self.workspace.db.transaction():
            fresh = [item for item in items if self.workspace.items.put(item) != "unchanged"]
        self.made += fresh
        self.total += len(fresh)
        self.grow()

    def keep_new(self, items: Sequence[Item]) -> None:
        """As `keep`, but a stored item stays as it is: people may have edited it or voted on it."""
        self.keep([item for item in items if not self.workspace.items.get(item.id)])

    def grow(self) -> None:
        self.wave = max(self.wave, min(2 * self.wave, _LARGEST_WAVE))

    async def prepare(self) -> None:  # noqa: B027
        """What is due before the first wave, even if the workspace has enough items."""

    async def finish(self) -> None:  # noqa: B027
        """What is due after the last wave, however the run ends."""

    @abstractmethod
    async def advance(self) -> bool:
        """Do one wave of about `wave` parts, within `room`. False when nothing is left to try."""

    @abstractmethod
    def plan(self) -> Planned:
        """The steps that the run would take, with stand-ins for what earlier ones write."""


class Recipe(Protocol):
    """A recipe with its options. `roles` are the models that it shows sources to."""

    name: ClassVar[str]
    roles: ClassVar[tuple[Role, ...]]

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        """Raises `FirsthandError` if the options are wrong or there is nothing to build from."""
