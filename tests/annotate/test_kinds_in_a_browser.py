"""The forms of open items, decisions and episodes, filled in by clicks in Chromium."""

import json

import pytest
from playwright.sync_api import expect
from support.records import decision_item, episode_item, open_item, row
from support.studio import api, labelling, project_of, send, session_of, submit, tasks_of, visit
from support.videos import frame_number, make_video

from firsthand.annotate import Login, baseline, import_votes, invite, pull, push
from firsthand.annotate.clips import clips_of
from firsthand.demo.simulated_annotators import simulate
from firsthand.kinds.episode.columns import with_turns
from firsthand.media import read_frames
from firsthand.schemas import Edit, Oracle, Turn, digest
from firsthand.verify import judge, verify

pytestmark = pytest.mark.slow

ODD = """$5 $video <b>"it's"</b> {{n}} <img src=x onerror=alert(1)> &amp;"""
VIDEO = "document.querySelector('video')"


def queue_of(pushed, name, form):
    return next(q for q in pushed.queues if (q.annotator, q.form) == (name, form))


def answer_all(c, pushed, form, who, **controls):
    with session_of(c.server, who) as session:
        for task in tasks_of(c.server, queue_of(pushed, who.name, form)):
            submit(session, task, **controls)


def builder(c, pushed, form):
    link = queue_of(pushed, "builder", form).link
    return Login("builder", c.server.email, c.server.password, link)


def stays_text(page, times):
    expect(page.get_by_text(ODD).locator("visible=true")).to_have_count(times, timeout=30_000)
    assert not page.locator("img[src=x]").count()


def refused(page, message):
    page.get_by_role("button", name="submit").first.click()
    page.get_by_text(message).first.wait_for()


def mark(page, seconds):
    """Go to a moment with the frame counter, and click where the form says to."""
    page.wait_for_function(f"{VIDEO}?.readyState == 4")
    page.get_by_text("of 120").wait_for()
    page.keyboard.press("ArrowLeft")  # which pauses it
    page.get_by_text("of 120").click()
    page.locator(".lsf-frames-control input").fill(str(round(seconds * 30) + 1))
    page.keyboard.press("Enter")
    page.wait_for_function(f"Math.abs({VIDEO}.currentTime - {seconds}) < 0.005")
    column = page.locator(".lsf-timeline-frames__indicator")
    expect(column).to_be_in_viewport()
    page.wait_for_timeout(200)  # the timeline scrolls to it
    box = column.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] - 12)
    page.get_by_text(f"Marked at {seconds:.3f} s").wait_for()


def same_from_flat_exports(c, queue, tmp_path):
    """A flat export that read differently from the pulled annotation would be reported."""
    for kind, suffix in (("CSV", "csv"), ("JSON_MIN", "json")):
        with api(c.server) as http:
            sent = http.get(f"/api/projects/{project_of(queue)}/export?exportType={kind}")
        (path := tmp_path / f"export.{suffix}").write_bytes(sent.raise_for_status().content)
        imported = import_votes(c.workspace, [path])
        assert (imported.problems, imported.votes, imported.edits) == ([], 0, 0)


