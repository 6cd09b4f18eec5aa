"""The real page works under the guard, and offers nothing that the guard would refuse."""

import re

import pytest
from playwright.sync_api import expect
from support.records import row
from support.studio import labelling, project_link, session_of, submit, tasks_of

from firsthand.annotate import Login, pull, push, set_state

pytestmark = [pytest.mark.slow, pytest.mark.long]

VIDEO = "document.querySelector('video')"
TEXTS = ["a kettle", "a jug", "a pan"]


def watch_for_refusals(page):
    refused = []
    page.on("response", lambda r: r.status in (401, 403) and refused.append(r.url))
    return refused


def saved(page, method, part):
    return page.expect_response(lambda r: r.request.method == method and part in r.url and r.ok)


def play_and_seek(page):
    page.wait_for_function(f"{VIDEO}?.readyState == 4")
    page.evaluate(f"{VIDEO}.play()")
    page.wait_for_function(f"{VIDEO}.currentTime > 0.3")
    page.evaluate(f"{VIDEO}.pause(); {VIDEO}.currentTime = 3")
    page.wait_for_function(f"!{VIDEO}.seeking && {VIDEO}.currentTime > 2.9")


def pick(page, text):
    page.locator(".lsf-choice").get_by_text(text, exact=True).click()


def offers_nothing_refused(page):
    for name in ("Import", "Export", "Actions", "Projects", "Organization", "Account & Settings"):
        expect(page.get_by_text(name, exact=True).locator("visible=true")).to_have_count(0)
    expect(page.locator("a[href$='/settings']:visible")).to_have_count(0)


def go_through_everything(page, login, answer, shots):
    """Answer one task, skip one and cancel that, then change the answer from the list."""
    play_and_seek(page)
    offers_nothing_refused(page)
    with saved(page, "POST", "/drafts"):
        answer()
    with saved(page, "POST", "/annotations") as first:
        page.get_by_test_id("bottombar-submit-button").click()
    task = first.value.json()["task"]
    expect(page.locator(".lsf-choice input:checked")).to_have_count(0)
    play_and_seek(page)
    with saved(page, "POST", "/annotations") as second:
        page.get_by_test_id("bottombar-skip-button").click()
    skip = second.value.json()
    page.goto(f"{project_link(login)}&change={skip['task']}-{skip['id']}")
    with saved(page, "DELETE", "/annotations"):
        page.get_by_text("Cancel skip").click()
    page.get_by_test_id("bottombar-skip-button").wait_for()

    table = project_link(login).partition("?")[0]
    page.goto(table)
    page.get_by_text("Order by").click()
    with saved(page, "PATCH", "/views"):
        page.locator(".lsf-dropdown:visible, [class*=dropdown]:visible").get_by_text(
            "ID"
        ).first.click()
    page.locator(".lsf-menu-header__user").click()
    expect(page.get_by_text("Log Out")).to_be_visible()
    offers_nothing_refused(page)
    page.screenshot(path=shots / "list.png")
    page.goto(f"{table}?task={task}")
    play_and_seek(page)
    pick(page, "a vase")
    page.locator(".lsf-annotation-button").first.hover()
    expect(page.locator(".lsf-annotation-button__trigger")).to_be_hidden()
    page.screenshot(path=shots / "opened.png")
    with saved(page, "PATCH", "/annotations"):
        page.get_by_test_id("bottombar-update-button").click()


def test_an_annotator_is_never_refused_until_they_leave(campaign, tmp_path):
    c = campaign([row(f"q{n}") for n in range(3)])
    push(c.workspace)
    login = c.team[0]
    with labelling(c.server, login) as page:
        refused = watch_for_refusals(page)
        page.goto(project_link(login) + "&begun=1")

        def answer():
            pick(page, "a jug")
            page.locator(".lsf-choice", has_text=re.compile(r"^Yes")).click()

        go_through_everything(page, login, answer, tmp_path)
        assert refused == []

        page.goto(project_link(c.team[1]))
        expect(page.get_by_text("That is not part of your own work.")).to_be_visible()
        page.screenshot(path=tmp_path / "refused.png")
        page.goto(project_link(login) + "&begun=1")
        play_and_seek(page)
        set_state(c.workspace, [login.name], "left")
        page.get_by_test_id("bottombar-skip-button").click()
        expect(page.get_by_text("Your login has ended.")).to_be_visible(timeout=30_000)
        page.screenshot(path=tmp_path / "ended.png")
    pulled = pull(c.workspace)
    (vote,) = c.workspace.ballots.history()
    assert (pulled.skips, c.workspace.items.get(vote.item).text_of(vote.answer)) == (0, "a vase")


def test_an_adjudicator_is_never_refused(campaign, tmp_path):
    c = campaign([row(f"q{n}") for n in range(3)])
    push(c.workspace)
    for login, text in zip(c.team, TEXTS, strict=True):
        with session_of(c.server, login) as session:
            for task in tasks_of(c.server, login):
                option = next(o for o in task["data"]["options"] if o["html"] == text)
                submit(session, task, answer=option["value"], fits="yes")
    fourth = campaign(people=4).team[3]
    (queue,) = (queue for queue in push(c.workspace).queues if queue.tasks)
    login = Login(fourth.name, fourth.email, fourth.password, queue.link)
    with labelling(c.server, login) as page:
        refused = watch_for_refusals(page)
        page.goto(queue.link + "&begun=1")
        go_through_everything(page, login, lambda: pick(page, "a jug"), tmp_path)
    assert (refused, pull(c.workspace).rulings) == ([], 1)
