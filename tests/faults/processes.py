"""Running commands as real processes, through the fork server in child.py."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

KEY_VARIABLE = "TEST_KEY"


class Ended(NamedTuple):
    """`code` is negative after a signal. `key` is the API key that only this process had."""

    code: int
    said: str
    points: list[str]
    key: str


class Started(NamedTuple):
    pid: int
    out: Path
    key: str


class Processes:
    def __init__(self, server, folder):
        self._server, self._folder, self._numbers = server, folder, count()

    def _ask(self, **request):
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return int(self._server.stdout.readline())

    def start(self, root, *arguments, **faults):
        """The faults are those of `child.command`."""
        out = self._folder / f"process-{next(self._numbers)}"
        key, arguments = f"sk-test-{out.name}", [str(a) for a in ("-C", root, *arguments)]
        pid = self._ask(arguments=arguments, out=str(out), env={KEY_VARIABLE: key}, **faults)
        return Started(pid, out, key)

    def wait(self, started):
        code = self._ask(wait=started.pid)
        out, err, points = (Path(f"{started.out}.{end}").read_text() for end in (1, 2, "points"))
        assert "Traceback" not in err, err
        return Ended(code, out + err, points.split(), started.key)

    def run(self, root, *arguments, **faults):
        return self.wait(self.start(root, *arguments, **faults))

    def do(self, root, *arguments):
        """Run a command that must succeed."""
        ended = self.run(root, *arguments)
        assert ended.code == 0, ended.said
        return ended


@contextmanager
def fork_server(folder):
    # Threads do not survive a fork, so the numerical libraries must start none.
    single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("child.py")],
        env=os.environ | single | {"TMPDIR": str(folder)},  # the killed leave files behind
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield Processes(server, folder)
