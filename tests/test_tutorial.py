"""The tutorial's commands as written, with a loopback model and simulated votes."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support.narration import EVERY, lines_of, write_table
from support.perceiving import Perceiver
from support.reviewing import Tab
from support.service import Outcome
from support.videos import make_video

from firsthand.annotate import invite
from firsthand.demo.simulated_annotators import simulate
from firsthand.verify import judge
from firsthand.workspace import Workspace

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


@contextmanager
def another_terminal(words):
    """Gives what the command says as it starts."""
    command = [sys.executable, "-m", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while "Next:" not in said:
                said += next(server.stdout)
            yield said
        finally:
            server.terminate()


def keep_all_but_one_set(words):
    with another_terminal(words) as said, Tab(re.search(r"http://\S+", said)[0]) as tab:
        for ids in tab.ids()[1:]:
            tab.act("keep", *ids).raise_for_status()


@pytest.mark.slow
def test_the_tutorial(tmp_path, service, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    footage, narration = tmp_path / "footage", tmp_path / "narration.csv"
    make_video(footage / "a.mp4", EVERY * 80, audio=False, fps=1)
    write_table(narration, lines_of("a", 80))
    lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", TUTORIAL.read_text())).splitlines()
    meant, said = {"~/footage": str(footage), "~/narration.csv": str(narration)}, {}
    with ExitStack() as running:
        for line in lines:
            words = [meant.get(word, word) for word in shlex.split(line)]
            if words[0] == "cd":
                monkeypatch.chdir(words[1])
                workspace = running.enter_context(Workspace("."))
                models = workspace.settings.models.watcher, "gemini:another-model"
                meant["gemini:MODEL1"], meant["gemini:MODEL2"] = models
                for model in models:
                    workspace.set("model", model, "base_url", value=service.url)
                workspace.set("construct", "screen", value=False)  # the loopback model cannot see
                for price in ("input_price", "output_price"):  # which a budget needs
                    workspace.set("model", models[1], price, value=1.0)
                continue
            if words[1] == "review":
                keep_all_but_one_set([*words, "--no-browser"])
                continue
            if words[1:] == ["annotate", "serve"]:
                running.enter_context(another_terminal(words))
                continue
            if words[1] == "doctor":  # its other checks have their own tests, and take long
                words += ["--model", models[0]]
                workspace.set("construct", "frame_size", value=160)
                workspace.set("construct", "window_seconds", value=4)
            service.default = Perceiver(service) if words[1] == "doctor" else lambda _: Outcome()
            done = cli(*words[1:])
            assert done.code == 0, f"{line}\n{done.out}{done.err}"
            said[words[1]] = done.out
            if words[1:3] == ["annotate", "push"]:
                simulate(workspace, invite(workspace, list(workspace.ballots.annotators())))
            if words[1] == "verify":
                assert len({own.item for own in workspace.ballots.assignments()}) == 16
                meant["ID"] = next(e.item.id for e in judge(workspace) if e.verdict.answer)
        assert sum(bool(item.scenario) for item in workspace.items.all()) == 19

    assert json.loads(Path("releases/1.0.0/audit.json").read_text())["assurance"] == "proven"
    assert "text only" in said["compare"]
    assert "another-model" in said["compare"]
    assert meant["ID"] in said["diff"]
    assert len(list(Path().glob("backups/*/releases/1.0.*"))) == 2
