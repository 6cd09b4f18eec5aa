"""Kill `review` at seeded points of a sitting: no action that it acknowledged may be lost."""

import json
import os
import signal
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
from faults.harness import stored
from support.records import cast, item
from support.reviewing import Tab

from firsthand.review import recent_actions, review_states
from firsthand.schemas import seeded
from firsthand.workspace import Workspace, init

ACTIONS = [
    lambda tab: tab.act("keep", "i0"),
    lambda tab: tab.act("drop", "i1", "i2", reason="unclear", confirm=True),
    lambda tab: tab.act("edit", "s0", changes={"question": "What did I empty?"}, confirm=True),
    lambda tab: tab.act("keep", "s0", "s1", "i3"),
    lambda tab: tab.act("edit", "i0", changes={"answer": "B"}),
    lambda tab: tab.post("api/undo", json={"confirm": True}),
    lambda tab: tab.act("drop", "s0", "s1", confirm=True),
    lambda tab: tab.post("api/undo", json={"confirm": True}),
]


def link_of(started):
    """The link that a started `review --json` prints."""
    out, deadline = Path(f"{started.out}.1"), time.monotonic() + 60
    while not (out.exists() and out.read_text().endswith("\n")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return json.loads(out.read_text())["url"]


def _state(root):
    with Workspace(root) as workspace:
        undoable = [(action.kind, action.items) for action in recent_actions(workspace)]
        return stored(root), review_states(workspace), undoable


class ReviewKills:
    """`landed` counts the kills by kind of point."""

    def __init__(self, folder, processes):
        self._folder, self._processes, self._numbers = folder, processes, count()
        self.landed = Counter()
        root = self._workspace()
        self._calm = [_state(root)]
        started, url = self._start(root, "--port", 0)
        self._first = len(Path(f"{started.out}.points").read_text().split())
        with Tab(url) as tab:
            for action in ACTIONS:
                action(tab).raise_for_status()
                self._calm.append(_state(root))
        self.points = len(self._stop(started).points)

    def _workspace(self):
        with init(self._folder / f"review-{next(self._numbers)}") as workspace:
            talk = {"scenario": "x", "lines": ["Nice day."]}
            for n in range(4):
                workspace.items.put(item(f"i{n}", **talk))
            for n in range(2):
                workspace.items.put(own := item(f"s{n}", ["a jug", "a pan"], n, set="s", **talk))
                cast(workspace, own)
        return workspace.root

    def _start(self, root, *flags, **faults):
        started = self._processes.start(root, "review", "--json", *flags, **faults)
        return started, link_of(started)

    def _stop(self, started):
        os.kill(started.pid, signal.SIGKILL)
        return self._processes.wait(started)

    def disturb(self, seed, **faults):
        """One sitting with one kill. After the restart, the same tab does what is left."""
        root, at = self._workspace(), seeded(seed, "review").randint(self._first + 1, self.points)
        started, url = self._start(root, "--port", 0, at=at, **faults)
        acknowledged = 0
        with Tab(url) as tab:
            with suppress(httpx.TransportError):
                for action in ACTIONS:
                    action(tab).raise_for_status()
                    acknowledged += 1
            self.landed[self._stop(started).points[:at][-1]] += 1
            # The action that was under way is there whole, or not at all.
            allowed, found = self._calm[acknowledged : acknowledged + 2], _state(root)
            assert found in allowed, f"seed {seed}: an action is lost or half done"

            started, _ = self._start(root)
            try:
                for action in ACTIONS[acknowledged + allowed.index(found) :]:
                    action(tab).raise_for_status()
            finally:
                self._stop(started)
        assert _state(root) == self._calm[-1], f"seed {seed}: the sitting ended differently"
