import base64

import pytest

from firsthand.data_cards import embedded_clips
from firsthand.media import CLIPS
from firsthand.media.item_clips import shown_name
from firsthand.schemas import FirsthandError


@pytest.fixture
def cuts(monkeypatch):
    """Every cut gives 75 kB, which is 0.1 MB in the page. The list holds their start times."""
    starts = []

    def cut(media, clip, _locate, **__):
        starts.append(clip.start)
        (media / CLIPS).mkdir(exist_ok=True)
        (media / CLIPS / shown_name(clip)).write_bytes(bytes(75_000))

    monkeypatch.setattr(embedded_clips, "shown_clip", cut)
    return starts


def with_clip(shown):
    return {id_ for id_, listed in shown.items.items() if "clip" in listed}


def test_a_shared_clip_is_embedded_once(workspace, put, written):
    put("one")
    put("two")
    shown = written(clip_mb=1)
    (clip,) = (workspace.media / CLIPS).iterdir()
    encoded = base64.b64encode(clip.read_bytes()).decode()
    assert shown.html.count(encoded) == 1
    assert (with_clip(shown), shown.result.clip_bytes) == ({"one", "two"}, len(encoded))


def test_the_budget_goes_to_each_scenario_and_then_to_doubted_items(put, written, cuts):
    for n in range(10):
        put(f"calm{n}", [0, 0, 0], start=n / 10)
    put("disputed", [0, 1, 2], start=2)
    put("suspect", [0, 0, 1], start=2.1)
    put("other", [0, 0, 0], start=2.2, scenario="y")
    put("another", [0, 0, 0], start=2.3, scenario="y")
    shown = written(clip_mb=0.35)
    assert with_clip(shown) == set(list(shown.items)[:3]) == {"suspect", "disputed", "other"}
    assert shown.result.clip_bytes == 300_000
    assert "No clip for 11 items: the size budget" in shown.text
    assert len(cuts) == 6  # it gives up after three that do not fit


@pytest.mark.parametrize(("budget", "reason"), [(0, "not-wanted"), (0.001, "over-budget")])
def test_nothing_is_cut_that_has_no_chance(put, written, cuts, budget, reason):
    put("one")
    assert (written(budget).result.without_clip, cuts) == ({reason: 1}, [])


@pytest.mark.parametrize(("source", "left"), [("films", set()), ("home", {"elsewhere"})])
def test_local_only_footage_is_never_embedded(workspace, put, written, cuts, source, left):
    put("private", source="home")
    put("same-film")
    put("elsewhere", video="b.mp4")
    assert len(with_clip(written(clip_mb=1))) == 3  # and so their clips are in the cache
    workspace.set("sources", source, "local_only", value=True)
    shown = written(clip_mb=1)
    assert with_clip(shown) == left
    assert shown.html.count('id="clip-') == len(left)
    assert shown.items["private"]["absent"] == "local-only"


def test_a_misspelt_local_only_source_is_warned_of(workspace, put, written, cuts):
    put("one")
    workspace.set("sources", "flims", "local_only", value=True)
    (warning,) = written(clip_mb=1).result.warnings
    assert "'flims'" in warning


def test_lost_footage_is_explained_and_a_cut_clip_outlives_it(put, written, footage, cuts):
    put("cut")
    written(clip_mb=1)
    put("moved", start=1)
    put("never-added", video="z.mp4")
    (footage / "a.mp4").unlink()
    shown = written(clip_mb=1)
    assert with_clip(shown) == {"cut"}
    assert shown.result.without_clip == {"missing": 1, "not-added": 1}


def test_a_failed_cut_does_not_fail_the_report(put, written, monkeypatch):
    def fail(*_, **__):
        raise FirsthandError("damaged")

    monkeypatch.setattr(embedded_clips, "shown_clip", fail)
    put("one")
    assert written(clip_mb=1).result.without_clip == {"unreadable": 1}


def test_disputed_items_and_their_siblings_come_before_all_others(put, written, cuts):
    put("suspect", [0, 0, 1])
    put("other", [0, 0, 0], start=0.1, scenario="y")
    put("sibling", [1, 1, 1], start=0.2, answer=1, set="s")
    put("disputed", [0, 1, 2], start=0.3, set="s")
    put("disputed too", [0, 1, 2], start=0.4)
    assert with_clip(written(clip_mb=0.25)) == {"disputed", "disputed too"}
    assert with_clip(written(clip_mb=0.35)) == {"disputed", "disputed too", "sibling"}
    assert "1 disputed item. firsthand report --clip-mb 0.6" in written(clip_mb=0.15).text
