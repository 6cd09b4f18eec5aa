import pytest
from playwright.sync_api import expect
from support.records import cast
from support.studio import browser_page

from firsthand.data_cards import report
from firsthand.workspace import Drop, Reply

pytestmark = pytest.mark.slow

CHIP = "A $5 <b>chip</b>"
ODD = '</script><!--<script><img src=x>{{ x }} "&amp;'
PLAY = """async (video) => {
    video.muted = true;
    await video.play();
    await new Promise((done) => video.addEventListener("ended", done));
    return [video.videoWidth, video.currentTime];
}"""


def test_the_page_searches_plays_and_shows_text_as_typed(workspace, put):
    for n in range(12):
        put(f"plain{n}", [0, 1, 2] if n == 11 else [0, 0, 0])
    put("bare", video="z.mp4")
    fields = dict.fromkeys(["question", "scenario", "source", "task"], ODD)
    odd = put(ODD, options=[CHIP, ODD], lure=1, lines=[ODD], **fields)
    cast(workspace, odd, [None, None, odd.lure], ["ann", "ben", ODD], comment=f"zebra {ODD}")
    workspace.set("name", value=ODD)
    workspace.items.drop("key", Drop("step", "subject", ODD, "", ""))
    workspace.replies.put("key", f"openai:{ODD}", Reply(text=""), None)
    address = report(workspace).path.as_uri()

    with browser_page((address, "blob:")) as page:
        faults, requests = [], []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        cards = page.locator(".item")
        expect(cards).to_have_count(10)
        page.click("#next")
        expect(cards).to_have_count(4)
        expect(cards.last).to_contain_text("No clip: the footage has not been added.")

        page.select_option("#verdict", "disputed")
        expect(cards.locator(".head code")).to_have_text(["plain11"])
        page.select_option("#scenario", ODD)
        expect(page.locator("#count")).to_have_text("0 of 14 items")
        page.locator("#suspects a").first.click()
        expect(cards.locator(".head code")).to_have_text([ODD])
        page.click("text=Show all")
        expect(cards).to_have_count(10)
        page.fill("#search", "ZEBRA $5")
        expect(cards.locator(".text")).to_have_text([CHIP, ODD])
        expect(cards.locator(".options .tag")).to_have_text(["verified answer", "draft", "lure"])
        for part in ("h1", "#funnel", "#cost", "#agreement", "#quality", ".dialogue", ".votes"):
            expect(page.locator(part)).to_contain_text(ODD)
        expect(page.locator("img")).to_have_count(0)

        assert page.locator("video").evaluate(PLAY) == [160, pytest.approx(1, abs=0.1)]
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert faults == []
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [address]
