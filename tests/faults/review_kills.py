"""Kill `review` at seeded points of a sitting: no action that it acknowledged may be lost."""

import json
import os
import shutil
import signal
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
from faults.campaign import hosted_workspace
from faults.harness import calls_with, stored
from support.records import cast, item, row, write_rows
from support.reviewing import Tab
from support.service import Outcome
from support.videos import make_video

from firsthand.review import recent_actions, review_states
from firsthand.schemas import seeded
from firsthand.sources import add
from firsthand.workspace import Workspace

NOTE, DRAFTED = "Let them talk at the door.", "q0.contradictory"


def _undo(tab):
    return tab.post("api/undo", json={"confirm": True})


ACTIONS = [
    ("keep", lambda tab: tab.act("keep", "i0")),
    ("drop", lambda tab: tab.act("drop", "i1", "i2", reason="unclear", confirm=True)),
    ("edit", lambda tab: tab.act("edit", "s0", changes={"question": "And now?"}, confirm=True)),
    ("keep", lambda tab: tab.act("keep", "s0", "s1", "i3")),
    ("edit", lambda tab: tab.act("edit", "i0", changes={"answer": "B"})),
    ("undo", _undo),
    ("drop", lambda tab: tab.act("drop", "s0", "s1", confirm=True)),
    ("undo", _undo),
    ("rescue", lambda tab: tab.post("api/rescue", json={"key": "drop-1"})),
    ("redraft", lambda tab: tab.act("redraft", DRAFTED, note=NOTE, confirm=True)),
    ("undo", _undo),
]


def link_of(started):
    """The link that a started `review --json` prints."""
    out, deadline = Path(f"{started.out}.1"), time.monotonic() + 60
    while not (out.exists() and out.read_text().endswith("\n")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return json.loads(out.read_text())["url"]


def _objecting(call):
    judged = "broken_rule" in str(call.schema)
    return Outcome(text='{"finding": "It is stilted.", "broken_rule": 1}' if judged else None)


def _redrafting(call):
    if NOTE not in call.text or "The draft:\n" not in call.text:
        return Outcome()
    draft = json.loads(call.text.partition("The draft:\n")[2].splitlines()[0])
    draft["dialogue"][0] = "Shall I get the door?"
    return Outcome(text=json.dumps(draft))


def _state(root):
    """All but the replies, which are stored as they arrive, ahead of their action."""
    rows = stored(root)
    del rows["replies"]
    with Workspace(root) as workspace:
        undoable = [(action.kind, action.items) for action in recent_actions(workspace)]
        return rows, review_states(workspace), undoable


def _points_passed(started):
    return len(Path(f"{started.out}.points").read_text().split())


class ReviewKills:
    """`landed` counts the kills by action and kind of point, and `points` each action's points.
    `paid_unstored` counts the calls that were under way at a kill."""

    def __init__(self, folder, processes, service):
        self._processes, self._service = processes, service
        self._blank, self._root = folder / "blank", folder / "sitting"
        self.landed, self.points, self.paid_unstored = Counter(), Counter(), 0
        self._make_blank(folder)
        self._reset()
        self._calm = [_state(self._root)]
        started, url = self._start("--port", 0)
        self._bounds = [_points_passed(started)]
        try:
            with Tab(url) as tab:
                for name, action in ACTIONS:
                    action(tab).raise_for_status()
                    self._calm.append(_state(self._root))
                    assert self._calm[-1] != self._calm[-2], f"{name} changed nothing"
                    self._bounds.append(_points_passed(started))
                    self.points[name] += self._bounds[-1] - self._bounds[-2]
        finally:
            self._stop(started)
        self._replies = stored(self._root)["replies"]

    def _make_blank(self, folder):
        """Four items, a set with votes, and a draft that the judge dropped."""
        with hosted_workspace(self._blank, self._service) as workspace:
            workspace.set("construct", "tries", value=1)
            workspace.set("calls", "concurrency", value=1)  # so a kill can cut off only one call
            video = make_video(folder / "footage" / "a.mp4")
            add(workspace, [write_rows(video.with_name("q.jsonl"), [row("q0")])])
            self._service.default = _objecting
            self._processes.run(self._blank, "construct", "dialogue", "--scenario", "contradictory")
            self._service.default = _redrafting
            talk = {"scenario": "x", "lines": ["Nice day."]}
            for n in range(4):
                workspace.items.put(item(f"i{n}", **talk))
            for n in range(2):
                workspace.items.put(own := item(f"s{n}", ["a jug", "a pan"], n, set="s", **talk))
                cast(workspace, own)

    def _reset(self):
        shutil.rmtree(self._root, ignore_errors=True)
        shutil.copytree(self._blank, self._root)

    def _start(self, *flags, **faults):
        started = self._processes.start(self._root, "review", "--json", *flags, **faults)
        return started, link_of(started)

    def _stop(self, started):
        os.kill(started.pid, signal.SIGKILL)
        return self._processes.wait(started)

    def disturb(self, seed, most=None, **faults):
        """One sitting, in which each action is killed once. The same tab carries on throughout."""
        self._reset()
        rng = seeded(seed, "review")
        started, url = self._start("--port", 0, **faults)
        try:
            with Tab(url) as tab:
                for number, (_, action) in enumerate(ACTIONS):
                    finished = False
                    if self.landed.total() != most:
                        ahead = rng.randint(1, self._bounds[number + 1] - self._bounds[number])
                        doomed, started = started, None
                        finished = self._kill(doomed, tab, number, ahead, f"seed {seed}")
                        started, _ = self._start(**faults)
                    if not finished:
                        action(tab).raise_for_status()
        finally:
            if started:
                self._stop(started)
        assert _state(self._root) == self._calm[-1], f"seed {seed}: the sitting ended differently"
        assert stored(self._root)["replies"] == self._replies, f"seed {seed}: the replies differ"

    def _kill(self, started, tab, number, ahead, place):
        """Kill the server so many points into an action. Gives whether the action was stored."""
        (name, action), acknowledged = ACTIONS[number], False
        replies, calls = stored(self._root)["replies"], calls_with(self._service, started.key)
        at = _points_passed(started) + ahead
        Path(f"{started.out}.points.kill-{at}").touch()
        try:
            with suppress(httpx.TransportError):
                acknowledged = bool(action(tab).raise_for_status())
        finally:
            points = self._stop(started).points
        self.landed[name, points[at - 1] if len(points) >= at else "end"] += 1

        # The action that was under way is there whole, or not at all.
        found, (before, after) = _state(self._root), self._calm[number : number + 2]
        allowed = [after] if acknowledged else [before, after]
        assert found in allowed, f"{place}: {name} is lost or half done"
        kept = stored(self._root)["replies"]
        assert not replies - kept, f"{place}: {name} lost stored replies"
        unstored = calls_with(self._service, started.key) - calls - (kept - replies).total()
        assert unstored <= 1, f"{place}: {name} did not store {unstored} replies"
        self.paid_unstored += unstored
        return found == after
