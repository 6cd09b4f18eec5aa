import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.videos import frame_number

from firsthand.media import frame_cache, probe, read_frames
from firsthand.media.frame_cache import FrameCache
from firsthand.models import Footage, request_media
from firsthand.schemas import FirsthandError, Recording


@pytest.fixture
def decoded(monkeypatch):
    calls = []
    counting = lambda *job, **how: calls.append(job) or read_frames(*job, **how)  # noqa: E731
    monkeypatch.setattr(frame_cache, "read_frames", counting)
    return calls


def test_many_items_of_many_clips_at_once_decode_each_clip_once(plain, decoded, monkeypatch):
    monkeypatch.setattr(request_media, "FRAMES", FrameCache())
    recording = Recording(id="r", name="r", path=str(plain), source="", info=probe(plain))
    ways = [{}, {}, {"muted": True}, {"stills": True}, {"shuffle": 1}, {"shuffle": 2}]
    items = [Footage(recording, plain, n / 40, 3, 2, 160, **way) for n in range(70) for way in ways]
    asked = items[:200] + random.Random(0).sample(items, len(items))
    with ThreadPoolExecutor(32) as threads:
        got = list(threads.map(request_media.timed_frames, asked))
    assert list(Counter(decoded).values()) == [1] * 70
    for item, shown in zip(asked, got, strict=True):
        numbers = [int(10 * (item.start + item.seconds * share) + 1e-6) for share in (0.25, 0.75)]
        assert [frame_number(jpeg) for _, jpeg in shown] == numbers[:: -1 if item.shuffle else 1]


def test_the_clip_unused_the_longest_goes_when_memory_is_full(plain, decoded):
    limit = int(2.5 * len(read_frames(plain, [1])[0].jpeg))
    cache = FrameCache(limit)
    for time in (1, 2, 1, 3, 1, 2):
        cache.read("r", plain, [time], 768)
        assert 0 < cache.size <= limit
    assert [times for _, times, *_ in decoded] == [(1,), (2,), (3,), (2,)]


def test_a_failure_is_not_kept(plain, tmp_path):
    cache, late = FrameCache(), tmp_path / "late.mp4"
    with pytest.raises(FirsthandError, match="no such file"):
        cache.read("r", late, [1], 768)
    late.write_bytes(plain.read_bytes())
    assert frame_number(cache.read("r", late, [1], 768)[0].jpeg) == 10
