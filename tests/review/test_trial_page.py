"""The trials' page: what it is sent, and picking by keyboard in a real browser."""

import pytest
from playwright.sync_api import expect
from support.reviewing import reviewing
from support.studio import browser_page
from support.trials import TERSE, ask, two_trials

from firsthand.construct import list_trials, trial_items
from firsthand.review import compare_trials, next_pair, pick_draft
from firsthand.review.server import ReviewServer

TRIALS = {"a": "plain", "b": "terse"}


@pytest.fixture
def tried(hosted, service, footage):
    ask(workspace := hosted(), footage, "abcdef")
    two_trials(workspace, service)
    return workspace


def test_nothing_but_the_drafts_tells_the_sides_apart(tried):
    with reviewing(tried) as tab:
        sent = tab.get("api/trials", params=TRIALS)
        hashes = [trial.hashes["contradictory"] for trial in list_trials(tried)]
        for secret in (*hashes, TERSE, tried.db.identity(), trial_items(tried, "plain")[0].id):
            assert secret not in sent.text + tab.get("trials").text
        pair = sent.json()["pair"]
        (left,), (right,) = pair["left"], pair["right"]
        assert {key for key in left if left[key] != right[key]} == {"id", "dialogue"}

        step = TRIALS | {"do": "left", "pair": pair["key"], "seen": 0}
        assert set(tab.post("api/trials", json=step).json()) == set(sent.json())
        stale = tab.post("api/trials", json=step | {"do": "undo"})
        assert (stale.status_code, stale.json()["picked"]) == (409, 1)
        assert tab.get("api/trials", params={"a": "plain", "b": "gone"}).status_code == 400
        for recording in tried.footage.all():
            tried.footage.set_withdrawn(recording, "consent")
        assert tab.get(left["clip"]).status_code == 404
        assert tab.get("api/trials", params=TRIALS).json()["pairs"] == 0


@pytest.mark.long
def test_picking_by_keyboard_across_a_restart(tried):
    def press(key, picked):
        page.keyboard.press(key)
        expect(page.locator("#progress")).to_have_text(f"Picked {picked} of 6")

    def terse():
        wordy_left = "<b>outside</b>" in page.locator("#pair > section").first.inner_text()
        return "ArrowRight" if wordy_left else "ArrowLeft"

    with browser_page("http://127.0.0.1") as page:
        with ReviewServer(tried, port=0) as server:
            page.goto(server.url + "trials")
            expect(page.locator("#pair .differs")).to_have_count(2)
            assert page.request.get(page.locator("video").first.evaluate("v => v.src")).ok
            press("b", 1)
            press("u", 0)
            press("t", 1)
            press(terse(), 2)
            pick_draft(tried, "plain", "terse", next_pair(tried, "plain", "terse").pair.key, "tie")
            press(terse(), 3)
            expect(page.locator("#problem")).to_contain_text("changed elsewhere")
        with ReviewServer(tried, port=0) as server:
            page.goto(server.url + "trials")
            expect(page.locator("#progress")).to_have_text("Picked 3 of 6")
            for picked in (4, 5, 6):
                press(terse(), picked)
            expect(page.locator("#result")).to_contain_text("“terse” won 4 of the 4")
            expect(page.locator("#result ins").last).to_have_text(f"+{TERSE}")
    result = compare_trials(tried, "plain", "terse")
    assert (result.ties, result.both_bad, result.trials[1].wins) == (2, 0, 4)
