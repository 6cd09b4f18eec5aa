"""`diff`, `upload`, and `withdraw --recording`."""

from typing import Annotated

import typer

from firsthand.cli.output import (
    Json,
    command,
    finish,
    open_workspace,
    options,
    plural,
    progress,
    say,
    some,
    table,
)

_MOST_LINES = 50
_COMPARES = {True: "yes", False: "no", None: "unknown"}
_VERDICTS = {
    True: "Scores stay comparable.",
    False: "Scores are not comparable where a split changed. Evaluate on the new version.",
    None: "Whether scores stay comparable depends on withheld answers. Compare the private twins.",
}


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


def withdraw_recording(given: str, reason: str, undo: bool) -> None:
    from firsthand.release import withdraw_recording

    with open_workspace() as workspace:
        done = withdraw_recording(workspace, given, reason=reason, undo=undo)
    about = f"{done.name} ({done.recording[:12]}), with {plural(len(done.items), 'item')}"
    if undo:
        say(f"Restored {about}.")
    else:
        say(f"Withdrew {about}. Deleted {plural(done.clips_deleted, 'cut clip')} from media/.")
        if done.versions:
            say("These versions hold it, and are unchanged. Take down any that you published.")
            rows = [
                (v.version, v.items, "bundled" if v.footage else "listed") for v in done.versions
            ]
            table(["Version", "Items", "Footage"], rows)
        else:
            say("No version in releases/ holds it.")
    some(done.warnings)
    finish(done, command("annotate push"))
