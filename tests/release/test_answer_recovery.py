"""Withheld answers cannot be worked out from the public files, and can from leaky ones."""

import pytest
from pins import recipes
from pins.lab import lab_in
from support.answer_recovery import recovered, spelled_out
from support.narration import narrate
from support.published import rows_of
from support.records import OPTIONS, cast, row, write_rows

from firsthand.recipes.dialogue import utterances
from firsthand.release import release, withheld_answers
from firsthand.schemas import digest, seeded
from firsthand.sources import add

SEED = 731_946_205_118_392_647
BY_LUCK = 4.5
"""Standard deviations. Several hundred guessers are tried, and the best is judged."""


def withholding(workspace):
    workspace.db.note("workspace", "identity", "fixed, so that the aliases are")
    workspace.set("seed", value=SEED)
    workspace.set("release", "withhold", value=["test"])
    return workspace


def released(workspace, version="1", sources_too=False):
    """Without votes, which another test covers. Questions that items were built on stay behind."""
    groups = {item.group for item in workspace.items.all()}
    workspace.set("release", "unverified", value=sorted(groups - {"none"} or groups))
    for item in workspace.items.all() if sources_too else ():
        if item.is_source_question:
            cast(workspace, item)
    return release(workspace, version, allow_failed_audit=True)


def beyond_luck(made):
    return {name for name, margin in recovered(made).items() if margin > BY_LUCK}


def make_leaky(monkeypatch):
    """Takes out the answer and leaves the labels, and deals intents in turn."""

    def without_answer(workspace, rows, *, withheld):
        return [own | withheld_answers._without_answer(own) for own in rows] if withheld else rows

    monkeypatch.setattr(withheld_answers, "aliases", lambda *_: {})
    monkeypatch.setattr(withheld_answers, "public_rows", without_answer)
    monkeypatch.setattr(utterances, "draws_by_lot", lambda _: False)


def import_telling_items(workspace, footage):
    """Each label that a lab might fill in follows the answer. The clips do not."""
    files = {"choice": [], "hazards": [], "calm": [], "sounds": []}
    for n, at in enumerate(seeded("answers").sample([0, 1, 2, 3] * 12, 48)):
        clip = {"video": f"{'abcdef'[n % 6]}.mp4", "start": n / 25, "end": n / 25 + 2}
        labels = {"task": f"kind{at}", "scenario": f"case{at}", "template": OPTIONS[at]}
        own = {"answer": "ABCD"[at], "set": f"{at}-{n}", **clip, **labels}
        files["choice"].append(
            row(f"{at}q{n}-{digest(OPTIONS[at])}", question=f"What, {n}?", **own)
        )
        said = [{"speaker": "User", "text": f"Is it {n} already?"}]
        oracle = {"need": "safety", "time": 1, "issue": "It boils.", "evidence": "Foam."}
        decision = {"id": f"d{n}", "kind": "decision", "task": "any", "dialogue": said, **clip}
        oracle = oracle | {"steps": ["Turn it off."]} if at % 2 else {"need": "none"}
        files["hazards" if at % 2 else "calm"].append(decision | oracle)
    heard = {"kind": "open", "video": "a.mp4", "question": "What rings?", "answer": "A bell"}
    files["sounds"].append(heard | {"id": "s1", "task": "source", "heard": "a bell rings twice"})
    paths = [write_rows(footage / f"{name}.jsonl", rows) for name, rows in files.items()]
    assert not add(workspace, paths).refused
    return workspace


def test_imported_answers_are_recovered_only_from_a_leaky_release(workspace, footage, monkeypatch):
    made = released(import_telling_items(withholding(workspace), footage))
    assert (made.items, beyond_luck(made), spelled_out(made)) == (97, set(), [])

    make_leaky(monkeypatch)
    leaky = released(workspace, "2")
    columns = ("id first", "eighth", "task", "scenario", "set first", "extra.template")
    assert beyond_luck(leaky) >= {
        *(f"choice: text from {name}" for name in columns),
        *("choice: by_hashing", "choice: by_mention", "decision: text from source"),
    }
    assert spelled_out(leaky) == ["s1"]


def intents_in_turn(lab):
    lab.add_videos("kitchen")
    spans = [{"video": "kitchen.mp4", "start": n / 2, "end": n / 2 + 4} for n in range(200)]
    lab.run("add", lab.write("own.jsonl", [row(f"q{n}", **own) for n, own in enumerate(spans)]))
    lab.run("construct", "dialogue", "--unmatched", "--scenario", "text_grounded")


def from_narration(*command):
    def steps(lab):
        lab.set("construct", "screen", value=False)
        with lab.open() as workspace:
            narrate(workspace, videos="abc", count=100, footage=True)
        lab.run("construct", *command)

    return steps


RUNS = {
    "questions": from_narration("questions", "--limit", 200),
    "dialogue": from_narration("dialogue", "--limit", 200),
    "intents": intents_in_turn,
    **{
        name: (recipes.EITHER_SIZE | recipes.LARGE_ONLY)[name]
        for name in (
            *("questions-from-captions", "dialogue-from-questions", "dialogue-twins"),
            *("sound-matched", "sound-unmatched", "decision-from-footage-matched"),
            *("decision-from-seeds", "decision-from-seeds-matched", "assist"),
        )
    },
}


def built(folder, name, **options):
    with lab_in(folder) as lab:
        lab.start()
        with lab.open() as workspace:
            withholding(workspace)
        RUNS[name](lab)
        with lab.open() as workspace:
            return released(workspace, **options)


@pytest.mark.long
@pytest.mark.parametrize("name", RUNS)
def test_no_recipe_gives_its_answers_away(tmp_path, name):
    made = built(tmp_path, name)
    assert (beyond_luck(made), spelled_out(made)) == (set(), [])
    # Some runs give too few items for a learner, so their rows are also compared with each other.
    rows = rows_of(made.path).values()
    for column in ("scenario", "source", "twin", "answer_span", "revision", "origin", "extra"):
        assert len({str(own[column]) for own in rows}) == 1, column


@pytest.mark.long
def test_intents_that_are_dealt_in_turn_are_recovered_and_warned_of(tmp_path, monkeypatch):
    make_leaky(monkeypatch)
    made = built(tmp_path, "intents")
    assert beyond_luck(made) >= {"choice: by_cycle", "choice: text from rank in time part 0 mod 20"}
    assert any("dealt in a fixed cycle" in warning for warning in made.warnings)


@pytest.mark.long
def test_answers_that_a_lure_gives_away_are_recovered_and_warned_of(tmp_path):
    """The plain questions are released too, and one is over the clip that a set leaves out."""
    made = built(tmp_path, "dialogue", sources_too=True)
    assert recovered(made)["choice: by_lure"] > 2
    assert any("the lure of a contradictory set" in warning for warning in made.warnings)
    assert "Answers that a lure gives away" in (made.path / "README.md").read_text()
