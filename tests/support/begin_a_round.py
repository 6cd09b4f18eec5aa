"""Begin a round, and leave it half done. Run by the first release's code, so it uses its names.

    python begin_a_round.py WORKSPACE FOOTAGE ITEMS.json

It prints the logins and links that the annotators were given.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import httpx

from firsthand.annotate import invite, pull, push, serve
from firsthand.annotate.accounts import signed_in
from firsthand.schemas import Item
from firsthand.sources import add
from firsthand.workspace import init

root, footage, items = map(Path, sys.argv[1:])
with init(root) as workspace, serve(workspace) as server:
    add(workspace, [footage / "a.mp4"])
    (recording,) = workspace.footage.all()
    for item in json.loads(items.read_text().replace("r" * 64, recording)):
        workspace.items.put(Item.model_validate(item))
    logins = invite(workspace, ["ann", "ben", "cy"])
    queues = push(workspace).queues

    ann = logins[0]
    project = next(q.link for q in queues if q.form == "choice").split("/")[-2]
    with signed_in(server.url, "/user/login/", ann.email, ann.password) as session:
        listed = httpx.get(
            f"{server.url}/api/tasks/?project={project}",
            headers={"Authorization": f"Token {server.token}"},
            trust_env=False,
        )
        tasks = sorted(listed.json()["tasks"], key=lambda task: task["data"]["question"])
        # The first vote is pulled, the second is not, and the third is only a draft.
        for task, kind in zip(tasks, ["annotations/", "annotations/", "drafts"], strict=True):
            answer = next(o["value"] for o in task["data"]["options"] if "kettle" in o["html"])
            ticks = {"answer": answer} | ({} if kind == "drafts" else {"fits": "yes"})
            result = [
                {"from_name": k, "to_name": "video", "type": "choices", "value": {"choices": [v]}}
                for k, v in ticks.items()
            ]
            sent = session.post(f"/api/tasks/{task['id']}/{kind}", json={"result": result})
            sent.raise_for_status()
            if task is tasks[0]:
                assert pull(workspace).votes == 1
print(json.dumps({"logins": list(map(asdict, logins)), "queues": list(map(asdict, queues))}))
