"""Writes a workspace's report, and takes the README's picture of it.

    python scripts/screenshot_report.py WORKSPACE OUT.png

Needs the `dev` extra and a Chromium that plays H.264. To fit one picture, it shows only
the summary, the funnel and the first item, at the moment of its answer.
"""

import argparse
import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from firsthand.data_cards import report
from firsthand.verify import judge
from firsthand.workspace import Workspace

HIDDEN = (
    "#cost, #audit, #agreement, #models, #verdicts, #annotators, "
    "#suspects, #coverage, #count, #pager, .item ~ .item"
)
ARRANGE = """async ([hidden, time]) => {
    for (const part of document.querySelectorAll(hidden)) part.hidden = true;
    document.getElementById("items").style.minHeight = 0;
    document.body.style.paddingBottom = "28px";
    const video = document.querySelector("video");
    const event = (name) => new Promise((done, fail) => {
        video.addEventListener(name, done);
        video.addEventListener("error", () => fail("this browser cannot play H.264"));
    });
    if (!video.readyState) await event("loadedmetadata");
    video.currentTime = time ?? video.duration / 4;  // a clip may open with nothing in view
    await event("seeked");
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Take the README's picture of a report.")
    parser.add_argument("workspace", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    with Workspace(arguments.workspace) as workspace:
        written = report(workspace)
        first = judge(workspace)[0].item
    answered_at = first.answer_span and sum(first.answer_span) / 2 - first.clip.start
    if not written.clips:
        parser.error(f"{written.path} has no clip to show. Use a workspace with footage.")

    names = [os.environ.get("FIRSTHAND_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        page = browser.new_page(viewport={"width": 1240, "height": 768}, device_scale_factor=1.5)
        page.goto(written.path.as_uri())
        page.evaluate(ARRANGE, [HIDDEN, answered_at])
        page.wait_for_timeout(1500)  # the player's spinner outlasts the seek
        page.screenshot(path=arguments.out, full_page=True, caret="initial")
        browser.close()
    print(f"{arguments.out}: {arguments.out.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
