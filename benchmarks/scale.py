"""Each command's time and peak memory at 7,000 and 70,000 items, with three votes an item.

Run `python benchmarks/scale.py`, or with `--sizes 2000 8000` for less. The items are made-up words
in five scenarios over one video for every 50 items, and the 16 voters are simulated. `construct`
drafts every item again from stored replies. No clips are cut, as the report's budget bounds those.

Each command runs once, in a new process, on a fresh copy of the workspace. `report` is timed again
after `release`, as it then reads the release too. `status` is timed again right after an `edit` of
a source question, which puts the items built on it out of date.

The limit beside the figures is a bare script that reads every item and vote with sqlite3 and holds
them as `json.loads` gives them. `--peer SRC` also runs the commands of another firsthand's source.

With `--keep DIR`, workspaces are built once and used again by later runs. `add` and `construct`
are timed only when their workspaces are built, and later runs repeat those figures.
"""

import argparse
import json
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from synthetic.processes import FIRSTHAND, Ran, build, run

MOST_MEGABYTES, MOST_STATUS_SECONDS = 1000, 1
BARE_READ = """
import gc, json, sqlite3, sys
gc.disable()
db = sqlite3.connect(sys.argv[1])
rows = db.execute("SELECT body FROM items UNION ALL SELECT body FROM votes")
held = [json.loads(body) for (body,) in rows]
"""
STORE_FORMAT = "from firsthand.workspace.migrations import MIGRATIONS; print(len(MIGRATIONS))"


class Commands:
    """Runs one firsthand's commands, and keeps the measurements by name."""

    def __init__(self, source=None):
        self.prefix = ["env", f"PYTHONPATH={source}"] if source else []
        self.measured = {}

    def run(self, workspace, *words, name=None, allowed=(0,)):
        ran = run(*self.prefix, FIRSTHAND, "-C", workspace, *words, "--json", allowed=allowed)
        self.measured[name or words[0]] = ran._replace(out="")
        return json.loads(ran.out)

    def copy(self, workspace, to):
        """Later store formats only add tables, so an older firsthand can read the copy too."""
        shutil.copytree(workspace, to)
        if self.prefix:  # a peer may not know our settings, so it runs with its own defaults
            run(*self.prefix, FIRSTHAND, "init", to / "own", "--provider", "openai")
            shutil.copy(to / "own" / "firsthand.toml", to)
        store_format = int(run(*self.prefix, sys.executable, "-c", STORE_FORMAT).out)
        with closing(sqlite3.connect(to / "firsthand.sqlite")) as db:
            if store_format < db.execute("PRAGMA user_version").fetchone()[0]:
                db.execute(f"PRAGMA user_version = {store_format}")
        # Untimed: it compiles the modules, and adds any index that the store lacks.
        run(*self.prefix, FIRSTHAND, "-C", to, "status")
        return to


def prepare(folder, size):
    """Build the workspaces unless they are there. Gives the figures of `add` and `construct`."""
    record = folder / "filled.json"
    if not record.exists():
        if folder.exists():
            sys.exit(f"{folder} is not a finished build. Delete it, or name another folder.")
        built = build(folder, size)
        print(f"{size:,} items: set up in {built.seconds:.0f} s ({built.cpu_seconds:.0f} CPU)")
        record.write_text(json.dumps(fill(folder, size)))
    return {name: Ran(*figures) for name, figures in json.loads(record.read_text()).items()}


def fill(folder, size):
    commands = Commands()
    files = folder / "items.jsonl", "--videos", folder / "videos"
    assert commands.run(folder / "empty", "add", *files)["kinds"]["items"] == size
    made = commands.run(folder / "cached", "construct", "dialogue", "--limit", size, "--budget", 0)
    assert (sum(made["made"].values()), made["spent"]["calls"], made["failed"]) == (size, 0, {})
    return commands.measured


