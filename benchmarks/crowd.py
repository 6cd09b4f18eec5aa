"""How long a crowd worker waits for their first page, on a real Label Studio.

Run `python benchmarks/crowd.py [ITEMS]`. Arrivals are timed on a full pool, and again once most of
it is done. The simulated workers in between have votes in the store, but no projects.
"""

import re
import statistics
import tempfile
import time

import httpx
from campaign import ITEMS, stock

from firsthand.annotate import invite_crowd, push, serve
from firsthand.annotate.assignments import assignment
from firsthand.annotate.crowd_records import CrowdStore, CrowdWorker
from firsthand.schemas import Annotator, Vote, digest
from firsthand.workspace import init

SHARE = 30


def arrive(link, number):
    start = time.perf_counter()
    address = re.sub(r"[^=]+$", digest("worker", number, length=24), link)
    page = httpx.get(address, follow_redirects=True, trust_env=False, timeout=300)
    assert "<h1>Practice" in page.text, page.text
    return time.perf_counter() - start


def store_finished_workers(workspace):
    """Three votes on each of nine tenths of the items. Gives the number of workers."""
    items, ballots, names = workspace.items.all()[: ITEMS * 9 // 10], workspace.ballots, set()
    with workspace.db.transaction():
        for place, item in enumerate(items):
            for name in (f"earlier:{place // SHARE}-{n}" for n in range(3)):
                names.add(name)
                ballots.assign([a := assignment(item, name)])
                cast = {"item": a.item, "revision": a.revision, "annotator": name, "task": a.key}
                ballots.append(Vote(**cast, answer=item.answer, fits=True, cast_by="simulation"))
        for name in sorted(names):
            person = Annotator(name=name, email=name, user_id=0, state="left", crowd=True)
            ballots.put_annotator(person)
            times = {"arrived_at": 0, "dealt_at": 0}
            worker = CrowdWorker(name=name, worker_id=name, ending="finished", **times)
            CrowdStore(workspace).put_worker(worker)
    return len(names)


def main():
    with tempfile.TemporaryDirectory() as folder, init(folder) as workspace, serve(workspace):
        stock(workspace)
        workspace.set("crowd", "places", value=ITEMS)
        link = invite_crowd(workspace, cast_by="simulation").link
        push(workspace)
        print(f"The first arrival, which starts the process: {arrive(link, 0):.1f} s")
        median = statistics.median(arrive(link, n) for n in range(1, 6))
        print(f"{ITEMS:,} items, no votes: {median:.1f} s", flush=True)
        workers = store_finished_workers(workspace)
        median = statistics.median(arrive(link, n) for n in range(6, 11))
        print(f"After {workers:,} workers: {median:.1f} s")


if __name__ == "__main__":
    main()
