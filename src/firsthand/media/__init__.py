"""Reading, cutting and rendering footage. Every time is in seconds from a file's first picture."""

from firsthand.media.clip_cache import CLIPS, cached_clip, clip_name
from firsthand.media.clips import CLIP_FPS, cut_clip
from firsthand.media.container import VIDEO_SUFFIXES
from firsthand.media.encoder import SOUND_RATE, write_video
from firsthand.media.frames import Frame, frame_times, read_frames
from firsthand.media.item_clips import shown_clip, shown_name, write_clip
from firsthand.media.sound import read_wav
from firsthand.media.video_info import probe

__all__ = [
    "CLIPS",
    "CLIP_FPS",
    "SOUND_RATE",
    "VIDEO_SUFFIXES",
    "Frame",
    "cached_clip",
    "clip_name",
    "cut_clip",
    "frame_times",
    "probe",
    "read_frames",
    "read_wav",
    "shown_clip",
    "shown_name",
    "write_clip",
    "write_video",
]
