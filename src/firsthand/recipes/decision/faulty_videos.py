"""Finds and discards the videos that most of their reviewers tagged as faulty."""

from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

from firsthand.construct.captions import span_name
from firsthand.recipes.decision.described_videos import WINDOW
from firsthand.schemas import Item
from firsthand.verify import Judged, judge
from firsthand.workspace import Workspace
from firsthand.workspace.attempts import Attempt, record_attempt, video_attempts


class FaultyVideo(NamedTuple):
    """A discarded video: its attempt, marked so, and its items. A `new` one is not yet stored."""

    attempt: Attempt
    judged: list[Judged]
    new: bool


def is_ours(item: Item) -> bool:
    return item.kind == "decision" and item.origin.recipe == "decision"


def faulty_videos(workspace: Workspace) -> list[FaultyVideo]:
    """Those found now or earlier. A reviewer counts once, however many of its items they saw."""
    videos: defaultdict[tuple[str | None, str], list[Judged]] = defaultdict(list)
    for entry in judge(workspace, "majority"):
        if is_ours(entry.item):
            clip, extra = entry.item.clip, entry.item.extra
            span = span_name(clip.recording or "", clip.start, clip.end or 0)
            videos[clip.recording, "" if "seed" in extra else str(extra.get(WINDOW, span))].append(
                entry
            )
    trail = video_attempts(workspace)
    by_recording, by_span = {a.recording: a for a in trail}, {a.seed: a for a in trail}
    found = []
    for (recording, span), judged in videos.items():
        attempt = by_span.get(span) if span else by_recording.get(recording)
        clip = judged[0].item.clip
        span = span or span_name(recording or "", clip.start, clip.end or 0)
        attempt = attempt or Attempt(seed=span, number=1, recording=recording)
        votes = [vote for entry in judged for vote in entry.votes]
        against = [vote for vote in votes if vote.tags]
        most = 2 * len({v.annotator for v in against}) > len({v.annotator for v in votes})
        if attempt.outcome == "faulty":
            found.append(FaultyVideo(attempt, judged, new=False))
        elif most and any(entry.verdict.name != "pending" for entry in judged):
            tags = tuple(sorted({tag for vote in against for tag in vote.tags}))
            marked = attempt.model_copy(update={"outcome": "faulty", "tags": tags})
            found.append(FaultyVideo(marked, judged, new=True))
    return found


def discard(workspace: Workspace, video: FaultyVideo) -> None:
    """Rejected items stay as they are, so that their votes still count in the card."""
    reason = f"reviewers found its video faulty: {', '.join(video.attempt.tags)}"
    with workspace.db.transaction():
        for entry in video.judged:
            if entry.verdict.name != "rejected":
                workspace.items.set_withdrawn(entry.item.id, reason)
        record_attempt(workspace, video.attempt)


def comments_on(video: FaultyVideo, barred: Set[str]) -> list[str]:
    """What those who tagged it wrote. Words about `barred` footage stay on this machine too."""
    votes = (v for entry in video.judged if entry.item.source not in barred for v in entry.votes)
    said = (vote.comment.strip()[:500] for vote in votes if vote.tags)
    return list(dict.fromkeys(filter(None, said)))[:10]
