"""`construct questions` on EPIC-KITCHENS' annotations, beside a plain greedy script.

Run `python benchmarks/questions.py EPIC.csv`. `--copies N` also runs it on N copies of the file,
under other video names. The peer makes next-action sets only, by the file's classes, and stores
nothing. Last, a share of the items is lost at random, before and after `construct` tops sets up.
"""

import argparse
import csv
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from synthetic.processes import FIRSTHAND, run

from firsthand.audit import remnants
from firsthand.construct import construct
from firsthand.schemas import seeded
from firsthand.sources import withdraw
from firsthand.verify import current_items
from firsthand.workspace import Workspace

CLIP, LOST = 8, 0.3


def seconds(clock):
    hours, minutes, rest = clock.split(":")
    return 3600 * int(hours) + 60 * int(minutes) + float(rest)


def peer(path):
    """Four actions of one recording, none of which is in the clip before another."""
    videos, items = defaultdict(list), 0
    for row in csv.DictReader(path.read_text().splitlines()):
        times = seconds(row["start_timestamp"]), seconds(row["stop_timestamp"])
        videos[row["video_id"]].append((*times, (row["verb_class"], row["noun_class"])))
    for lines in videos.values():
        unfilled = []
        for start, end, action in sorted(line for line in lines if line[0] > CLIP):
            seen = {own for first, last, own in lines if first < end and last > start - CLIP}
            fits = (s for s in unfilled if all(a not in seen and action not in n for a, n in s))
            if (chosen := next(fits, None)) is None:
                unfilled.append(chosen := [])
            chosen.append((action, seen))
            if len(chosen) == 4:
                unfilled.remove(chosen)
                items += 4
    return items


def copied(path, out, copies):
    rows = list(csv.DictReader(path.read_text().splitlines()))
    with out.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for copy in range(copies):
            writer.writerows(row | {"video_id": f"{row['video_id']}-{copy}"} for row in rows)
    return copies * len(rows)


def lose_some(root):
    with Workspace(root) as workspace:
        rng = seeded("lost")
        withdraw(workspace, [id_ for id_ in workspace.items.ids() if rng.random() < LOST])
        for stage in ("as they are", "topped up"):
            items = current_items(workspace)
            kept = len(items) - len(remnants(items, 0))
            share = kept / len(items)
            print(f"{LOST:.0%} lost, {stage}: {kept:,} of {len(items):,} stay, {share:.1%}")
            construct(workspace, "questions")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("narration", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for copies in dict.fromkeys([1, arguments.copies]):
            root, path = Path(scratch) / str(copies), Path(scratch) / f"{copies}.csv"
            lines = copied(arguments.narration, path, copies)
            run(FIRSTHAND, "init", root)
            added = run(FIRSTHAND, "-C", root, "add", path)
            ran = run(FIRSTHAND, "-C", root, "construct", "questions", "--json")
            made, start = json.loads(ran.out), time.perf_counter()
            plain, took = peer(path), time.perf_counter() - start
            print(f"{lines:,} lines: add {added.seconds:.1f} s; {made['total']:,} items", end=" ")
            print(f"in {ran.seconds:.1f} s and {ran.megabytes:.0f} MB: {made['made']}")
            print(f"  the peer: {plain:,} items in {took:.1f} s")
        lose_some(Path(scratch) / "1")


if __name__ == "__main__":
    main()
