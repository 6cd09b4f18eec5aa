"""What a person types in Chromium is what is stored, and what cannot count is refused in time."""

import csv
import json

import pytest
from playwright.sync_api import expect
from support.records import decision_item, episode_item, open_item, row
from support.studio import api, labelling, project_of, session_of, submit, tasks_of, visit

from firsthand.annotate import Login, baseline, invite, pull, push
from firsthand.annotate.api_client import TOKEN_VARIABLE
from firsthand.schemas import Turn
from firsthand.sources import add
from firsthand.verify import judge

pytestmark = pytest.mark.slow

VIDEO = "document.querySelector('video')"


def shown(page, after=None):
    """The key of the task on the screen, once it is another than `after` and its clip is there."""
    ready = """after => {
        const form = window.firsthandForm?.current();
        return form?.player.isReady && form.data.key !== after && form.data.key;
    }"""
    return page.wait_for_function(ready, arg=after).json_value()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def finish(page, *keys):
    with page.expect_response(lambda r: "/annotations" in r.url and "draft" not in r.url) as reply:
        press(page, *keys)
    assert reply.value.ok


def says(page, text):
    expect(page.get_by_role("status").filter(has_text=text)).to_be_visible(timeout=30_000)


def queue_of(pushed, name, form):
    return next(q for q in pushed.queues if (q.annotator, q.form) == (name, form))


def votes_by_key(c):
    pulled = pull(c.workspace)
    assert pulled.problems == []
    return {vote.task: vote for vote in c.workspace.ballots.history()}


def test_two_keys_typed_text_and_a_slip(campaign):
    c = campaign([row(f"q{n}") for n in range(3)])
    push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        first = shown(page)
        press(page, "y")
        says(page, "Pick an answer")
        press(page, "Control+Space", "5", "Control+Enter")
        says(page, "Type the right answer")
        press(page, "Escape", "1")
        press(page, "5")
        page.keyboard.type("2 cups, not 1 (y/n)")
        page.wait_for_function("firsthandForm.next.isLoaded()")
        finish(page, "Enter", "n")

        second = shown(page, after=first)
        says(page, "Saved: 2 cups, not 1 (y/n); None of these; it does not fit")
        page.wait_for_function(f"{VIDEO}.currentTime > 0 && {VIDEO}.currentSrc.startsWith('blob:')")
        finish(page, "2", "2", "y")
        third = shown(page, after=second)
        press(page, "Backspace")
        assert shown(page, after=third) == second
        finish(page, "3", "n")
        assert shown(page, after=second) == third
    votes = votes_by_key(c)
    said = {key: (vote.position, vote.typed, vote.fits) for key, vote in votes.items()}
    assert said == {first: (None, "2 cups, not 1 (y/n)", False), second: (2, "", False)}
    assert [len(task["annotations"]) for task in tasks_of(c.server, c.team[0])].count(0) == 1


def test_the_check_reads_as_pull_does_and_only_for_ones_own_tasks(campaign):
    c = campaign(items=lambda clip: [decision_item(clip=clip("a.mp4"))])
    push(c.workspace)
    (own,), (other,) = (tasks_of(c.server, login) for login in c.team[:2])
    ticks = [
        {"from_name": "answer", "value": {"choices": ["speak"]}},
        {"from_name": "fits", "value": {"choices": ["yes"]}},
    ]
    mark = {"from_name": "when", "value": {"ranges": [{"start": 3, "end": 3}]}}
    with session_of(c.server, c.team[0]) as session:

        def check(task, **body):
            return session.post(f"/firsthand/check/{task['id']}/", json=body)

        assert "marks no time" in check(own, result=ticks).json()["problem"]
        assert check(own, result=[*ticks, mark]).json() == {"problem": None}
        assert check(own).status_code == 400
        assert check(other, result=ticks).status_code == 403
        assert session.get(f"/firsthand/upcoming/{other['id']}/").status_code == 403


