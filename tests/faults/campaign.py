"""A small benchmark from `init` to `backup`, as a list of commands, with simulated votes."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from faults.processes import KEY_VARIABLE
from support.records import row, write_rows
from support.shortcuts import drawn, favourites
from support.studio import api, session_of, submit
from support.videos import make_video

from firsthand.annotate import Login
from firsthand.annotate.credentials import load_keyring
from firsthand.workspace import Workspace, init

MODEL = "openai:gpt-6.2-sol"
CONCURRENCY = 3
TALK = [{"speaker": "A", "text": "Nice day."}]


class Step(NamedTuple):
    """`before` is what people do first. `repeated` is the refusal that a rerun may meet, if the
    command was killed when its work was done. `codes` are the exit statuses of success."""

    name: str
    arguments: list
    before: Callable = lambda: None
    repeated: str | None = None
    codes: tuple = (0,)


def make_inputs(folder):
    """Six videos, and items whose answers can be guessed, for the audit to mend."""
    (folder / "videos").mkdir(parents=True)
    for shade, name in enumerate("abcdef"):
        make_video(folder / "videos" / f"{name}.mp4", shade=shade)
    rows = []
    for n, item in enumerate(drawn(32, favourites(1))):
        own = {"question": item.question, "answer": item.letter(item.answer)}
        own |= {"video": "abcd"[n // 8], "options": [option.text for option in item.options]}
        rows.append(row(f"q{n}", scenario="x", dialogue=TALK, **own))
    write_rows(folder / "items.jsonl", rows)
    return folder


def init_arguments(service):
    return ["init", "--provider", "openai", "--model", MODEL, "--base-url", f"{service.url}/v1"]


def hosted_workspace(root, service):
    workspace = init(root, provider="openai", model=MODEL, base_url=f"{service.url}/v1")
    workspace.set("model", MODEL, "api_key_env", value=KEY_VARIABLE)
    workspace.set("construct", "frames", value=2)
    return workspace


def configure(root):
    with Workspace(root) as workspace:
        workspace.set("model", MODEL, "api_key_env", value=KEY_VARIABLE)
        workspace.set("construct", "frames", value=2)
        workspace.set("calls", "concurrency", value=CONCURRENCY)
        workspace.set("release", "splits", value={"dev": 0.5, "test": 0.5})
        workspace.set("release", "withhold", value=["test"])
        # Withheld answers are keyed by this random secret, which would set all releases apart.
        workspace.db.note("workspace", "identity", "the same in every campaign")


class Campaign:
    """Campaigns take turns in the folder that one Label Studio serves, each with its own people."""

    def __init__(self, root, server, service, inputs, team):
        self.root, self.server, self.service, self.inputs = root, server, service, inputs
        self.team, self.names = team, [f"{name} {team}" for name in ("ann", "ben", "cy")]
        self.release, self.export = root / "releases" / "1.0", root / "export.json"

    def clear(self):
        for path in self.root.iterdir():
            if path.name not in ("label-studio", ".locks"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def steps(self):
        root, videos, items = self.root, self.inputs / "videos", self.inputs / "items.jsonl"
        mend = ["--repair", root / "mended.jsonl", "--apply"]
        return [
            Step("init", init_arguments(self.service), self.clear, "already a workspace"),
            Step("add", ["add", videos, items], lambda: configure(root)),
            Step("construct", ["construct", "dialogue", "--limit", "5"]),
            Step("audit --apply", ["audit", *mend], codes=(0, 1)),
            Step("edit", ["edit", "q1", "--question", "Where is it?"], repeated="is unchanged"),
            Step("withdraw", ["withdraw", "q2", "q5", "--reason", "unclear"]),
            Step("annotate invite", ["annotate", "invite", *self.names]),
            Step("annotate push", ["annotate", "push", "--limit", "7"]),
            Step("annotate pull", ["annotate", "pull"], lambda: self.vote(*self.names[:2])),
            Step("annotate import", ["annotate", "import", self.export], self._vote_and_export),
            Step("withdraw --recording", ["withdraw", "--recording", "f.mp4", "--reason", "x"]),
            Step("release", ["release", "1.0"], repeated="exists, and is never changed"),
            Step("clips", ["clips", self.release, "--videos", videos]),
            Step("evaluate", ["evaluate", self.release, "--model", MODEL, "--split", "dev"]),
            Step("report", ["report"]),
            Step("backup", ["backup", root / "backups" / "one"], repeated="is never replaced"),
        ]

    def projects(self, name):
        with api(self.server) as http:
            found = http.get("/api/projects", params={"title": f"{name} (", "include": "id"})
        return [project["id"] for project in found.json()["results"]]

    def exported(self, name):
        (project,) = self.projects(name)
        with api(self.server) as http:
            query = {"exportType": "JSON", "download_all_tasks": True}
            return http.get(f"/api/projects/{project}/export", params=query).raise_for_status()

    def login(self, name):
        with Workspace(self.root) as workspace:
            email = workspace.ballots.find_annotator(name).email
            return Login(name, email, load_keyring(workspace).passwords[email], "")

    def vote(self, *names):
        """Each answers every task that they are shown, so a task sent twice is a vote too many."""
        with Workspace(self.root) as workspace:
            asked = {a.key: workspace.items.get(a.item) for a in workspace.ballots.assignments()}
        for name in names:
            with session_of(self.server, self.login(name)) as session:
                for task in self.exported(name).json():
                    if not task["annotations"]:
                        submit(session, task, answer=asked[task["data"]["key"]].answer, fits="yes")

    def _vote_and_export(self):
        self.vote(self.names[2])
        self.export.write_bytes(self.exported(self.names[2]).content)
