import pytest

from firsthand.evaluate import parse_answer
from firsthand.text.words import mentions, stems


@pytest.mark.parametrize(
    "forms",
    [
        "knife knives",
        "shelf shelves",
        "loaf loaves",
        "tooth teeth",
        "tap taps tapped tapping",
        "tape tapes taped taping",
        "slice slices sliced slicing",
        "fry fries fried frying",
        "tomato tomatoes",
        "glass glasses",
        "two 2",
    ],
)
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(stems(forms)) == 1


@pytest.mark.parametrize(
    "pair", ["tap tape", "pan pane", "fill file", "bit bite", "mop mope", "cap cape", "tub tube"]
)
def test_different_words_keep_different_stems(pair):
    assert len(stems(pair)) == 2


def test_a_line_and_a_reply_are_read_by_those_stems():
    assert mentions("Where are the knives?", "the knife")
    assert not mentions("Pass me the tape.", "the tap")
    assert parse_answer("the knives", ["the fork", "the knife"]) == 1
    assert parse_answer("the tape", ["the tap", "the sink"]) is None
