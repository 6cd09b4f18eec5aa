"""An item's clip as people and models get it: cut from its recording, or rendered from its edit."""

from pathlib import Path

from firsthand.media.clip_cache import CLIPS, SPAN_DIGITS, clip_name
from firsthand.media.clips import Locate, cut_clip
from firsthand.schemas import Clip, Progress, digest, quiet
from firsthand.schemas.treatment import TreatmentOf, treatment_mark, untreated


def shown_name(clip: Clip, treatment_of: TreatmentOf = untreated) -> str:
    """The file name of a linked clip. It depends on all that the clip shows, and nothing else.

    Args:
        clip: The clip, which must be linked to a recording.
        treatment_of: Gives a recording's treatment. Pass `workspace.footage.treatment`.
    """
    span = str(clip.recording), clip.start, clip.end or 0.0
    if not clip.edit:
        return clip_name(*span, treatment_of(span[0]))
    edit = clip.edit.model_dump(exclude={"inset": {"video"}}, exclude_defaults=True)
    mark = treatment_mark(map(treatment_of, clip.recordings))
    return f"{digest(*span, edit, length=SPAN_DIGITS)}{mark}.mp4"


def write_clip(
    clip: Clip,
    locate: Locate,
    out: Path,
    progress: Progress = quiet,
    treatment_of: TreatmentOf = untreated,
) -> None:
    """Write a clip as people and models see it: cut from its recording, or rendered if edited.

    Args:
        clip: The clip, which must be linked to a recording.
        locate: Gives the file of a recording's id.
        out: The MP4 file to write.
        progress: Receives lines that say how far the work has come.
        treatment_of: Gives a recording's treatment. Pass `workspace.footage.treatment`.
    """
    if clip.edit:
        from firsthand.media.edited_clips import render

        render(clip, locate, out, progress, treatment_of)
    else:
        id_ = str(clip.recording)
        cut_clip(locate(id_), clip.start, clip.end or 0.0, out, treatment=treatment_of(id_))


def shown_clip(
    media: Path,
    clip: Clip,
    locate: Locate,
    progress: Progress = quiet,
    treatment_of: TreatmentOf = untreated,
) -> Path:
    """The clip's file in a workspace's `media` folder, made if it is not there yet.

    Args:
        media: The workspace's `media` folder.
        clip: The clip, which must be linked to a recording.
        locate: Gives the file of a recording's id.
        progress: Receives lines that say how far the work has come.
        treatment_of: Gives a recording's treatment. Pass `workspace.footage.treatment`.
    """
    out = media / CLIPS / shown_name(clip, treatment_of)
    if not out.exists():
        write_clip(clip, locate, out, progress, treatment_of)
    return out
