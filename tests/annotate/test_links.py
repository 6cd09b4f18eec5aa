"""One link for each person: signing in, what its page says, and going from task to task."""

import re

import httpx
import pytest
from playwright.sync_api import expect
from support.keyboard import Typist
from support.records import cast, open_item, row
from support.studio import api, browser_page, project_of, session_of, submit, tasks_of

from firsthand.annotate import baseline, invite, pull, push, set_state, vouch
from firsthand.annotate.api_client import TOKEN_VARIABLE
from firsthand.schemas import Clip
from firsthand.sources import add

pytestmark = pytest.mark.slow


def token_of(login):
    return login.link.partition("#")[2]


def opened(server, link):
    """A session that has done what the link's page does."""
    session = httpx.Client(base_url=server.url, trust_env=False, timeout=60)
    session.post("/firsthand/sign-in", content=link.partition("#")[2]).raise_for_status()
    return session


def heading(session):
    return re.search("<h1>(.*?)</h1>", session.get("/firsthand/").text)[1]


def answer_choices(c, login, text="a kettle"):
    with session_of(c.server, login) as session:
        for task in (task for task in tasks_of(c.server, login) if not task["annotations"]):
            answer = next(o["value"] for o in task["data"]["options"] if text in o["html"])
            submit(session, task, answer=answer, fits="yes")


def test_a_link_signs_in_only_its_owner_and_reaches_no_log(campaign, cli):
    c = campaign([row()])
    first, second, _ = c.team
    printed = cli(c.workspace, "annotate", "invite", first.name, "--json").json["annotators"][0]
    assert printed.keys() >= {"name", "email", "password", "link"}
    assert printed["link"] == first.link != second.link

    with httpx.Client(base_url=c.server.url, trust_env=False) as scanner:
        assert "You are not signed in" in scanner.get(first.link).text
        for bad in ("", token_of(first)[:-1], "é" * 500):
            refused = scanner.post("/firsthand/sign-in", content=bad)
            assert (refused.status_code, "copied all of it" in refused.text) == (403, True)
        assert "You are not signed in" in scanner.get("/firsthand/").text
    for _ in range(2):  # it is not spent
        assert f"Signed in as {first.name}." in opened(c.server, first.link).get("/firsthand/").text
    with session_of(c.server, second) as by_password:
        assert f"Signed in as {second.name}." in by_password.get("/firsthand/").text

    said = cli(c.workspace, "annotate", "push").out
    assert [said.count(login.link) for login in c.team] == [1, 1, 1]
    assert "/projects/" not in said

    session = opened(c.server, second.link)
    session.post("/firsthand/sign-in", content=token_of(first))  # at the same computer
    assert f"Signed in as {first.name}." in session.get("/firsthand/").text
    set_state(c.workspace, [first.name], "left")
    assert heading(session) == "You are not signed in"
    assert "closed" in session.post("/firsthand/sign-in", content=token_of(first)).text
    assert token_of(first) not in c.server.log.read_text()


def test_the_page_says_done_only_when_all_is(campaign):
    c = campaign([row()])
    page = opened(c.server, c.team[0].link)
    assert heading(page) == "No tasks yet"
    (newcomer,) = invite(c.workspace, ["person 3"], practice=True)
    vouch(c.workspace, ["q1"])
    push(c.workspace)
    practice = opened(c.server, newcomer.link)
    assert (heading(page), heading(practice)) == ("1 task left", "1 practice task left")

    answer_choices(c, newcomer, "a pan")
    assert heading(practice) == "Your practice is finished"
    for login, text in zip(c.team, ["a kettle", "a jug", "a pan"], strict=True):
        answer_choices(c, login, text)
    assert heading(page) == "Nothing is left for now"
    pull(c.workspace)
    assert heading(page) == "Nothing is left for now", "a dispute is still to be sent"

    (queue,) = (queue for queue in push(c.workspace).queues if queue.tasks)
    builder = opened(c.server, queue.personal_link)
    assert (queue.annotator, heading(builder)) == ("builder", "1 task left")
    assert builder.get("/firsthand/next").headers["location"] in queue.link
    submit(builder, tasks_of(c.server, queue)[0], ruling="reject", comment=["Unclear."])
    pull(c.workspace)
    assert (heading(page), heading(builder)) == ("All done", "All done")


@pytest.mark.long
def test_one_link_leads_through_every_project_even_if_the_server_drops_out(campaign):
    odd = "What <b>is</b> {{ it }}?"
    c = campaign([row(question=odd)], items=lambda clip: [open_item(clip=clip("a.mp4"))])
    push(c.workspace)
    with browser_page(c.server.url) as page:
        page.goto(c.team[0].link[:-1])
        page.get_by_text("Check that you copied all of it").wait_for()
        page.goto(c.team[0].link + ".")  # as a mail program may have it
        page.get_by_text("2 tasks left").wait_for()
        assert "#" not in page.url
        typist = Typist(page)
        typist.leave_by("Enter")
        assert typist.next_task()["question"] == odd
        expect(page.get_by_text("0 of 2 finished")).to_be_visible()
        expect(page.get_by_text("1 of 1", exact=True)).to_be_hidden()

        gone = re.compile("next_task|/firsthand/progress")
        page.route(gone, lambda route: route.abort())
        typist.finish("1", "y")
        page.get_by_text("This page will go on when it is back").wait_for()
        page.unroute(gone)
        assert typist.next_task()["question"] == open_item().question
        typist.finish("1", "y")
        assert typist.heading() == "Nothing is left for now"
        typist.leave_by("c")
        expect(page.locator("a.answer")).to_have_text([open_item().question, odd])


def test_a_task_that_someone_else_has_open_sends_no_one_in_a_circle(campaign):
    c = campaign([row()])
    push(c.workspace)
    page, project = opened(c.server, c.team[0].link), project_of(c.team[0])
    with api(c.server) as builder:
        builder.get(f"/api/projects/{project}/next").raise_for_status()
    assert page.get(f"/api/projects/{project}/next").status_code == 404
    led = page.get(f"/firsthand/next?after={project}", follow_redirects=True).text
    assert "1 task left" in led and "Someone else has your last tasks open" in led


def test_on_an_existing_server_the_invitation_leads_to_the_baseline(
    existing, workspace, footage, monkeypatch
):
    server = existing
    monkeypatch.setenv(TOKEN_VARIABLE, server.token)
    workspace.set("annotate", "url", value=server.url)
    add(workspace, [footage / "a.mp4"])
    (recording,) = workspace.footage.all()
    item = open_item(clip=Clip(video="a.mp4", recording=recording, end=4))
    workspace.items.put(item)
    cast(workspace, item, ["right"] * 3)
    set_state(workspace, list(workspace.ballots.annotators()), "left")

    (login,) = invite(workspace, ["outsider"])
    (queue,) = baseline(workspace).queues
    assert (queue.form, queue.link, queue.personal_link) == ("baseline", login.link, None)
    (task,) = tasks_of(server, login)
    assert task["data"]["question"] == item.question and item.answer not in str(task["data"])
    assert invite(workspace, ["outsider"]) == [login]
    assert baseline(workspace).tasks == 0
    with api(server) as http:
        form = http.get(f"/api/projects/{project_of(login)}/").json()["label_config"]
    assert "Your answer, in a sentence" in form
