"""Kill firsthand with SIGKILL at seeded points of its work, and check that nothing is lost.

Run `python benchmarks/kills.py [KILLS [SEED]]`. A process counts its writes to the store, file
operations and network sends and receives, and kills itself at one of them. It is forked with its
imports made, so no kill is spent on them. The peer is always the same work, undisturbed.

- Commands, 40% of the kills: a small campaign from `init` to `backup`, against a real Label Studio
  and a loopback model server, with simulated votes. After each command the store, the release and
  the scores must equal the peer's.
- Review, 35%: keeps, drops, edits, a rescue, a redraft and undos. An acknowledged action must be
  stored, and the one under way must be whole or absent.
- Offline batches, 25%: `construct --batch-dir` in every round, with jobs that also end early. The
  items must be those of direct calls, and no request may be run twice.

The commands take one core, and the other two parts share a second.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from faults.batch_kills import BatchKills
from faults.harness import harness
from faults.processes import fork_server
from faults.review_kills import ReviewKills
from support.service import Service

KILLS = int(sys.argv[1]) if sys.argv[1:] else 1000
SEED = int(sys.argv[2]) if sys.argv[2:] else 0
KINDS = ("store", "file", "network", "end")


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, fork_server(Path(folder)) as processes:
        yield Path(folder), processes


@contextmanager
def with_a_model(make_kills):
    service = Service()
    try:
        with scratch() as (folder, processes):
            yield make_kills(folder, processes, service)
    finally:
        service.stop()


def repeat(name, kills, most, /, **options):
    """Disturb the work again and again, until `most` kills have landed. Gives how many times."""
    began, times = time.monotonic(), 0
    while kills.landed.total() < most:
        times += 1
        kills.disturb(f"{SEED}-{times}", most=most, **options)
        seconds = time.monotonic() - began
        print(f"{name}: {kills.landed.total()} of {most} kills, {seconds:.0f} s", file=sys.stderr)
    return times


def commands(most):
    """Like the other parts, it gives rows of a name, points and kills by kind, and a summary."""
    with scratch() as (folder, processes), harness(folder, processes) as kills:
        calm = kills.calm()
        campaigns = repeat("commands", kills, most, kills=8)
    rows = [(name, calm[name].points, [kills.landed[name, k] for k in KINDS]) for name in calm]
    last = calm["backup"]
    return rows, (
        f"Commands: {most} kills in {campaigns} campaigns. Each ended with the calm one's "
        f"{last.rows['replies'].total()} replies, {last.rows['votes'].total()} votes and "
        f"{len(last.releases)} release files, byte for byte. {kills.paid_unstored} calls were "
        "under way at a kill, and were made again."
    )


def review(most):
    with with_a_model(ReviewKills) as kills:
        sittings = repeat("review", kills, most)
    rows = [
        (f"review: {name}", points, [kills.landed[name, kind] for kind in KINDS])
        for name, points in kills.points.items()
    ]
    return rows, (
        f"Review: {most} kills in {sittings} sittings. No acknowledged action was lost, none was "
        f"half done, and the same link worked after each restart. {kills.paid_unstored} calls "
        "were under way at a kill, and were made again."
    )


def batches(most):
    with with_a_model(BatchKills) as kills:
        runs = repeat("batches", kills, most)
    row = "construct --batch-dir", sum(kills.points), [kills.landed[kind] for kind in KINDS]
    return [row], (
        f"Offline batches: {most} kills in {runs} runs. Each ended with the "
        f"{kills.wanted['items'].total()} items of direct calls, and ran each of its "
        f"{kills.wanted['replies'].total()} requests once."
    )


def main():
    began = time.monotonic()
    shares = {review: KILLS * 35 // 100, batches: KILLS * 25 // 100}
    shares = {commands: KILLS - sum(shares.values()), **shares}
    with ProcessPoolExecutor(2) as pool:
        running = [pool.submit(part, most) for part, most in shares.items()]
        results = [part.result() for part in running]
    rows = [row for own, _ in results for row in own]
    print(f"{'work':<22}{'points':>8}{'kills':>8}" + "".join(f"{kind:>9}" for kind in KINDS))
    for name, points, landed in rows:
        print(f"{name:<22}{points:>8}{sum(landed):>8}" + "".join(f"{n:>9}" for n in landed))
    print(*(summary for _, summary in results), sep="\n")
    print(f"{sum(sum(landed) for *_, landed in rows)} kills in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
