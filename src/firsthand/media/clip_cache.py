"""Clips kept in a workspace, cut once for annotators, models and releases alike."""

from pathlib import Path

from firsthand.media.clips import cut_clip
from firsthand.schemas import digest

CLIPS = "clips"
HEARD = "sound"  # measurements and transcripts, each named after its recording


def clip_name(recording_id: str, start: float, end: float) -> str:
    """The file name of a span of a recording. It reveals nothing of either.

    Args:
        recording_id: The recording's id, which is a hash of its content.
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
    """
    return f"{digest(recording_id, start, end, length=20)}.mp4"


def cached_clip(
    media: Path, recording_id: str, path: Path, start: float, end: float, *, muted: bool = False
) -> Path:
    """The file of a span of a recording, cut now if no earlier call has cut it.

    Args:
        media: The workspace's `media` folder.
        recording_id: The recording's id, which is a hash of its content.
        path: The video file.
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
        muted: Leave the sound out.
    """
    clip = media / CLIPS / (("muted-" if muted else "") + clip_name(recording_id, start, end))
    if not clip.exists():
        clip.parent.mkdir(parents=True, exist_ok=True)
        cut_clip(path, start, end, clip, muted=muted)
    return clip
