"""A clause of narration, phrased so that it can stand as an option."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from firsthand.construct.matched import verbs
from firsthand.construct.matched.nouns import is_vague, lemmas, names_in
from firsthand.text.words import words

PLACING = {"in": "in", "into": "in", "inside": "in", "on": "on", "onto": "on", "under": "under"}
PUTTING = frozenset(words("put place set lay return insert drop throw"))
_BODY = frozenset(words("hand hands finger fingers face mouth eyes hair"))
_NO_PLACES = frozenset(words("hand hands left right front side"))
_SURFACES = "table floor shelf stove board sink chair"
_FIGURES_OF_SPEECH = frozenset(
    words(
        "photo photos picture pictures break rest step steps look sip bite drink seat walk note "
        "notes order turn breath shower call measurement measurements reading"
    )
)
"""One takes or places these, and nothing is picked up or put down."""
_NEEDS_NO_ARTICLE = re.compile(r"[\d.,]+ (?:\w+ of .+|\w+s)|.+ \w|[A-Z]\w*'s .+")
"""As "2.5 g of salt", "3 eggs", "tube A" and "Tom's drill" do not."""
_MOST_WORDS = 7


class Clause(NamedTuple):
    """In lower case, with no articles: "put", "plate", "on", "shelf". The last two may be empty."""

    verb: str
    thing: str
    link: str
    place: str


class Wording(NamedTuple):
    """A plain action, ready to be an option: "put", "the plate" and "on the shelf".

    `usual` is the verb under which it is asked about, if there is one that needs no place.
    """

    verb: str
    usual: str | None
    thing: str
    place: str | None

    @property
    def rest(self) -> str:
        return " ".join(filter(None, [self.thing, self.place]))

    @property
    def where(self) -> str:
        """The place as the answer to a question: "into the pan" is "in the pan"."""
        link, _, place = str(self.place).partition(" ")
        return f"{PLACING[link]} {place}"


def wording_of(clause: Clause, spelled: Mapping[str, str]) -> Wording | None:
    """None if it would make a poor option. `spelled` gives back the capitals of "NaCl"."""
    if not _can_be_asked(clause):
        return None
    verb, head = clause.verb, clause.verb.split()[0]
    # "In the left hand" says how a thing is held.
    goes_somewhere = bool(clause.link) and clause.place.rpartition(" ")[2] not in _NO_PLACES
    known = goes_somewhere and not is_vague(clause.place)
    known &= len(clause.place.split()) <= _MOST_WORDS
    place = f"{clause.link} {_the(clause.place, spelled)}" if known else None
    put_in = head in PUTTING - {"throw"} and PLACING.get(clause.link) == "in"
    put_on = head in PUTTING - {"throw"} and goes_somewhere and not put_in
    if put_on and not place:
        return None
    # A timer that is set is not put down, and nor is sauce that is put on rice.
    puts = verb in ("put", "place", "lay") or (verb == "set" and bool(clause.link))
    mixes = put_in or (put_on and names_in(_SURFACES).isdisjoint(names_in(clause.place)))
    usual = None if mixes else "put down" if puts else verbs.usual(verb)
    if puts and not place:
        verb = "put away" if put_in else "put down"
    return Wording(verb, usual, _the(clause.thing, spelled), place)


def _can_be_asked(clause: Clause) -> bool:
    head, said = clause.verb.split()[0], clause.thing.split()
    if said[-1] in _BODY:  # every clip shows the hands being moved
        return not verbs.alike(head).isdisjoint(verbs.alike("wash"))
    if said[-1] in _FIGURES_OF_SPEECH and head in ("take", "get", "place"):
        return False
    is_english = any(map(lemmas, (head, said[-1])))
    return is_english and len(said) <= _MOST_WORDS


def _the(phrase: str, spelled: Mapping[str, str]) -> str:
    said = phrase.split()
    text = " ".join(spelled.get(word, word) for word in said)
    if _NEEDS_NO_ARTICLE.fullmatch(text):
        return text
    return f"{'my' if said[-1] in _BODY else 'the'} {text}"
