"""The report as a way into the items: its links, its comparison of runs and its next steps."""

import re
import shlex
from html import unescape

import pytest
from playwright.sync_api import expect
from support.records import OPTIONS, cast, item, write_rows
from support.searches import FOUND, NOT_FOUND
from support.studio import browser_page

from firsthand.data_cards import report
from firsthand.evaluate import compare, read_benchmark, score_predictions
from firsthand.schemas import Origin
from firsthand.sources import write_items
from firsthand.verify import current_items
from firsthand.workspace import Drop

AWKWARD = "-it's $HOME & #1"
LINKS = """() => [...document.querySelectorAll('a[href^="#items?"]')]
    .filter((link) => !link.closest("#items"))
    .map((link) => [link.getAttribute("href"), link.textContent])"""
OPENED = """async (href) => {
    const changed = () => new Promise((done) => addEventListener("hashchange", done, {once: true}));
    const ids = new Set(), next = document.getElementById("next");
    for (const hash of ["#funnel", href]) {
        location.hash = hash;
        await changed();
    }
    for (;;) {
        for (const one of document.querySelectorAll("#results [data-id]")) ids.add(one.dataset.id);
        if (next.disabled) return ids.size;
        next.click();
        await changed();
    }
}"""
TOO_WIDE = """() => [...document.querySelectorAll("body *")]
    .filter((part) => part.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
    .map((part) => part.outerHTML.slice(0, 80))"""


@pytest.fixture
def run(workspace, tmp_path):
    """Saves a run on the workspace's items as they stand, which is wrong on those named."""

    def save(name, wrong=(), only=None):
        items = [one for one in current_items(workspace) if only is None or one.id in only]
        write_items(tmp_path / "items.jsonl", items)
        replies = [
            {"id": one.id, "reply": "D" if one.id in wrong else one.letter(one.answer)}
            for one in items
        ]
        file = write_rows(tmp_path / "replies.jsonl", replies)
        benchmark = read_benchmark(tmp_path / "items.jsonl")
        return score_predictions(benchmark, file, name=name, folder=workspace.root).path

    return save


@pytest.fixture
def busy(workspace, put, run):
    """Something of every sort that the report counts, and two runs with an edit between them."""
    source = put("source", scenario=None, lines=[], question="What was filled?")
    put("built", [0, 0, 0], origin=Origin(parent=source.content()))
    for n in range(24):
        options = [f"the shiny thing {n}" if n % 3 else f"a lid {n}", *OPTIONS[1:]]
        picks = [[0, 0, 0], [0, 0, 0], [0, 0, 1], []][n % 4]
        put(f"q{n}", picks, scenario="y & z", options=options, question=f"What is in box {n}?")
    for n in range(3):
        put(f"sibling{n}", [n, n, n] if n else [0, 1, 2], start=n, answer=n, set="s")
    put(AWKWARD, [0, 0, 0], lines=["Pass me a kettle."])
    cast(workspace, put("unfit", question="Who?"), fits=False)
    put("gone", [0, 0, 0])
    workspace.items.set_withdrawn("gone", "blurred")
    workspace.items.drop("key", Drop("step", "source", "too-long", "it rambles", "A long draft"))
    runs = [run("strong", wrong={"q0", "q1"})]
    put("q2", scenario="y & z", question="Reworded?")
    return [*runs, run("weak", wrong={"q1", "q2", "q3", "q4"})]


def test_an_edit_leaves_out_one_item_as_compare_does(busy, written):
    board, shown = compare(busy), written()
    assert (board.items, board.changed) == (29, 1)
    assert "Changed between the runs: 1, such as q2." in board.warnings[0]
    assert board.warnings[0] in shown.text
    assert re.findall(r"items.jsonl: (\d+) items", shown.text) == ["29"]
    assert "weak 26 4 3 1 2 1" in shown.text


def test_a_trial_does_not_narrow_the_full_runs(put, run, written):
    ids = [put(f"q{n}", question=f"What is in box {n}?").id for n in range(10)]
    run("full"), run("most", only=ids[:7]), run("trial", only=ids[:2])
    assert re.findall(r"items.jsonl: (\d+) items", written().text) == ["10", "7", "2"]


