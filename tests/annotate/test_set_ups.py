"""Other ways to run Label Studio: someone else's server, export files, and PostgreSQL."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.records import row, write_rows
from support.studio import api, labelling, project_of, session_of, submit, tasks_of
from support.trespass import ROWS, internals, try_everything

from firsthand.annotate import invite, pull, push, serve
from firsthand.annotate.accounts import signed_in
from firsthand.annotate.api_client import TOKEN_VARIABLE
from firsthand.sources import add

pytestmark = pytest.mark.slow


def one_vote_comes_back(workspace, server, footage, names):
    add(workspace, [write_rows(footage / "own.jsonl", [row()])])
    login, *_ = invite(workspace, names)
    assert [push(workspace).tasks for _ in range(2)] == [3, 0]
    with session_of(server, login) as session:
        (task,) = tasks_of(server, login)
        assert b"ftyp" in session.get(task["data"]["video"]).content[:16]
        submit(session, task, answer="none", fits="no")
    assert pull(workspace).votes == 1
    assert workspace.ballots.history()[0].guarded == (not workspace.settings.annotate.url)
    return login


def personal_token(server):
    with signed_in(server.url, "/user/login/", server.email, server.password) as session:
        switches = {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}
        session.post("/api/jwt/settings", json=switches).raise_for_status()
        return session.post("/api/token/").raise_for_status().json()["token"]


@pytest.mark.parametrize("kind", ["legacy", "personal"])
def test_an_existing_server_is_sent_the_clips(existing, workspace, footage, monkeypatch, kind):
    server = existing
    token = server.token if kind == "legacy" else personal_token(server)
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    workspace.set("annotate", "url", value=server.url)
    login = one_vote_comes_back(workspace, server, footage, [f"{kind} {n}" for n in "abc"])
    files = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in files)
    if kind == "legacy":
        (login,) = invite(workspace, ["legacy b"])
        with labelling(server, login) as page:
            page.wait_for_function("document.querySelector('video')?.videoWidth == 160")


def test_an_existing_server_gets_no_private_footage_and_a_bad_token_is_named(
    existing, workspace, footage, monkeypatch, cli
):
    server = existing
    workspace.set("annotate", "url", value=server.url)
    for token, said in (("", "needs a token"), ("0" * 40, f"Check {TOKEN_VARIABLE}")):
        monkeypatch.setenv(TOKEN_VARIABLE, token)
        refused = cli(workspace, "annotate", "invite", "nobody")
        assert (refused.code, said in refused.err) == (2, True)
    monkeypatch.setenv(TOKEN_VARIABLE, server.token)
    add(workspace, [write_rows(footage / "own.jsonl", [row()])], local_only=True)
    invited = cli(workspace, "annotate", "invite", *(f"private {n}" for n in "abc"))
    assert "Blindness is not enforced" in invited.err
    pushed = push(workspace)
    assert (pushed.tasks, "local_only" in pushed.held_back["q1"]) == (0, True)
    assert "can still log in" in cli(workspace, "annotate", "leave", "private a").err


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV"])
def test_an_export_gives_the_votes_that_a_pull_would(campaign, cli, tmp_path, kind):
    c = campaign([row(f"q{n}") for n in range(3)])
    push(c.workspace)
    files = []
    for number, login in enumerate(c.team[:2]):
        with session_of(c.server, login) as session, api(c.server) as http:
            first, second, _ = sorted(
                tasks_of(c.server, login), key=lambda t: t["data"]["question"]
            )
            option = min(option["value"] for option in first["data"]["options"][:-1])
            submit(session, first, answer=option, fits="yes", comment=['A "b", c\nd'])
            submit(session, second, answer="none", typed=["a bucket"], fits="no")
            query = {"exportType": kind, "download_all_tasks": True}
            export = http.get(f"/api/projects/{project_of(login)}/export", params=query)
        files.append(tmp_path / f"{number}.{kind[:4].lower()}")
        files[-1].write_bytes(export.content)
    counts = [cli(c.workspace, "annotate", "import", *files, "--json").json for _ in range(2)]
    assert [(found["votes"], found["problems"]) for found in counts] == [(4, []), (0, [])]
    stored = c.workspace.ballots.history()
    assert {(vote.typed, vote.comment) for vote in stored} == {
        ("", 'A "b", c\nd'),
        ("a bucket", ""),
    }
    measured = cli("agreement", *files, "--json").json
    assert (measured["items"], measured["votes"], measured["raw_agreement"]["value"]) == (2, 4, 1)
    pulled = pull(c.workspace)
    assert (pulled.votes, pulled.edits, pulled.problems, pulled.total) == (0, 0, [], 4)


@pytest.fixture
def postgres():
    """A PostgreSQL of its own on loopback, which asks for a password. It will not run as root."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    if not any(found):
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(next(filter(None, found))).parent, None if os.getuid() else "postgres"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, *arguments]
            return subprocess.check_output(command, user=user, cwd=folder, text=True)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text("p@ss word")
        run(
            "initdb",
            "-N",
            "-D",
            "data",
            "-U",
            "lab",
            "--pwfile=password",
            "-A",
            "md5",
            "-E",
            "UTF8",
        )
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F"
        run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")
        try:
            yield f"postgresql://lab@127.0.0.1:{port}/postgres", run
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@pytest.mark.long
def test_postgresql_behind_serve_and_a_public_address(workspace, footage, postgres, monkeypatch):
    database, run = postgres
    monkeypatch.setenv("PGPASSWORD", "p@ss word")
    workspace.set("annotate", "database", value=database)
    workspace.set("annotate", "public_url", value="https://studio.lab.example")
    with serve(workspace) as server:
        login = one_vote_comes_back(workspace, server, footage, ["ann", "ben", "cy"])
        assert login.link.startswith("https://studio.lab.example/firsthand/#")
    assert run("psql", "-Atc", "SELECT count(*) FROM task_completion", database) == "1\n"
    assert not list(workspace.root.glob("label-studio/*.sqlite3"))


@pytest.mark.long
def test_the_guard_holds_on_postgresql(workspace, footage, postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "p@ss word")
    workspace.set("annotate", "database", value=postgres[0])
    add(workspace, [write_rows(footage / "own.jsonl", ROWS)])
    with serve(workspace) as server:
        team = invite(workspace, ["ann", "ben", "cy", "di"])
        routes, ways = internals(workspace, server, team[0])
        try_everything(workspace, server, team, routes, ways, thorough=True)
        assert pull(workspace).votes == 2
    assert not list(workspace.root.glob("label-studio/*.sqlite3"))
