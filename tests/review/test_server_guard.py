"""The link, and who is turned away. Every request goes to the server that the test starts."""

import json
import socket
import stat

import pytest
from support.records import row, write_rows
from support.reviewing import Tab

from firsthand.review import review_states
from firsthand.review.server import LINK_FILE, ReviewServer
from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.workspace import backup

READS = ["", "static/review.css", "shared/style.css", "api/rows", "api/counts", "clip?id=q1"]


@pytest.fixture
def server(workspace, footage):
    add(workspace, [write_rows(footage / "q.jsonl", [row("q1")])])
    with ReviewServer(workspace, port=0) as running:
        yield running


def assert_refused(workspace, server, url, headers=None):
    with Tab(server.url) as own, Tab(url) as other:
        body = {"stamps": {"q1": own.item("q1")["stamp"]}}
        replies = [other.get(path, headers=headers) for path in READS]
        replies.append(other.post("api/keep", json=body, headers=headers))
        replies.append(other.options("api/keep", headers=headers))
    for reply in replies:
        assert reply.status_code == 403
        assert list(reply.json()) == ["error"]
        assert server.url.split("/")[3] not in reply.text
        assert not [name for name in reply.headers if name.startswith("access-control")]
    assert review_states(workspace) == {"q1": "unreviewed"}


def test_nothing_is_read_or_changed_without_the_token_or_from_elsewhere(workspace, server):
    root = f"http://127.0.0.1:{server.port}/"
    for url in (root, f"{root}wrong/", f"{root}é/", server.url[:-2] + "/", server.url[:-1] + "x/"):
        assert_refused(workspace, server, url)
    for headers in (
        {"Origin": "https://lab.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{server.port - 1}"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},  # another port of this machine
        {"Host": "lab.example", "Origin": "http://lab.example"},
        {"Host": "localhost.lab.example"},
    ):
        assert_refused(workspace, server, server.url, headers)


def test_its_own_page_is_served_through_a_tunnel_on_another_port(server):
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    with Tab(server.url) as tab:
        tab.headers.update(tunnel | {"Sec-Fetch-Site": "same-origin"})
        assert tab.act("keep", "q1").json()["states"] == {"q1": "kept"}
        for path in READS:
            headers = tab.get(path).raise_for_status().headers
            assert "frame-ancestors 'none'" in headers["content-security-policy"]
            assert "unsafe" not in headers["content-security-policy"]
            assert headers["referrer-policy"] == "no-referrer"
            assert "set-cookie" not in headers
        assert tab.get(server.url[:-1]).headers["location"] == "/" + server.url.split("/", 3)[3]


def test_bad_requests_get_short_messages(server, workspace, monkeypatch, caplog):
    as_json = {"Content-Type": "application/json"}
    with Tab(server.url) as tab:
        replies = [
            (400, tab.post("api/keep", content="{", headers=as_json)),
            (400, tab.post("api/keep", content='{"stamps": {"\\ud800": ""}}', headers=as_json)),
            (400, tab.post("api/keep", data={"stamps": "q1"})),
            (400, tab.post("api/keep", json={"stamps": {}})),
            (400, tab.post("api/keep", json={"stamps": {"nobody": "1"}})),
            (400, tab.post("api/undo", json={})),
            (400, tab.act("edit", "q1", changes={"confirmed": True})),
            (400, tab.act("edit", "q1", changes={"answer": "Z"})),
            (400, tab.act("edit", "q1", changes={"start": "soon"})),
            (400, tab.get("api/rows?after=x")),
            (400, tab.get("api/rows?limit=100000")),
            (404, tab.get("shared/report.html.jinja")),
            (404, tab.get("static/..%2Fserver.py")),
            (405, tab.get("api/keep")),
            (413, tab.post("api/keep", content=b" " * 4_000_001, headers=as_json)),
        ]
        monkeypatch.setattr("firsthand.review.actions.keep", lambda *_, **__: 1 / 0)
        replies.append((500, tab.act("keep", "q1")))
    for status, reply in replies:
        assert reply.status_code == status, reply.text
        assert len(reply.json()["error"]) < 200
        assert "Traceback" not in reply.text
    own = [record for record in caplog.records if not record.name.startswith("httpx")]
    assert [record.getMessage() for record in own] == ["Failed to answer items.keep"]
    assert workspace.items.find("q1").revision == 1


def test_the_link_outlives_a_restart_but_stays_private(workspace, server, tmp_path):
    with pytest.raises(FirsthandError, match=f"running already, at {server.url}"):
        ReviewServer(workspace)
    server.close()
    with ReviewServer(workspace) as again, Tab(server.url) as tab:
        assert again.url == server.url
        assert tab.ids() == [["q1"]]
    assert stat.S_IMODE((workspace.root / LINK_FILE).stat().st_mode) == 0o600
    _, token = json.loads((workspace.root / LINK_FILE).read_text())
    copied = [path for path in backup(workspace, tmp_path / "b").path.rglob("*") if path.is_file()]
    assert copied
    assert not [path for path in copied if token.encode() in path.read_bytes()]

    (workspace.root / LINK_FILE).chmod(0o644)
    with ReviewServer(workspace, server.port) as exposed:
        assert token not in exposed.url


def test_a_taken_port_is_refused_if_named_and_otherwise_passed_over(workspace, server, cli):
    server.close()
    with socket.create_server(("127.0.0.1", server.port)):
        refused = cli(workspace, "review", "--port", server.port)
        assert (refused.code, f"Port {server.port} is taken" in refused.err) == (2, True)
        with ReviewServer(workspace) as moved:
            assert moved.port != server.port
            assert moved.url.split("/")[3] != server.url.split("/")[3]
