"""What now: each finding of the report that calls for action, with the command that takes it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from firsthand.audit import remnants
from firsthand.audit.kind_audit import audit_of
from firsthand.data_cards.release_summary import counted
from firsthand.data_cards.report_figures import ReportFigures
from firsthand.data_cards.report_links import ItemLink, ItemLists, address
from firsthand.data_cards.report_tables import spoken
from firsthand.evaluate.scorer import is_multiple_choice
from firsthand.verify import Quality, Status
from firsthand.verify.next_command import command_on, next_command
from firsthand.workspace import Workspace

_STAGES = {
    "add": "Bring in footage or questions.",
    "audit": "There is no footage to show annotators, but the words can be audited.",
    "construct": "Draft some items.",
    "annotate invite": "Items need votes, and it takes three people to give them.",
    "annotate push": "Send what still needs a vote or a ruling.",
    "annotate pull": "Annotators have open tasks. Fetch their votes.",
    "release": "No vote is awaited, so the verified items can be released.",
}


class NextStep(NamedTuple):
    """`text` follows the count of `link`, if there is one. `command` follows `firsthand`."""

    topic: str
    text: str
    command: str
    link: ItemLink | None = None


def next_steps(
    workspace: Workspace,
    figures: ReportFigures,
    now: Status,
    people: Sequence[Quality],
    suspects: Collection[str],
    lists: ItemLists,
) -> dict[str, NextStep]:
    """By topic, the most pressing first. The last is the next stage, as `status` gives it."""
    stage = next_command(now, bool(workspace.db.notes("crowd")))
    steps = [
        *_audit_steps(figures, workspace.settings.seed, lists),
        *_item_steps(figures, now, stage, suspects, lists),
    ]
    if flagged := [p.annotator for p in people if p.flags and p.state != "excluded"]:
        text = f"{counted(len(flagged), 'annotator')} flagged. See why before you exclude anyone."
        steps.append(NextStep("flagged", text, "annotate quality"))
    for words, text in _STAGES.items():  # a stage that is not there has been given as a finding
        if stage.startswith(words):
            steps.append(NextStep("stage", text, stage))
    return {step.topic: step for step in steps if not step.link or step.link.items}


def _item_steps(
    figures: ReportFigures, now: Status, stage: str, suspects: Collection[str], lists: ItemLists
) -> Iterator[NextStep]:
    def with_verdict(name: str) -> ItemLink:
        return ItemLink(figures.verified.overall.verdicts[name], address(verdict=name))

    if stale := sorted(now.out_of_date, key=lambda own: not own.wrong):
        link = lists.add("out-of-date", "Out of date", (own.item for own in stale))
        text = "out of date. Each one says why, and what settles it."
        yield NextStep("out-of-date", text, command_on("show", stale[0].item), link)
    text = "disputed. A push asks an adjudicator, and a pull fetches the rulings."
    command = stage if stage.startswith("annotate") else "annotate push"
    yield NextStep("disputed", text, command, with_verdict("disputed"))
    text = "with a verified answer that may be wrong. Watch each, then edit or drop it."
    yield NextStep("suspects", text, "review", lists.add("suspects", "May be wrong", suspects))
    text = "rejected, and left out of releases. One that you edit is voted on afresh."
    yield NextStep("rejected", text, "review", with_verdict("rejected"))
    text = "not yet pushed. Look through the drafts before people spend time on them."
    if now.review["unreviewed"]:
        yield NextStep("unpushed", text, "review", lists.link("unpushed"))


def _audit_steps(figures: ReportFigures, seed: int, lists: ItemLists) -> Iterator[NextStep]:
    audit, benchmark = figures.audit, figures.audit_input
    groups = audit.groups.values()
    left = remnants(benchmark.items, seed) if audit.assurance != "proven" else []
    if audit.failed:
        found = f"Can be guessed without watching: {', '.join(map(spoken, audit.failed))}."
        if any(group.result == "fail" and not audit_of(group.kind).can_repair for group in groups):
            yield NextStep("guessable", f"{found} Reword what gives the answers away.", "review")
        else:
            text = f"{found} Try a repair of the word cues, then add --apply to store it."
            yield NextStep("guessable", text, "audit --repair repaired.jsonl")
    elif not left and any(g.assurance == "probed" and is_multiple_choice(g.kind) for g in groups):
        text = "Only word probes have tried some items. Have a large model try them blind."
        yield NextStep("guessable", text, "audit --model NAME")
    if left:
        link = lists.add("remnants", "In sets that lost siblings", (item.id for item in left))
        text = "in sets that have lost siblings, which a release leaves out."
        if recipe := left[0].origin.recipe:
            command = command_on("construct", recipe)
            yield NextStep("remnants", f"{text} Top the sets up.", command, link)
        else:
            yield NextStep("remnants", f"{text} Add the siblings.", "add FILE", link)
    faulty = (fault.item for fault in audit.faults[len(benchmark.refused) :])
    link = lists.add("faults", "With a fault", faulty)
    text = "with a fault that the audit found. Edit or drop each."
    yield NextStep("faults", text, "review", link)
    if benchmark.refused:
        text = f"{counted(len(benchmark.refused), 'malformed row')} kept apart, to be corrected."
        yield NextStep("malformed", text, "show --malformed")


def item_findings(figures: ReportFigures, now: Status) -> dict[str, list[str]]:
    """What is said under an item, by its id."""
    found = defaultdict(list)
    for fault in figures.audit.faults[len(figures.audit_input.refused) :]:
        found[fault.item or ""].append(f"{fault.code}: {fault.detail}.")
    for stale in now.out_of_date:
        found[stale.item].append(f"Out of date: {stale.cause}. {stale.remedy}")
    return found
