"""Whole campaigns on a real Label Studio: killed, backed up, restored and moved."""

import shutil
import sqlite3
from collections import Counter

import pytest
from faults.campaign import Campaign
from faults.harness import contents
from support.studio import session_of

from firsthand.annotate import pull, push, serve
from firsthand.annotate.api_client import Studio
from firsthand.release import release
from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace, backup

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("faults")]


def test_every_command_is_killed_once_and_the_release_is_the_same(kills):
    kills.disturb("quick")
    killed = {name for name, _ in kills.landed}
    assert killed == kills.calm().keys()


@pytest.mark.long
def test_a_restore_pulls_the_unpulled_votes_and_outlives_its_server(kills, tmp_path, monkeypatch):
    """One test, as each start of Label Studio takes ten seconds."""
    kills.calm()
    if not kills.finished:
        kills.disturb("none", kills=0)
    campaign = kills.finished
    with Workspace(kills.root) as original:
        waiting = push(original, limit=9).tasks
        campaign.vote(*campaign.names)
        made = backup(original, tmp_path / "restored")
        assert pull(original).votes == waiting > 0
        wanted = contents(release(original, "2.0").path)
    shutil.copytree(kills.root / "media", made.path / "media")  # as when a workspace is moved

    with Workspace(made.path) as restored:
        with serve(restored) as server:
            campaign = Campaign(made.path, server, None, None, campaign.team)
            video = campaign.exported(campaign.names[0]).json()[-1]["data"]["video"]
            with session_of(server, campaign.login(campaign.names[0])) as session:
                assert session.get(video).headers["content-type"] == "video/mp4"
            assert pull(restored).votes == waiting
            assert contents(release(restored, "2.0").path) == wanted

            def dying(studio, project, tasks, send=Studio.add_tasks):
                send(studio, project, tasks[:1])
                server.process.kill()
                server.process.wait()
                send(studio, project, tasks[1:])

            with monkeypatch.context() as patch, pytest.raises(FirsthandError, match="again"):
                patch.setattr(Studio, "add_tasks", dying)
                push(restored, limit=12)

        with serve(restored) as campaign.server:
            assert push(restored, limit=12).tasks == 8
            tasks = [task for name in campaign.names for task in campaign.exported(name).json()]
        assigned = Counter(a.key for a in restored.ballots.assignments())
        assert Counter(task["data"]["key"] for task in tasks) == assigned


def test_the_harness_notices_a_command_that_is_not_atomic(kills):
    noticed = AssertionError, sqlite3.OperationalError
    with pytest.raises(noticed, match=r"differ|Traceback|no such table"):
        for seed in range(5):
            kills.disturb(seed, until="withdraw", atomic=False)
