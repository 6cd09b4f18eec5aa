"""Every schema that a reply is asked in, against what each service says it takes."""

import ast
import importlib
import json
from pathlib import Path
from typing import Any, get_args, get_type_hints

import pytest
from pydantic import BaseModel, Field, create_model
from support.schema_rules import claude_faults, gemini_faults, openai_faults
from support.service import from_openapi

from firsthand.models import Model, Request
from firsthand.models.declining import declinable
from firsthand.models.request import json_schema
from firsthand.prompts import Message, Prompt
from firsthand.providers.anthropic.messages import request_body
from firsthand.providers.gemini.batch_schema import openapi_schema
from firsthand.providers.openai.chat_format import chat_body
from firsthand.schemas import Record
from firsthand.workspace import ModelSettings

ROOT = Path(__file__).parents[2]
ASKING = {"Step", "Request", "JudgeCase", "ask"}
WRITE_NO_REQUEST = {"schemas", "workspace", "sources", "annotate", "release", "review"}


def is_model(value):
    return isinstance(value, type) and issubclass(value, BaseModel) and bool(value.model_fields)


def names_asked_for(tree):
    """The names that are given to a step, a request or a judge, or as any `schema`."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        asks = getattr(call.func, "id", "") in ASKING
        given = [word.value for word in call.keywords if (word.arg or "").endswith("schema")]
        for value in given + call.args * asks:
            branches = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
            yield from (branch.id for branch in branches if isinstance(branch, ast.Name))


def builds_a_model(function):
    return any(
        getattr(node, "id", "") == "create_model" or isinstance(node, ast.ClassDef)
        for node in ast.walk(function)
    )


@pytest.fixture(scope="module")
def schemas():
    """Models that are named in a call, that are no stored `Record`, or that a function builds."""
    found, builders = set(), []
    for folder in (ROOT / "src", ROOT / "examples" / "src"):
        for path in sorted(folder.rglob("*.py")):
            source = path.read_text()
            signs = ("Step(", "Request(", "JudgeForm", "(BaseModel)", "create_model")
            if "studio_site" in path.parts or not any(sign in source for sign in signs):
                continue
            name = ".".join(path.relative_to(folder).with_suffix("").parts)
            if name.split(".")[1] in WRITE_NO_REQUEST:
                continue
            with pytest.MonkeyPatch.context() as patch:
                patch.syspath_prepend(folder)
                members, tree = vars(importlib.import_module(name)), ast.parse(source)
            found |= {m for n in names_asked_for(tree) if is_model(m := members.get(n))}
            own = (m for m in members.values() if is_model(m) and m.__module__ == name)
            found |= {model for model in own if not issubclass(model, Record)}
            functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
            builders += [members[f.name] for f in functions if builds_a_model(f)]
    builders.remove(declinable)
    # Those that take a number come first, since the others extend what they build.
    takes = {build: next(iter(get_type_hints(build).values())) for build in builders}
    for build in sorted(builders, key=lambda build: takes[build] is not int):
        if takes[build] is int:
            found |= {build(number) for number in (2, 4, 26)}
        else:
            (base,) = get_args(takes[build])
            found |= {build(m) for m in found if issubclass(m, base) and m.__name__[0] != "_"}
    return found | set(map(declinable, found))


def request_for(name, schema):
    prompt = Prompt("test", "", (Message("user", "Hi"),), 0)
    return Request(Model(name, ModelSettings()), prompt, schema, None, 0, 100)


def faults(schema):
    """What each service would object to in the schema that it is sent."""

    def chat(name):
        body = json.loads(chat_body(request_for(name, schema), Path()))
        return body["response_format"]["json_schema"]["schema"]

    native = json.loads(request_body(request_for("anthropic:claude-opus-5", schema), stream=False))
    from_openapi(openapi_schema(json_schema(schema)))  # it asserts the rules of a Gemini batch
    found = {
        "openai": openai_faults(chat("openai:gpt-6.2-sol")),
        "gemini and vertex": gemini_faults(json_schema(schema)),
        "anthropic": claude_faults(native["output_config"]["format"]["schema"]),
        "claude on a gateway": claude_faults(chat("openai:anthropic/claude-opus-5")),
    }
    return {service: broken for service, broken in found.items() if broken}


def test_schemas_of_every_origin_are_found(schemas):
    names = {schema.__name__ for schema in schemas}
    assert names >= {"Question", "Wrong", "LongExchange", "Intervention", "OrderQuestion"}
    judged = [json_schema(s)["properties"] for s in schemas if s.__name__ == "ChoiceForm"]
    assert any("reason" in form and "Z" in form["option"].get("enum", ()) for form in judged)
    assert len(names) >= 35


def test_every_service_takes_every_schema(schemas):
    assert {schema.__name__: broken for schema in schemas if (broken := faults(schema))} == {}


def test_the_check_can_fail(schemas):
    assert sum(bool(claude_faults(json_schema(schema))) for schema in schemas) >= 17
    counts = create_model("Counts", counts=(dict[str, int], ...))
    assert faults(counts).keys() == {"openai", "anthropic", "claude on a gateway"}
    raw = create_model("Raw", word=(str, Field("a", max_length=3)), anything=(Any, ...))
    for check in (openai_faults, gemini_faults, claude_faults):
        broken = " ".join(check(raw.model_json_schema()))
        assert "maxLength" in broken and "no type" in broken
