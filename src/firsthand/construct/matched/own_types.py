"""A workspace's own types of question: `[question_type.NAME]`, with `prompts/NAME.jinja`.

Our types read their answers off the narration. Here a model writes the answer for each moment, and
lists the others that would be right there too. From then on the moments are matched like ours.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from firsthand.construct.clip_checks import CHECK_FAULTS
from firsthand.construct.drafter import Drafter, together
from firsthand.construct.matched import verbs
from firsthand.construct.matched.action_wording import Wording
from firsthand.construct.matched.actions import Action
from firsthand.construct.matched.matcher import QuestionType, use_by, uses_of
from firsthand.construct.matched.moments import (
    Moment,
    RightAnswer,
    clip_before,
    clip_ending_with,
    clip_holding,
    moment_at,
    on_step,
    plain_actions,
)
from firsthand.construct.matched.nouns import names_in
from firsthand.construct.matched.siblings import Use
from firsthand.construct.matched.steps import (
    CONTEXT_SECONDS,
    MomentAnswer,
    answer_step,
    narration_around,
)
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.recordings import in_turn
from firsthand.media.spans import Span
from firsthand.models import Footage
from firsthand.prompts import BUILT_IN
from firsthand.schemas import Fault, FirsthandError, Item, Origin, Record, digest
from firsthand.schemas.sets import OWN_TYPE_PROMPT
from firsthand.schemas.synonyms import meaning_key
from firsthand.text.words import words
from firsthand.workspace import SETTINGS_FILE

_CLIPS: dict[str, Callable[[Timeline, float, Action], Span | None]] = {
    "contains": clip_holding,
    "ends-with": clip_ending_with,
    "ends-before": clip_before,
}
_PURPOSE = re.compile(r"^to \w+ (?=(?:the|an?|my|some|it|them) )", re.IGNORECASE)
_IN_A_ROW = 16  # siblings come from one recording, so each needs a number of answers
_PATIENCE = 100  # moments that may be asked about without giving a set
_IN_VAIN = "asked-since-last-set"


class _Written(Record):
    """What is kept of a reply. An empty `answer` was declined."""

    answer: str
    also_right: tuple[str, ...] = ()
    origin: Origin


class Candidate(NamedTuple):
    """A moment whose answer is still blank, and the key under which that is kept."""

    moment: Moment
    key: str


class OwnType:
    """One type, with the answers that have been written for it. `row` joins the table of types.

    Answers are kept in the store under a hash of all that shaped them, so they serve later runs
    until the prompt, the settings, the model or the narration changes. Making it calls no model.

    Raises:
        FirsthandError: If its settings or its prompt have a mistake.
    """

    def __init__(self, drafter: Drafter, name: str, stored: Iterable[Item]) -> None:
        self._drafter, self.name = drafter, name
        self._settings = settings = drafter.settings.question_type[name]
        self._watching = settings.sees != "narration"
        self.model = drafter.watcher if self._watching else drafter.writer
        seconds = settings.clip_seconds or drafter.settings.construction.clip_seconds
        self._seconds = on_step(seconds)
        self.row = QuestionType(self._answered, settings.options, self._seconds)
        self._verbs = self._wanted_verbs()
        self._hash, self._version = self._checked_prompt()
        self._topic = f"answers:{name}"
        notes = drafter.workspace.db.notes(self._topic).items()
        self._written = {key: _Written.model_validate_json(text) for key, text in notes}
        asked = (i for i in stored if i.task == name and i.question == settings.question)
        self._items = {use_by(item): item for item in asked if item.is_source_question}
        self._found: dict[Timeline, tuple[list[Action], list[Candidate]]] = {}
        self.tried: set[str] = set()
        self._ran_out = False
        # Kept in the store, as a run with --batch may end after each wave.
        self._in_vain = int(drafter.workspace.db.notes(_IN_VAIN).get(self._version, 0))

    def _mistake(self, problem: str) -> FirsthandError:
        return FirsthandError(f"{SETTINGS_FILE}: question_type.{self.name}{problem}.")

    def _wanted_verbs(self) -> set[str]:
        wanted = set()
        for verb in self._settings.verbs:
            head, *particle = words(verb) or [""]
            if not (head and len(particle) < 2 and (base := verbs.base_form(head))):
                raise self._mistake(f'.verbs: {verb!r} is no verb. Write one such as "pick up"')
            said = " ".join([base, *particle])
            wanted |= {said, verbs.usual(said)}
        return wanted

    def _checked_prompt(self) -> tuple[str, str]:
        """The prompt's hash, and a hash of all that shapes an answer, apart from its moment."""
        settings, prompts = self._drafter.settings, self._drafter.prompts
        file = f"{self.name}.jinja"
        if (BUILT_IN / file).exists():
            raise self._mistake(": one of our prompts has that name, so choose another")
        if not (self._drafter.workspace.prompts / file).is_file():
            raise self._mistake(f" has no prompt. Say in prompts/{file} what its answer should be")
        lines = ["open the fridge"]
        sample = self._values(lines[0], {"before": lines, "during": lines, "after": lines})
        prompts.check(self.name, **sample)
        own = prompts.render(self.name, **sample).hash
        wrapper = prompts.render(OWN_TYPE_PROMPT, small=False, instructions="", **sample).hash
        frames = self._watching and (settings.construction.frames, settings.construction.frame_size)
        return own, digest(own, wrapper, sample, self.model.name, frames, settings.seed)

    # Finding moments

    def _may_ask_about(self, timeline: Timeline) -> bool:
        barred = self._drafter.barred & timeline.sources
        return not barred and bool(timeline.recording or not self._watching)

    def _candidates(self, timeline: Timeline) -> list[Candidate]:
        """In an order drawn by lot, as neighbours show the same things and so cannot be siblings.
        They are found again when the timeline has new captions."""
        if not self._may_ask_about(timeline):
            return []
        if timeline not in self._found or self._found[timeline][0] is not timeline.actions:
            moments = (self._moment(timeline, *pair) for pair in plain_actions(timeline))
            found = [
                Candidate(moment, digest(self._version, moment.place, self._shown(moment)))
                for moment in filter(None, moments)
            ]
            found.sort(key=lambda candidate: digest(candidate.moment.place))
            self._found[timeline] = timeline.actions, found
        return self._found[timeline][1]

    def _moment(self, timeline: Timeline, action: Action, said: Wording) -> Moment | None:
        forms = {said.verb.split()[0], verbs.usual(said.verb), said.usual}
        made_up = self._drafter.dry and timeline.has_new_captions  # so its verbs say nothing
        if self._verbs and self._verbs.isdisjoint(forms) and not made_up:
            return None
        clip = _CLIPS[self._settings.clip](timeline, self._seconds, action)
        if not clip or not timeline.covers(clip[0] - CONTEXT_SECONDS, clip[1] + CONTEXT_SECONDS):
            return None
        blank, ahead = (
            RightAnswer("", "", frozenset(), action),
            self._settings.clip == "ends-before",
        )
        return moment_at(self.name, self._settings.question, timeline, clip, [blank], ahead=ahead)

    def _answer_of(self, candidate: Candidate) -> _Written | None:
        """An item keeps its answer when the prompt changes, so its set can still be topped up."""
        moment, key = candidate
        item = self._items.get(uses_of(moment)[0])
        if key in self._written or not item or item.clip.start != moment.start:
            return self._written.get(key)
        return _Written(answer=item.text_of(item.answer), origin=item.origin)

    def _answered(self, timeline: Timeline, length: float) -> Iterator[Moment]:
        if length != self._seconds:  # a top-up, for a set from before the setting was changed
            return
        for candidate in self._candidates(timeline):
            if (written := self._answer_of(candidate)) and written.answer:
                yield self._with_answer(candidate.moment, written)

    def _with_answer(self, moment: Moment, written: _Written) -> Moment:
        """Another answer counts as false here only if it shares no name with this one, with those
        that are also right, or with the narration near the clip, and if its line is not near."""
        timeline, action = moment.timeline, moment.answers[0].action
        text = written.answer
        # "To wash the pan" is known by its thing, so that "to wash the cup" can be its sibling.
        own = self._names(_PURPOSE.sub("", text)) or self._names(text)
        own |= {meaning_key(text), _line(timeline, action)}
        right = (self._names(said) | {meaning_key(said)} for said in (text, *written.also_right))
        near = (other.mentions | {_line(timeline, other)} for other in moment.near)
        named = own.union(*right, *near)
        answer = RightAnswer(text, meaning_key(text), own, action)
        return replace(moment, answers=(answer,), named=named, origin=written.origin)

    def _names(self, answer: str) -> frozenset[str]:
        """The question's words do not count, or "my left hand" would clash with "both hands"."""
        return names_in(answer) - names_in(self._settings.question)

    # Asking the model

    def unasked(self, timeline: Timeline, used: Collection[Use]) -> list[Candidate]:
        return [
            own
            for own in self._candidates(timeline)
            if not (own.key in self.tried or uses_of(own.moment)[0] in used or self._answer_of(own))
            and self._drafter.choice.has_span(own.moment.start, own.moment.end)
        ]

    def next_to_ask(
        self, timelines: Sequence[Timeline], used: Collection[Use], count: int
    ) -> list[Candidate]:
        """A stretch of each recording in turn, those with footage and with the fewest items first.
        There are none once the type has been asked about too often in vain."""
        if self._in_vain >= _PATIENCE:
            self._drafter.workspace.db.note(_IN_VAIN, self._version, None)  # a rerun tries more
            timelines = []
        items = Counter(video for video, task, _ in used if task == self.name)
        ordered = sorted(timelines, key=lambda own: (not own.recording, items[own.key]))
        stretches = (
            [waiting[first : first + _IN_A_ROW] for first in range(0, len(waiting), _IN_A_ROW)]
            for waiting in (self.unasked(timeline, used) for timeline in ordered)
        )
        waiting = [candidate for stretch in in_turn(stretches) for candidate in stretch]
        self._ran_out = not waiting
        return waiting[:count]

    async def ask(self, candidates: Sequence[Candidate], *, for_top_up: bool = False) -> None:
        """Have their answers written, and keep them. A call that fails is made again next run."""
        drafter = self._drafter
        self.tried.update(key for _, key in candidates)
        drafts = await together(self._draft(moment) for moment, _ in candidates)
        with drafter.workspace.db.transaction():
            for (moment, key), draft in zip(candidates, drafts, strict=True):
                if not draft:
                    continue
                reply, origin = draft
                if not reply.answer:
                    fault, line = Fault("declined", reply.reason), moment.answers[0].action.line
                    drafter.drop(key, self.name, moment.place, fault, line.text)
                origin = origin.then(Origin(prompts={self.name: self._hash}))
                written = _Written(answer=reply.answer, also_right=reply.also_right, origin=origin)
                drafter.workspace.db.note(self._topic, key, written.model_dump_json())
                self._written[key] = written
            if not for_top_up:
                self._count_in_vain(self._in_vain + len(drafts) - drafts.count(None))

    async def _draft(self, moment: Moment) -> tuple[MomentAnswer, Origin] | None:
        footage = self._footage(moment) if self._watching else None
        if self._watching and not footage:
            return None
        return await self._drafter.draft(
            answer_step(self._drafter, moment, self._shown(moment), footage)
        )

    def gave_a_set(self) -> None:
        if self._in_vain:
            self._count_in_vain(0)

    def _count_in_vain(self, moments: int) -> None:
        self._in_vain = moments
        self._drafter.workspace.db.note(_IN_VAIN, self._version, str(moments))

    def _shown(self, moment: Moment) -> dict[str, object]:
        return self._values(moment.answers[0].action.line.text, narration_around(moment))

    def _values(self, action: str, narration: Mapping[str, list[str]]) -> dict[str, object]:
        """What the workspace's prompt is given."""
        settings = self._settings
        return {
            "question": settings.question,
            "action": action,
            **{part: [] if settings.sees == "frames" else own for part, own in narration.items()},
            "clip": settings.clip,
            "seconds": self._seconds,
            "watching": self._watching,
        }

    def _footage(self, moment: Moment) -> Footage | None:
        """The clip, and the action too if that follows it. None if the file has moved."""
        timeline, settings = moment.timeline, self._drafter.settings.construction
        if not timeline.recording:
            return None
        try:
            path = self._drafter.workspace.footage.locate(timeline.key)
        except FirsthandError:
            return None
        end = min(max(moment.end, moment.answers[0].action.end), timeline.end)
        return Footage(
            timeline.recording, path, moment.start, end, settings.frames, settings.frame_size
        )

    def why_no_set(self, timelines: Sequence[Timeline], has_items: bool) -> str | None:
        """A note for the user, if the type was set aside, or ran out before it had any item."""
        if not self._ran_out or (has_items and self._in_vain < _PATIENCE):
            return None
        start = f"Question type {self.name!r}"
        candidates = [own for timeline in timelines for own in self._candidates(timeline)]
        answers = [own.answer for own in map(self._answer_of, candidates) if own]
        if not any(map(self._may_ask_about, timelines)):
            needs = "footage that is linked to its narration" if self._watching else "narration"
            return f"{start} was not asked. It needs {needs}, of a source that is not local_only."
        if not candidates:
            return f"{start} was not asked, as no action fits its verbs, clip and clip_seconds."
        if not answers:
            return f"{start} got no answer: its calls failed, or its footage has moved."
        checks = ""
        if failed := sum(reason in CHECK_FAULTS for reason in self._drafter.drops.values()):
            checks = (
                f"In this run {failed:,} drafts failed the check in which a model must find the "
                "answer without being told it: `show --dropped` has what it said. "
            )
        different = len({meaning_key(answer) for answer in answers if answer})
        more = ", or run again to try more" if len(answers) < len(candidates) else ""
        return (
            f"{start} gave no set from its last {self._in_vain or len(answers):,} moments. "
            f"{checks}Declined so far: {answers.count(''):,}. Different answers: {different:,}. "
            f"A set needs {self._settings.options} in one recording, each false in the others' "
            f"clips. Change prompts/{self.name}.jinja, or its verbs or options{more}."
        )


def _line(timeline: Timeline, action: Action) -> str:
    """Stands for a line among the names of things, so that no clip holds two siblings' lines."""
    return f"line {timeline.key} {action.span}"
