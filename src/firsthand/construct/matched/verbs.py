"""English verbs of action: their forms, and which of them say the same."""

from functools import lru_cache

from lemminflect import getAllLemmas, getInflection, getLemma

from firsthand.schemas.synonyms import usual_names

_SAME = """
    pick up, take, get, grab, pick, take up, fetch, lift, lift up
    put down, put, place, set down, lay, lay down, put away, put back, place back, return
    take out, get out, pull out
    wash, rinse, rinse off, wash up, rinse out, scrub
    wipe, wipe off, wipe down, wipe up
    cut, chop, slice, dice, cut up, chop up
    stir, mix, mix up, whisk
    turn on, switch on
    turn off, switch off
    close, shut
    throw away, throw, throw out, discard
    pour, pour out, pour in
"""
"""Each line can be asked about with its first verb."""
_ALIKE = """
    take pick get grab fetch remove lift hold carry pull move collect raise handle
    put place set lay return insert add drop throw discard pour tip move transfer leave hang empty
    open turn switch start unscrew uncover unwrap press adjust
    close shut turn switch stop screw cover seal wrap press adjust
    wash rinse scrub wipe clean dry brush lather
    cut chop slice dice peel trim grate
    stir mix whisk shake flip toss
"""
"""One narrator might use any verb of a line for what another describes with the next."""

_USUAL = usual_names(_SAME)
_FAMILIES = [frozenset(line.split()) for line in _ALIKE.strip().splitlines()]


@lru_cache(maxsize=2**16)
def base_form(word: str) -> str | None:
    """The verb that a word is a form of, or None if it can only be something else."""
    known = getAllLemmas(word)
    if known and "VERB" not in known:
        return None
    forms = known.get("VERB") or getLemma(word, "VERB") or (word,)
    return word if word in forms else str(forms[0])


def usual(verb: str) -> str:
    """The wording under which a verb and its particle are asked about: "grab" is "pick up"."""
    return _USUAL.get(verb, verb)


@lru_cache(maxsize=2**16)
def alike(verb: str) -> frozenset[str]:
    """Two verbs may mean the same if these meet."""
    head = verb.split()[0]
    return frozenset([head, *(f"family {n}" for n, own in enumerate(_FAMILIES) if head in own)])


def past(verb: str) -> str:
    return _inflected(verb, "VBD")


def gerund(verb: str) -> str:
    return _inflected(verb, "VBG")


@lru_cache(maxsize=2**16)
def _inflected(verb: str, tag: str) -> str:
    head, *particle = verb.split()
    return " ".join([*(getInflection(head, tag) or (head,))[:1], *particle])
