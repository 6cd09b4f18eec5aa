"""The nouns in a text, with their synonyms, for telling whether two texts name the same thing."""

from collections.abc import Mapping
from functools import lru_cache

from lemminflect import getAllLemmas

from firsthand.schemas.synonyms import MAYBE_THE_SAME, meaning_key
from firsthand.text.words import STOP_WORDS, words

DETERMINERS = frozenset(
    words(
        "a an the some my his her their its another other more this these those both all first "
        "second last"
    )
)
LINKS = frozenset(
    words(
        "in into inside on onto under to from with at by for over off out near beside behind next "
        "using towards toward across through along against between around above below past that "
        "which"
    )
)
PARTICLES = frozenset(words("up down out off away back on over in around aside apart"))
_NO_THINGS = (STOP_WORDS | DETERMINERS | LINKS | PARTICLES) - {"can"}
_MATERIALS = frozenset(words("steel metal plastic paper glass wood rubber ceramic"))
# These could be anything. "In half" and "on top" are no places.
_VAGUE = frozenset(
    words(
        "one ones things thing stuff item items object objects food ingredients contents content "
        "mixture mix cutlery utensils utensil dishes vegetables vegetable veggies tool tools "
        "everything rest piece pieces bit bits half place top side position two left right"
    )
)
_FAMILIES = [frozenset(line.split()) for line in MAYBE_THE_SAME.strip().splitlines()]
_FAMILIES_OF = {
    name: [f"family {n}" for n, own in enumerate(_FAMILIES) if name in own]
    for family in _FAMILIES
    for name in family
}


@lru_cache(maxsize=2**16)
def lemmas(word: str) -> Mapping[str, tuple[str, ...]]:
    """Its base forms, by part of speech. The library copies its entry at every look-up."""
    return dict(getAllLemmas(word))


@lru_cache(maxsize=2**16)
def names_in(text: str) -> frozenset[str]:
    """Its nouns in their base forms, and their families. A colour or a material is no thing unless
    it comes last, as in "the orange" and "the glass"."""
    found: set[str] = set()
    for said in {tuple(words(text)), tuple(words(meaning_key(text)))}:
        for word, following in zip(said, [*said[1:], "the"], strict=False):
            forms = lemmas(word)
            describes = ("ADJ" in forms or word in _MATERIALS) and following not in _NO_THINGS
            if word not in _NO_THINGS and not describes:
                found.update(forms.get("NOUN", ()), [word, word.removesuffix("s")])
            found.update(lemmas(word + following).get("NOUN", ()))  # as in "paint brush"
    return frozenset(found).union(*[_FAMILIES_OF[name] for name in found & _FAMILIES_OF.keys()])


def without_families(names: frozenset[str]) -> frozenset[str]:
    """The names themselves. Two things of one family, as a bag and a box are, only may be one."""
    return frozenset(name for name in names if not name.startswith("family "))


@lru_cache(maxsize=2**16)
def is_vague(phrase: str) -> bool:
    """Whether it could be anything, as "it" and "the small pieces" could. "Onion pieces" cannot."""
    said = words(phrase)
    vague = frozenset[str]().union(*map(names_in, _VAGUE.intersection(said)))
    return "something" in said or names_in(phrase) <= vague
