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
    from firsthand.verify import GroupAgreement, Verified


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
    verdicts = result.overall.verdicts
    if result.overall.items:
        show_verified(result)
    else:
        say("There are no items yet.")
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
    names = list(next(iter(scenarios.values())))
    rows = [(scenario, *counts.values()) for scenario, counts in scenarios.items()]
    if len(rows) > 1:
        rows.append(("all", *(sum(c[name] for c in scenarios.values()) for name in names)))
    table(["Scenario or task", *map(str.capitalize, names)], rows)


def show_verified(result: "Verified") -> None:
    from firsthand.verify.verdicts import verdict_rules

    show_verdicts({name: group.verdicts for name, group in result.scenarios.items()})
    if not result.cast_by:
        return
    if set(result.decided_by) - {"majority"}:
        say(f"Decided: {counted({f'by the {by}': n for by, n in result.decided_by.items()})}.")
    # Kinds ask different things, so one figure for all of them would mean little.
    kinds = {f"{kind} items": group for kind, group in result.kinds.items()}
    groups: dict[str, GroupAgreement] = kinds if len(kinds) > 1 else {"all": result.overall}
    for kind, found in (
        ("", result.scenarios),
        ("source ", result.sources),
        ("round ", result.rounds),
    ):
        groups |= {kind + name: group for name, group in found.items() if len(found) > 1}
    measures = {name: group.answer for name, group in groups.items()}
    rows = [(n, m.raw_agreement, m.alpha, m.fleiss_kappa, m.gwet_ac1) for n, m in measures.items()]
    table(["Agreement on the answer", "Raw", "Alpha", "Fleiss' kappa", "Gwet's AC1"], rows)
    if result.first_two:
        say("It is measured on each item's first two votes, as a third is not always asked for.")
    fit = result.overall.fit
    say(f"Agreement on fit: raw {fit.raw_agreement}, alpha {fit.alpha}. Brackets: 95% intervals.")
    for kind in result.kinds:
        if note := verdict_rules(kind).agreement_note:
            say(note)
    if times := result.times:
        say(
            f"Agreement on the time: interval alpha {times.alpha}, from {times.marks:,} marks on "
            f"{plural(times.items, 'item')}. An item's marks typically span {times.spread:.2f} s."
        )
    if result.tags:
        say(f"Votes that name a fault of the video: {counted(result.tags).replace('_', ' ')}.")
    for reason in dict.fromkeys(m.alpha.reason for m in [*measures.values(), fit, times] if m):
        if reason:
            say(f"Undefined: {reason}")
    for warning in result.overall.answer.warnings:
        warn(warning)
    if simulated := result.cast_by.get("simulation"):
        warn(f"{simulated:,} of the {sum(result.cast_by.values()):,} votes are simulated.")
