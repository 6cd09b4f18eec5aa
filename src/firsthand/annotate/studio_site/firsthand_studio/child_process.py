"""Ask a module of firsthand, which runs in firsthand's own Python, as a child of this server."""

import json
import os
import subprocess
import threading
from typing import Any

_SLOWEST_SECONDS = 600


class ChildProcess:
    """It starts at the first question, and again if it has ended. The module gets the workspace's
    folder as its argument, and answers each line of JSON with one. It ends with its input."""

    def __init__(self, module: str) -> None:
        self._module, self._turn = module, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, question: object, patience: float) -> Any:
        """None if others' questions took all of `patience`, in seconds, or if the child died."""
        if not self._turn.acquire(timeout=patience):
            return None
        try:
            return self._exchange(json.dumps(question).encode() + b"\n")
        finally:
            self._turn.release()

    def _exchange(self, line: bytes) -> Any:
        if not self._process or self._process.poll() is not None:
            python, workspace, paths = json.loads(os.environ["FIRSTHAND_PYTHON"])
            self._process = subprocess.Popen(
                [python, "-P", "-m", self._module, workspace],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        child = self._process
        assert child.stdin
        assert child.stdout
        watchdog = threading.Timer(_SLOWEST_SECONDS, child.kill)
        watchdog.start()
        try:
            child.stdin.write(line)
            child.stdin.flush()
            return json.loads(child.stdout.readline())
        except (OSError, ValueError):
            child.kill()
            child.wait()
            return None
        finally:
            watchdog.cancel()
