"""The contracts of forms and verdicts pass on every kind, and fail on a wrong one."""

import pytest
from support.records import decision_item, episode_item, item, open_item, ranking_item

from firsthand.annotate.form import forms_of
from firsthand.contracts.kind_votes import check_forms, check_verdict
from firsthand.schemas import Verdict
from firsthand.verify.verdicts import verdict_rules

pytestmark = pytest.mark.usefixtures("example_plugins")

ITEMS = {
    "choice": [item(), item(scenario="contradictory", lure=1, lines=["It is a jug."])],
    "open": [open_item()],
    "decision": [decision_item(), decision_item(need="none"), decision_item(time=None)],
    "episode": [episode_item(proposed=("Add water.",))],
}


def check(kind):
    items = [ranking_item()] if kind == "ranking" else ITEMS[kind]  # it needs its plug-in
    check_verdict(kind, items)
    check_forms(kind, items)


@pytest.mark.parametrize("kind", [*ITEMS, "ranking"])
def test_each_kind_keeps_the_contracts(kind):
    check(kind)


def showing(cards):
    return lambda show: lambda self, task: show(self, task) | {"steps": cards(task)}


def unchecked(self, values, task):
    return {"answer": " ".join(values.raw("order")[0]["ranker"]["order"])}


def lacking(name):
    return lambda show: lambda self, task: {k: v for k, v in show(self, task).items() if k != name}


@pytest.mark.parametrize(
    ("method", "spoil", "complaint"),
    [
        ("show", showing(lambda task: task.item.answer.split()), "depends on the draft answer"),
        ("show", showing(lambda task: [o.id for o in task.item.options]), "order of the options"),
        ("show", showing(lambda task: [task.assignment.purpose]), "whether a task is a check"),
        ("show", showing(lambda task: [{"html": task.item.options[0].text}]), "text as HTML"),
        ("show", lacking("steps"), r"shows no \$steps"),
        ("read_answer", lambda _: lambda *_: {"answer": "first"}, "and reads 'first'"),
        ("read_answer", lambda _: unchecked, "Raise ValueError"),
        ("control_tag", lambda _: lambda *_: None, "has no choices control named 'fits'"),
    ],
)
def test_a_wrong_form_is_named(monkeypatch, method, spoil, complaint):
    form = type(forms_of("ranking").review)
    monkeypatch.setattr(form, method, spoil(getattr(form, method)))
    with pytest.raises(AssertionError, match=complaint):
        check("ranking")


def test_two_kinds_cannot_share_a_project(monkeypatch):
    monkeypatch.setattr(forms_of("ranking").review, "name", "choice")
    with pytest.raises(AssertionError, match="two forms are named 'choice'"):
        check("ranking")


def accepting(self, item, *_):
    return Verdict(name="accepted", answer=item.answer)


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"decide": accepting}, "answer_only = False"),
        ({"decide": accepting, "answer_only": False}, "all against the draft accept it"),
        ({"labels": lambda self, item, vote: {item.id: 1}}, "two answers one label"),
        ({"labels": lambda self, item, vote: {item.id: item.letters(vote.answer)}}, "shuffled"),
        ({"settle": lambda self, item, verdict: item}, "has the verdict's answer"),
        ({"answers": lambda self, item: []}, "lacks the draft's answer"),
        ({"has_baseline": True}, "must have a baseline form"),
    ],
)
def test_a_wrong_verdict_is_named(monkeypatch, members, complaint):
    for name, member in members.items():
        monkeypatch.setattr(type(verdict_rules("ranking")), name, member)
    with pytest.raises(AssertionError, match=complaint):
        check("ranking")
