"""The process that answers for the crowd's page, as Label Studio's Python has no firsthand.

The server starts it at the first visit, and sends it the link's query, one JSON line for each
visit. It answers each with a line, and ends when the server does.
"""

import gc
import traceback
from dataclasses import asdict
from pathlib import Path
from urllib.parse import parse_qs

from firsthand.annotate.answer_lines import answer_lines
from firsthand.annotate.api_client import Studio, http_client
from firsthand.annotate.crowd_desk import CrowdDesk
from firsthand.annotate.server import describe
from firsthand.workspace import Busy, Workspace


def answer(root: Path, query: str) -> dict[str, object]:
    """The workspace is opened each time, so a changed setting needs no restart."""
    try:
        with Workspace(root) as workspace, workspace.briefly("annotate"):
            settings, server = workspace.settings.crowd, describe(workspace)
            given = parse_qs(query).get(settings.id_parameter, [])
            with http_client(server.url) as http:
                desk = CrowdDesk(workspace, Studio(workspace, server.url, server.token, http))
                step = desk.visit(given[0].strip() if len(set(given)) == 1 else "")
            return asdict(step) | {"minutes": settings.idle_minutes}
    except Busy:
        return {"page": "wait"}
    except Exception:  # the server's log gets it, and the next visit does the step again
        traceback.print_exc()
        return {"page": "trouble"}


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as in a command: a visit reads every record, and none is in a cycle
    answer_lines(answer)