@pytest.mark.long
def test_a_skip_needs_two_keys_and_can_be_taken_back_and_an_outage_loses_nothing(campaign):
    c = campaign([row(f"q{n}") for n in range(3)])
    push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        first = shown(page)
        press(page, "s", "1", "Enter")
        says(page, "Pick an answer")
        finish(page, "s", "Enter")
        shown(page, after=first)
        press(page, "Backspace")
        says(page, "You skipped this task")
        press(page, "Enter")
        expect(page.get_by_test_id("bottombar-submit-button")).to_be_visible()
        assert shown(page) == first
        press(page, "1", "c")
        page.keyboard.type("Kept")
        press(page, "Enter")
        for address in ("**/firsthand/check/**", "**/annotations?*"):
            page.route(address, lambda route: route.abort(), times=1)
            press(page, "y")
            says(page, "the server is not answering")
            assert shown(page) == first
            expect(page.get_by_placeholder("Comment")).to_have_value("Kept")
        finish(page, "Enter")
        shown(page, after=first)
    said = {key: (v.position, v.fits, v.comment) for key, v in votes_by_key(c).items()}
    assert said == {first: (0, True, "Kept")}


@pytest.mark.long
def test_a_clip_that_was_loaded_ahead_plays_with_its_waveform(campaign):
    def items(clip):
        return [open_item(f"s{n}", clip=clip("a.mp4"), question=f"Who is {n}?") for n in range(2)]

    c = campaign(items=items)
    push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        first = shown(page)
        page.wait_for_function("firsthandForm.next.isLoaded()")
        page.route("**/data/local-files/**", lambda route: route.abort())
        press(page, "2")
        page.keyboard.type("2 men")
        finish(page, "Enter", "y")
        second = shown(page, after=first)
        page.wait_for_function("document.querySelector('audio').currentTime > 0.2")
        page.wait_for_function(f"{VIDEO}.currentTime > 0.2")
        finish(page, "1", "n")
    said = {key: (v.answer, v.typed, v.fits) for key, v in votes_by_key(c).items()}
    assert said == {first: ("wrong", "2 men", True), second: ("right", "", False)}


@pytest.mark.long
def test_the_mark_that_is_shown_is_the_time_that_is_stored(campaign, tmp_path):
    c = campaign(items=lambda clip: [decision_item(f"d{n}", clip=clip("a.mp4")) for n in range(4)])
    push(c.workspace)
    rewind, times = ["Shift+ArrowLeft"] * 5, {}
    with labelling(c.server, c.team[0]) as page:
        key = shown(page)
        press(page, "2", "d", "1", "y")
        says(page, "Mark the moment first")
        page.get_by_role("button", name="submit").first.click()
        says(page, "Mark the moment first")
        press(page, *rewind, *["ArrowRight"] * 4, "ArrowLeft", "m")
        expect(page.get_by_text("Marked at 0.100 s (frame 4)")).to_be_visible()
        press(page, "Shift+ArrowRight", "m")
        expect(page.get_by_text("Marked at 1.100 s (frame 34)")).to_be_visible()
        expect(page.locator(".lsf-keypoints:not([data-id=new])")).to_have_count(1)
        page.screenshot(path=tmp_path / "decision.png")
        finish(page, "y")
        times[key] = 1.1

        key = shown(page, after=key)
        press(page, "1", *rewind)
        expect(page.locator(".lsf-frames-control")).to_have_text("1 of 120")
        box = page.locator(".lsf-timeline-frames__indicator").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] - 5
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 6 * 16, y, steps=3)
        page.mouse.up()
        expect(page.get_by_text("Marked at 0.200 s (frame 7)")).to_be_visible()
        bar = page.locator(".lsf-keypoints:not([data-id=new])")
        assert bar.get_attribute("data-start") == "7" and bar.get_attribute("data-end") is None
        finish(page, "d", "y")
        times[key] = 0.2

        key = shown(page, after=key)
        press(page, "m", "2")
        expect(bar).to_be_hidden()
        finish(page, "d", "y")
        times[key] = None
    assert {key: vote.time for key, vote in votes_by_key(c).items()} == times


@pytest.mark.long
def test_a_correction_in_an_episode_outlasts_the_page_and_the_browser(campaign, tmp_path):
    replies = ("Put water in.", "Make coffee.")
    c = campaign(items=lambda clip: [episode_item(clip=clip("a.mp4"), proposed=replies)])
    pushed = push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        shown(page)
        press(page, "4", "2")
        page.keyboard.type("Fill 1 pot")
        visit(page, queue_of(pushed, c.team[0].name, "episode"))
        expect(page.locator("[name=typed_0]")).to_have_value("Fill 1 pot")
        shown(page)
        press(page, "Control+Enter")
        says(page, "A turn is not judged yet")
        press(page, "2")
        with page.expect_response(lambda r: "Boil 2" in (r.request.post_data or "")):
            page.keyboard.type("Boil 2")
    with labelling(c.server, c.team[0]) as page:
        expect(page.locator("[name=typed_1]")).to_have_value("Boil 2")
        page.screenshot(path=tmp_path / "episode.png")
        shown(page)
        finish(page, "y")
    (vote,) = votes_by_key(c).values()
    turns = [(turn.right, turn.typed, turn.approved) for turn in vote.turns]
    assert turns == [(False, "Fill 1 pot", ("Make coffee.",)), (False, "Boil 2", ())]


