"""Word-level comparison: does a text say what an option says?

This sees words, not meaning. It catches a writer that repeats the answer, and misses one that
paraphrases it, which is among the reasons that people check every item. It reads English,
unless `languages.checking_in` says otherwise.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile, filterfalse

from .languages import UNSPACED, Language, checked_language
from .other_words import denies_in, stem_in, stems_in, words_in

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)?")
_ASCII_MARKS_AS_SPACES = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_UNSPACED = re.compile(UNSPACED)
_CHARACTERS_IN_A_WORD = 1.6  # in Chinese and Japanese, roughly
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_AS_ENGLISH_MARKS = str.maketrans(
    "\u3002\uff01\uff1f\u061f\uff0c\u060c\uff1b\u061b\uff1a", ".!??,,;;:"
)
_SENTENCE = re.compile(r"(?:[^.!?]|\.(?=\d))+[.!?]*")
_CLAUSE = re.compile(r"[,;:]|\bbut\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|no|never|neither|nor|cannot|instead of|rather than)\b|n't\b")
# Each starts with its mark, and only then looks back, which is several times quicker to search for.
_MARK = re.compile(r"[.,:](?!\d)|[;!?()\u2014]|-(?<=[^\W\d]-)(?=[^\W\d])")
_QUOTE = re.compile(r"['\"\u2018\u201c\u201d](?<!\d.)")
_YES_OR_NO_QUESTION = re.compile(
    r"(?:^|[.,:] )(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should) ",
    re.IGNORECASE,
)
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {name: str(number) for number, name in enumerate(_NUMBERS.split())}
# A stemmer only cuts endings. "Leaves" is left to it, as it is the verb as often as the noun.
_SINGULARS = {
    **{f"{start}ves": f"{start}fe" for start in ("kni", "penkni", "wi")},
    **{f"{start}ves": f"{start}f" for start in ("bookshel", "cal", "hal", "loa", "scar", "shel")},
    **{"children": "child", "feet": "foot", "men": "man", "mice": "mouse"},
    **{"teeth": "tooth", "women": "woman"},
}
# Every ending that the stemmer cuts or changes ends in one of these. It is slow to find none.
_STEMMED_ENDINGS = (
    *("s", "e", "y", "ed", "ing", "er", "or", "al", "ul", "ll", "ic", "ion", "nt", "ism", "ist"),
    *("ci", "gi", "li", "ti"),
)
_ARTICLES = frozenset(["a", "an", "the", "my", "your", "his", "her", "their", "its", "our"])
_LEADING_WORDS = _ARTICLES | {"at", "by", "from", "in", "into", "on", "onto", "to", "with"}
_FUNCTION_WORDS = """
    i me you he him she it we us they them this that these those there here i'm i'll i've you're
    is am are was were be been being do does did have has had will would shall should can could
    may might must and or but if so than then as of to in on at by for with from into onto up out
    about what which who whom whose where when why how some any just very too also not no yes
    don't person someone something
"""
STOP_WORDS = _ARTICLES | frozenset(_FUNCTION_WORDS.split())
_ONLY_ENGLISH = frozenset(
    ["the", "what", "which", "where", "you", "your", "this", "that", "with", "and", "did", "it's"]
)
_FEWEST_TO_TELL = 3


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def plain(text: str) -> str:
    """The text without case, spacing and the punctuation around it; signs such as $ or - stay."""
    folded = " ".join(_fold(text).split())
    return folded.rstrip(".,;:!?\"' ").lstrip("\"' ") or folded


@lru_cache(maxsize=2**16)  # the siblings of a set have the same options
def unpunctuated(text: str) -> str:
    """`plain` without the punctuation inside either. That of a number, as in 1.5 or -1, stays."""
    return " ".join(_MARK.sub(" ", _QUOTE.sub("", plain(text))).split()) or plain(text)


def word_count(text: str) -> int:
    """How many words a text has. A script without spaces is counted by its characters.

    >>> word_count("Where is the knife?"), word_count("我把菜刀放在哪里了")
    (4, 6)
    """
    rest, characters = (text, 0) if text.isascii() else _UNSPACED.subn(" ", text)
    if not characters:
        return len(text.split())
    return round(characters / _CHARACTERS_IN_A_WORD) + len(_WORD.findall(rest))


def spoken_length(text: str) -> int:
    """`word_count` for which a hyphen parts words, and a mark alone is none."""
    return word_count(text) if _UNSPACED.search(text) else len(words(text))


def is_question(text: str) -> bool:
    """Whether it ends with the question mark of any script. Greek's is a semicolon."""
    return text.endswith(_QUESTION_MARKS) or (
        checked_language().base == "el" and _fold(text).endswith(";")
    )


def looks_english(text: str) -> bool:
    """Whether a text that should be in another language is plainly in English.

    Where that language has Latin letters too, this goes by words that only English has.
    """
    said = [word for word in _WORD.findall(_fold(text)) if not word.isdigit()]
    if len(said) < _FEWEST_TO_TELL or not all(word.isascii() for word in said):
        return False
    own_script = not any(map(str.isascii, filter(str.isalpha, checked_language().own_name)))
    return own_script or 6 * sum(word in _ONLY_ENGLISH for word in said) >= len(said)


