"""Decision items in sets: one dialogue over a clip that needs help, and one that does not."""

import re
from itertools import cycle

import pytest
from support.decisions import SEEDS, answer
from support.dry_runs import harmless_preview
from support.records import cast
from support.videos import make_video

from firsthand.audit import audit, from_workspace
from firsthand.construct import construct
from firsthand.recipes.decision import Decision
from firsthand.schemas import sets_of
from firsthand.sources import add, edit
from firsthand.verify import current_items


@pytest.fixture
def bench(hosted, service):
    things = cycle(["mallet", "whisk", "ladder", "kettle", "spade"])

    def reply(call):
        thing = next(things) if {"thing", "things"} & set(call.schema["properties"]) else None
        held = re.search("mallet|whisk|ladder|kettle|spade|$", call.text)[0]
        return answer(
            call, thing=thing, things=[thing], clashing=f"The {held} is kept for the silver."
        )

    service.default = reply
    workspace = hosted(concurrency=1)
    workspace.set("decision", "seconds", value=4)
    return workspace


def film(workspace, folder, lengths=(4,)):
    scripts = sorted((workspace.root / "scripts").glob("*.txt"))
    for (shade, script), seconds in zip(enumerate(scripts), cycle(lengths)):
        if not (video := folder / f"{script.stem}.mp4").exists():
            add(workspace, [make_video(video, seconds, 7 * len(scripts) + shade, audio=False)])


@pytest.fixture
def filmed(bench, tmp_path):
    (tmp_path / "seeds.csv").write_text(SEEDS)
    construct(bench, Decision(tmp_path / "seeds.csv"))
    film(bench, tmp_path, lengths=(4, 4.5))
    return bench


def assert_paired(workspace):
    items = current_items(workspace)
    for first, second in sets_of(items).values():
        assert {first.answer, second.answer} == {"speak", "quiet"}
        assert (first.dialogue, first.clip != second.clip) == (second.dialogue, True)
        assert first.clip.end - first.clip.start == pytest.approx(
            second.clip.end - second.clip.start
        )
    group = audit(from_workspace(workspace)).groups["all"]
    assert (group.assurance, group.ceiling) == ("proven", 0.5)
    return items


def test_each_dialogue_is_written_once_for_two_equally_long_clips(filmed, service):
    foreseen, result = harmless_preview(filmed, service, "decision"), construct(filmed, "decision")
    assert (foreseen.items, foreseen.calls) == (result.total, result.spent.calls) == (16, 24)
    assert "text_grounded" not in result.made and len(result.made) == 5
    for siblings in sets_of(assert_paired(filmed)).values():
        if siblings[0].extra["talk"] != "rule":
            assert len({item.clip.video.split("-")[0] for item in siblings}) == 1  # one scene
    assert construct(filmed, "decision").made == {}


def test_the_limit_rounds_up_to_a_pair(filmed):
    assert construct(filmed, "decision", limit=3).total == len(assert_paired(filmed)) == 4


@pytest.mark.parametrize("lost", ["speak", "quiet"])
def test_a_rejected_sibling_gets_another_clip(filmed, lost):
    construct(filmed, "decision")
    items = filmed.items.all()
    cast(
        filmed,
        next(i for i in items if (i.extra["talk"], i.answer) == ("elsewhere", lost)),
        fits=False,
    )
    result = construct(filmed, "decision", limit=1)
    assert (result.total, result.spent.calls, len(assert_paired(filmed))) == (16, 0, 16)


def test_a_top_up_takes_the_edited_question_and_overwrites_nothing(filmed):
    construct(filmed, "decision")
    speaking = next(i for i in filmed.items.all() if i.scenario == "video_grounded_off_topic")
    edit(filmed, speaking.id, question="Speak up now?")
    cast(filmed, filmed.items.siblings(filmed.items.find(speaking.id))[0], fits=False)
    before = filmed.items.all()
    for _ in range(2):
        construct(filmed, "decision", limit=1)
    *same, new = filmed.items.all()
    assert (same, new.question) == (before, "Speak up now?")


def test_a_video_that_is_made_again_takes_its_place_in_its_sets(filmed, tmp_path):
    construct(filmed, "decision")
    faulty = next(item for item in filmed.items.all() if item.scenario == "contradictory")
    cast(filmed, faulty, fits=False, tags=("object_drift",))
    assert construct(filmed, "decision").waiting
    film(filmed, tmp_path, lengths=(4.5,))
    construct(filmed, "decision")
    assert faulty.clip.recording not in {item.clip.recording for item in assert_paired(filmed)}


def test_own_footage_is_paired_within_its_recording(bench, footage):
    bench.set("construct", "window_seconds", value=2)
    add(bench, [footage / "a.mp4", footage / "b.mp4"])
    construct(bench, "decision")
    sets = sets_of(assert_paired(bench)).values()
    assert [len({item.clip.recording for item in own}) for own in sets] == [1] * 4

    lost = next(i for i in bench.items.all() if (i.clip.video, i.answer) == ("a.mp4", "quiet"))
    cast(bench, lost, fits=False)
    elsewhere = construct(bench, "decision", limit=1, videos="b")
    assert (elsewhere.made, "sibling" in " ".join(elsewhere.notes)) == ({}, False)
    assert "sibling" in " ".join(construct(bench, "decision", limit=1, videos="a").notes)


def test_one_video_gives_unmatched_items_and_says_so(bench, service, footage):
    add(bench, [footage / "a.mp4"])
    estimate = harmless_preview(bench, service, "decision")
    assert (estimate.items, "unmatched" in estimate.notes[0]) == (4, True)
    result = construct(bench, "decision")
    assert (result.total, "unmatched" in result.notes[0]) == (4, True)
