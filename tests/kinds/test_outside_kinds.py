"""A kind from another package in files, releases and reports, and what happens without it."""

import json
import re
import shutil
import sys

import pytest
from playwright.sync_api import expect
from pydantic import ValidationError
from support.kinds import stock_with
from support.published import all_text, files_of, released_ids, rows_of
from support.records import cast, row, write_rows
from support.studio import browser_page

from firsthand.data_cards import report
from firsthand.release import check, cut_clips, diff, export, release, withdraw_recording
from firsthand.schemas import FirsthandError, Item
from firsthand.sources import add, edit, read_items, withdraw
from firsthand.sources.release_tables import read_rows
from firsthand.sources.release_tables import write_rows as write_table
from firsthand.workspace import Workspace

STEPS = ["pour the water", "fill the kettle", "stir the tea", "boil the water"]
INSTALL = "pip install firsthand-example"


def steps(id, **fields):
    asked = {"kind": "ranking", "question": f"In which order, in {id}?", "task": "tea", "end": 1}
    return row(id, **asked | {"video": "f.mp4", "options": STEPS, "answer": "B, D, A, C"} | fields)


def in_words(item):
    return [item.text_of(id_) for id_ in item.answer.split()]


@pytest.fixture
def ranked(example_plugins, workspace, footage):
    """A choice item and two ranking items. Votes accept `kept`, and reverse `fixed`."""
    stock_with(workspace, footage, ["choice"])
    added = add(workspace, [write_rows(footage / "steps.jsonl", [steps("kept"), steps("fixed")])])
    assert (added.kinds["ranking_items"], added.refused) == (2, [])
    cast(workspace, workspace.items.get("kept"))
    fixed = workspace.items.get("fixed")
    cast(workspace, fixed, [" ".join(fixed.answer.split()[::-1])] * 2 + [None])
    return workspace


def test_rows_are_read_refused_edited_and_exported(ranked, footage, tmp_path):
    order = ["fill the kettle", "boil the water", "pour the water", "stir the tea"]
    rows = [steps("texts", answer=order), steps("short", answer="B D"), steps("lured", lure="A")]
    file = read_items(write_rows(footage / "more.jsonl", rows))
    assert [in_words(item) for item in file.items] == [order]
    assert [fault.code for fault in file.malformed] == ["not-an-order", "malformed-row"]

    assert in_words(edit(ranked, "kept", options={"B": "fill the pot"}))[0] == "fill the pot"
    assert in_words(edit(ranked, "kept", answer="c>a>d>b"))[0] == "stir the tea"
    with pytest.raises(FirsthandError, match="--lure is not for ranking items"):
        edit(ranked, "kept", lure="A")
    with pytest.raises(FirsthandError, match="each step once"):
        edit(ranked, "kept", options={"E": "drink"})

    written = {
        item.id: item for item in read_items(export(ranked, tmp_path / "all.csv").path).items
    }
    assert written["kept"].content() == ranked.items.get("kept").content()
    assert in_words(written["fixed"]) == order[::-1]


def test_a_release_is_recounted_and_compared(ranked):
    folder = release(ranked, "1").path
    assert json.loads((folder / "manifest.json").read_text())["plugins"] == {
        "ranking": "firsthand-example"
    }
    card = (folder / "README.md").read_text()
    assert "1 multiple-choice item and 2 ranking items" in card
    assert "gives the order in which they happen" in card and "`firsthand-example`" in card
    released = {item.id: item for item in read_items(folder).items}
    assert released["kept"].content() == ranked.items.get("kept").content()
    assert rows_of(folder)["fixed"]["verdict"] == "corrected"

    cast(ranked, edit(ranked, "kept", answer="A B C D"))
    changes = diff(folder, release(ranked, "2").path)
    assert list(changes.details) == ["kept"]
    assert changes.details["kept"]["reanswered"].endswith(f"to '{', '.join(STEPS)}'")

    rows = read_rows(table := folder / "ranking_test.parquet")
    write_table(table, [row | {"answer": row["draft_answer"]} for row in rows])
    assert [(fault.place, fault.code) for fault in check(folder).faults] == [
        (table.name, "changed-file"),
        ("item fixed", "wrong-verdict"),
    ]


