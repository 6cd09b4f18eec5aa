"""`export`, `release` and `check`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.output import Json, counted, finish, open_workspace, plural, progress, say, some

if TYPE_CHECKING:
    from firsthand.release import Checked, Released

_LISTED = 20


def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .jsonl, .json or .csv file.")],
    verified: Annotated[
        bool, typer.Option("--verified", help="Only the accepted and corrected items.")
    ] = False,
    json: Json = False,
) -> None:
    """Write the workspace's items as a plain item file."""
    from firsthand.release import export

    with open_workspace() as workspace:
        result = export(workspace, file, verified=verified)
    sets = f" ({plural(result.sets, 'matched set')})" if result.sets else ""
    say(f"Wrote {plural(result.items, 'item')}{sets}, with their answers, to {result.path}")
    some(result.warnings)
    finish(result, f"firsthand audit {shlex.quote(str(file))}")


def release(
    version: Annotated[str, typer.Argument(metavar="VERSION", help="Such as 1.0.0.")],
    allow_failed_audit: Annotated[
        bool, typer.Option("--allow-failed-audit", help="Go on, and say so in the card.")
    ] = False,
    note: Annotated[
        str, typer.Option(metavar="TEXT", help="Why there is a new version, for the card.")
    ] = "",
    json: Json = False,
) -> None:
    """Write the accepted and corrected items as a version."""
    from firsthand.release import release

    with open_workspace() as workspace, progress() as report:
        result = release(
            workspace, version, report, allow_failed_audit=allow_failed_audit, note=note
        )
    show_released(result)
    if "person" not in result.cast_by:
        some(["No person verified this release, and its card says so."])
    finish(result, f"firsthand check {shlex.quote(str(result.path))}")


def show_released(result: "Released") -> None:
    from firsthand.schemas import DEFAULT_KIND

    say(f"Released {plural(result.items, 'item')} ({counted(result.splits)}) in {result.path}")
    if result.kinds.keys() != {DEFAULT_KIND}:
        say(f"By kind: {counted(result.kinds)}.")
    if result.human_answers:
        say(f"The human baseline has {plural(result.human_answers, 'blind answer')}.")
    say("\n".join(result.claims), style="green" if result.assurance == "proven" else "yellow")
    if result.left_out:
        say(f"Left out: {counted(result.left_out)}.")
    if result.remnants:
        named = ", ".join(result.remnants[:_LISTED])
        more = ", and more that --json lists" if result.remnants[_LISTED:] else ""
        say(
            "Remnants are verified items whose sets have lost too many siblings for the proof. "
            f"`construct` tops their sets up. They are: {named}{more}."
        )
    if not result.clips:
        say("It lists clips but holds no footage, as no source is marked `redistribute`.")
    if result.private:
        names = " and ".join(result.withheld)
        say(f"The answers of {names} are withheld. Keep {result.private} private: it has them.")
    if changes := result.changes:
        spoilt = [name for name, split in changes.splits.items() if not split.comparable]
        outcome = f"not comparable in {', '.join(spoilt)}" if spoilt else "comparable"
        say(f"Scores on {changes.old} and on this version are {outcome}.")
    some(result.warnings)


def check(
    folder: Annotated[Path, typer.Argument(metavar="RELEASE_DIR", help="A release's folder.")],
    json: Json = False,
) -> None:
    """Verify a release folder: its files, items, splits and verdicts."""
    from firsthand.release import check
    from firsthand.schemas.rules import MISSING_PLUGIN

    with progress() as report:
        report(f"Checking {folder}")
        result = check(folder)
    show_checked(result)
    then = f"read its card, {folder / 'README.md'}"
    if {fault.code for fault in result.faults} == {MISSING_PLUGIN}:
        then = "install what is missing, and check it again"
    elif not result.ok:
        then = "fetch the release again; to change one, release a new version"
    finish(result, then, code=int(not result.ok))


def show_checked(result: "Checked") -> None:
    some([f"{fault.place}: {fault.detail} ({fault.code})" for fault in result.faults])
    outcome = "passes its check" if result.ok else f"has {plural(len(result.faults), 'fault')}"
    size = f"{plural(result.items, 'item')}, {plural(result.files, 'file')}"
    say(f"{result.name} {result.version} {outcome}: {size}.")
