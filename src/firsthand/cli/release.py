"""`export`, `release`, `check`, `clips`, `diff` and `upload`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli.output import (
    Json,
    counted,
    finish,
    open_workspace,
    options,
    plural,
    progress,
    say,
    some,
    table,
)

if TYPE_CHECKING:
    from firsthand.release import Checked, Released

_LISTED = 20
_MOST_LINES = 50
_COMPARES = {True: "yes", False: "no", None: "unknown"}
_VERDICTS = {
    True: "Scores stay comparable.",
    False: "Scores are not comparable where a split changed. Evaluate on the new version.",
    None: "Whether scores stay comparable depends on withheld answers. Compare the private twins.",
}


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
    reveal_withheld: Annotated[
        bool, typer.Option("--reveal-withheld", help="Publish answers that were withheld before.")
    ] = False,
) -> None:
    """Write the accepted and corrected items as a version."""
    from firsthand.release import release

    with open_workspace() as workspace, progress() as report:
        result = release(
            workspace,
            version,
            report,
            allow_failed_audit=allow_failed_audit,
            note=note,
            reveal_withheld=reveal_withheld,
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
    from firsthand.schemas.item_rules import MISSING_PLUGIN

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
    found = [*result.faults, *result.warnings]
    some([f"{fault.place}: {fault.detail} ({fault.code})" for fault in found])
    outcome = "passes its check" if result.ok else f"has {plural(len(result.faults), 'fault')}"
    size = f"{plural(result.items, 'item')}, {plural(result.files, 'file')}"
    say(f"{result.name} {result.version} {outcome}: {size}.")


def clips(
    folder: Annotated[Path, typer.Argument(metavar="RELEASE_DIR", help="A release's folder.")],
    videos: Annotated[
        Path, typer.Option("--videos", metavar="DIR", help="Your copy of the original recordings.")
    ],
    json: Json = False,
) -> None:
    """Cut a release's clips from your own copy of the footage."""
    from firsthand.release import cut_clips
    from firsthand.workspace.folder import SETTINGS_FILE, Workspace

    workers = None
    if (options.folder / SETTINGS_FILE).is_file():  # most who run this have no workspace
        with Workspace(options.folder) as workspace:
            workers = workspace.settings.workers
    with progress() as report:
        result = cut_clips(folder, videos, report, workers)
    some([f"{fault.place}: {fault.detail} ({fault.code})" for fault in result.faults])
    ready = {"bundled": result.bundled, "cut and checked": result.cut, "cut before": result.kept}
    detail = f" ({counted(ready)})" if any(ready.values()) else ""
    say(f"Ready: {sum(ready.values()):,} of {plural(result.clips, 'clip')}{detail}.")
    if result.cut or result.kept:
        say(f"Yours are in {result.path}. They are no part of the release: do not pass them on.")
    place = shlex.quote(str(folder))
    then = f"evaluate a model, as {folder / 'README.md'} shows under Loading"
    if not result.ok:
        then = f"firsthand clips {place} --videos DIR, with a folder that holds the rest"
    finish(result, then, code=int(not result.ok))


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A version, or a release's folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same.")],
    json: Json = False,
) -> None:
    """List what changed between two releases. Says if scores stay comparable."""
    from firsthand.release import diff, find_release

    found = diff(*(find_release(name, options.folder, answers=True) for name in (old, new)))
    say(f"From {found.old} to {found.new}:", style="bold")
    for kind in ("added", "removed", "reworded", "reanswered", "moved", "relabelled"):
        ids = getattr(found, kind)
        say(f"{kind.replace('rea', 're-a').capitalize()}: {len(ids):,}")
        for id_ in ids[:_MOST_LINES]:
            detail = found.details.get(id_, {}).get(kind)
            say(f"  {id_}: {detail}" if detail else f"  {id_}")
        if len(ids) > _MOST_LINES:
            say(f"  ... and {len(ids) - _MOST_LINES:,} more, which --json lists.")
    table(
        ["Split", "Before", "Now", "Unchanged", "Comparable", "Why"],
        [
            (name, s.old, s.new, s.unchanged, _COMPARES[s.comparable], s.reason)
            for name, s in found.splits.items()
        ],
    )
    say(_VERDICTS[found.comparable])
    if found.reordered:
        say(
            f"The options of {plural(len(found.reordered), 'item')} are in another order, so "
            "score replies against the version that they were made on."
        )
    finish(found, f"read the card of {found.new}")


def upload(
    version: Annotated[
        str, typer.Argument(metavar="VERSION_OR_DIR", help="A version, or a release's folder.")
    ],
    repository: Annotated[str, typer.Argument(metavar="REPO_ID", help="As owner/name.")],
    public: Annotated[
        bool, typer.Option("--public", help="Make a new repository public, or use one that is.")
    ] = False,
    json: Json = False,
) -> None:
    """Put a release on the Hugging Face Hub. The token is read from HF_TOKEN."""
    from firsthand.release import find_release, upload
    from firsthand.workspace import SETTINGS_FILE, Workspace

    folder, withdrawn = find_release(version, options.folder), set[str]()
    # The workspace that we are in, and the one that the folder lies in.
    for root in {options.folder.resolve(), folder.resolve().parent.parent}:
        if (root / SETTINGS_FILE).is_file():
            with Workspace(root) as workspace:
                withdrawn.update(workspace.footage.withdrawn())
    with progress() as report:
        sent = upload(folder, repository, public=public, withdrawn=withdrawn, progress=report)
    seen = "private" if sent.private else "public"
    say(f"Uploaded {plural(sent.files, 'file')} to {sent.repository} ({seen}), tagged {sent.tag}.")
    if sent.removed:
        say(f"Removed {plural(len(sent.removed), 'earlier file')}. The history still has them.")
    if public and sent.private:
        some(["The repository existed, and stays private. Make it public in its settings."])
    finish(sent, f"open {sent.url}")
