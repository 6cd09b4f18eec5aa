"""Multimodal sets from captioned footage: the writer plans them, and the watcher confirms them.

The matcher needs two clips with the same pair of verbs, or with nothing else at their edges. Hours
of narration have many of those, and a minute of captions has none.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from firsthand.construct.captions import scenes_in, span_name, windows
from firsthand.construct.clip_checks import clip_footage, letter_in
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.dry_run_replies import made_up
from firsthand.construct.matched.actions import Action
from firsthand.construct.matched.matcher import OPTIONS, use_by
from firsthand.construct.matched.moments import STEP, Moment, RightAnswer, on_step
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.set_items import items_of
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.spreading import STRETCH_SECONDS, in_turn
from firsthand.recipes.dialogue.multimodal_options import need_spoken
from firsthand.recipes.dialogue.variants import need_of
from firsthand.schemas import Fault, Item, Origin, digest, form_faults, video_of
from firsthand.schemas.scenarios import MULTIMODAL
from firsthand.text.words import plain, spoken_length, words

PLAN = "two_clip_plan"
_PLANNED = "planned-recordings"
_SECONDS_A_SET = 20
_SHORTEST_CLIP = 2.0


class PlannedAnswer(BaseModel):
    entry: int
    option: str


class PlannedClip(BaseModel):
    start: float
    first_cue: PlannedAnswer
    second_cue: PlannedAnswer


class PlannedSet(BaseModel):
    pattern: Literal["rule", "which-moment", "which-thing"]
    question: str
    cues: list[str]
    seconds: float
    clips: list[PlannedClip]


class Plan(BaseModel):
    sets: list[PlannedSet]


class TwoAnswers(BaseModel):
    seen: str
    after_first_talk: str
    after_second_talk: str
    untrue: str


class PlannedStretch(NamedTuple):
    """A part of a recording that is planned in one call."""

    timeline: Timeline
    start: float
    end: float

    @property
    def actions(self) -> list[Action]:
        return self.timeline.during(self.start, self.end)


class SetPlanner:
    """Hands out each stretch once it has captions, and turns its plan into sets with bare needs.

    Attributes:
        timelines: Those that it plans for. The others are left to the matcher.
    """

    def __init__(self, builder: SetBuilder, timelines: Sequence[Timeline]) -> None:
        self._drafter = drafter = builder.drafter
        own = [i for i in builder.stored.values() if i.scenario and i.origin.recipe]
        self._used = {use_by(item) for item in own if item.scenario == MULTIMODAL}
        # A version that did not plan has been through some recordings. A rerun leaves those be.
        db = drafter.workspace.db
        finished = {video_of(item) for item in own}.difference(db.notes(_PLANNED))
        raw = [own for own in timelines if own.raw and own.key not in finished]
        with db.transaction():
            for timeline in raw:
                db.note(_PLANNED, timeline.key, "")
        self.timelines = raw if drafter.judges and drafter.watcher.can.take_trials else []
        self._waiting = in_turn(
            [PlannedStretch(own, *span) for span in windows(own.end, STRETCH_SECONDS)]
            for own in self.timelines
        )
        chosen = (
            PlannedStretch(own.timeline, *drafter.choice.part_of(own.start, own.end))
            for own in self._waiting
        )
        self._waiting = [own for own in chosen if own.start < own.end]

    def next_stretches(self, count: int) -> list[PlannedStretch]:
        due, waiting = list[PlannedStretch](), list[PlannedStretch]()
        for stretch in self._waiting:
            if len(due) >= count or not stretch.timeline.is_read(stretch.start, stretch.end):
                waiting.append(stretch)
            elif len(stretch.actions) >= OPTIONS:
                due.append(stretch)
        self._waiting = waiting
        return due

    async def plan(self, stretch: PlannedStretch) -> list[list[Item]]:
        """The sets of the stretch that are well formed, and whose captions no other set of their
        pattern uses."""
        step = _plan_step(self._drafter, stretch)
        if not (drafted := await self._drafter.draft(step)):
            return []
        (plan, origin), sets = drafted, []
        for planned in plan.sets:
            cells = _cells(self._drafter, stretch, planned, origin)
            if isinstance(cells, Fault):
                draft = planned.model_dump_json()
                self._drafter.drop(digest(step.subject, draft), PLAN, step.subject, cells, draft)
            elif self._used.isdisjoint(uses := set(map(use_by, cells))):
                self._used |= uses
                sets.append(cells)
        return sets


def _plan_step(drafter: Drafter, stretch: PlannedStretch) -> Step[Plan, Plan]:
    most = math.ceil((stretch.end - stretch.start) / _SECONDS_A_SET)
    seconds = drafter.settings.construction.clip_seconds

    def accept(reply: Plan) -> Plan:
        return reply.model_copy(update={"sets": reply.sets[:most]})

    def stand_in(text: str) -> Plan:
        return Plan(sets=list(_made_up_sets(stretch, text))[:most])

    workspace, key = drafter.workspace, stretch.timeline.key
    entries = []
    for action in stretch.actions:
        doubt = "" if action.clear else " (hard to see)"
        entries.append((action.start, action.end, action.line.text + doubt))
    values = {
        "scene": " ".join(scenes_in(workspace, key, stretch.start, stretch.end)[:1]),
        "entries": entries,
        "most": most,
        "longest": 2 * seconds,
    }
    subject = span_name(key, stretch.start, stretch.end)
    about = sorted(stretch.timeline.sources)
    return Step(PLAN, "writer", subject, Plan, values, accept, about=about, stand_in=stand_in)


def _made_up_sets(stretch: PlannedStretch, text: str) -> Iterator[PlannedSet]:
    """For a dry run: every four captions make a set."""
    actions = stretch.actions

    def clip(at: int) -> PlannedClip:
        first, second = (
            PlannedAnswer(entry=n + 1, option=made_up(text, n, words=2)) for n in (at, at + 1)
        )
        return PlannedClip(start=actions[at].start, first_cue=first, second_cue=second)

    for at in range(0, len(actions) - OPTIONS + 1, OPTIONS):
        cues = [made_up(text, "first"), made_up(text, "second")]
        gap = max(actions[n + 1].start - actions[n].start for n in (at, at + 2))
        length = max(_SHORTEST_CLIP, gap + 2 * STEP)
        clips = [clip(at), clip(at + 2)]
        yield PlannedSet(
            pattern="which-moment", question=text, cues=cues, seconds=length, clips=clips
        )


def _cells(
    drafter: Drafter, stretch: PlannedStretch, planned: PlannedSet, origin: Origin
) -> list[Item] | Fault:
    """The four items of a planned set, if its counts and times hold."""
    cues = tuple(cue.strip().removesuffix(".") for cue in planned.cues)
    if not (len(cues) == len(set(map(plain, cues))) == len(planned.clips) == 2 and all(cues)):
        return Fault("bad-plan", "a set has two clips and two different cues")
    if not words(question := planned.question.strip()):
        return Fault("bad-plan", "a set has a question")
    timeline, entries = stretch.timeline, dict(enumerate(stretch.actions, 1))
    longest = min(2 * drafter.settings.construction.clip_seconds, timeline.end / 2)
    if not _SHORTEST_CLIP <= planned.seconds <= longest:
        return Fault("bad-plan", f"a clip lasts from {_SHORTEST_CLIP:g} to {longest:g} s")
    length, moments = on_step(planned.seconds), []
    for clip in planned.clips:
        start, answers = on_step(min(timeline.end - length, max(0.0, clip.start))), []
        for own in (clip.first_cue, clip.second_cue):
            action = entries.get(own.entry)
            if not (action and action.start < start + length and action.end > start):
                return Fault("bad-plan", f"entry {own.entry} is not within its clip")
            if not 1 <= spoken_length(own.option) <= 30:
                return Fault("bad-plan", "an option is a few words")
            answers.append(RightAnswer(own.option, plain(own.option), frozenset(), action))
        span = start, start + length
        if not drafter.choice.has_span(*span):
            return Fault("bad-plan", "a clip lies outside --from and --to")
        asked = planned.pattern, question, cues, timeline
        moments.append(Moment(*asked, *span, tuple(answers), frozenset(), (), origin))
    if abs(moments[0].start - moments[1].start) < length:
        return Fault("bad-plan", "the two clips overlap")
    cells = [
        need_spoken(cell.model_copy(update={"extra": cell.extra | {"constraint": need.strip()}}))
        for cell, need in zip(
            items_of(tuple(moments), drafter.settings.seed), 2 * planned.cues, strict=True
        )
    ]
    return next(form_faults(cells[0]), None) or sorted(cells, key=lambda cell: cell.id)


def is_planned(item: Item) -> bool:
    """A planned set is checked on its clips once it has its dialogues, and a matched one before."""
    return PLAN in item.origin.prompts


async def confirmed(drafter: Drafter, items: Sequence[Item]) -> bool:
    """Whether the watcher, shown each clip once, finds the answer after both dialogues."""
    clips = dict.fromkeys(item.clip for item in items)
    pairs = (sorted((i for i in items if i.clip == clip), key=need_of) for clip in clips)
    return all(await together(_confirmed_on_clip(drafter, pair) for pair in pairs))


async def _confirmed_on_clip(drafter: Drafter, twins: Sequence[Item]) -> bool:
    first = twins[0]
    right = [item.letter(item.answer) for item in twins]
    if not (footage := clip_footage(drafter, first)):
        return False
    values = {
        "question": first.question,
        "options": [(first.letter(option.id), option.text) for option in first.options],
        "talks": [[(turn.speaker, turn.text) for turn in item.dialogue] for item in twins],
    }
    step: Step[TwoAnswers, TwoAnswers] = Step(
        "two_clip_check",
        "watcher",
        first.id,
        TwoAnswers,
        values,
        lambda reply: reply,
        footage,
        about=[first],
        stand_in=lambda text: TwoAnswers(
            seen=text, after_first_talk=right[0], after_second_talk=right[1], untrue=""
        ),
        in_english=True,
        may_decline=False,  # "none" says as much
    )
    if not (drafted := await drafter.draft(step)):
        return False
    if fault := _clip_fault(drafted[0], right):
        shown = "\n".join(item.model_dump_json() for item in twins)
        key = digest(first.content(), fault)
        return not drafter.refuses(key, step.prompt, first.id, fault, shown)
    return True


def _clip_fault(reply: TwoAnswers, right: Sequence[str]) -> Fault | None:
    picks = reply.after_first_talk, reply.after_second_talk
    if list(map(letter_in, picks)) != list(right):
        return Fault("not-seen-in-clip", f"the watcher answers otherwise: {reply.seen}")
    if words(reply.untrue) and plain(reply.untrue) not in ("none", "nothing", "n/a", "null"):
        return Fault("not-in-clip", reply.untrue)
    return None
