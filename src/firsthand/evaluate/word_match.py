"""A rough score with no model: how much of a reference a reply repeats."""

import re
from collections.abc import Sequence

from firsthand.evaluate.judge import Judgement
from firsthand.evaluate.marks import TOP_SCORE
from firsthand.schemas import RIGHT
from firsthand.schemas.vote import WRONG
from firsthand.text.words import plain, stems, words

_TIMES = {"once": "one", "twice": "two", "thrice": "three"}
_HOW_OFTEN = re.compile(rf"\b({'|'.join(_TIMES)})\b")
_SIDES = {"left", "right"}


def word_match(
    reply: str, references: Sequence[str], question: str, key_points: Sequence[str] = ()
) -> Judgement:
    """Right if it has half of the words that a reference, or the key points, add to the question,
    and no other number, side, yes or no. It cannot see a paraphrase.

    >>> word_match("I heard 3 knocks", ["Three."], "How many knocks?")[:2]
    ('right', 5)
    >>> word_match("Two or three", ["Three."], "How many knocks?")[:2]
    ('wrong', 2)
    """
    wanted = [*references, " ".join(key_points)] if key_points else references
    score = max(_score(reply, reference, _terms(question)) for reference in wanted)
    return Judgement(RIGHT if 2 * score > TOP_SCORE else WRONG, score)


def _score(reply: str, reference: str, asked: set[str]) -> int:
    said, true = _terms(reply), _terms(reference)
    own = true - asked or true
    if not own:
        return TOP_SCORE if plain(reply) == plain(reference) else 0
    score = int(TOP_SCORE * len(own & said) / len(own) + 0.5)
    given = asked - _SIDES  # a question may offer both
    for sort in (str.isdigit, _SIDES.__contains__, ("yes", "no").__contains__):
        facts = set(filter(sort, true - given))
        if facts and facts != set(filter(sort, said - given)):
            score = min(score, TOP_SCORE // 2)
    return score


def _terms(text: str) -> set[str]:
    counted = _HOW_OFTEN.sub(lambda word: _TIMES[word[1]], plain(text))
    return stems(counted) | ({"yes", "no"} & set(words(text)[:1]))
