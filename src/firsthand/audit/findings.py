"""What an audit finds, and how a score becomes a pass or a failure."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import Field

from firsthand.schemas import Estimate, Record
from firsthand.schemas.base import zero

Result = Literal["pass", "fail", "inconclusive"]
Assurance = Literal["proven", "tested", "probed", "unchecked"]
"""What a result rests on, strongest first: the blind ceiling, a large model that was posed the
items blind, the word probes alone, or nothing, for a kind of item that has no audit."""

MARGIN = 0.05
NEAR = 0.03
"""How far from chance pruning may stop. Going all the way would overshoot half of the time."""
INFLATION = 1.4
"""Folds learn from each other's items, so their scores vary together. With random answers that
adds about this much to the variance (benchmarks/audit.py)."""
FEWEST_ITEMS = 20
"""With fewer, cross-validation has nothing to learn from, and luck could fail a group."""
WORST = 10
"""How many of the easiest items a group names."""
TOO_FEW = Estimate(reason=f"under {FEWEST_ITEMS} items are too few to probe")


class Finding(Record):
    """A fault. `item` is the id that its file or workspace knows it by."""

    item: str | None
    code: str
    detail: str
    scenario: str | None = None


class Giveaway(Record):
    """A way to guess, the number of items on which it picks, and how often it is right there.
    `ids` names those items unless they are the whole group, and is not written out."""

    feature: str
    items: int
    right: float
    ids: tuple[str, ...] = Field(default=(), exclude=True, repr=False)


class Part(Record):
    """`blind` is the strongest probe's score. `needed` is the number of items in all that would
    settle an inconclusive result, if the score held."""

    items: int
    chance: float
    expected: float
    blind: Estimate
    result: Result
    needed: int | None
    probes: dict[str, Estimate]


class Trial(Record):
    """A model's accuracy in one view, with unparsed replies counted as wrong. It has a `limit` and
    a `result` only where the view should not be enough to answer. A `small` model's score says
    little about the items. `left_out` counts the further items whose replies were cut off, refused
    or empty."""

    model: str
    view: str
    items: int
    accuracy: Estimate
    unparsed: float
    limit: float | None
    result: Result | None
    small: bool = False
    left_out: int = Field(default=0, exclude_if=zero)

    @property
    def mostly_answered(self) -> bool:
        """Otherwise the model has tested nothing."""
        return self.items * (1 - self.unparsed) > (self.items + self.left_out) / 2


class Group(Part):
    """`clusters` are the videos, or the questions where there are under five videos. `worst` are
    the ids of the items that are easiest to guess. `baselines` are scores that `evaluate` would
    give with no video, such as the F1 of always speaking. `guessable_tasks` has the best probe's
    score on each task that can be guessed although the group as a whole does not fail.

    `ceiling` is the most that any reader can expect without the video, and
    `ceiling_without_dialogue` the most without the dialogue. Each is None where it does not apply.
    """

    assurance: Assurance = "probed"
    ceiling: float | None = None
    ceiling_without_dialogue: float | None = None
    kind: str
    clusters: int
    strongest: str | None
    sources: dict[str, Part]
    giveaways: list[Giveaway]
    worst: list[str]
    trials: list[Trial] = []  # noqa: RUF012
    baselines: dict[str, Estimate] = Field(default_factory=dict, exclude_if=lambda own: not own)
    guessable_tasks: dict[str, Estimate] = Field(
        default_factory=dict, exclude_if=lambda own: not own
    )


class Audit(Record):
    """`items` counts all rows, and `probed` the well-formed items. `failed` names each group or
    trial that fails. `ran` and `not_run` name the probes and a model's views. `assurance` is
    that of the weakest group. `checks_not_run` are the faults that can be found only in English,
    if the items are in another language."""

    assurance: Assurance = "probed"
    items: int
    probed: int
    result: Result
    failed: list[str]
    groups: dict[str, Group]
    faults: list[Finding]
    ran: list[str]
    not_run: list[str]
    checks_not_run: list[str] = Field(default_factory=list, exclude_if=lambda own: not own)


class Band(NamedTuple):
    """The blind scores that fair items allow: from `chance` to `expected`, with a margin.

    Attributes:
        chance: What random guessing scores. Use 0 if no score is suspiciously low.
        expected: The most that a reader with no video should score on fair items.
    """

    chance: float
    expected: float

    @property
    def low(self) -> float:
        return self.chance - MARGIN

    @property
    def high(self) -> float:
        return self.expected + MARGIN

    def allows(self, ceiling: float) -> bool:
        """Whether a ceiling is low enough to count as proof."""
        return round(ceiling - self.high, 9) <= 0

    def grade(self, score: Estimate, items: int) -> tuple[Result, int | None]:
        """The result, and for an inconclusive one the number of items that would settle it."""
        if items < FEWEST_ITEMS or score.value is None or score.low is None or score.high is None:
            spread = INFLATION * self.expected * (1 - self.expected)
            return "inconclusive", max(2 * items, _round_up(spread * (1.96 / MARGIN) ** 2))
        if self.low <= score.low and score.high <= self.high:
            return "pass", None
        if score.low > self.high or score.high < self.low:
            return "fail", None
        shrink = 1.0
        for edge in (self.low, self.high):
            if score.low <= edge <= score.high:
                reach = abs((score.high if edge > score.value else score.low) - score.value)
                shrink = max(shrink, reach / max(abs(edge - score.value), 0.01))
        return "inconclusive", _round_up(items * shrink**2 + 1)


def _round_up(count: float) -> int:
    step = 10 ** max(1, len(str(int(count))) - 2)
    return int(math.ceil(count / step) * step)


def overall(results: Iterable[Result | None]) -> Result:
    found = set(results) - {None}
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"
