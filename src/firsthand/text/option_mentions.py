"""Where a reply speaks of an option, by its letter or by its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from .languages import UNSPACED
from .reply_markup import readable
from .words import STOP_WORDS, stems

REACH = 160
"""How many characters around a mention are read."""

NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|without|nothing)\b|n't\b|[不没未无]", re.IGNORECASE
)
CLAUSE_ENDS = re.compile(
    r"""[)\]"']* ?(?:$|[\n.,;:!?(}-]|(?:because|since|as|given|which|here|then|or|and)\b)""", re.I
)
_SPACED = rf"(?:(?!{UNSPACED})[^\W\d_])+"
# These prefixes make another word: "counter-clockwise" does not mention "clockwise".
_PREFIX = r"(?i:(?:counter|anti)[- ](?=clockwise)|(?:anti|non|un|semi)-)"
_WORD = re.compile(
    r"(?:(?<![0-9A-Za-z])[-+$€£])?\d+(?:[.,:/]\d+)*%?"
    rf"|{UNSPACED}|{_PREFIX}?{_SPACED}(?:'{_SPACED})?[+\u266f]*"
)
_INITIAL = re.compile(r"A\.[A-Z]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)] \S)", re.MULTILINE)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]
_ORDINAL = re.compile(rf"\b(?:the )?({'|'.join(_ORDINALS)}) (?:option|choice)\b", re.I | re.ASCII)
_ARTICLES = frozenset(["a", "an", "the", "my", "your", "his", "her", "its", "their"])
_PRONOUNS = frozenset(["it", "he", "she", "they", "him", "them", "is", "are"])
_COUNTS_OFF = frozenset(["frame", "image", "picture", "clip", "scene", "step", "option", "choice"])
_LATIN = r"[0-9A-Za-z\u00c0-\u024f]"
_LETTER = re.compile(
    rf"(?<!{_LATIN})(?<!{_LATIN}['(])(?<!\b[a-z]\.)"
    r"(?P<named>(?:option|choice|letter) )?(?P<opened>[(\[\"']{1,2})?(?P<letter>[a-z])"
    rf"(?!{_LATIN}|['-]{_LATIN}|\.[a-z](?:\.|$)|[+\u266f])(?P<closed>[)\]\"']{{1,2}})?",
    re.IGNORECASE | re.ASCII,
)
# What may follow a letter, but neither the article "a" nor the pronoun "I".
_AFTER_A_LETTER = re.compile(
    r"$|\n|[,;:!?/}]|\.(?!\.)| [-(=/&]| (?:is|isn't|or|nor|and|but|because|since|as|seems|looks|"
    rf"fits|matches|describes|does|doesn't|based on|given th[a-z]+|according to)\b| ?{UNSPACED}"
)
_AFTER_A = re.compile(r" (?:was|would|could|might|must|should|cannot|can't|best (?:fits|desc))")
_NAMES_SOMETHING = re.compile(r"\b(?:speaker|person|plan|vitamin|type|grade|size|room) $", re.I)
# Ego4D's narrations call the wearer C, and so do the benchmarks that were written from them.
_AS_A_NAME = re.compile(r"(?<![\w'])([B-H])(?:'s)? (?!and\b|or\b)[a-z]")
_OF_A_LABEL = (
    r"(?:because|since|as|and|or|nor|but|seems|looks|appears|fits|matches|describes|best|"
    r"based|given|according|considering|due|here|which|corresponds|aligns|captures|summari[sz]es|"
    r"makes (?:the most |more )?sense|"
    r"(?:is|was|would be|must be)(?: not| also| clearly)?(?: the| my)? "
    r"(?:(?:in)?correct|right|wrong|best|answer|most|(?:un)?likely|ruled))\b"
)
_NOT_AS_A_LABEL = re.compile(rf" (?!{_OF_A_LABEL})[a-z]|, the (?:camera|wearer|person)")
_ACTS = re.compile(rf" (?!{_OF_A_LABEL})(?:(?:is|was) \w+ing|(?!is|was|has|does)[a-z]+(?:s|ed))\b")
_AS_AN_OBJECT = re.compile(r"\b(?:of|by|wearer(?: is)?,?) $")
_LABEL_GAP = re.compile(r"""[ .:,=("'-]{0,5}|,? (?:which is|that is|i\.e\.),? """)
_BRACKET_GAP = re.compile(r"""["'.]{0,2} ?""")
_LIST_GAP = re.compile(
    r"""[ ,/&)"']{1,4}|[ .,()"']{1,4}(?:(?P<either>n?or)|and|and/or)"""
    r"(?: (?:maybe|perhaps|possibly))? \(?",
    re.IGNORECASE,
)
_OWN_VERB = re.compile(r" (?:is|was|does|has|would|seems|can)", re.IGNORECASE)


