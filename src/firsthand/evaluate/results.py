"""Scored replies as a run, with what its reader should be warned of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.judge import WORDS, Judged, Panel
from firsthand.evaluate.kinds import KINDS, JudgedReplies
from firsthand.evaluate.runs import RUN_FORMAT, ReplyFault, Run
from firsthand.evaluate.scores import score
from firsthand.models import Model
from firsthand.schemas import FirsthandError, Item
from firsthand.workspace import Spending, Workspace

_BY_WORDS = (
    "No model judged these replies. They are scored by the words that they share with the "
    "references, which misses paraphrases and compares with no judged score. "
    "Name a model with --judge NAME."
)


@dataclass(frozen=True)
class Evaluated:
    """`path` is the run's file, or None where answers are withheld. A model's replies are also
    saved as `predictions`. Conditions that were asked together share `spent` and `cached`."""

    run: Run
    path: Path | None
    predictions: Path | None = None
    spent: Spending = field(default_factory=Spending)
    cached: int = 0


def panel_for(workspace: Workspace | None, exam: Benchmark, judges: Sequence[str] | None) -> Panel:
    """By default the workspace's judge, or with no workspace `WORDS`."""
    if judges and not KINDS[exam.kind].judged:
        raise FirsthandError(f"{exam.kind.capitalize()} items need no judge. Leave out --judge.")
    if exam.withheld or not KINDS[exam.kind].judged:
        return Panel(workspace, [], [])
    judges = judges or [Model.for_role(workspace.settings, "judge").name if workspace else WORDS]
    # Shared words cannot tell one type of error from another.
    names = [name for name in judges if name != WORDS or exam.kind != "decision"]
    return Panel(workspace, names, exam.items)


def run_of(
    exam: Benchmark,
    sheet: JudgedReplies,
    panel: Panel,
    judged: Judged,
    *,
    name: str,
    model: str | None,
    setup: dict[str, JsonValue],
    faults: Sequence[ReplyFault] = (),
    stopped: str | None = None,
) -> Run:
    scored, candidate = score(sheet, judged, withheld=exam.withheld), model or name
    warnings = [*exam.warnings, *KINDS[exam.kind].warnings(sheet)]
    warnings += _authorship(exam.items, candidate, "which may favour it")
    warnings += [_BY_WORDS] * (panel.names[:1] == [WORDS])
    for judge, own in panel.models.items():
        if _bare(judge) == _bare(candidate):
            warnings.append(f"{judge} judged its own replies, which may favour it.")
        warnings += _authorship(exam.items, judge, "and as judge it may favour its own wording")
        warnings += [f"The judge {judge} is too small to be trusted."] * own.small
    return Run(
        **dict(scored.scores),
        run_format=RUN_FORMAT,
        name=name,
        benchmark=exam.name,
        model=model,
        setup=setup,
        scored=not exam.withheld,
        skipped=dict(exam.skipped),
        faults=[*faults, *scored.faults],
        warnings=warnings,
        stopped=stopped,
        marks=scored.marks,
    )


def _bare(name: str) -> str:
    """The same weights may be served by another provider."""
    return name.split(":", 1)[-1].rpartition("/")[2].casefold()


def _authorship(items: Sequence[Item], model: str, risk: str) -> list[str]:
    own = sum(_bare(model) in map(_bare, item.origin.models) for item in items)
    warning = f"{model} also wrote or helped to write {own:,} of these {len(items):,} items"
    return [f"{warning}, {risk}."] if own else []
