"""How `evaluate` shows a run."""

from collections import Counter
from collections.abc import Iterable

from firsthand.cli.output import counted, plural, say, some, table
from firsthand.evaluate import Run
from firsthand.evaluate.cut_off_marks import without_cut_offs
from firsthand.evaluate.file_score import FileScore
from firsthand.evaluate.leaderboard_tables import judge_name
from firsthand.evaluate.marks import Score
from firsthand.evaluate.number_format import figure, percent
from firsthand.evaluate.scorer import Scorer, scorer_of
from firsthand.schemas.scenarios import group_label

_MOST_ROWS, _EXAMPLES, _DIFFERING = 30, 3, 5
_ITEMS_A_SET = 50  # with fewer sets than this allows, questions only recur by accident


def show_run(
    run: Run, answered: Score | None = None, own: FileScore | None = None, *, videos: bool = True
) -> None:
    """Without `videos`, the items' file names none."""
    scorer, has_sets = scorer_of(run.kind), run.sets * _ITEMS_A_SET >= max(1, run.items)
    size = plural(run.items, scorer.item_name)
    size += f" from {plural(run.videos, 'video')}" if videos else ""
    say(f"{run.name} on {run.benchmark}: {size}", style="bold")
    if run.scored:
        _show_scores(run, scorer, answered, videos)
        if has_sets:
            say(f"Every sibling right, %: {percent(run.set_accuracy)} of {plural(run.sets, 'set')}")
        _show_judges(run, scorer)
        if own:
            _show_file_score(own)
    else:
        some(["This release withholds its answers, so it cannot be scored here."])
    if has_sets:
        same = percent(run.same_reply)
        say(f"The same reply throughout a set, %: {same}. A model that does not look gives 100.")
    _show_faults(run)


def _show_scores(run: Run, scorer: Scorer, answered: Score | None, videos: bool) -> None:
    (scored,) = without_cut_offs(run.marks)
    if not scored:
        say("There is no score, as every reply was cut off.")
        return
    summary = scorer.summary(run.model_copy(update={"items": len(scored)}))
    overall = scorer.cells(run)
    scores, left_out = [], []
    for column, groups in summary.breakdowns.items():
        if len(groups) > _MOST_ROWS:
            left_out.append(f"--json gives the scores of each of {plural(len(groups), column)}.")
        elif len(groups) > 1:
            absent = _without_replies(run, column) if answered else Counter()
            unasked = [name for name, score in groups.items() if absent[name] >= score.items]
            for name, score in groups.items():
                lacking = f" ({absent[name]:,} with no reply)" if absent[name] else ""
                if name not in unasked:
                    label = group_label(name) if column == "scenario" else name
                    scores.append((f"{column} {label}{lacking}", score))
            if unasked:
                left_out.append(f"No replies to {column} {', '.join(unasked)}.")
    scores += [(f"baseline {name}", score) for name, score in summary.baselines.items()]
    rows = [(*summary.total, *overall.values())]
    if answered:
        rows = [(f"{summary.total[0]}, with no reply as wrong", *rows[0][1:])]
        rows.insert(
            0,
            ("only items with a reply", answered.items, *_cells(scorer, answered, overall)),
        )
    if run.with_cut_offs:
        rows[-1] = (f"{rows[-1][0]}, without cut-offs", *rows[-1][1:])
        scores.insert(0, ("with cut-offs as wrong", run.with_cut_offs))
    for label, score in scores:
        rows.append((label, score.items, *_cells(scorer, score, overall)))
    table(["Group", "Items", *overall], rows)
    intervals = "are clustered by video" if videos else "take the items as independent"
    note = f"{summary.note} Intervals {intervals}.".lstrip()
    say("\n".join([note, *left_out, *summary.lines]))


def _without_replies(run: Run, column: str) -> Counter[str | None]:
    """So that a group's score is not taken for the model's where its replies are absent."""
    absent = (mark for mark in run.marks if mark.outcome in ("missing", "failed"))
    return Counter(getattr(mark, column, None) for mark in absent)


def _cells(scorer: Scorer, score: Score, headings: Iterable[str]) -> list[str]:
    cells = scorer.cells(score)
    return [cells.get(heading, "-") for heading in headings]


def _show_file_score(own: FileScore) -> None:
    if own.stated is not None:
        say(f"The file gives its own accuracy as {own.stated:.1%}.")
    if not own.items:
        return
    ours, differ = f"{own.right_here:,} ({own.right_here / own.items:.1%})", len(own.differing)
    say(
        f"By its column {own.column}, the file has {own.right:,} of {own.items:,} right "
        f"({own.right / own.items:.1%}). We count {ours}, and differ on {plural(differ, 'item')}."
    )
    for mark in own.differing[:_DIFFERING]:
        verdict = "right here" if mark.right else "wrong here"
        reply = " ".join(mark.reply.split())
        reply = reply if len(reply) <= 100 else f"{reply[:50]} ... {reply[-50:]}"
        read = f", read as {mark.picked}" if mark.picked else ""
        say(f"  {mark.item}: {verdict}. The answer is {mark.answer[:60]}; replied {reply!r}{read}")
    if differ > _DIFFERING:
        say(f"  ... and {differ - _DIFFERING:,} more, which --json lists")


def _show_judges(run: Run, scorer: Scorer) -> None:
    for judge in run.judges:
        lacking = f"{judge.unparsed:,} unparsed, {judge.failed:,} failed, {judge.missing:,} missing"
        lacking += f", {judge.truncated:,} cut off" if judge.truncated else ""
        several = len(run.judges) > 1 and scorer.judge_sets_score
        scores = f" It gives {', and '.join(scorer.cells(judge).values())}." if several else ""
        say(f"Judged by {judge_name(judge.name)}: {judge.due:,} due; {lacking}.{scores}")
    rows = [
        (
            p.first,
            p.second,
            p.replies,
            percent(p.same),
            figure(p.kappa, ".2f"),
            figure(p.pearson, ".2f"),
        )
        for p in run.judge_agreement
    ]
    if rows:
        table(["Judge", "And", "Replies", "Same verdict %", "Kappa", "Pearson"], rows)


def _show_faults(run: Run) -> None:
    counts = f"{run.unparsed:,} unparsed, {run.failed:,} failed, {run.missing:,} missing"
    cut_off = f" Cut off, and in no score: {run.truncated:,}." if run.truncated else ""
    say(f"Replies due: {run.replies:,}. Counted as wrong: {counts}.{cut_off}")
    if run.skipped:
        say(f"Skipped, and in no score: {counted(run.skipped)}.")
    for code, count in Counter(fault.code for fault in run.faults).items():
        say(f"{code}: {count:,}", style="bold")
        for fault in [fault for fault in run.faults if fault.code == code][:_EXAMPLES]:
            say(f"  {fault.item or 'no id'}: {fault.detail}")
        if count > _EXAMPLES:
            say(f"  ... and {count - _EXAMPLES:,} more, which --json lists")
    some([*run.warnings, *filter(None, [run.stopped])])
