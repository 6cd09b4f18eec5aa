"""Clips over HTTP: ranges, spans, reasons, and the order of cutting."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from support.records import episode_item, row, write_rows
from support.reviewing import reviewing
from support.videos import frame_numbers

from firsthand.media.item_clips import shown_clip
from firsthand.sources import add


@pytest.fixture
def tab(workspace, footage):
    rows = [row(name, video=f"{name}.mp4", start=1, end=2) for name in "abcd"]
    add(workspace, [write_rows(footage / "q.jsonl", [*rows, row("z", video="absent.mp4")])])
    with reviewing(workspace) as opened:
        yield opened


def test_a_clip_is_the_cached_one_and_comes_in_ranges(workspace, tab):
    workspace.set("sources", "footage", "local_only", value=True)
    address = tab.item("a")["clip"]
    part = tab.get(address, headers={"Range": "bytes=10-19"})
    (cut,) = (workspace.media / "clips").iterdir()
    assert cut == shown_clip(workspace.media, workspace.items.find("a").clip, None)
    whole = cut.read_bytes()
    assert (part.status_code, part.content) == (206, whole[10:20])
    assert part.headers["content-range"] == f"bytes 10-19/{len(whole)}"
    assert tab.get(address).content == whole
    assert tab.get(address, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416
    tab.act("edit", "a", changes={"end": 3}).raise_for_status()
    assert tab.item("a")["clip"] != address


def test_turns_and_the_seconds_around_a_span(workspace, tab, tmp_path):
    def frames(address):
        (tmp_path / "got.mp4").write_bytes(tab.get(address).raise_for_status().content)
        return frame_numbers(tmp_path / "got.mp4")

    workspace.items.put(episode_item(clip=workspace.items.find("a").clip))
    turns = [frames(turn["clip"]) for turn in tab.item("e1")["turns"]]
    assert frames("clip?id=a&start=-2&end=9") == turns[0] + turns[1]
    for query, status in [("start=3&end=1", 400), ("start=nan", 400), ("turn=1", 404)]:
        assert tab.get(f"clip?id=a&{query}").status_code == status


def test_it_says_why_there_is_no_clip(workspace, tab, footage):
    assert tab.item("z")["absent"] == "not-added"
    (footage / "a.mp4").rename(footage / "away")
    said = tab.get("clip?id=a").json()["error"]
    assert said == "No clip: the footage has moved or changed since it was added."
    (footage / "away").rename(footage / "a.mp4")
    assert tab.get("clip?id=a").status_code == 200
    workspace.footage.set_withdrawn(workspace.items.find("a").clip.recording, "no consent")
    assert tab.get("clip?id=a").json()["error"] == "No clip: its recording is withdrawn."
    assert tab.get("clip", params={"id": str(footage / "b.mp4")}).status_code == 404


def test_cutting_ahead_delays_neither_text_nor_the_clip_in_view(workspace, tab, monkeypatch):
    begun, go_on = [], Event()

    def held_up(media, clip, locate, treatment_of):
        begun.append(clip.video)
        if clip.video == "c.mp4":
            go_on.wait(30)
        return shown_clip(media, clip, locate, treatment_of=treatment_of)

    def until_begun(count):
        deadline = time.monotonic() + 30
        while len(begun) < count and time.monotonic() < deadline:
            time.sleep(0.01)

    monkeypatch.setattr("firsthand.review.server_clips.shown_clip", held_up)
    tab.post("api/prefetch", json={"ids": ["z", "c", "b"]}).raise_for_status()
    until_begun(1)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(tab.get, "clip?id=c")
        assert len(tab.ids()) == 5
        assert tab.get("clip?id=a").status_code == 200
        tab.post("api/prefetch", json={"ids": ["c", "d"]})
        go_on.set()
        assert waiting.result().status_code == 200
    until_begun(3)
    assert tab.get("clip?id=d").status_code == 200
    assert begun == ["c.mp4", "a.mp4", "d.mp4"]