@pytest.mark.long
def test_each_dispute_and_the_baseline_by_keyboard(campaign, tmp_path):
    def items(clip):
        talk = (Turn(speaker="A", text="A long line of talk. " * 7),) * 5
        yield open_item(clip=clip("a.mp4"), dialogue=talk)
        yield open_item("s2", clip=clip("a.mp4"), question="Who knocks?")
        yield decision_item(clip=clip("a.mp4"))
        yield episode_item(clip=clip("a.mp4"))

    c = campaign([row(scenario="x")], items=items)
    pushed = push(c.workspace)
    for n, who in enumerate(c.team):
        with session_of(c.server, who) as session:

            def answer(form, *, who=who, session=session, **controls):
                for task in tasks_of(c.server, queue_of(pushed, who.name, form)):
                    agreed = {"answer": "right"} if "Who" in task["data"]["question"] else {}
                    submit(session, task, fits="yes", **controls | agreed)

            (task,) = tasks_of(c.server, queue_of(pushed, who.name, "choice"))
            answer("choice", answer=sorted(o["value"] for o in task["data"]["options"])[n + 1])
            answer("open", answer="wrong", typed=["Twice."])
            answer("decision", answer="speak", when=1 + 59 * n)
            answer("episode", answer_0="right", answer_1="wrong")
    disputes = push(c.workspace)
    link = queue_of(disputes, "builder", "adjudication").link
    with labelling(c.server, Login("builder", c.server.email, c.server.password, link)) as page:

        def retype(text):
            press(page, "Control+a")
            page.keyboard.type(text)

        def open_form(name):
            page.wait_for_url(lambda url: url != page_url)
            visit(page, queue_of(disputes, "builder", name))
            shown(page)
            return page.url

        shown(page)
        page_url = page.url
        press(page, "w", "Control+Enter")
        says(page, "the rewrite changes nothing")
        press(page, "Enter")
        retype("a cup\na mug")
        press(page, "Control+Enter")
        says(page, "needs a * before the right one")
        page.screenshot(path=tmp_path / "no-star.png")
        retype("a cup\n*a mug")
        finish(page, "Control+Enter")

        page_url = open_form("open-adjudication")
        expect(page.locator(".fh-dialogue")).to_be_in_viewport(ratio=1)
        player, talk = (
            page.locator(s).bounding_box()
            for s in (".lsf-video-segmentation__timeline", ".fh-dialogue")
        )
        assert player["x"] + player["width"] <= talk["x"]
        page.screenshot(path=tmp_path / "open.png")
        finish(page, "2", "Enter")

        page_url = open_form("decision-adjudication")
        press(page, "1", "Enter")
        says(page, "Mark the moment first")
        press(page, *["Shift+ArrowLeft"] * 5, "Shift+ArrowRight", "m")
        page.screenshot(path=tmp_path / "decision.png")
        finish(page, "d", "Enter")

        page_url = open_form("episode-adjudication")
        press(page, "ArrowDown", "w", "Tab")
        retype("Wait for it.")
        page.screenshot(path=tmp_path / "episode.png")
        finish(page, "Control+Enter")
    assert pull(c.workspace).problems == []
    found = {entry.item.id: entry for entry in judge(c.workspace)}
    assert found["q1"].item.text_of(found["q1"].item.answer) == "a mug"
    assert (found["s1"].item.answer, found["d1"].verdict.time) == ("Twice.", 1.0)
    assert found["e1"].item.turns[1].answers == ("Wait for it.",)

    (new,) = invite(c.workspace, ["person 3"])
    (queue,) = baseline(c.workspace).queues
    with labelling(c.server, Login(new.name, new.email, new.password, queue.link)) as page:
        shown(page)
        press(page, "Space", "Enter")
        says(page, "Type your answer")
        page.keyboard.type("1 neighbour")
        finish(page, "Enter")
    pull(c.workspace)
    assert [vote.typed for vote in c.workspace.ballots.baseline()] == ["1 neighbour"]