def test_neither_the_order_of_options_nor_a_withheld_row_tells_the_answer(ranked, footage):
    ranked.db.note("workspace", "identity", "fixed, so that the withheld order is")
    rows = [steps(f"listed{n}", answer="A B C D") for n in range(6)]
    add(ranked, [write_rows(footage / "listed.jsonl", rows)])
    for listed in rows:
        cast(ranked, ranked.items.get(listed["id"]))
    ranked.set("release", "withhold", value=["test"])
    made = release(ranked, "1", allow_failed_audit=True)
    answers = {rows_of(made.private)[released_ids(made)[listed["id"]]]["answer"] for listed in rows}
    assert len(answers) > 3
    assert not any(answer in all_text(made.path) for answer in answers)
    posed = read_items(made.path, allow_withheld=True)
    assert (len(posed.withheld), posed.malformed) == (9, [])

    ranked.set("release", "withhold", value=[])
    given = rows_of(release(ranked, "2", allow_failed_audit=True, reveal_withheld=True).path)
    assert len({given[listed["id"]]["answer"] for listed in rows}) > 3


def own_kind(plugin, name, **parts):
    """Installs a kind whose rules, columns and verdict are the defaults, unless given."""
    bases = {"rules": "KindRules", "columns": "KindColumns", "verdict": "VerdictRules"}
    parts = {part: f"{part.upper()} = {base}()" for part, base in bases.items()} | parts
    imports = f"from firsthand.extend import Breakdown, KindCard, {', '.join(bases.values())}\n"
    sources = {f"lab_{name}/{part}": imports + source for part, source in parts.items()}
    plugin("kinds", name, f"lab_{name}", **sources, **{f"lab_{name}/__init__": ""})


def add_own(workspace, footage, kind, answer):
    asked = {"id": "n", "kind": kind, "video": "a.mp4", "question": "Which?", "answer": answer}
    add(workspace, [write_rows(footage / "own.jsonl", [asked])])
    return workspace.items.get("n")


def test_a_kind_may_have_only_defaults_and_an_underscore(plugin, workspace, footage):
    own_kind(plugin, "open_count")
    cast(workspace, add_own(workspace, footage, "open_count", 3), ["4", "4", "3"])
    folder = release(workspace, "1").path
    assert [(item.kind, item.answer) for item in read_items(folder).items] == [("open_count", "4")]
    card = (folder / "README.md").read_text()
    (name,) = re.findall(r'records\("(.*)"\)', card)
    assert json.loads((folder / "croissant.json").read_text())["recordSet"][0]["name"] == name


def test_a_kinds_own_card_and_columns_cannot_publish_a_withheld_answer(plugin, workspace, footage):
    card = """
class Card(KindCard):
    def breakdowns(self, items):
        answers = [item.answer for item in items]
        return {"Colour": Breakdown(dict.fromkeys(answers, ""), answers)}

    def withheld_note(self, items):
        return f"The first is {items[0].answer}."

CARD = Card()
"""
    columns = """
class Columns(KindColumns):
    table_columns = {"hint": str, "why": str}

    def to_row(self, item, verdict, files):
        return {"hint": f"a colour: {item.answer}", "why": f"it is {item.answer}"}

    def withhold(self, row):
        return {"hint": "a colour"}

COLUMNS = Columns()
"""
    own_kind(plugin, "colour", card=card, columns=columns)
    cast(workspace, add_own(workspace, footage, "colour", "vermilion"))
    workspace.set("release", "withhold", value=["test"])
    made = release(workspace, "1")
    assert "| vermilion |" in (made.private / "README.md").read_text()
    assert rows_of(made.path)[released_ids(made)["n"]]["hint"] == "a colour"
    assert "vermilion" not in all_text(made.path) + json.dumps(rows_of(made.path))


