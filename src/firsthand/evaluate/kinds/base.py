"""What a kind of item must say: how it is asked, what a judge is asked, and how it is scored."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from firsthand.evaluate.conditions import RunOptions
from firsthand.evaluate.judge import UNJUDGED, Case, Judgement, Key
from firsthand.evaluate.marks import Mark, Metrics, Outcome, Rate, Score, TurnMark
from firsthand.evaluate.prompter import ItemPrompter
from firsthand.schemas import RIGHT, Estimate, Item, video_of
from firsthand.schemas.scenarios import DECISION_SCENARIOS
from firsthand.schemas.tasks import ASSIST_SUBTASKS, REAL_CASE, SOUND_TASKS
from firsthand.sources.predictions import Prediction
from firsthand.stats import clustered_mean, paired_difference
from firsthand.text.reply_markup import aloud

Replies = dict[Key, Prediction]
Marks = Sequence[Mark]

_ASSIST = [name for sub, own in ASSIST_SUBTASKS.items() for name in (sub, own.task, own.tier)]
_USUAL = [*DECISION_SCENARIOS, *SOUND_TASKS, *dict.fromkeys(_ASSIST)]
_ORDER = {name: place for place, name in enumerate(_USUAL)} | {REAL_CASE: len(_USUAL) + 1}


@dataclass(frozen=True)
class JudgedReplies:
    """An exam's replies, and what one judge made of them. With no judge, `judged` is None."""

    items: Sequence[Item]
    replies: Replies
    judged: Mapping[Key, Judgement] | None = None
    manner: RunOptions = field(default_factory=RunOptions)

    def judgement(self, key: Key) -> Judgement:
        return (self.judged or {}).get(key, UNJUDGED)


class Scorer(ABC):
    """`metric` names what ranks runs, and `groupings` are columns of a mark, the usual one first.

    An item has one reply or several, each in a slot. `slot_name` is what they are called.
    """

    metric = "Accuracy"
    groupings: tuple[str, ...] = ("scenario", "task", "source")
    slot_name = "reply"
    judged = True
    caption = "An item with no answer counts as wrong."

    @abstractmethod
    def ask(
        self, poser: ItemPrompter, item: Item, view: str, manner: RunOptions
    ) -> AsyncIterator[Prediction]:
        """The model's replies to one item, each as soon as it comes."""

    @abstractmethod
    def marks(self, sheet: JudgedReplies) -> Iterable[tuple[Mark, Sequence[Outcome]]]:
        """Each item's mark, and the outcome of each of its slots."""

    def slots(self, item: Item, sheet: JudgedReplies) -> int:
        """How many replies are due."""
        return 1

    def slot(self, item: Item, reply: Prediction) -> int | str:
        """Which of the item's replies this is, or why it can be none."""
        if reply.rotation or (reply.turn or 1) > 1:
            return f"{item.kind} items have no rotations or turns"
        return 0

    def case(self, item: Item, slot: int, reply: Prediction) -> Case | None:
        """What a judge is asked, unless the reply is scored by rule."""
        return None

    def metrics(self, sheet: JudgedReplies, marks: Marks) -> Metrics | None:
        return None

    def notes(self, poser: ItemPrompter, items: Sequence[Item], view: str) -> list[str]:
        """What to know of how these items reach this model."""
        return []

    def warnings(self, sheet: JudgedReplies) -> list[str]:
        return []

    def credits(self, marks: Marks) -> list[tuple[float, str]]:
        """What the `metric` is the mean of, from 0 to 1, each with its video."""
        return [(mark.right, mark.video) for mark in marks]

    def headline(self, marks: Marks, group: str = "") -> Estimate:
        """The `metric`, from 0 to 1, of all marks or of those of a `group`."""
        return mean(self.credits(marks))

    def difference(self, first: Marks, second: Marks, group: str = "") -> Estimate:
        """Two runs' marks of the same items, in one order."""
        (ours, videos), (theirs, _) = (zip(*self.credits(m), strict=True) for m in (first, second))
        return paired_difference(ours, theirs, videos)

    def score(self, marks: Marks, group: str = "") -> Score:
        return Score(items=len(marks), accuracy=self.headline(marks))

    def beside(self, marks: Marks) -> dict[str, Estimate]:
        """A leaderboard's further columns, in the units that their names give."""
        return {}

    def baselines(self, marks: Marks) -> dict[str, list[Mark]]:
        """What needs no model, marked on the same items."""
        return {}

    def by(self, marks: Marks, column: str) -> dict[str, Score]:
        return {name: self.score(among, name) for name, among in grouped(marks, column).items()}


def grouped(marks: Iterable[Mark], column: str) -> dict[str, list[Mark]]:
    """By a column of the marks: the papers' names in their usual order, then the rest by name."""
    groups = defaultdict(list)
    for mark in marks:
        groups[getattr(mark, column)].append(mark)
    return {n: groups[n] for n in sorted(groups, key=lambda n: (_ORDER.get(n, len(_USUAL)), n))}


def mark_of(item: Item, **fields: object) -> Mark:
    place = {
        "id": item.id,
        "content": item.content(),
        "video": video_of(item),
        "scenario": item.scenario or "none",
        "task": item.task or "none",
        "source": item.source,
    }
    return Mark.model_validate(place | fields)


def said(reply: Prediction | None) -> str:
    """A free reply without its thinking. A refusal says nothing."""
    return aloud(reply.reply).strip() if reply and reply.finish != "refused" else ""


def outcome_of(reply: Prediction | None, parsed: object) -> Outcome:
    if not reply or reply.error:
        return "failed" if reply else "missing"
    return "parsed" if parsed else "unparsed"


def turn_mark(reply: Prediction | None, judgement: Judgement) -> TurnMark:
    """A reply that is absent, empty or not judged scores nothing."""
    outcome = outcome_of(reply, text := said(reply))
    if outcome != "parsed":
        return TurnMark(reply=text, outcome=outcome)
    right, score = judgement.verdict == RIGHT, judgement.score or 0
    return TurnMark(reply=text, outcome=outcome, right=right, score=score, reason=judgement.reason)


def whole(item: Item, turns: Sequence[TurnMark], **fields: object) -> tuple[Mark, list[Outcome]]:
    """The mark of an item whose replies are free text."""
    outcomes = [turn.outcome for turn in turns]
    outcome = next((outcome for outcome in outcomes if outcome != "parsed"), "parsed")
    right = all(turn.right for turn in turns)
    return mark_of(item, outcome=outcome, right=right, turns=turns, **fields), outcomes


def mean(credits: Sequence[tuple[float, str]], none: str = "there is nothing to count") -> Estimate:
    if not credits:
        return Estimate(reason=none)
    return clustered_mean([credit for credit, _ in credits], [video for _, video in credits])


def rate(hits: Sequence[tuple[bool, str]], none: str) -> Rate:
    return Rate(count=sum(hit for hit, _ in hits), items=len(hits), rate=mean(hits, none))


def scaled(share: Estimate, top: float) -> Estimate:
    ends = share.model_dump(exclude={"reason"}, exclude_none=True)
    return share.model_copy(update={end: top * value for end, value in ends.items()})
