"""An item's clip as people and models get it: cut from its recording, or rendered from its edit."""

from pathlib import Path

from firsthand.media.clip_cache import CLIPS, clip_name
from firsthand.media.clips import Locate, cut_clip
from firsthand.schemas import Clip, Progress, digest, quiet


def shown_name(clip: Clip) -> str:
    """The file name of a linked clip. It depends on all that the clip shows, and nothing else.

    Args:
        clip: The clip, which must be linked to a recording.
    """
    span = str(clip.recording), clip.start, clip.end or 0.0
    if not clip.edit:
        return clip_name(*span)
    edit = clip.edit.model_dump(exclude={"inset": {"video"}}, exclude_defaults=True)
    return f"{digest(*span, edit, length=20)}.mp4"


def write_clip(clip: Clip, locate: Locate, out: Path, progress: Progress = quiet) -> None:
    """Write a clip as people and models see it: cut from its recording, or rendered if edited.

    Args:
        clip: The clip, which must be linked to a recording.
        locate: Gives the file of a recording's id.
        out: The MP4 file to write.
        progress: Receives lines that say how far the work has come.
    """
    if clip.edit:
        from firsthand.media.edited_clips import render

        render(clip, locate, out, progress)
    else:
        cut_clip(locate(str(clip.recording)), clip.start, clip.end or 0.0, out)


def shown_clip(media: Path, clip: Clip, locate: Locate, progress: Progress = quiet) -> Path:
    """The clip's file in a workspace's `media` folder, made if it is not there yet.

    Args:
        media: The workspace's `media` folder.
        clip: The clip, which must be linked to a recording.
        locate: Gives the file of a recording's id.
        progress: Receives lines that say how far the work has come.
    """
    out = media / CLIPS / shown_name(clip)
    if not out.exists():
        write_clip(clip, locate, out, progress)
    return out