@pytest.mark.parametrize(
    "part", [{"rules": "RULES = None"}, {"columns": "COLUMNS = KindColumns"}], ids=str
)
def test_a_part_of_the_wrong_type_stops_no_other_kind(part, plugin, workspace, footage):
    own_kind(plugin, "odd", **part)
    rows = [row("fine"), row("own", kind="odd")]
    added = add(workspace, [write_rows(footage / "rows.jsonl", rows)])
    assert workspace.items.ids() == ["fine"]
    assert "must be an instance of Kind" in added.refused[0].reason


def test_a_broken_card_is_imported_once_and_stops_no_report(
    plugin, workspace, footage, cli, tmp_path
):
    tries = tmp_path / "tries"
    card = f"with open({str(tries)!r}, 'a') as file:\n    file.write('x')\nimport a_lost_library"
    own_kind(plugin, "colour", card=card)
    cast(workspace, add_own(workspace, footage, "colour", "red"))
    done = cli(workspace, "report", "--clip-mb", "0")
    assert (done.code, "a_lost_library" in done.err, tries.read_text()) == (0, True, "x")
    with pytest.raises(FirsthandError, match=r"Not released.*a_lost_library"):
        release(workspace, "1")


@pytest.mark.slow
def test_the_report_draws_it(ranked):
    address = report(ranked, clip_mb=0).path.as_uri()
    with browser_page((address, "blob:")) as page:
        page.goto(address)
        page.select_option("#kind", "choice")
        expect(page.locator(".item code")).to_have_text(["pick"])
        page.select_option("#kind", "ranking")
        fixed = page.locator(".item", has_text="fixed")
        expect(fixed.locator(".text")).to_have_text([*STEPS, "B D A C", "C A D B"])
        expect(fixed.locator(".votes b")).to_have_text(["C A D B", "C A D B", "B D A C"])


def test_a_workspace_opens_without_the_plug_in_and_loses_nothing(
    ranked, example_plugins, on_path, cli, footage, tmp_path
):
    add(ranked, [write_rows(tmp_path / "late.jsonl", [steps("waiting", video="e.mp4")])])
    before = release(ranked, "1").path.rename(tmp_path / "before")
    on_path(example_plugins, installed=False)

    working = [
        ["status"],
        ["show"],
        ["show", "fixed"],
        ["verify"],
        ["audit"],
        ["add", footage / "e.mp4"],
        ["report", "--clip-mb", "0"],
        ["backup", tmp_path / "copy"],
    ]
    for command in working:
        done = cli(ranked, *command)
        assert (done.code, INSTALL in done.err) == (0, True), (command, done.err)
    assert cli(ranked, "status", "--json").json["kinds"] == {"choice": 1, "ranking": 3}
    assert "fill the kettle" in cli(ranked, "show", "fixed").out
    assert "3 of a kind whose plug-in is missing" in (ranked.root / "report.html").read_text()

    refused = [
        ["release", "1"],
        ["export", tmp_path / "all.jsonl"],
        ["edit", "kept", "--question", "Well?"],
    ]
    for command in refused:
        done = cli(ranked, *command, "--json")
        assert (done.code, INSTALL in done.out) == (2, True), (command, done.out)
    assert not (tmp_path / "all.jsonl").exists()

    on_path(example_plugins)
    with Workspace(tmp_path / "copy") as copy:
        assert copy.items.all() == ranked.items.all()
    assert files_of(release(ranked, "1").path) == files_of(before)


def test_other_kinds_are_released_once_its_items_are_withdrawn(ranked, example_plugins, on_path):
    release(ranked, "1")
    on_path(example_plugins, installed=False)
    withdraw(ranked, ["kept", "fixed"])
    made = release(ranked, "2")
    assert made.kinds == {"choice": 1}
    assert made.changes.removed == ["fixed", "kept"]
    assert report(ranked, clip_mb=0).items == 1


