"""The quick ways of reading words must give what the slow ways give."""

from random import Random
from string import ascii_lowercase

from firsthand.text.english_stemmer import EnglishStemmer
from firsthand.text.option_text import option_key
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


def test_an_option_of_plain_words_has_the_key_that_it_has_with_more_space():
    random = Random(0)
    parts = ["Open", "the", "I", "a", "A", "in", "mW", "Co", "jar", "Jar", "x", "us", "It", "2"]
    for _ in range(3000):
        text = " ".join(random.choices(parts, k=random.randint(1, 4)))
        text += random.choice(["", ".", "..", "!"])
        assert option_key(text) == option_key(f" {text}"), text
