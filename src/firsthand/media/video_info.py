"""What a video file holds, and whether it can be used."""

from itertools import islice
from pathlib import Path

from firsthand.media.playback_clock import MAX_HOURS, Player, open_player
from firsthand.media.tone_mapping import is_hdr
from firsthand.schemas import FirsthandError, VideoInfo


def probe(path: Path) -> VideoInfo:
    """Describes the file as a viewer sees it, or refuses it. Only its first frames are decoded.

    Args:
        path: The video file.
    """
    with open_player(path) as player:
        if _count_frames(player, limit=2) < 2:
            raise FirsthandError(f"{path.name}: a still image, not a video. Use a recording.")
        if player.duration > MAX_HOURS * 3600:
            raise FirsthandError(
                f"{path.name}: {player.duration / 3600:.1f} hours is over the limit of "
                f"{MAX_HOURS}. Split it into shorter files."
            )
        if player.duration <= 0:
            raise FirsthandError(
                f"{path.name}: its timestamps run backwards. Export it again as an MP4 video."
            )
        return VideoInfo(
            duration=player.duration,
            width=player.geometry.width,
            height=player.geometry.height,
            fps=round(_average_rate(player), 3),
            has_audio=player.audio is not None,
            hdr=is_hdr(player.first_frame),
        )


def has_hdr(path: Path) -> bool:
    with open_player(path) as player:
        return is_hdr(player.first_frame)


def _average_rate(player: Player) -> float:
    # Only MP4 indexes every frame. Other headers give a nominal rate, whatever was recorded.
    if "mp4" in player.container.format.name and player.video.average_rate:
        return float(player.video.average_rate)
    return _count_frames(player) / player.duration


def _count_frames(player: Player, limit: int | None = None) -> int:
    if player.container.format.name.endswith("_pipe"):  # An image, in which one cannot seek.
        return 1
    next(player.rewind(0))
    packets = (packet for packet in player.container.demux(player.video) if packet.size)
    return sum(1 for _ in islice(packets, limit))
