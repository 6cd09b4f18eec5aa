"""Where the pins are kept, and how they are read."""

import json
from pathlib import Path

RECORDED = Path(__file__).parent / "recorded"


def lines(name: str) -> list[str]:
    path = RECORDED / name
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def mapping(name: str) -> dict:
    path = RECORDED / name
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
