"""Where the pins are kept, and how they are read."""

import json
from collections.abc import Collection
from pathlib import Path

RECORDED = Path(__file__).parent / "recorded"


def lines(name: str) -> list[str]:
    path = RECORDED / name
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def mapping(name: str) -> dict:
    path = RECORDED / name
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def assert_as_recorded(pin: str, observed: dict, kept: Path, but: Collection[str] = ()) -> None:
    """`kept` is the folder that holds the values behind the hashes."""
    recorded = mapping(f"runs/{pin}.json")
    assert recorded, f"Nothing is recorded. Run `python scripts/write_pins.py {pin}`."
    changes = [
        f"{name}: {recorded.get(name, '(new)')} -> {observed.get(name, '(gone)')}"
        for name in sorted(recorded | observed)
        if recorded.get(name) != observed.get(name) and name not in but
    ]
    if changes:
        shown = "\n".join(changes[:: 1 + len(changes) // 25])
        raise AssertionError(
            f"{len(changes)} of {len(recorded)} values differ, such as:\n{shown}\n"
            f"Compare {kept} with what this leaves under the version that was recorded:\n"
            f"PYTHONPATH=OLD/src python scripts/write_pins.py --keep DIR {pin}"
        )
