"""The review page in a real browser, against the real command."""

import json
import re
import subprocess
import sys
import zlib
from contextlib import contextmanager

import pytest
from playwright.sync_api import Expect
from support.records import cast, decision_item, episode_item, item, open_item, row, write_rows
from support.service import Outcome
from support.studio import browser_page
from support.writer import write

from firsthand.construct import construct
from firsthand.review import drop, review_states
from firsthand.schemas import Clip, Turn
from firsthand.sources import add, edit

pytestmark = pytest.mark.slow

expect = Expect()
expect.set_options(timeout=20_000)

TALK = {"scenario": "x", "lines": ["Nice day."]}
ODD = '</script><img src="x" onerror="window.ran=1"><b>{{ x }}</b>&amp;'


class Command:
    """`firsthand review`, in a process of its own."""

    def __init__(self, workspace):
        self._root = workspace.root
        self.start("--port", "0")

    def start(self, *flags):
        line = [sys.executable, "-m", "firsthand", "-C", self._root, "review", "--no-browser"]
        self._process = subprocess.Popen([*line, *flags], stdout=subprocess.PIPE, text=True)
        self.url = re.search(r"http://\S+", self._process.stdout.readline())[0]

    def kill(self):
        self._process.kill()
        self._process.communicate()


@contextmanager
def reviewing(workspace):
    """The page and its server. No script may fail, and no request may go anywhere else."""
    command, faults, requests = Command(workspace), [], []
    try:
        with browser_page(command.url) as page:
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(command.url)
            expect(page.locator("#progress")).to_be_visible()
            yield page, command
    finally:
        command.kill()
    assert faults == []
    assert [url for url in requests if not url.startswith((command.url, "data:"))] == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def put(workspace, *items):
    for own in items:
        workspace.items.put(own)


def in_focus(page):
    return page.locator("#stage > :visible")


def progress_is(page, kept, dropped, unreviewed):
    told = f"{kept} kept · {dropped} dropped · {unreviewed} unreviewed"
    expect(page.locator("#progress-counts")).to_have_text(told)


def trouble(page):
    return page.get_by_role("dialog").get_by_role("alert")


def siblings(clips, talks):
    """A matched set, with an item for each clip and dialogue."""
    pairs = [(clip, talk) for clip in clips for talk in talks]
    return [
        item(f"s{n}", answer=n, set="s", clip=clip, scenario="x", lines=[talk])
        for n, (clip, talk) in enumerate(pairs)
    ]


@pytest.fixture
def clip(workspace, footage):
    add(workspace, [footage / "a.mp4"])
    (recording,) = workspace.footage.all()
    return lambda start, end: Clip(video="a.mp4", recording=recording, start=start, end=end)


def test_keys_typed_without_waiting_all_take_effect(workspace):
    clips = [Clip(video="a.mp4", start=start, end=start + 1) for start in (0, 2)]
    put(workspace, *siblings(clips, ["One talk.", "Another talk."]))
    put(workspace, *(item(id_, **TALK) for id_ in "abcd"))
    with reviewing(workspace) as (page, _):
        for part, count in {"figure": 2, ".dialogue": 2, ".sibling": 4, "h3": 1}.items():
            expect(in_focus(page).locator(part)).to_have_count(count)
        page.keyboard.type("kd1e, dear?\nkdtoo dark\nkud6")
        progress_is(page, kept=5, dropped=3, unreviewed=0)
        expect(page.locator("#end")).to_contain_text("annotate push --reviewed")
    assert workspace.items.withdrawn() == {"a": "wrong answer", "c": "too dark", "d": "duplicate"}
    assert workspace.items.find("b").question == "What did I fill?, dear?"
    assert set(review_states(workspace, ["s0", "s1", "s2", "s3", "b"]).values()) == {"kept"}


def fresh_talk(call):
    """Each question gets a dialogue of its own, and a redraft changes one word."""
    if draft := re.search(r'(?m)^\{"dialogue".*\}$', call.text):
        return Outcome(text=draft[0].replace("wait outside", "wait upstairs"))
    reply = write(call.schema, call.text)
    if "lines" in reply:
        reply["lines"][0] = f"Nearly finished with number {zlib.crc32(call.text.encode())}?"
    return Outcome(text=json.dumps(reply))


