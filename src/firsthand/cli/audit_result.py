"""How `audit` shows what it found."""

from collections import defaultdict
from pathlib import Path

from firsthand.audit import Audit, Group, Part, RepairResult, Tried
from firsthand.audit.claims import (
    TRIAL_FINDINGS,
    WORD_CUES_ONLY,
    ceilings_in_words,
    claim,
    finding,
    headline,
)
from firsthand.audit.findings import Assurance, Band
from firsthand.audit.kind_audit import audit_of
from firsthand.cli.construct import spending
from firsthand.cli.output import counted, plural, say, some, table
from firsthand.models.cut_offs import CUT_OFF_REMEDY
from firsthand.schemas import Estimate
from firsthand.schemas.scenarios import group_label


def _percent(share: Estimate) -> str:
    if share.value is None:
        return "-"
    return f"{share.value:.0%}" + (f" [{share.low:.0%}, {share.high:.0%}]" if share.high else "")


def _probes(part: Part, assurance: Assurance) -> tuple[str, str, str]:
    band = Band(part.chance, part.expected)
    needs = f"; needs about {part.needed:,} items" if part.needed else ""
    fair = "-" if assurance == "unchecked" else f"{max(0, band.low):.0%} to {band.high:.0%}"
    return fair, _percent(part.blind), finding(part.result, assurance) + needs


def show_audit(result: Audit) -> None:
    colour = "red" if result.failed else "green" if result.assurance == "proven" else "yellow"
    say("\n".join(headline(result)), style=colour)
    rows: list[tuple[object, ...]] = []
    for name, group in result.groups.items():
        known = group.assurance, ceilings_in_words(group)
        rows.append((group_label(name), group.items, *known, *_probes(group, group.assurance)))
        if group.assurance != "proven" and 1 < len(group.sources) <= 12:
            rows += [
                (f"  {source}", part.items, "", "", *_probes(part, "probed"))
                for source, part in group.sources.items()
            ]
    table(["Group", "Items", "Assurance", "Ceiling", "Fair", "Word probes", "Finding"], rows)
    for name, group in result.groups.items():
        for task, score in group.guessable_tasks.items():
            say(
                f"In {group_label(name)}, the task {task} can be guessed: {_percent(score)}.",
                style="yellow",
            )
    for name, group in result.groups.items():
        probed = len(group.probes) > 1  # a lone probe's score is in the table
        unproven = group.assurance != "proven"
        if (unproven and (probed or group.trials)) or group.giveaways or group.baselines:
            _show_group(group_label(name), group)


def _show_group(name: str, group: Group) -> None:
    scores = (
        f"{probe} {score.value:.0%}"
        for probe, score in group.probes.items()
        if score.value is not None
    )
    say(name, style="bold")
    say(f"  {claim(group)}")
    if group.probes:
        say(f"  Probes: {', '.join(scores)}")
    if group.baselines:
        metric = audit_of(group.kind).baseline_metric
        blind = (f"{baseline} {_percent(score)}" for baseline, score in group.baselines.items())
        say(f"  Baselines, {metric}: {', '.join(blind)}")
    for found in group.giveaways:
        say(f"  Give-away: {found.feature} is right in {found.right:.0%} of {found.items:,} items")
    if group.worst:
        say(f"  Easiest to guess: {', '.join(group.worst[:3])}")
    say()


def show_faults(result: Audit) -> None:
    by_code = defaultdict(list)
    for fault in result.faults:
        by_code[fault.code].append(fault)
    say(f"{plural(len(result.faults), 'fault')} in {plural(result.items, 'item')}.")
    for code, found in by_code.items():
        say(f"{code}: {len(found):,}", style="bold")
        shown = found if len(found) <= 20 else found[:5]
        for fault in shown:
            say(f"  {fault.item or 'no id'}: {fault.detail}")
        if len(shown) < len(found):
            say(f"  ... and {len(found) - len(shown):,} more, which --json lists")


def show_trials(result: Audit, tried: Tried) -> None:
    rows = [
        (
            group_label(name),
            t.view,
            t.items,
            _percent(t.accuracy),
            f"{t.unparsed:.0%}",
            found,
            t.model,
        )
        for name, group in result.groups.items()
        for t in group.trials
        for found in [TRIAL_FINDINGS[t.result]]
    ]
    if rows:
        table(["Group", "View", "Items", "Right", "Unparsed", "Finding", "Model"], rows)
    for view, reasons in tried.skipped.items():
        say(f"Skipped in {view}: {counted(reasons)}.")
    if any(trial.small for group in result.groups.values() for trial in group.trials):
        some(["A small model's score says little, so it makes no group count as tested."])
    if tried.unfinished:
        some([f"Left out for want of a reply: {tried.unfinished:,}. Run it again to ask them."])
    if tried.truncated:
        some([f"Left out as cut off at the output limit: {tried.truncated:,}. {CUT_OFF_REMEDY}"])
    if tried.refused:
        some([f"Left out as refused or empty: {tried.refused:,}. Try another model."])
    say(f"Used: {spending(tried.spent)}")


def show_repairs(repaired: RepairResult, out: Path | None) -> None:
    rows = [
        (label, g.before, g.items, g.repaired, _percent(g.blind), _percent(g.confirmed), found)
        for name, g in repaired.groups.items()
        for label in [group_label(name)]
        for found in [f"{g.assurance}: {finding(g.result, g.assurance)}"]
    ]
    table(
        ["Afterwards", "Before", "Kept", "Repaired", "Word probes", "Other probe", "Finding"], rows
    )
    if repaired.truncated:
        some([f"The writer was cut off on {plural(repaired.truncated, 'item')}. {CUT_OFF_REMEDY}"])
    say(WORD_CUES_ONLY, style="yellow")
    say(f"Wrote {plural(len(repaired.items), 'item')} to {out}, with balanced answer positions.")
    if repaired.changes:
        say("A new distractor may be a second right answer: people must check those items again.")
