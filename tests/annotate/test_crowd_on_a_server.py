"""Simulated crowd workers who come through the public link of a real Label Studio."""

import os
import re
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect
from support.records import item
from support.studio import browser_page, submit

from firsthand.annotate import crowd_work, invite_crowd, pull, push, vouch
from firsthand.schemas import digest
from firsthand.verify import judge
from firsthand.workspace import Workspace

RIGHT = item().options[0]
PRACTICE, SHARE, FINISHED = "Practice", "Main tasks", "You have finished"
LATE, NO_WORK = "Your time has run out", "No work is left"


def study(campaign, count, vouched, **settings):
    def items(clip):
        shown = clip("a.mp4")
        return [item(f"i{n}", scenario="on-topic", clip=shown) for n in range(count)]

    c = campaign(people=0, items=items)
    for name, value in settings.items():
        c.workspace.set("crowd", name, value=value)
    c.workspace.set("annotate", "practice_items", value=2)
    vouch(c.workspace, [f"i{n}" for n in range(vouched)])
    c.crowd = invite_crowd(c.workspace, cast_by="simulation")
    push(c.workspace)
    return c


def link_of(c, number):
    return re.sub(r"[^=]+$", digest("worker", number, length=24), c.crowd.link)


class Worker:
    """Makes the requests that a browser makes."""

    def __init__(self, c, number):
        self.link = link_of(c, number)
        self.http = httpx.Client(base_url=c.server.url, trust_env=False, timeout=300)

    def open(self, address=None):
        while True:
            html = {"Accept": "text/html"}
            self.page = self.http.get(address or self.link, headers=html, follow_redirects=True)
            heading = re.search(r"<h1>([^<:]*)", self.page.text)[1]
            if heading != "One moment":
                return heading
            time.sleep(0.5)

    def answer(self, most=99):
        for _ in range(most):
            stream = re.search(
                r"/projects/(\d+)", self.http.get("/firsthand/next").next_request.url.path
            )
            if not stream:
                return
            asked = {"id": "next_task", "project": stream[1]}
            task = self.http.post("/api/dm/actions", params=asked, json={}).raise_for_status()
            submit(self.http, task.json(), answer=RIGHT.id, fits="yes")

    def work(self):
        heading = self.open()
        while heading in (PRACTICE, SHARE):
            assert 'class="code"' not in self.page.text
            self.answer()
            heading = self.open("/firsthand/")
        return heading

    def walk_away(self, after):
        assert self.open() == PRACTICE
        if after:
            self.answer()
            assert self.open("/firsthand/") == SHARE
            self.answer(after)


def let_time_run_out(c):
    c.workspace.set("crowd", "idle_minutes", value=1e-6)
    assert Worker(c, "passer-by").open(link_of(c, 0)) == LATE
    c.workspace.set("crowd", "idle_minutes", value=60)


def kill_the_desk(server):
    children = ["ps", "-ww", "-o", "pid=,args=", "--ppid", str(server.process.pid)]
    listed = subprocess.run(children, capture_output=True, text=True, check=True).stdout
    (desk,) = (line.split()[0] for line in listed.splitlines() if "crowd_service" in line)
    os.kill(int(desk), signal.SIGKILL)


@pytest.mark.long
def test_fifty_workers_of_whom_ten_walk_away_amid_pushes_pulls_and_kills(campaign):
    c = study(campaign, 66, vouched=10, share=5, places=50)
    workers = [Worker(c, number) for number in range(50)]

    def builder():
        with Workspace(c.workspace.root) as own:
            for _ in range(3):
                assert not push(own).pulled.problems
                time.sleep(2)
                assert not pull(own).problems
                time.sleep(6)
                kill_the_desk(c.server)

    with ThreadPoolExecutor(8) as threads:
        leaving = [threads.submit(workers[n].walk_away, after=int(n < 2)) for n in range(10)]
        beside = threads.submit(builder)
        endings = list(threads.map(Worker.work, workers[10:35]))
        for job in (*leaving, beside):
            job.result()
        let_time_run_out(c)
        endings += threads.map(Worker.work, workers[35:])
    assert endings == [FINISHED] * 40
    assert all(c.crowd.completion_code in worker.page.text for worker in workers[10:])
    assert {worker.open() for worker in workers[:10]} == {LATE}
    assert Worker(c, 50).open() == NO_WORK
    assert "database is locked" not in c.server.log.read_text()

    assert not pull(c.workspace).problems
    voters = [[vote.annotator for vote in entry.votes] for entry in judge(c.workspace)]
    assert [(len(names), len(set(names))) for names in voters] == [(3, 3)] * 66
    assert Counter(row.status for row in crowd_work(c.workspace)) == {"finished": 40, "late": 10}