def test_answers_that_an_earlier_version_gave_are_reported_without_its_plug_in(
    ranked, example_plugins, on_path
):
    release(ranked, "1")
    on_path(example_plugins, installed=False)
    withdraw(ranked, ["kept", "fixed"])
    ranked.set("release", "withhold", value=["test"])
    assert "Version 1 gives 1 of the withheld answers" in " ".join(release(ranked, "2").warnings)


def test_a_new_item_must_be_of_an_installed_kind(ranked, example_plugins, on_path):
    kept = ranked.items.get("kept")
    with pytest.raises(ValidationError, match=r"'bogus' is not installed; give one of .*ranking"):
        Item(**dict(kept) | {"kind": "bogus"})
    on_path(example_plugins, installed=False)
    with pytest.raises(ValidationError, match="'ranking' is not installed"):
        Item.model_validate_json(kept.model_dump_json())
    assert ranked.items.get("kept") == kept


def test_a_release_opens_without_the_plug_in(ranked, example_plugins, on_path, cli, footage):
    folder = release(ranked, "1").path
    on_path(example_plugins, installed=False)

    checked = cli("check", folder, "--json")
    ((code, detail),) = [(fault["code"], fault["detail"]) for fault in checked.json["faults"]]
    assert (checked.code, code, INSTALL in detail) == (1, "missing-plugin", True)
    assert checked.json["next"].startswith("install")
    file = read_items(folder)
    assert [item.id for item in file.items] == ["pick"]
    assert [INSTALL in row.detail for row in file.malformed] == [True, True]
    with pytest.raises(FirsthandError, match=INSTALL):
        diff(folder, folder)
    assert cut_clips(folder, footage).cut == 2
    assert [held.items for held in withdraw_recording(ranked, "f.mp4").versions] == [2]


def test_a_manifest_cannot_put_a_command_into_the_remedy(ranked, cli):
    manifest = release(ranked, "1").path / "manifest.json"
    manifest.write_text(manifest.read_text().replace("firsthand-example", "x; echo hello"))
    done = cli("check", manifest.parent)
    assert (done.code, "damaged" in done.err, "hello" in done.err) == (2, True, False)


def test_a_broken_plug_in_stops_only_its_own_items(
    ranked, example_plugins, on_path, cli, footage, tmp_path, monkeypatch
):
    broken = shutil.copytree(example_plugins, tmp_path / "broken")
    (broken / "firsthand_example/ranking/rules.py").write_text("import a_lost_library\n")
    for name in [name for name in sys.modules if name.startswith("firsthand_example")]:
        monkeypatch.delitem(sys.modules, name)
    on_path(example_plugins, installed=False)
    on_path(broken)
    try:
        status = cli(ranked, "status")
        assert status.code == 0
        assert "a_lost_library" in status.err and "firsthand-example" in status.err
        added = add(ranked, [write_rows(footage / "more.jsonl", [row("new"), steps("more")])])
        assert (added.added, "a_lost_library" in added.refused[0].reason) == (1, True)
        with pytest.raises(FirsthandError, match=r"Not released.*a_lost_library"):
            release(ranked, "1")
    finally:
        for name in [name for name in sys.modules if name.startswith("firsthand_example")]:
            del sys.modules[name]


def test_a_file_is_recognised_by_a_kinds_own_columns(plugin, tmp_path):
    columns = """
from firsthand.extend import KindColumns

class Tallies(KindColumns):
    file_columns = recognised_by = ("tally",)
    required = ("id", "video", "tally")

    def read(self, fields, options):
        return {"question": "How many?", "answer": str(fields["tally"])}

COLUMNS = Tallies()
"""
    rules = "from firsthand.extend import KindRules\nRULES = KindRules()\n"
    sources = {"tallies/__init__": "", "tallies/rules": rules, "tallies/columns": columns}
    plugin("kinds", "tally", "tallies", **sources)
    (path := tmp_path / "own.csv").write_text("id,video,tally\nn,a.mp4,3\n")
    (item,) = read_items(path).items
    assert (item.kind, item.answer, item.extra) == ("tally", "3", {})