@pytest.mark.long
def test_an_open_item_is_corrected_adjudicated_and_then_answered_blind(campaign, cli, tmp_path):
    fields = {"question": f"How many? {ODD}", "answer": f"Three {ODD}"}
    c = campaign(items=lambda clip: [open_item(clip=clip("a.mp4"), **fields)])
    pushed = push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        stays_text(page, 2)
        page.wait_for_function("document.querySelector('.lsf-audio-tag canvas')?.width > 100")
        page.wait_for_function(f"{VIDEO}?.readyState == 4")
        page.wait_for_function("document.querySelector('audio').currentTime > 0.3")
        page.wait_for_function(f"{VIDEO}.currentTime > 0.3")
        page.get_by_text("It is wrong").click()
        page.get_by_text("Yes[y]").click()
        refused(page, "Type the right answer, or say why")
        page.get_by_placeholder("Type the right answer").fill(f"Once {ODD}")
        page.screenshot(path=tmp_path / "open.png")
        send(page)
    for who in c.team[1:]:
        answer_all(c, pushed, "open", who, answer="wrong", fits="yes", typed=["Twice."])
    disputes = push(c.workspace)
    first = c.workspace.ballots.history()[0]
    assert (first.answer, first.typed, first.fits) == ("wrong", f"Once {ODD}", True)
    same_from_flat_exports(c, c.team[0], tmp_path)

    with labelling(c.server, builder(c, disputes, "open-adjudication")) as page:
        stays_text(page, 4)
        page.get_by_text("Change it to: Once").click()
        page.screenshot(path=tmp_path / "open-adjudication.png")
        send(page)
    pushed = push(c.workspace)
    assert (pushed.pulled.rewrites, pushed.assigned) == (1, {"vote": 3})
    for who in c.team:
        with session_of(c.server, who) as session:
            submit(session, tasks_of(c.server, who)[-1], answer="right", fits="yes")
    assert "No one can answer blind" in cli(c.workspace, "annotate", "baseline").err
    ((item, _, verdict),) = judge(c.workspace)
    assert (item.revision, item.answer, verdict.name) == (2, f"Once {ODD}", "accepted")

    (new,) = invite(c.workspace, ["person 3"])
    (queue,) = baseline(c.workspace).queues
    assert (queue.annotator, queue.added, baseline(c.workspace).tasks) == (new.name, 1, 0)
    assert "Once" not in json.dumps(tasks_of(c.server, queue))
    with labelling(c.server, Login(new.name, new.email, new.password, queue.link)) as page:
        stays_text(page, 1)
        refused(page, "Type your answer.")
        page.get_by_placeholder("Your answer").fill(f"One {ODD}")
        page.screenshot(path=tmp_path / "baseline.png")
        send(page)
    pulled = pull(c.workspace)
    assert (pulled.answers, pulled.votes) == (1, 0)
    assert [vote.typed for vote in c.workspace.ballots.baseline()] == [f"One {ODD}"]
    story = cli(c.workspace, "show", "s1").out
    for part in ("open item, counting", "wrong (Twice.); fits", "answered blind: One", "accepted"):
        assert part in story


