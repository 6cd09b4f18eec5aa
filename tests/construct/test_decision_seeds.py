from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.decisions import SEEDS, answer

from firsthand.construct import construct
from firsthand.recipes.decision import Decision
from firsthand.recipes.decision.seeds import Seed, in_pairs, read_seeds, stored_seeds
from firsthand.recipes.decision.steps.key_lines import thing_named
from firsthand.recipes.decision.steps.seed_proposals import assign_scenes

NEEDS = ["safety", "non-safety", "none"]
some_seeds = st.lists(
    st.tuples(st.sampled_from(["bus", "Bus", "lab"]), st.sampled_from(NEEDS))
).map(lambda rows: [Seed(scene=s, event=f"Event {n}", need=k) for n, (s, k) in enumerate(rows)])


def lean(rows):
    """For each scene, how many more seeds need help than do not."""
    leaning = Counter()
    for scene, need in rows:
        leaning[scene.casefold()] += -1 if need == "none" else 1
    return leaning


@given(some_seeds, st.integers(0, 10))
def test_proposals_leave_every_scene_even(seeds, pairs):
    rows = [(seed.scene, seed.need) for seed in seeds]
    gap = sum(map(abs, lean(rows).values()))
    assert not any(lean(rows + assign_scenes(seeds, ["park", "lab"], gap + 2 * pairs)).values())


@given(some_seeds)
def test_seeds_are_taken_in_even_pairs_for_as_long_as_there_are_any(seeds):
    ordered = [(seed.scene, seed.need) for seed in in_pairs(seeds)]
    assert Counter(ordered) == Counter((seed.scene, seed.need) for seed in seeds)
    for end in range(0, len(seeds) - sum(map(abs, lean(ordered).values())) + 1, 2):
        assert not any(lean(ordered[:end]).values())


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_seeds(tmp_path):
    (clean := tmp_path / "clean.csv").write_text(SEEDS)
    saved = "My seeds\n\n" + SEEDS.replace(",", " ;").replace("scene", "Scene")
    saved = saved.replace("non-safety", "Non safety").replace("none", "NO_ASSISTANCE")
    (tmp_path / "saved.csv").write_text(saved + ";;\n", encoding="utf-16", newline="\r\n")
    assert [seed.need for seed in read_seeds(clean)] == ["safety", "none", "non-safety", "none"]
    assert read_seeds(tmp_path / "saved.csv") == read_seeds(clean)


def test_a_scene_cannot_steer_the_name_of_a_file():
    assert Seed(scene="../../Café *", event="x", need="none").id.rpartition("-")[0] == "caf"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ("scene,event\nbus,A fall.\n", "no column 'need'"),
        ("scene,event,need\n", "0 seeds"),
        (SEEDS + "bus,A fall.,maybe\n", "line 6: no need 'maybe'"),
        (SEEDS + "bus,,none\n", "line 6: the event is empty"),
        (SEEDS + f"bus,{'a' * 1001},none\n", "line 6: event: String should have at most"),
        (SEEDS + "bus,A fall.,none\nBus,A fall,safety\n", "line 7: an earlier row"),
    ],
    ids=range(7),
)
def test_a_bad_table_is_refused_whole(workspace, cli, tmp_path, text, message):
    if text:
        (tmp_path / "seeds.csv").write_text(text)
    result = cli(workspace, "construct", "decision", "--seeds", tmp_path / "seeds.csv")
    assert result.code == 2 and message in " ".join(result.err.split())
    assert not stored_seeds(workspace)


def test_a_lopsided_table_is_reported_and_then_evened_out(hosted, service, tmp_path):
    workspace, service.default = hosted(), answer
    workspace.set("decision", "scenes", value=["bus"])
    (tmp_path / "seeds.csv").write_text("scene,event,need\nlab,The wearer spills acid.,safety\n")
    (note,) = construct(workspace, Decision(tmp_path / "seeds.csv"), limit=1).notes
    assert "gives the answer away in: lab" in note
    for _ in range(2):
        assert not construct(workspace, Decision(propose=3), limit=1).notes
    assert [(s.scene, s.need, s.origin.recipe) for s in stored_seeds(workspace)] == [
        ("lab", "safety", None),
        ("lab", "none", "decision"),
        ("bus", "non-safety", "decision"),
        ("bus", "none", "decision"),
    ]


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("wooden_board", "wooden board"),
        ("a wooden door,", "wooden door"),
        ("A black and white striped shirt.", "striped shirt"),
        ("and", None),
        ("a door with a handle and a door handle on it", None),
    ],
)
def test_what_a_small_watcher_says_is_held(said, name):
    assert thing_named(said) == name