class Mention(NamedTuple):
    """`picks` has several members for "A or B", and for a letter with another option's text.

    A `faint` one may be an ordinary word or an initial, so it counts only where it is put forward.
    """

    start: int
    end: int
    picks: frozenset[int]
    lettered: bool = False
    worded: bool = False
    faint: bool = False


class _Word(NamedTuple):
    stem: str
    text: str
    start: int
    end: int


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return min(stems(word), default=word) if word.isalpha() else word


def _words(text: str) -> list[_Word]:
    """The words but for articles, each of which is taken into the span of the word after it."""
    found: list[_Word] = []
    article: re.Match[str] | None = None
    for match in _WORD.finditer(text):
        word = re.sub("[- ](?=[a-z])", "", match[0].casefold())
        word = word.replace("anticlockwise", "counterclockwise")
        if word in _ARTICLES and not _INITIAL.match(text, match.start()):
            article = match
            continue
        attached = article and text[article.end() : match.start()] == " "
        start = article.start() if article and attached else match.start()
        stem = _stem(word)
        previous = found[-1].text if found and text[found[-1].end : start] == " " else ""
        if stem.isdigit() and previous in ("minus", "negative"):
            stem, word, start = f"-{stem}", f"-{word}", found.pop().start
        elif stem.isdigit() and previous in _COUNTS_OFF:
            stem = f"#{stem}"  # "frame 2" does not mention the option "2"
        found.append(_Word(stem, word, start, match.end()))
        article = None
    return found


def _in_order(option: Sequence[_Word], said: Sequence[str]) -> bool:
    """One word may come between two of the option's, or up to four in place of a pronoun."""
    ends, gap = set(range(-1, len(said))), 1
    for word in option:
        if word.text in _PRONOUNS:
            gap = 4
            continue
        near = {at + step for at in ends for step in range(1, gap + 2)}
        ends, gap = {at for at in near if said[at : at + 1] == [word.stem]}, 1
    return bool(ends)


