import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from firsthand.annotate import invite
from firsthand.annotate.credentials import load_keyring, save_keyring
from firsthand.annotate.server import _claim
from firsthand.schemas import FirsthandError
from firsthand.workspace import init


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_server_ends_with_the_command(workspace, how):
    command = [
        sys.executable,
        "-m",
        "firsthand",
        "-C",
        workspace.root,
        "annotate",
        "serve",
        "--json",
    ]
    env = os.environ | {"OPENAI_API_KEY": "sk-not-for-label-studio"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
        try:
            port = int(json.loads(process.stdout.readline())["url"].rpartition(":")[2])
            assert listening(port)
            if sys.platform == "linux":
                own = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                assert b"sk-not-for" not in Path(f"/proc/{own.split()[0]}/environ").read_bytes()
                assert f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()
        finally:
            process.send_signal(how)
    assert process.returncode == (0 if how == signal.SIGINT else -how)
    for _ in range(100):
        time.sleep(0.1 * listening(port))
    assert not listening(port)
    folder = workspace.root / "label-studio"
    for name in ("credentials.json", ".env"):
        assert (folder / name).stat().st_mode & 0o077 == 0
    # Label Studio took our signing key. A key of its own may not survive a restart.
    (key,) = re.fullmatch(r"SECRET_KEY=(\w{64})\n", (folder / ".env").read_text()).groups()
    assert key not in (folder / "server.log").read_text()


def test_each_workspace_keeps_a_signing_key_of_its_own(workspace, tmp_path):
    def key_after_saving(workspace):
        save_keyring(workspace, load_keyring(workspace))
        return (workspace.root / "label-studio" / ".env").read_text()

    first = key_after_saving(workspace)
    assert key_after_saving(workspace) == first
    with init(tmp_path / "other") as other:
        assert key_after_saving(other) != first


def test_a_busy_port_is_refused(workspace, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli(workspace, "annotate", "serve", "--port", taken.getsockname()[1])
    assert (result.code, "in use" in result.err) == (2, True)


def test_two_servers_that_start_together_do_not_choose_one_port():
    with ExitStack() as first, ExitStack() as second:
        port = _claim(0, first)
        assert _claim(port, second) is None
        first.close()
        assert _claim(port, second) == port


@pytest.mark.parametrize("name", ["", "ann,ben", "<b>x</b>", "ann@", "builder"])
def test_a_bad_name_invites_nobody(workspace, name):
    with pytest.raises(FirsthandError, match="name"):
        invite(workspace, ["good", name])
    assert workspace.ballots.annotators() == {}
