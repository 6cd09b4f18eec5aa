"""Kill each command of a campaign at seeded points, rerun it, and compare with a calm campaign."""

import signal
import sqlite3
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count
from typing import NamedTuple

from faults.campaign import CONCURRENCY, Campaign, make_inputs
from support.service import Service

from firsthand.annotate import serve
from firsthand.evaluate.runs import load_run
from firsthand.release import check
from firsthand.schemas import file_digest, seeded
from firsthand.workspace import Workspace, init

_ROWS = {
    "replies": "SELECT key, body FROM replies",
    "items": "SELECT id, body FROM items",
    "revisions": "SELECT item, revision, body FROM revisions",
    "withdrawn": "SELECT topic, key, value FROM notes WHERE topic LIKE 'withdrawn%'",
    "events": "SELECT kind, item FROM events",
    "assignments": "SELECT item, revision FROM assignments",
    "votes": "SELECT item, revision, json_extract(body, '$.answer') FROM votes",
}


def stored(root):
    """The store's rows that do not depend on the time or on who voted, each with its count."""
    rows = {name: Counter() for name in _ROWS}
    if (root / "firsthand.sqlite").exists():
        with closing(sqlite3.connect(root / "firsthand.sqlite", timeout=60)) as store:
            assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            if store.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                rows = {name: Counter(store.execute(sql)) for name, sql in _ROWS.items()}
    return rows


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder): file_digest(path)
        for path in files
        if ".clips" not in path.parts  # which is the user's own, and no part of the release
    }


def calls_with(service, key):
    return sum(call.headers["authorization"] == f"Bearer {key}" for call in service.calls)


def assert_whole(root):
    """Whatever can be seen is complete."""
    for folder in [*root.glob("releases/[0-9]*"), *root.glob("releases/private/*")]:
        assert check(folder).ok, folder
    for path in root.glob("runs/*.json"):
        load_run(path)
    for path in root.glob("report.html"):
        assert path.read_text().rstrip().endswith("</html>")
    for path in root.glob("firsthand.toml"):
        assert "[models]" in path.read_text()
    for folder in root.glob("backups/[!.]*"):
        assert stored(folder) == stored(root)
        assert contents(folder / "releases") == contents(root / "releases")


class Calm(NamedTuple):
    """What an undisturbed command did: its number of points, and what it left."""

    points: int
    rows: dict
    releases: dict
    scores: list


class Harness:
    """`landed` counts the kills by command and kind of point. `paid_unstored` counts the calls
    that were under way at a kill, which are the only ones paid for twice. `finished` is the
    campaign in the workspace, if it ran to its end."""

    def __init__(self, processes, root, server, service, inputs):
        self.processes, self.root, self.server = processes, root, server
        self.service, self.inputs = service, inputs
        self.landed, self.paid_unstored = Counter(), 0
        self._teams, self._calm = count(), {}
        self.finished = None

    def campaign(self):
        return Campaign(self.root, self.server, self.service, self.inputs, next(self._teams))

    def calm(self):
        if not self._calm:
            for step in (campaign := self.campaign()).steps():
                step.before()
                ended = self.processes.run(self.root, *step.arguments)
                assert ended.code in step.codes, ended.said
                self._calm[step.name] = Calm(len(ended.points), *self._left())
            self.finished = campaign
        return self._calm

    def _left(self):
        scores = [load_run(path).marks for path in self.root.glob("runs/*.json")]
        return stored(self.root), contents(self.root / "releases"), scores

    def disturb(self, seed, kills=1, most=None, until=None, **faults):
        """One campaign, in which each command is run up to `kills` times to be killed."""
        calm, campaign = self.calm(), self.campaign()
        self.finished = None
        for step in campaign.steps():
            step.before()
            rng, points = seeded(seed, step.name), calm[step.name].points
            # Early points come first, since a rerun that has less to do never reaches a late one.
            chosen = sorted(rng.randint(1, points) for _ in range(min(kills, 1 + points // 8)))
            for attempt, at in enumerate(chosen):
                if self.landed.total() == most:
                    break
                if self._attempt(step, at=at, surely=not attempt, **faults):
                    break
            self._attempt(step, **faults)
            rows, releases, scores = self._left()
            place = f"seed {seed}, {step.name}"
            for name, wanted in calm[step.name].rows.items():
                lost, extra = list(wanted - rows[name]), list(rows[name] - wanted)
                assert not lost + extra, f"{place}: {name} differ: lost {lost}, extra {extra}"
            assert releases == calm[step.name].releases, f"{place}: the release differs"
            assert scores == calm[step.name].scores, f"{place}: the scores differ"
            if step.name == until:
                return
        self.finished = campaign

    def _attempt(self, step, **faults):
        """Whether the command ran to its end."""
        before = stored(self.root)
        ended = self.processes.run(self.root, *step.arguments, **faults)
        after, place = stored(self.root), f"{step.name} with {faults}"
        for name in ("replies", "votes", "revisions"):
            assert not before[name] - after[name], f"{place}: stored {name} were lost"
        assert len({key for key, _ in after["replies"]}) == after["replies"].total(), place
        unstored = calls_with(self.service, ended.key)
        unstored -= after["replies"].total() - before["replies"].total()
        assert_whole(self.root)
        if ended.code == -signal.SIGKILL:
            assert unstored <= CONCURRENCY, f"{place}: {unstored} replies were not stored"
            self.landed[step.name, ended.points[: faults["at"]][-1]] += 1
            self.paid_unstored += unstored
            return False
        assert unstored == 0, f"{place}: {unstored} calls were paid for again"
        refused = step.repeated and ended.code == 2 and step.repeated in ended.said
        assert ended.code in step.codes or refused, f"{place}: {ended.said}"
        return True


@contextmanager
def harness(folder, processes):
    """With a real Label Studio, and a loopback server in place of a hosted model."""
    service = Service()
    init(root := folder / "bench").close()
    try:
        with Workspace(root) as first, serve(first) as server:
            first.close()
            yield Harness(processes, root, server, service, make_inputs(folder / "inputs"))
    finally:
        service.stop()
