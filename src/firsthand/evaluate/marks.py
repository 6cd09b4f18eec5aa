"""How each item went, and the scores of each kind of item."""

from typing import Literal

from pydantic import Field

from firsthand.schemas import Estimate, Record
from firsthand.schemas.base import absent
from firsthand.schemas.item import Need

Outcome = Literal["parsed", "unparsed", "failed", "missing"]
ErrorType = Literal["grounding", "step", "timing", "missed", "false_alarm", "format"]
TOP_SCORE = 5


class TurnMark(Record):
    """One free reply and its `score`, from 0 to `TOP_SCORE`. `reason` is the judge's.

    Of the turns before it, `lost_clips` were shown without their clip, and `lost_turns` not at all.
    """

    reply: str
    outcome: Outcome
    right: bool = False
    score: int = 0
    reason: str = ""
    silence_due: bool = False
    lost_clips: int = 0
    lost_turns: int = 0


class Mark(Record):
    """How one item went. `content` is the item's hash, `video` its cluster, and `set` the
    same for siblings.

    - choice: `picked` is a letter, with the options in their own order.
    - open: `turns` has the reply, or that of each person who answered.
    - decision: `picked` is speak or quiet, `late` the seconds after the oracle's time, and `guess`
      whether the dialogue-only baseline speaks.
    - episode: `turns` has each turn's reply, and it is `right` if all are.
    """

    id: str
    content: str
    video: str
    scenario: str
    task: str
    source: str
    outcome: Outcome = "missing"
    right: bool = False
    picked: str | None = Field(default=None, exclude_if=absent)
    set: str | None = Field(default=None, exclude_if=absent)
    twin: str | None = Field(default=None, exclude_if=absent)
    circular: bool | None = Field(default=None, exclude_if=absent)
    lured: bool | None = Field(default=None, exclude_if=absent)
    need: Need | None = Field(default=None, exclude_if=absent)
    late: float | None = Field(default=None, exclude_if=absent)
    error: ErrorType | None = Field(default=None, exclude_if=absent)
    guess: bool | None = Field(default=None, exclude_if=absent)
    subtask: str | None = Field(default=None, exclude_if=absent)
    tier: str | None = Field(default=None, exclude_if=absent)
    turns: tuple[TurnMark, ...] = Field(default=(), exclude_if=absent)

    @property
    def key(self) -> tuple[str, str]:
        """Runs can be compared on an item only if it has not changed between them."""
        return self.id, self.content


class Score(Record):
    """`score` runs from 0 to 5 for open items, and to 100 for episodes."""

    items: int
    accuracy: Estimate
    score: Estimate | None = Field(default=None, exclude_if=absent)
    f1: Estimate | None = Field(default=None, exclude_if=absent)


class ChoiceMetrics(Record):
    chance: float
    circular: Estimate
    lures: int
    lure_followed: Estimate
    twin_pairs: int
    twins: Estimate


class Rate(Record):
    """`count` out of `items`."""

    count: int
    items: int
    rate: Estimate


class DecisionMetrics(Record):
    """Timing is in seconds, over the `timed` replies that rightly speak. A positive error is late.

    A count in `errors` is None where it needs a judge, and `errors_note` then says so.
    """

    precision: Estimate
    recall: Estimate
    misses: dict[str, Rate]
    false_alarms: Rate
    timed: int
    untimed: int
    timing_error: Estimate
    signed_timing_error: Estimate
    errors: dict[ErrorType, int | None]
    errors_note: str | None
    baselines: dict[str, Score]


class EpisodeMetrics(Record):
    """`silence_kept` is over the turns that call for it. `shortened` turns lacked some history."""

    subtasks: dict[str, Score]
    tiers: dict[str, Score]
    real_cases: Score | None
    silence_kept: Rate
    shortened: int


Metrics = ChoiceMetrics | DecisionMetrics | EpisodeMetrics
