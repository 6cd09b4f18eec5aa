import json
import shutil

import pytest
from support.published import TALK, all_text, files_of, released_ids, rows_of, verified
from support.records import OPTIONS, cast, decision_item, row, write_rows

from firsthand.models.privacy import sources_of
from firsthand.release import check, diff, release, withheld_answers
from firsthand.release.withheld_exposure import shown_by_length
from firsthand.schemas import Clip, FirsthandError
from firsthand.sources import add, edit, read_items, withdraw
from firsthand.sources.release_tables import write_rows as write_table
from firsthand.workspace import init

SEED = 731_946_205_118_392_647


@pytest.fixture
def secretive(workspace):
    workspace.set("release", "withhold", value=["test"])
    return workspace


def test_the_public_files_are_the_same_whatever_the_answers(tmp_path, footage):
    """Two workspaces differ in every answer, and in all that follows from one."""
    made = []
    for shift in (0, 1):
        options = OPTIONS[shift:] + OPTIONS[:shift]
        with init(tmp_path / str(shift) / "bench") as workspace:
            workspace.db.note("workspace", "identity", "one and the same")
            workspace.set("release", "withhold", value=["test"])
            workspace.set("seed", value=SEED + shift)
            origin = {"recipe": "dialogue", "parent": f"hash-{shift}", "seed": shift}
            verified(
                workspace,
                footage,
                ["a1", "a2", "a3", "b1", "b2"],
                options=options,
                lure="B",
                evidence=f"I fill {options[0]}",
                firsthand={"origin": origin},
            )
            unreleased = row("a-variant", dialogue=[{"speaker": "A", "text": "Hm."}])
            add(workspace, [write_rows(footage / "more.jsonl", [unreleased])])
            left_out = workspace.items.get("a-variant")
            cast(workspace, left_out, [left_out.options[shift].id])
            made.append(release(workspace, "1"))
    first, second = (files_of(each.path) for each in made)
    assert [name for name in first if first[name] != second[name]] == ["manifest.json"]
    manifests = [json.loads(files["manifest.json"]) for files in (first, second)]
    for manifest in manifests:
        del manifest["seal"], manifest["splits"]["test"]["fingerprint"]
    assert manifests[0] == manifests[1]
    assert [
        {r["options"]["ABCD".index(r["answer"])] for r in rows_of(m.private).values()} for m in made
    ] == [{"a kettle"}, {"a jug"}]


def test_the_twin_is_complete_and_open_splits_stay_open(secretive, footage, cli):
    secretive.set("release", "splits", value={"train": 0.5, "test": 0.5})
    made = release(verified(secretive, footage, evidence="seen"), "1")
    assert made.private == secretive.releases / "private" / "1"
    assert check(made.path).ok and check(made.private).ok
    public, private = rows_of(made.path), rows_of(made.private)
    hidden = {id_ for id_, r in public.items() if r["split"] == "test"}
    assert {id_ for id_, r in public.items() if r["answer"] is None} == hidden != set(public)
    assert all(r["answer"] and r["options"] == public[id_]["options"] for id_, r in private.items())
    votes = (made.path / "votes.jsonl").read_text().splitlines()
    assert {json.loads(line)["item"] for line in votes} == set(public) - hidden

    canary = json.loads((made.path / "manifest.json").read_text())["canary"]
    assert canary in (made.path / "README.md").read_text()
    assert all(canary in r["extra"] for r in [*public.values(), *private.values()])
    assert secretive.db.identity() not in all_text(made.path).replace("-", "")
    assert "Do not publish it" in (made.private / "README.md").read_text()

    refused = cli("audit", made.path)
    assert (refused.code, "the answers of test are withheld" in refused.err) == (2, True)
    posed = read_items(made.path, allow_withheld=True)
    assert (len(posed.items), posed.withheld) == (4, hidden)

    write_table(made.path / "choice_test.parquet", [private[id_] for id_ in hidden])
    assert "answer-revealed" in {fault.code for fault in check(made.path).faults}


def test_the_public_audit_names_no_way_to_guess(secretive, footage):
    ids = [f"{video}{n}" for video in "abcde" for n in range(4)]
    talk = [{"speaker": "A", "text": "Pass me the kettle."}]
    verified(secretive, footage, ids, dialogue=talk)
    made = release(secretive, "1", allow_failed_audit=True)
    private, public = (
        json.loads((f / "audit.json").read_text()) for f in (made.private, made.path)
    )
    assert private["groups"]["all"]["giveaways"] and "kettle" in str(private["faults"])
    assert public["groups"]["all"]["blind"] == private["groups"]["all"]["blind"]
    assert len(public["faults"]) == len(private["faults"])
    for name in ("audit.json", "audit.svg", "README.md"):
        text = (made.path / name).read_text()
        assert not [told for told in ["kettle", "the only option with", '"a0"'] if told in text]


def test_an_erratum_does_not_tell_which_answer_changed(secretive, footage, cli):
    first = release(verified(secretive, footage, ["a1", "a2"]), "1").path
    same = release(secretive, "2").path
    assert diff(first, same).comparable is True
    cast(secretive, edit(secretive, "a1", answer="a pan"))
    made = release(secretive, "3")
    changed = made.path
    assert rows_of(changed) == rows_of(same)
    public = diff(same, changed)
    assert (public.comparable, public.reanswered, public.details) == (False, [], {})
    assert "Re-answered" not in (changed / "README.md").read_text()
    assert cli(secretive, "diff", "2", "3", "--json").json["reanswered"] == [
        released_ids(made)["a1"]
    ]


