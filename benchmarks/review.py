"""How fast `review` opens and moves on at 70,000 items, in Chromium.

Run `python benchmarks/review.py`. The workspace is scale.py's at 1,000 items, with three simulated
votes an item and with matched sets added, copied 70 times under new ids. Its clips are tiny, and
are cut on demand. The peer is the static report of the same workspace, without clips.
`--workspace DIR` times a copy of another workspace.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from synthetic.processes import FIRSTHAND, build, run

MOST_SECONDS_TO_OPEN, MOST_MS_TO_MOVE = 2, 100
REPEATS, MOVES, ORIGINALS = 3, 100, 1000
ROW = "#stage > :not([hidden])"

# From a key's press until the frame after the one that first holds another row.
WATCH = """(row) => {
  const shown = () => document.querySelector(row);
  const id = () => shown()?.dataset.id ?? shown()?.querySelector("[data-id]")?.dataset.id;
  window.moves = [];
  addEventListener("keydown", ({ timeStamp }) => {
    const before = id();
    const look = () => {
      if (id() && id() !== before) setTimeout(() => moves.push(performance.now() - timeStamp));
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  }, true);
}"""


def add_sets(root):
    """Give one contradictory item in seven its two siblings, over other clips."""
    from firsthand.workspace import Workspace

    with Workspace(root) as workspace, workspace.db.transaction():
        items = [item for item in workspace.items.all() if item.scenario == "contradictory"]
        for place in range(0, len(items) - 2, 7):
            first = items[place].model_copy(update={"set": f"set{place}"})
            workspace.items.put(first)
            answers = (o.id for o in first.options if o.id not in (first.answer, first.lure))
            for number, answer in enumerate(answers, 1):
                own = {"id": f"{first.id}.{number}", "clip": items[place + number].clip}
                workspace.items.put(first.model_copy(update=own | {"answer": answer}))


def multiply(root, times):
    """Copy the items and their votes in SQL. Drafting them all would take many minutes."""
    renamed = {
        "id": "?1 || id",
        "item": "?1 || item",
        "key": "?1 || key",
        "body": """replace(replace(replace(body, '{"id":"q', '{"id":"' || ?1 || 'q'),
            '"item":"', '"item":"' || ?1), '"set":"', '"set":"' || ?1)""",
    }
    with closing(sqlite3.connect(root / "firsthand.sqlite")) as store, store:
        store.execute("PRAGMA synchronous = OFF")
        for table in ("items", "revisions", "assignments", "votes", "rulings", "fulfilled"):
            store.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
            names = [name for _, name, *_ in store.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(renamed.get(name, name) for name in names)
            copy = f"INSERT INTO {table} SELECT {columns} FROM first_{table}"
            store.executemany(copy, [(f"c{number}-",) for number in range(1, times)])


@contextmanager
def serving(root):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [FIRSTHAND, "-C", root, "review", "--json", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def seconds_until(page, url, selector, since=None):
    since = since or time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("(own) => document.querySelector(own)", arg=selector)
    return time.perf_counter() - since


def opening(browser, root, filters):
    """Seconds until the first row: from the command's start, and then in a second tab."""
    cold, warm = [], []
    for _ in range(REPEATS):
        with browser.new_page() as first, browser.new_page() as second:
            start = time.perf_counter()
            with serving(root) as url:
                shown = f"{ROW}, #end:not([hidden]) h2, #end:not([hidden]) .muted"
                cold.append(seconds_until(first, url + filters, shown, start))
                first.wait_for_selector("#progress:not([hidden])")
                warm.append(seconds_until(second, url + filters, shown))
    return median(cold), median(warm)


def moving(browser, url, key):
    """Milliseconds from each press of the key to the next row, at five presses a second."""
    with browser.new_page() as page:
        seconds_until(page, url, ROW)
        page.evaluate(WATCH, ROW)
        for count in range(1, MOVES + 1):
            page.wait_for_timeout(200)
            page.keyboard.press(key)
            page.wait_for_function("(count) => moves.length >= count", arg=count)
        return sorted(page.evaluate("moves"))


def measure(browser, root):
    def judged(value, most):
        return "met" if value < most else "NOT MET"

    written = run(FIRSTHAND, "-C", root, "report", "--clip-mb", 0, "--json")
    report = json.loads(written.out)
    with browser.new_page() as page:
        page.set_default_timeout(120_000)
        peer = seconds_until(page, Path(report["path"]).as_uri(), "#results .item")
    print(f"{report['items']:,} items. The static report takes {written.seconds:.1f} s ", end="")
    print(f"to write, and {peer:.1f} s to open.\n")

    with serving(root):  # untimed, so that Python compiles its modules
        pass
    print(f"{'Seconds to the first row':<32}{'with the start':>16}{'running':>10}")
    for filters in (
        "",
        "#scenario=contradictory",
        "#verdict=disputed",
        "#q=c69-q1.contradictory",
        "#q=no+such+words",
    ):
        cold, warm = opening(browser, root, filters)
        verdict = judged(max(cold, warm), MOST_SECONDS_TO_OPEN)
        print(f"{filters or 'no filter':<32}{cold:16.2f}{warm:10.2f}  {verdict}", flush=True)

    print(f"\n{'Milliseconds to the next row':<32}{'median':>16}{'95%':>10}{'most':>8}")
    with serving(root) as url:
        for name, key in (("next", "n"), ("keep, and on to the next", "k")):
            took = moving(browser, url, key)
            late = took[round(0.95 * len(took)) - 1]
            verdict = judged(late, MOST_MS_TO_MOVE)
            print(f"{name:<32}{median(took):16.0f}{late:10.0f}{took[-1]:8.0f}  {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=70_000)
    parser.add_argument("--workspace", type=Path, help="A workspace to copy and use.")
    arguments = parser.parse_args()
    names = [os.environ.get("FIRSTHAND_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "lab", "voted")
        if arguments.workspace:
            shutil.copytree(arguments.workspace, root)
        else:
            build(root.parent, ORIGINALS)
            add_sets(root)
            multiply(root, arguments.size // ORIGINALS)
        with sync_playwright() as playwright:
            path = next(filter(None, map(shutil.which, names)), None)
            measure(playwright.chromium.launch(executable_path=path), root)


if __name__ == "__main__":
    main()
