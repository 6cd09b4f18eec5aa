"""A workspace's figures, worked out once for the HTML report and for a paper's tables."""

from collections import Counter
from dataclasses import dataclass

from firsthand.audit import Audit, AuditInput, audit, from_workspace
from firsthand.data_cards.bar_charts import Bar
from firsthand.data_cards.counted_items import released_items, workspace_items
from firsthand.data_cards.funnel import Latest, funnel, latest_release, verdict_bar
from firsthand.data_cards.item_statistics import ItemStatistics, item_statistics
from firsthand.data_cards.report_tables import IntervalTable, agreement_table, group_noun, spoken
from firsthand.schemas import FirsthandError, Item, Progress, Vote, quiet
from firsthand.verify import Judged, Verified, first_round, judge, summarise
from firsthand.workspace import Workspace

_SUSPECTS = 20


@dataclass(frozen=True)
class ReportFigures:
    """`judged` are the items that can be voted on, and `kinds` counts them with the `withdrawn`.
    `stages` are the funnel, `drops` the reasons for dropping drafts, and `outcomes` the verdicts
    of each scenario or task. `casters` says who or what cast the "votes" and the "rulings".
    The `audit` is the workspace's, unless it is that of the release `audited_version`.
    `history` has every stored vote."""

    name: str
    judged: list[Judged]
    withdrawn: list[Item]
    kinds: Counter[str]
    group_noun: str
    verified: Verified
    latest: Latest | None
    stages: list[Bar]
    drops: list[Bar]
    outcomes: list[Bar]
    agreement: IntervalTable
    audit: Audit
    statistics: ItemStatistics
    casters: dict[str, set[str]]
    audit_input: AuditInput
    history: list[Vote]
    warnings: list[str]
    audited_version: str | None = None


def gather_figures(workspace: Workspace, progress: Progress = quiet) -> ReportFigures:
    """It cuts no clip and writes nothing."""
    latest, warnings = latest_release(workspace), list[str]()
    # First, so that the release's items are gone from memory when the workspace's are read.
    statistics = latest and _release_statistics(workspace, latest, warnings)
    progress("Measuring agreement")
    history = workspace.ballots.history()
    judged = judge(workspace, history=history)
    first = first_round(workspace, judged)
    verified = summarise(judged, workspace.settings, _SUSPECTS, first=first)
    benchmark = from_workspace(workspace, judged)
    audited = audit(benchmark, seed=workspace.settings.seed, progress=progress)

    missing = workspace.items.missing_kinds()
    withdrawn = [workspace.items.find(id_) for id_ in workspace.items.withdrawn()]
    withdrawn = [item for item in withdrawn if item.kind not in missing]
    kinds = Counter(item.kind for item in [*(entry.item for entry in judged), *withdrawn])
    return ReportFigures(
        name=workspace.settings.name,
        judged=judged,
        withdrawn=withdrawn,
        kinds=kinds,
        group_noun=group_noun(kinds),
        verified=verified,
        latest=latest,
        stages=funnel(workspace, judged, len(withdrawn), latest),
        drops=[Bar(why, {"dropped": n}) for why, n in workspace.items.drop_counts().items()],
        outcomes=[verdict_bar(spoken(n), g.verdicts) for n, g in verified.scenarios.items()],
        agreement=agreement_table(verified),
        audit=audited,
        statistics=statistics or item_statistics(workspace_items(workspace, judged)),
        casters={
            "votes": {vote.cast_by for entry in [*first, *judged] for vote in entry.votes},
            "rulings": {ruling.cast_by for ruling in workspace.ballots.rulings().values()},
        },
        warnings=warnings,
        audit_input=benchmark,
        history=history,
    )


def _release_statistics(
    workspace: Workspace, latest: Latest, warnings: list[str]
) -> ItemStatistics | None:
    """None if the release cannot be read. A line that says so is then added to `warnings`."""
    if latest.items is None:
        warnings.append(f"The manifest of {latest.version} cannot be read. `check` says why.")
        return None
    try:
        counted = released_items(workspace, latest.version)
    except (FirsthandError, ValueError, TypeError):
        warnings.append(
            f"The items of {latest.version} cannot be read, so the statistics count the "
            "workspace's. `check` says why."
        )
        return None
    return item_statistics(counted)