def drafted(workspace, footage, count):
    rows = [row(f"q{n}", video=f"{'abcdef'[n % 6]}.mp4") for n in range(count)]
    add(workspace, [write_rows(footage / "asked.jsonl", rows)])
    construct(workspace, scenarios=["contradictory"])
    return [own.id for own in workspace.items.all() if own.scenario]


@pytest.mark.long
def test_fifty_drafts_are_triaged_by_keyboard_and_it_stands_after_a_kill(hosted, footage, service):
    service.default, workspace = fresh_talk, hosted()
    ids = drafted(workspace, footage, 50)
    assert len(ids) == 50
    second = workspace.items.find(ids[16])
    other = next(
        own for own in "ABC" if own not in second.letters(f"{second.answer} {second.lure}")
    )
    with reviewing(workspace) as (page, command):
        expect(page.locator("#place")).to_have_text("Row 1 of 50")
        page.wait_for_function("() => document.querySelector('#stage video').currentTime > 0")
        page.keyboard.type("k" * 10 + "d2" * 5)
        page.keyboard.type("e Be exact.\nk")
        press(page, "e", *["Tab"] * 5, other.lower(), "Enter", "k")
        press(page, "e", "Shift+Tab", "Shift+Tab", "Control+a", *"2.5", "Enter", "k")
        expect(page.locator("#place")).to_have_text("Row 19 of 50")

        with service.lock:  # the model is slow
            page.keyboard.type("rHave them wait somewhere else.\nkk")
            progress_is(page, kept=15, dropped=5, unreviewed=30)
            expect(page.locator("#redrafts")).to_contain_text("Redrafting")
        expect(page.locator("#redrafts")).to_contain_text(f"Redrafted {ids[18]}")
        press(page, "c")
        expect(page.locator("dialog del")).to_contain_text("wait outside")
        expect(page.locator("dialog ins")).to_contain_text("wait upstairs")
        press(page, "Escape", "o")
        expect(page.get_by_role("dialog")).to_contain_text("Have them wait somewhere else.")
        press(page, "Escape")
        page.keyboard.type("knnd1uk")
        page.keyboard.type("xnxnxdthree at once\nn" + "k" * 25)
        expect(page.locator("#end")).to_contain_text("annotate push --reviewed")

        command.kill()
        command.start()
        page.reload()
        progress_is(page, kept=42, dropped=8, unreviewed=0)
        page.goto(command.url + "#state=kept&q=upstairs")
        expect(in_focus(page).locator("code")).to_have_text(ids[18])

    dropped = dict.fromkeys(ids[10:15], "the clip does not show it")
    assert workspace.items.withdrawn() == dropped | dict.fromkeys(ids[22:25], "three at once")
    reworded, answered, cut, redrafted = workspace.items.some(ids[15:19])
    assert reworded.question.endswith("? Be exact.")
    assert (answered.letter(answered.answer), answered.revision) == (other, 2)
    assert cut.clip.end == 2.5
    assert redrafted.dialogue[-1].text == "Good, I will wait upstairs."
    assert not workspace.ballots.votes()


@pytest.mark.long
def test_a_change_from_elsewhere_is_shown_and_what_was_typed_stays(workspace):
    put(workspace, item("a", **TALK), item("b", **TALK))
    with reviewing(workspace) as (page, command):
        other = page.context.browser.new_page()
        other.goto(command.url)
        page.keyboard.type("e Mine.")
        expect(in_focus(other)).to_be_visible()
        other.keyboard.type("e Theirs.\n")
        expect(in_focus(other)).to_contain_text("Theirs.")
        press(page, "Enter")
        expect(trouble(page).locator("ins")).to_have_text("What did I fill? Theirs.")
        expect(page.get_by_label("Question", exact=True)).to_have_value("What did I fill? Mine.")
        assert workspace.items.find("a").question.endswith("Theirs.")
        press(page, "Enter")
        expect(in_focus(page)).to_contain_text("Mine.")

        expect(other.locator("#notice ins")).to_have_text("What did I fill? Mine.")
        expect(in_focus(other)).to_contain_text("Theirs.")
        press(other, "k")
        expect(trouble(other)).to_contain_text("changed elsewhere")
    assert review_states(workspace) == {"a": "unreviewed", "b": "unreviewed"}


