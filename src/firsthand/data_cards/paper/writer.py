"""`write_paper`: gather the report's figures, set them, and put the files in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from firsthand.audit import Audit
from firsthand.data_cards.paper import latex
from firsthand.data_cards.paper.folder import check_folder, update_folder
from firsthand.data_cards.paper.names import NAMES_FILE, PrintedNames
from firsthand.data_cards.paper.tables import macro_values, tables, votes_note
from firsthand.data_cards.report_figures import ReportFigures, gather_figures
from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.workspace import Workspace


@dataclass(frozen=True)
class PaperFiles:
    """`files` are up to date in the folder `path`. `kept` are the user's, or changed by the user,
    and were left alone. `removed` are earlier files that no longer apply. The statistics count
    `items`, and `counted` says which. `stand_ins` are printed for names that cannot be."""

    path: Path
    files: list[str]
    kept: list[str]
    removed: list[str]
    items: int
    counted: str
    stand_ins: dict[str, str]
    warnings: list[str]


def write_paper(
    workspace: Workspace, folder: Path | str, *, progress: Progress = quiet
) -> PaperFiles:
    """Write a paper's tables, charts and macros. The same workspace gives the same bytes.

    Args:
        workspace: The workspace to describe.
        folder: Where the files go. It may be new, or hold other files.
        progress: Told of each stage.
    """
    with _errors_of(folder):
        path = Path(folder).resolve()
        check_folder(path, workspace.releases)
        names = PrintedNames.read(path)
    figures = _with_released_audit(workspace, gather_figures(workspace, progress))
    progress("Drawing the charts")
    files = _files(figures, names)
    with _errors_of(folder):
        update = update_folder(path, files)
    return PaperFiles(
        path=path,
        files=update.current,
        kept=update.kept,
        removed=update.removed,
        items=figures.statistics.overall.items,
        counted=figures.statistics.which,
        stand_ins=names.stand_ins,
        warnings=list(_warnings(figures, names, update.kept)),
    )


def _with_released_audit(workspace: Workspace, figures: ReportFigures) -> ReportFigures:
    """A paper's proof must be about the items that its statistics count."""
    if not (version := figures.statistics.version):
        return figures
    try:
        audit = Audit.model_validate_json(
            (workspace.releases / version / "audit.json").read_bytes()
        )
    except (OSError, ValueError):
        warning = f"The audit of {version} cannot be read, so the workspace's is shown."
        return replace(figures, warnings=[*figures.warnings, warning])
    return replace(figures, audit=audit, audited_version=version)


@contextmanager
def _errors_of(folder: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:  # the second is for a loop of links
        cause = getattr(error, "strerror", None) or error
        raise FirsthandError(
            f"{folder}: cannot be written ({cause}). "
            "Check the path, its permissions and the free space."
        ) from error


def _files(figures: ReportFigures, names: PrintedNames) -> dict[str, bytes]:
    from firsthand.data_cards.paper.charts import charts  # matplotlib is slow to load

    values = macro_values(figures, names)
    pictures: dict[str, bytes] = {}
    fragments = {f"table-{table.name}": latex.table(table) for table in tables(figures, names)}
    for chart in charts(figures, names):
        fragments[f"figure-{chart.name}"] = latex.figure(chart.name, chart.caption)
        pictures |= {f"chart-{chart.name}.pdf": chart.pdf, f"chart-{chart.name}.svg": chart.svg}
    texts = {"main": latex.main(fragments, values), "macros": latex.macros(values), **fragments}
    return {f"{name}.tex": source.encode() for name, source in texts.items()} | pictures


def _warnings(figures: ReportFigures, names: PrintedNames, kept: list[str]) -> Iterator[str]:
    for name in kept:
        yield (
            f"{name} is not as firsthand wrote it, so it was left alone and may be out of date. "
            "Move it away to have it written anew."
        )
    yield from figures.warnings
    if note := votes_note(figures):
        yield f"{note} The captions say so."
    statistics, verified = figures.statistics, figures.stages[3].total
    if statistics.version and verified != statistics.overall.items:
        yield (
            f"The statistics count the {statistics.overall.items:,} items of release "
            f"{statistics.version}, but {verified:,} are verified now. The funnel and the "
            "agreement describe the workspace as it is now."
        )
    if names.stand_ins:
        yield (
            "Some names are too long, or have letters that pdflatex cannot set. "
            f"Give others in {NAMES_FILE} in the paper's folder."
        )
    for name, stand_in in names.stand_ins.items():
        yield f"{name!r} is printed as {stand_in}."