@pytest.mark.long
def test_no_real_dialogue_is_cut_off_and_the_list_shows_no_markup(campaign, shared, tmp_path):
    dialogues = []
    for path in shared.glob("benchmarks/egoargus_*.csv"):
        with path.open(encoding="utf-8") as file:
            dialogues += [json.loads(found["dialogue"]) for found in csv.DictReader(file)]
    c = campaign([row(scenario="x", dialogue=max(dialogues, key=lambda talk: len(str(talk))))])
    push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        shown(page)
        page.screenshot(path=tmp_path / "longest.png")
        cut_off = """dialogues => {
            const holder = document.querySelector('.fh-dialogue p').parentElement;
            const floor = document.querySelector('.lsf-bottombar').getBoundingClientRect().top;
            const line = holder.firstElementChild;
            return dialogues.filter(talk => {
                holder.replaceChildren(...talk.map(({speaker, text}) => {
                    const copy = line.cloneNode(true);
                    copy.firstChild.textContent = `${speaker}:`;
                    copy.lastChild.textContent = ` ${text}`;
                    return copy;
                }));
                return holder.getBoundingClientRect().bottom > floor;
            }).length;
        }"""
        dialogues = [talk for talk in dialogues if talk]
        assert len(dialogues) > 2000 and page.evaluate(cut_off, dialogues) == 0
        # What a browser's own bars leave of that screen.
        page.set_viewport_size({"width": 1366, "height": 650})
        assert page.evaluate(cut_off, dialogues) == 0

        page.goto(f"{c.server.url}/projects/{project_of(c.team[0])}/data")
        page.get_by_text("What did I fill").wait_for()
        assert "<" not in page.locator(".lsf-datamanager").inner_text()
        page.get_by_text("What did I fill").click()
        shown(page)
        table = page.locator(".lsf-label-view__table")
        left, right = (box.bounding_box() for box in page.locator(".fh-column").all())
        assert table.bounding_box()["x"] + table.bounding_box()["width"] <= left["x"]
        assert left["x"] + left["width"] <= right["x"]


def test_a_project_with_an_older_form_gets_the_new_one_and_keeps_its_work(campaign):
    c = campaign(items=lambda clip: [episode_item(f"e{n}", clip=clip("a.mp4")) for n in range(2)])
    push(c.workspace)
    path, (answered, begun) = (
        f"/api/projects/{project_of(c.team[0])}/",
        tasks_of(c.server, c.team[0]),
    )
    with api(c.server) as http, session_of(c.server, c.team[0]) as session:
        new = http.get(path).json()["label_config"]
        old = {"label_config": new.replace("Something is", "It is"), "expert_instruction": "Old."}
        http.patch(path, json=old).raise_for_status()
        submit(session, answered, fits="yes")
        session.post(f"/api/tasks/{begun['id']}/drafts", json={"result": []}).raise_for_status()
        push(c.workspace)
        now = http.get(path).json()
    assert now["label_config"] == new and "Keys" in now["expert_instruction"]
    kept = [(len(t["annotations"]), len(t["drafts"])) for t in tasks_of(c.server, c.team[0])]
    assert kept[:2] == [(1, 0), (0, 1)]


@pytest.mark.long
def test_the_forms_work_on_a_server_that_has_none_of_our_scripts(
    existing, workspace, footage, monkeypatch
):
    monkeypatch.setenv(TOKEN_VARIABLE, existing.token)
    workspace.set("annotate", "url", value=existing.url)
    (footage / "own.jsonl").write_text(json.dumps(row()))
    add(workspace, [footage / "own.jsonl"])
    login, *_ = invite(workspace, [f"plain {n}" for n in "abc"])
    push(workspace)
    with labelling(existing, login) as page:
        page.get_by_text("of 120").wait_for()
        press(page, "5")
        page.get_by_placeholder("Type the right answer").fill("A bucket")
        press(page, "Enter")
        page.get_by_text("No[n]").click()
        finish(page, "Control+Enter")
    pull(workspace)
    (vote,) = workspace.ballots.history()
    assert (vote.answer, vote.typed, vote.fits) == ("none", "A bucket", False)
