"""Repair, pruning, and the audit's say in a release."""

import json
from collections import Counter

import pytest
from support.records import cast, item
from support.shortcuts import drawn, favourites

from firsthand.audit import AuditInput, audit, from_files, repair_and_prune
from firsthand.data_cards import report
from firsthand.kinds.choice.distractors import replaced
from firsthand.release import check
from firsthand.schemas import Clip
from firsthand.sources import add, write_items
from firsthand.verify import judge


def test_a_skew_of_position_costs_no_item_and_a_fair_benchmark_loses_none():
    for items in (drawn(200, lambda *_: {"answer": 0}), drawn(60, seed=3)):
        repaired = repair_and_prune(AuditInput(items), repair=True, prune=True)
        assert [i.content() for i in repaired.items] == [i.content() for i in items]
        assert len(set(Counter(i.letter(i.answer) for i in repaired.items).values())) == 1


def test_pruning_ends_near_chance_by_a_probe_that_had_no_say(tmp_path, cli):
    write_items(tmp_path / "in.jsonl", items := drawn(600, favourites(0.3)))
    result = cli("audit", tmp_path / "in.jsonl", "--prune", tmp_path / "out.jsonl", "--json")
    after, kept = result.json["mended"]["groups"]["all"], from_files([tmp_path / "out.jsonl"]).items
    assert (result.code, result.json["groups"]["all"]["result"]) == (0, "fail")
    assert 0.2 < after["confirmed"]["value"] < 0.31
    assert 400 < len(kept) == after["items"] < 560
    assert {i.content() for i in kept} < {i.content() for i in items}


def test_where_no_part_is_fair_pruning_says_so_and_drops_nothing():
    def longest(_, options, answer):
        return {"options": [o + " over there" * (n == answer) for n, o in enumerate(options)]}

    repaired = repair_and_prune(AuditInput(drawn(40, longest)), prune=True)
    assert (repaired.dropped, repaired.groups["all"].result) == ([], "fail")


def test_open_answers_are_thinned():
    fields = {"kind": "open", "options": (), "question": "How many knocks?"}
    items = [
        i.model_copy(update=fields | {"answer": "Two" if n < 100 else str(n % 5 + 3)})
        for n, i in enumerate(drawn(200))
    ]
    counts = Counter(i.answer for i in repair_and_prune(AuditInput(items), prune=True).items)
    assert (counts["Two"], counts.total()) == (38, 138)


def test_repair_changes_only_distractors_and_keeps_a_pair_alike():
    on = drawn(400, favourites(0.3), "on")
    off = [i.model_copy(update={"id": f"off {i.id}", "scenario": "off"}) for i in on]
    repaired = repair_and_prune(AuditInput(on + off), repair=True)
    assert (repaired.dropped, 0 < len(repaired.changes) < 500) == ([], True)
    assert all(0.2 < group.confirmed.value < 0.31 for group in repaired.groups.values())
    assert [i.answer for i in repaired.items] == [i.answer for i in on + off]
    options = [set(i.options) for i in repaired.items]
    assert options[:400] == options[400:]


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        ("on the wall", True),
        ("on the countertop", False),
        ("on the wooden table", False),
        ("in the kitchen", False),
        ("beside the stove", False),
        ("in the bowl", False),
        ("on the ground", False),
        ("on the bed", False),
    ],
)
def test_a_distractor_that_could_be_right_too_is_refused(text, taken):
    options = ["on the table", "on the floor", "in the sink", "in the oven"]
    talk = {"scenario": "contradictory", "lines": ["It is in the oven, not on the bed."]}
    asked = item(options=options, question="Where did I put the bowl?", lure=3, **talk)
    assert bool(replaced(asked, asked.options[2].id, text)) == taken
    assert replaced(asked, asked.lure, text) is None


@pytest.fixture
def leaky(workspace, footage):
    """Three hundred accepted items that can be guessed."""
    for n in range(24):  # the interval is by video, and six would leave it wide
        (footage / f"{n}.mp4").write_bytes((footage / "a.mp4").read_bytes() + bytes(8 + 8 * n))
    add(workspace, [footage])
    recordings = list(workspace.footage.all().values())
    with workspace.db.transaction():
        for n, made in enumerate(drawn(300, favourites(0.5), "x")):
            own = recordings[n % 30]
            clip = Clip(video=own.name, recording=own.id, end=2)
            workspace.items.put(made := made.model_copy(update={"clip": clip}))
            cast(workspace, made)
    return workspace


def test_a_failed_audit_stops_a_release_unless_allowed_and_then_the_card_says_so(leaky, cli):
    refused = cli(leaky, "release", "1")
    assert (refused.code, "the audit fails for x" in refused.err) == (1, True)
    assert not list(leaky.releases.iterdir())
    assert cli(leaky, "release", "1", "--allow-failed-audit", "--json").json["audit"] == "fail"
    folder = leaky.releases / "1"
    card = (folder / "README.md").read_text()
    assert card.index("fails its shortcut audit") < card.index("## Composition")
    assert ("Probes that did not: options-only" in card, check(folder).ok) == (True, True)
    stored = json.loads((folder / "audit.json").read_text())["groups"]["x"]["blind"]["value"]
    again = audit(from_files([folder])).groups["x"].blind.value
    assert stored == pytest.approx(again, abs=1e-4)
    for page in (folder / "audit.svg", report(leaky, clip_mb=0).path):
        assert "probe: likeness" in page.read_text()


def test_applied_repairs_are_voted_on_again_and_drops_can_be_undone(leaky, cli, tmp_path):
    out = tmp_path / "out.jsonl"
    assert cli(leaky, "audit", "--repair", out, "--prune", out).code == 0
    assert {entry.verdict.name for entry in judge(leaky)} == {"accepted"}
    repaired = cli(leaky, "audit", "--repair", out, "--prune", out, "--apply", "--json").json[
        "mended"
    ]
    pending = {e.item.id: e.item for e in judge(leaky) if e.verdict.name == "pending"}
    assert set(pending) == {change["item"] for change in repaired["changes"]} != set()
    assert {(i.revision, i.origin.edited_by) for i in pending.values()} == {(2, "repair")}
    assert set(leaky.items.withdrawn()) == set(repaired["dropped"])
    for repaired in pending.values():
        cast(leaky, repaired)
    assert cli(leaky, "release", "1").code == 0
    assert "distractors were replaced" in (leaky.releases / "1" / "README.md").read_text()
