"""What is special about small models is listed in one module, and decided nowhere else."""

import re
from dataclasses import fields
from pathlib import Path

import firsthand
from firsthand.models.small_models import Abilities

ROOT = Path(firsthand.__file__).parent
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in ROOT.rglob("*.py")
}


def test_no_code_asks_for_a_models_size():
    # The audit's record of a trial has a field of the same name.
    asks = re.compile(r"(?<!\btrial)(?<!\bt)\.small\b")
    assert [name for name, text in SOURCES.items() if asks.search(text)] == ["models/model.py"]


def test_every_listed_ability_is_asked_for():
    asked = set(re.findall(r"\bcan\.(\w+)", "".join(SOURCES.values())))
    assert {ability.name for ability in fields(Abilities)} <= asked
