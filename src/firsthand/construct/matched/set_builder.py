"""The builder of matched sets, which the questions and dialogue recipes share."""

import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from firsthand.construct.captions import caption
from firsthand.construct.clip_checks import check_fault, check_step, note_seen
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.matched.long_types import long_types
from firsthand.construct.matched.matcher import OPTIONS, Matcher, use_of, uses_of
from firsthand.construct.matched.moments import Moment
from firsthand.construct.matched.own_types import Candidate, OwnType
from firsthand.construct.matched.question_types import MULTIMODAL_TYPES, QUESTION_TYPES
from firsthand.construct.matched.scope import Scope
from firsthand.construct.matched.set_items import RECIPE, clip_of, items_of
from firsthand.construct.matched.siblings import Match, Use
from firsthand.construct.matched.steps import (
    narration_check_step,
    recheck_step,
    wording_step,
)
from firsthand.construct.matched.timelines import Captioned, Timeline, Timelines
from firsthand.construct.matched.untouched_sets import UntouchedSets
from firsthand.construct.scheduler import Phase
from firsthand.construct.split_pools import SplitPools
from firsthand.construct.translation import in_language
from firsthand.models import Footage
from firsthand.schemas import Fault, Item, digest, video_of
from firsthand.verify import current_items
from firsthand.workspace.question_type_settings import LONG_CLIP_SECONDS

_GUESSED = "The footage has no captions yet, so the number of sets that it gives is a guess."
_ALL_ANSWERED = (
    "The estimate assumes that each moment of your own question types gets a different answer. "
    "Where answers are declined or alike, it takes more calls, or there are fewer items."
)
_UNFIT = "unfit-moments"
_PASSED = "passed-in-a-lost-set"
_VAGUE = Fault("vague-option", "the writer finds it vague, or another name for another option")
_ANSWERS_A_SET = 8


