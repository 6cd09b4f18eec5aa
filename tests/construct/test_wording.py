"""Clear stand-outs are refused, and slight ones are not."""

import pytest
from support.records import item

from firsthand.construct.wording_checks import echo, wording_fault


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["the old kettle by the door", "a jug", "a pan", "a vase"], "answer-stands-out"),
        (["the old steel kettle", "a jug", "a pan", "a vase"], None),
        (["red cup", "blue cup", "red bowl", "green plate"], "answer-is-central"),
        (["two red cups", "two red bowls", "two blue cups", "six red cups"], "answer-is-central"),
        (["red cup", "blue cup", "red bowl", "blue bowl"], None),
        (["red cup", "blue cup", "green plate", "white bowl"], None),
        (["hold a cup", "hold a jug", "hold a pan", "hold a vase"], None),
        (["green plate", "red cup", "blue cup", "red bowl"], None),
    ],
)
def test_the_first_option_as_answer(options, reason):
    fault = wording_fault(item(options=options))
    assert (fault and fault.code) == reason


@pytest.mark.parametrize(
    ("line", "echoes"),
    [("My steel flask is old.", True), ("I feel old.", False), ("Old steel or new glass?", False)],
)
def test_a_dialogue_that_echoes_the_answer(line, echoes):
    options = ["the old dented steel camping kettle", "the new tall glass water jug"]
    assert bool(echo(item(options=options, lines=[line]))) == echoes
