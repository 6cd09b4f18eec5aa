"""How long an annotator waits between submitting an answer and the next clip playing.

Run `python benchmarks/next_clip.py [VIDEO...] [--before SRC]`. SRC is the `src` folder of another
version of firsthand. Each version gets its own workspace, Label Studio and page of Chromium, and
they take turns, task by task, so that both meet the same load.

Every task is a choice item with a clip of its own, of up to 10 s, cut from the videos or from the
demo's drawn scenes. The simulated annotator watches each clip to its end and then answers by
keyboard. The page times the wait from the key that submits to the next clip being on the screen
and moving. Where a version does not play the clip by itself, Play is pressed the moment it appears,
so no reaction time is counted. The slow network is Chromium's own emulation.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import av
from playwright.sync_api import sync_playwright

from firsthand.demo.scenes import draw_scenes

NETWORKS = {
    "loopback": {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1},
    "4 Mbit/s, 100 ms": {"latency": 100, "downloadThroughput": 5e5, "uploadThroughput": 1.25e5},
}
STOPWATCH = """
addEventListener("keydown", (event) => (window.lastKey = event.timeStamp), true);
let played, pressed;
setInterval(() => {
  const video = document.querySelector("body > video");
  const button = document.querySelector('[data-testid^="playback-button:"]');
  if (!video || !button || video === played) return;
  if (!window.firsthandForm && pressed !== video) (pressed = video), button.click();
  if (video.currentTime > 0) (played = video), (window.waited = performance.now() - window.lastKey);
}, 5);
"""


def write_items(path, videos, count):
    rows = []
    for number, video in zip(range(count), cycle(videos)):
        with av.open(video) as opened:
            length = opened.duration / av.time_base
        start = 0.04 * (number // len(videos))  # so that no clip comes from the browser's cache
        span = {"video": str(video), "start": start, "end": min(start + 10, length - 0.1)}
        words = {"question": f"What did I pick up in step {number}?", "answer": "A"}
        rows.append(span | words | {"id": f"i{number}", "options": ["a cup", "a pen", "a key"]})
    path.write_text(json.dumps(rows))


@contextmanager
def first_task(browser, folder, items, source):
    """A page that shows an annotator's first task, served by the firsthand in `source`."""
    env = os.environ | ({"PYTHONPATH": str(source.resolve())} if source else {})
    command = [sys.executable, "-m", "firsthand", "-C", folder]

    def run(*words):
        return subprocess.run([*command, *words], env=env, check=True, capture_output=True).stdout

    folder.mkdir()
    run("init")
    run("add", items)
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "annotate", "serve"], env=env, **quiet) as server:
        try:
            server.stdout.readline()
            invited = json.loads(run("annotate", "invite", "a", "b", "c", "--json"))
            login = invited["annotators"][0]
            queue = json.loads(run("annotate", "push", "--json"))["queues"][0]
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(120_000)
            page.add_init_script(STOPWATCH)
            page.goto(queue["link"])
            page.fill("#email", login["email"])
            page.fill("#password", login["password"])
            page.keyboard.press("Enter")
            page.get_by_text("Labeling Instructions").wait_for()
            page.keyboard.press("Escape")
            watch(page)
            yield page
        finally:
            server.terminate()


def watch(page):
    page.wait_for_function("document.querySelector('body > video')?.ended", polling=100)


def answer(page):
    """The seconds that the next clip took. It is then watched, as the one after it loads."""
    keys = ["1", "y"] if page.evaluate("!!window.firsthandForm") else ["1", "y", "Control+Enter"]
    page.evaluate("window.waited = null")
    for key in keys:
        page.wait_for_timeout(300)
        page.keyboard.press(key)
    waited = page.wait_for_function("window.waited", polling=100).json_value()
    watch(page)
    return waited / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--before", type=Path, metavar="SRC")
    parser.add_argument("--tasks", type=int, default=12, help="for each version and network")
    given = parser.parse_args()
    sources = ({"before": given.before} if given.before else {}) | {"this version": None}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        videos = [path.resolve() for path in given.videos] or draw_scenes(Path(scratch, "drawn"))
        items = Path(scratch, "items.json")
        write_items(items, videos, (given.tasks + 1) * len(NETWORKS) + 1)
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        pages = {
            name: stack.enter_context(first_task(browser, Path(scratch, name), items, source))
            for name, source in sources.items()
        }
        sizes = [clip.stat().st_size for clip in Path(scratch).glob("this*/media/clips/*.mp4")]
        print(f"{len(sizes)} clips, of a median {median(sizes) / 1e6:.2f} MB")
        sessions = [page.context.new_cdp_session(page) for page in pages.values()]
        for network, conditions in NETWORKS.items():
            for session in sessions:
                session.send("Network.enable")
                session.send("Network.emulateNetworkConditions", {"offline": False, **conditions})
            turns, loads = [], []
            for _ in range(given.tasks + 1):
                turns.append([answer(page) for page in pages.values()])
                loads.append(os.getloadavg()[0])
            print(f"{network}: load {min(loads):.1f} to {max(loads):.1f} on {os.cpu_count()} cores")
            # The first turn's clip was loaded ahead on the network before, and is left out.
            for name, waits in zip(pages, zip(*turns[1:], strict=True), strict=True):
                low, middle, high = quantiles(waits)
                print(f"  {name:14}median {middle:.2f} s, quartiles {low:.2f} to {high:.2f}")


if __name__ == "__main__":
    main()
