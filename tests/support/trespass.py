"""One annotator asks the test's own server for another's work, by every route that it has."""

import json
import os
import re
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

import httpx
from support.records import row
from support.studio import api, project_of, result, session_of, submit, tasks_of

from firsthand import annotate
from firsthand.annotate import environment, push
from firsthand.annotate.accounts import signed_in
from firsthand.annotate.server import _deployment
from firsthand.media.python_environments import python_of

SITE = Path(annotate.__file__).with_name("studio_site")
ROUTES = SimpleNamespace(**runpy.run_path(SITE / "firsthand_studio" / "routes.py"))
METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
# With four people, each is left out of one item, and so has no claim to its clip.
ROWS = [row(f"q{n}", video=f"{n}.mp4") for n in "abcd"]
_KINDS = {"annotations/": "annotation", "drafts/": "draft", "tasks/": "task", "views/": "view"}


def internals(workspace, server, login):
    """The server's routes with their names, and the headers of each way to be this person."""
    with signed_in(server.url, "/user/login/", server.email, server.password) as builder:
        switches = {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}
        builder.post("/api/jwt/settings", json=switches).raise_for_status()
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(SITE), **environment._NO_TELEMETRY}
    env |= _deployment(workspace.settings.annotate)
    env["DJANGO_SETTINGS_MODULE"] = "firsthand_studio.settings"
    env["LABEL_STUDIO_BASE_DATA_DIR"] = str(server.log.parent)
    script = Path(__file__).with_name("studio_internals.py")
    command = [python_of(environment._NAME), "-P", script, login.email]
    found = json.loads(subprocess.check_output(command, env=env).splitlines()[-1])
    with session_of(server, login) as session:
        cookie = "; ".join(f"{c.name}={c.value}" for c in session.cookies.jar)
    ways = {
        "cookie": {"Cookie": cookie},
        "token": {"Authorization": f"Token {found['token']}"},
        "jwt": {"Authorization": f"Bearer {found['jwt']}"},
        "key": {"X-Api-Key": found["token"]},
    }
    return found["routes"], ways


def client(server, headers):
    fresh = httpx.Limits(max_keepalive_connections=0)  # on a kept one, each reply waits 40 ms
    return httpx.Client(
        base_url=server.url, headers=headers, limits=fresh, trust_env=False, timeout=120
    )


def some_work(server, login, mark):
    """The ids of an answer, a skip, a draft and a tab, which have `mark` written in them."""
    answered, skipped, begun = tasks_of(server, login)
    project, option = project_of(login), answered["data"]["options"][0]["value"]
    with session_of(server, login) as session:

        def made(path, body):
            return session.post(path, json=body).raise_for_status().json()["id"]

        draft = {"result": result(comment=[f"{mark}-draft"])}
        tab = {"project": project, "data": {"title": f"{mark}-tab"}}
        return {
            "project": project,
            "task": answered["id"],
            "annotation": submit(
                session, answered, answer=option, fits="yes", comment=[f"{mark}-answer"]
            ),
            "skip": submit(session, skipped, skip=True),
            "draft": made(f"/api/tasks/{begun['id']}/drafts", draft),
            "view": made("/api/dm/views/", tab),
            "user": session.get("/api/current-user/whoami").json()["id"],
        }


