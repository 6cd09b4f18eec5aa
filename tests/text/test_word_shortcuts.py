"""The quick ways of reading words must give what the slow ways give."""

from string import ascii_lowercase

from firsthand.text.english_stemmer import EnglishStemmer
from firsthand.text.words import english_stem, words


def test_every_ending_that_the_stemmer_knows_reaches_it():
    tables = [table for name, table in vars(EnglishStemmer).items() if name.startswith("a_")]
    endings = {entry.s for table in tables for entry in table if entry.s.isalpha()}
    assert {"ational", "ogist", "skies"} <= endings
    endings |= {*ascii_lowercase, *(letter * 2 for letter in ascii_lowercase)}
    for word in (start + ending for start in ("", "hop", "demonstrat") for ending in endings):
        assert english_stem(word) == EnglishStemmer().stemWord(word), word


def test_ascii_text_has_the_words_that_any_other_has():
    for character in map(chr, range(128)):
        for text in (
            f"Top{character}shelf {character}2",
            f"Ann's{character}s 'n' can't{character}",
        ):
            assert [*words(text), "café"] == words(f"{text} café")
