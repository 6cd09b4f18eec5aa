"""Three annotators and an adjudicator finish a round of all four kinds, each from one link.

They use only the keyboard, in Chromium at 1366x768, over HTTPS through nginx. They change answers
and skip tasks, and the server is restarted under one of them.
"""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest
from playwright.sync_api import expect
from support.keyboard import Typist
from support.proxy import free_port, nginx
from support.records import decision_item, episode_item, item, open_item
from support.studio import browser_page

from firsthand.annotate import baseline, invite, pull, push, serve
from firsthand.schemas import Clip
from firsthand.sources import add
from firsthand.verify import judge
from firsthand.workspace.ballots import current_acts

pytestmark = [pytest.mark.slow, pytest.mark.long]

ODD = "2 cups, not 1 (y/n) & <b>$5</b>"


class Entry(NamedTuple):
    """What a person means to say. `answer` is an option's text for a choice item. `turns` has
    each turn's correction, which is empty if the turn is right."""

    answer: str
    fits: bool = True
    typed: str = ""
    comment: str = ""
    time: float | None = None
    turns: tuple[str, ...] = ()


KETTLE, RIGHT = Entry("a kettle"), Entry("right")
MEANT = {
    "ann": {
        "agreed": KETTLE,
        "tied": Entry("a jug", comment="Hard to see, 1 or 2?"),
        "knocks": Entry("wrong", typed=ODD),
        "who": RIGHT,
        "moment": Entry("speak", time=0.1),
        "tea": Entry("wrong", turns=("Fill 1 pot.", "")),
    },
    "ben": {
        "agreed": KETTLE,
        "tied": Entry("none", fits=False, typed=ODD),
        "knocks": RIGHT,
        "who": RIGHT,
        "moment": Entry("speak", time=3.0),
        "tea": Entry("right", turns=("", "")),
    },
    "cy": {
        "tied": Entry("a pan"),
        "knocks": Entry("wrong", typed="Twice."),
        "who": Entry("right", comment="Clear."),
        "moment": Entry("quiet"),
        "tea": Entry("wrong", turns=("Say no more.", "Wait.")),
    },
    "dee": {"agreed": KETTLE},  # which cy skips
}


def go_to(seconds):
    whole, frames = divmod(round(seconds * 30), 30)
    return [*["Shift+ArrowLeft"] * 5, *["Shift+ArrowRight"] * whole, *["ArrowRight"] * frames]


def number_of(data, text):
    return str(1 + [text in option["html"] for option in data["options"]].index(True))


def fill_in(typist, data, entry):
    """All but the last key, which says whether the item fits and sends the answer."""

    def correct(text):
        typist.press("Control+a")
        typist.type(text)
        typist.press("Enter")

    if entry.turns:
        for correction in entry.turns:
            typist.press("2" if correction else "1")
            if correction:
                correct(correction)
    elif entry.answer in ("speak", "quiet"):
        typist.press(*(["2"] if entry.time is None else [*go_to(entry.time), "m"]), "d")
    elif entry.answer in ("right", "wrong"):
        typist.press("1" if entry.answer == "right" else "2")
    else:
        typist.press(number_of(data, "None of" if entry.answer == "none" else entry.answer))
    if entry.typed:
        correct(entry.typed)
    if entry.comment:
        typist.press("c")
        correct(entry.comment)
    return "y" if entry.fits else "n"


def as_stored(workspace, vote):
    on = workspace.items.revision(vote.item, vote.revision)
    answer = next((option.text for option in on.options if option.id == vote.answer), vote.answer)
    turns = tuple(turn.typed for turn in vote.turns)
    assert [turn.right for turn in vote.turns] == [not typed for typed in turns]
    return Entry(answer, vote.fits, vote.typed, vote.comment, vote.time, turns)


class Round:
    def __init__(self, workspace, address, port, stack, pictures):
        self.workspace, self.address, self._port = workspace, address, port
        self._running, self._pictures, self.logs = stack.enter_context(ExitStack()), pictures, ""
        self.start()

    def start(self):
        self._server = self._running.enter_context(serve(self.workspace, self._port))

    def stop(self):
        self._running.close()
        self.logs += self._server.log.read_text()

    @contextmanager
    def opened(self, login, heading):
        with browser_page(self.address, ignore_https_errors=True) as page:
            page.goto(login.link)
            typist = Typist(page)
            expect(page.locator("h1")).to_have_text(heading, timeout=30_000)
            try:
                yield typist
            finally:
                page.screenshot(path=self._pictures / f"{login.name}-last.png")

    def tasks(self, typist):
        """From the person's page, each task's assignment and data, until that page comes back."""
        typist.leave_by("Enter")
        while data := typist.next_task():
            a = next(a for a in self.workspace.ballots.assignments() if a.key == data["key"])
            typist.page.screenshot(path=self._pictures / f"{a.annotator}-{a.item}.png")
            yield a, data

    def reopen(self, typist, question):
        """From the person's page, an earlier answer."""
        typist.leave_by("c")
        for _ in range(typist.page.locator("a.answer").count()):
            if question not in typist.page.locator("a:focus").inner_text():
                typist.press("ArrowDown")
        typist.leave_by("Enter")
        return typist.next_task()