class SetBuilder:
    """Makes matchers, gets them more captions and answers, and turns their matches into items.

    Attributes:
        untouched: The sets that are only counted. There are none unless `counting_untouched`.
        stored: Every other choice item in the workspace, by id.
        live: Those in sets that are not rejected or withdrawn, with their verified answers.
        questions: How many of the questions recipe's items stand, by task. That recipe adds new
            items of our types to this count alone, as there may be a million.
        timelines: The actions of each recording.
        pools: Says which recordings may share a set.
        unfit: The lines that a check or an edit has found unfit to ask about.
        own_types: The workspace's own types of question, by name.
        types: The table of all the types of question, ours and the workspace's.
    """

    def __init__(
        self, drafter: Drafter, skipped: Counter[str], *, counting_untouched: bool = False
    ) -> None:
        self.drafter, workspace = drafter, drafter.workspace
        self.untouched, held = UntouchedSets(), None
        if counting_untouched:
            ours = set(drafter.settings.all_question_types) - drafter.settings.question_type.keys()
            self.untouched = UntouchedSets.of(workspace, ours)
            held = self.untouched.other_ids
        everything = workspace.items.all() if held is None else workspace.items.some(held)
        self.stored = {item.id: item for item in everything if item.kind == "choice"}
        in_sets = any(item.set for item in self.stored.values())
        standing = current_items(workspace, only=held) if in_sets else []
        self.live = {item.id: item for item in standing if item.set}
        self.questions = Counter(i.task for i in self.live.values() if i.origin.recipe == RECIPE)
        self.questions += self.untouched.counts
        imported = (clip for item in everything if not item.origin.recipe for clip in item.clips)
        asked = {clip.recording for clip in imported if clip.recording}
        self.timelines, self.pools = Timelines(drafter, skipped, asked), SplitPools(workspace)
        notes = map(json.loads, workspace.db.notes(_UNFIT))
        self.unfit = {(video, task, (start, end)) for video, task, (start, end) in notes}
        # An edit that gives an item another answer or clip says that its line would not do.
        edited = (i for i in self.stored.values() if i.set and i.revision > 1 and not i.answer_span)
        for item in edited:
            if span := workspace.items.revision(item.id, 1).answer_span:
                self.unfit.add(use_of(video_of(item), item.task, span))
        self._scope = Scope(drafter)
        self._matchers: list[Matcher] = []
        self.own_types = {
            name: OwnType(drafter, name, self.stored.values())
            for name in drafter.settings.question_type
        }
        long = long_types(drafter.settings.construction.long_clip_seconds or LONG_CLIP_SECONDS)
        self.types = QUESTION_TYPES | {
            name: row for name, row in long.items() if name not in self.own_types
        }
        self.types |= {name: own.row for name, own in self.own_types.items()}

    def matcher(
        self, among: Sequence[Timeline], names: Collection[str] = (), *, multimodal: bool = False
    ) -> Matcher:
        """For the types that have these `names`. With none, it is for those that the settings
        want and that a dialogue can be written for, which takes four options."""
        settings = self.drafter.settings
        names = names or [
            name
            for name in settings.wanted_question_types
            if self.types[name].options == OPTIONS and settings.suits_dialogue(name)
        ]
        wanted = {name: row for name, row in self.types.items() if name in names}
        types = MULTIMODAL_TYPES if multimodal else wanted
        seconds = settings.construction.clip_seconds
        matcher = Matcher(among, types, self.stored.values(), seconds, self.pools, self._scope)
        matcher.used.update(self.unfit, self.untouched.uses)
        matcher.fills_alone.update(
            key for task, key in self.untouched.filled_alone if task in types
        )
        self._matchers.append(matcher)
        return matcher

    def add(self, items: Sequence[Item]) -> None:
        self.stored |= {item.id: item for item in items}
        self.live |= {item.id: item for item in items}

    @property
    def estimate_notes(self) -> list[str]:
        """What a dry run has had to guess."""
        notes = [_GUESSED] if self.timelines.captioned else []
        return [*notes, _ALL_ANSWERED] if any(o.tried for o in self.own_types.values()) else notes

    def answering(self, matcher: Matcher, sets: Callable[[], float]) -> Phase[Any, None]:
        """Once the matcher is used up, a model writes answers for about this many sets of each of
        its types that is a workspace's own."""

        def due(_: int) -> list[tuple[OwnType, list[Candidate]]]:
            count = math.ceil(sets() * _ANSWERS_A_SET)
            if not (count > 0 and matcher.is_used_up):
                return []
            types = (own for name, own in self.own_types.items() if name in matcher.types)
            each = ((own, own.next_to_ask(matcher.timelines, matcher.used, count)) for own in types)
            return [(own, candidates) for own, candidates in each if candidates]

        def look_again(parts: Sequence[tuple[OwnType, list[Candidate]]], _: object) -> None:
            self._look_again([own.moment.timeline for _, asked in parts for own in asked])

        return Phase(due, lambda part: part[0].ask(part[1]), look_again)

    async def answer_throughout(self, name: str, timeline: Timeline, used: Collection[Use]) -> bool:
        """Have a type's missing answers written for a whole recording. False if it has none."""
        own = self.own_types.get(name)
        if not (own and (candidates := own.unasked(timeline, used))):
            return False
        await own.ask(candidates, for_top_up=True)
        self._look_again([timeline])
        return True

    def captioning(self, sets: Callable[[], float]) -> Phase[Any, Any]:
        """The watcher captions enough raw footage for about this many sets."""

        def add(windows: Sequence[tuple[Timeline, Footage]], results: list[Captioned]) -> None:
            self.timelines.add_captions(windows, results)
            self._look_again([timeline for timeline, _ in windows])

        # A watcher that is shown single frames notes half as much that can be asked about.
        windows_a_set = 1 if self.drafter.watcher.can.time_events else 2
        return Phase(
            lambda _: self.timelines.next_windows(math.ceil(sets() * windows_a_set)),
            lambda part: caption(self.drafter, part[1]),
            add,
        )

    def _look_again(self, timelines: Sequence[Timeline]) -> None:
        for matcher in self._matchers:
            matcher.look_again(timelines)

    def needs_no_model(self, timelines: Iterable[Timeline], names: Collection[str]) -> bool:
        """Whether sets of these types have nothing to caption, answer, check or translate."""
        has_footage = any(timeline.recording for timeline in timelines)
        has_own_types = not self.own_types.keys().isdisjoint(names)
        return self.drafter.language.is_english and not (has_footage or has_own_types)

    def as_narrated(self, match: Match) -> list[Item]:
        """What `finish` gives for a set that `needs_no_model`."""
        return sorted(items_of(match, self.drafter.settings.seed), key=lambda item: item.id)

    async def finish(self, matcher: Matcher, match: Match) -> list[Item]:
        """A match's items, worded and checked. If one fails there are none, and the other moments
        are matched again."""
        items = await self._worded(match)
        if self.drafter.caller.stopped:
            return []
        moments = [moment for moment in match for _ in moment.answers]
        checked: Sequence[Item | None] = items
        if match[0].task in self.own_types or any(moment.timeline.recording for moment in match):
            checked = await together(map(self.checked, items, moments))
        if checked and all(checked):
            if own := self.own_types.get(match[0].task):
                own.gave_a_set()
            in_english = sorted(filter(None, checked), key=lambda item: item.id)
            return await in_language(self.drafter, in_english)
        # After a failed call nothing is known, and the next run makes the same set.
        fit = [moment for moment in match if self.unfit.isdisjoint(uses_of(moment))]
        if 0 < len(fit) < len(match):
            db = self.drafter.workspace.db
            for item in filter(None, checked):
                if not db.noted(_PASSED, key := _answer_in_clip(item)):
                    db.note(_PASSED, key, item.set)
            matcher.give_back(fit)
        return []

    async def _worded(self, match: Match) -> list[Item]:
        """None at all if the writer finds an option unusable, so that no frames are paid for."""
        items, step = items_of(match, self.drafter.settings.seed), wording_step(self.drafter, match)
        if not (step and (drafted := await self.drafter.draft(step))):
            return items
        worded, by_writer = drafted
        for moment in worded.unusable:
            shown = " / ".join(answer.text for answer in moment.answers)
            key = digest(moment.place, shown)
            with self.drafter.workspace.db.transaction():
                self.drafter.drop(key, step.prompt, moment.place, _VAGUE, _placed(shown, moment))
                self._note_unfit(moment, _VAGUE)
        origin = items[0].origin.then(by_writer).model_copy(update={"recipe": "questions"})
        return [item.model_copy(update={"origin": origin}) for item in worded.items]

    async def checked(self, item: Item, moment: Moment) -> Item | None:
        """The item, unless a model finds that its clip does not settle it. Such a moment is
        never asked about again."""
        if not (step := self._check_step(item, moment)):
            return item
        if not (drafted := await self.drafter.draft(step)):
            return None
        if fault := check_fault(item, drafted[0], step.role):
            shown = _placed(f"{item.question} {item.text_of(item.answer)}", moment)
            key = digest(item.content(), fault)
            with self.drafter.workspace.db.transaction():
                if self.drafter.refuses(key, step.prompt, item.id, fault, shown):
                    self._note_unfit(moment, fault)
                    return None
        if not self.drafter.settings.looks_far_back(item.task):  # it saw only seconds of those
            note_seen(self.drafter.workspace, item.clip, drafted[0])
        origin = item.origin.then(drafted[1]).model_copy(update={"recipe": item.origin.recipe})
        return item.model_copy(update={"origin": origin})

    def _check_step(self, item: Item, moment: Moment) -> Step[Any, Any] | None:
        """A clip is watched once for an answer, however often its set is made again."""
        if not (watching := check_step(self.drafter, item)):
            return narration_check_step(self.drafter, item, moment)
        passed_in = self.drafter.workspace.db.noted(_PASSED, _answer_in_clip(item))
        if passed_in in (None, item.set):
            return watching
        return recheck_step(self.drafter, item, moment) or watching

    def _note_unfit(self, moment: Moment, fault: Fault) -> None:
        for use in uses_of(moment):
            self.drafter.workspace.db.note(_UNFIT, json.dumps(use), fault.code)
        self.unfit.update(uses_of(moment))


def _placed(draft: str, moment: Moment) -> str:
    return f"{draft}, in {clip_of(moment).video} from {moment.start:g} to {moment.end:g} s"


def _answer_in_clip(item: Item) -> str:
    clip = item.clip
    return digest(clip.recording, clip.start, clip.end, item.task, item.answer_span)
