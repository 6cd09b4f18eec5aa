"""Made-up narration of a kitchen, and workspaces that have it."""

import csv

from support.videos import make_video

from firsthand.schemas import seeded
from firsthand.sources import add

THINGS = "kettle onion lemon knife fork towel bread carrot apple whisk grater melon".split()  # noqa: SIM905
VERBS = ["take", "wash", "put down", "shake"]
PLACES = ["in the fridge", "on the shelf", "in the sink", "on the stool", "in the oven"]
EVERY = 3


def lines_of(video, count, seed=0):
    """An action every three seconds. Each row has the classes that tell what it really is."""
    rng, rows = seeded("narration", video, seed), []
    for n in range(count):
        thing, verb = rng.choice(THINGS), rng.choice([*VERBS, "put"])
        place = rng.choice(PLACES) if verb == "put" else ""
        start = round(EVERY * n + rng.uniform(0, 0.8), 2)
        text = f"{verb} {thing} {place}".strip()
        row = {"video": video, "start": start, "end": round(start + rng.uniform(0.8, 2), 2)}
        rows.append(row | {"text": text, "verb": verb, "thing": thing, "place": place})
    return rows


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def narrate(workspace, videos=("a", "b"), count=60, seed=0, footage=False, **options):
    """Adds narration, and with `footage` a video for each name. Gives the lines."""
    rows = [row for video in videos for row in lines_of(video, count, seed)]
    folder = workspace.root.parent / "narrated"
    folder.mkdir(exist_ok=True)
    films = [
        make_video(folder / f"{video}.mp4", EVERY * count, shade, audio=False, fps=1)
        for shade, video in enumerate(videos if footage else ())
    ]
    assert not add(workspace, [*films, write_table(folder / "notes.csv", rows)], **options).refused
    return rows