@pytest.fixture
def round_(workspace, footage, tmp_path):
    add(workspace, [footage / "a.mp4"])
    (recording,) = workspace.footage.all()
    clip = Clip(video="a.mp4", recording=recording, end=4)
    for made in (
        item("agreed", clip=clip, scenario="x", lines=["Tea?", "Yes, please."]),
        item("tied", clip=clip, scenario="x", question="What did I empty?"),
        open_item("knocks", clip=clip),
        open_item("who", clip=clip, question="Who knocks?", answer="A neighbour."),
        decision_item("moment", clip=clip),
        episode_item("tea", clip=clip),
    ):
        workspace.items.put(made)
    port = free_port()
    with nginx(tmp_path / "proxy", port) as address, ExitStack() as stack:
        workspace.set("annotate", "public_url", value=address)
        yield Round(workspace, address, port, stack, tmp_path)


def ann_changes_two_answers_that_were_pulled(round_, login):
    meant = MEANT["ann"]
    at_first = meant | {"tied": KETTLE, "moment": Entry("speak", time=2.0)}
    with round_.opened(login, "6 tasks left") as typist:
        for done, (a, data) in enumerate(round_.tasks(typist)):
            expect(typist.page.get_by_text(f"{done} of 6 finished")).to_be_visible(timeout=30_000)
            typist.finish(fill_in(typist, data, at_first[a.item]))
        assert typist.heading() == "Nothing is left for now"
        assert pull(round_.workspace).votes == 6
        for id_, question in (("tied", "empty"), ("moment", "speak up")):
            typist.finish(fill_in(typist, round_.reopen(typist, question), meant[id_]))
            typist.page.get_by_text("Your change is saved").wait_for()


def ben_works_through_a_restart(round_, login):
    with round_.opened(login, "6 tasks left") as typist:
        for a, data in round_.tasks(typist):
            last_key = fill_in(typist, data, MEANT["ben"][a.item])
            if a.item == "tied":
                round_.stop()
                typist.press(last_key)
                typist.page.get_by_text("the server is not answering").wait_for()
                round_.start()
            typist.finish(last_key)
        assert typist.heading() == "Nothing is left for now"


def cy_skips_two_and_takes_one_up_again(round_, login):
    meant = MEANT["cy"]
    with round_.opened(login, "6 tasks left") as typist:
        for a, data in round_.tasks(typist):
            if a.item in ("agreed", "knocks"):
                typist.finish("s", "Enter")
            elif a.item == "moment":  # she leaves it half done, and comes back
                typist.press("2")
                typist.leave_by("Alt+h")
                assert typist.heading() == "2 tasks left"
                typist.leave_by("Enter")
                typist.next_task()
                typist.finish("d", "y")
            else:
                typist.finish(fill_in(typist, data, meant[a.item]))
        assert pull(round_.workspace).skips == 2
        data = round_.reopen(typist, "How many")
        typist.press("Enter")
        expect(typist.page.get_by_test_id("bottombar-submit-button")).to_be_visible(timeout=30_000)
        typist.next_task()
        typist.finish(fill_in(typist, data, meant["knocks"]))
        assert typist.heading() == "Nothing is left for now"


def dee_votes_rules_and_answers_blind(round_, login):
    with round_.opened(login, "6 tasks left") as typist:
        for a, data in round_.tasks(typist):
            if a.purpose == "vote":
                typist.finish(fill_in(typist, data, MEANT["dee"][a.item]))
            elif a.purpose == "baseline":
                typist.type(ODD)
                typist.finish("Enter")
            elif a.item == "tied":
                typist.finish("x", "Enter")
            elif a.item == "moment":
                typist.finish(*go_to(1.5), "m", "d", "Enter")
            else:
                typist.finish("1", "Enter")
        pull(round_.workspace)
        data = round_.reopen(typist, "empty")
        typist.finish(number_of(data, "a kettle"), "Enter")
        typist.page.get_by_text("Your change is saved").wait_for()
        assert pull(round_.workspace).problems == []
        typist.page.reload()
        assert typist.heading() == "All done"


def test_every_stored_vote_is_what_was_entered(round_, tmp_path):
    workspace = round_.workspace
    ann, ben, cy = invite(workspace, ["ann", "ben", "cy"])
    push(workspace)
    ann_changes_two_answers_that_were_pulled(round_, ann)
    ben_works_through_a_restart(round_, ben)
    cy_skips_two_and_takes_one_up_again(round_, cy)
    (dee,) = invite(workspace, ["dee"])
    assert push(workspace).pulled.problems == []
    assert baseline(workspace).tasks == 1
    dee_votes_rules_and_answers_blind(round_, dee)

    stored = {name: {} for name in MEANT}
    for vote in (vote for votes in workspace.ballots.votes().values() for vote in votes):
        stored[vote.annotator][vote.item] = as_stored(workspace, vote)
    assert stored == MEANT
    assert [(v.annotator, v.typed) for v in workspace.ballots.baseline()] == [("dee", ODD)]
    rulings = current_acts(workspace.ballots.ruling_history())
    assert {r.item: (r.annotator, r.answer, r.time) for r in rulings} == {
        "tied": ("dee", workspace.items.find("tied").answer, None),
        "knocks": ("dee", "right", None),
        "moment": ("dee", "speak", 1.5),
        "tea": ("dee", "right", None),
    }
    assert [entry.verdict.name for entry in judge(workspace)] == ["accepted"] * 6

    round_.stop()
    logs = round_.logs + (tmp_path / "proxy" / "access.log").read_text()
    assert "/firsthand/sign-in" in logs
    assert not [login.name for login in (ann, ben, cy, dee) if login.link.split("#")[1] in logs]
