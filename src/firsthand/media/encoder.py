"""Writing a video that every browser plays."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import imageio_ffmpeg
from filelock import FileLock

from firsthand.schemas import FirsthandError

SOUND_RATE = 48_000
_SCRATCH = ".encoding-"

# x264's output depends on its thread count, which by default follows the number of cores.
_OUTPUT = (
    "-c:v libx264 -preset veryfast -crf 23 -threads 4 -c:a aac -b:a 128k "
    "-vf scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,"
    "setparams=color_primaries=bt709:color_trc=bt709 "
    "-fflags +bitexact -flags +bitexact -movflags +faststart -f mp4"
)


def write_video(
    out: Path,
    pictures: Iterable[bytes],
    size: tuple[int, int],
    fps: int,
    sound: Iterable[bytes] | None = None,
    pixel_format: str = "rgb24",
) -> None:
    """Encode raw pictures as an H.264 and AAC MP4: reproducibly, and whole or not at all.

    Args:
        out: The MP4 file to write.
        pictures: The raw bytes of each frame.
        size: Width and height in pixels.
        fps: Frames a second.
        sound: 16-bit stereo samples at `SOUND_RATE`. They are read to their end before the first
            picture is.
        pixel_format: `rgb24`, or `yuv420p` in limited-range BT.709.
    """
    inputs = f"-f rawvideo -pixel_format {pixel_format} -video_size {size[0]}x{size[1]} "
    if pixel_format == "yuv420p":
        inputs += "-colorspace bt709 -color_range tv "
    inputs += f"-framerate {fps} -i pipe:0"
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        # ffmpeg works in this folder under fixed names, so it never has a user's name to parse.
        with _scratch(out.parent) as folder:
            if sound is not None:
                with (folder / "sound").open("wb") as file:
                    file.writelines(sound)
                inputs += f" -f s16le -ar {SOUND_RATE} -ac 2 -i sound"
            if cause := _run_ffmpeg(f"{inputs} {_OUTPUT} video".split(), pictures, folder):
                raise FirsthandError(
                    f"{out.name}: ffmpeg failed ({cause}). Check that the disk has free space."
                )
            (folder / "video").replace(out)
    except OSError as error:
        raise FirsthandError(
            f"{out.name}: cannot be written ({error.strerror}). "
            f"Check that {out.parent} is a writable folder with free space."
        ) from error


def sweep(parent: Path) -> None:
    """Removes the folders of encoders that were killed. One that is at work holds its lock."""
    for log in list(parent.glob(f"{_SCRATCH}*/log")):
        with suppress(OSError):
            with FileLock(log.with_name("lock"), timeout=0):
                pass
            shutil.rmtree(log.parent)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    with (
        tempfile.TemporaryDirectory(dir=parent, prefix=_SCRATCH) as name,
        FileLock(Path(name, "lock")),
    ):
        Path(name, "log").touch()  # only now may `sweep` try the lock
        yield Path(name)


def _run_ffmpeg(arguments: list[str], pictures: Iterable[bytes], folder: Path) -> str | None:
    """Feeds ffmpeg the pictures, and returns the cause if it fails."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *arguments]
    # The log goes to a file, because a full pipe would stop ffmpeg from reading.
    with (folder / "log").open("w+", errors="replace") as log:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stderr=log)
        assert process.stdin is not None
        try:
            with suppress(BrokenPipeError), process.stdin as pipe:  # The log says why it broke.
                pipe.writelines(pictures)
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
        if process.returncode == 0:
            return None
        log.seek(0)
        return log.readline().strip() or f"exit status {process.returncode}"