@pytest.mark.long
def test_voiding_votes_and_breaking_a_set_are_said_first(workspace, clip):
    first, second = siblings([clip(0, 1), clip(1, 2)], ["Nice day."])
    put(workspace, first, second)
    cast(workspace, second, [second.answer] * 2)
    with reviewing(workspace) as (page, _):
        page.keyboard.type("1d1")
        expect(trouble(page)).to_contain_text("breaks the matched set")
        press(page, "Escape")
        page.keyboard.type("e Now?\n")
        expect(trouble(page)).to_contain_text("voids 2 votes")
        assert [own.revision for own in workspace.items.all()] == [1, 1]
        assert not workspace.items.withdrawn()
        page.get_by_role("button", name="Save anyway").click()
        expect(in_focus(page).locator("h3")).to_have_text("What did I fill? Now?")
        expect(page.locator("#place")).to_have_text("Row 1 of 1")


@pytest.mark.long
def test_the_page_outlasts_its_server_and_takes_in_new_items(workspace):
    with reviewing(workspace) as (page, command):
        expect(page.locator("#end")).to_contain_text("No items yet")
        put(workspace, item("a", **TALK))
        expect(page.locator("#place")).to_have_text("Row 1 of 1")
        put(workspace, item("b", **TALK))
        expect(page.locator("#place")).to_have_text("Row 1 of 2")

        command.kill()
        press(page, "k")
        expect(page.locator("#status")).to_contain_text("Not saved")
        page.keyboard.type("dblurred\n")
        expect(trouble(page)).to_contain_text("Not saved")
        command.start()
        expect(page.locator("#offline")).to_be_hidden()
        press(page, "Enter")
        progress_is(page, kept=0, dropped=1, unreviewed=1)
    assert workspace.items.withdrawn() == {"a": "blurred"}


@pytest.mark.long
def test_keys_go_by_place_on_other_layouts_and_not_while_typing(workspace):
    put(workspace, *(item(id_, question=f"Is it {id_}?", **TALK) for id_ in ("a", "b", "kd")))
    with reviewing(workspace) as (page, _):
        body = page.locator("body")
        body.dispatch_event("keydown", {"key": "k", "code": "KeyK", "isComposing": True})
        body.dispatch_event("keydown", {"key": "т", "code": "KeyN"})
        body.dispatch_event("keydown", {"key": "ن", "code": "KeyK"})
        progress_is(page, kept=1, dropped=0, unreviewed=2)  # so that no key below has to wait
        page.keyboard.type("/kd\n")
        expect(page).to_have_url(re.compile("#q=kd$"))
        expect(page.locator("#place")).to_have_text("Row 1 of 1")
        page.reload()
        expect(page.get_by_label("Search")).to_have_value("kd")
        expect(in_focus(page).locator("code")).to_have_text("kd")
    assert review_states(workspace) == {"a": "unreviewed", "b": "kept", "kd": "unreviewed"}


