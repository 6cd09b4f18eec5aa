"""Clips kept in a workspace, cut once for annotators, models and releases alike."""

from pathlib import Path

from firsthand.media.clips import cut_clip
from firsthand.schemas import digest

CLIPS = "clips"
HEARD = "sound"  # measurements and transcripts, each named after its recording


def clip_name(recording_id: str, start: float, end: float) -> str:
    return f"{digest(recording_id, start, end, length=20)}.mp4"


def cached_clip(
    media: Path, recording_id: str, path: Path, start: float, end: float, *, muted: bool = False
) -> Path:
    clip = media / CLIPS / ("muted-" * muted + clip_name(recording_id, start, end))
    if not clip.exists():
        clip.parent.mkdir(parents=True, exist_ok=True)
        cut_clip(path, start, end, clip, muted=muted)
    return clip
