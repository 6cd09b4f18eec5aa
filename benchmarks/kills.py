"""Kill every writing command with SIGKILL at seeded points, and rerun it.

Run `python benchmarks/kills.py [KILLS [SEED]]`. A small campaign goes from `init` to `backup`
against a real Label Studio and a loopback model server, with simulated votes. The peer is the same
campaign undisturbed: after each command the store, the release and the scores must equal its own.
Then `review` is killed a fifth as often, in a sitting of keeps, drops, edits and undos.
"""

import sys
import tempfile
import time
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from faults.harness import harness
from faults.processes import fork_server
from faults.review_kills import ReviewKills

KILLS = int(sys.argv[1]) if sys.argv[1:] else 200
SEED = int(sys.argv[2]) if sys.argv[2:] else 0
KINDS = ("store", "file", "network", "end")


def main():
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        fork_server(Path(folder)) as processes,
        harness(Path(folder), processes) as kills,
    ):
        calm = kills.calm()
        for campaigns in count(1):
            kills.disturb(f"{SEED}-{campaigns}", kills=4, most=KILLS)
            print(f"campaign {campaigns}: {kills.landed.total()} kills so far", file=sys.stderr)
            if kills.landed.total() == KILLS:
                break
    print(f"{'command':<22}{'points':>8}{'kills':>8}" + "".join(f"{kind:>9}" for kind in KINDS))
    for name, step in calm.items():
        landed = [kills.landed[name, kind] for kind in KINDS]
        print(f"{name:<22}{step.points:>8}{sum(landed):>8}" + "".join(f"{n:>9}" for n in landed))
    last = calm["backup"]
    print(
        f"{kills.landed.total()} kills in {campaigns} campaigns, {time.monotonic() - began:.0f} s. "
        f"Each ended with the calm one's {last.rows['replies'].total()} replies, "
        f"{last.rows['votes'].total()} votes and {len(last.releases)} release files, byte for "
        f"byte. {kills.paid_unstored} calls were under way at a kill, and were made again."
    )


def review():
    with tempfile.TemporaryDirectory() as folder, fork_server(Path(folder)) as processes:
        kills = ReviewKills(Path(folder), processes)
        for sitting in range(KILLS // 5):
            kills.disturb(f"{SEED}-{sitting}")
    print(
        f"review: {kills.landed.total()} kills among {kills.points} points, "
        f"{kills.landed['store']} of them in the store. No acknowledged action was lost, "
        "none was half done, and the same link worked after each restart."
    )


if __name__ == "__main__":
    main()
    review()
