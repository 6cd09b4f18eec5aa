"""People, the tasks they are given, and what they say."""

from operator import not_
from typing import Literal

from pydantic import Field

from firsthand.schemas.base import Record, absent
from firsthand.schemas.item import Item

Caster = Literal["person", "model", "simulation"]
VerdictName = Literal["pending", "rejected", "accepted", "corrected", "disputed"]
Purpose = Literal["vote", "check", "practice", "adjudicate", "baseline"]
AnnotatorState = Literal["active", "practising", "left", "excluded"]
Decider = Literal["majority", "model", "adjudicator", "builder"]

WORKING_STATES = ("active", "practising")
"""The states in which an annotator is given tasks."""
VOTES_PER_ITEM = 3
NONE_OF_THESE = "none"
RIGHT, WRONG = "right", "wrong"
"""What a vote says of the reference answers of an open item or an episode."""
BUILDER = "builder"
"""The name under which the workspace's owner adjudicates."""


class Annotator(Record):
    """Only the `active` get items to vote on. The votes of those who `left` still count; those
    of the `excluded` are kept and do not. A `crowd` worker is dealt one share when they arrive,
    and nothing by a push."""

    name: str
    email: str
    user_id: int
    cast_by: Caster = "person"
    state: AnnotatorState = "active"
    crowd: bool = Field(default=False, exclude_if=not_)


class Assignment(Record):
    """One revision, given to one annotator. `key` is all that Label Studio learns of it.

    `round` is the push that made it, and `expected` the known answer of a check or practice item.
    It is `closed` when it ends with no vote: `skipped`, `spoiled` by an answer that cannot count,
    or `recalled` by us. A `spare` task stays open even when its item has all its votes.
    """

    key: str
    item: str
    revision: int
    annotator: str
    purpose: Purpose = "vote"
    round: int = 1
    expected: str | None = None
    closed: Literal["skipped", "spoiled", "recalled"] | None = None
    spare: bool = Field(default=False, exclude_if=not_)


class Act(Record):
    """What someone did with a task. A later act with the same `annotation` is an edit of it.

    One whose `purpose` is a check or practice measures the annotator, and decides no verdict.
    Nor does a `baseline` act, which is a blind answer to be scored like a model's.
    An edit that is `retracted` takes the answer back, as when its annotator turns it into a skip.
    It is `guarded` if it was cast on a server that kept each person to their own work.
    """

    item: str
    revision: int
    annotator: str
    purpose: Purpose = "vote"
    comment: str = ""
    cast_by: Caster = "person"
    task: str = ""
    annotation: str = ""
    cast_at: str = ""
    updated_at: str = ""
    seconds: float | None = None
    guarded: bool = Field(default=False, exclude_if=not_)
    retracted: bool = Field(default=False, exclude_if=not_)


class TurnVote(Record):
    """`typed` is a better reply, and `approved` the proposed replies that are right too."""

    right: bool
    typed: str = ""
    approved: tuple[str, ...] = ()


class Vote(Act):
    """What `answer` holds depends on the item's kind.

    - choice: an option id, seen at `position`, or `NONE_OF_THESE` with words in `typed`.
    - open: `RIGHT`, or `WRONG` with a correction in `typed`. A baseline answer is `NONE_OF_THESE`
      with its words in `typed`.
    - decision: `SPEAK` at `time`, or `QUIET`. A video with faults in `tags` does not fit.
    - episode: `RIGHT` if each of `turns` is, and otherwise `WRONG`.
    - a plug-in's kind: any string, written as its `Item.answer` is. Or, if its annotators judge the
      draft answer, `RIGHT` or `WRONG`.
    """

    answer: str
    fits: bool
    typed: str = ""
    seen_before: bool = False
    position: int | None = None
    round: int = 1
    time: float | None = None
    tags: tuple[str, ...] = ()
    turns: tuple[TurnVote, ...] = ()


class Ruling(Act):
    """An adjudicator's decision on a disputed revision. `answer` and `time` go with `pick`.

    `rewritten` is the item as a `rewrite` has it, whether or not that could be applied.
    """

    purpose: Purpose = "adjudicate"
    action: Literal["pick", "rewrite", "reject"]
    answer: str | None = None
    time: float | None = None
    rewritten: Item | None = Field(default=None, exclude_if=absent)


class Verdict(Record):
    """`answer` is the verified answer of an accepted or corrected item, as `Item.answer` holds it.

    A decision to speak has a `time`. An episode has the replies `approved` for each turn.
    """

    name: VerdictName
    answer: str | None = None
    by: Decider = "majority"
    time: float | None = Field(default=None, exclude_if=absent)
    approved: tuple[tuple[str, ...], ...] = Field(default=(), exclude_if=absent)


class Estimate(Record):
    """A value with its 95% interval, or nulls and the reason why it is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        interval = "" if self.low is None else f" [{self.low:.2f}, {self.high:.2f}]"
        return f"{self.value:.2f}{interval}"
