"""A line of English narration as an action: its verb, the thing acted on, and the place.

"take plate", "I took the plate" and "The wearer is taking a plate" are all read alike. A line that
is not a plain action of the wearer is never asked about, but its words still rule out options.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from lemminflect import getAllLemmas

from firsthand.construct.matched import verbs
from firsthand.schemas import NarrationLine
from firsthand.schemas.synonyms import MAYBE_THE_SAME, meaning_key
from firsthand.schemas.text import STOP_WORDS, words

_WEARER = re.compile(
    r"(?:(?:the )?(?:camera[ -])?(?:wearer|person|user)|i'm|i)(?: (?:is|am|then))? (?=\w)"
)
_GOING_ON = re.compile(
    r"(?:still|(?:continue|keep)(?:s|d|ing)?(?: to)?(?= \w+ing\b| to\b)|continues?) "
)
_CLAUSE = re.compile(r"[,;:.!?] |\b(?:and|then|while|before|after|but|or)\b")
_PARTICLES = frozenset(words("up down out off away back on over in around"))
_PLACING = {"in": "in", "into": "in", "inside": "in", "on": "on", "onto": "on", "under": "under"}
_LINKS = frozenset(
    [*_PLACING, *words("to from with at by for over off out near beside behind next using towards")]
) | frozenset(words("toward across through along against between around above below that which"))
_DETERMINERS = frozenset(words("a an the some my his her their its another other more this these"))
_DETERMINERS |= frozenset(words("those both all first second last"))
_BODY = frozenset(words("hand hands finger fingers face mouth eyes hair"))
# These could be anything. "In half" and "on top" are no places.
_VAGUE = frozenset(
    words(
        "it them one ones something things thing stuff item items object objects food ingredients "
        "contents content mixture mix cutlery utensils utensil dishes vegetables vegetable veggies "
        "tool tools everything rest piece pieces bit bits half place top side position two"
    )
)
_NO_THINGS = (STOP_WORDS | _DETERMINERS) - {"can"}
_PUTTING = frozenset(words("put place set lay return insert drop throw"))
_FAMILIES = [frozenset(line.split()) for line in MAYBE_THE_SAME.strip().splitlines()]
_MOST_WORDS = 5
_AROUND_A_POINT = 1.0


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


class Action(NamedTuple):
    """`start` and `end` are when it can be seen. A line that is no plain action has no `wording`.

    `things` stands for what is acted on, `places` for where it goes, and `mentions` for all that
    the line names. Each is a set of words, families of words and the file's classes, so two lines
    may speak of the same thing if their sets meet. A `vague` line could be about anything.
    """

    line: NarrationLine
    start: float
    end: float
    wording: Wording | None
    verbs: frozenset[str]
    things: frozenset[str]
    places: frozenset[str]
    mentions: frozenset[str]
    vague: bool

    @property
    def span(self) -> tuple[float, float]:
        """As its line gives it."""
        return self.line.start, self.line.start if self.line.end is None else self.line.end

    def is_like(self, other: "Action") -> bool:
        return bool(self.verbs & other.verbs and self.things & other.things)


class _Read(NamedTuple):
    wording: Wording | None
    verbs: frozenset[str]
    things: frozenset[str]
    places: frozenset[str]
    mentions: frozenset[str]
    vague: bool


def action_of(line: NarrationLine) -> Action:
    read = _read(line.text)
    start, end = line.start, line.end
    if end is None or end == start:
        start, end = max(0.0, start - _AROUND_A_POINT), start + _AROUND_A_POINT
    if not (line.verb or line.nouns):
        return Action(line, start, end, *read)
    nouns = [f"noun class {name}" for name in line.nouns]
    return Action(
        line,
        start,
        end,
        read.wording,
        read.verbs.union([f"verb class {line.verb}"] if line.verb else []),
        read.things.union(nouns[:1]),
        read.places.union(nouns[1:]) if read.places else read.places,
        read.mentions.union(nouns),
        read.vague,
    )


@lru_cache(maxsize=2**17)
def _read(text: str) -> _Read:
    said = " ".join(text.casefold().replace("\u2019", "'").split()).rstrip(".! ")
    if wearer := _WEARER.match(said):
        said = said[wearer.end() :]
    going_on = _GOING_ON.match(said)
    clauses = [
        own
        for part in _CLAUSE.split(said[going_on.end() if going_on else 0 :])
        if (own := words(part))
    ]
    heads = [
        verbs.base_form(clause[0]) if clause[0] not in STOP_WORDS else None for clause in clauses
    ]
    doing = frozenset[str]().union(*(verbs.alike(head) for head in heads if head))
    if not (heads and heads[0]) or _has_another_subject(clauses[0]):
        return _Read(None, doing, frozenset(), frozenset(), names_in(said), vague=False)

    verb, thing, link, place = _parts(heads[0], clauses[0][1:])
    mentions = names_in(" ".join([*clauses[0][1:], *(w for own in clauses[1:] for w in own)]))
    vague = _is_vague(thing)
    if heads[0] in _PUTTING and not place:  # onto some surface, which the narrator need not name
        mentions |= names_in("table")
    things = names_in(" ".join(thing))
    if vague or going_on or len(clauses) > 1 or len(thing) > _MOST_WORDS:
        return _Read(None, doing, things, frozenset(), mentions, vague)
    known = not _is_vague(place) and len(place) <= _MOST_WORDS
    where = f"{link} {_the(place)}" if known else None
    usual = (
        None
        if heads[0] in _PUTTING - {"throw"} and _PLACING.get(link) == "in"
        else verbs.usual(verb)
    )
    if verb in ("put", "place", "set", "lay") and not where:
        verb = "put down" if usual else "put away"
    places = names_in(" ".join(place)) if known and heads[0] in _PUTTING else frozenset()
    return _Read(Wording(verb, usual, _the(thing), where), doing, things, places, mentions, False)


def _is_vague(phrase: list[str]) -> bool:
    """ "The small pieces" could be anything, and "the onion pieces" could not."""
    return "something" in phrase or not names_in(" ".join(phrase)) - names_in(
        " ".join(_VAGUE.intersection(phrase))
    )


def _has_another_subject(clause: list[str]) -> bool:
    """As "man X opens a door" and "water boils" have, though "man" and "water" can be verbs."""
    if "NOUN" not in getAllLemmas(clause[0]) or verbs.base_form(clause[0]) != clause[0]:
        return False
    named = len(clause) > 1 and len(clause[1]) == 1 and clause[1] != "a"
    return named or clause[0] in ("man", "people", "dog", "baby", "boy") or "is" in clause[1:3]


def _parts(head: str, rest: list[str]) -> tuple[str, list[str], str, list[str]]:
    """The verb with its particle, the thing, the word that leads to the place, and the place."""
    verb = head
    # "Put in the pan" names a place, and no thing.
    if (
        rest[:1]
        and rest[0] in _PARTICLES
        and not (rest[0] in _PLACING and head not in ("turn", "switch", "plug"))
    ):
        verb, rest = f"{head} {rest[0]}", rest[1:]
    ends = next((n for n, word in enumerate(rest) if word in _LINKS | _PARTICLES), len(rest))
    if rest[max(0, ends - 1) : ends + 1] == ["washing", "up"]:
        ends = next((n for n in range(ends + 1, len(rest)) if rest[n] in _LINKS), len(rest))
    thing, rest = rest[:ends], rest[ends:]
    if (
        verb == head
        and rest[:1]
        and rest[0] in _PARTICLES
        and (rest[0] not in _LINKS or not rest[1:])
    ):
        verb, rest = f"{head} {rest[0]}", rest[1:]
    if rest[:3] == ["on", "top", "of"]:
        rest = ["on", *rest[3:]]
    link, place = (rest[0], rest[1:]) if rest[:1] and rest[0] in _PLACING else ("", [])
    ends = next((n for n, word in enumerate(place) if word in _LINKS), len(place))
    return verb, _bare(thing), link, _bare(place[:ends])


def _bare(phrase: list[str]) -> list[str]:
    while phrase[:1] and (phrase[0] in _DETERMINERS or phrase[0] == "of"):
        phrase = phrase[1:]
    return [word for word in phrase if word != "again"]


def _the(phrase: list[str]) -> str:
    return " ".join(["my" if phrase[-1] in _BODY else "the", *phrase])


def place_in_words(wording: Wording) -> str:
    """The place as the answer to "where": "into the pan" is "in the pan"."""
    link, _, place = str(wording.place).partition(" ")
    return f"{_PLACING[link]} {place}"


@lru_cache(maxsize=2**17)
def names_in(text: str) -> frozenset[str]:
    """What stands for the things that a text names. Colours and sizes name none, unless they come
    last, as in "the orange"."""
    found: set[str] = set()
    for said in words(text), words(meaning_key(text)):
        for number, word in enumerate(said, 1):
            forms = getAllLemmas(word)
            describes = "ADJ" in forms and number < len(said) and said[number] not in STOP_WORDS
            if word not in _NO_THINGS and not describes:
                found.update(forms.get("NOUN", ()), [word, word.removesuffix("s")])
    found -= _PARTICLES | _LINKS
    families = (f"family {n}" for n, family in enumerate(_FAMILIES) if family & found)
    return frozenset(found).union(families)
