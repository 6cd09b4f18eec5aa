"""A program that was written against an earlier release's names still runs."""

import inspect
import re
from collections import defaultdict
from importlib import import_module
from inspect import Parameter, Signature

import pytest
from pins import files, surface

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

LINE = re.compile(r"([\w.]+)\.(\w+)(?::(\w+))?(\(.*\))?")
PINNED = defaultdict(list)
for pinned_line in files.lines("exports.txt"):
    PINNED[LINE.fullmatch(pinned_line)[1]].append(pinned_line)


def broken_calls(old: Signature, new: Signature, renamed: dict[str, str]) -> list[str]:
    """The ways in which a call that suited `old` fails, or means something else, under `new`."""
    problems = []
    kinds = {parameter.kind for parameter in new.parameters.values()}
    positional = [p for p in new.parameters.values() if p.kind in surface.POSITIONAL]
    matched = set()
    for place, was in enumerate(old.parameters.values()):
        if was.kind in surface.VARIADIC:
            if was.kind not in kinds:
                problems.append(f"{was} is gone")
            continue
        now = new.parameters.get(renamed.get(was.name, was.name))
        if was.kind is Parameter.POSITIONAL_ONLY:
            now = positional[place] if place < len(positional) else None
        if now is None:
            problems.append(f"{was.name} is gone")
            continue
        matched.add(now.name)
        if was.kind in surface.POSITIONAL and positional[place : place + 1] != [now]:
            problems.append(f"{was.name} is not argument {place + 1}")
        if now.kind is Parameter.POSITIONAL_ONLY and was.kind is not now.kind:
            problems.append(f"{was.name} cannot be passed by name")
        if was.default is not Parameter.empty:
            changed = was.default is not ... and now.default != was.default
            if now.default is Parameter.empty or changed:
                problems.append(f"{was.name} has lost its default")
    for now in new.parameters.values():
        required = now.default is Parameter.empty and now.kind not in surface.VARIADIC
        if required and now.name not in matched:
            problems.append(f"{now.name} is new and has no default")
    return problems


def problems_with(line: str) -> list[str]:
    package, name, member, parameters = LINE.fullmatch(line).groups()
    if not hasattr(import_module(package), name):
        return [] if member else ["it is gone"]
    value = getattr(import_module(package), name)
    if inspect.ismodule(value):
        return ["a module of the same name hides it"]
    if member and not hasattr(value, member) and member not in surface.attributes(value):
        return ["it is gone"]
    if member:
        value = surface.method(value, member)
    if not parameters:
        return ["it has become a method"] if member and value else []
    if (found := surface.signature(value)) is None:
        return ["it cannot be called"]
    return broken_calls(surface.read(parameters), found, surface.renamed_arguments(value))


@pytest.mark.parametrize("package", PINNED)
def test_every_call_that_worked_still_works(package):
    problems = [f"{line}: {why}" for line in PINNED[package] for why in problems_with(line)]
    assert not problems, "\n".join(problems)


def test_every_exported_name_can_be_imported_from_the_module_that_defined_it():
    problems = []
    assert len(files.lines("modules.txt")) > 100
    for line in files.lines("modules.txt"):
        path, *names = line.split()
        try:
            module = import_module(path)
        except ImportError as error:
            if (error.name or "").partition(".")[0] not in ("torch", "transformers", "peft"):
                problems.append(f"{path}: {error}")
            continue
        problems += [f"{path} lacks {name}" for name in names if not hasattr(module, name)]
    # Importing `package.name` as a module can replace the function that is exported as that.
    hidden = (name for name, value in surface.exports() if inspect.ismodule(value))
    problems += [f"{name} is hidden by a module of the same name" for name in hidden]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    ("new", "works"),
    [
        ("(a, b=1, *, c=...)", True),
        ("(a=0, b=1, c=5, *, d=None)", True),
        ("(renamed, b=1, *, c=...)", True),
        ("(x, b=1, *, c=...)", False),
        ("(a, d=0, b=1, *, c=...)", False),
        ("(a, b=2, *, c=...)", False),
        ("(a, *, b=1, c=...)", False),
        ("(a, /, b=1, *, c=...)", False),
        ("(a, b=1, *, c)", False),
        ("(a, b=1, *, c=..., d)", False),
        ("(a, b=1, **others)", False),
    ],
)
def test_the_comparison_allows_additions_and_nothing_else(new, works):
    old, renamed = surface.read("(a, b=1, *, c=...)"), {"a": "renamed"} if "renamed" in new else {}
    assert (not broken_calls(old, surface.read(new), renamed)) == works
