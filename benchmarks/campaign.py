"""A whole campaign through a real Label Studio: 7,000 items and 16 simulated annotators, of whom
two are careless and one leaves. A push and a pull are each killed midway.

Run `python benchmarks/campaign.py [ITEMS]`. Commands are timed as processes, start to end, beside
a bare SDK import and export of the same tasks. All items share one clip, so cutting is left out.
One by one the votes would take an hour, and an annotator cannot send them in bulk. So the builder
does, and they are then signed over in the server's database.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from label_studio_sdk import LabelStudio

from firsthand.annotate import invite, serve, set_state, vouch
from firsthand.annotate.accounts import signed_in
from firsthand.annotate.api_client import connect
from firsthand.annotate.credentials import server_folder
from firsthand.annotate.environment import DATABASE
from firsthand.annotate.form import form_for
from firsthand.demo.scenes import draw_scenes
from firsthand.schemas import quiet, seeded
from firsthand.sources import add
from firsthand.verify import judge, quality
from firsthand.workspace import init

ITEMS = int(sys.argv[1]) if sys.argv[1:] else 7000
NAMES = [f"simulated-{n:02}" for n in range(1, 17)]
CARELESS, LEAVER = {NAMES[3], NAMES[10]}, NAMES[6]


def stock(workspace):
    clip = draw_scenes(workspace.root / "footage")[0]
    rows = [
        {
            "id": f"i{n}",
            "video": str(clip),
            "scenario": f"scenario-{n % 5}",
            "dialogue": [{"speaker": "AB"[t % 2], "text": "Some talk. " * 8} for t in range(4)],
            "question": f"What did I pick up in step {n}?",
            "options": [f"thing {n} {letter}" for letter in "wxyz"],
            "answer": "ABCD"[n % 4],
        }
        for n in range(ITEMS)
    ]
    (workspace.root / "items.json").write_text(json.dumps(rows))
    add(workspace, [workspace.root / "items.json"])
    vouch(workspace, [f"i{n}" for n in range(ITEMS // 50)])


def command(workspace, name, kill_when=None):
    """Run `annotate NAME`, or kill it once `kill_when` holds."""
    line = [sys.executable, "-m", "firsthand", "-C", workspace.root, "annotate", name, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        if kill_when:
            while not kill_when():
                assert process.poll() is None, "it ended before it could be killed"
                time.sleep(0.5)
            process.kill()
            print(f"{name}: killed after {time.perf_counter() - start:.0f} s")
            return
        result = json.loads(process.communicate()[0])
    assert process.returncode == 0, result
    done = f"sent {result['tasks']:,} tasks" if name == "push" else f"{result['votes']:,} new votes"
    print(f"{name}: {time.perf_counter() - start:.1f} s, {done}", flush=True)


def on_server(workspace, which):
    """Each person's project, and its `answered` or `unanswered` tasks."""
    with connect(workspace, quiet) as studio:
        projects = {name: studio.project(name, "choice") for name in NAMES}
        return {name: (id_, getattr(studio, which)(id_)) for name, id_ in projects.items()}


def form(item, name, key):
    rng = seeded("campaign", key)
    wrong = rng.random() < (0.6 if name in CARELESS else 0.03 + NAMES.index(name) / 100)
    chosen = {"answer": rng.choice(item.options).id if wrong else item.answer, "fits": "yes"}
    return [
        {"from_name": control, "to_name": "video", "type": "choices", "value": {"choices": [value]}}
        for control, value in chosen.items()
    ]


