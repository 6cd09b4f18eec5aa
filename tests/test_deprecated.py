"""Old names and import paths work, and warn at the line that uses them."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from firsthand import deprecated


def imported(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"firsthand.{module}"), name)


@pytest.mark.parametrize("old", deprecated.NAMES)
def test_an_old_name_is_the_new_thing(old):
    with pytest.warns(DeprecationWarning, match=deprecated.NAMES[old]):
        assert imported(old) == imported(deprecated.NAMES[old])


@pytest.mark.parametrize("old", deprecated.ATTRIBUTES)
def test_an_old_method_is_the_new_one(old):
    owner, _, name = old.rpartition(".")
    with pytest.warns(DeprecationWarning, match=deprecated.ATTRIBUTES[old]):
        assert getattr(imported(owner), name) == getattr(
            imported(owner), deprecated.ATTRIBUTES[old]
        )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_old_module_leads_to_one_that_exists_and_hides_none():
    source = import_module("firsthand").__path__[0]
    for old, new in deprecated.MODULES.items():
        assert new not in deprecated.MODULES
        assert import_module(f"firsthand.{new}").__file__
        assert import_module(f"firsthand.{old}").__all__
        assert not any(
            Path(source, old.replace(".", "/") + end).exists() for end in (".py", "/__init__.py")
        )


def test_an_old_argument_is_passed_on():
    @deprecated.accepts_old_arguments
    def score(benchmark, seed=0):
        return benchmark, seed

    with pytest.warns(DeprecationWarning, match="`exam` of score .* use `benchmark`"):
        assert score(exam="a", seed=1) == ("a", 1)
    with pytest.raises(TypeError):
        score(exam="a", benchmark="b")


def test_an_old_program_runs_and_is_shown_its_own_lines(tmp_path):
    program = tmp_path / "old.py"
    program.write_text(
        "from firsthand.evaluate.exam import Exam, read_exam\n"
        "from firsthand.construct.sound import Sound\n"
        "from firsthand.annotate.baseline import baseline as function\n"
        "from firsthand.annotate import baseline\n"
        "from firsthand.audit import *\n"
        "print(Exam.__name__, Sound.name, baseline is function, mend.__name__)\n"
    )
    done = subprocess.run([sys.executable, program], capture_output=True, text=True)
    assert done.stdout == "Benchmark sound True repair_and_prune\n", done.stderr
    for line in (1, 2, 3, 5):
        assert f"old.py:{line}: DeprecationWarning" in done.stderr
