"""Generated benchmarks whose shortcuts are known."""

from support.records import item

from firsthand.schemas import Clip, seeded

PLACES = "table floor sink wall bed oven sofa fridge car roof stairs window".split()  # noqa: SIM905


def drawn(count, make=None, scenario=None, seed=0, per_video=4):
    """Fair items: four of the places, and any of them the answer. `make` may plant a shortcut: it
    gets the generator, the options and the answer's place, and gives `item` other arguments."""
    rng, items = seeded("drawn", seed), []
    for n in range(count):
        fields = {
            "options": [f"on the {place}" for place in rng.sample(PLACES, 4)],
            "answer": rng.randrange(4),
            "question": f"Where is thing{n}?",
            "clip": Clip(video=f"v{n // per_video}.mp4"),
            "lines": ["Nice day.", "So it is."] if scenario else (),
        }
        fields |= make(rng, fields["options"], fields["answer"]) if make else {}
        items.append(item(f"{scenario or 'i'}{n}", scenario=scenario, **fields))
    return items


def favourites(share):
    """In this share of items, the answer is the option that comes first among the places."""

    def make(rng, options, answer):
        first = min(options, key=lambda text: PLACES.index(text.split()[-1]))
        return {"answer": options.index(first) if rng.random() < share else answer}

    return make


def matched(count, scenario=None, seed=0, recordings=7):
    """`count` sets of four, each over four clips of one recording."""
    rng, items = seeded("matched", seed), []
    for n in range(count):
        options = [f"on the {place}" for place in rng.sample(PLACES, 4)]
        for answer in rng.sample(range(4), 4):
            start = 10 * len(items)
            clip = Clip(video=f"v{n % recordings}.mp4", start=start, end=start + 8)
            lines = ["Nice day.", f"So is day {n}."] if scenario else ()
            fields = {"question": f"Where is thing{n}?", "clip": clip, "set": f"s{n}"}
            id_ = f"m{len(items)}{scenario or ''}"
            items.append(item(id_, options, answer, lines=lines, scenario=scenario, **fields))
    return items
