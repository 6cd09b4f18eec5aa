"""An edited clip: an opening card, the footage without its cuts, and a prompt at the end."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from firsthand.media.clips import CLIP_FPS, LONGEST_SIDE, Locate, frame_count, pictures_at
from firsthand.media.edited_clip_layout import ClipLayout, kept, reading_frames
from firsthand.media.encoder import write_video
from firsthand.media.geometry import Geometry
from firsthand.media.overlay import Overlay, Size, blank, pasted
from firsthand.media.playback_clock import Player, open_player
from firsthand.media.sound_mixer import SAMPLES_A_FRAME, mixed
from firsthand.media.text_images import lettered
from firsthand.media.text_to_speech import speak
from firsthand.media.viewer import Viewer
from firsthand.schemas import Clip, Edit, FirsthandError, Inset, Progress, quiet
from firsthand.schemas.treatment import TreatmentOf, untreated

# Smaller footage is enlarged, or text on it could not be read.
_LEGIBLE_SIDE = 480
_INSET_SHARE = 0.4
_PAUSE_FRAMES = 6


class _Prompt(NamedTuple):
    frames: int = 0
    draw: Callable[[Iterator[bytes]], Iterator[bytes]] = iter
    voice: NDArray[np.int16] | None = None


def render(
    clip: Clip,
    locate: Locate,
    out: Path,
    progress: Progress = quiet,
    treatment_of: TreatmentOf = untreated,
) -> ClipLayout:
    """Writes the clip as `cut_clip` would, with its edit, and says where each part came to lie."""
    edit = clip.edit or Edit()
    with ExitStack() as stack:

        def opened(shown: Clip | Inset) -> tuple[Player, Viewer, float, float]:
            if not shown.recording:
                raise FirsthandError(f"{shown.video}: not added yet. Run `firsthand add` on it.")
            path = locate(shown.recording)
            player = stack.enter_context(open_player(path))
            if out.exists() and out.samefile(path):
                raise FirsthandError(f"{path.name}: the clip would replace it. Use another name.")
            span = player.span(shown.start, math.inf if shown.end is None else shown.end)
            return player, Viewer(player, treatment_of(shown.recording)), *span

        player, viewer, start, end = opened(clip)
        if not (stretches := kept(start, end, edit.cuts)):
            raise FirsthandError(
                f"{player.name}: nothing is left of {start:g} s to {end:g} s. Cut less of it."
            )
        size = _frame_size(viewer.geometry)
        card = _card(edit, size)
        if edit.mode == "picture" and edit.inset:
            prompt = _inset(*opened(edit.inset)[1:], size)
        else:
            prompt = _worded(edit, size, progress)
        timeline = ClipLayout(reading_frames(edit.card), stretches, prompt.frames)

        footage = pictures_at(viewer, timeline.times(), size)
        before = islice(footage, timeline.frames - timeline.card - timeline.prompt)
        pictures = chain(repeat(card, timeline.card), before, prompt.draw(footage))
        audible = player.audio is not None or prompt.voice is not None
        sound = mixed(player, timeline, prompt.voice) if audible else None
        write_video(out, pictures, size, CLIP_FPS, sound, pixel_format="yuv420p")
    return timeline


def check_text(edit: Edit, width: int, height: int) -> None:
    """Raises what `render` would about the edit's text, on footage of this size."""
    size = _frame_size(Geometry(width, height, False, False, False))
    _card(edit, size)
    if edit.mode == "subtitle" or (edit.mode == "picture" and not edit.inset):
        _worded(edit, size, quiet)


def _card(edit: Edit, size: Size) -> bytes:
    if not edit.card or not edit.card.strip():
        return b""
    panel = lettered(edit.card, "card", size, edit.font)
    centred = _even((size[0] - panel.width) / 2, (size[1] - panel.height) / 2)
    return Overlay(panel, centred, size).over(blank(size))


def _worded(edit: Edit, size: Size, progress: Progress) -> _Prompt:
    if not edit.prompt or not edit.prompt.strip():
        return _Prompt()
    if edit.mode == "speech":
        voice = speak(edit.prompt, edit.voice, progress)
        return _Prompt(math.ceil(len(voice) / SAMPLES_A_FRAME) + _PAUSE_FRAMES, voice=voice)
    panel = lettered(edit.prompt, edit.mode, size, edit.font)
    low = _even((size[0] - panel.width) / 2, size[1] * 0.96 - panel.height)
    overlay = Overlay(panel, low if edit.mode == "subtitle" else _corner(panel.size, size), size)
    return _Prompt(reading_frames(edit.prompt), lambda pictures: map(overlay.over, pictures))


def _inset(viewer: Viewer, start: float, end: float, size: Size) -> _Prompt:
    shape = viewer.geometry.width, viewer.geometry.height
    scale = _INSET_SHARE * min(size[0] / shape[0], size[1] / shape[1])
    small = _even(max(2, shape[0] * scale), max(2, shape[1] * scale))
    mount = Image.new("RGBA", (small[0] + 4, small[1] + 4), "white")
    x, y = _corner(mount.size, size)
    border, frames = Overlay(mount, (x, y), size), max(1, frame_count(start, end))

    def draw(pictures: Iterator[bytes]) -> Iterator[bytes]:
        insets = pictures_at(viewer, (start + n / CLIP_FPS for n in range(frames)), small)
        for picture, inset in zip(pictures, insets, strict=True):
            yield pasted(border.over(picture), size, inset, (x + 2, y + 2), small)

    return _Prompt(frames, draw)


def _frame_size(geometry: Geometry) -> Size:
    scale = _LEGIBLE_SIDE / max(geometry.width, geometry.height)
    if scale <= 1:
        return geometry.fit(LONGEST_SIDE, multiple=2)
    return _even(max(2, round(geometry.width * scale)), max(2, round(geometry.height * scale)))


def _corner(panel: Size, size: Size) -> Size:
    """Where a picture in the picture begins: at the top right."""
    margin = min(size) * 0.03
    return _even(size[0] - panel[0] - margin, margin)


def _even(x: float, y: float) -> Size:
    return int(x) // 2 * 2, int(y) // 2 * 2