def work(workspace, server, logins):
    """Everyone answers their open tasks, but the leaver only a third. Gives how many."""
    items = {item.id: item for item in workspace.items.all()}
    asked = {a.key: items[a.item] for a in workspace.ballots.assignments()}
    there, cast = on_server(workspace, "unanswered"), 0
    keys = Counter(task["data"]["key"] for _, tasks in there.values() for task in tasks)
    assert set(keys.values()) == {1}, "a task was sent twice"
    due = {a.key for a in workspace.ballots.open_assignments() if a.purpose != "adjudicate"}
    assert due == set(keys), "a task is astray"
    for login in logins:
        project, tasks = there[login.name]
        tasks = tasks[: len(tasks) // 3] if login.name == LEAVER else tasks
        if not tasks:
            continue
        forms = [
            {"task": t["id"], "result": form(asked[key := t["data"]["key"]], login.name, key)}
            for t in tasks
        ]
        with signed_in(server.url, "/user/login/", server.email, server.password) as session:
            path = f"/api/projects/{project}/import/predictions"
            session.post(path, json=forms).raise_for_status()
            path = f"/api/dm/actions?id=predictions_to_annotations&project={project}"
            chosen = {"all": False, "included": [task["id"] for task in tasks]}
            session.post(path, json={"selectedItems": chosen}).raise_for_status()
        sign_over(workspace, project, login)
        cast += len(tasks)
    return cast


def sign_over(workspace, project, login):
    """Make the annotations in a project its owner's."""
    user = workspace.ballots.find_annotator(login.name).user_id
    sql = (
        "UPDATE task_completion SET completed_by_id = ?1, updated_by_id = ?1 WHERE project_id = ?2"
    )
    with closing(sqlite3.connect(server_folder(workspace) / DATABASE, timeout=60)) as db, db:
        db.execute(sql, (user, project))


def bare_sdk(server, there):
    """The least that a script of one's own would do."""
    client = LabelStudio(base_url=server.url, api_key=server.token, timeout=600)
    start = time.perf_counter()
    for project, _ in there.values():
        b"".join(client.projects.exports.download_sync(project, export_type="JSON"))
    print(f"bare SDK export: {time.perf_counter() - start:.1f} s")
    start = time.perf_counter()
    config = form_for("choice").layout.config
    for name, (_, tasks) in there.items():
        project = client.projects.create(title=f"peer {name}", label_config=config)
        client.projects.import_tasks(project.id, request=[{"data": t["data"]} for t in tasks])
    print(f"bare SDK import: {time.perf_counter() - start:.1f} s")


def campaign(folder, *, killing):
    print("With kills" if killing else "Undisturbed", flush=True)
    with init(folder) as workspace, serve(workspace) as server:
        stock(workspace)
        logins = invite(workspace, NAMES, cast_by="simulation")
        client = LabelStudio(base_url=server.url, api_key=server.token)
        if killing:
            command(workspace, "push", lambda: client.projects.get(8).task_number)
        command(workspace, "push")
        cast = work(workspace, server, logins)
        if killing:
            command(workspace, "pull", lambda: workspace.ballots.history(annotator=NAMES[7]))
        command(workspace, "pull")
        set_state(workspace, [LEAVER], "left")
        command(workspace, "push")
        cast += work(workspace, server, logins)
        command(workspace, "pull")

        stored, judged = workspace.ballots.history(), judge(workspace)
        assert len(stored) == len({vote.task for vote in stored}) == cast, "a vote is lost or twice"
        voters = Counter((len(e.votes), len({v.annotator for v in e.votes})) for e in judged)
        assert voters == {(3, 3): ITEMS}, voters
        print(f"{cast:,} votes and checks stored, and three different voters on every item")
        ranked = quality(workspace)
        print("Last:", "; ".join(f"{p.annotator} {p.skill:.2f} {p.flags}" for p in ranked[-3:]))
        assert {person.annotator for person in ranked[-2:]} == CARELESS
        if not killing:
            bare_sdk(server, on_server(workspace, "answered"))
        return sorted((vote.task, vote.answer) for vote in stored)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        calm = campaign(Path(scratch, "calm"), killing=False)
        assert campaign(Path(scratch, "killed"), killing=True) == calm
        print("The two campaigns stored the same votes")
