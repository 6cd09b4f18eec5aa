import pytest
from playwright.sync_api import expect
from support.records import row
from support.studio import labelling

from firsthand.annotate import pull, push

pytestmark = pytest.mark.slow

CHIP = "A $5 <b>chip</b>"
LINE = "It cost $question & <img src=x onerror=alert(1)> more, " + "and then some more " * 5
VIDEO = "document.querySelector('video')"


def test_an_annotator_logs_in_plays_answers_and_the_vote_is_pulled(campaign, tmp_path):
    talk = [{"speaker": "<i>Ann</i>", "text": LINE}] * 5
    options = ["A card", CHIP, "A die", "A coin"]
    fields = {"question": "What is $video <u>on</u> it?", "scenario": "on-topic", "dialogue": talk}
    c = campaign([row(options=options, **fields)])
    push(c.workspace)
    with labelling(c.server, c.team[0], by_form=True) as page:
        for typed in (CHIP, fields["question"], f"<i>Ann</i>: {LINE}".strip()):
            expect(page.get_by_text(typed).first).to_be_visible()
        scenario = page.get_by_text("On-topic: the dialogue")
        expect(scenario).to_be_hidden()

        page.wait_for_function(f"{VIDEO}?.readyState == 4 && {VIDEO}.videoWidth == 160")
        page.get_by_text("of 120").wait_for()
        page.wait_for_function(f"{VIDEO}.currentTime > 0.5")
        assert page.evaluate(f"{VIDEO}.webkitAudioDecodedByteCount") > 0

        page.get_by_text(CHIP).click()
        expect(scenario).to_be_visible()
        page.get_by_text("Yes[y]").click()
        comment = page.get_by_placeholder("Comment (optional)")
        comment.fill("Clear, 1 = 1")
        page.screenshot(path=tmp_path / "form.png")
        submit = page.get_by_role("button", name="submit").first
        for part in (comment, page.get_by_text("and then some more").last):
            box = part.bounding_box()
            assert box["y"] + box["height"] < submit.bounding_box()["y"], "not on one screen"
        with page.expect_response(lambda r: "/annotations" in r.url and r.status == 201):
            submit.click()

    assert pull(c.workspace).votes == 1
    (vote,), (item,) = c.workspace.ballots.history(), c.workspace.items.all()
    assert (item.text_of(vote.answer), vote.fits, vote.comment) == (CHIP, True, "Clear, 1 = 1")
    assert (vote.annotator, vote.cast_by) == (c.team[0].name, "person")
