"""Kill a run through `--batch-dir` in every round: no reply is lost, and no request run twice."""

import json
import shutil
import signal
from collections import Counter

from faults.campaign import hosted_workspace
from faults.harness import stored
from support.cluster import Cluster, lines_in, results_for, write_lines
from support.narration import narrate

from firsthand.schemas import seeded

DRAFT = "construct", "dialogue", "--limit", 20
KILLS_A_ROUND = 8
MOST_ROUNDS = 40


class BatchKills:
    """`landed` counts the kills by kind of point. `points` has those of each calm round."""

    def __init__(self, folder, processes, service):
        self._processes, self._service = processes, service
        self._blank, self._root = folder / "blank", folder / "offline"
        self.landed = Counter()
        with hosted_workspace(self._blank, service) as workspace:
            workspace.set("calls", "batch_poll", value=0.005)
            narrate(workspace)
        direct = shutil.copytree(self._blank, folder / "direct")
        processes.do(direct, *DRAFT)
        self.wanted = stored(direct)
        self.points = self._run("calm", lambda words, round_: None)

    def disturb(self, seed, most=None, how=signal.SIGKILL, **faults):
        """One run to its end, whose command is killed several times before each round."""
        rng = seeded(seed, "batch")

        def kill(words, round_):
            points = self.points[min(round_, len(self.points) - 1)]
            for at in sorted(rng.randint(1, points) for _ in range(KILLS_A_ROUND)):
                if self.landed.total() == most:
                    return
                before = stored(self._root)["replies"]
                ended = self._processes.run(self._root, *words, at=at, how=how, **faults)
                assert not before - stored(self._root)["replies"], f"seed {seed}: a reply is lost"
                if ended.code == 0:
                    return
                assert ended.code in (-how, 130), ended.said
                self.landed[ended.points[:at][-1]] += 1

        self._run(seed, kill)

    def _run(self, seed, before_round):
        """The number of points in each round's undisturbed command."""
        shutil.rmtree(self._root, ignore_errors=True)
        shutil.copytree(self._blank, self._root)
        cluster, points = Cluster(self._root / "batch", self._service), []
        words = *DRAFT, "--batch-dir", cluster.folder, "--json"
        for round_ in range(MOST_ROUNDS):
            before_round(words, round_)
            ended = self._processes.do(self._root, *words)
            points.append(len(ended.points))
            if not json.loads(ended.said.splitlines()[0])["pending"]:
                break
            for file in cluster.to_run():  # the job is killed too, after six requests
                write_lines(results_for(file), map(cluster.answer, lines_in(file)[:6]))
        found, replies = stored(self._root), self.wanted["replies"].total()
        for name in ("items", "revisions"):
            assert found[name] == self.wanted[name], f"seed {seed}: the {name} differ"
        assert len(cluster.ran) == found["replies"].total() == replies, f"seed {seed}"
        assert not list(cluster.folder.glob("requests*")), f"seed {seed}: requests are left"
        return points
