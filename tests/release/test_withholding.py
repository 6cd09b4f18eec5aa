import json

import pytest
from support.published import all_text, files_of, rows_of, verified
from support.records import OPTIONS, cast, row, write_rows

from firsthand.release import check, diff, release
from firsthand.schemas import FirsthandError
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
    changed = release(secretive, "3").path
    public = diff(same, changed)
    assert (public.comparable, public.reanswered, public.details) == (False, [], {})
    assert "Re-answered" not in (changed / "README.md").read_text()
    assert cli(secretive, "diff", "2", "3", "--json").json["reanswered"] == ["a1"]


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
    assert release(workspace, "3").warnings == [
        "Version 2 withheld the answers of test, and this one gives them."
    ]


def test_a_misspelt_split_stops_the_release(workspace, footage):
    workspace.set("release", "withhold", value=["tset"])
    with pytest.raises(FirsthandError, match=r"'tset'.*The splits are test"):
        release(verified(workspace, footage, ["a1"]), "1")
    assert list(workspace.releases.iterdir()) == []
