import sqlite3

import pytest
from support.records import cast, item, vote

from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace, init


def test_the_default_is_local_even_with_a_key_set(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-set-by-chance")
    result = cli("init", tmp_path / "new")
    assert "demo-grade" in result.out
    with Workspace(tmp_path / "new") as made:
        assert made.settings.models.watcher.startswith("local:")


def test_init_leaves_an_existing_workspace_alone(workspace):
    before = (workspace.root / "firsthand.toml").read_text()
    with pytest.raises(FirsthandError, match="already a workspace"):
        init(workspace.root, provider="gemini")
    assert (workspace.root / "firsthand.toml").read_text() == before


@pytest.mark.parametrize(
    "options", [{"provider": "x"}, {"provider": "openai", "base_url": "lab:1"}]
)
def test_a_bad_init_makes_nothing(tmp_path, options):
    with pytest.raises(FirsthandError):
        init(tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("concurrency = 8", "concurency = 8", "calls.concurency: no such setting"),
        ("concurrency = 8", "concurrency = = 8", "line 1[0-9]"),
        ('writer = "local:', 'writer = "', "provider:model"),
        ("test = 1.0", "test = 0.5", "add up to 1"),
        ("test = 1.0", "held-out = 1.0", "held-out"),
    ],
)
def test_bad_settings_name_the_place(workspace, old, new, message):
    path = workspace.root / "firsthand.toml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(FirsthandError, match=f"firsthand.toml.*{message}"):
        Workspace(workspace.root)


def test_a_key_pasted_into_the_settings_is_not_echoed(workspace):
    with pytest.raises(FirsthandError) as raised:
        workspace.set("model", "openai:m", "api_key_env", value="sk-secret-123")
    assert "sk-secret" not in str(raised.value)


def test_a_newer_or_damaged_store_is_refused(workspace):
    workspace.db.run("PRAGMA user_version = 999")
    with pytest.raises(FirsthandError, match="newer firsthand"):
        Workspace(workspace.root)
    workspace.close()
    (workspace.root / "firsthand.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(FirsthandError, match="cannot be opened"):
        Workspace(workspace.root)


def test_new_content_is_a_new_revision_and_voids_votes(workspace):
    workspace.items.put(item())
    cast(workspace, item())
    assert workspace.items.put(item(task="relabelled")) == "updated"
    assert workspace.items.get("i1").revision == 1
    workspace.items.put(item(question="What did I rinse?"))
    votes = workspace.ballots.votes()
    assert workspace.items.get("i1").revision == 2
    assert (len(votes["i1", 1]), len(votes["i1", 2])) == (3, 0)
    assert workspace.items.revision("i1", 1).question == "What did I fill?"


def test_an_edit_replaces_a_vote_and_a_second_vote_does_not(workspace):
    on = item()
    ids = [option.id for option in on.options]
    for answer, annotation in zip(ids, ["first", "second", "first"], strict=False):
        workspace.ballots.append(vote(on, "ann", answer, annotation=annotation))
    assert [v.answer for v in workspace.ballots.votes()["i1", 1]] == [ids[2]]
    assert len(workspace.ballots.history()) == 3


@pytest.mark.parametrize("sql", ["DELETE FROM votes", "UPDATE votes SET annotator = 'x'"])
def test_votes_are_only_appended(workspace, sql):
    cast(workspace, item())
    with pytest.raises(sqlite3.IntegrityError, match="only appended"):
        workspace.db.run(sql)


def test_one_process_at_a_time_does_a_job(workspace):
    with (
        workspace.exclusive("construct"),
        Workspace(workspace.root) as other,
        pytest.raises(FirsthandError, match="another `construct`"),
        other.exclusive("construct"),
    ):
        pass


def test_put_new_stores_what_put_would_and_replaces_nothing(workspace):
    store = workspace.items
    store.put(item("old"))
    new = [item("a"), item("b").model_copy(update={"revision": 4})]
    again = [item("old", question="Changed?"), item("a", question="Changed?")]
    assert store.put_new([*new, *again]) == new
    assert store.all() == [item("old"), item("a"), item("b")]
    assert store.revisions("b") == [item("b")]
    assert store.put(item("b")) == "unchanged"
    with pytest.raises(FirsthandError, match=r"d: .*two options"):
        store.put_new([item("c"), item("d").model_copy(update={"options": ()})])
    assert store.ids() == ["old", "a", "b"]
