"""The one answer parser: which option does a free reply choose?

Each mention of an option is read in its sentence, as a choice, a denial or neither. The firmest
choice stands until it is corrected. A reply that leaves two standing has chosen none.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from string import ascii_uppercase as LETTERS

from .option_mentions import CLAUSE_ENDS, NEGATION, REACH, Mention, Options, mentions
from .reply_markup import unwrapped
from .words import plain


class _Stance(IntEnum):
    DENIED = 0  # "not A"
    DOUBTED = 1  # "if it is A"
    PASSING = 2  # "there is a kettle"
    IMPLIED = 3  # "so A"
    ALONE = 4  # "A. A kettle"
    STATED = 5  # "the answer is A"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_FILLER = r"""[\s:=,("'\[>-]{0,6}"""
_HEDGES = (
    r"(?:(?:most|likely|probably|clearly|definitely|actually|therefore|thus|still|then) ){0,3}"
)
_IS = r"(?: is|'s| (?:would|must|should|will|has to|seems to|appears to) be| remains)"
_STATING = (
    rf"(?:\b(?:answer|guess)(?: (?:here|to (?:the|this|your) question))?(?:{_IS}|\"? ?[:=-]|(?= ))"
    rf"|\b(?:correct|right|best|likely|plausible|final|my) (?:option|choice|one|letter|pick)"
    rf"(?: here)?(?:{_IS}|:)|\bthe best is"
    r"|(?:^|\n)(?:option|choice|letter|correction|conclusion|ans|reply):"
    r"|答案[是为]?"
    r"|\bI(?:'d|'ll|'m| would| will| am)? (?:choose|pick|select|say|go(?:ing)? (?:with|for))"
    rf"|\bchange (?:my answer|it|that) to){_FILLER}{_HEDGES}"
)
_IMPLYING = (
    rf"(?:\b(?:it|that|this|which)(?:{_IS}| was)"
    r"|\b(?:so|therefore|thus|hence|leaves|leaving|probably|"
    r"likely|definitely|actually|rather|but|I (?:think|believe|mean|meant)|make that|wait|sorry|"
    rf"to (?:guess|choose|pick)|go with|points to|corresponds to|matches|(?:video|clip) shows|"
    r"(?:based on|according to) the (?:video|clip|footage|frames?)|(?:video|clip) says|"
    rf"(?:letter|next step|next action) is)|\bno,|[-=]>){_FILLER}{_HEDGES}"
)
_STATED_BEFORE, _IMPLIED_BEFORE = _pattern(rf"{_STATING}\Z"), _pattern(rf"{_IMPLYING}\Z")
_LEAD_IN = _pattern(rf"{_STATING}|^(?:{_IMPLYING})+")
_STATED_AFTER = _pattern(
    rf"""[)"',]{{0,2}}(?:(?:{_IS}| seems| looks) {_HEDGES}(?:(?:the|my) )?{_HEDGES}"""
    r"(?:correct|right(?! [a-z])|best|answer|right (?:answer|one|option|choice)|most plausible|"
    r"likely(?! [a-z]))\b| (?:fits|matches) best| best (?:fits|matches|describes)"
    r"| ?[-:(] ?(?:correct|yes)\b)"
)
_DENIED_BEFORE = _pattern(
    r"(?:\bnot|n't|\bnever|\bneither|\bcannot|\b(?:rather|other) than|\binstead of|\bexcept|"
    r"\b(?:rul(?:e|es|ed|ing) out|eliminat(?:e|es|ing)|exclud(?:e|es|ing))|"
    r"\b(?:anything|all) but|\bunlike|"
    r"\b(?:wrong|incorrect|least likely) (?:answer|option|choice)(?: is|:))"
    r"""(?: (?:be|choose|pick|say|go with))? ["'(]?\Z"""
)
_DENIED_AFTER = _pattern(
    r"""[)"']?(?: (?:is|are|was|seems|can be|would be)| ?[-:(]) ?(?:also |both |clearly )?"""
    r"(?:wrong|incorrect|false|unlikely|impossible|ruled out|eliminated|no(?! \w)|"
    r"not (?:correct|right|it|the (?:answer|correct|right)))\b"
    r"| (?:isn't|cannot be|can't be) (?:correct|right|it|the answer)\b|, no(?! \w)\b"
)
_DOUBTED_AFTER = _pattern(
    r"""[)"']?(?: ?[-:(]| (?:is|are|was|were|does|do|can|would|could))? ?"""
    r"(?:not|n't|never|nowhere|absent|missing)\b|[^.!?\n]{0,40}\?| (?:only )?if\b"
    r"| (?:says|claims)\b"
)
_DOUBTED_BEFORE = _pattern(
    r"\b(?:if(?! I (?:had|have|must|were))|whether|unless|suppose|tempting|(?:might|may) think|"
    r"at first|initially)\b(?:(?!\b(?:but|so)\b).)*\Z"
    r"|(?:\bnot|n't|\bcannot) (?:think|believe|say|sure|certain|tell|know|confirm|mean)[^,;:]*\Z"
)
_REFUSAL = _pattern(
    r"\b(?:sorry|unable|unclear|unsure|impossible|insufficient|could|might|maybe|perhaps|either|"
    r"let me|let's)\b|(?:\bnot|n't|\bcannot|\bno way to) (?:be )?(?:tell|say|see|know|sure|"
    r"determine|answer|help|enough|possible|able)|\bnone of\b"
)
_CORRECTION = _pattern(
    r"\b(?:wait|actually|correction|sorry|oops|second thoughts?|on reflection|I meant?|"
    r"or rather|make that|scratch that|final|change (?:my|it|that))\b|\bno[,.]"
)
_TURN = _pattern(r"\b(?:but|however|so|therefore|thus|hence)\b")
_WITHDRAWAL = _pattern(
    r"\b(?:scratch that|wait, no|no, wait|(?:that's|that is) (?:wrong|not right)|"
    r"actually,? I (?:cannot|can't|don't)|answer(?: is|:) (?:none|unknown|unclear))\b"
)
# A label that is set off at the very end, as in "From what I can see, D", is the conclusion.
_SETS_OFF = _pattern(r"(?:[,:]| -) \Z")
_ENDS_REPLY = _pattern(r"""[)"']*(?:[.!]?\Z|,? (?:because|since|as)\b)""")
_NO_CONCLUSION = _pattern(
    r"\b(?:wrong|incorrect|unlikely|out|eliminated|excluded|rejected|not|least|worst|others?|"
    r"alternative(?:s|ly)?|otherwise|second|runner-up|distractors?|lure|example)\b[^,:]*\W*\Z"
)
_SENTENCE_ENDS = re.compile(r"[.!?](?:\s|$)|\n")
_CLAUSE_BEGINS = _pattern(r"[,;:]|\b(?:but|so)\b")


def parse_answer(reply: str, options: Sequence[str]) -> int | None:
    """The index of the option that a reply chooses, or None where a reader would have to guess.

    Args:
        reply: What the model wrote.
        options: The options' texts, in the order in which they were shown.

    >>> parse_answer("A kettle is on the left, so B", ["Left", "Right"])
    1
    >>> parse_answer("A or B", ["Left", "Right"]) is None
    True
    """
    text = unwrapped(reply)
    # Most replies are a bare letter, and this spares them the reading.
    bare = text.upper().removeprefix("ANSWER:").strip(".!?:()[]\"' ")
    if len(bare) == 1 and bare in LETTERS[: len(options)]:
        return LETTERS.index(bare)
    known = Options(options)
    same = [n for n, option in enumerate(known.texts) if plain(option) == plain(text)]
    if text and same:
        return same[0] if len(same) == 1 else None
    picks = _chosen(text, _with_parts(text, known))
    return min(picks) if len(picks) == 1 and min(picks) < len(options) else None


def _with_parts(text: str, options: Options) -> list[Mention]:
    """The mentions, and a part of an option's text where that is all the last line offers."""
    found = mentions(text, options)
    line = max(text.rfind("\n") + 1, len(text) - 4 * REACH)
    lead_ins = [line + match.end() for match in _LEAD_IN.finditer(text[line:])]
    if line and not lead_ins:
        return found
    start = max(lead_ins, default=0)
    phrase = text[start:].rstrip(".!\"' ")
    owner = options.owner(phrase)
    if owner is None or any(m.lettered and m.end > start for m in found):
        return found
    part = Mention(start, start + len(phrase), frozenset([owner]), worded=True)
    return [*(mention for mention in found if mention.end <= start), part]


def _stance(text: str, mention: Mention, listed: bool) -> _Stance:
    before = text[max(0, mention.start - REACH) : mention.start]
    after = text[mention.end : mention.end + REACH]
    sentence = _SENTENCE_ENDS.split(before)[-1]
    if _DENIED_BEFORE.search(sentence) or _DENIED_AFTER.match(after):
        return _Stance.DENIED
    if _DOUBTED_BEFORE.search(sentence):
        return _Stance.DOUBTED
    doubted = _DOUBTED_AFTER.match(after)
    if _STATED_AFTER.match(after) and not doubted:
        return _Stance.STATED
    closed = CLAUSE_ENDS.match(after)
    if (closed or mention.lettered) and not listed and _STATED_BEFORE.search(before):
        asks = doubted and doubted[0].endswith(("?", "if"))
        return _Stance.DOUBTED if asks else _Stance.STATED
    if doubted or NEGATION.search(_CLAUSE_BEGINS.split(sentence)[-1]):
        return _Stance.DOUBTED
    if listed:
        return _Stance.PASSING
    if not sentence.strip("\"'( "):
        whole = _SENTENCE_ENDS.match(after.lstrip(")\"'") + "\n")
        opens = closed and mention.start == 0 and not _REFUSAL.search(after)
        if whole or opens or (mention.lettered and (closed or text[mention.end - 1] in ")]")):
            return _Stance.ALONE
    if closed and _IMPLIED_BEFORE.search(before):
        return _Stance.IMPLIED
    set_off = mention.lettered and _SETS_OFF.search(sentence) and _ENDS_REPLY.match(after)
    if set_off and not (_NO_CONCLUSION.search(sentence) or _REFUSAL.search(sentence)):
        return _Stance.IMPLIED
    return _Stance.PASSING


def _listed(text: str, found: Sequence[Mention]) -> Iterator[Mention]:
    """Labels that begin lines in alphabetical order: the reply is going through the options."""
    heads = [m for m in found if m.lettered and text[m.start - 1 : m.start] in ("", "\n")]
    for first, second in pairwise(heads):
        in_order = min(second.picks) == min(first.picks) + 1
        mended = len(heads) == 2 and _CORRECTION.search(text, first.end, second.start)
        if in_order and not mended and not text.endswith("answer:\n", 0, second.start):
            yield from (first, second)


def _chosen(text: str, found: Sequence[Mention]) -> frozenset[int]:
    listed = set(_listed(text, found))
    picks: frozenset[int] = frozenset()
    passing: set[int] = set()
    denied: set[int] = set()
    firmness, since, corrected, turned = _Stance.PASSING, 0, False, False
    read = 0
    for mention in found:
        # Only the text since the last mention is searched, so that each part is read once.
        corrected = corrected or bool(_CORRECTION.search(text, read, mention.start))
        turned = turned or bool(_TURN.search(text, read, mention.start))
        read = mention.end
        stance = _stance(text, mention, mention in listed)
        if stance <= _Stance.DOUBTED:
            denied |= mention.picks
            if stance == _Stance.DENIED and picks and picks <= mention.picks:
                picks, firmness = frozenset(), _Stance.PASSING
        elif stance == _Stance.PASSING and (mention.lettered or not mention.faint):
            passing |= mention.picks | ({len(LETTERS)} if mention.faint else set())
        elif stance > _Stance.PASSING:
            if mention.picks == picks:
                firmness = max(firmness, stance)
            elif stance > firmness or corrected or (turned and stance == firmness != _Stance.ALONE):
                picks, firmness = mention.picks, stance
            elif stance == firmness:
                picks |= mention.picks
            else:
                continue
            since, corrected, turned = mention.end, False, False
    if firmness > _Stance.PASSING:
        return frozenset() if _WITHDRAWAL.search(text, since) else picks
    # With no choice made, a short plain statement that speaks of one option is taken to mean it.
    brief = len(_SENTENCE_ENDS.findall(text.rstrip(".!"))) < 2
    return frozenset(passing - denied if brief and not _REFUSAL.search(text) else ())
