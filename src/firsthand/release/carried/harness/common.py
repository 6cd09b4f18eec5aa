"""What the tasks for lmms-eval and Inspect share. It needs only Python's standard library."""

import hashlib
import importlib
import json
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

HERE = Path(__file__).resolve().parent
RELEASE = HERE.parent
SETTINGS: dict[str, Any] = json.loads((HERE / "settings.json").read_bytes())


def _rows(split: str) -> list[dict[str, Any]]:
    if split not in SETTINGS["splits"]:
        raise ValueError(f"No split {split!r}. Choose from: {', '.join(SETTINGS['splits'])}.")
    return [json.loads(line) for line in (HERE / f"{split}.jsonl").read_bytes().splitlines()]


@cache
def homes() -> dict[str, str]:
    """Each item's split."""
    return {row["id"]: split for split in SETTINGS["splits"] for row in _rows(split)}


@cache
def items(split: str) -> dict[str, dict[str, Any]]:
    """A split's items by id. Stops if a clip is missing, before any model call is paid for."""
    rows = _rows(split)
    missing = {row["clip"] for row in rows if not (RELEASE / row["clip"]).is_file()}
    if missing:
        remedy = f"Cut them from your own copy: firsthand clips {RELEASE} --videos DIR"
        if any(name.startswith("videos/") for name in missing):
            remedy = "Fetch the release again, with its videos folder."
        raise FileNotFoundError(f"{len(missing)} clips of the {split} split are missing. {remedy}")
    return {row["id"]: row | {"clip": str(RELEASE / row["clip"])} for row in rows}


@cache
def _parser() -> ModuleType:
    # Named after its place, so that two releases in one process each use their own parser.
    package = ModuleType(f"answers_{hashlib.sha256(bytes(HERE)).hexdigest()[:12]}")
    package.__path__ = [str(HERE / "answers")]
    sys.modules[package.__name__] = package
    return importlib.import_module(f"{package.__name__}.answer_parser")


def picked(item: dict[str, Any], reply: str) -> str | None:
    """The letter that a reply chooses, or None if it cannot be parsed."""
    index = _parser().parse_answer(reply, item["options"])
    return None if index is None else chr(ord("A") + index)
