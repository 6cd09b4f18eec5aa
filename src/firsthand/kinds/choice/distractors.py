"""Where new distractors come from, and which may be used."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from firsthand.audit.probes import opening_words
from firsthand.schemas import Item, Option, form_faults, scenario_faults, video_of
from firsthand.schemas.synonyms import MAYBE_THE_SAME, meaning_key
from firsthand.text.words import plain, stems, within, words

Meaning = frozenset[str]

_FAMILIES = [stems(line) for line in MAYBE_THE_SAME.strip().splitlines()]
_PLACING = set(words("in on at under behind beside near next inside outside by to from with into"))


_ROOMS = stems(
    "room kitchen bathroom bedroom garage workshop garden yard terrace balcony hallway corridor "
    "office store shop house compound outside outdoors veranda verandah porch"
)
_RELATIVE = set(words("under behind beside near next left right back front side above below"))


def _answer(item: Item) -> str:
    return item.text_of(item.answer)


def meaning(text: str) -> Meaning:
    """What is left of an option without its small words: "on the table" is "Table"."""
    return frozenset(stems(text)) or frozenset([plain(text)])


def _widened(own: Meaning) -> set[str]:
    return set(own).union(*(family for family in _FAMILIES if family & own))


def _reach(text: str) -> str:
    """A thing is in a room, on a surface and beside another thing all at once, so rivals must name
    the same one of the three."""
    said = words(text)
    if _RELATIVE.intersection(said):
        return "relative"
    return "room" if said and stems(said[-1]) & _ROOMS else "thing"


def _form(text: str) -> str:
    """How an option begins: with a preposition of place, "a", "the" or none of these."""
    first = [*words(text), ""][0]
    if first in _PLACING:
        return "place"
    return {"a": "a", "an": "a", "the": "the"}.get(first, "")


class Borrower:
    """Proposes the true answers of similar questions about other videos.

    One must have stood beside one of the item's options elsewhere. That is the evidence that it is
    of their kind and excludes them: "in the kitchen" is no rival to "on the table".
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self._beside: defaultdict[tuple[str, Meaning], Counter[Meaning]] = defaultdict(Counter)
        self._spellings: defaultdict[tuple[str, Meaning, str], Counter[str]] = defaultdict(Counter)
        self._true_in: defaultdict[Meaning, set[str]] = defaultdict(set)
        self._true_of: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        # Words such as "put" and "colour" are in many questions, and name no thing.
        uses = Counter(stem for item in items for stem in stems(item.question))
        self._general = {stem for stem, n in uses.items() if n > max(10, len(items) / 20)}
        for item in items:
            asks, senses = _asks(item), [meaning(option.text) for option in item.options]
            self._true_in[meaning(_answer(item))].add(video_of(item))
            for subject in stems(item.question) - self._general:
                self._true_of[video_of(item), subject] |= _widened(meaning(_answer(item)))
            for option, sense in zip(item.options, senses, strict=True):
                self._spellings[asks, sense, _form(option.text)][option.text] += 1
                self._beside[asks, sense].update(other for other in senses if other != sense)

    def __call__(self, items: Sequence[Item]) -> list[list[str]]:
        return [self._for(item) for item in items]

    def _for(self, item: Item) -> list[str]:
        kin = Counter[Meaning]()
        for option in item.options:
            kin.update(self._beside[_asks(item), meaning(option.text)].keys())
        video, form = video_of(item), _form(_answer(item))
        # What this video shows of the same things may be true here too.
        shown = set().union(*(self._true_of[video, subject] for subject in stems(item.question)))
        shown -= set.intersection(*(set(meaning(option.text)) for option in item.options))
        found = []
        likeliest = sorted(kin.most_common(200), key=lambda pair: -len(self._true_in[pair[0]]))
        for sense, _ in likeliest:
            if self._true_in[sense] - {video} and not sense & shown:
                spellings = self._spellings[_asks(item), sense, form].most_common(1)
                found += [text for text, uses in spellings if uses > 1]  # once may be a slip
        return found


def _asks(item: Item) -> str:
    opening = opening_words(item)
    return opening if opening.startswith(("how ", "what colo")) else opening.partition(" ")[0]


def replaced(item: Item, old: str, text: str) -> Item | None:
    """The item with `text` in place of the option `old`, unless that could give it a second right
    answer or breaks a rule."""
    answer = _answer(item)
    text = text.strip().removesuffix(".") + ("." if answer.endswith(".") else "")
    text = (text[:1].upper() if answer[0].isupper() else text[:1].lower()) + text[1:]
    if old in (item.answer, item.lure) or not 0 < len(text) <= 3 * len(answer) + 30:
        return None
    # Words that wrong options already share with the answer, as in "red paint", say nothing.
    wrong = [option.text for option in item.options if option.id != item.answer]
    telling = meaning(answer).difference(*map(meaning, wrong)) or meaning(answer)
    own = meaning(text)
    fresh = own.difference(meaning(answer) - telling)
    if not fresh or fresh & (_widened(telling) | stems(item.question)):
        return None
    if _reach(text) != _reach(answer):
        return None
    for other in item.options:
        alike = other.id != old and own <= _widened(meaning(other.text))
        alike |= other.id != old and meaning_key(text) == meaning_key(other.text)
        if alike or within(text, other.text) or within(other.text, text):
            return None
    options = tuple(Option.of(text) if option.id == old else option for option in item.options)
    changed = item.model_copy(update={"options": options})
    if any(form_faults(changed)) or not set(scenario_faults(changed)) <= set(scenario_faults(item)):
        return None
    return changed
