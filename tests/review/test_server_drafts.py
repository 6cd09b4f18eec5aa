"""Prompts, redrafts and rescues over HTTP, with a scripted model."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
from support.records import cast, row, write_rows
from support.reviewing import Tab, reviewing
from support.service import Outcome

from firsthand.construct import construct
from firsthand.review import ReviewServer
from firsthand.sources import add

pytestmark = pytest.mark.long
FIRST, SECOND = "q0.contradictory", "q1.contradictory"
NOTE, OPENING = "Let them talk at the door.", "Shall I get the door?"


@pytest.fixture
def drafted(hosted, footage):
    workspace = hosted()
    workspace.set("construct", "tries", value=1)
    add(workspace, [write_rows(footage / "q.jsonl", [row("q0"), row("q1")])])
    return workspace


def test_a_redraft_holds_up_nothing_and_is_undone(drafted, service):
    construct(drafted, scenarios=["contradictory"])
    cast(drafted, before := drafted.items.find(FIRST))
    called, go_on = Event(), Event()

    def answer(call):
        if NOTE not in call.text or called.is_set():
            return Outcome()
        called.set()
        go_on.wait(60)
        draft = json.loads(call.text.partition("The draft:\n")[2].splitlines()[0])
        draft["dialogue"][0] = OPENING
        return Outcome(text=json.dumps(draft))

    service.default, paid = answer, len(service.calls)
    with reviewing(drafted) as tab, ThreadPoolExecutor() as pool:
        assert tab.act("redraft", FIRST, note=NOTE).json()["consequences"]
        assert tab.act("redraft", FIRST, note=NOTE, confirm=True, check=True).json() == {}
        assert len(service.calls) == paid
        slow = pool.submit(tab.act, "redraft", FIRST, note=NOTE, confirm=True)
        assert called.wait(60)
        tab.act("keep", SECOND).raise_for_status()
        go_on.set()
        done = slow.result().raise_for_status().json()
        assert done["rows"][0]["items"][0]["dialogue"][0][1] == OPENING
        assert NOTE in tab.get("api/prompts", params={"id": FIRST}).text
        tab.post("api/undo", json={"action": done["action"]}).raise_for_status()
    assert drafted.items.find(FIRST) == before


def test_dropped_drafts_are_paged_and_rescued(drafted, service):
    def objecting(call):
        judged = "broken_rule" in str(call.schema)
        return Outcome(text='{"finding": "It is stilted.", "broken_rule": 1}' if judged else None)

    service.default = objecting
    assert construct(drafted, scenarios=["contradictory"]).total == 0
    with reviewing(drafted) as tab:
        keys, page = [], {"more": True, "next": ""}
        while page["more"]:
            page = tab.get("api/drops", params={"limit": 1, "after": page["next"]}).json()
            keys += [drop["key"] for drop in page["drops"]]
        assert len(set(keys)) == len(keys) == sum(page["counts"].values()) > 1
        assert tab.get("api/prompts", params={"drop": keys[0]}).json()["calls"]
        done = tab.post("api/rescue", json={"key": keys[0]}).raise_for_status().json()
        assert tab.ids(scenario="contradictory") == [[done["rows"][0]["key"]]]
        assert tab.post("api/rescue", json={"key": "none"}).status_code == 400


def test_a_selection_is_confirmed_and_bounded_before_any_call(drafted, service, footage):
    ids = [f"r{number}" for number in range(51)]
    add(drafted, [write_rows(footage / "r.jsonl", [row(id_, question=f"{id_}?") for id_ in ids])])
    with reviewing(drafted) as tab:
        (told,) = tab.act("redraft", "q0", "q1", note=NOTE).json()["consequences"]
        assert "2 redrafts: 2 calls" in told
        assert "up to 50" in tab.act("redraft", *ids, note=NOTE, confirm=True).json()["error"]
    assert not service.calls


def test_stopping_under_a_redraft_is_quiet_and_begins_no_other(drafted, service, caplog):
    construct(drafted, scenarios=["contradictory"])
    called, go_on = Event(), Event()

    def answer(call):
        called.set()
        go_on.wait(60)
        return Outcome()

    service.default, others = answer, set(threading.enumerate())
    with ReviewServer(drafted, port=0) as server, Tab(server.url) as tab:
        workers = [t for t in set(threading.enumerate()) - others if "waitress" in t.name]
        with ThreadPoolExecutor() as pool:
            slow = pool.submit(tab.act, "redraft", FIRST, SECOND, note=NOTE, confirm=True)
            assert called.wait(60)
            server.close()
            go_on.set()
            assert isinstance(slow.exception(), httpx.TransportError)
    for worker in workers:
        worker.join(60)
    subjects = drafted.db.run("SELECT DISTINCT subject FROM calls WHERE step = 'redraft'")
    assert subjects.fetchall() == [(FIRST,)]
    assert not caplog.records