@pytest.mark.long
def test_a_mark_at_two_seconds_comes_back_at_any_frame_rate(campaign, footage, cli, tmp_path):
    rates = 25, 30, 60
    oracle = Oracle(need="safety", time=3.217, issue=f"Issue {ODD}", steps=(f"Step {ODD}",))
    fields = {"oracle": oracle, "dialogue": (Turn(speaker="<i>A</i>", text=ODD, time=0.5),)}
    fields["extra"] = {"seed": f"Seed {ODD}"}

    def items(clip):
        for fps in rates:
            name = make_video(footage / f"{fps}.mp4", fps=fps, audio=fps != 25).name
            yield decision_item(f"d{fps}", clip=clip(name)).model_copy(update=fields)

    c = campaign(items=items)
    pushed = push(c.workspace)
    assert "3.217" not in json.dumps([task["data"] for task in tasks_of(c.server, c.team[0])])
    with labelling(c.server, c.team[0]) as page:
        for number in range(len(rates)):
            page.get_by_text(f"{number} of 3 finished").wait_for()
            expect(page.locator(".lsf-choice input:checked")).to_have_count(0)
            stays_text(page, 1)
            expect(page.locator(".lsf-video canvas")).to_be_visible()
            page.locator(".lsf-choice", has_text="Speak up").locator("input").click()
            decided = page.get_by_text("I have decided")
            expect(decided).to_be_hidden()
            if number == 0:
                refused(page, "Mark the moment")
                mark(page, 0.5)
            mark(page, 2.0)
            decided.click()
            stays_text(page, 4)
            page.get_by_text("Yes[y]").click()
            if number == 2:
                page.get_by_text("An object changes shape").click()
                page.get_by_text("The place is mirrored").click()
                page.screenshot(path=tmp_path / "decision.png")
            send(page)
    assert pull(c.workspace).votes == 3
    votes = c.workspace.ballots.history()
    assert [(v.answer, v.time) for v in votes] == [("speak", 2.0)] * 3
    tagged = ("object_drift", "layout_flip")
    assert [(v.fits, v.tags) for v in votes] == [(True, ()), (True, ()), (False, tagged)]
    for fps in rates:  # and the picture at that mark is the source's own at 2.0 s
        (shown,) = clips_of(c.workspace, c.workspace.items.find(f"d{fps}"))
        (frame,) = read_frames(shown, [2.0])
        assert frame_number(frame.jpeg) == 2 * fps
    same_from_flat_exports(c, c.team[0], tmp_path)

    for who, frame in zip(c.team[1:], (1, 120), strict=True):
        answer_all(c, pushed, "decision", who, answer="speak", fits="yes", when=frame)
    disputes = push(c.workspace)
    assert disputes.assigned == {"adjudicate": 3}
    assert "1 object drift, 1 layout flip" in cli(c.workspace, "verify").out
    with labelling(c.server, builder(c, disputes, "decision-adjudication")) as page:
        page.get_by_text("speak up at 2.00 s").wait_for()
        stays_text(page, 4)
        page.get_by_text("Keep it: speak up").click()
        mark(page, 1.5)
        page.get_by_text("My mark is where").click()
        page.screenshot(path=tmp_path / "decision-adjudication.png")
        send(page)
        page.get_by_text("1 of 3 finished").wait_for()
        page.get_by_text("Rewrite it").click()
        expect(page.locator("[name=new_dialogue]")).to_have_value(f"[0.5 s] <i>A</i>: {ODD}")
        page.locator("[name=new_steps]").fill("Step back.\nCall for help.")
        page.screenshot(path=tmp_path / "decision-rewrite.png")
        send(page)
    pulled = pull(c.workspace)
    assert (pulled.rulings, pulled.rewrites, pulled.problems) == (1, 1, [])
    found = {entry.verdict.name: entry for entry in judge(c.workspace)}
    assert (found["accepted"].verdict.time, found["accepted"].verdict.by) == (1.5, "builder")
    new = found["pending"].item
    assert new.oracle == oracle.model_copy(update={"steps": ("Step back.", "Call for help.")})
    assert new.dialogue == fields["dialogue"]


