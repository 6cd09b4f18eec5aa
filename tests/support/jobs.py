"""Jobs for worker processes, which import them by name."""

import os
import signal
import time
from itertools import count

import av
from support.videos import HEIGHT, WIDTH, picture

from firsthand.media import write_video
from firsthand.schemas import FirsthandError


def halve(job, progress):
    if job == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if job == "refuse":
        raise FirsthandError("refused")
    print("a library's chatter")
    return job / 2


_held = []


def hold_memory(_job, progress):
    _held.append(b"x" * 20_000_000)
    time.sleep(0.6)
    return os.getpid()


def duration(path, progress):
    with av.open(path.as_posix()) as video:
        return video.duration


def encode_for_ever(out, progress):
    def pictures():
        for number in count():
            yield picture(number % 100).tobytes()
            time.sleep(0.02)

    write_video(out, pictures(), (WIDTH, HEIGHT), 30)
