"""Probes, and the audits of kinds, from other packages."""

import sys
from itertools import permutations

import pytest
from support.records import decision_item, open_item, ranking_item
from support.shortcuts import drawn

from firsthand import plugins
from firsthand.audit import PROBES, AuditInput, audit, remnants, repair_and_prune
from firsthand.contracts import check_probe
from firsthand.contracts.kind_scores import check_audit
from firsthand.data_cards.audit_chart import audit_chart
from firsthand.schemas import Clip, Turn, seeded
from firsthand.sources import write_items

BUILT_IN = [
    *("position", "length", "dialogue-overlap", "question-overlap", "likeness"),
    *("commonest-answer", "learned"),
]
PROBE = """
import random
import numpy as np
from firsthand.extend import Probe, ProbeResult

class Own(Probe):
    description = "a guess"
    {}

PROBE = Own()
"""
AUDIT = """
from firsthand.extend import Band, KindAudit
from firsthand.schemas import Fault

class Own(KindAudit):
    def band(self, items):
        return {}
    def faults(self, item):
        return [Fault("too-long", "it has many words")] if " " in item.answer else []
    {}

AUDIT = Own()
"""


@pytest.fixture
def probe(plugin):
    def install(*body):
        plugin("probes", "own", "lab_probe:PROBE", lab_probe=PROBE.format("\n    ".join(body)))

    return install


@pytest.fixture
def colours(plugin):
    """Installs the kind `colour` with this band, and gives items that are mostly red."""

    def install(band, more=""):
        rules = "from firsthand.extend import KindRules\nRULES = KindRules()"
        sources = {"__init__": "", "rules": rules, "audit": AUDIT.format(band, more)}
        plugin(
            "kinds", "colour", "lab_colour", **{f"lab_colour/{n}": s for n, s in sources.items()}
        )
        answers = ["dark blue", *["red"] * 39]
        made = (open_item(f"c{n}", clip=Clip(video=f"{n}.mp4")) for n in range(40))
        fields = [{"kind": "colour", "answer": answer, "alternatives": ()} for answer in answers]
        return [one.model_copy(update=own) for one, own in zip(made, fields, strict=True)]

    return install


def first_in_alphabet(count=120):
    """Only the alphabet gives these answers away: no word recurs, and all are equally long."""

    def make(rng, _options, _answer):
        options = ["".join(rng.choices("bcdfghjklmnpqrtvwxz", k=9)) for _ in range(4)]
        return {"options": options, "answer": options.index(min(options))}

    return drawn(count, make)


def decisions():
    rng = seeded("decisions")
    return [
        decision_item(
            f"d{n}",
            "safety" if n % 2 else "none",
            rng.uniform(0, 20),
            clip=Clip(video=f"{n}.mp4", start=0, end=20),
            dialogue=(Turn(speaker="Ann" if n % 2 else "Bo", text="Nice day."),),
            scenario="on_topic" if n % 2 else "no_assistance",
        )
        for n in range(40)
    ]


def test_an_installed_probe_is_a_row_and_changes_no_other(example_plugins, on_path, cli, tmp_path):
    write_items(tmp_path / "items.jsonl", items := first_in_alphabet())
    found = audit(AuditInput(items))
    group = found.groups["all"]
    assert list(group.probes) == found.ran == [*BUILT_IN, "example"]
    assert (group.probes["example"].value, group.strongest, found.failed) == (1, "example", ["all"])
    assert "probe: example" in audit_chart(found) and "alphabet" in PROBES["example"]
    assert "example 100%" in cli("audit", tmp_path / "items.jsonl").out

    on_path(example_plugins, installed=False)
    without = audit(AuditInput(items))
    assert without.groups["all"].probes == {name: group.probes[name] for name in BUILT_IN}
    assert (without.failed, list(PROBES)) == ([], [*BUILT_IN, "dialogue-words", "usual-time"])


def test_a_probe_is_shown_nothing_that_tells_the_answer(probe):
    probe(
        "seen = []",
        "def guess(self, train, test):",
        "    self.seen += test",
        "    assert all(item.answer for item in train)",
        "    speakers = [{turn.speaker for turn in item.dialogue} for item in test]",
        '    return ["speak" if "Ann" in names else "quiet" for names in speakers]',
    )
    lured = drawn(20, lambda _r, _o, answer: {"lure": (answer + 1) % 4}, "text_grounded")
    groups = audit(AuditInput([*decisions(), *lured])).groups
    assert (groups["all (decision)"].strongest, groups["all (decision)"].result) == ("own", "fail")
    seen = sys.modules["lab_probe"].PROBE.seen
    assert {(i.id, i.answer, i.lure, i.oracle, i.clip.video) for i in seen} == {
        ("hidden", "", None, None, "hidden")
    }
    shown = {(item.kind, item.scenario, bool(item.dialogue)) for item in seen}
    assert shown == {("decision", None, True), ("choice", "text_grounded", False)}


