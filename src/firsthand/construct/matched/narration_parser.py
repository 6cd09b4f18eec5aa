"""A line of English narration, parsed into its verb, the thing acted on, and the place.

"take plate", "I took the plate" and "The wearer is taking a plate" are all read alike.
"""

import re
from dataclasses import dataclass

from firsthand.construct.matched import verbs
from firsthand.construct.matched.action_wording import PLACING, PUTTING, Clause, Wording, wording_of
from firsthand.construct.matched.nouns import (
    DETERMINERS,
    LINKS,
    PARTICLES,
    is_vague,
    lemmas,
    names_in,
)
from firsthand.text.words import STOP_WORDS, words

_WEARER = re.compile(
    r"(?:(?:the )?(?:camera[ -])?(?:wearer|person|user)|i'm|i)(?: (?:is|am|then))? (?=\w)"
)
_GOING_ON = re.compile(
    r"(?:still|(?:continue|keep)(?:s|d|ing)?(?: to)?(?= \w+ing\b| to\b)|continues?) "
)
_TOKEN = re.compile(
    r"(?:(?<!\S)-(?=\d))?[^\W_]+(?:(?:['-]|(?<=\d)[./,](?=\d))[^\W_]+)*%?|[,;:.!?](?= )"
)
_NOT_DONE = re.compile(r"n't\b|\b(?:not|never|almost|nearly|(?:tr(?:y|ies|ied|ying)|fail\w*) to)\b")
_BREAKS = frozenset([*";:.!?", *words("then while before after but or")])


@dataclass(slots=True)
class Parsed:
    """A line that is no plain action of the wearer has no `wording`.

    `things` stands for what is acted on first, `places` for where it goes, `handled` for what any
    of its clauses acts on, and `mentions` for all that it names. A `vague` line could be about
    anything.
    """

    wording: Wording | None
    verbs: frozenset[str]
    things: frozenset[str]
    places: frozenset[str]
    handled: frozenset[str]
    mentions: frozenset[str]
    vague: bool


def parse(text: str) -> Parsed:
    text = " ".join(text.replace("\u2019", "'").split())
    said = text.casefold()
    if wearer := _WEARER.match(said):
        said = said[wearer.end() :]
    if going_on := _GOING_ON.match(said):
        said = said[going_on.end() :]
    parts = _split(_TOKEN.findall(said))
    passed = parts.pop(0) if len(parts) > 1 and verbs.base_form(parts[0][0]) == "reach" else []
    clauses = [_clause(part) for part in parts]
    doing = frozenset[str]().union(*(verbs.alike(own.verb) for own in clauses if own))
    if not (clauses and (first := clauses[0])) or _has_another_subject(parts[0]):
        named = names_in(said)
        return Parsed(None, doing, frozenset(), frozenset(), named, named, vague=False)

    head, things, vague = first.verb.split()[0], names_in(first.thing), is_vague(first.thing)
    mentions = names_in(" and ".join(map(" ".join, [passed[1:], parts[0][1:], *parts[1:]])))
    if head in PUTTING and not first.place:  # onto some surface, which the narrator need not name
        mentions |= names_in("table")
    acted_on = (
        own.thing if own else " ".join(part) for own, part in zip(clauses, parts, strict=True)
    )
    handled = frozenset[str]().union(*map(names_in, acted_on))
    # In "take cup and spoon" there is no telling a second thing from a second action.
    unclear = len(parts) > 1 and parts[0][0] == head
    plain = not (vague or going_on or unclear or _NOT_DONE.search(said))
    wording = wording_of(first, _spellings(text)) if plain else None
    places = names_in(first.place) if wording and wording.place and head in PUTTING else frozenset()
    return Parsed(wording, doing, things, places, handled, mentions, vague)


def _spellings(text: str) -> dict[str, str]:
    """How each word is written, unless its capitals are only those of a sentence or a title."""
    tokens = [] if text.isupper() or text.istitle() else _TOKEN.findall(text)[1:]
    return {token.casefold(): token for token in tokens}


def _split(tokens: list[str]) -> list[list[str]]:
    """Clauses. Where verbs are inflected, "and" begins one only before another such verb."""

    def inflected(word: str) -> bool:
        known = "VERB" in lemmas(word) and word not in STOP_WORDS
        return known and verbs.base_form(word) != word

    parts: list[list[str]] = [[]]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        joins = token in ("and", ",")
        if token in _BREAKS or (joins and (inflected(following) or not inflected(tokens[0]))):
            parts.append([])
        elif token != ",":
            parts[-1].append(token)
    return [part for part in parts if part]


def _has_another_subject(clause: list[str]) -> bool:
    """As "man X opens a door" has, though "man" can be a verb."""
    if "NOUN" not in lemmas(clause[0]) or verbs.base_form(clause[0]) != clause[0]:
        return False
    named = len(clause) > 1 and len(clause[1]) == 1 and clause[1] != "a"
    return named or clause[0] in ("man", "people", "dog", "baby", "boy") or "is" in clause[1:3]


def _clause(tokens: list[str]) -> Clause | None:
    """None unless it starts with a verb."""
    if tokens[0] in STOP_WORDS or not (head := verbs.base_form(tokens[0])):
        return None
    verb, rest = head, tokens[1:]
    if rest[:2] == ["hold", "of"]:
        verb, rest = "grab", rest[2:]
    elif rest[:1] in (["open"], ["shut"]) and head in ("pull", "push", "slide"):
        verb, rest = rest[0], rest[1:]
    # "Turn on the tap" has a particle, where "put on the shelf" has a place and no thing.
    elif (
        rest
        and rest[0] in PARTICLES
        and (rest[0] not in PLACING or head in ("turn", "switch", "plug"))
    ):
        verb, rest = f"{head} {rest[0]}", rest[1:]
    thing, rest = _noun_phrase(rest)
    if verb == head and rest and rest[0] in PARTICLES and (rest[0] not in LINKS or not rest[1:]):
        verb, rest = f"{head} {rest[0]}", rest[1:]
    if rest[:3] == ["on", "top", "of"]:
        rest = ["on", *rest[3:]]
    if rest and rest[0] in PLACING:
        return Clause(verb, thing, rest[0], _noun_phrase(rest[1:])[0])
    return Clause(verb, thing, "", "")


def _noun_phrase(tokens: list[str]) -> tuple[str, list[str]]:
    """The words up to the next link, without their determiners, and the rest."""
    stops = (
        n
        for n, word in enumerate(tokens)
        if (word in LINKS or word in PARTICLES)
        and tokens[max(0, n - 1) : n + 1] != ["washing", "up"]
    )
    ends = next(stops, len(tokens))
    phrase = [word for word in tokens[:ends] if word not in ("again", "together", "too")]
    while phrase and (phrase[0] in DETERMINERS or phrase[0] in ("of", "one")):
        del phrase[0]
    return " ".join(phrase), tokens[ends:]
