"""Takes the README's picture of `review`, from the demo's workspace.

    python scripts/screenshot_review.py firsthand-demo docs/images/review.png

Needs the `dev` extra and a Chromium that plays H.264. Each clip is stopped at its middle.
"""

import argparse
import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from firsthand.review import ReviewServer
from firsthand.workspace import Workspace

CLIPS = "[...document.querySelectorAll('video')].filter((video) => video.offsetWidth)"
LOADED = f"{CLIPS}.length && {CLIPS}.every((video) => video.readyState > 1 && !video.seeking)"
STOP = f"{CLIPS}.forEach((video) => {{ video.pause(); video.currentTime = video.duration / 2 }})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Take the README's picture of the review page.")
    parser.add_argument("workspace", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenario", default="contradictory")
    arguments = parser.parse_args()

    names = [os.environ.get("FIRSTHAND_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    with (
        Workspace(arguments.workspace) as workspace,
        ReviewServer(workspace, port=0) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=path)
        size = {"width": 1280, "height": 770}
        # The page's own policy forbids the scripts that Playwright waits with.
        page = browser.new_page(viewport=size, device_scale_factor=1.5, bypass_csp=True)
        page.goto(f"{server.url}#scenario={arguments.scenario}")
        page.wait_for_function(LOADED)
        page.evaluate(STOP)
        page.wait_for_function(LOADED)
        page.screenshot(path=arguments.out)
        browser.close()
    print(f"{arguments.out}: {arguments.out.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