@pytest.mark.parametrize(
    "body",
    [
        ["import not_installed"],
        ["def guess(self, train, test): raise SystemExit(3)"],
        ["def guess(self, train, test): return []"],
        ["def run(self, group): return ProbeResult(np.full(len(group.items), np.nan))"],
        ["def run(self, group): return ProbeResult(np.ones(len(group.items)), lambda _: 1 / 0)"],
    ],
)
def test_a_broken_probe_is_named_and_stops_nothing(probe, caplog, body):
    benchmark = AuditInput(drawn(40))
    before = audit(benchmark)
    probe(*body)
    after = audit(benchmark)
    assert caplog.text.count("the probe 'own' of the package lab-tools") == 1
    assert (after.groups, after.ran) == (before.groups, before.ran)
    assert "own" in after.not_run


def test_a_kind_with_no_audit_is_never_passed_or_proven(example_plugins, cli, tmp_path):
    """Thirty orders of one list have a ceiling of 3%, which for any known band would be a proof."""
    base = ranking_item(steps=["fill", "boil", "pour", "stir", "sip"], set="s")
    orders = list(permutations(base.answer.split()))
    items = [
        base.model_copy(
            update={
                "id": f"r{n}",
                "clip": Clip(video=f"{n}.mp4"),
                "answer": " ".join(orders[n]),
            }
        )
        for n in range(30)
    ]
    found = audit(AuditInput(items))
    group = found.groups["all"]
    assert group.ceiling < 0.05
    assert (found.assurance, found.result, found.ran) == ("unchecked", "inconclusive", [])
    assert remnants(items, 0) == []
    assert repair_and_prune(AuditInput(items), repair=True, prune=True).items == items
    assert "too few" not in audit_chart(found)
    write_items(tmp_path / "r.jsonl", items)
    shown = cli("audit", tmp_path / "r.jsonl")
    assert shown.code == 0 and "nothing was tried" in shown.out and "too few" not in shown.out


def test_a_band_is_enough_to_have_a_kind_probed(colours):
    items = colours("Band(0, 0.25)")
    check_audit("colour", items)
    found = audit(AuditInput(items))
    assert (found.failed, found.ran, found.assurance) == (["all"], ["commonest-answer"], "probed")
    assert ("c0", "too-long") in [(fault.item, fault.code) for fault in found.faults]


def test_a_kinds_broken_audit_is_named_and_leaves_it_unchecked(colours, caplog):
    found = audit(AuditInput([*colours("1 / 0"), *drawn(40)]))
    assurances = {name: group.assurance for name, group in found.groups.items()}
    assert assurances == {"all": "probed", "all (colour)": "unchecked"}
    assert "the kind 'colour' of the package lab-tools: ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    "method", ["band", "answer_text", "wording", "question_type", "repaired", "independent_score"]
)
def test_no_broken_method_of_a_kinds_audit_stops_the_other_kinds(colours, caplog, method):
    made = colours("Band(0, 0.25)", f"def {method}(self, *given): return 1 / 0")
    own = [item.model_copy(update={"set": "s"}) for item in made]
    benchmark = AuditInput([*own, *drawn(40)])
    assert audit(benchmark).groups["all"] == audit(AuditInput(drawn(40))).groups["all"]
    assert remnants(benchmark.items, 0) == []
    assert repair_and_prune(benchmark, prune=True).items[: len(own)] == own
    assert caplog.text.count("the kind 'colour' of the package lab-tools: ZeroDivisionError") == 1


def test_what_a_model_scored_is_shown_for_a_kind_with_no_band(colours):
    items = colours("None")
    credits = {("big", "dialogue-only"): {item.content(): (1.0, 0.0) for item in items}}
    group = audit(AuditInput(items, credits=credits)).groups["all"]
    assert group.assurance == "unchecked"
    assert [(t.items, t.accuracy.value, t.result) for t in group.trials] == [(40, 1, None)]


def test_the_contract_catches_a_broken_method(colours):
    with pytest.raises(AssertionError, match="AUDIT fails: ZeroDivisionError"):
        check_audit("colour", colours("None", "def wording(self, item): return 1 / 0"))


def test_the_contract_catches_an_impossible_band(colours):
    with pytest.raises(AssertionError, match="chance <= expected"):
        check_audit("colour", colours("Band(25, 30)"))


def test_every_probe_keeps_its_contract(example_plugins):
    assert len(plugins.names("probes")) == 10
    for name in plugins.names("probes"):
        for_decisions = plugins.load("probes", name).kinds == ("decision",)
        check_probe(name, decisions() if for_decisions else None)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("description = ''", "description"),
        ("kinds = 'choice'", "tuple of installed kinds"),
        ("pass", "needs a `guess` method"),
        ("def guess(self, train, test): return [0] * len(test)", "a string or None"),
        ("def guess(self, _, test): return [random.choice(i.options).id for i in test]", "Seed it"),
        ("def run(self, group): return ProbeResult(np.ones(len(group.items)))", "must see"),
    ],
)
def test_the_contract_catches_a_wrong_probe(probe, body, problem):
    probe(body)
    with pytest.raises(AssertionError, match=problem):
        check_probe("own")
