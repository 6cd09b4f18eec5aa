"""`verify`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.output import (
    Json,
    command,
    counted,
    finish,
    open_workspace,
    plural,
    say,
    table,
    warn,
)

if TYPE_CHECKING:
    from firsthand.verify import GroupAgreement, Measured, Verified


def verify(
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="majority or model. Releases follow annotate.method."),
    ] = None,
    suspects: Annotated[
        int, typer.Option(metavar="N", min=0, help="List the N answers most likely to be wrong.")
    ] = 5,
    pairs: Annotated[bool, typer.Option("--pairs", help="Cohen's kappa for each pair.")] = False,
    json: Json = False,
) -> None:
    """Give each item its verdict, and measure agreement."""
    from firsthand.verify import verify

    with open_workspace() as workspace:
        result = verify(workspace, method=method, suspects=suspects)
        is_empty = not workspace.items.count_kinds()
    verdicts = result.overall.verdicts
    if result.overall.items:
        show_verified(result)
    else:
        say("There are no items yet." if is_empty else "No item is up for votes yet.")
    if pairs:
        rows = [(p.first, p.second, p.items, p.kappa) for p in result.pairs]
        table(["Annotator", "With", "Items", "Cohen's kappa"], rows)
    shown = (suspect for suspect in result.suspects if round(suspect.doubt, 3))
    if doubted := [(s.item, s.votes, f"{s.doubt:.1%}", s.rival or "") for s in shown]:
        table(["Most likely to be wrong", "Votes", "Doubt", "Rival"], doubted)
    if result.disputed:
        more = ", ..." if len(result.disputed) > 10 else ""
        say(f"Disputed, for an adjudicator: {', '.join(result.disputed[:10])}{more}")
    then = "status" if verdicts["pending"] or not result.cast_by else "release VERSION"
    then = "annotate push" if result.disputed else then
    finish(result, command(then), items=result.overall.items, verdicts=verdicts)


def show_verdicts(scenarios: Mapping[str, Mapping[str, int]]) -> None:
    from firsthand.schemas.scenarios import group_label

    names = list(next(iter(scenarios.values())))
    rows = [(group_label(group), *counts.values()) for group, counts in scenarios.items()]
    if len(rows) > 1:
        rows.append(("all", *(sum(c[name] for c in scenarios.values()) for name in names)))
    table(["Scenario or task", *map(str.capitalize, names)], rows)


def show_verified(result: "Verified") -> None:
    from firsthand.verify.verdicts import verdict_rules

    show_verdicts({name: group.verdicts for name, group in result.scenarios.items()})
    first, released = result.first_round, result.released
    if not first.overall.fit.votes:
        return
    if set(result.decided_by) - {"majority"}:
        say(f"Decided: {counted({f'by the {by}': n for by, n in result.decided_by.items()})}.")
    by_kind = len(first.kinds) > 1  # kinds ask different things, so one figure would mean little
    groups = _main_groups(first, by_kind)
    for kind, found in (
        ("", first.scenarios),
        ("source ", first.sources),
        ("round ", first.rounds),
    ):
        groups |= {kind + name: group for name, group in found.items() if len(found) > 1}
    say("Agreement on the answer. Brackets: 95% intervals.")
    _show_agreement("First round, as cast", groups)
    say("That includes items that were later rewritten, edited, rejected or withdrawn.")
    if released.overall.items:
        _show_agreement("Released items only", _main_groups(released, by_kind))
        say("Those are the accepted and corrected items, which were chosen because people agree.")
    if result.first_two:
        say("It is measured on each item's first two votes, as a third is not always asked for.")
    measures, fit = [group.answer for group in groups.values()], first.overall.fit
    say(f"Agreement on fit, in the first round: raw {fit.raw_agreement}, alpha {fit.alpha}.")
    for kind in first.kinds:
        if note := verdict_rules(kind).agreement_note:
            say(note)
    if times := first.times:
        say(
            f"Agreement on the time: interval alpha {times.alpha}, from {times.marks:,} "
            f"first-round marks on {plural(times.items, 'item')}. "
            f"An item's marks typically span {times.spread:.2f} s."
        )
    if result.tags:
        say(f"Votes that name a fault of the video: {counted(result.tags).replace('_', ' ')}.")
    for reason in dict.fromkeys(m.alpha.reason for m in [*measures, fit, times] if m):
        if reason:
            say(f"Undefined: {reason}")
    for warning in first.overall.answer.warnings:
        warn(warning)
    if simulated := result.cast_by.get("simulation"):
        warn(f"{simulated:,} of the {sum(result.cast_by.values()):,} votes are simulated.")


def _main_groups(measured: "Measured", by_kind: bool) -> "dict[str, GroupAgreement]":
    if not by_kind:
        return {"all": measured.overall}
    return {f"{kind} items": group for kind, group in measured.kinds.items()}


def _show_agreement(heading: str, groups: "Mapping[str, GroupAgreement]") -> None:
    from firsthand.schemas.scenarios import group_label

    measures = {group_label(name): group.answer for name, group in groups.items()}
    rows = [(n, m.raw_agreement, m.alpha, m.fleiss_kappa, m.gwet_ac1) for n, m in measures.items()]
    table([heading, "Raw", "Alpha", "Fleiss' kappa", "Gwet's AC1"], rows)