def test_one_id_in_four_tabs_at_once_and_links_that_lead_nowhere(campaign):
    c = study(campaign, 4, vouched=0, share=2, id_parameter="pid")
    tabs = [Worker(c, 0) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(Worker.open, tabs)) == {SHARE}
    assert (len(c.workspace.ballots.annotators()), len(c.workspace.ballots.assignments())) == (1, 2)
    assert tabs[0].work() == tabs[1].open("/firsthand/") == FINISHED
    tabs[2].link = link_of(c, 2)  # someone else, at the same computer
    assert tabs[2].work() == FINISHED

    stranger, bare = Worker(c, 1), c.crowd.link.partition("?")[0]
    for address in ("/firsthand/crowd/", stranger.link.replace("/crowd/", "/crowd/é")):
        assert stranger.open(address) == "Open the study's link again"
    for address in (bare, c.crowd.link, f"{stranger.link}&pid={'0' * 24}"):
        assert stranger.open(address) == "This link lacks your worker id"
    assert len(c.workspace.ballots.annotators()) == 2
    for secret in (bare.rpartition("/")[2], tabs[0].link[-24:]):
        assert secret not in c.server.log.read_text()


def answer_in(page, text):
    page.get_by_text(text, exact=True).click()
    page.get_by_text("Does the item fit").wait_for()
    with page.expect_response(lambda r: "/annotations" in r.url and r.request.method == "POST"):
        page.keyboard.press("y")


def start(page, heading, first=False):
    expect(page.get_by_role("heading")).to_contain_text(heading, timeout=60_000)
    page.keyboard.press("Enter")
    if first:
        page.get_by_text("Labeling Instructions").wait_for()
        page.keyboard.press("Escape")
        page.get_by_text("Labeling Instructions").wait_for(state="hidden")


@pytest.mark.long
def test_a_worker_in_a_browser_from_link_to_code_and_two_who_get_none(campaign, tmp_path):
    c = study(campaign, 6, vouched=2, share=1)

    def reaches(heading):
        expect(page.locator("main h1")).to_contain_text(heading, timeout=60_000)
        assert (c.crowd.completion_code in page.content()) == (heading == FINISHED)
        page.screenshot(path=tmp_path / f"{heading}.png")

    with browser_page(c.server.url) as page:
        with c.workspace.exclusive("annotate"):
            page.goto(link_of(c, 1))
            reaches("One moment")
        reaches(PRACTICE)
        start(page, PRACTICE, first=True)
        answer_in(page, RIGHT.text)
        reaches(SHARE)
        start(page, SHARE)
        for done in (1, 2):  # the practice task, and then a vote or a check
            page.get_by_text(f"{done} of 3 finished").wait_for()
            expect(page.get_by_text("Does the item fit")).to_be_hidden()
            page.screenshot(path=tmp_path / "task.png")
            answer_in(page, RIGHT.text)
        reaches(FINISHED)
        page.goto(link_of(c, 1))
        reaches(FINISHED)

        page.goto(link_of(c, 2))
        start(page, PRACTICE, first=True)
        answer_in(page, "a jug")
        reaches("You did not pass")

        page.goto(link_of(c, 0))
        start(page, PRACTICE, first=True)
        page.get_by_text(RIGHT.text, exact=True).click()
        page.get_by_text("Does the item fit").wait_for()
        let_time_run_out(c)
        page.keyboard.press("y")
        reaches(LATE)

        c.workspace.set("crowd", "places", value=3)
        page.goto(link_of(c, 3))
        reaches(NO_WORK)
        page.goto(c.crowd.link)
        reaches("lacks your worker id")
    rows = [(row.status, row.answered) for row in crowd_work(c.workspace)]
    assert rows == [("finished", 2), ("failed", 0), ("late", 0)]
