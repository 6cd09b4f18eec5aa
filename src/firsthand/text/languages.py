"""The languages that items may be written in, and the one that checks are reading at present."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import NamedTuple

UNSPACED = r"[\u3040-\u30ff\u3400-\u9fff]"
"""A Chinese or Japanese character. These scripts put no space between words."""


class Language(NamedTuple):
    """`name` is in English, as prompts give it. `own_name` is what its speakers call it."""

    code: str
    name: str
    own_name: str

    @property
    def base(self) -> str:
        """The code without its script or region: `zh` for `zh-Hant`."""
        return self.code.partition("-")[0]

    @property
    def is_english(self) -> bool:
        return self is ENGLISH or self.base == "en"

    @property
    def right_to_left(self) -> bool:
        return self.base in ("ar", "fa", "he", "ur")


_TABLE = """
    en, English, English; ar, Arabic, العربية; bn, Bengali, বাংলা; ca, Catalan, català;
    cs, Czech, čeština; da, Danish, dansk; de, German, Deutsch; el, Greek, Ελληνικά;
    es, Spanish, español; fa, Persian, فارسی; fi, Finnish, suomi; fr, French, français;
    he, Hebrew, עברית; hi, Hindi, हिन्दी; hu, Hungarian, magyar;
    id, Indonesian, Bahasa Indonesia; it, Italian, italiano; ja, Japanese, 日本語;
    ko, Korean, 한국어; ms, Malay, Bahasa Melayu; nl, Dutch, Nederlands; no, Norwegian, norsk;
    pl, Polish, polski; pt, Portuguese, português; pt-BR, Brazilian Portuguese, português do Brasil;
    ro, Romanian, română; ru, Russian, русский; sv, Swedish, svenska; sw, Swahili, Kiswahili;
    ta, Tamil, தமிழ்; tr, Turkish, Türkçe; uk, Ukrainian, українська; ur, Urdu, اردو;
    vi, Vietnamese, Tiếng Việt; zh, Simplified Chinese, 简体中文;
    zh-Hant, Traditional Chinese, 繁體中文
"""
LANGUAGES = tuple(Language(*row.strip().split(", ")) for row in _TABLE.split(";"))
ENGLISH = LANGUAGES[0]
_BY_NAME = {name.casefold(): language for language in LANGUAGES for name in language}
_BY_NAME |= dict.fromkeys(["chinese", "mandarin", "中文", "汉语"], _BY_NAME["zh"])
_BY_NAME |= dict.fromkeys(["zh-tw", "zh-hk", "zh-hant-tw", "zh-hant-hk"], _BY_NAME["zh-hant"])


def language_named(name: str) -> Language:
    """The language with this code or name. A region is dropped unless it is listed.

    >>> language_named("Spanish") == language_named("es_MX")
    True

    Raises:
        ValueError: There is none.
    """
    wanted = name.strip().casefold().replace("_", "-")
    if found := _BY_NAME.get(wanted) or _BY_NAME.get(wanted.partition("-")[0]):
        return found
    close = get_close_matches(wanted, _BY_NAME, n=1, cutoff=0.8)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    codes = ", ".join(language.code for language in LANGUAGES)
    raise ValueError(f"no language {name[:40]!r}. {hint}Give a name in English, or one of {codes}")


UNKNOWN = Language("und", "another language", "")
_FOREIGN_WORD = re.compile(
    r"\b(?:que|quel(?:le)?|qual[ei]?|cosa|ich|welche[rsn]?|der|wat|het|yang|apa|się)\b",
    re.IGNORECASE,
)
# The first that fits a text counts, so Japanese comes before Chinese, which it borrows from.
# They are slow to compile, and most workspaces need none.
_SIGNS = [
    (language_named(code) if code else UNKNOWN, f"(?i){sign}")
    for code, sign in [
        ("ja", r"[\u3040-\u30ff]"),
        ("zh", r"[\u3400-\u9fff]"),
        ("ar", r"[\u0620-\u064a]"),
        ("", r"[\u0370-\u1dff\uac00-\ud7af]{3}"),
        ("es", r"¿|\b(?:qué|cuál|dónde|cómo)\b"),
        ("", _FOREIGN_WORD.pattern),
        ("", r"[^\W\x00-\x7f].*[^\W\x00-\x7f]"),
    ]
]
_PLAINLY_ENGLISH = re.compile(r"\b(?:the|what|which|where|how|does|did)\b", re.IGNORECASE)


def language_told_by(text: str) -> Language:
    """English, unless the text is plainly not. Only a few languages are told apart."""
    if " the " in text or _PLAINLY_ENGLISH.search(text):
        return ENGLISH
    if text.isascii():  # which no other sign fits
        return UNKNOWN if _FOREIGN_WORD.search(text) else ENGLISH
    return next((language for language, sign in _SIGNS if re.search(sign, text)), ENGLISH)


_reading: ContextVar[tuple[Language, set[str]] | None] = ContextVar("reading", default=None)


@contextmanager
def checking_in(language: Language, not_run: set[str] | None = None) -> Iterator[None]:
    """Have the checks in this block, and in the tasks that it starts, read `language`.

    Outside such a block they read English, so that no score depends on a setting.

    Args:
        language: That of the texts to check.
        not_run: Receives the name of each check that could not read it.
    """
    token = _reading.set((language, set() if not_run is None else not_run))
    try:
        yield
    finally:
        _reading.reset(token)


def checked_language() -> Language:
    reading = _reading.get()
    return reading[0] if reading else ENGLISH


def english_only(check: str) -> bool:
    """Whether a check that needs English can run. If not, the run's summary says that it did not.

    Args:
        check: Its name, which is usually the reason under which it drops a draft.
    """
    reading = _reading.get()
    if reading is None or reading[0].is_english:
        return True
    reading[1].add(check)
    return False
