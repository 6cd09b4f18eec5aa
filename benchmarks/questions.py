"""`add` and `construct questions` on a million lines of narration, beside two peers.

The narration is made up by synthetic/narration.py, unless `--file` names EPIC-KITCHENS' own. Each
command is a whole process. `--limit 200` runs first, on a copy of the workspace.

The floor is what any program must do: read the CSV, and insert the items' finished rows into the
same tables with bare sqlite3. The plain script makes next-action sets only, by the file's classes,
and parses and stores nothing. With `--lose`, a share of the items is then lost at random, and the
rest are counted before and after `construct` tops their sets up.
"""

import argparse
import csv
import json
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from synthetic.narration import write_narration
from synthetic.processes import FIRSTHAND, run

from firsthand.audit import remnants
from firsthand.construct import construct
from firsthand.schemas import seeded
from firsthand.sources import withdraw
from firsthand.verify import current_items
from firsthand.workspace import Workspace

CLIP, LOST, ROWS_A_COMMIT = 8, 0.3, 32_768


def seconds(clock):
    hours, minutes, rest = clock.split(":")
    return 3600 * int(hours) + 60 * int(minutes) + float(rest)


def rows_of(path):
    with path.open(newline="") as file:
        yield from csv.DictReader(file)


def plain_script(path):
    """Four actions of one recording, none of which is in the clip before another."""
    videos, items = defaultdict(list), 0
    for row in rows_of(path):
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


def floor(path, made, empty):
    """Read the lines, and copy the items from one workspace's store into another's."""
    lines = sum(1 for _ in rows_of(path))
    source, target = (sqlite3.connect(next(root.glob("*.sqlite"))) for root in (made, empty))
    with closing(source), closing(target):
        for table in ("revisions", "items"):
            rows = source.execute(f"SELECT * FROM {table} ORDER BY rowid")
            while some := rows.fetchmany(ROWS_A_COMMIT):
                places = ", ".join("?" * len(some[0]))
                with target:
                    target.executemany(f"INSERT INTO {table} VALUES ({places})", some)
    return lines


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def figures(ran):
    return f"{ran.seconds:.1f} s ({ran.cpu_seconds:.1f} s of CPU), {ran.megabytes:.0f} MB"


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
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--file", type=Path)
    parser.add_argument("--lose", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        whole, pilot, empty = (Path(scratch) / name for name in ("whole", "pilot", "empty"))
        if not (path := arguments.file):
            write_narration(path := Path(scratch) / "narration.csv", arguments.lines)
        run(FIRSTHAND, "init", whole)
        shutil.copytree(whole, empty)
        print(f"add: {figures(run(FIRSTHAND, '-C', whole, 'add', path))}")
        shutil.copytree(whole, pilot)
        ran = run(FIRSTHAND, "-C", pilot, "construct", "questions", "--limit", 200)
        print(f"construct --limit 200: {figures(ran)}")
        ran = run(FIRSTHAND, "-C", whole, "construct", "questions", "--json")
        made = json.loads(ran.out)
        print(f"construct: {figures(ran)}, {made['total']:,} items: {made['made']}")
        lines, took = timed(floor, path, whole, empty)
        print(f"the floor: {took:.1f} s")
        print("the plain script: {:,} items in {:.1f} s".format(*timed(plain_script, path)))
        distinct = len({row["narration"] for row in rows_of(path)})
        print(f"{lines:,} lines, {distinct:,} distinct; {made['total'] / lines:.2f} items a line")
        if arguments.lose:
            lose_some(whole)


if __name__ == "__main__":
    main()
