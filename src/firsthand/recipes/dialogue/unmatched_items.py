"""The dialogue recipe question by question: which question each scenario is written for next."""

import math
from collections import Counter, deque
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice

from firsthand.construct.scheduler import Phase, RecipeRun, items_in
from firsthand.construct.translation import reworded
from firsthand.construct.window_questions import (
    QUESTIONS_A_WINDOW,
    is_barred,
    questions_from,
    unasked_windows,
)
from firsthand.models import Footage
from firsthand.recipes.dialogue.multimodal_options import SecondNeed
from firsthand.recipes.dialogue.scenario_items import BUILDERS, TWINNED, DialogueContext, Unit, twin
from firsthand.recipes.dialogue.twins import relink_twins, second_needs, twin_id
from firsthand.recipes.dialogue.utterances import UtterancePool
from firsthand.recipes.dialogue.variants import variant_name
from firsthand.schemas import Item, balance_positions, video_of
from firsthand.schemas.option_order import answer_positions
from firsthand.schemas.scenarios import MULTIMODAL, OFF_TOPIC, TEXT_GROUNDED


class UnmatchedItems:
    """The phases that make unmatched items: `add_twins`, `draft_questions` and `write_dialogues`.

    Args:
        run: Its `total` is set to the recipe's items in the workspace.
        units: The scenarios to write.
        twins: Whether multimodal items get twins.
        hold_back: For a matched run. Only imported questions that are in no set are used at first.
            Footage and the questions drafted from it wait for `release_held`.
    """

    def __init__(self, run: RecipeRun, units: Sequence[Unit], twins: bool, hold_back: bool) -> None:
        self._run, self._workspace, drafter = run, run.workspace, run.drafter
        self.units, self._twins = units, twins
        self.context = DialogueContext(drafter, UtterancePool(drafter))
        stored = self._workspace.items.all()
        self._items = {item.id: item for item in stored if item.kind == "choice"}
        self._withdrawn = self._workspace.items.withdrawn()
        self._edited = self._workspace.edits.standing()
        self._recordings = self._workspace.footage.all()
        self._positions = answer_positions(
            i for i in self._items.values() if not i.is_source_question
        )

        self.questions: list[Item] = []
        self._open: dict[Unit, dict[str, Item]] = {unit: {} for unit in units}
        self._held: list[tuple[Unit, Item]] = []
        self._without_twin: deque[Item] = deque()
        self._uses: Counter[str] = Counter()  # by question
        self._have: Counter[Unit] = Counter()  # a twin counts as one more of its unit
        standing = [item for item in self._items.values() if item.id not in self._withdrawn]
        for item in standing:
            if item.is_source_question:
                self._offer(item, hold=hold_back and bool(item.set or item.origin.recipe))
        in_sets = [item for item in standing if item.set]
        self.has_sets = any(item.is_source_question for item in in_sets)
        run.total = self.total + sum(item.origin.recipe == "dialogue" for item in in_sets)

        windows = unasked_windows(drafter, run.skipped, stored)
        self._held_windows = windows if hold_back else []
        self._windows = deque([] if hold_back else windows)
        self.has_material = bool(
            windows or self.questions or self._held or (hold_back and self._have)
        )

        self.add_twins = Phase(
            self._next_twins, lambda pair: twin(drafter, *pair), self._keep_twins, completes=True
        )
        self.draft_questions = Phase(
            self._next_windows, partial(questions_from, drafter), self._keep_questions
        )
        self.write_dialogues = Phase(self._next_jobs, self._write, self._keep_dialogues)

    @property
    def total(self) -> int:
        """How many unmatched items there are of the chosen scenarios."""
        return sum(len(unit) * count for unit, count in self._have.items())

    def release_held(self, matched: Collection[str]) -> bool:
        """Use what was held back, except of the `matched` recordings. False if that is nothing."""
        held = [(unit, q) for unit, q in self._held if video_of(q) not in matched]
        windows = [w for w in self._held_windows if w.recording.id not in matched]
        self._windows += windows
        self.questions += {question.id: question for _, question in held}.values()
        for unit, question in held:
            self._open[unit][question.id] = question
        self._held, self._held_windows = [], []
        return bool(held or windows)

    def _offer(self, question: Item, *, hold: bool = False) -> None:
        """Open a question to each unit that has not been built from its present content."""
        barred = is_barred(self._run.drafter, question, self._recordings)
        recording = self._recordings.get(question.clip.recording or "")
        usable = not barred and self._run.drafter.choice.has_clip(question.clip, recording)
        if barred:
            self._run.skipped["local-only"] += 1
        elif usable and not hold:
            self.questions.append(question)
        content = question.content()
        for unit in self.units:
            built = self._items.get(variant_name(question.id, unit[0]))
            if built and built.set:
                continue
            held = self._is_settled(question, unit)
            if built and (built.origin.parent == content or (held and built.origin.recipe)):
                self._have[unit] += built.id not in self._withdrawn
                self._uses[question.id] += 1
                if unit == TWINNED and built.twin in self._items:
                    self._have[unit] += built.twin not in self._withdrawn
                elif usable and built.id not in self._withdrawn and built.origin.parent == content:
                    self._offer_twin(built)
            elif usable and not held:
                if hold:
                    self._held.append((unit, question))
                else:
                    self._open[unit][question.id] = question

    def _is_settled(self, question: Item, unit: Unit) -> bool:
        """Whether a person wrote any of the items that the unit would replace or withdraw, or they
        are all withdrawn, as their new drafts would be."""
        items = [item for s in unit if (item := self._items.get(variant_name(question.id, s)))]
        items += [self._items[item.twin] for item in items if item.twin in self._items]
        if items and all(item.id in self._withdrawn for item in items):
            return True
        return any(item.id in self._edited or item.origin.recipe is None for item in items)

    def _offer_twin(self, item: Item) -> None:
        """Queue a multimodal item that has no twin, unless a user's item holds the twin's id."""
        holder = self._items.get(twin_id(item))
        single = item.scenario == MULTIMODAL and not item.twin
        if (
            self._twins
            and single
            and not (holder and (holder.origin.recipe is None or holder.id in self._edited))
        ):
            self._without_twin.append(item)

    def _next_twins(self, count: int) -> list[tuple[Item, SecondNeed]]:
        needs = second_needs(self._workspace) if self._without_twin else {}
        pairs: list[tuple[Item, SecondNeed]] = []
        while self._without_twin and len(pairs) < count:
            first = self._without_twin.popleft()
            if second := needs.get(first.content()):
                pairs.append((first, second))
            else:
                self._run.skipped["twin-not-grounded"] += 1
        return pairs

    def _keep_twins(self, _pairs: object, built: list[list[Item]]) -> None:
        self._have[TWINNED] += len(self._store(built))

    def _next_windows(self, _count: int) -> list[Footage]:
        """Enough for the questions that the next wave lacks.

        Under a limit each unit gets a question of its own, so that a pilot is varied. Otherwise
        every question serves every unit.
        """
        run = self._run
        if not self._windows:
            return []
        if run.limit is None:
            short = run.wave // len(self.units) - max(map(len, self._open.values()))
        else:
            items_each = sum(map(self._size, self.units)) / len(self.units)
            short = min(run.wave, int(run.room / items_each + 0.75)) - self._unused
        taken: list[Footage] = []
        while self._windows and len(taken) < math.ceil(short / QUESTIONS_A_WINDOW):
            if run.drafter.window_screen.passes(window := self._windows.popleft(), run.skipped):
                taken.append(window)
        return taken

    def _keep_questions(self, _windows: object, drafted: list[list[Item]]) -> None:
        for question in self._run.store(items_in(drafted)):
            self._offer(question)

    @property
    def _unused(self) -> int:
        return sum(not self._uses[question.id] for question in self.questions)

    def _size(self, unit: Unit) -> int:
        """How many items a question should give in this unit."""
        return 2 if self._twins and unit == TWINNED else len(unit)

    def _next_jobs(self, _count: int) -> list[tuple[Unit, Item]]:
        room, planned, jobs = self._run.room, self._have.copy(), list[tuple[Unit, Item]]()
        for size in self._run.direct_waves():
            if not (more := self._plan(size, room, planned)):
                break
            room -= sum(self._size(unit) for unit, _ in more)
            self._reserve_utterances(more)
            jobs += more
        return jobs

    def _reserve_utterances(self, jobs: Sequence[tuple[Unit, Item]]) -> None:
        """They are dealt in turn, so who gets which must not depend on which job starts first."""
        for scenario in (TEXT_GROUNDED, OFF_TOPIC):
            for unit, question in jobs:
                if scenario in unit:
                    self.context.utterances.take(question)

    def _plan(self, count: int, room: float, planned: Counter[Unit]) -> list[tuple[Unit, Item]]:
        """The scenario with the fewest items comes first, and gets its least used question."""
        unused = self._unused
        queues = {
            unit: deque(sorted(open_.values(), key=lambda q: self._uses[q.id]))
            for unit, open_ in self._open.items()
        }
        jobs: list[tuple[Unit, Item]] = []
        while len(jobs) < count:
            if not (able := [unit for unit in queues if queues[unit] and len(unit) <= room]):
                break
            unit = min(able, key=planned.__getitem__)
            queue = queues[unit]
            if self._run.limit is not None and unused:
                # There may be none here: a user's own item can hold this unit's id for it.
                queue.rotate(-next((n for n, q in enumerate(queue) if not self._uses[q.id]), 0))
                unused -= not self._uses[queue[0].id]
            question = self._open[unit].pop(queue.popleft().id)
            self._uses[question.id] += 1
            planned[unit] += self._size(unit) // len(unit)
            room -= self._size(unit)
            jobs.append((unit, question))
        return jobs

    async def _write(self, job: tuple[Unit, Item]) -> list[Item]:
        unit, question = job
        return await BUILDERS[unit](self.context, question)

    def _keep_dialogues(self, jobs: Sequence[tuple[Unit, Item]], built: list[list[Item]]) -> None:
        left = iter(built)
        with self._workspace.db.transaction():
            for size in self._run.direct_waves():
                self._store(list(islice(left, size)))
        self._have.update(unit for (unit, _), items in zip(jobs, built, strict=True) if items)
        self._run.grow()

    def _store(self, built: list[list[Item]]) -> list[Item]:
        """Spread the answers evenly over the positions, and store the items. One that was built
        from an earlier revision of its question is replaced."""
        worded = (reworded(item, self._run.drafter.phrases) for item in items_in(built))
        due = [item for item in worded if not self._workspace.edits.stands(item.id)]
        items = balance_positions(due, self._workspace.settings.seed, among=self._positions)
        before = {item.id: item for item in self._workspace.items.some(i.id for i in items)}
        with self._workspace.db.transaction():
            self._run.store(items, replace=True)
            for item in items:
                relink_twins(self._workspace, item, before.get(item.id))
                self._offer_twin(item)
        self._positions += answer_positions(items)
        self._run.count(items)
        return items
