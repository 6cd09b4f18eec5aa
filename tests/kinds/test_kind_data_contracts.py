"""The contracts of a kind's rules, columns and card: who passes, and what each catches."""

import pytest
from support.records import decision_item, episode_item, item, open_item

from firsthand.contracts import check_kind
from firsthand.contracts.kind_data import check_card, check_columns, check_rules
from firsthand.data_cards.kind_card import Breakdown, card_of
from firsthand.schemas import Fault, Option
from firsthand.schemas.kind_rules import rules_of
from firsthand.sources.kind_columns import columns_of


def ranking():
    drafted = item()
    order = " ".join(drafted.options[place].id for place in (2, 0, 3, 1))
    return drafted.model_copy(update={"kind": "ranking", "answer": order})


SAMPLES = {
    "choice": [item(), item("i2", scenario="contradictory", lure=1, lines=["It is a jug."])],
    "open": [open_item(alternatives=("3",))],
    "decision": [decision_item(), decision_item("d2", need="none")],
    "episode": [episode_item(proposed=("Pour.",))],
    "ranking": [ranking()],
}


def check(kind):
    for part in (check_rules, check_columns, check_card):
        part(kind, SAMPLES[kind])


@pytest.mark.parametrize("kind", SAMPLES)
def test_each_kind_keeps_its_whole_contract(kind, example_plugins):
    check_kind(kind, SAMPLES[kind])


def first_option_must_be_right(self, item):
    if item.answer != item.options[0].id:
        yield Fault("odd", "the answer comes first")


def first_answer(self, items):
    return items[0].letter(items[0].answer)


@pytest.mark.parametrize(
    ("kind", "part", "member", "wrong", "message"),
    [
        ("ranking", rules_of, "faults", lambda *_: (), "empty answer"),
        ("choice", rules_of, "faults", first_option_must_be_right, "order of the options"),
        ("ranking", rules_of, "answer_position", lambda *_: 0, "answer_position"),
        ("ranking", rules_of, "evidence_needed", lambda *_: ("sound",), "evidence_needed"),
        ("ranking", columns_of, "write", lambda *_: {"answer": "A B C D"}, "does not give back"),
        ("ranking", columns_of, "write", lambda *_: {"answer": "Z"}, "not an option"),
        ("open", columns_of, "edit", lambda *_: {"alternatives": ()}, "no flag"),
        ("open", columns_of, "table_columns", {}, "come back whole"),
        ("ranking", columns_of, "stand_in", lambda *_: {"answer": "A"}, "not-an-order"),
        ("ranking", columns_of, "released_vote", lambda _, vote: {"x": vote.typed}, "typed"),
        ("open", card_of, "breakdowns", lambda *_: {"X": Breakdown({}, ["y"])}, "breakdowns"),
        ("choice", card_of, "after_tables", first_answer, "Where answers are 'withheld'"),
        ("open", card_of, "item_record", lambda _, item, __: {"options": item}, "item_record"),
    ],
)
def test_a_wrong_part_is_caught(kind, part, member, wrong, message, example_plugins, monkeypatch):
    monkeypatch.setattr(type(part(kind)), member, wrong)
    with pytest.raises(AssertionError, match=message):
        check(kind)


def test_a_public_column_that_holds_the_answer_is_caught(example_plugins, monkeypatch):
    columns = type(columns_of("ranking"))
    monkeypatch.setattr(columns, "table_columns", {"order": str})
    monkeypatch.setattr(columns, "to_row", lambda _, item, *__: {"order": item.answer})
    check("ranking")
    monkeypatch.setattr(columns, "public_columns", ("order",))
    with pytest.raises(AssertionError, match="stays in a withheld row"):
        check("ranking")


def test_options_that_are_numbered_in_the_true_order_are_caught(example_plugins):
    options = tuple(Option(id=str(n), text=text) for n, text in enumerate(["fill", "boil"]))
    numbered = ranking().model_copy(update={"options": options, "answer": "0 1"})
    with pytest.raises(AssertionError, match="options_of"):
        check_rules("ranking", [numbered])


def test_a_kind_that_is_not_installed_or_has_no_items_fails():
    with pytest.raises(AssertionError, match="No kind 'ranking' is installed"):
        check_kind("ranking", SAMPLES["ranking"])
    with pytest.raises(AssertionError, match="one or more items"):
        check_kind("choice", SAMPLES["open"])
    with pytest.raises(AssertionError, match="an id of its own"):
        check_kind("open", SAMPLES["open"] * 2)
