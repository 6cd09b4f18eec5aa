from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import item

from firsthand.schemas import balance_positions, form_faults, scenario_faults, scenario_name
from firsthand.schemas.option_order import answer_positions
from firsthand.schemas.scenarios import (
    CONTRADICTORY,
    MULTIMODAL,
    OFF_TOPIC,
    ON_TOPIC,
    TEXT_GROUNDED,
)
from firsthand.text.words import asserts, mentions, within

CHAT = ["Why the hurry?", "Guests arrive at noon.", "That soon?", "Better get moving."]


def codes(faults):
    return [fault.code for fault in faults]


@pytest.mark.parametrize(
    ("scenario", "lure", "lines", "expected"),
    [
        (MULTIMODAL, None, CHAT, []),
        (MULTIMODAL, None, CHAT[:3], ["wrong-length"]),
        (MULTIMODAL, None, [*CHAT, "Right.", "Go."], ["wrong-length"]),
        (MULTIMODAL, None, [*CHAT, "Both KETTLES, then."], ["answer-given-away"]),
        (MULTIMODAL, None, [*CHAT, "Not the vase, then."], ["option-named"]),
        (CONTRADICTORY, 1, ["I filled the jug.", "Thanks."], []),
        (CONTRADICTORY, 1, ["No, I filled the jug.", "Thanks."], []),
        (CONTRADICTORY, 1, ["I filled the jug, not the kettle."], ["answer-given-away"]),
        (CONTRADICTORY, 1, ["Did you fill the jug?", "Maybe."], ["lure-not-asserted"]),
        (CONTRADICTORY, 1, ["I didn\u2019t fill the jug."], ["lure-not-asserted"]),
        (CONTRADICTORY, 1, ["I filled the jug and the pan."], ["second-lure"]),
        (CONTRADICTORY, None, ["I filled the jug."], ["no-lure"]),
        (ON_TOPIC, None, ["Filling this takes ages."], []),
        (ON_TOPIC, None, ["What a loud kettle."], ["answer-given-away"]),
        (ON_TOPIC, None, ["What a nice vase."], ["option-named"]),
        (OFF_TOPIC, None, ["The train was late."], []),
        (TEXT_GROUNDED, None, ["Hello.", "Put the kettle on."], []),
        (TEXT_GROUNDED, None, ["The kettle.", "Indeed."], ["answer-given-away"]),
        (TEXT_GROUNDED, None, ["Indeed."], ["wrong-length"]),
        ("my own", None, ["It is the kettle."], []),
    ],
)
def test_scenario_rules(scenario, lure, lines, expected):
    assert codes(scenario_faults(item(scenario=scenario, lure=lure, lines=lines))) == expected


def test_off_topic_talk_may_not_touch_the_question():
    asked = item(
        scenario=OFF_TOPIC, question="What did I fill at the sink?", lines=["Fill the sink."]
    )
    assert codes(scenario_faults(asked)) == ["not-off-topic"]


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (item(options=["A jug", "a  jug."]), "duplicate-options"),
        (item(options=["only"]), "too-few-options"),
        (item().model_copy(update={"answer": "E"}), "answer-not-an-option"),
        (item(lure=0), "lure-is-answer"),
        (item(scenario=ON_TOPIC), "empty-dialogue"),
    ],
)
def test_malformed_items(broken, code):
    assert codes(form_faults(broken)) == [code]


def test_options_that_differ_by_a_sign_are_not_duplicates():
    assert not codes(form_faults(item(options=["5", "-5", "$5", "0.5", "C++", "C"])))


@pytest.mark.parametrize(
    ("text", "option", "context", "expected"),
    [
        ("I sliced the tomatoes", "Slice a tomato", [], True),
        ("There were 2 of them", "two", [], True),
        ("I am bored", "red", [], False),
        ("Where is the table?", "on the table", ["under the table"], False),
        ("It is on my table", "on the table", ["under the table"], True),
        ("Pick up the phone", "pick up the saw", ["pick up the drill"], False),
    ],
)
def test_mentions(text, option, context, expected):
    assert mentions(text, option, context) is expected


def test_a_claim_may_hold_a_decimal_or_be_a_denial():
    assert asserts("It cost 2.50 in all.", "2.50")
    assert asserts("The tap is not running.", "not running")


def test_an_option_within_another():
    assert within("Playing a game", "Playing a board game")
    assert not within("on the table", "under the table")


@pytest.mark.parametrize("spelling", ["On-Topic", "on topic", "VIDEO_GROUNDED_ON_TOPIC"])
def test_scenario_spellings(spelling):
    assert scenario_name(spelling) == ON_TOPIC


def test_order_is_not_content():
    original = item()
    assert (
        original.model_copy(update={"options": original.options[::-1]}).content()
        == original.content()
    )
    assert item(answer=1).content() != original.content()


@given(
    st.lists(st.tuples(st.sampled_from("xy"), st.integers(0, 3)), max_size=40), st.integers(0, 40)
)
def test_positions_balance_in_every_scenario_across_batches(drafts, cut):
    items = [item(f"i{n}", answer=a, scenario=s) for n, (s, a) in enumerate(drafts)]
    first = balance_positions(items[:cut], 0)
    balanced = first + balance_positions(items[cut:], 0, among=answer_positions(first))
    for scenario in "xy":
        used = Counter(i.position(i.answer) for i in balanced if i.scenario == scenario)
        counts = [used[position] for position in range(4)]
        assert max(counts) - min(counts) <= 1
    assert [i.content() for i in balanced] == [i.content() for i in items]
    assert balance_positions(balanced, 0) == balanced


def test_changing_a_copy_leaves_the_shared_field_names_alone():
    first, second = item("a"), item("b")
    assert first.model_fields_set is second.model_fields_set
    assert "twin" in first.model_copy(update={"twin": "b"}).model_fields_set
    assert "twin" not in second.model_fields_set
