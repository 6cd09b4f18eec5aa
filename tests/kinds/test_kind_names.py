"""No code outside a kind's own folder asks for that kind by name."""

import ast
import re
from pathlib import Path

import pytest

import firsthand

SOURCE = Path(firsthand.__file__).parent
NAMES = {folder.name for folder in (SOURCE / "kinds").iterdir() if (folder / "rules.py").exists()}
QUOTED = rf"""["'](?:{"|".join(NAMES)})["']"""
IN_TEXT = re.compile(
    rf"""(?:[=!]==?|\?\?|\bWHEN|\bkind\ =|\b(?:of|get)\()\ ?{QUOTED}  # compared with, or looked up
    | {QUOTED}\ ?(?:[=!]=|:|\ in\ |\ not\ in\ )
    | \b(?:in|IN)\ [(\[]{QUOTED}
    | \bkinds\.(?:{"|".join(NAMES)})\b(?!\.)  # a template's attribute
    | ^\s*(?:{"|".join(NAMES)}):\ ?\(  # the key of a function in JavaScript""",
    re.VERBOSE | re.MULTILINE,
)
KEYED = re.compile(r"^[A-Z_]+$|kind")
# A recipe says which kind it makes. construct/matched is the shared part of two recipes.
MAY_NAME_KINDS = ("kinds", "recipes", "construct/matched")
LOOK_UPS = {"get", "all", "of", "kind_part", "verdict_rules"}


def names_in(node):
    """The kinds that a string, or a collection of strings, names."""
    if isinstance(node, ast.Constant):
        return {node.value} & NAMES
    parts = getattr(node, "elts", None) or getattr(node, "keys", ())
    return {name for part in parts if isinstance(part, ast.Constant) for name in names_in(part)}


def asks_by_name(node):
    match node:
        case ast.Compare():
            return any(map(names_in, [node.left, *node.comparators]))
        case ast.MatchValue():
            return bool(names_in(node.value))
        case ast.Subscript():
            return bool(names_in(node.slice) and KEYED.search(ast.unparse(node.value)))
        case ast.Dict(keys=parts) | ast.Set(elts=parts) | ast.Tuple(elts=parts):
            # Among other words, one such name is as likely a recipe's, or the state of a task.
            return len(names_in(node)) >= 2 or 0 < len(names_in(node)) == len(parts)
        case ast.Call(func=ast.Attribute(attr=called) | ast.Name(id=called)):
            looks_up = called in LOOK_UPS or called.endswith("_of")
            return looks_up and any(map(names_in, [*node.args, *(k.value for k in node.keywords)]))
        case ast.Constant(value=str(text)):
            return "SELECT" in text and bool(IN_TEXT.search(text))
    return False


def lines_that_ask(source, suffix):
    if suffix == ".py":
        nodes = list(ast.walk(ast.parse(source)))
        # In `model_copy(update={"open": False})` the keys are a record's fields.
        fields = [n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == "update"]
        return sorted({node.lineno for node in nodes if node not in fields and asks_by_name(node)})
    return [source.count("\n", 0, found.end()) + 1 for found in IN_TEXT.finditer(source)]


def test_no_stage_names_a_kind():
    assert len(NAMES) >= 4
    found = [
        f"{path.relative_to(SOURCE)}:{line}"
        for suffix in (".py", ".jinja", ".js", ".xml", ".html")
        for path in SOURCE.rglob(f"*{suffix}")
        if not any(path.is_relative_to(SOURCE / folder) for folder in MAY_NAME_KINDS)
        for line in lines_that_ask(path.read_text("utf-8"), suffix)
    ]
    assert not found, f"Ask the kind for the behaviour, and do not test its name: {found}"


@pytest.mark.parametrize(
    ("suffix", "source", "asks"),
    [
        (".py", 'item.kind == "choice"', True),
        (".py", 'kind not in ("open", "episode")', True),
        (".py", '"open" in kinds', True),
        (".py", 'NOUNS = {"decision": "decision item"}', True),
        (".py", 'kinds.keys() - {"choice"}', True),
        (".py", 'SCORERS["open"]', True),
        (".py", 'items.all(kind="choice")', True),
        (".py", 'match kind:\n    case "episode": pass', True),
        (".py", """run("SELECT CASE kind WHEN 'choice' THEN 1 END")""", True),
        (".jinja", '{% if section.kind == "open" %}', True),
        (".jinja", '{{ "x" if "decision" in kinds }}', True),
        (".jinja", "{% if kinds.episode %}", True),
        (".js", 'item.kind ?? "choice"', True),
        (".js", "{\n  choice: (item) => [],\n}", True),
        (".py", 'SIZES = {"sound": 4, "decision": 2}', False),
        (".py", 'Item(kind="decision")', False),
        (".py", 'state = task.closed or "open"', False),
        (".jinja", "Each decision has a choice: speak or not.", False),
    ],
)
def test_what_counts_as_asking(suffix, source, asks):
    assert bool(lines_that_ask(source, suffix)) == asks