class Options:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = [readable(text) for text in texts]
        self.names = {name for text in self.texts for name in _AS_A_NAME.findall(text)}
        """The letters by which the options call somebody."""
        self._words = [_words(text) for text in self.texts]
        self._stems = [[word.stem for word in words] for words in self._words]
        self._by_first: defaultdict[str, list[int]] = defaultdict(list)
        for index, words in enumerate(self._words):
            # An option that is itself a letter would be mistaken for every label.
            is_label = len(words) == 1 and words[0].text.upper() in [*LETTERS[: len(texts)]]
            if words and not is_label and self.first_copy(index) == index:
                self._by_first[words[0].stem].append(index)

    def first_copy(self, index: int) -> int:
        """Published items sometimes repeat an option. Its text alone names the first copy."""
        return self.texts.index(self.texts[index]) if index < len(self.texts) else index

    def spelled_out(self, text: str) -> Iterator[Mention]:
        """Whole option texts. The longest wins, so "red cup" is not also "cup"."""
        numbering = {match.start() for match in _LIST_NUMBER.finditer(text)}
        words = [word for word in _words(text) if len(numbering) < 2 or word.start not in numbering]
        said, at = [word.stem for word in words], 0
        while at < len(words):
            fits = [
                index
                for index in self._by_first.get(said[at], ())
                if said[at : at + len(self._stems[index])] == self._stems[index]
            ]
            size = max((len(self._stems[index]) for index in fits), default=1)
            if fits := [index for index in fits if len(self._stems[index]) == size]:
                spelling = [word.text for word in words[at : at + size]]
                exact = [n for n in fits if [w.text for w in self._words[n]] == spelling]
                start, end = words[at].start, words[at + size - 1].end
                to_the_letter = [n for n in exact if text.startswith(self.texts[n], start)]
                if len(exact) > 1 and to_the_letter:  # as with mW and MW, or 5 and 5!
                    exact = [max(to_the_letter, key=lambda n: len(self.texts[n]))]
                phrase = " ".join(spelling)
                faint = phrase == "one" or not stems(phrase) or bool(re.fullmatch(UNSPACED, phrase))
                yield Mention(start, end, frozenset(exact or fits), worded=True, faint=faint)
            at += size

    def reworded(self, phrase: str) -> int | None:
        """The one option that this phrase gives with another verb, or without its first word.

        So "moving towards the door" and "towards the door" are both "going towards the door".
        """
        words = _words(phrase)
        said = [word.stem for word in words]
        after_verb = said[1:] if words and words[0].text.endswith("ing") else said
        found = set()
        for index, own in enumerate(self._words):
            if len(own) < 2 or NEGATION.match(own[0].text):
                continue
            first, rest = own[0], self._stems[index][1:]
            # A verb that no other option has may be the point, as in "opening the door".
            shared = sum(other[:1] == [first.stem] for other in self._stems) > 1
            verb = first.text.endswith("ing")
            left_out = (verb or first.text in STOP_WORDS) and rest == said
            if left_out or (verb and shared and rest == after_verb):
                found.add(index)
        return found.pop() if len(found) == 1 else None

    def spread_over(self, sentence: str) -> int | None:
        """The one option whose words the sentence has in order, with a few others between them.

        So "putting the cap back on the jar" is "putting it on the jar".
        """
        said = [word.stem for word in _words(sentence)]
        found = [
            index
            for index, words in enumerate(self._words)
            if len(stems(self.texts[index])) > 1 and _in_order(words, said)
        ]
        return found[0] if len(found) == 1 else None

    def is_one_of_several_numbers(self, index: int, text: str) -> bool:
        """Whether the option is a number, and the text gives another number as well."""
        own = self._stems[index] if index < len(self._stems) else []
        numbers = {word.stem for word in _words(text) if word.stem.lstrip("-")[:1].isdigit()}
        return len(own) == 1 and own[0] in numbers and len(numbers) > 1

    def rivals(self, index: int, text: str) -> bool:
        """Whether the text has, in any order, all that sets another option apart from this one."""
        said, own = stems(text), stems(self.texts[index])
        others = (stems(other) - own for other in self.texts if not NEGATION.search(other))
        return any(apart and apart <= said for apart in others)

    def owner(self, phrase: str) -> int | None:
        """The one option of which this phrase is a part."""
        if len(phrase) < 2 or len(phrase) > 2 * REACH or not stems(phrase):
            return None
        said = f" {' '.join(word.stem for word in _words(phrase))} "
        owners = [n for n, own in enumerate(self._stems) if said in f" {' '.join(own)} "]
        if len(owners) != 1 or len(said) < 4:
            return None
        # "Open" is part of "not open", and says the opposite.
        flipped = NEGATION.search(self.texts[owners[0]]) and not NEGATION.search(phrase)
        return None if flipped else owners[0]


def _is_a_name(text: str, match: re.Match[str], options: Options) -> bool:
    """Whether a bare letter is what somebody or something is called."""
    letter, before = match["letter"], text[max(0, match.start() - 12) : match.start()]
    if _NAMES_SOMETHING.search(before) or (letter == "C" and _ACTS.match(text, match.end())):
        return True
    used_so = _NOT_AS_A_LABEL.match(text, match.end()) or _AS_AN_OBJECT.search(before)
    return letter in options.names and bool(used_so)


def _letters(text: str, options: Options) -> Iterator[Mention]:
    for match in _ORDINAL.finditer(text):
        yield Mention(*match.span(), frozenset([_ORDINALS.index(match[1].lower())]), lettered=True)
    for match in _LETTER.finditer(text):
        letter, end = match["letter"], match.end()
        marked = bool(match["named"] or match["closed"])
        if not marked:
            labels = _AFTER_A_LETTER.match(text, end) or (
                letter == "A" and _AFTER_A.match(text, end)
            )
            is_a_word = (letter.islower() or letter in "AI") and not labels
            if is_a_word or _is_a_name(text, match, options):
                continue
        pick = frozenset([LETTERS.index(letter.upper())])
        yield Mention(match.start(), end, pick, lettered=True, faint=not marked)


