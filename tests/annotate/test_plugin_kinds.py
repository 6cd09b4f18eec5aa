"""A kind from another package, the example's `ranking`, on the people's side."""

import json
from html import unescape

import pytest
from playwright.sync_api import expect
from support.records import TEAM, cast, enrol, item, ranking_item, row
from support.studio import api, labelling, project_of, send, session_of, tasks_of

from firsthand.annotate import Login, import_votes, invite, pull, push, vouch
from firsthand.demo.simulated_annotators import simulate
from firsthand.schemas import FirsthandError
from firsthand.verify import current_items, judge, quality, status, verify

pytestmark = pytest.mark.usefixtures("example_plugins")

ODD = """Pay $5 for $video <b>"it"</b> <img src=x onerror=alert(1)> &amp;"""
STEPS = ["Fill the kettle", ODD, "Pour the water"]


def order(on, letters):
    return " ".join(on.options["ABCD".index(letter)].id for letter in letters)


def test_the_order_of_a_majority_wins_and_is_put_in_words(workspace, cli):
    cases = {"kept": ["ABC", "ABC", "CBA"], "changed": ["BAC"] * 3, "tied": ["ABC", "BAC", "CAB"]}
    for id_, orders in cases.items():
        workspace.items.put(on := ranking_item(id_, ["fill", "boil", "pour"]))
        cast(workspace, on, [order(on, letters) for letters in orders])
    assert [e.verdict.name for e in judge(workspace)] == ["accepted", "corrected", "disputed"]
    by_model = judge(workspace, "model")[1].verdict
    assert (by_model.name, by_model.by) == ("corrected", "model")
    assert current_items(workspace)[1].answer == order(on, "BAC")
    found = verify(workspace)
    assert found.disputed == ["tied"]
    assert found.overall.answer.raw_agreement.value == pytest.approx((1 / 3 + 1 + 0) / 3)
    assert (found.suspects[0].item, found.suspects[0].rival) == ("kept", "pour → boil → fill")
    assert sum(status(workspace).scenarios[on.group].values()) == 3
    assert "with the answer boil → fill → pour" in cli(workspace, "show", "changed").out


def test_an_answer_with_spaces_can_be_vouched_for(workspace):
    workspace.items.put(on := ranking_item("r1", STEPS))
    with pytest.raises(FirsthandError, match="each of the letters A, B, C once"):
        vouch(workspace, ["r1"], answer="A, A, B")
    vouch(workspace, ["r1"], answer="c, a, b")
    cast(workspace, on, [order(on, "CAB"), None, None])
    assert {p.annotator: p.missed for p in quality(workspace)} == {
        "ann": [],
        "ben": ["r1"],
        "cy": ["r1"],
    }


def test_without_the_plugin_the_other_kinds_go_on(workspace, cli, on_path, example_plugins, caplog):
    enrol(workspace)
    for on in (ranking_item("r1", STEPS), item(scenario="x")):
        workspace.items.put(on)
        cast(workspace, on)
    before = verify(workspace)
    on_path(example_plugins, installed=False)
    assert [on.id for on in current_items(workspace)] == ["i1"]
    assert "pip install firsthand-example" in caplog.text
    for words in ("verify", "verify --method model", "status", "annotate quality", "show r1"):
        done = cli(workspace, *words.split())
        assert (done.code, done.err.count("pip install firsthand-example")) == (0, 1), words
    assert all(name in done.out for name in [*TEAM, "Verdict: unknown until"])
    now = status(workspace)
    assert (now.kinds, now.votes, list(now.scenarios)) == ({"choice": 1, "ranking": 1}, 6, ["x"])
    on_path(example_plugins)
    assert verify(workspace) == before


def queue_of(pushed, name, form):
    return next(q for q in pushed.queues if (q.annotator, q.form) == (name, form))


def export(c, queue, kind, path):
    with api(c.server) as http:
        sent = http.get(f"/api/projects/{project_of(queue)}/export?exportType={kind}")
    path.write_bytes(sent.raise_for_status().content)
    return path


