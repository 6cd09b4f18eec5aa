"""One real Label Studio serves these tests. Each gets an empty store, and so projects of its own.
The accounts are shared, since making one takes over a second."""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from support.records import write_rows

from firsthand.annotate import Server, environment, invite, serve
from firsthand.annotate.server import _await, _claim, _healthy
from firsthand.media.python_environments import python_of
from firsthand.schemas import Clip, quiet
from firsthand.sources import add
from firsthand.workspace import Workspace, init


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    with init(tmp_path_factory.mktemp("served")) as workspace, serve(workspace) as server:
        workspace.close()
        yield workspace.root, server, (workspace.root / "firsthand.toml").read_text()


@pytest.fixture(scope="package")
def existing(tmp_path_factory):
    """Someone else's server: Label Studio as it comes, with none of our settings or scripts."""
    data, token = tmp_path_factory.mktemp("existing"), secrets.token_hex(20)
    shutil.copyfile(environment.install(quiet), data / environment.DATABASE)
    email, password = "owner@lab.example", secrets.token_hex(8)
    own = {"BASE_DATA_DIR": str(data), "USERNAME": email, "PASSWORD": password, "USER_TOKEN": token}
    env = {f"LABEL_STUDIO_{name}": value for name, value in own.items()}
    env |= {"PATH": os.environ["PATH"], **environment._NO_TELEMETRY}
    with ExitStack() as stack:
        port, log = _claim(0, stack), data / "server.log"
        command = [python_of(environment._NAME), "-m", "label_studio.server", "start"]
        command += ["--no-browser", "--enable-legacy-api-token"]
        command += ["--internal-host", "127.0.0.1", "--port", str(port)]
        output = stack.enter_context(log.open("wb"))
        child = subprocess.Popen(command, env=env, cwd=data, stdout=output, stderr=output)
        stack.enter_context(child)
        stack.callback(child.terminate)
        _await(lambda: child.poll() is not None or _healthy(port), log)
        assert child.poll() is None, log.read_text()
        yield Server(f"http://127.0.0.1:{port}", email, password, token, log)


@pytest.fixture
def campaign(served, footage):
    """Makes a workspace on that server, with these item rows and a team of this size."""
    root, server, settings = served
    for store in root.glob("firsthand.sqlite*"):
        store.unlink()
    (root / "firsthand.toml").write_text(settings)
    with Workspace(root) as workspace:

        def make(rows=(), people=3, items=lambda clip: ()):
            """`items` makes records from `clip`, which gives a video's whole span by name."""

            def clip(name):
                add(workspace, [footage / name])
                (found,) = (r for r in workspace.footage.all().values() if r.name == name)
                return Clip(video=name, recording=found.id, end=round(found.info.duration, 3))

            for item in items(clip):
                workspace.items.put(item)
            assert not rows or not add(workspace, [write_rows(footage / "own.jsonl", rows)]).refused
            team = invite(workspace, [f"person {n}" for n in range(people)])
            return SimpleNamespace(workspace=workspace, server=server, team=team)

        yield make