def mentions(text: str, options: Options) -> list[Mention]:
    """In order. A label with its text is one mention, and so is a list such as "A or B"."""
    found = [*options.spelled_out(text), *_letters(text, options)]
    apart: list[Mention] = []
    for mention in sorted(found, key=lambda m: (m.start, -m.end, m.lettered)):
        if not apart or mention.start >= apart[-1].end:
            apart.append(mention)
    labelled: list[Mention] = []
    for mention in apart:
        if labelled and _is_own_text(text, labelled[-1], mention, options):
            mention = labelled.pop()._replace(end=mention.end, worded=True, faint=False)
        elif labelled and _numbers(text, labelled[-1], mention):
            mention = mention._replace(start=labelled.pop().start)
        elif labelled and _labels(text, labelled[-1], mention):
            mention = _joined(labelled.pop(), mention)
        labelled.append(mention)
    listed: list[Mention] = []
    for mention in (_with_part(text, mention, options) for mention in labelled):
        if listed and _continues(text, listed[-1], mention):
            mention = _joined(listed.pop(), mention)
        listed.append(mention)
    return listed


def _joined(a: Mention, b: Mention) -> Mention:
    lettered, worded = a.lettered or b.lettered, a.worded or b.worded
    return Mention(a.start, b.end, a.picks | b.picks, lettered, worded)


def _is_own_text(text: str, label: Mention, second: Mention, options: Options) -> bool:
    """Whether a label is followed by its own option, which may be a letter or a repeated text."""
    index = min(label.picks)
    if label.worded or index >= len(options.texts):
        return False
    if second.worded:
        is_own = options.first_copy(index) in second.picks
        return is_own and bool(_LABEL_GAP.fullmatch(text, label.end, second.start))
    is_own = text[second.start : second.end] == options.texts[index]
    return is_own and text[label.end : second.start] in (". ", ": ", " ")


def _numbers(text: str, first: Mention, second: Mention) -> bool:
    """Whether they are "4. One", in which 4 is the place of the option "one", from 0 or 1."""
    if not second.worded or second.start - first.start > 3:
        return False
    place = min(second.picks)
    labels = [f"{number}{mark} " for number in (place, place + 1) for mark in ".):"]
    return text[first.start : second.start] in labels and bool(CLAUSE_ENDS.match(text, second.end))


def _labels(text: str, first: Mention, second: Mention) -> bool:
    """Whether they are "B. A jug" or "a jug (B)"."""
    if first.lettered and not first.worded and second.worded:
        # In "B. The kettle stays empty", the kettle begins a remark and is not B's text.
        whole = first.picks == second.picks or CLAUSE_ENDS.match(text, second.end)
        return bool(whole and _LABEL_GAP.fullmatch(text, first.end, second.start))
    bracketed = not first.lettered and second.lettered and text[second.start] in "(["
    return bracketed and bool(_BRACKET_GAP.fullmatch(text, first.end, second.start))


def _with_part(text: str, mention: Mention, options: Options) -> Mention:
    """A label, with the part of an option's text that follows it."""
    if mention.worded:
        return mention
    part = re.match(
        r"[.:]? \(?([\w' ]+)\)?(?=\.?(?:\n|$))", text[mention.end : mention.end + REACH]
    )
    if not part or (owner := options.owner(part[1])) is None:
        return mention
    return _joined(mention, Mention(0, mention.end + part.end(), frozenset([owner]), worded=True))


def _continues(text: str, first: Mention, second: Mention) -> bool:
    gap = _LIST_GAP.fullmatch(text, first.end, second.start)
    if not gap or (first.faint and first.worded and not second.worded):  # as in "No, B"
        return False
    # In "B, and A is wrong", A begins a clause of its own.
    return bool(gap["either"] or not _OWN_VERB.match(text, second.end))
