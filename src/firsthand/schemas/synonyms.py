"""English names that people give to one thing in first-person footage."""

import re
from functools import lru_cache

from firsthand.text.words import unpunctuated

SAME_THING = """
    trash, garbage, litter, rubbish, waste
    bin, dustbin, trash can, trashcan, trash bin, waste bin, wastebasket, waste basket
    fridge, refrigerator
    sofa, couch, settee
    cupboard, cabinet
    tap, faucet
    counter, countertop, counter top, worktop, work top, kitchen top, kitchen counter
    hob, stove, stovetop, cooktop, cooker
    sink, washbasin, wash basin, kitchen sink
    chopping board, cutting board, chop board
    frying pan, fry pan, skillet
    colander, strainer
    tupperware, food container
    cloth, rag, dishcloth
    paper towel, kitchen roll, kitchen paper
    dish soap, washing up liquid, dishwashing liquid
    aubergine, eggplant
    courgette, zucchini
    coriander, cilantro
    yoghurt, yogurt
    prawn, shrimp
    biscuit, cookie
    spanner, wrench
    screwdriver, screw driver
    hose, hosepipe, hose pipe
    torch, flashlight
    phone, mobile phone, cellphone, cell phone, smartphone
    television, tv
    bicycle, bike
    stairs, staircase, stairway
    pavement, sidewalk
    grey, gray
"""
"""Each line is one thing. Two options that differ only by these words are the same option."""

MAYBE_THE_SAME = """
    table counter countertop worktop workbench bench desk slab surface platform island
    floor ground carpet rug mat grass pavement
    cabinet cupboard closet wardrobe locker pantry drawer shelf shelve rack stand
    fridge refrigerator freezer
    sink basin washbasin
    bin dustbin trash garbage rubbish waste
    sofa couch chair seat stool
    stove cooker hob oven burner
    box carton container crate case pack packet bag
    cup mug glass
    pot pan saucepan
    plate dish bowl tray
    man guy person male someone people friend colleague
    woman lady person female girl someone people friend colleague
    grey gray silver ash
    white cream beige
    brown beige tan
    yellow gold
    cloth towel napkin rag tissue
    spanner wrench
    hammer mallet
    pliers pincers
    scissors shears secateurs clippers
    shovel spade trowel
    plank board wood timber
    rope string twine cord cable wire
    brush paintbrush broom
    light lamp torch lantern
    soil dirt earth compost
    beaker flask
    tube vial
    pipette dropper
    laptop computer
    pen pencil marker
    book notebook notepad
    coat jacket
    shoe boot sneaker
    phone mobile smartphone
    container tupperware tub jar tin package packaging wrapper
    pack packet package packaging packing wrapper
    lid cover cap top
    spoon spatula ladle scoop
    colander sieve strainer
    tap faucet water
    sponge scourer cloth
    soap detergent liquid
    pasta spaghetti noodle
    meat beef mince chicken pork
    fish salmon
    cheese mozzarella
    rack drainer
"""
"""Each line holds words that one viewer or another might use for the same thing. They are never
set against each other as options."""

_ALSO_THE_SAME = """
    in, inside, into
    on, onto, upon, on top of
    under, beneath, underneath
    beside, next to
    turn on, switch on
    turn off, switch off
    two, 2, twice, two times, 2 times
    three, 3, three times, 3 times
    four, 4
    five, 5
"""


def usual_names(table: str) -> dict[str, str]:
    """Each name of a table that has one thing to a line, with the first name of its line."""
    lines = ([name.strip() for name in line.split(",")] for line in table.splitlines())
    return {name: names[0] for names in lines for name in names if name}


_USUAL = usual_names(SAME_THING + _ALSO_THE_SAME)
_NAMES = re.compile(rf"(?<!\S)({'|'.join(sorted(_USUAL, key=len, reverse=True))})(s?)(?!\S)")
# The "a" of "a b c", "a > b" and "a then b" is a label.
_ARTICLE = re.compile(r"(?<!\S)(?:an |the |a (?=\w\S|\d)(?!(?:and|or|then|is) ))")
_BIN = re.compile(r"\btrash (?:bin|can)\b")


@lru_cache(maxsize=2**16)
def meaning_key(text: str) -> str:
    """Equal for texts that differ only by their articles, and by names for the same thing.

    >>> meaning_key("Inside the refrigerator") == meaning_key("in a fridge")
    True
    """
    return in_usual_words(unpunctuated(text))


@lru_cache(maxsize=4096)  # the siblings of a set have the same options
def in_usual_words(text: str) -> str:
    """A text in lower case without its articles, and with one name for each thing."""
    bare = _ARTICLE.sub("", text)
    return _BIN.sub("bin", _NAMES.sub(lambda name: _USUAL[name[1]] + name[2], bare))
