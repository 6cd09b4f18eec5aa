"""What a run has to work with, and what it should draft next."""

from collections import Counter, deque
from collections.abc import Collection, Sequence
from pathlib import Path

from firsthand.construct.drafter import Drafter
from firsthand.construct.recordings import in_turn, usable_recordings, windows_of
from firsthand.construct.window_questions import CONTEXT, NEXT_ACTION
from firsthand.construct.window_questions import item_id as question_item_id
from firsthand.models import Footage
from firsthand.recipes.dialogue.method import BUILDERS
from firsthand.recipes.dialogue.multimodal_options import SecondNeed
from firsthand.recipes.dialogue.steps import item_id
from firsthand.recipes.dialogue.twins import second_needs, twin_id
from firsthand.schemas import SCENARIOS, FirsthandError, Item, Recording, scenario_name, video_of
from firsthand.schemas.scenarios import MULTIMODAL

Unit = tuple[str, ...]
"""The scenarios that are built together from one question."""

TWINNED: Unit = (MULTIMODAL,)
_SHORTEST_RECORDING = 1.0


class Material:
    """`have` counts each unit's builds. A twin counts as one more of its scenario. `others`
    counts the recipe's items that are in matched sets.

    For a `matched` run it offers only the imported questions that are in no set. Footage, and the
    questions drafted from it, are held back until it is known which of it no set can use.
    """

    def __init__(
        self,
        drafter: Drafter,
        scenarios: Sequence[str],
        limit: int | None,
        twins: bool,
        matched: bool = False,
    ) -> None:
        self._drafter, self._workspace, self.limit = drafter, drafter.workspace, limit
        self.units, self._twins = _units(scenarios), twins
        self._single: deque[Item] = deque()
        self.skipped: Counter[str] = Counter()
        self._barred = drafter.barred
        self._recordings = self._workspace.footage.all()
        stored = self._workspace.items.all()
        self.items = {item.id: item for item in stored if item.kind == "choice"}
        imported = (clip for item in stored if item.origin.recipe is None for clip in item.clips)
        self._asked = {clip.recording for clip in imported if clip.recording}
        self.utterances = [
            pair
            for pair in self._workspace.items.utterances()
            if pair[0].source not in self._barred
        ]
        self.questions: list[Item] = []
        self._open: dict[Unit, dict[str, Item]] = {unit: {} for unit in self.units}
        self._uses: Counter[str] = Counter()
        self.have: Counter[Unit] = Counter()
        self._withdrawn = self._workspace.items.withdrawn()
        self._held: list[tuple[Unit, Item]] = []
        in_sets = [
            item for item in self.items.values() if item.set and item.id not in self._withdrawn
        ]
        self.has_sets = any(item.is_source_question for item in in_sets)
        self.others = sum(item.origin.recipe == "dialogue" for item in in_sets)
        for item in self.items.values():
            if item.is_source_question and item.id not in self._withdrawn:
                self.offer(item, hold=matched and bool(item.set or item.origin.recipe))
        windows = self._windows()
        self._held_windows = windows if matched else []
        self.windows = deque([] if matched else windows)
        self.is_stocked = bool(windows or self.questions or self._held or (matched and self.have))

    def release_held(self, matched: Collection[str]) -> bool:
        """Offer what was held back of recordings other than these. False if that is nothing."""
        held = [(unit, q) for unit, q in self._held if video_of(q) not in matched]
        windows = [w for w in self._held_windows if w.recording.id not in matched]
        self.windows += windows
        self.questions += {question.id: question for _, question in held}.values()
        for unit, question in held:
            self._open[unit][question.id] = question
        self._held, self._held_windows = [], []
        return bool(held or windows)

    def offer(self, question: Item, *, hold: bool = False) -> None:
        """Open a question to each unit that has not been built from its present content."""
        recording = self._recordings.get(question.clip.recording or "")
        barred = question.source in self._barred or (recording and recording.source in self._barred)
        self.skipped["local-only"] += bool(barred)
        content = question.content()
        self.questions += [] if barred or hold else [question]
        for unit in self.units:
            built = self.items.get(item_id(question, unit[0]))
            if built and built.set:
                continue
            if built and built.origin.parent == content:
                self.have[unit] += built.id not in self._withdrawn
                self._uses[question.id] += 1
                if unit == TWINNED and built.twin in self.items:
                    self.have[unit] += built.twin not in self._withdrawn
                elif not barred and built.id not in self._withdrawn:
                    self.offer_twin(built)
            elif not barred and not (built and built.origin.recipe is None):
                if hold:
                    self._held.append((unit, question))
                else:
                    self._open[unit][question.id] = question

    def offer_twin(self, item: Item) -> None:
        """Queue a multimodal item that has no twin, unless a user's item holds the twin's id."""
        holder = self.items.get(twin_id(item))
        single = item.scenario == MULTIMODAL and not item.twin
        if self._twins and single and not (holder and holder.origin.recipe is None):
            self._single.append(item)

    def _windows(self) -> list[Footage]:
        """Windows of the recordings that came without questions, a recording at a time in turn."""
        usable = usable_recordings(self._drafter, self.skipped, _SHORTEST_RECORDING, self._asked)
        return in_turn(self._windows_of(recording, path) for recording, path in usable)

    def _windows_of(self, recording: Recording, path: Path) -> list[Footage]:
        return [
            window
            for window in windows_of(self._drafter, recording, path)
            if any(question_item_id(window, t) not in self.items for t in (CONTEXT, NEXT_ACTION))
        ]

    @property
    def total(self) -> int:
        return self.others + sum(len(unit) * count for unit, count in self.have.items())

    @property
    def room(self) -> float:
        return float("inf") if self.limit is None else self.limit - self.total

    def size(self, unit: Unit) -> int:
        """How many items a build should give."""
        return len(unit) + (self._twins and unit == TWINNED)

    def questions_short(self, wave: int) -> int:
        """How many more questions the next wave needs. Under a limit each unit gets a question
        of its own, so that a pilot is varied; otherwise every question serves every unit."""
        if self.limit is None:
            return wave // len(self.units) - max(map(len, self._open.values()))
        per_unit = sum(map(self.size, self.units)) / len(self.units)
        wanted = min(wave, int((self.limit - self.total) / per_unit + 0.75))
        return wanted - sum(not self._uses[question.id] for question in self.questions)

    def take_twins(self, wave: int) -> list[tuple[Item, SecondNeed]]:
        """The next items to give a twin, as far as there is room."""
        needs = second_needs(self._workspace) if self._single else {}
        work: list[tuple[Item, SecondNeed]] = []
        while self._single and len(work) < min(wave, self.room):
            first = self._single.popleft()
            if second := needs.get(first.content()):
                work.append((first, second))
            else:
                self.skipped["twin-not-grounded"] += 1
        return work

    def take(self, wave: int) -> list[tuple[Unit, Item]]:
        """The next units to build: the emptiest scenario first, on its least used question."""
        room, planned = self.room, self.have.copy()
        queues = {
            unit: deque(sorted(open_.values(), key=lambda q: self._uses[q.id]))
            for unit, open_ in self._open.items()
        }
        unused = sum(not self._uses[question.id] for question in self.questions)
        work: list[tuple[Unit, Item]] = []
        while len(work) < wave and (able := [u for u in queues if queues[u] and len(u) <= room]):
            unit = min(able, key=planned.__getitem__)
            queue = queues[unit]
            if self.limit is not None and unused:
                # There may be none here: a user's own item can hold this unit's id for it.
                queue.rotate(-next((n for n, q in enumerate(queue) if not self._uses[q.id]), 0))
                unused -= not self._uses[queue[0].id]
            question = self._open[unit].pop(queue.popleft().id)
            self._uses[question.id] += 1
            planned[unit] += self.size(unit) // len(unit)
            room -= self.size(unit)
            work.append((unit, question))
        return work


def _units(scenarios: Sequence[str]) -> list[Unit]:
    chosen = {scenario_name(name) for name in scenarios} or set(SCENARIOS)
    for name in sorted(chosen - set(SCENARIOS)):
        raise FirsthandError(f"No scenario {name!r}. Choose from {', '.join(SCENARIOS)}.")
    return [unit for unit in BUILDERS if chosen & set(unit)]
