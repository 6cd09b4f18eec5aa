"""Made-up narration in the columns of EPIC-KITCHENS, of any length.

Each wearer has favourites among 2,500 things. A video is a series of chores, in which a few things
are taken, worked on and put away in turn, so that neighbouring lines share their nouns.
"""

import csv
import random
from itertools import count, islice, product

from firsthand.text.words import words

COLUMNS = (
    "narration_id participant_id video_id start_timestamp stop_timestamp narration verb_class "
    "noun_class all_noun_classes"
)
NOUNS = words(
    "plate knife spoon pan bowl lid cup glass fork bottle onion pot jar box bag cloth spatula "
    "carrot potato tomato pepper garlic cheese bread egg dough lemon apple kettle colander grater "
    "peeler whisk ladle mug towel packet carton tin cucumber mushroom courgette aubergine leek "
    "cabbage lettuce celery ginger banana peach melon sausage chicken salmon butter yoghurt milk "
    "flour rice pasta oil salt honey coffee teapot blender scale timer funnel brush hammer spanner "
    "screwdriver drill saw chisel clamp screw nail bolt washer plank hinge bracket pipe cable "
    "battery ruler pencil tape glue trowel rake bucket hose shirt sock pillow book wallet"
)
KINDS = words(
    "small large red green blue white black yellow clean dirty empty full old new round square "
    "wooden metal plastic paper long short heavy spare"
)
PLACES = [
    *(f"in {own}" for own in words("cupboard drawer fridge sink bin oven basket toolbox")),
    *(f"on {own}" for own in words("table shelf hob rack floor stool")),
]
TAKE, PUT = ["take", "pick up", "get", "grab"], ["put down", "put", "place", "put away"]
WORK = words(
    "open close wash rinse cut stir pour wipe dry shake peel squeeze move check fold turn scrape "
    "empty fill press weigh tighten loosen measure sand polish hang unwrap cover flip"
)
UNCLEAR = ["continue washing {}", "take {} and lid", "move it", "look for {}", "still holding {}"]
VIDEOS_A_WEARER = 20


def clock(seconds):
    return f"{seconds // 3600:02.0f}:{seconds % 3600 // 60:02.0f}:{seconds % 60:05.2f}"


def common_first(rng, choices):
    return choices[int(len(choices) * rng.random() ** 3)]


def chore(rng, things):
    """The lines of one thing, each with its verb's class and its nouns."""
    kind, noun = common_first(rng, things)
    thing = rng.choice(["", "", "the "]) + f"{kind} {noun}".strip()
    place = common_first(rng, PLACES)
    origin = f" from {place.split()[1]}" if rng.random() < 0.2 else ""
    yield f"{rng.choice(TAKE)} {thing}{origin}", "take", [noun]
    for _ in range(rng.randrange(4)):
        if rng.random() < 0.55:
            yield rng.choice(UNCLEAR).format(thing), "other", [noun]
        else:
            verb = common_first(rng, WORK)
            yield f"{verb} {thing}", verb, [noun]
    if rng.random() < 0.3:
        yield f"{rng.choice(PUT[1:3])} {thing} {place}", "put", [noun, place.split()[1]]
    else:
        yield f"{rng.choice(PUT)} {thing}", "put", [noun]


def video_rows(rng, wearer, video, things):
    """Videos have from 15 to about 1,000 lines, and 130 on average, as EPIC-KITCHENS' do."""
    chores, start = [], rng.uniform(0, 3)
    for number in range(min(1000, 15 + int(rng.expovariate(1 / 115)))):
        line = None
        while not line:
            chores += [chore(rng, things) for _ in range(2 - len(chores))]
            if not (line := next(own := common_first(rng, chores), None)):
                chores.remove(own)
        text, verb, nouns = line
        end = start + min(60, 0.5 + rng.lognormvariate(0.5, 0.9))
        yield (
            f"{video}_{number}",
            wearer,
            video,
            clock(start),
            clock(end),
            text,
            verb,
            *nouns[:1],
            nouns,
        )
        start = max(start + 0.4, end + rng.expovariate(1 / 1.5) - 0.6)


def rows(seed=0):
    rng = random.Random(seed)
    for wearer in count(1):
        things = list(product(["", *KINDS], NOUNS))
        things.sort(key=lambda thing: rng.random() * (1 if thing[0] else 0.05))
        for number in range(VIDEOS_A_WEARER):
            own = things[:10] + rng.sample(things[10:], 40)
            yield from video_rows(rng, f"P{wearer:03}", f"P{wearer:03}_{number:02}", own)


def write_narration(path, lines):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS.split())
        writer.writerows(islice(rows(), lines))
