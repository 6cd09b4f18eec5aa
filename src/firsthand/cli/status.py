"""`status`."""

import math
from typing import TYPE_CHECKING

from firsthand.cli.construct import spending
from firsthand.cli.item_history import show_out_of_date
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
from firsthand.cli.verify import show_verdicts

if TYPE_CHECKING:
    from firsthand.verify import Status
    from firsthand.workspace import Workspace


def status(json: Json = False) -> None:
    """Say where the workspace stands, and what to do next."""
    from firsthand.schemas import DEFAULT_KIND
    from firsthand.verify import status
    from firsthand.verify.next_command import next_command

    with open_workspace() as workspace:
        now, has_crowd = status(workspace), bool(workspace.db.notes("crowd"))
        exposed = _exposure_warnings(workspace)
    say(now.name, style="bold")
    say(_holdings(now))
    if now.kinds.keys() - {DEFAULT_KIND}:
        say(f"Kinds of item: {counted(now.kinds)}")
    if now.malformed:
        say(f"Kept apart: {plural(now.malformed, 'malformed row')}, which `show --malformed` lists")
    say(f"Sources: {', '.join(now.sources) or 'none'}")
    say("Models: " + ", ".join(f"{role} {name}" for role, name in now.models.items()))
    if now.spent.calls:
        say(f"Used: {spending(now.spent)}")
    if now.dropped:
        say(f"Dropped drafts: {counted(now.dropped)}")
    if now.declined:
        say(f'Steps to which the model said "not here": {now.declined:,}')
    if now.scenarios:
        show_verdicts(now.scenarios)
    if now.review["kept"] or (now.items and not now.rounds):
        say(f"Your review: {counted(now.review)}")
    if unsent := counted(now.unsent_questions):
        say(f"Items that annotators have not been sent: {unsent}")
    if now.withdrawn:
        say(f"Withdrawn: {plural(now.withdrawn, 'item')}")
    show_out_of_date(now.out_of_date)
    if now.annotators:
        rows = [
            (
                name if load.state == "active" else f"{name} ({load.state})",
                load.done,
                load.open,
                load.skipped,
                "-" if load.seconds is None else f"{load.seconds:.0f} s",
                _duration(load.hours_left),
            )
            for name, load in now.annotators.items()
        ]
        table(["Annotator", "Done", "Open", "Skipped", "A task takes", "Time left"], rows)
    if now.rounds:
        say(
            f"As of the last pull, after {plural(now.rounds, 'round')}: {now.unassigned:,} to "
            f"assign, {plural(now.votes_saved, 'vote')} saved, "
            f"time left {_duration(now.hours_left)}"
        )
    if now.baseline:
        say(f"Human baseline: {plural(now.baseline, 'blind answer')}")
    elif now.baseline == 0:
        say("Human baseline: no answers yet; `annotate baseline` asks for them, if you want one")
    if now.releases:
        say(f"Releases: {', '.join(now.releases)}")
    if now.videos and not (now.items or unsent):
        say("The recipes of `construct`: questions, dialogue, sound, decision and assist")
    for warning in exposed:
        warn(warning)
    finish(now, command(next_command(now, has_crowd)))


def _holdings(now: "Status") -> str:
    parts = [f"{plural(now.videos, 'video')} ({now.seconds / 60:,.1f} min)"]
    if now.narrated:
        parts.append(f"narration of {plural(now.narrated, 'video')}")
    if now.spare_questions:
        parts.append(plural(now.spare_questions, "source question"))
    if now.utterances:
        parts.append(plural(now.utterances, "utterance"))
    items = now.items + sum(now.unsent_questions.values())
    return ", ".join([*parts, plural(items, "item"), plural(now.votes, "vote")])


def _exposure_warnings(workspace: "Workspace") -> list[str]:
    """Where footage still shows what `blur`, `mask` or `crop` is meant to hide."""
    if not workspace.settings.treatments:
        return []
    from firsthand.annotate.clips import outdated_clips
    from firsthand.errors import FirsthandError
    from firsthand.release.clips import untreated_release_warnings

    try:
        workspace.require_treated_sources()
    except FirsthandError as error:
        return [str(error)]
    warnings = untreated_release_warnings(workspace)
    if workspace.ballots.assigned_items() and outdated_clips(workspace):
        warnings.append(
            "Annotators still get clips that were cut before blur, mask or crop was set. "
            f"Run {command('annotate push')}."
        )
    return warnings


def _duration(hours: float | None) -> str:
    if hours is None:
        return "unknown"
    return f"{hours:,.1f} h" if hours >= 1 else f"{math.ceil(60 * hours)} min"
