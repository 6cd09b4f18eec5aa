"""How `evaluate` shows a run."""

from collections import Counter
from typing import TYPE_CHECKING

from firsthand.cli.output import counted, plural, say, some, table
from firsthand.evaluate.leaderboard_tables import figure, judge_name, percent
from firsthand.evaluate.marks import ChoiceMetrics, DecisionMetrics, EpisodeMetrics, Rate, Score

if TYPE_CHECKING:
    from firsthand.evaluate import Run

_MOST_ROWS, _EXAMPLES = 30, 3
_HEADERS = {
    "choice": ["Accuracy % [95% interval]"],
    "open": ["Accuracy % [95% interval]", "Score, 0 to 5"],
    "decision": ["F1 % [95% interval]", "Accuracy %"],
    "episode": ["Score of 100 [95% interval]", "Valid turns %"],
}


def show_run(run: "Run") -> None:
    noun = "episode" if run.kind == "episode" else "item"
    size = f"{plural(run.items, noun)} from {plural(run.videos, 'video')}"
    say(f"{run.name} on {run.benchmark}: {size}", style="bold")
    if run.scored:
        _show_groups(run)
        _show_metrics(run)
        if run.sets:
            say(f"Every sibling right, %: {percent(run.set_accuracy)} of {plural(run.sets, 'set')}")
        _show_judges(run)
    else:
        some(["This release withholds its answers, so it cannot be scored here."])
    if run.sets:
        same = percent(run.same_reply)
        say(f"The same reply throughout a set, %: {same}. A model that does not look gives 100.")
    _show_faults(run)


def _cells(run: "Run", found: Score) -> list[str]:
    accuracy = percent(found.accuracy)
    if found.f1:
        return [percent(found.f1), accuracy]
    if found.score and run.kind == "episode":
        return [figure(found.score, ".1f"), accuracy]
    return [accuracy, figure(found.score, ".2f")] if found.score else [accuracy]


def _show_groups(run: "Run") -> None:
    columns = {"scenario": run.scenarios, "task": run.tasks, "source": run.sources}
    rows, long = [("all", run.items, *_cells(run, run))], []
    if isinstance(own := run.metrics, EpisodeMetrics):
        columns = {"tier": own.tiers, "task": run.tasks, "sub-task": own.subtasks} | columns
        if own.real_cases and (rest := run.items - own.real_cases.items):
            rows = [("all but real cases", rest, *_cells(run, run))]
    for column, groups in columns.items():
        if len(groups) > _MOST_ROWS:
            long.append(f"--json gives the scores of each of {plural(len(groups), column)}.")
        elif len(groups) > 1:
            rows += [(f"{column} {name}", g.items, *_cells(run, g)) for name, g in groups.items()]
    if isinstance(own, DecisionMetrics):
        rows += [(f"baseline {n}", g.items, *_cells(run, g)) for n, g in own.baselines.items()]
    table(["Group", "Items", *_HEADERS[run.kind]], rows)
    chance = f"Chance is {own.chance:.1%}. " if isinstance(own, ChoiceMetrics) else ""
    say("\n".join([f"{chance}Intervals are clustered by video.", *long]))


def _show_rate(label: str, found: Rate) -> None:
    if found.items:
        value, _, interval = percent(found.rate).partition(" ")
        say(f"{label}: {found.count:,} of {found.items:,}, {value}% {interval}".rstrip())


def _show_metrics(run: "Run") -> None:
    match run.metrics:
        case ChoiceMetrics() as own:
            for label, share, among in (
                ("Right in every rotation", own.circular, plural(run.items, "item")),
                ("Followed the lure", own.lure_followed, f"{plural(own.lures, 'item')} with one"),
                ("Both twins right", own.twins, plural(own.twin_pairs, "pair")),
            ):
                if share.value is not None:
                    say(f"{label}, %: {percent(share)} of {among}")
        case DecisionMetrics() as own:
            if run.f1 and run.f1.value is None:
                say(f"F1 is undefined: {run.f1.reason}.")
            if "no_assistance" in run.scenarios and len(run.scenarios) > 1:
                say("In no_assistance, F1 is that of staying quiet.")
            for need, found in own.misses.items():
                _show_rate(f"Missed, {need}", found)
            _show_rate("False alarms", own.false_alarms)
            if own.timed or own.untimed:
                signed = figure(own.signed_timing_error, "+z.2f")
                say(
                    f"Timing error, s: {figure(own.timing_error, '.2f')}; signed, late is +: "
                    f"{signed}. Timed: {own.timed:,}; with no time: {own.untimed:,}."
                )
            errors = counted({name: count or 0 for name, count in own.errors.items()})
            say(f"Errors by type: {errors or 'none'}. {own.errors_note or ''}".rstrip())
        case EpisodeMetrics() as own:
            _show_rate("Kept quiet when due", own.silence_kept)


def _show_judges(run: "Run") -> None:
    for judge in run.judges:
        lacking = f"{judge.unparsed:,} unparsed, {judge.failed:,} failed, {judge.missing:,} missing"
        several = len(run.judges) > 1 and run.kind != "decision"
        scores = f" It gives {', and '.join(_cells(run, judge))}." * several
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


def _show_faults(run: "Run") -> None:
    counts = f"{run.unparsed:,} unparsed, {run.failed:,} failed, {run.missing:,} missing"
    say(f"Replies due: {run.replies:,}. Counted as wrong: {counts}.")
    if run.skipped:
        say(f"Skipped, and in no score: {counted(run.skipped)}.")
    for code, count in Counter(fault.code for fault in run.faults).items():
        say(f"{code}: {count:,}", style="bold")
        for fault in [fault for fault in run.faults if fault.code == code][:_EXAMPLES]:
            say(f"  {fault.item or 'no id'}: {fault.detail}")
        if count > _EXAMPLES:
            say(f"  ... and {count - _EXAMPLES:,} more, which --json lists")
    some([*run.warnings, *filter(None, [run.stopped])])
