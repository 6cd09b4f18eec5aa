"""Counts and sides in matched sets."""

import pytest
from support.records import cast
from support.sounds import LEFT, RIGHT, Track

from firsthand.audit import audit, from_workspace
from firsthand.construct import construct, preview
from firsthand.recipes.sound import Sound
from firsthand.schemas import sets_of
from firsthand.sources import add
from firsthand.verify import current_items

BURSTS = [
    (2, LEFT),
    (3, RIGHT),
    (4, LEFT),
    (5, RIGHT),
    (2, RIGHT),
    (3, LEFT),
    (4, RIGHT),
    (5, LEFT),
]
MEASURED = Sound(["counting", "spatial_location"])


@pytest.fixture(scope="module")
def knocks(tmp_path_factory):
    """A burst of knocks every six seconds."""
    track = Track(6 * len(BURSTS))
    for n, (count, side) in enumerate(BURSTS):
        track.knocks([6 * n + 2 + 0.3 * k for k in range(count)], side)
    return track.video(tmp_path_factory.mktemp("knocks") / "knocks.mkv")


@pytest.fixture
def bench(hosted, knocks):
    workspace = hosted()
    workspace.set("sound", "per_task", value=4)
    add(workspace, [knocks])
    return workspace


def heard(item):
    knocks = [
        side
        for n, (count, side) in enumerate(BURSTS)
        for k in range(count)
        if item.clip.start <= 6 * n + 2 + 0.3 * k < item.clip.end
    ]
    if item.task == "counting":
        return ["One.", "Two.", "Three.", "Four.", "Five."][len(knocks) - 1]
    (side,) = set(knocks)
    return "From the left." if side == LEFT else "From the right."


def test_one_question_stands_over_equal_clips_with_true_and_different_answers(bench, service):
    foreseen, result = preview(bench, MEASURED), construct(bench, MEASURED)
    assert result.made == {"counting": 4, "spatial_location": 4}
    assert (foreseen.items, foreseen.calls, service.calls) == (8, 0, [])
    items = bench.items.all()
    assert [item.answer for item in items] == list(map(heard, items))
    assert {round(item.clip.end - item.clip.start, 3) for item in items} == {5}
    assert all(len({i.answer for i in own}) == len(own) for own in sets_of(items).values())
    groups = audit(from_workspace(bench)).groups
    assert [(groups[task].assurance, groups[task].ceiling) for task in MEASURED.tasks] == [
        *(("proven", 0.25), ("proven", 0.5))
    ]
    assert construct(bench, MEASURED).made == {}


def test_a_rejected_count_is_asked_of_another_clip(bench):
    construct(bench, Sound(["counting"]), limit=1)
    lost, *rest = bench.items.all()
    cast(bench, lost, ["right"] * 3, fits=False)
    elsewhere = construct(bench, Sound(["counting"]), limit=1, end=1)
    assert (elsewhere.made, "sibling" in " ".join(elsewhere.notes)) == ({}, False)
    construct(bench, Sound(["counting"]), limit=1)
    (siblings,) = sets_of(current_items(bench)).values()
    assert (siblings[:3], heard(siblings[3])) == (rest, lost.answer)


def test_one_short_clip_is_asked_unmatched_and_says_so(hosted, tmp_path):
    workspace = hosted()
    workspace.set("model", workspace.settings.models.writer, "small", value=True)
    workspace.set("construct", "tries", value=1)
    add(workspace, [Track(5).knocks([1, 1.3]).video(tmp_path / "one.mkv")])
    result = construct(workspace, Sound(["counting"]))
    assert "Unmatched: counting" in result.notes[-1]
    assert [item.set for item in workspace.items.all()] == [None]
