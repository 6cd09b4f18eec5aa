"""A round that began under the first release is finished, with the links that were given then."""

import json
import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect
from support.keyboard import Typist
from support.records import decision_item, episode_item, item, open_item
from support.studio import browser_page, session_of, submit, tasks_of

from firsthand.annotate import Login, Queue, invite, pull, push, serve
from firsthand.verify import judge
from firsthand.workspace import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.long]

RELEASE = "322e02b"
TESTS = Path(__file__).parents[1]


@pytest.fixture
def begun(tmp_path, footage):
    """The workspace's folder, and the logins and queues that the first release printed."""
    try:
        command = ["git", "archive", "--format=zip", RELEASE, "src"]
        archive = subprocess.run(command, cwd=TESTS.parent, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"this copy has no git history back to {RELEASE}")
    ZipFile(BytesIO(archive.stdout)).extractall(tmp_path / "old")
    items = [item(f"q{n}", question=f"What did I fill, part {n}?", scenario="x") for n in range(3)]
    items += [open_item(), decision_item(), episode_item()]
    records = [each.model_dump(mode="json", exclude_defaults=True) for each in items]
    (tmp_path / "items.json").write_text(json.dumps(records))
    script, root = TESTS / "support" / "begin_a_round.py", tmp_path / "bench"
    printed = subprocess.check_output(
        [sys.executable, "-P", script, root, footage, tmp_path / "items.json"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "old" / "src")},
    )
    given = json.loads(printed)
    assert all("/projects/" in login["link"] for login in given["logins"]), "not the old code"
    return root, [Login(**x) for x in given["logins"]], [Queue(**x) for x in given["queues"]]


def test_it_is_finished_with_the_old_links(begun):
    root, (ann, *others), queues = begun
    with Workspace(root) as workspace, serve(workspace) as server:
        with browser_page(server.url) as page:
            # No command but `serve` has run, so the projects still have their old forms.
            page.goto(ann.link)
            page.fill("#email", ann.email)
            page.fill("#password", ann.password)
            page.keyboard.press("Enter")
            typist = Typist(page)
            assert typist.next_task()["question"] == "What did I fill, part 2?"
            expect(page.get_by_text("2 of 6 finished")).to_be_visible()
            typist.finish("y")  # her draft has the answer
            assert typist.next_task()["question"] == open_item().question
            typist.finish("1", "y")
            typist.next_task()

            assert push(workspace).tasks == 0
            page.goto(ann.link)  # that project is finished, so it leads on
            typist.next_task()
            expect(page.get_by_text("4 of 6 finished")).to_be_visible()

        filled = {
            "open": {"answer": "right"},
            "decision": {"answer": "speak", "when": 61},
            "episode": {"answer_0": "right", "answer_1": "right"},
        }
        for login in (ann, *others):
            with session_of(server, login) as session:
                for queue in (queue for queue in queues if queue.annotator == login.name):
                    assert session.get(queue.link, follow_redirects=True).is_success
                    for task in (t for t in tasks_of(server, queue) if not t["annotations"]):
                        options = task["data"].get("options", ())
                        kettle = [o["value"] for o in options if "kettle" in o["html"]]
                        controls = filled.get(queue.form) or {"answer": kettle[0]}
                        submit(session, task, fits="yes", **controls)
        pulled = pull(workspace)
        assert (pulled.total, pulled.problems) == (18, [])
        assert [entry.verdict.name for entry in judge(workspace)] == ["accepted"] * 6

        (again,) = invite(workspace, ["ann"])
        assert (again.password, again.project_link) == (ann.password, ann.link)
        with session_of(server, ann) as session:
            assert "All done" in session.get("/firsthand/").text
