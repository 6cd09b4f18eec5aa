"""`report`: a workspace on one HTML page, for the team that builds the benchmark."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from firsthand import __version__
from firsthand.audit.claims import claim, headline
from firsthand.data_cards.audit_chart import audit_chart
from firsthand.data_cards.card_tables import count_attempts
from firsthand.data_cards.embedded_clips import ABSENCES, MEGABYTE, embed
from firsthand.data_cards.funnel import BEST_FIRST
from firsthand.data_cards.kind_card import card_of, noun_of
from firsthand.data_cards.report_diagnoses import diagnosis_cards
from firsthand.data_cards.report_figures import gather_figures
from firsthand.data_cards.report_items import listing, source_questions_of, unasked_questions
from firsthand.data_cards.report_leaderboards import boards, saved_runs
from firsthand.data_cards.report_links import (
    ItemLists,
    audit_links,
    linked_outcomes,
    linked_stages,
    tag_links,
    voter_links,
)
from firsthand.data_cards.report_marks import PageMarks
from firsthand.data_cards.report_next_steps import item_findings, next_steps
from firsthand.data_cards.report_page import write_page
from firsthand.data_cards.report_tables import costs, pair_cells
from firsthand.evaluate.leaderboard import named
from firsthand.schemas import DEFAULT_KIND, FirsthandError, Progress, quiet
from firsthand.schemas.compact import collecting_rarely
from firsthand.schemas.scenarios import in_order
from firsthand.text.search_folding import FOLDED
from firsthand.verify import quality, status
from firsthand.workspace import Workspace
from firsthand.workspace.items import Drop
from firsthand.workspace.video_generation_log import video_attempts

_LEAST_DOUBT = 0.01
_DROPS_SHOWN = 10


@dataclass(frozen=True)
class Reported:
    """`items` counts those listed, the withdrawn too. `clips` are embedded, each once, and take
    `clip_bytes` of the page's `bytes`. `without_clip` counts items by the reason. Source
    `questions` that are not up for votes are listed too, and are counted apart."""

    path: Path
    bytes: int
    items: int
    clips: int
    clip_bytes: int
    without_clip: dict[str, int]
    cast_by: dict[str, int]
    warnings: list[str]
    questions: int = 0


@collecting_rarely()
def report(
    workspace: Workspace,
    out: Path | str | None = None,
    *,
    clip_mb: float = 25,
    progress: Progress = quiet,
) -> Reported:
    """Write the page. It needs no other file and no network.

    Args:
        workspace: The workspace to describe.
        out: The file. The default is `report.html` in the workspace.
        clip_mb: The most megabytes of the page that clips may take.
        progress: Told of each stage.
    """
    if not 0 <= clip_mb < math.inf:
        raise FirsthandError(f"--clip-mb is {clip_mb:g}. Give a number of megabytes, 0 or more.")
    path = _target(workspace, out)

    figures = gather_figures(workspace, progress)
    judged, verified, withdrawn = figures.judged, figures.verified, figures.withdrawn
    progress("Measuring quality")
    people = quality(workspace, (entry.item for entry in judged), figures.history)
    suspects = {s.item: s for s in verified.suspects if s.doubt >= _LEAST_DOUBT}
    questions = unasked_questions(workspace, figures)
    clips = embed(workspace, judged, suspects, clip_mb, progress, questions)

    progress("Writing the page")
    listed = [*(entry.item for entry in judged), *questions, *withdrawn]
    lists, now = ItemLists({item.id for item in listed}), status(workspace)
    stages = linked_stages(workspace, figures, lists)
    steps = next_steps(workspace, figures, now, people, suspects, lists)
    audited = audit_links(figures, lists)
    runs, warnings = saved_runs(workspace)
    marks = PageMarks(named(runs), listed, {entry.item.id: entry.verdict for entry in judged})
    more: dict[str, Mapping[str, object]] = {
        "lists": lists.places,
        "built_on": source_questions_of(workspace, listed),
        "findings": item_findings(figures, now),
        "marks": marks.by_item(),
    }
    without_clip = Counter(clips.absent.values()) + Counter(withdrawn=len(withdrawn))
    rulings = workspace.ballots.rulings()
    cells = pair_cells(verified.first_round.pairs)
    paired = {name for name, _ in cells}
    diagnoses, unread = diagnosis_cards(workspace)
    write_page(
        path,
        name=figures.name,
        made_with=__version__,
        made_at=datetime.now(UTC),
        verified=verified,
        ruled_by=Counter(ruling.cast_by for ruling in rulings.values()),
        latest=figures.latest,
        statistics=figures.statistics,
        steps=steps,
        lists=lists,
        stages=stages,
        drops=figures.drops,
        dropped=_first_drops(workspace),
        outcomes=linked_outcomes(figures),
        verdicts=BEST_FIRST,
        spent=workspace.replies.spending(),
        costs=costs(workspace),
        agreement=figures.agreement,
        audit=figures.audit,
        audit_headline=headline(figures.audit),
        claim=claim,
        audit_chart=audit_chart(
            figures.audit,
            links={name: link.href for name, link in audited.groups.items() if link.items},
        ),
        audit_links=audited,
        boards=boards(runs, marks, lists),
        runs=list(marks.by_run),
        diagnoses=diagnoses,
        people=people,
        voter_links=voter_links(figures, (person.annotator for person in people), lists),
        tag_links=tag_links(figures, lists),
        casters={name: p.cast_by for name, p in workspace.ballots.annotators().items()},
        paired=[person.annotator for person in people if person.annotator in paired],
        cells=cells,
        suspects=list(suspects.values()),
        questions={e.item.id: e.item.question for e in judged if e.item.id in suspects},
        scenarios=in_order({item.group for item in listed}),
        listed_kinds=Counter(item.kind for item in listed),
        kinds=figures.kinds,
        default_kind=DEFAULT_KIND,
        group_noun=figures.group_noun,
        card_of=card_of,
        noun_of=noun_of,
        videos=count_attempts(video_attempts(workspace), judged),
        withdrawn=len(withdrawn),
        records=listing(workspace, figures, questions, clips, more),
        folded=FOLDED,
        clips=clips,
        clips_mb=clips.size / MEGABYTE,
        budget_mb=clip_mb,
        without_clip=without_clip,
        disputes_without_room=sum(
            e.verdict.name == "disputed" and clips.absent.get(e.item.id) == "over-budget"
            for e in judged
        ),
        absences=ABSENCES,
    )
    warnings += unread
    warnings += _unmatched_marks(workspace) if clips.files else []
    warnings += figures.warnings
    return Reported(
        path=path,
        bytes=path.stat().st_size,
        items=len(judged) + len(withdrawn),
        clips=len(clips.files),
        clip_bytes=clips.size,
        without_clip=dict(without_clip),
        cast_by=verified.cast_by,
        questions=len(questions),
        warnings=warnings,
    )


def _first_drops(workspace: Workspace) -> dict[str, list[Drop]]:
    """A few dropped drafts for each reason."""
    found = defaultdict[str, list[Drop]](list)
    for drop in workspace.items.drops():
        if len(found[drop.reason]) < _DROPS_SHOWN:
            found[drop.reason].append(drop)
    return found


def _target(workspace: Workspace, out: Path | str | None) -> Path:
    path = (workspace.root / "report.html" if out is None else Path(out)).resolve()
    # The suffix also keeps a slip of the hand from replacing footage, the store or the settings.
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise FirsthandError(f"{path}: cannot be the report. Name a file that ends in .html.")
    if path.is_relative_to(workspace.releases.resolve()):
        raise FirsthandError(
            f"{path}: releases are public and never changed, and the report names annotators. "
            "Write it somewhere else."
        )
    return path


def _unmatched_marks(workspace: Workspace) -> list[str]:
    """A misspelt name protects no footage, which must be known before the page is passed on."""
    marked = {name for name, source in workspace.settings.sources.items() if source.local_only}
    return [
        f"firsthand.toml marks {name!r} as local_only, but no source has that name, so it kept "
        "no clip out. Correct it and run the report again before you pass the page on."
        for name in sorted(marked - workspace.items.sources())
    ]