def measure(voted, copy, size, source=None):
    commands = Commands(source)
    workspace = commands.copy(voted, copy)
    assert commands.run(workspace, "status")["votes"] == 3 * size
    verdicts = commands.run(workspace, "verify")["verdicts"]
    assert sum(verdicts.values()) == size
    audited = commands.run(workspace, "audit", allowed=(0, 1))
    assert audited["probed"] >= size - verdicts["rejected"]
    page = commands.run(workspace, "report", "--clip-mb", 0)
    assert page["items"] == size
    released = commands.run(workspace, "release", "1.0.0")
    assert released["items"] == verdicts["accepted"] + verdicts["corrected"]
    commands.run(workspace, "report", "--clip-mb", 0, name="report of release")
    commands.run(workspace, "edit", "q1", "--question", "What was it that I did last?")
    del commands.measured["edit"]
    edited = commands.run(workspace, "status", name="status after edit")
    assert source or edited["out_of_date"]
    print(
        f"{size:,} items, {source or 'this source'}: {verdicts['disputed']:,} open disputes, "
        f"a report of {page['bytes'] / 1e6:.0f} MB",
        flush=True,
    )
    return commands.measured


def browse(pages):
    """Seconds until the first items are shown, and until a first search has its results."""
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("FIRSTHAND_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), None)
        browser = playwright.chromium.launch(executable_path=path)
        for size, file in pages.items():
            page = browser.new_page()
            page.set_default_timeout(120_000)
            start = time.perf_counter()
            page.goto(file.as_uri())
            page.wait_for_selector("#results .item")
            opened = time.perf_counter()
            page.fill("#search", "q1.contradictory")
            page.wait_for_selector("#count:has-text(' of ')")
            searched = time.perf_counter() - opened
            print(f"{size:,} items in Chromium: opens in {opened - start:.1f} s, ", end="")
            print(f"first search {searched:.1f} s")
            page.close()
        browser.close()


def show(size, ours, bare, peer):
    def cells(ran):
        return f"{ran.seconds:10.2f}{ran.cpu_seconds:9.2f}{ran.megabytes:9.0f}"

    columns = f"{'wall s':>10}{'CPU s':>9}{'peak MB':>9}"
    print(f"\n{f'{size:,} items':18}{columns}{'CPU / bare':>12}{'target':>9}", end="")
    print(f"   peer:{columns}{'its wall / ours':>17}" if peer else "")
    print(f"{'bare read':18}{cells(bare)}")
    for name, ran in ours.items():
        slow = name.startswith("status") and ran.seconds >= MOST_STATUS_SECONDS
        met = "NOT MET" if slow or ran.megabytes >= MOST_MEGABYTES else "met"
        line = f"{name:18}{cells(ran)}{ran.cpu_seconds / bare.cpu_seconds:12.1f}{met:>9}"
        if theirs := peer.get(name):
            line += f"{'':8}{cells(theirs)}{theirs.seconds / ran.seconds:17.2f}"
        print(line)
    print(f"Targets: under {MOST_MEGABYTES:,} MB, and status in under {MOST_STATUS_SECONDS} s\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[7000, 70_000])
    parser.add_argument("--keep", type=Path, help="A folder in which to keep built workspaces.")
    parser.add_argument("--peer", type=Path, help="The src folder of a firsthand to compare with.")
    parser.add_argument("--build-only", action="store_true", help="Fill --keep, and stop.")
    arguments = parser.parse_args()
    if arguments.peer and not (arguments.peer / "firsthand").is_dir():
        parser.error(f"{arguments.peer} has no folder named firsthand")
    with tempfile.TemporaryDirectory() as name:
        scratch, pages = Path(name), {}
        for size in sorted(arguments.sizes):
            folder = (arguments.keep or scratch).resolve() / str(size)
            filled, voted = prepare(folder, size), folder / "voted"
            if arguments.build_only:
                continue
            ours, peer = measure(voted, scratch / f"ours-{size}", size), {}
            if arguments.peer:
                peer = measure(voted, scratch / f"peer-{size}", size, arguments.peer.resolve())
            bare = run(sys.executable, "-c", BARE_READ, voted / "firsthand.sqlite")
            show(size, filled | ours, bare, peer)
            pages[size] = scratch / f"ours-{size}" / "report.html"
        if pages:
            browse(pages)


if __name__ == "__main__":
    main()
