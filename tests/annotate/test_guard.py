"""On our own server an annotator reaches their own work, and nothing else."""

import shutil
from pathlib import Path

import pytest
from support.records import row
from support.studio import api, project_of, result, session_of, submit, tasks_of
from support.trespass import ROUTES, ROWS, client, internals, try_everything

from firsthand.annotate import environment, import_votes, pull, push, serve
from firsthand.annotate.roster import write_roster
from firsthand.schemas import FirsthandError

pytestmark = pytest.mark.slow
_found = {}


@pytest.fixture
def four(campaign):
    """A team of four, with the server's routes and each credential of the first."""
    c = campaign(ROWS, people=4)
    if c.server not in _found:
        _found[c.server] = internals(c.workspace, c.server, c.team[0])
    c.routes, c.ways = _found[c.server]
    return c


def test_every_route_is_classified(four):
    lines = Path(__file__).with_name("builder_routes.txt").read_text().splitlines()
    refused = {line for line in lines if not line.startswith("#")}
    ours = {name for name in four.routes.values() if name.startswith("firsthand:")}
    assert ours == ROUTES.PAGES_FOR_ANYONE ^ ROUTES.PAGES_FOR_MEMBERS
    theirs = [r for r, name in four.routes.items() if not name.startswith(("firsthand:", "admin:"))]
    assert sorted(theirs) == sorted([*ROUTES.OPEN, *ROUTES.OWN_WORK, *refused])


@pytest.mark.parametrize("thorough", [False, pytest.param(True, marks=pytest.mark.long)])
def test_no_route_reads_or_changes_the_work_of_another(four, thorough):
    c = four
    own, sent = try_everything(c.workspace, c.server, c.team, c.routes, c.ways, thorough)
    print(f"{sent} requests to {len(c.routes)} routes")
    with session_of(c.server, c.team[0]) as session:
        answer, action = f"/api/annotations/{own['annotation']}", "/api/dm/actions?id=delete_tasks"
        for refused in (
            session.delete(answer),
            session.post(f"{answer}/convert-to-draft"),
            session.post(f"{action}&project={own['project']}"),
            session.patch(f"/api/tasks/{own['task']}", json={"data": {}}),
            session.patch(f"/api/projects/{own['project']}", json={"title": "another's"}),
            session.patch(answer, json={"import_id": 7}),
        ):
            assert refused.status_code == 403, refused.request
        assert [user["id"] for user in session.get("/api/users").json()] == [own["user"]]
    pulled = pull(c.workspace)
    assert (pulled.votes, pulled.skips, pulled.problems) == (2, 2, [])


def test_a_token_is_judged_as_its_owner_whoever_has_the_cookie(four):
    c = four
    push(c.workspace)
    with session_of(c.server, c.team[1]) as session:
        for way in ("token", "jwt", "key"):
            asked = (f"/api/projects/{project_of(login)}" for login in c.team[:2])
            assert [session.get(p, headers=c.ways[way]).status_code for p in asked] == [200, 403]


@pytest.mark.parametrize("command", ["leave", pytest.param("exclude", marks=pytest.mark.long)])
def test_a_login_ends_at_once_and_can_be_restored(four, cli, command):
    c, login = four, four.team[0]
    push(c.workspace)
    task = tasks_of(c.server, login)[0]
    with session_of(c.server, login) as session:
        submit(session, task, answer=task["data"]["options"][0]["value"], fits="yes")

    def statuses():
        found = set()
        for headers in c.ways.values():
            with client(c.server, headers) as http:
                found |= {http.get(f"/api/tasks/{task['id']}").status_code}
                found |= {http.get(task["data"]["video"]).status_code}
        return found

    assert "login has ended" in cli(c.workspace, "annotate", command, login.name).out
    assert statuses() == {401}
    with session_of(c.server, login) as session:
        assert "Your login has ended" in session.get("/", headers={"Accept": "text/html"}).text
    pull(c.workspace)
    assert len(c.workspace.ballots.history()) == 1
    cli(c.workspace, "annotate", "admit", login.name)
    assert (statuses(), pull(c.workspace).total) == ({200}, 1)


def test_only_a_vote_cast_under_the_guard_and_pulled_is_recorded_as_such(campaign, tmp_path):
    c = campaign([row()])
    push(c.workspace)
    made = []
    for login in c.team:
        (task,) = tasks_of(c.server, login)
        with session_of(c.server, login) as session:
            made.append(submit(session, task, answer="none", typed=["a pot"], fits="no"))
    with api(c.server) as builder, session_of(c.server, c.team[1]) as session:
        export = builder.get(f"/api/projects/{project_of(c.team[0])}/export?exportType=JSON")
        # As an answer from before the guard is, which is then changed under it.
        builder.patch(f"/api/annotations/{made[1]}/", json={"import_id": None}).raise_for_status()
        changed = {"result": result(answer="none", typed=["a cup"], fits="no")}
        session.patch(f"/api/annotations/{made[1]}/", json=changed).raise_for_status()
    (tmp_path / "export.json").write_bytes(export.content)
    import_votes(c.workspace, [tmp_path / "export.json"])
    pull(c.workspace)
    assert [vote.guarded for vote in c.workspace.ballots.history()] == [False, False, True]
    assert "token=" not in c.server.log.read_text()


def test_an_account_that_is_not_on_the_team_gets_nothing(campaign):
    c = campaign([row()])
    c.workspace.db.run("DELETE FROM annotators WHERE name = ?", c.team[0].name)
    with session_of(c.server, c.team[0]) as session, api(c.server) as builder:
        write_roster(c.workspace)
        path = f"/api/projects/{project_of(c.team[0])}"
        assert (session.get(path).status_code, builder.get(path).status_code) == (401, 200)


@pytest.mark.long
def test_the_server_does_not_listen_without_its_guard(workspace, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(environment.__file__).parent, tmp_path / "annotate")
    settings = copy / "studio_site" / "firsthand_studio" / "settings.py"
    settings.write_text(settings.read_text() + 'MIDDLEWARE.remove("firsthand_studio.guard.Guard")')
    monkeypatch.setattr(environment, "__file__", str(copy / "environment.py"))
    with pytest.raises(FirsthandError, match=r"guard .* is not loaded"), serve(workspace):
        pass
