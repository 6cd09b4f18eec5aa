"""firsthand's side of the pipe over which our pages in Label Studio ask it questions."""

import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any


def answer_lines(answer: Callable[[Path, Any], object]) -> None:
    """Answer each line of JSON with one, until the server ends. A failure is answered with null.

    Args:
        answer: Is given the workspace's folder and the question.
    """
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a plug-in's print is no reply
    for line in sys.stdin:
        try:
            reply = json.dumps(answer(Path(sys.argv[1]), json.loads(line)))
        except Exception:
            traceback.print_exc()
            reply = "null"
        print(reply, file=replies, flush=True)
