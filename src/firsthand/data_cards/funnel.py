"""From drafts to the latest release: how many are left at each stage, and where the rest went."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from firsthand.data_cards.bar_charts import Bar
from firsthand.schemas.manifest import MANIFEST, Manifest
from firsthand.verify import Judged
from firsthand.workspace import Workspace

BEST_FIRST = ("accepted", "corrected", "disputed", "rejected", "pending")


class Latest(NamedTuple):
    """`items` is None if the manifest cannot be read."""

    version: str
    items: int | None


def latest_release(workspace: Workspace) -> Latest | None:
    """The last one made. Versions are free text, so their names say nothing of their order."""
    events = workspace.db.events(kind="released")
    made = {event.details["version"]: number for number, event in enumerate(events)}
    path = max(
        workspace.releases.glob(f"[!.]*/{MANIFEST}"),
        key=lambda path: (made.get(path.parent.name, -1), path.stat().st_mtime_ns),
        default=None,
    )
    if path is None:
        return None
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return Latest(path.parent.name, None)
    return Latest(path.parent.name, sum(split.items for split in manifest.splits.values()))


def funnel(
    workspace: Workspace, judged: Sequence[Judged], withdrawn: int, latest: Latest | None
) -> list[Bar]:
    """Each stage's note accounts for its difference from the stage before."""
    dropped = workspace.items.dropped_drafts()
    kinds = workspace.items.count_kinds()
    stored, unusable = sum(kinds.values()), sum(kinds[k] for k in workspace.items.missing_kinds())
    pushed = workspace.ballots.assigned_items()
    verdicts = Counter[str](e.verdict.name for e in judged if e.votes or e.item.id in pushed)
    asked = {name: verdicts[name] for name in BEST_FIRST}
    kept = {name: asked[name] for name in ("accepted", "corrected")}
    lost = {name: count for name, count in asked.items() if name not in kept}
    questions = stored - unusable - withdrawn - len(judged)
    unasked = {
        "withdrawn": withdrawn,
        "of a kind whose plug-in is missing": unusable,
        f"source question{'' if questions == 1 else 's'} not voted on": questions,
        "not yet pushed": len(judged) - verdicts.total(),
    }
    return [
        Bar("Drafts", {"items": dropped + stored}, "written by models or imported"),
        Bar("Stored", {"items": stored}, _less({"dropped": dropped}) or "none dropped"),
        Bar("In annotation", asked, _less(unasked) or "given to annotators"),
        Bar("Verified", kept, _less(lost) or "accepted or corrected"),
        _released(latest),
    ]


def verdict_bar(label: str, verdicts: Mapping[str, int]) -> Bar:
    parts = {name: verdicts[name] for name in BEST_FIRST}
    return Bar(label, parts, _counted(parts))


def _released(latest: Latest | None) -> Bar:
    if latest is None:
        return Bar("Released", {}, "no release yet")
    if latest.items is None:
        return Bar("Released", {}, f"unknown: the manifest of {latest.version} cannot be read")
    return Bar("Released", {"items": latest.items}, f"in {latest.version}, the latest release")


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _less(counts: Mapping[str, int]) -> str:
    return f"less {_counted(counts)}" if any(counts.values()) else ""
