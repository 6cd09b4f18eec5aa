"""`review` when it is killed or stopped, and beside commands that write."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from faults.harness import stored
from faults.review_kills import ReviewKills, link_of
from support.campaign_in_memory import Campaign
from support.records import row, write_rows
from support.reviewing import Tab, reviewing
from support.service import Outcome

from firsthand.annotate import pull
from firsthand.review import review_states
from firsthand.sources import add

pytestmark = pytest.mark.xdist_group("faults")


@pytest.mark.long
def test_a_kill_loses_no_acknowledged_action_and_the_tab_carries_on(processes, service, tmp_path):
    kills = ReviewKills(tmp_path, processes, service)
    kills.disturb("whole")
    killed = {name for name, kind in kills.landed if kind != "end"}
    assert killed == {"keep", "drop", "edit", "undo", "rescue", "redraft"}
    with pytest.raises(AssertionError, match="lost or half done"):
        for seed in range(20):
            kills.disturb(seed, atomic=False)


@pytest.mark.long
def test_ctrl_c_stops_it_quietly(processes, workspace):
    started = processes.start(workspace.root, "review", "--json", "--port", 0)
    with Tab(url := link_of(started)) as tab:
        assert tab.ids() == []
        os.kill(started.pid, signal.SIGINT)
        ended = processes.wait(started)
    assert (ended.code, ended.said.count("\n"), ended.said.count(url)) == (0, 1, 1)


@pytest.mark.long
def test_items_are_reviewed_as_a_running_construct_makes_them(hosted, footage, processes, service):
    workspace = hosted(concurrency=2)
    workspace.set("construct", "screen", value=False)
    add(workspace, [write_rows(footage / "q.jsonl", [row(f"q{n}") for n in range(24)])])
    service.default = lambda call: Outcome(wait=600 if len(service.calls) == 20 else 0.05)
    started = processes.start(
        workspace.root, "construct", "dialogue", "--scenario", "contradictory"
    )
    met = []

    def review_new_rows(tab, cursor):
        page = tab.page(scenario="contradictory", after=cursor, limit=100)
        for (own,) in (found["items"] for found in page["rows"]):
            change = {"question": f"What is number {len(met)}?"}
            edited = tab.act("edit", own, changes=change).raise_for_status().json()
            tab.act("keep", *edited["rows"][0]["items"]).raise_for_status()
            met.append(own["id"])
        return page["next"]

    with reviewing(workspace) as tab:
        cursor, deadline = "", time.monotonic() + 60
        while len(met) < 4:
            assert time.monotonic() < deadline
            cursor = review_new_rows(tab, cursor)
        service.default = lambda call: Outcome()
        service.closing.set()  # which ends the long wait
        cursor = review_new_rows(tab, cursor)
        assert processes.wait(started).code == 0
        review_new_rows(tab, cursor)
    drafted = [own for own in workspace.items.all() if own.scenario]
    assert met == [own.id for own in drafted]
    assert [own.question for own in drafted] == [f"What is number {n}?" for n in range(len(met))]
    assert set(review_states(workspace, met).values()) == {"kept"}
    assert len(service.calls) == stored(workspace.root)["replies"].total() == 24


def test_a_pull_beside_it_loses_no_vote_and_no_action(workspace, footage, monkeypatch):
    campaign = Campaign(workspace, footage, monkeypatch)
    campaign.stock(8)
    campaign.answer(tasks := campaign.push())
    with reviewing(workspace) as tab, ThreadPoolExecutor() as pool:
        before = [found["items"][0] for found in tab.page()["rows"]]
        pulled = pool.submit(pull, workspace)
        for own in before[1:]:
            tab.act("keep", own).raise_for_status()
        assert pulled.result().votes == len(tasks) == 24
        refused = tab.act("edit", before[0], changes={"answer": "B"}, confirm=True)
        assert (refused.status_code, "3 votes" in refused.json()["error"]) == (409, True)
        assert len(tab.ids(state="kept", verdict="accepted")) == 7
