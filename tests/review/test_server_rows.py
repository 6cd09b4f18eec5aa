"""Listing and acting over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.records import cast, decision_item, episode_item, item, open_item
from support.reviewing import Tab, reviewing

from firsthand.verify import judge

TALK = {"scenario": "x", "lines": ["Nice day."]}


def put(workspace, *items):
    with workspace.db.transaction():
        for own in items:
            workspace.items.put(own)


def sibling(id_, answer, name="s"):
    return item(id_, ["a jug", "a pan"], answer, set=name, **TALK)


@pytest.fixture
def tab(workspace):
    with reviewing(workspace) as opened:
        yield opened


def test_a_set_is_one_row_that_stays_where_it_is(workspace, tab):
    put(workspace, sibling("a", 0), item("b", **TALK))
    assert tab.ids() == [["a"], ["b"]]
    first = tab.page(limit=1)
    namesake = item("d", ["a cup", "a mug"], set="s", **TALK)
    put(workspace, sibling("c", 1), namesake)
    assert tab.ids() == [["a", "c"], ["d"], ["b"]]
    assert tab.ids(after=first["next"]) == [["b"]]
    assert tab.ids(id="c") == [["a", "c"]]
    tab.act("keep", "c").raise_for_status()
    assert tab.ids(state="kept") == [["a", "c"]]


def test_paging_neither_skips_nor_repeats_while_rows_leave_and_arrive(workspace, tab):
    put(workspace, *(item(f"i{n}", **TALK) for n in range(7)))
    met, cursor = [], ""
    while rows := (page := tab.page(state="unreviewed", limit=3, after=cursor))["rows"]:
        met += [row["key"] for row in rows]
        tab.act("drop" if len(met) % 2 else "keep", *rows[0]["items"]).raise_for_status()
        if len(met) < 7:
            put(workspace, item(f"new{len(met)}", **TALK))
        cursor = page["next"]
    assert met == workspace.items.ids()
    assert (page["next"], page["more"]) == (cursor, False)


def test_filters_and_counts(workspace, tab):
    put(workspace, item("asked"))
    assert tab.ids() == [["asked"]]
    put(workspace, item("c", source="lab", **TALK), open_item(), decision_item(), episode_item())
    assert tab.ids() == [["c"], ["s1"], ["d1"], ["e1"]]
    assert tab.ids(questions=1, kind="choice") == [["asked"], ["c"]]
    assert tab.ids(source="lab") == tab.ids(scenario="x") == [["c"]]
    assert tab.ids(recipe="sound") == tab.ids(out_of_date=1) == tab.ids(id="nobody") == []
    tab.act("drop", "s1", reason="too easy").raise_for_status()
    assert tab.ids(state="dropped") == tab.ids(verdict="withdrawn") == [["s1"]]
    assert tab.item("s1")["reason"] == "too easy"
    counts = tab.get("api/counts", params={"state": "unreviewed", "source": "own"}).json()
    assert (counts["total"], counts["state"]) == (2, {"unreviewed": 2, "dropped": 1})
    assert counts["source"] == {"lab": 1, "own": 3}
    tab.act("keep", "d1").raise_for_status()
    put(workspace, sibling("a", 0), sibling("b", 1))
    tab.act("keep", "a").raise_for_status()
    for state, wanted in {"": (6, 5), "unreviewed": (3, 3), "kept": (2, 2)}.items():
        counts = tab.get("api/counts", params={"state": state}).json()
        assert (counts["total"], counts["rows"]) == wanted
        assert counts["rows"] == len(tab.ids(state=state))

    put(workspace, item("c", source="moved", **TALK))  # which leaves no revision
    assert tab.ids(source="moved") == [["c"]]
    workspace.edits.keep("c", "")
    workspace.edits.withdraw_draft("c", "its narration changed")
    assert tab.ids(out_of_date=1) == [["c"]]
    assert tab.item("c")["out_of_date"] == "its narration changed"


@pytest.mark.parametrize("method", ["majority", "model"])
def test_the_verdicts_are_those_of_verify(workspace, tab, method):
    workspace.set("annotate", "method", value=method)
    picks = [(0, 0, 0), (0, 0, 1), (1, 1, 0), (0, 1, 2), (0,), (), (0, 0, 0), (1, 1, 1)]
    for number, picked in enumerate(picks):
        put(workspace, own := item(f"i{number}", **TALK))
        tab.get("api/counts?verdict=pending")  # which is remembered, until the votes come
        cast(workspace, own, [own.options[n].id for n in picked])
    wanted = {entry.item.id: entry.verdict.name for entry in judge(workspace)}
    assert len(set(wanted.values())) >= 3
    assert tab.get("api/counts?verdict=pending").json()["total"] == 2
    for name in set(wanted.values()):
        found = [row["items"][0] for row in tab.page(verdict=name)["rows"]]
        assert {own["id"]: own["verdict"] for own in found} == {
            id_: name for id_ in wanted if wanted[id_] == name
        }


def test_search_ignores_case_accents_and_curly_quotes_and_finds_only_words(workspace, tab):
    put(
        workspace,
        item("a", question="Isn\u2019t the CAFÉ \u201cshut\u201d?", **TALK),
        item("b", scenario="x", lines=['Say "shut" at 100% or C:\\temp.']),
        episode_item(),
    )
    assert tab.ids(q="cafe isn't") == [["a"]]
    assert tab.ids(q='"SHÜT"') == [["a"], ["b"]]
    assert tab.ids(q="100% c:\\temp") == tab.ids(q="%") == [["b"]]
    assert tab.ids(q="boil") == [["e1"]]
    assert tab.ids(q="speaker") == tab.ids(q=item().answer) == []


def test_ids_and_text_stay_as_they_are(workspace, tab):
    ids = ["../../x", "a/b.c", "a b?c=d&e#f", "قطعة", "%2e", "1' OR '1"]
    text = "</script><b>{{ 7 * 7 }}</b>?"
    put(workspace, *(item(id_, question=text, **TALK) for id_ in ids))
    for id_ in ids:
        (row,) = tab.act("keep", id_).json()["rows"]
        assert [(own["id"], own["question"]) for own in row["items"]] == [(id_, text)]
        assert "moved or changed" in tab.get(row["items"][0]["clip"]).json()["error"]


def test_each_kind_takes_back_the_fields_that_it_gives(workspace, tab):
    put(workspace, item("c", lure=1, **TALK), open_item(), decision_item(), episode_item())
    for before in workspace.items.all():
        fields = tab.item(before.id)["fields"]
        if turns := fields.pop("turns", None):
            fields |= turns[0] | {"in_turn": 1}
        reply = tab.act("edit", before.id, changes=fields | {"question": "Which one now?"})
        assert reply.status_code == 200, reply.text
        assert workspace.items.find(before.id).question == "Which one now?"
        tab.act("edit", before.id, changes=fields).raise_for_status()
        assert workspace.items.find(before.id).content() == before.content()


def test_two_tabs_cannot_overwrite_each_other(workspace, tab):
    put(workspace, item("a", **TALK))
    seen, version = tab.item("a"), tab.get("api/version").json()
    assert tab.get("api/version").json() == version

    def edit(number):
        with Tab(tab.base_url) as own:
            return own.act("edit", seen, changes={"question": f"What is number {number}?"})

    with ThreadPoolExecutor() as pool:
        won, *lost = sorted(pool.map(edit, range(4)), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in (won, *lost)] == [200, 409, 409, 409]
    for reply in (*lost, tab.act("keep", seen), tab.act("drop", seen)):
        assert reply.json()["conflict"]
        assert "revision 2" in reply.json()["error"]
        assert reply.json()["rows"] == won.json()["rows"]
    assert len(workspace.items.revisions("a")) == 2
    assert tab.get("api/version").json() != version


def test_voiding_votes_needs_confirming_and_undo_brings_them_back(workspace, tab):
    put(workspace, first := sibling("a", 0), sibling("b", 1))
    cast(workspace, first)
    change = {"question": "What did I empty?"}
    asked = tab.act("edit", "b", changes=change)
    assert (asked.status_code, len(asked.json()["consequences"])) == (409, 1)
    assert tab.item("a")["verdict"] == "accepted"
    done = tab.act("edit", "b", changes=change, confirm=True).json()
    assert [own["verdict"] for own in done["rows"][0]["items"]] == ["pending", "pending"]
    (row,) = tab.post("api/undo", json={"action": done["action"]}).json()["rows"]
    assert [own["verdict"] for own in row["items"]] == ["accepted", "pending"]
