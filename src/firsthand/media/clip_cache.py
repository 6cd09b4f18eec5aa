"""Clips kept in a workspace, cut once for annotators, models and releases alike."""

from pathlib import Path

from firsthand.media.clips import cut_clip
from firsthand.schemas import digest
from firsthand.schemas.treatment import Treatment, treatment_mark

CLIPS = "clips"
HEARD = "sound"  # measurements and transcripts, each named after its recording
SPAN_DIGITS = 20
"""The length of a clip's name, without the mark that a treatment adds to it."""


def clip_name(
    recording_id: str, start: float, end: float, treatment: Treatment | None = None
) -> str:
    """The file name of a span of a recording. It reveals nothing of either.

    Args:
        recording_id: The recording's id, which is a hash of its content.
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
        treatment: What to blur, mask and crop, such as a recording's `treatment`.
    """
    return (
        f"{digest(recording_id, start, end, length=SPAN_DIGITS)}{treatment_mark([treatment])}.mp4"
    )


def cached_clip(
    media: Path,
    recording_id: str,
    path: Path,
    start: float,
    end: float,
    *,
    muted: bool = False,
    treatment: Treatment | None = None,
) -> Path:
    """The file of a span of a recording, cut now if no earlier call has cut it.

    Args:
        media: The workspace's `media` folder.
        recording_id: The recording's id, which is a hash of its content.
        path: The video file.
        start: Where the span starts, in seconds from the video's first frame.
        end: Where it ends.
        muted: Leave the sound out.
        treatment: What to blur, mask and crop, such as a recording's `treatment`.
    """
    name = clip_name(recording_id, start, end, treatment)
    clip = media / CLIPS / (f"muted-{name}" if muted else name)
    if not clip.exists():
        clip.parent.mkdir(parents=True, exist_ok=True)
        cut_clip(path, start, end, clip, muted=muted, treatment=treatment)
    return clip