def address(route, ids):
    """The route with each of its parameters filled in."""
    head = re.split(r"[<(]", route)[0]
    kind = next((kind for word, kind in _KINDS.items() if head.endswith(word)), "project")
    kind = "user" if head.endswith("users/") else kind
    named = {"annotation_id": ids["annotation"], "user_pk": ids["user"], "format": "json"}
    named |= {"task": ids["task"], "task_id": ids["task"]}

    def value(match):
        return str(named.get(match[1] or match[2], ids[kind]))

    path = re.sub(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>", value, route)
    return "/" + re.sub(r"[\\$?]", "", path)


def plain_attempts(route, theirs, methods):
    """Their ids everywhere at once."""
    path, ids = address(route, theirs).rstrip("/"), {"project": theirs["project"]}
    query = ids | {"id": "next_task", "view": theirs["view"], "d": theirs["clip"]}
    for spelling in (path or "/", f"{path}/"):
        for method in methods:
            yield method, spelling, {"params": query, "json": ids}


def mixed_attempts(route, own, theirs):
    """One's own ids, with one of theirs in each place in turn. None of these may succeed."""
    own = own | {"annotation": own["skip"]}  # which, unlike an answer, may be deleted
    allowance, mine = ROUTES.OWN_WORK[route], {"project": own["project"]}
    query, other = mine | {"id": "next_task"}, theirs["project"]
    pointers = {"project": "project", "view": "view", "task": "task", "annotation": "annotation"}
    pointers |= {"draft_id": "draft", "parent_annotation": "annotation"}
    pointers |= {"completed_by": "user", "updated_by": "user", "user": "user"}
    # Whether any task matches would tell what the others answered.
    column = "tasks:project__organization__projects__tasks__annotations__result"
    probe = {"filter": f"filter:{column}", "operator": "contains", "type": "String", "value": "x"}
    filters = {"filters": {"conjunction": "and", "items": [probe]}}
    requests = [
        {"params": query | {"project": other}},
        {"params": query | {"project": [other, own["project"]]}},
        {"params": query | {"project": [own["project"], other]}},
        {"params": query | {"view": theirs["view"]}},
        {"params": query | {"query": json.dumps(filters)}},
        {"params": query, "data": {"project": other}},
        {"params": query, "files": {"project": (None, str(other))}},
        *({"params": query, "json": mine | {f: theirs[kind]}} for f, kind in pointers.items()),
        *(
            {"params": query, "json": mine | body}
            for body in (filters, {"data": filters}, {"ordering": [column]}, {"project": [other]})
        ),
    ]
    for method in allowance.methods.split():
        for request in requests:
            yield method, address(route, own), request
        if allowance.record:
            yield method, address(route, theirs), {"params": query}
        else:
            yield method, address(route, own), {"params": {"id": "next_task"}}
        if allowance.record == "annotation":
            yield method, address(route, theirs | {"annotation": theirs["skip"]}), {}
        if "annotation_id" in route:
            yield method, address(route, own | {"annotation": theirs["annotation"]}), {}


def _state(server, login):
    """All that the builder can see of someone's work, and of the server's set-up."""
    project = project_of(login)
    paths = [f"/api/projects/{project}/", f"/api/dm/views/?project={project}", "/api/invite"]
    paths += ["/api/projects/?include=id,title", "/api/webhooks/", "/api/jwt/settings"]
    with api(server) as http:
        state = [http.get(path).raise_for_status().json() for path in paths]
        people = {user["id"]: user["email"] for user in http.get("/api/users/").json()}
    tasks = re.sub(r'"created_ago": "[^"]*"', "", json.dumps(tasks_of(server, login)))
    return [tasks, people, *state]


def try_everything(workspace, server, team, routes, ways, thorough):
    """As the first of the team, against the second. Unless `thorough`, it is a sample: an
    export, and the routes and methods that annotators may use, each with one credential."""
    me, them, *_ = team
    push(workspace)
    own, theirs = some_work(server, me, "mine"), some_work(server, them, "secret")
    my_clips = {task["data"]["video"] for task in tasks_of(server, me)}
    (foreign,) = (t["data"] for t in tasks_of(server, them) if t["data"]["video"] not in my_clips)
    theirs["clip"] = foreign["video"].partition("?d=")[2]
    before = _state(server, them)
    secrets = ["secret-answer", "secret-draft", "secret-tab", "ftyp", them.email, server.token]
    secrets += [foreign["question"], before[2]["title"], before[4]["token"]]

    def told(response):
        return {secret for secret in secrets if secret.encode() in response.content}

    with api(server) as builder:  # the same requests do find all of it, when they may
        telling = [*ROUTES.OWN_WORK, "api/invite", "api/current-user/token"]
        asked = (a for route in telling for a in plain_attempts(route, theirs, ["GET"]))
        found = [told(builder.get(path, params=more["params"])) for _, path, more in asked]
        found.append(told(builder.get(f"/api/projects/{theirs['project']}/tasks/")))
        assert set().union(*found) == set(secrets)

    clients, sent = [client(server, headers) for headers in ways.values()], []

    def all_are_logged_in():  # or a refusal would prove nothing
        for way, http in zip(ways, clients, strict=True):
            assert "mine-answer" in http.get(f"/api/tasks/{own['task']}").text, way

    def ask(method, path, more, refused, by):
        for http in by:
            http.cookies.clear()
            response = http.request(method, path, **more)
            sent.append(status := response.status_code)
            assert not told(response), (method, path, more)
            assert status in refused if refused else status < 500, (status, method, path, more)

    def next_way():
        return [clients[len(sent) % len(clients)]]

    all_are_logged_in()
    for route, name in routes.items():
        allowance, ours = ROUTES.OWN_WORK.get(route), name.startswith("firsthand:")
        harmless = route in ROUTES.OPEN or (allowance and not allowance.needs_project)
        harmless = harmless or (ours and "<int:" not in route)
        reachable = harmless or allowance or ours
        if not (thorough or reachable) and not route.endswith(">/export"):
            continue
        methods = METHODS if thorough else (allowance.methods if allowance else "GET POST").split()
        for attempt in plain_attempts(route, theirs, methods):
            by = clients if thorough and allowance else next_way()
            ask(
                *attempt, refused=() if harmless else (403, 404, 405) if ours else (403, 404), by=by
            )
        if allowance and allowance.needs_project:
            mixed = list(mixed_attempts(route, own, theirs))
            for attempt in mixed if thorough else mixed[len(sent) % 3 :: 3]:
                ask(*attempt, refused=(403,), by=next_way())
    mine = min(my_clips).partition("?d=")[2]
    detours = [f"{mine}/../../{theirs['clip']}", f"/{theirs['clip']}", "../firsthand.sqlite"]
    for d in (*detours, [mine, theirs["clip"]], [theirs["clip"], mine], "clips/", ""):
        ask("GET", "/data/local-files/", {"params": {"d": d}}, refused=(403,), by=clients)
    all_are_logged_in()
    for http in clients:
        assert http.get(min(my_clips), headers={"Range": "bytes=0-99"}).status_code == 206
        http.close()
    for was, now in zip(before, _state(server, them), strict=True):
        assert was == now, (was, now)
    return own, len(sent)
