"""A local model and the choice items that it is diagnosed on, posed as `evaluate` poses them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from firsthand.diagnose.result_cache import Arrays, Kept
from firsthand.diagnose.results import DIAGNOSES, D, Diagnosed
from firsthand.evaluate import Benchmark, ItemPrompter, Sampling
from firsthand.evaluate.conditions import RunOptions
from firsthand.evaluate.evaluator import Evaluator
from firsthand.evaluate.footage_locator import Locator
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.results import panel_for
from firsthand.evaluate.runs import check_outside_releases, run_file
from firsthand.models import CallFailed, Model, Request
from firsthand.models.checkpoints import local_extra
from firsthand.schemas import SCENARIOS, FirsthandError, Item, Progress, digest
from firsthand.workspace import Workspace, write_whole

if TYPE_CHECKING:
    from firsthand.models.transformers_model import Network

T = TypeVar("T")
_ORDER = {name: place for place, name in enumerate(SCENARIOS)}


class Subject:
    """`exam` has the items that can be posed. The model is loaded only if something is new."""

    def __init__(
        self,
        workspace: Workspace,
        exam: Benchmark,
        model: str,
        sampling: Sampling | None,
        videos: Path | None,
        folder: Path | None,
        progress: Progress,
    ) -> None:
        self.model, self.sampling = Model.named(workspace.settings, model), sampling or Sampling()
        if not self.model.capabilities.transformers:
            raise FirsthandError(
                f"{model}: a diagnosis looks inside a model, so it must run here. Name one as "
                "local:NAME."
            )
        if exam.kind != "choice":
            raise FirsthandError(f"{exam.path}: a diagnosis needs choice items, not {exam.kind}.")
        self.workspace, self.progress = workspace, progress
        self.folder = (folder or workspace.root).resolve()
        self.kept = Kept(self.folder / DIAGNOSES / "cache")
        check_outside_releases(self.kept.folder)
        shift, locate = JobRunner(workspace, None, "", progress), Locator(workspace, exam, videos)
        self.exam = Evaluator(
            workspace,
            exam,
            self.model,
            ["full"],
            sampling=self.sampling,
            manner=RunOptions(),
            panel=panel_for(workspace, exam, None),
            shift=shift,
            locate=locate,
        ).exams["full"]
        self._poser = ItemPrompter(workspace, shift.caller, self.model, self.sampling, locate)

    def needs_answers(self) -> None:
        if self.exam.withheld:
            raise FirsthandError(
                f"{self.exam.path}: the answers are withheld, so nothing can be scored. Use a "
                "split that has them, or `diagnose probes`, which needs none."
            )

    @contextmanager
    def working(self) -> Iterator[None]:
        """For all that needs torch."""
        with self.workspace.exclusive(f"diagnose {digest(self.model.name, length=6)}"):
            with local_extra(self.model):
                import torch
            try:
                with local_extra(self.model):
                    yield
            except torch.OutOfMemoryError:
                raise FirsthandError(
                    f"{self.model.name} ran out of memory. Lower --frames or --resolution, or in "
                    "training --batch. What was computed is kept."
                ) from None

    def load(self, *, trainable: bool = False) -> "Network":
        self.progress(f"Loading {self.model.public_name}")
        from firsthand.models.transformers_model import Network

        return Network(self.model, trainable=trainable)

    @cached_property
    def network(self) -> "Network":
        return self.load()

    def request(self, item: Item, view: str = "full") -> Request:
        return self._poser.request(item, view, 0)

    def each(self, doing: str, items: Sequence[Item], work: Callable[[Item], T]) -> dict[str, T]:
        """By item id. An item whose footage is damaged is left out."""
        found, causes = {}, Counter[str]()
        # Items on one clip go together, so that its frames are decoded and encoded once.
        for done, item in enumerate(sorted(items, key=lambda i: (i.clip.video, i.clip.start))):
            self.progress(f"{doing}: {done:,} of {len(items):,} items done")
            try:
                found[item.id] = work(item)
            except CallFailed as failure:
                causes[str(failure)] += 1
        if not found:
            raise FirsthandError(f"No item can be posed. {next(iter(causes))}")
        self.exam.skipped += Counter({"footage is unreadable": causes.total()})
        self.exam.warnings += [f"Not posed, {count:,}: {why}" for why, count in causes.items()]
        return found

    def check_letters(self, readings: Sequence[Arrays]) -> None:
        """The choice is read from the first token of the reply, which may not be a letter."""
        share = float(np.mean([reading["on_letters"] for reading in readings]))
        if share < 0.5:
            self.exam.warnings.append(
                f"The model puts {share:.0%} of its first token's probability on the options' "
                "letters, so its choice among them may differ from what it goes on to reply."
            )

    def save(
        self, kind: type[D], items: Sequence[Item], setup: object, **fields: Any
    ) -> Diagnosed[D]:
        """It replaces only a diagnosis of the same model and items with the same `setup`."""
        from firsthand.models.transformers_model import best_device

        notes = ", ".join(self.sampling.words())
        found = kind(
            name=self.model.public_name.rpartition("/")[2] + f" ({notes})" * bool(notes),
            model=self.model.public_name,
            benchmark=self.exam.name,
            device=best_device(),
            scenarios={name: len(rows) for name, rows in by_scenario(items).items()},
            skipped=dict(self.exam.skipped),
            warnings=list(dict.fromkeys(self.exam.warnings)),
            **fields,
        )
        posed = [(item.id, item.content(), self.request(item).key) for item in items]
        tag = digest(posed, asdict(self.sampling), setup, length=6)
        path = self.folder / DIAGNOSES / run_file(Path(), f"{found.name} {found.method}", tag).name
        path.parent.mkdir(exist_ok=True)
        write_whole(path, found.model_dump_json() + "\n")
        return Diagnosed(found, path)


def by_scenario(items: Sequence[Item]) -> dict[str, list[int]]:
    """The items' places in the list, with the paper's scenarios first."""
    names = sorted({item.group for item in items}, key=lambda n: (_ORDER.get(n, len(_ORDER)), n))
    return {name: [n for n, item in enumerate(items) if item.group == name] for name in names}
