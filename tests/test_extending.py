"""The plug-ins on the page docs/extending.md work as they are printed."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from firsthand.contracts import check_format, check_probe, check_provider
from firsthand.sources import read_items

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text()


def block(holding):
    (found,) = [code for code in re.findall(r"(?s)```\w+\n(.*?)```", PAGE) if holding in code]
    return found


class LabService(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.headers["X-Key"], body))
        fields = (body["schema"] or {}).get("properties")
        samples = {"string": "red", "integer": 1, "boolean": True, "array": []}
        record = fields and {n: f.get("enum", [samples[f["type"]]])[0] for n, f in fields.items()}
        reply = {"text": json.dumps(record) if record else "A", "in": 10, "out": 2}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def lab_service():
    with ThreadingHTTPServer(("127.0.0.1", 0), LabService) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_provider(plugin, lab_service, monkeypatch):
    plugin("providers", "lab", "lab_models:PROVIDER", lab_models=block("class LabProvider"))
    monkeypatch.setenv("LAB_API_KEY", "lab-key")
    check_provider("lab", "big", {"base_url": f"http://127.0.0.1:{lab_service.server_port}"})
    assert {(key, body["model"]) for key, body in lab_service.calls} == {("lab-key", "big")}
    assert any(body["images"] for _, body in lab_service.calls)


def test_the_format(plugin, tmp_path):
    plugin("formats", "lab", "lab_format:FORMAT", lab_format=block("FORMAT = "))
    sample = tmp_path / "sample.csv"
    sample.write_text("id,clip_file,query,choices,gold\n1,a.mp4,What is it?,a jug / a pan,B\n")
    check_format("lab", [sample])
    (item,) = read_items(sample).items
    assert (item.clip.video, item.text_of(item.answer)) == ("a.mp4", "a pan")


def test_the_probe(plugin):
    plugin("probes", "commas", "commas:PROBE", commas=block("PROBE = "))
    check_probe("commas")


def test_the_question_type(cli, hosted, tmp_path):
    workspace, narration = hosted(), tmp_path / "narration.csv"
    with (workspace.root / "firsthand.toml").open("a") as settings:
        settings.write("\n" + block("[question_type."))
    (workspace.root / "prompts").mkdir(exist_ok=True)
    (workspace.root / "prompts/why.jinja").write_text(block("{{ action }}"))
    things = ["knife", "kettle", "sponge", "bowl", "towel", "lid"]
    lines = [f"a,{n * 30},{n * 30 + 2},pick up {thing}" for n, thing in enumerate(things, 1)]
    narration.write_text("\n".join(["video,start,end,text", *lines]))
    cli(workspace, "add", narration)
    result = cli(workspace, "construct", "questions", "--type", "why", "--dry-run")
    assert "The last thing that the wearer does is: pick up" in result.out, result.err