def words(text: str) -> list[str]:
    folded = _fold(text)
    if not checked_language().is_english:
        return words_in(folded)
    if not folded.isascii():
        return [word.removesuffix("'s") for word in _WORD.findall(folded)]
    # The same words, sooner. An audit reads millions.
    if "'" in folded:
        return [word.removesuffix("'s") for word in _ASCII_WORD.findall(folded)]
    return folded.encode().translate(_ASCII_MARKS_AS_SPACES).decode().split()


@lru_cache(maxsize=2**16)
def english_stem(word: str) -> str:
    """The stem of one of the `words` of an English text."""
    if word in _DIGITS or not word.isalpha():
        return _DIGITS.get(word, word)
    word = _SINGULARS.get(word, word)
    return _snowball_stem(word) if word.endswith(_STEMMED_ENDINGS) else word


@lru_cache(maxsize=2**16)
def _snowball_stem(word: str) -> str:
    """It is slow, so its results are kept where names and other rare words do not push them out."""
    from .english_stemmer import EnglishStemmer  # it loads 30 languages, and `status` needs none

    # A stemmer holds the word that it is working on, so threads cannot share one.
    return str(EnglishStemmer().stemWord(word))


def stems(text: str) -> set[str]:
    """The content words, each cut to the stem that its other forms have too.

    >>> stems("She sharpened the knives") == stems("sharpening a knife")
    True
    >>> stems("tap") == stems("tape")
    False
    """
    return set(_stems(text, checked_language()))


@lru_cache(maxsize=256)
def _stems(text: str, language: Language) -> frozenset[str]:
    """An item's few texts are compared with each other many times."""
    if not language.is_english:
        return frozenset(stems_in(_fold(text), language) - STOP_WORDS)
    return frozenset(map(english_stem, filterfalse(STOP_WORDS.__contains__, words(text))))


def _phrase(text: str) -> str:
    if not (language := checked_language()).is_english:
        return " " + " ".join(stem_in(word, language) for word in words(text)) + " "
    return " " + " ".join(english_stem(word) for word in words(text) if word not in _ARTICLES) + " "


def mentions(text: str, option: str, context: Iterable[str] = ()) -> bool:
    """Whether `text` holds at least half of the words that set `option` apart from `context`.

    Where no content word does ("on the table" beside "under the table"), it takes the phrase.
    Where no word does (5 beside -5, C beside C++), it takes the very characters.
    """
    context = list(context)
    own = stems(option).difference(*map(stems, context))
    if own:
        return 2 * len(own & stems(text)) >= len(own)
    phrase, spelled = _phrase(option), option.rstrip(". ")
    if spelled and any(words(other) == words(option) for other in context):
        return bool(re.search(rf"(?<![\w+-])(?<!\d\.){re.escape(spelled)}(?![\w+#%]|\.\d)", text))
    return bool(phrase.strip()) and phrase in _phrase(text)


def _denies(text: str) -> bool:
    if not (language := checked_language()).is_english:
        return denies_in(_fold(text), language)
    return bool(_DENIAL.search(_fold(text)))


def asserts(text: str, option: str, context: Iterable[str] = ()) -> bool:
    """Whether `text` mentions `option` outside its questions and denials."""
    denial_is_the_claim = _denies(option)
    if not checked_language().is_english:
        text = text.translate(_AS_ENGLISH_MARKS)
    stated = [
        clause
        for sentence in _SENTENCE.findall(text)
        if "?" not in sentence
        for clause in _CLAUSE.split(sentence)
        if denial_is_the_claim or not _denies(clause)
    ]
    return mentions(" ".join(stated), option, context)


def repeats(text: str, answer: str) -> bool:
    """Whether `text` has the whole of `answer`, in its order, but for a leading "in the".

    A number or a symbol never counts, as a text has those for many reasons.

    >>> repeats("Why did I open the drawers?", "in the drawer")
    True
    >>> repeats("What happens to the light?", "it lights up")
    False
    """
    wanted = list(dropwhile(lambda word: word in _LEADING_WORDS, words(answer)))
    named = any(len(word) > 1 and word.isalpha() and word not in _DIGITS for word in wanted)
    if not (named or (len(wanted) > 1 and _UNSPACED.match(wanted[0]))):
        return False
    return _phrase(" ".join(wanted)) in _phrase(text)


def asks_yes_or_no(question: str) -> bool:
    return bool(_YES_OR_NO_QUESTION.search(question))


def within(first: str, second: str) -> bool:
    """Whether `second` is `first` with more words, as "a board game" is to "a game"."""
    rest = iter(_phrase(second).split())
    return bool(stems(first)) and all(word in rest for word in _phrase(first).split())


def overlap(first: str, second: str) -> float:
    """The share of content words that two texts have in common, from 0 to 1."""
    a, b = stems(first), stems(second)
    return len(a & b) / len(a | b) if a | b else float(plain(first) == plain(second))
