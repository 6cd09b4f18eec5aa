"""Matched sets about sound: one question over equally long clips with different counts or sides.

The question is a template and the answers are measured, so no model has a part in them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from firsthand.construct.scheduler import RecipeRun, top_up_notes
from firsthand.construct.split_pools import SplitPools
from firsthand.construct.translation import as_worded_in_english
from firsthand.recipes.sound.clips import SoundClip, long_clips_to_search
from firsthand.recipes.sound.question_templates import COUNTING, RECIPE, SPATIAL, untimed_templates
from firsthand.schemas import Clip, Item, Origin, digest, question_id, sets_of
from firsthand.schemas.footage import overlap
from firsthand.schemas.short_answers import short_answer
from firsthand.verify import current_items

FULL_SET = {COUNTING: 4, SPATIAL: 2}
"""The tasks that are matched. Smaller sets are only made once a search for full ones has ended."""
_STEP, _EDGE = 0.25, 0.1
_CLIPS_AT_ONCE, _LONG_MINUTES_AT_ONCE = 32, 5


class _Candidate(NamedTuple):
    """A span of `clip` with its question and answer, and no set yet."""

    item: Item
    answer: str
    clip: SoundClip


class SoundSets:
    """Builds the sets from `clips`, reading no more of those than it needs.

    `tasks` are those of the given tasks that can be matched. `have` counts each one's items that
    are in a set and are neither rejected nor withdrawn.
    """

    def __init__(self, run: RecipeRun, tasks: Iterable[str], clips: Iterator[SoundClip]) -> None:
        self._run, self._workspace, self._settings = run, run.workspace, run.workspace.settings
        self.tasks, self._clips = [task for task in tasks if task in FULL_SET], clips
        self._pools, self._all_read = SplitPools(self._workspace), False
        self._long_clips_left = long_clips_to_search(run)
        self._sparing = math.isfinite(self._long_clips_left)
        self._in_english = partial(as_worded_in_english, run.drafter)
        stored = (self._in_english(item) for item in self._workspace.items.all("open") if item.set)
        self._stored = [i for i in stored if i.origin.recipe == RECIPE and i.task in self.tasks]
        live = current_items(self._workspace) if self._stored else []
        ids = {item.id for item in self._stored}
        self._live = {item.id: self._in_english(item) for item in live if item.id in ids}
        self.have = Counter(item.task for item in self._live.values())
        self._asked: defaultdict[tuple[str | None, str | None], list[Clip]] = defaultdict(list)
        self._fills_alone: set[str | None] = set()
        for members in sets_of(self._stored).values():
            self._count(members)
        self._candidates: dict[str, list[_Candidate]] = {}  # by recording, in the order heard

    def first_sets(self, share: float) -> list[Item]:
        """Replacements for lost siblings, and new sets until each task has `share` items."""
        made, short = self._top_up()
        for note in top_up_notes(len(made), short):
            self._run.advise(note)
        for task in self.tasks:
            made += self._new_sets([task], min(share - self.have[task], self._run.room - len(made)))
        return made

    def more_sets(self) -> list[Item]:
        """As many sets as the run has room for, of the tasks that already have one. Nothing else
        is left to ask by now, so one search follows another for as long as there is footage."""
        begun = [task for task in self.tasks if self.have[task]]
        made: list[Item] = []
        while begun and len(made) < self._run.room:
            if self._long_clips_left <= 0:
                self._all_read, self._long_clips_left = False, long_clips_to_search(self._run)
            made += self._new_sets(begun, self._run.room - len(made))
            if self._long_clips_left > 0:
                break
        return made

    def _new_sets(self, tasks: Sequence[str], items: float) -> list[Item]:
        """New sets of these tasks, with at least so many items if the footage has them."""
        made: list[Item] = []
        while len(made) < items:
            for candidates in chain.from_iterable(map(self._matches, tasks)):
                made += self._as_set(candidates)
                if len(made) >= items:
                    break
            else:
                if not self._read_more_clips():
                    break
        self.have.update(item.task for item in made)
        return made

    def _top_up(self) -> tuple[list[Item], int]:
        """New siblings for the answers that sets have lost, and how many have no clip."""
        made, short = list[Item](), 0
        for members in sets_of(self._stored).values():
            if not self._run.drafter.choice.has_any(members, self._workspace):
                continue
            live = [self._live[item.id] for item in members if item.id in self._live]
            first = (
                i if i.revision == 1 else self._workspace.items.revision(i.id, 1) for i in members
            )
            lost = {_answer(self._in_english(i)) for i in first} - set(map(_answer, live))
            for answer in sorted(lost) if live and len(members) > 1 else ():
                if candidate := self._spare(members, answer):
                    made.append(candidate.item.model_copy(update={"set": members[0].set}))
                    self._asked[candidate.item.clip.recording, candidate.item.task].append(
                        candidate.item.clip
                    )
                else:
                    short += 1
        self.have.update(item.task for item in made)
        return made, short

    def _spare(self, members: Sequence[Item], answer: str) -> _Candidate | None:
        while self._read_more_clips():
            pass
        like, own = members[0], [str(item.clip.recording) for item in members]
        others = [key for key in self._candidates if self._pools.costs_nothing(own[0], key)]
        fitting = (
            candidate
            for recording in dict.fromkeys([*own, *others])
            for candidate in self._candidates.get(recording, ())
            if (candidate.item.question, candidate.answer) == (like.question, answer)
            and _seconds(candidate.item) == _seconds(like)
        )
        return next((candidate for candidate in fitting if not self._overlaps(candidate)), None)

    def _read_more_clips(self) -> bool:
        """Find the candidates in some more clips. False if all had been read before."""
        if self._all_read:
            return False
        long_minutes = 0
        for read, clip in enumerate(self._clips, 1):
            self._candidates.setdefault(clip.footage.recording.id, []).extend(
                self._candidates_in(clip)
            )
            if self._sparing and clip.of_long_recording:
                self._long_clips_left -= 1
                long_minutes += clip.minutes
            if self._long_clips_left <= 0:
                break
            if read == _CLIPS_AT_ONCE or long_minutes >= _LONG_MINUTES_AT_ONCE:
                return True
        self._all_read = True
        return True

    def _candidates_in(self, clip: SoundClip) -> Iterator[_Candidate]:
        """Every span of the shortest length that cuts through no sound and no speech."""
        length, facts, whole = self._settings.sound.min_seconds, clip.facts, clip.footage
        heard = [(own.start, own.end) for own in facts.sounds]
        heard += [(own.start, own.end) for own in facts.speech]
        for step in range(1 + math.floor((facts.seconds - length) / _STEP + 1e-6)):
            start, end = step * _STEP, step * _STEP + length
            cuts = [at for at in (start, end) if _EDGE < at < facts.seconds - _EDGE]
            if any(first - _EDGE < at < last + _EDGE for at in cuts for first, last in heard):
                continue
            shown = replace(
                whole, start=round(whole.start + start, 3), end=round(whole.start + end, 3)
            )
            for template in untimed_templates(facts.between(start, end)):
                item = Item(
                    id="s"
                    + digest(
                        whole.recording.id, shown.start, shown.end, template.question, length=10
                    ),
                    kind="open",
                    clip=shown.clip,
                    question=template.question,
                    question_id=question_id(shown.clip, template.question),
                    options=(),
                    answer=template.answer,
                    task=template.task,
                    source=whole.recording.source,
                    extra={"heard": False, "frames_checked": False, "template": True},
                    origin=Origin(recipe=RECIPE, seed=self._settings.seed),
                )
                yield _Candidate(item, _answer(item), clip)

    def _matches(self, task: str) -> Iterator[list[_Candidate]]:
        """Candidates for sets: from one recording if possible, and otherwise from a few."""
        for fewest in range(FULL_SET[task], 1 if self._all_read else FULL_SET[task] - 1, -1):
            for candidates in self._candidates.values():
                yield from self._sets_among(candidates, task, fewest)
            for pool in self._pools.of(self._candidates, lambda recording: (recording,)):
                needy = [key for key in pool if key not in self._fills_alone]
                yield from self._sets_among(
                    [o for key in needy for o in self._candidates[key]], task, fewest
                )

    def _sets_among(
        self, candidates: Sequence[_Candidate], task: str, fewest: int
    ) -> Iterator[list[_Candidate]]:
        asking: defaultdict[str, defaultdict[str, list[_Candidate]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for candidate in (candidate for candidate in candidates if candidate.item.task == task):
            asking[candidate.item.question][candidate.answer].append(candidate)
        for by_answer in asking.values():
            while len(chosen := self._one_of_each(by_answer.values())) >= fewest:
                yield chosen

    def _one_of_each(self, by_answer: Iterable[list[_Candidate]]) -> list[_Candidate]:
        """The answers that the fewest clips have go first, or a common one would use those up."""
        chosen: list[_Candidate] = []
        for candidates in sorted(
            by_answer, key=lambda own: len({candidate.clip.name for candidate in own})
        ):
            free = (candidate for candidate in candidates if self._is_free(candidate, chosen))
            if len(chosen) < max(FULL_SET.values()):
                chosen += islice(free, 1)
        return chosen

    def _is_free(self, candidate: _Candidate, beside: Sequence[_Candidate]) -> bool:
        """`sound.per_task` says how often a clip may be asked about."""
        whole = candidate.clip.footage
        asked = [*self._asked[whole.recording.id, candidate.item.task]]
        asked += [own.item.clip for own in beside if own.item.clip.recording == whole.recording.id]
        uses = sum(overlap(clip, whole.clip) for clip in asked)
        allowed = self._settings.sound.per_task * candidate.clip.minutes
        return uses < allowed and not any(overlap(clip, candidate.item.clip) for clip in asked)

    def _overlaps(self, candidate: _Candidate) -> bool:
        asked = self._asked[candidate.item.clip.recording, candidate.item.task]
        return any(overlap(clip, candidate.item.clip) for clip in asked)

    def _as_set(self, candidates: Sequence[_Candidate]) -> list[Item]:
        items = sorted((candidate.item for candidate in candidates), key=lambda item: item.id)
        name = "s" + digest([item.id for item in items], length=12)
        self._count(items)
        return [item.model_copy(update={"set": name}) for item in items]

    def _count(self, members: Sequence[Item]) -> None:
        for item in members:
            self._asked[item.clip.recording, item.task].append(item.clip)
        if len(recordings := {item.clip.recording for item in members}) == 1:
            self._fills_alone |= recordings


def _answer(item: Item) -> str:
    return short_answer(item, item.answer) or item.answer


def _seconds(item: Item) -> float:
    return round((item.clip.end or 0) - item.clip.start, 2)