@pytest.mark.long
def test_a_long_episode_is_reviewed_turn_by_turn_and_rewritten(campaign, cli, tmp_path):
    count, reply = 12, f"Reply {ODD}"

    def items(clip):
        short = episode_item(clip=clip("a.mp4"), proposed=(reply, "Make coffee."), goal=ODD)
        first, second = short.turns
        asked = first.clip.model_copy(update={"edit": Edit(prompt=first.question)})
        odd = {"question": ODD, "answers": (ODD,), "key_points": (ODD,)}
        turns = [first.model_copy(update={"clip": asked}), second.model_copy(update=odd)]
        yield short.model_copy(update=with_turns((*turns, *[second] * (count - 2))))

    c = campaign(items=items)
    pushed = push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        stays_text(page, 5)
        rows = page.locator(".fh-turn")
        expect(rows).to_have_count(count)
        page.wait_for_function(f"{VIDEO}?.videoWidth > 0")
        rows.first.get_by_text(reply).click()
        rows.first.get_by_text("Something is wrong").click()
        expect(rows.first.get_by_placeholder("Type the right answer")).to_be_focused()
        page.keyboard.insert_text(f"Better {ODD}")
        page.screenshot(path=tmp_path / "episode.png")
        for number in range(1, count - 1):
            rows.nth(number).get_by_text("are right").click()
        page.get_by_text("Yes[y]").click()
        refused(page, "A turn is not judged yet")
        rows.last.locator("video").evaluate("video => { video.muted = true; video.play() }")
        page.wait_for_function("[...document.querySelectorAll('video')].at(-1).currentTime > 0")
        rows.last.get_by_text("are right").click()
        send(page)
    others = {f"answer_{n}": "right" for n in range(count)} | {"fits": "yes"}
    answer_all(c, pushed, "episode", c.team[1], **others | {"answer_0": "wrong"})
    answer_all(c, pushed, "episode", c.team[2], **others, approved_0=digest(reply))
    disputes = push(c.workspace)
    vote = c.workspace.ballots.history()[0]
    assert [turn.right for turn in vote.turns] == [False] + [True] * (count - 1)
    assert (vote.turns[0].typed, vote.turns[0].approved) == (f"Better {ODD}", (reply,))
    same_from_flat_exports(c, c.team[0], tmp_path)

    with labelling(c.server, builder(c, disputes, "episode-adjudication")) as page:
        stays_text(page, 5)
        page.get_by_text("Rewrite it").click()
        page.locator("[name=new_question_0]").fill("What do I do first?")
        page.locator("[name=new_answers_0]").fill("Get a cup.\nFetch a mug.")
        page.screenshot(path=tmp_path / "episode-adjudication.png")
        send(page)
    before = c.workspace.items.find("e1")
    assert push(c.workspace).assigned == {"vote": 3}
    after = c.workspace.items.find("e1")
    assert (after.clip.edit.prompt, after.answer) == ("What do I do first?", "Get a cup.")
    assert after.turns[1:] == before.turns[1:]
    assert "Turn 1: Better" in cli(c.workspace, "show", "e1").out


@pytest.mark.long
def test_all_kinds_mixed_with_simulated_votes_and_a_clip_with_no_sound(campaign, footage, cli):
    def items(clip):
        mute = clip(make_video(footage / "mute.mp4", audio=False).name)
        yield open_item(clip=mute)
        yield decision_item(clip=clip("a.mp4"))
        yield decision_item("d2", need="none", clip=clip("a.mp4"))
        yield episode_item(clip=clip("a.mp4"), proposed=("Put water in.",))

    c = campaign([row(scenario="x")], items=items)
    pushed = push(c.workspace)
    with labelling(c.server, c.team[0]) as page:
        visit(page, queue_of(pushed, c.team[0].name, "open"))
        page.wait_for_function(f"{VIDEO}?.readyState == 4")
        page.get_by_text("of 120").wait_for()
        page.wait_for_function(f"{VIDEO}.currentTime > 0.3")
        page.keyboard.press("1")
        page.get_by_text("Yes[y]").click()
        send(page)
    answer_all(c, pushed, "decision", c.team[0], answer="speak", fits="yes", when=9000)
    simulate(c.workspace, c.team)
    again = push(c.workspace)
    assert [p.code for p in again.pulled.problems] == ["invalid-vote"] * 2
    assert again.assigned == {"vote": 2}
    kept = [event.details["annotation"] for event in c.workspace.db.events(item="d1")]
    assert "9000" in str(kept)
    simulate(c.workspace, c.team)
    newcomer = invite(c.workspace, ["person 3"])
    assert "1 item: 1 counting. Sent 1 task." in cli(c.workspace, "annotate", "baseline").out
    simulate(c.workspace, newcomer)
    assert pull(c.workspace).answers == 1
    verdicts = {entry.item.id: entry.verdict for entry in judge(c.workspace)}
    assert {verdict.name for verdict in verdicts.values()} == {"accepted"}
    assert abs(verdicts["d1"].time - 2) < 0.25
    assert verdicts["e1"].approved == (("Put water in.",), ())
    assert list(verify(c.workspace).kinds) == ["choice", "decision", "episode", "open"]
    assert cli(c.workspace, "status", "--json").json["next"].endswith("release VERSION")
