"""A workspace that is driven through the command line, with scripted models on loopback."""

import hashlib
import io
import json
import os
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from unittest.mock import patch

from pins import model
from support.service import Call, Service

from firsthand.cli import run
from firsthand.schemas import Item
from firsthand.workspace import Workspace

# Recordings are known by the hashes of their bytes, which differ from one encoder to the next.
# So these are committed. tests/support/videos.py and sounds.py made them.
FOOTAGE = Path(__file__).parent / "footage"
LARGE, SMALL, HEARING = "openai:gpt-6.2-sol", "openai:tiny-360m", "gemini:gemini-4-hydrogen"
KEYS = {"PINS_KEY": "sk-test-0123456789abcdef", "LABEL_STUDIO_API_KEY": "0123456789abcdef"}


class Lab:
    """The workspace is `folder`/bench. Its footage and other inputs are in `folder`/inputs."""

    def __init__(self, folder: Path, service: Service) -> None:
        self.folder, self.service = folder, service
        self.root, self.inputs = folder / "bench", folder / "inputs"

    def start(self, name: str = LARGE) -> None:
        """Make the workspace if there is none, with this model as its writer and watcher."""
        if not self.root.exists():
            self.inputs.mkdir(parents=True, exist_ok=True)
            self.run("init", self.root, "--provider", "openai", "--model", "gpt-6.2-sol")
        for each in (LARGE, SMALL, HEARING):
            url = self.service.url + ("" if each == HEARING else "/v1")
            self.set("model", each, value={"base_url": url, "api_key_env": "PINS_KEY"})
        self.set("construct", "frames", value=4)
        self.set("construct", "spread", value=False)  # as in the workspaces that were pinned
        self.set("workers", "jobs", value=1)
        self.use(name)
        self.watch("anything")

    def use(self, name: str) -> None:
        self.set("models", "writer", value=name)
        self.set("models", "watcher", value=name)

    def watch(self, video: str) -> None:
        self.service.default = partial(model.reply, watching=video)

    def open(self) -> Workspace:
        return Workspace(self.root)

    def set(self, *setting: str, value: object) -> None:
        with self.open() as workspace:
            workspace.set(*setting, value=value)

    def run(self, *words: object, may_find_faults: bool = False) -> dict:
        out, err = io.StringIO(), io.StringIO()
        place = ["-C", str(self.root)] if self.root.exists() else []
        with redirect_stdout(out), redirect_stderr(err):
            code = run([*place, *map(str, words), "--json"])
        allowed = (0, 1) if may_find_faults else (0,)
        assert code in allowed, f"{words} gave {code}: {out.getvalue()} {err.getvalue()}"
        return json.loads(out.getvalue())

    def add_videos(self, *names: str) -> None:
        self.run("add", *(self.video(name) for name in names))

    def video(self, name: str, called: str | None = None) -> Path:
        path = self.inputs / f"{called or name}.mp4"
        return path if path.exists() else shutil.copyfile(FOOTAGE / f"{name}.mp4", path)

    def write(self, name: str, content: str | list[dict]) -> Path:
        if not isinstance(content, str):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (self.inputs / name).write_text(content, encoding="utf-8")
        return self.inputs / name

    def query(self, sql: str) -> list[tuple]:
        with closing(sqlite3.connect(self.root / "firsthand.sqlite")) as database:
            return database.execute(sql).fetchall()

    def replies(self) -> dict[str, str]:
        """The cache's keys. The start of each reply is there to say which step asked for it."""
        self.hashed("prompts", "\n\n=====\n".join(sorted(map(_request, self.service.calls))))
        rows = self.query("SELECT key, json_extract(body, '$.text') FROM replies")
        return {f"reply {key}": text[:40] for key, text in rows}

    def stored_items(self) -> list[Item]:
        with self.open() as workspace:
            return workspace.items.all()

    def items(self) -> dict[str, str]:
        """Every field of every item. A new field with a default does not show."""
        return dict(
            self.hashed(f"item {item.id}", item.model_dump(mode="json", exclude_defaults=True))
            for item in self.stored_items()
        )

    def hashed(self, name: str, value: object) -> tuple[str, str]:
        """A name and a short hash. The value is kept in `folder`/observed, to compare by eye."""
        text = value if isinstance(value, str) else json.dumps(value, indent=1, sort_keys=True)
        text = text.replace(str(self.folder), "/lab")
        kept = self.folder / "observed" / re.sub(r"[^\w.-]+", "-", name)
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(text.encode())
        return name, hashlib.sha256(text.encode()).hexdigest()[:12]


def _request(call: Call) -> str:
    return f"{call.text}\nschema: {json.dumps(call.schema)}\nseed: {call.body.get('seed')}"


def rounded(value: object) -> object:
    """The last digits of a statistic depend on the processor."""
    return json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 6) + 0.0)


@contextmanager
def lab_in(folder: Path):
    service = Service()
    try:
        with patch.dict(os.environ, KEYS):
            yield Lab(folder.resolve(), service)
    finally:
        service.stop()
