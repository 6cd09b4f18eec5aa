import pytest
from support.searches import FOUND, NOT_FOUND

from firsthand.text.search_folding import fold


@pytest.mark.parametrize(("query", "text"), FOUND)
def test_a_plainly_typed_query_finds_the_text(query, text):
    assert fold(query) in fold(text)


@pytest.mark.parametrize(("query", "text"), NOT_FOUND)
def test_marks_that_tell_words_apart_are_kept(query, text):
    assert fold(query) not in fold(text)
    assert fold(text) == text