@pytest.mark.slow
def test_no_vote_is_lost_while_the_plugin_is_away(campaign, on_path, example_plugins, tmp_path):
    c = campaign(
        [row(scenario="x")], items=lambda clip: [ranking_item("r1", STEPS, clip=clip("a.mp4"))]
    )
    pushed = push(c.workspace)
    simulate(c.workspace, c.team[:2])
    answered, waiting = (queue_of(pushed, who.name, "ranking") for who in c.team[1:])
    tasks = tasks_of(c.server, waiting)

    on_path(example_plugins, installed=False)
    again = push(c.workspace)
    assert (again.pulled.votes, again.pulled.problems, again.recalled) == (2, [], 0)
    assert (pull(c.workspace).problems, len(invite(c.workspace, ["person 0"]))) == ([], 1)
    for kind, name in (("JSON", "full.json"), ("CSV", "flat.csv")):
        imported = import_votes(c.workspace, [export(c, answered, kind, tmp_path / name)])
        assert [problem.code for problem in imported.problems] == ["no-plug-in"]
    assert tasks_of(c.server, waiting) == tasks

    on_path(example_plugins)
    assert import_votes(c.workspace, [tmp_path / "flat.csv"]).votes == 1
    simulate(c.workspace, c.team[2:])
    pulled = pull(c.workspace)
    assert (pulled.votes, pulled.total, pulled.problems) == (3, 6, [])


def cards(page):
    return page.locator(".htx-ranker-item")


def drag_to_top(page, text):
    """With the mouse, in small steps, as the list follows the pointer."""
    card, top = cards(page).filter(has_text=text).bounding_box(), cards(page).first.bounding_box()
    x = card["x"] + 40
    page.mouse.move(x, card["y"] + card["height"] / 2)
    page.mouse.down()
    page.mouse.move(x, top["y"] + 2, steps=20)
    page.wait_for_timeout(400)
    page.mouse.up()
    page.wait_for_timeout(800)  # the card glides to its place
    expect(cards(page).first).to_contain_text(text)


@pytest.mark.slow
@pytest.mark.long
def test_steps_are_dragged_into_order_and_a_dispute_is_settled(campaign, tmp_path):
    c = campaign(items=lambda clip: [ranking_item("r1", STEPS, clip=clip("a.mp4"))])
    pushed, on = push(c.workspace), c.workspace.items.find("r1")
    assert on.answer not in json.dumps(tasks_of(c.server, c.team[0]))
    with labelling(c.server, c.team[0]) as page:
        expect(cards(page)).to_have_count(3, timeout=30_000)
        expect(page.get_by_text(ODD)).to_be_visible()
        expect(page.get_by_text(on.options[0].id)).to_be_hidden()
        assert not page.locator("img[src=x]").count()
        for text in (STEPS[1], STEPS[0], STEPS[2]):
            if text not in cards(page).first.inner_text():
                drag_to_top(page, text)
        page.get_by_text("Yes[y]").click()
        page.screenshot(path=tmp_path / "ranking.png")
        send(page)
    assert pull(c.workspace).votes == 1
    assert c.workspace.ballots.history()[0].answer == order(on, "CAB")
    for kind, name in (("CSV", "flat.csv"), ("JSON_MIN", "flat.json")):
        imported = import_votes(c.workspace, [export(c, c.team[0], kind, tmp_path / name)])
        assert (imported.problems, imported.votes, imported.edits) == ([], 0, 0)

    # Someone who finds the steps in order already drags nothing.
    with labelling(c.server, c.team[1]) as page:
        expect(cards(page)).to_have_count(3, timeout=30_000)
        page.get_by_text("No[n]").click()
        send(page)
    assert pull(c.workspace).votes == 1
    (task,) = tasks_of(c.server, c.team[1])
    shown = [unescape(card["html"]) for card in task["data"]["steps"]]
    assert [on.text_of(id_) for id_ in c.workspace.ballots.history()[1].answer.split()] == shown

    (task,) = tasks_of(c.server, queue_of(pushed, c.team[2].name, "ranking"))
    ranked = {"ranker": {"order": order(on, "BCA").split()}}
    result = [
        {"from_name": "order", "to_name": "steps", "type": "ranker", "value": ranked},
        {"from_name": "fits", "to_name": "video", "type": "choices", "value": {"choices": ["yes"]}},
    ]
    with session_of(c.server, c.team[2]) as session:
        session.post(f"/api/tasks/{task['id']}/annotations/", json={"result": result})
    link = queue_of(push(c.workspace), "builder", "ranking-adjudication").link
    with labelling(c.server, Login("builder", c.server.email, c.server.password, link)) as page:
        page.get_by_text("of 120").wait_for()
        choice = page.locator(".lsf-choice", has_text=f"{STEPS[2]} → {STEPS[0]} → {ODD}")
        choice.locator("input").click()
        assert not page.locator("img[src=x]").count()
        page.screenshot(path=tmp_path / "ranking-dispute.png")
        send(page)
    assert pull(c.workspace).rulings == 1
    ((_, _, verdict),) = judge(c.workspace)
    assert (verdict.name, verdict.answer, verdict.by) == ("corrected", order(on, "CAB"), "builder")
