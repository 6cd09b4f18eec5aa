"""The footage from which the demo asks questions: eight things, held up one after another.

What is drawn is known, so it is written down as narration, and the answers are right.
"""

import csv
from pathlib import Path

from firsthand.demo import painter
from firsthand.demo.scenes import DrawnEvent, Painter, draw, kitchen, workshop

SECONDS_EACH = 3
_THINGS: dict[str, Painter] = {
    "apple": painter.apple,
    "hammer": painter.hammer,
    "mug": painter.mug,
    "book": painter.book,
    "scissors": painter.scissors,
    "banana": painter.banana,
    "basketball": painter.ball,
    "carrot": painter.carrot,
}


def _events(order: str) -> tuple[DrawnEvent, ...]:
    return tuple(
        DrawnEvent(n * SECONDS_EACH, (n + 1) * SECONDS_EACH, f"hold up the {name}", _THINGS[name])
        for n, name in enumerate(order.split())
    )


TOURS = {
    "kitchen-tour.mp4": (
        kitchen,
        _events("apple hammer mug book scissors banana basketball carrot"),
    ),
    "workshop-tour.mp4": (
        workshop,
        _events("book basketball carrot scissors hammer apple mug banana"),
    ),
}

UTTERANCES = {
    "I am so sorry that I forgot your birthday.": "Apologise",
    "That was very kind of you, I am really grateful.": "Thank",
    "Good morning, it is lovely to see you!": "Greet",
    "I have to catch my train now, so goodbye.": "Leave",
    "Could you give me a hand with my tax form?": "Ask for help",
    "That bus is late again, and I am sick of it.": "Complain",
    "Do not worry, the exam will turn out fine.": "Comfort",
    "You should book the tickets before they sell out.": "Advise",
}
"""Lines whose intent is plain. The small writer's own often miss the one that it was given."""


def draw_tours(folder: Path) -> list[Path]:
    """Writes the clips that `folder` lacks, and their narration. Returns the paths of all."""
    for name, (setting, events) in TOURS.items():
        draw(folder / name, setting, events)
    lines = [(name, e.start, e.end, e.text) for name, (_, events) in TOURS.items() for e in events]
    tables: dict[str, list[tuple[object, ...]]] = {
        "narration.csv": [("video", "start", "end", "text"), *lines],
        "utterances.csv": [("text", "label"), *UTTERANCES.items()],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return [folder / name for name in (*TOURS, *tables)]