@pytest.mark.long
def test_every_kind_is_edited_and_a_span_is_taken_from_the_clip(workspace, clip):
    whole = clip(0, 4)
    put(workspace, open_item(clip=clip(1, 3), alternatives=("3",)), decision_item(clip=whole))
    put(workspace, episode_item(clip=whole), item("c", **TALK))
    with reviewing(workspace) as (page, _):

        def save(**values):
            for name, value in values.items():
                page.locator(f"dialog [name={name}]").fill(value)
            press(page, "Control+Enter")
            expect(page.get_by_role("dialog")).to_have_count(0)

        press(page, "e")
        expect(page.locator(".player")).to_contain_text("At 1.00 s")
        press(page, "Shift+Tab", "ArrowLeft", "ArrowLeft", "s")
        save(answer="Four.")
        press(page, "n", "e")
        save(time="1.5", steps="Lift the lid.\nStir.")
        press(page, "n", "t", "e")
        save(answer="Let it boil.", goal="Make coffee.")
        press(page, "n", "x", "p", "x", "e")
        save(find="?", instead=" now?")
    heard, decision, episode, choice = workspace.items.all()
    assert (heard.clip.start, heard.answer, heard.alternatives) == (0.5, "Four.", ("3",))
    assert (decision.oracle.time, decision.oracle.steps) == (1.5, ("Lift the lid.", "Stir."))
    assert [turn.answers for turn in episode.turns] == [("Fill the kettle.",), ("Let it boil.",)]
    assert (episode.goal, episode.question) == ("Make coffee.", "What comes first now?")
    assert choice.question == "What did I fill now?"


@pytest.mark.long
def test_a_dropped_draft_is_read_corrected_and_rescued(hosted, footage, service):
    service.default = lambda call: (
        Outcome(text=json.dumps({"lines": [ODD, "Who knows?", "Not I."]}))
        if "lines" in call.schema["properties"]
        else fresh_talk(call)
    )
    workspace = hosted()
    assert drafted(workspace, footage, 1) == []
    service.default = fresh_talk
    with reviewing(workspace) as (page, _):
        press(page, "g")
        expect(page.locator(".draft").first).to_contain_text(ODD)
        press(page, "o")
        expect(page.get_by_role("dialog")).to_contain_text("onerror")
        expect(page.locator("img")).to_have_count(0)
        press(page, "Escape", "r")
        lure = re.search(r"the answer is:\s+(.+)", service.calls[-1].text)[1]
        lines = ["Nearly finished?", f"Almost. It is {lure} for me.", "Good, I will wait outside."]
        page.get_by_label("lines").fill("\n".join(lines))
        press(page, "Control+Enter")
        page.locator(".draft a").click()
        expect(in_focus(page)).to_contain_text(lines[1])


@pytest.mark.long
def test_markup_stays_text_on_every_screen(workspace):
    named = dict.fromkeys(["question", "scenario", "source", "task", "set"], ODD)
    said = (Turn(speaker=ODD, text=ODD),)
    for n in range(2):
        made = item(f"{ODD}{n}", [ODD, f"{ODD} too"], n, clip=Clip(video=f"{n}{ODD}"), **named)
        put(workspace, made := made.model_copy(update={"dialogue": said}))
    cast(workspace, made, [made.answer], [ODD], comment=ODD)
    decision = decision_item()
    oracle = decision.oracle.model_copy(update={"issue": ODD, "evidence": ODD, "steps": (ODD,)})
    put(workspace, decision.model_copy(update={"oracle": oracle}))
    put(workspace, open_item(answer=ODD, alternatives=(f"{ODD} too",)))
    put(workspace, episode_item(goal=ODD, proposed=(ODD,)))
    drop(workspace, ["s1"], reason=ODD)
    workspace.set("name", value=ODD)
    with reviewing(workspace) as (page, command):

        def shows_it(part):
            expect(part).to_contain_text(ODD)
            assert page.evaluate("[document.images.length, window.ran]") == [0, None]

        page.goto(command.url + "#state=")
        expect(page.locator("#place")).to_have_text("Row 1 of 4")
        shows_it(page.locator("h1"))
        shows_it(page.get_by_label("Source"))
        page.keyboard.type("2d1")
        shows_it(trouble(page))
        press(page, "Escape", "e")
        shows_it(page.get_by_role("dialog"))
        press(page, "Escape")
        for _ in range(3):
            shows_it(in_focus(page))
            press(page, "n")
        shows_it(in_focus(page))
        edit(workspace, "e1", goal=f"{ODD} again")
        shows_it(page.locator("#notice"))
        press(page, "l")
        shows_it(page.locator("#list"))
