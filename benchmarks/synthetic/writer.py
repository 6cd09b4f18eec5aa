"""Made-up language, and a scripted provider that answers the dialogue recipe's prompts in it."""

import json
import re
from functools import cache
from random import Random

from firsthand.extend import Client, Reply

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_SMALL_WORDS = ["the", "a", "I", "you", "it", "to", "with", "that", "we", "for", "on", "is"]
_OPENINGS = ["What did I", "Where is the", "Which one", "How many", "What should I", "Who has"]


@cache
def _spelled(rank):
    word = ""
    while rank:
        rank, place = divmod(rank, len(_SYLLABLES))
        word += _SYLLABLES[place]
    return word


def word(rng):
    """By Zipf's law over a million words, so that a larger sample keeps meeting new ones."""
    return _spelled(int(100 * 10_000 ** rng.random()))


def words(rng, least, most):
    count = rng.randint(least, most)
    return " ".join(word(rng) if n % 2 else rng.choice(_SMALL_WORDS) for n in range(count))


def sentence(rng):
    return f"{word(rng).capitalize()} {words(rng, 6, 14)}."


def question(rng):
    return f"{rng.choice(_OPENINGS)} {word(rng)} {words(rng, 3, 7)}?"


def option(rng):
    return f"{word(rng).capitalize()} {words(rng, 2, 4)}"


def _written(fields, prompt, rng):
    if "broken_rule" in fields:
        return {"finding": "", "broken_rule": 0}
    if "pattern" in fields:
        return {"reason": sentence(rng), "pattern": rng.choice(["which-thing", "rule", "goal"])}
    if "first_need" in fields:
        crossed = {name: sentence(rng) if "need" in name else option(rng) for name in fields}
        crossed.pop("not_here", None)
        return crossed | {"question": question(rng), "second_basis": "footage", "second_note": 0}
    if "line" in fields:
        return {"line": sentence(rng)}
    lines = [sentence(rng) for _ in range(4)]
    if due := re.search(r"(?:the answer is|key words kept):\s+(.+)", prompt):
        lines[1] = due[1]
    return {"lines": lines}


class ScriptedClient(Client):
    """Writes what the rules ask for, and guesses in the blind trials."""

    def __init__(self, *_):
        pass

    async def send(self, request):
        rng, prompt = Random(request.key), "\n".join(text for _, text in request.prompt.messages)
        if request.schema:
            text = json.dumps(_written(request.schema.model_fields, prompt, rng))
        else:
            text = f"Answer: {rng.choice('ABCD')}"
        return Reply(text=text)