def test_what_cannot_be_taken_out_is_warned_of(workspace, footage):
    drafted = {"scenario": "contradictory", "lure": "B", "firsthand": {"origin": {"recipe": "x"}}}
    release(verified(workspace, footage, ["a1"], **drafted), "1")
    others = ["a kettle", "a mug", "a tin", "a bowl"]
    verified(workspace, footage, ["a1-variant"], question="What did I fill in a1?", options=others)
    workspace.items.put(
        workspace.items.get("a1-variant").model_copy(
            update={"question_id": workspace.items.get("a1").question_id}
        )
    )
    workspace.set("release", "withhold", value=["test"])
    made = release(workspace, "2")
    earlier, compared, seed = made.warnings
    assert earlier.startswith("Version 1 gives 2 of the withheld answers")
    assert compared.startswith("2 withheld answers are the only option")
    assert "small enough to guess" in seed
    assert "released before,** in version 1." in (made.path / "README.md").read_text()

    withdraw(workspace, ["a1-variant"])
    workspace.set("release", "withhold", value=[])
    with pytest.raises(FirsthandError, match=r"version 2 withheld in test: a1.*--reveal-withheld"):
        release(workspace, "3")
    assert release(workspace, "3", reveal_withheld=True).warnings == [
        "This version publishes answers that version 2 withheld in test: a1."
    ]
    assert release(workspace, "4").warnings == []


def test_a_misspelt_split_stops_the_release(workspace, footage):
    workspace.set("release", "withhold", value=["tset"])
    with pytest.raises(FirsthandError, match=r"'tset'.*The splits are test"):
        release(verified(workspace, footage, ["a1"]), "1")
    assert list(workspace.releases.iterdir()) == []


def shown_over(workspace, footage, ids, video, prefix=""):
    """The items `ids` over another video, under their own ids or new ones."""
    rows = [row(id_, video=f"{video}.mp4", dialogue=TALK) | {"id": prefix + id_} for id_ in ids]
    assert not add(workspace, [write_rows(footage / "own.jsonl", rows)]).refused
    for own in rows:
        cast(workspace, workspace.items.get(own["id"]))


_RARER = ("under new ids", "unnoted", "folders gone")


@pytest.mark.parametrize(
    "how", ["revised", *(pytest.param(how, marks=pytest.mark.long) for how in _RARER)]
)
def test_an_item_stays_withheld_over_another_copy_of_its_video(secretive, footage, how):
    verified(secretive, footage, ["a1", "a2"])
    release(secretive, "1")
    # By the shares alone, all that is new would now go to train.
    secretive.set("release", "splits", value={"train": 0.99, "test": 0.01})
    if how == "unnoted":  # as an earlier firsthand left it
        secretive.db.run("DELETE FROM notes WHERE topic = 'placed-items'")
    elif how == "folders gone":
        shutil.rmtree(secretive.releases)
        secretive.releases.mkdir()
    elif how == "under new ids":
        withdraw(secretive, ["a1", "a2"])
    shown_over(secretive, footage, ["a1", "a2"], "b", "new-" * (how == "under new ids"))
    made = release(verified(secretive, footage, ["c1"]), "2")
    assert [id_ for id_, own in rows_of(made.path).items() if own["answer"]] == ["c1"]
    assert made.splits == {"test": 2, "train": 1}


def test_moving_a_withheld_item_to_an_open_recording_is_refused(secretive, footage, cli):
    release(verified(secretive, footage, ["a1", "a2"]), "1")
    secretive.set("release", "splits", value={"train": 0.99, "test": 0.01})
    release(verified(secretive, footage, ["b1"]), "2")
    shown_over(secretive, footage, ["a1"], "b")
    refused = cli(secretive, "release", "3")
    assert refused.code == 2 and "--reveal-withheld" in refused.err
    assert not (secretive.releases / "3").exists()
    changes = cli(secretive, "release", "3", "--reveal-withheld", "--json").json["changes"]
    assert (changes["moved"], changes["added"], changes["removed"]) == (["a1"], [], [])


@pytest.mark.long
def test_ids_that_were_published_stay_and_are_warned_of(secretive, footage, monkeypatch):
    with monkeypatch.context() as earlier_firsthand:
        earlier_firsthand.setattr(withheld_answers, "aliases", lambda *_: {})
        first = release(verified(secretive, footage, ["a1", "a2"]), "1")
    made = release(verified(secretive, footage, ["b1"]), "2")
    before, now = rows_of(first.path), rows_of(made.path)
    assert all(now[id_]["options"] == before[id_]["options"] for id_ in ("a1", "a2"))
    assert "b1" not in now and made.warnings[0].startswith("2 withheld items keep their own ids")


def test_a_withheld_row_still_credits_and_protects_its_source(secretive, footage):
    for video, name in (("a", "P01_01"), ("b", "kettle_02")):
        shutil.copyfile(footage / f"{video}.mp4", footage / f"{name}.mp4")
    videos = {"a1": "P01_01.mp4", "b1": "kettle_02.mp4"}
    made = release(verified(secretive, footage, videos, video=videos.get, source=str.upper), "1")
    for item in read_items(made.path, allow_withheld=True).items:
        assert item.source == "A1 + B1" and sources_of(item) >= {"A1", "B1"}
    described = (made.path / "croissant.json").read_text()
    assert '"A1"' in described and '"B1"' in described
    assert (made.path / "recordings.txt").read_text() == "P01_01.mp4\n"
    assert "kettle_02" not in all_text(made.path)


@pytest.mark.parametrize(("longer_by", "found"), [(0, []), (10, ["decision"])])
def test_clips_whose_length_tells_the_answer_are_found(longer_by, found):
    items = [
        decision_item(f"d{n}", need, clip=Clip(video="a.mp4", end=4 + n / 10 + extra))
        for n in range(20)
        for need, extra in (("none", 0), ("safety", longer_by))
    ]
    assert shown_by_length(items) == found