def test_an_item_leads_to_its_source_question_even_when_that_is_revised(put, written):
    source = put("source", scenario=None, lines=[])
    put("built", origin=Origin(parent=source.content()))
    put("source", scenario=None, lines=[], question="What did I top up?")
    shown = written()
    assert shown.items["built"]["built_on"] == "source"
    assert shown.items["source"]["question"] == "What did I top up?"
    assert (shown.result.items, shown.result.questions) == (1, 1)
    assert "1 item out of date" in shown.text


@pytest.mark.long
def test_every_command_in_the_page_works(busy, workspace, put, written, cli, monkeypatch):
    put("source", scenario=None, lines=[], question="What was topped up?")
    built = workspace.items.find("built")
    workspace.items.put(built.model_copy(update={"id": "-" + AWKWARD}))
    workspace.items.set_withdrawn("built", "replaced")
    monkeypatch.chdir(workspace.root)
    found = re.findall(r'class="command"[^>]*>firsthand (.*?)</code>', written().html)
    commands = [shlex.split(unescape(command)) for command in dict.fromkeys(found)]
    assert ["show", "--", "-" + AWKWARD] in commands
    assert ["audit", "--repair", "repaired.jsonl"] in commands
    for words in commands:
        needs_more = words[0] in ("review", "evaluate") or words[:2] == ["annotate", "push"]
        result = cli(*words, *["--help"] * needs_more)
        assert result.code in ((0, 1) if words[0] == "audit" else (0,)), words
    assert (workspace.root / "repaired.jsonl").is_file()


@pytest.mark.slow
@pytest.mark.long
def test_each_link_opens_as_many_items_as_it_says_and_nothing_is_cut_off(busy, workspace):
    address = report(workspace, clip_mb=0).path.as_uri()
    with browser_page((address,)) as page:
        page.goto(address)
        links = page.evaluate(LINKS)
        for href, text in links:
            said = 1 if href.startswith("#items?id=") else int(re.search(r"\d+", text)[0])
            assert page.evaluate(OPENED, href) == said, (href, text)
        for sort in ("verdict=", "fault", "give-away", "outvoted", "marks=differ", "id=", "audit"):
            assert any(sort in href for href, _ in links), sort

        page.goto(address)
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 703, "height": 1000})  # A4, within its margins
        assert page.evaluate(TOO_WIDE) == []


@pytest.mark.slow
@pytest.mark.long
def test_the_address_holds_the_view(busy, workspace):
    texts = [text for _, text in FOUND + NOT_FOUND]
    for n, text in enumerate(texts):
        workspace.items.put(item(f"text{n}", scenario="w", question=text, options=["1", "2"]))
    address = report(workspace, clip_mb=0).path.as_uri()
    with browser_page((address,)) as page:
        ids = page.locator("#results [data-id] .head code")
        page.goto(address)
        page.select_option("#run", "strong")
        page.select_option("#against", "weak")
        page.reload()
        expect(ids).to_have_text(["q0", "q3", "q4"])
        expect(page.locator(".answers").first).to_have_text("strongwronga vaseweakrighta lid 0")
        expect(page.locator("#about")).to_contain_text("Left out: 1 changed between the runs.")

        page.click(".tiles >> text=1 disputed")
        expect(ids).to_have_text(["sibling0"])
        page.click("text=All 3 of its set")
        expect(page.locator(".item.set [data-id]")).to_have_count(3)
        page.go_back()
        expect(page.locator("#verdict")).to_have_value("disputed")

        page.click("text=Show all")
        page.locator("#search").press_sequentially("built")
        page.click("#results >> text=Source question")
        expect(ids).to_have_text(["source"])
        page.go_back()
        page.go_back()
        expect(page.locator("#search")).to_have_value("")

        page.fill("#search", "$home")
        expect(page.locator("#results .command")).to_have_count(1)
        assert shlex.split(page.inner_text("#results .command"))[1:] == ["show", "--", AWKWARD]
        page.select_option("#scenario", "w")
        for n, (query, _) in enumerate(FOUND + NOT_FOUND):
            page.fill("#search", query)
            expect(page.locator(f"[data-id=text{n}]")).to_have_count(int(n < len(FOUND)))
