"""A loopback stand-in for the part of Label Studio's API that push and pull use, and its voters."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from pins.lab import Lab

from firsthand.schemas import Annotator, Item, digest

PEOPLE = {"ann": 2, "ben": 3, "cy": 4, "dee": 5}
BUILDER_ID = 1


class Studio(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.projects, self.tasks = [], []

    def answer(self, method: str, path: str, query: dict, body) -> object:
        project = int(next(iter(re.findall(r"\d+", path) or query.get("project", [0]))))
        tasks = [task for task in self.tasks if task["project"] == project]
        match method, re.sub(r"\d+", "N", path).strip("/"):
            case "GET", "api/users":
                return [{"id": id_, "email": f"{name}@lab.example"} for name, id_ in PEOPLE.items()]
            case "GET", "api/current-user/whoami":
                return {"id": BUILDER_ID}
            case "GET", "api/projects":
                first = query.get("page", ["1"]) == ["1"]
                return {"count": len(self.projects), "results": self.projects if first else []}
            case "POST", "api/projects":
                self.projects.append(body | {"id": len(self.projects) + 1})
                return self.projects[-1]
            case "GET", "api/projects/N":
                return self.projects[project - 1]
            case "PATCH", "api/projects/N":
                self.projects[project - 1] |= body
                return self.projects[project - 1]
            case "POST", "api/projects/N/import":
                for task in body:
                    ids = {"id": len(self.tasks) + 1, "project": project}
                    self.tasks.append(task | ids | {"annotations": []})
                return {"task_count": len(body)}
            case "GET", "api/projects/N/export":
                return [task for task in tasks if task["annotations"]]
            case "GET", "api/tasks":
                drafted = "draft_exists" in query["query"][0]
                found = [task for task in tasks if not (drafted or task["annotations"])]
                return {"tasks": found, "total": len(found)}
        raise AssertionError(f"The stand-in has no {method} {path}.")

    def work(self, lab: Lab, dissenters: dict[str, list[str]]) -> None:
        """Answer every open task with the draft's answer, but for each item's `dissenters`."""
        with lab.open() as workspace:
            assigned = {each.key: each for each in workspace.ballots.assignments()}
            items = {item.id: item for item in workspace.items.all()}
        for task in (task for task in self.tasks if not task["annotations"]):
            asked = assigned[task["data"]["key"]]
            item, who = items[asked.item], PEOPLE.get(asked.annotator, BUILDER_ID)
            if asked.purpose == "baseline":
                controls = {"typed": item.answer}
            elif asked.purpose == "adjudicate":
                keep = item.answer if item.kind in ("choice", "decision") else "right"
                controls = {"ruling": [keep], "when": 9, "comment": "It stands."}
            else:
                controls = _vote(item, who, asked.annotator in dissenters.get(item.id, ()))
            # These follow from the task, so that the order in which projects are made is free.
            number = int(digest(asked.key, length=6), 16)
            at = f"2026-01-01T10:{number // 60 % 60:02}:{number % 60:02}Z"
            note = {"id": number, "completed_by": who, "created_at": at, "lead_time": 9.0 + who}
            parts = [_part(name, value) for name, value in controls.items()]
            task["annotations"].append(note | {"was_cancelled": False, "result": parts})


def _vote(item: Item, who: int, dissents: bool) -> dict[str, object]:
    verdict, typed = ["wrong" if dissents else "right"], f"Something else, says {who}."
    if item.kind == "open":
        return {"fits": ["yes"], "answer": verdict, "typed": typed}
    if item.kind == "episode":
        controls = {"fits": ["yes"]}
        for n, turn in enumerate(item.turns):
            approved = [digest(reply) for reply in turn.proposed[:1]]
            controls |= {f"answer_{n}": verdict, f"typed_{n}": typed, f"approved_{n}": approved}
        return controls
    if item.kind == "decision":
        # A dissenter marks another moment, or would speak where the draft stays quiet.
        answer = "speak" if dissents else item.answer
        return {"fits": ["yes"], "answer": [answer], "when": 55 if dissents else who}
    others = sorted(option.id for option in item.options if option.id != item.answer)
    return {"fits": ["yes"], "answer": [others[who % len(others)] if dissents else item.answer]}


def _part(control: str, value: object) -> dict:
    """A list is ticked, text is typed, and a number is the frame that is marked."""
    if isinstance(value, list):
        return {"from_name": control, "type": "choices", "value": {"choices": value}}
    if isinstance(value, str):
        return {"from_name": control, "type": "textarea", "value": {"text": [value]}}
    marked = {"ranges": [{"start": value, "end": value}]}
    return {"from_name": control, "type": "timelinelabels", "value": marked}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_) -> None:
        pass

    def respond(self) -> None:
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query, body = parse_qs(url.query), json.loads(sent or "null")
        data = json.dumps(self.server.answer(self.command, url.path, query, body)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = respond


def enrol(lab: Lab, *names: str) -> None:
    with lab.open() as workspace:
        for name in names:
            account = {"email": f"{name}@lab.example", "user_id": PEOPLE[name]}
            workspace.ballots.put_annotator(Annotator(name=name, cast_by="simulation", **account))


@contextmanager
def studio_for(lab: Lab):
    """The workspace's Label Studio, with three simulated annotators."""
    studio = Studio()
    threading.Thread(target=studio.serve_forever, args=(0.01,), daemon=True).start()
    lab.set("annotate", "url", value=f"http://127.0.0.1:{studio.server_address[1]}")
    lab.set("annotate", "clips_url", value="https://lab.example/clips/")
    enrol(lab, "ann", "ben", "cy")
    try:
        yield studio
    finally:
        studio.shutdown()
        studio.server_close()
