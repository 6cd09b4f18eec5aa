"""What a run that makes matched sets has to work with: those it has, and those it can make."""

import json
import math
from collections import Counter
from collections.abc import Sequence

from firsthand.construct.captions import caption_steps
from firsthand.construct.drafter import Drafter, together
from firsthand.construct.matched.matcher import Match, Matcher, use_of, uses_of
from firsthand.construct.matched.moments import MULTIMODAL_TYPES, QUESTION_TYPES, Finder, Moment
from firsthand.construct.matched.set_items import items_of
from firsthand.construct.matched.steps import check_step, clip_fault, wording_step
from firsthand.construct.matched.timelines import Timeline, Timelines
from firsthand.construct.split_pools import SplitPools
from firsthand.construct.work import Plan
from firsthand.schemas import Item, digest, video_of
from firsthand.verify import current_items

GUESSED = "The footage has no captions yet, so the number of sets that it gives is a guess."
_UNFIT = "unfit-moments"
_WINDOWS_A_SET = 2


class Supply:
    """`stored` has every choice item, and `live` those that are not rejected or withdrawn, with
    their verified answers."""

    def __init__(self, drafter: Drafter, skipped: Counter[str]) -> None:
        self.drafter, workspace = drafter, drafter.workspace
        everything = workspace.items.all()
        self.stored = {item.id: item for item in everything if item.kind == "choice"}
        in_sets = any(item.set for item in self.stored.values())
        self.live = {i.id: i for i in current_items(workspace) if i.set} if in_sets else {}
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
        self._matchers: list[Matcher] = []

    def matcher(self, among: Sequence[Timeline], *, multimodal: bool = False) -> Matcher:
        settings = self.drafter.settings.construction
        wanted: dict[str, Finder] = {
            name: find for name, find in QUESTION_TYPES.items() if name in settings.question_types
        }
        types, seconds = MULTIMODAL_TYPES if multimodal else wanted, settings.clip_seconds
        self._matchers.append(Matcher(among, types, self.stored.values(), seconds, self.pools))
        self._matchers[-1].used |= self.unfit
        return self._matchers[-1]

    def add(self, items: Sequence[Item]) -> None:
        self.stored |= {item.id: item for item in items}
        self.live |= {item.id: item for item in items}

    async def caption(self, sets: float) -> bool:
        """Caption enough raw footage for about this many sets. False if there is none left."""
        windows = self.timelines.next_windows(math.ceil(sets * _WINDOWS_A_SET))
        await self.timelines.caption(windows)
        self._look_again([timeline for timeline, _ in windows])
        return bool(windows)

    def plan_captions(self, sets: float) -> Plan:
        windows = self.timelines.next_windows(math.ceil(sets * _WINDOWS_A_SET))
        self.timelines.pretend_captioned(windows)
        self._look_again([timeline for timeline, _ in windows])
        return [step for _, window in windows for step in caption_steps(self.drafter, window)]

    def _look_again(self, timelines: Sequence[Timeline]) -> None:
        for matcher in self._matchers if timelines else ():
            matcher.look_again(timelines)

    async def finished(self, matcher: Matcher, matches: Sequence[Match]) -> list[list[Item]]:
        """The sets that pass their checks. The sound moments of the others are matched again."""
        sets = await together(self._finished(matcher, match) for match in matches)
        return [sorted(items, key=lambda item: item.id) for items in sets if items]

    def plan_finish(self, match: Match) -> tuple[list[Item], Plan]:
        items = items_of(match, self.drafter.settings.seed)
        steps = [wording_step(self.drafter, match), *(check_step(self.drafter, i) for i in items)]
        return items, [step for step in steps if step]

    async def _finished(self, matcher: Matcher, match: Match) -> list[Item]:
        items = items_of(match, self.drafter.settings.seed)
        if (step := wording_step(self.drafter, match)) and (
            worded := await self.drafter.draft(step)
        ):
            origin = items[0].origin.then(worded[1]).model_copy(update={"recipe": "questions"})
            items = [item.model_copy(update={"origin": origin}) for item in worded[0]]
        if self.drafter.caller.stopped:
            return []
        moments = [moment for moment in match for _ in moment.answers]
        checked = await together(map(self.checked, items, moments))
        if all(checked):
            return [item for item in checked if item]
        # After a failed call nothing is known, and the next run makes the same set.
        if sound := [moment for moment in match if self.unfit.isdisjoint(uses_of(moment))]:
            matcher.give_back(sound if len(sound) < len(match) else ())
        return []

    async def checked(self, item: Item, moment: Moment) -> Item | None:
        """The item, unless the watcher finds that its clip does not settle it. Such a moment is
        never asked about again."""
        if not (step := check_step(self.drafter, item)):
            return item
        if not (drafted := await self.drafter.draft(step)):
            return None
        if fault := clip_fault(item, drafted[0]):
            shown = f"{item.question} {item.text_of(item.answer)}, in {item.clip.video}"
            shown += f" from {moment.start:g} to {moment.end:g} s"
            with self.drafter.workspace.db.transaction():
                self.drafter.drop(digest(item.content(), fault), step.prompt, item.id, fault, shown)
                for use in uses_of(moment):
                    self.drafter.workspace.db.note(_UNFIT, json.dumps(use), fault.code)
            self.unfit.update(uses_of(moment))
            return None
        origin = item.origin.then(drafted[1]).model_copy(update={"recipe": item.origin.recipe})
        return item.model_copy(update={"origin": origin})
