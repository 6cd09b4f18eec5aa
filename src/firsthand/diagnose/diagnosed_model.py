"""A local model and the choice items that it is diagnosed on, posed as `evaluate` poses them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from firsthand.diagnose.result_cache import Arrays, ResultCache
from firsthand.diagnose.results import DIAGNOSES, D, Diagnosed
from firsthand.evaluate import Benchmark, Sampling
from firsthand.evaluate.evaluator import Evaluator
from firsthand.evaluate.footage_locator import FootageLocator
from firsthand.evaluate.job_runner import JobRunner
from firsthand.evaluate.run_options import RunOptions
from firsthand.evaluate.runs import check_outside_releases, run_file
from firsthand.evaluate.scored_runs import panel_for
from firsthand.evaluate.scorer import is_multiple_choice
from firsthand.models import CallFailed, Model, Request
from firsthand.models.checkpoints import local_extra
from firsthand.schemas import SCENARIOS, FirsthandError, Item, Progress, digest
from firsthand.workspace import Workspace, write_whole

if TYPE_CHECKING:
    from firsthand.models.transformers_model import TransformersModel

T = TypeVar("T")
_ORDER = {name: place for place, name in enumerate(SCENARIOS)}


class DiagnosedModel:
    """A local model, and in `benchmark` the items that it can be asked.

    The weights are loaded only when a result is not in the `cache`.
    """

    def __init__(
        self,
        workspace: Workspace,
        benchmark: Benchmark,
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
        if not is_multiple_choice(benchmark.kind):
            raise FirsthandError(
                f"{benchmark.path}: a diagnosis needs choice items, not {benchmark.kind}."
            )
        self.workspace, self.progress = workspace, progress
        self.folder = (folder or workspace.root).resolve()
        self.cache = ResultCache(self.folder / DIAGNOSES / "cache")
        check_outside_releases(self.cache.folder)
        runner, locate = (
            JobRunner(workspace, None, "", progress),
            FootageLocator(workspace, benchmark, videos),
        )
        evaluator = Evaluator(
            workspace,
            benchmark,
            self.model,
            ["full"],
            sampling=self.sampling,
            options=RunOptions(),
            panel=panel_for(workspace, benchmark, None),
            runner=runner,
            locate=locate,
        )
        self.benchmark, self._prompter = evaluator.benchmarks["full"], evaluator.prompter

    def require_answers(self) -> None:
        if self.benchmark.withheld:
            raise FirsthandError(
                f"{self.benchmark.path}: the answers are withheld, so nothing can be scored. Use a "
                "split that has them, or `diagnose probes`, which needs none."
            )

    @contextmanager
    def using_torch(self) -> Iterator[None]:
        """Hold the model's lock, and explain a missing PyTorch or a lack of memory."""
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

    def load(self) -> "TransformersModel":
        self.progress(f"Loading {self.model.public_name}")
        from firsthand.models.transformers_model import TransformersModel

        return TransformersModel(self.model)

    @cached_property
    def network(self) -> "TransformersModel":
        return self.load()

    def request(self, item: Item, view: str = "full") -> Request:
        return self._prompter.request(item, view, 0)

    def each(self, doing: str, items: Sequence[Item], work: Callable[[Item], T]) -> dict[str, T]:
        """The result of `work` on each item, by id. An item with damaged footage is left out."""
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
        self.benchmark.skipped += Counter({"footage is unreadable": causes.total()})
        self.benchmark.warnings += [f"Not posed, {count:,}: {why}" for why, count in causes.items()]
        return found

    def check_letters(self, readings: Sequence[Arrays]) -> None:
        """The choice is read from the first token of the reply, which may not be a letter."""
        share = float(np.mean([reading["on_letters"] for reading in readings]))
        if share < 0.5:
            self.benchmark.warnings.append(
                f"The model puts {share:.0%} of its first token's probability on the options' "
                "letters, so its choice among them may differ from what it goes on to reply."
            )

    def save(
        self, kind: type[D], items: Sequence[Item], setup: object, **fields: Any
    ) -> Diagnosed[D]:
        """Save a diagnosis. It replaces only one of the same model, items and `setup`."""
        from firsthand.models.transformers_model import best_device

        notes = ", ".join(self.sampling.words())
        found = kind(
            name=self.model.public_name.rpartition("/")[2] + (f" ({notes})" if notes else ""),
            model=self.model.public_name,
            benchmark=self.benchmark.name,
            device=best_device(),
            scenarios={name: len(rows) for name, rows in by_scenario(items).items()},
            skipped=dict(self.benchmark.skipped),
            warnings=list(dict.fromkeys(self.benchmark.warnings)),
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
