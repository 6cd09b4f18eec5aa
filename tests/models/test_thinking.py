"""The `thinking` setting, and replies that thinking has cut off."""

import asyncio
from dataclasses import replace

import pytest
from support.asking import Echo, ask_all, numbered
from support.batches import BatchService
from support.service import Outcome
from support.thinker import cap_of, thinker

from firsthand.models import Model, Request, Stopped
from firsthand.prompts import Message, Prompt
from firsthand.providers.openai.servers import thinking_fields
from firsthand.schemas import FirsthandError
from firsthand.workspace import ModelSettings, Reply

both = pytest.mark.parametrize("provider", ["openai", "gemini"])
LOOPBACK = "http://127.0.0.1:8000/v1"
ON, OFF = {"enable_thinking": True}, {"enable_thinking": False}


@pytest.fixture
def service():
    server = BatchService()
    yield server
    server.stop()


def configure(workspace, **settings):
    for name, value in settings.items():
        workspace.set("model", workspace.settings.models.writer, name, value=value)
    return workspace


def caps(service):
    return [cap_of(call) for call in service.calls]


@pytest.mark.parametrize(
    ("where", "thinking", "fields"),
    [
        ({}, None, {}),
        ({}, False, {"reasoning_effort": "none"}),
        ({}, "XHigh", {"reasoning_effort": "xhigh"}),
        ({"base_url": LOOPBACK}, "low", {"reasoning_effort": "low"}),
        ({"base_url": "http://localhost:11434/v1"}, "off", {"reasoning_effort": "none"}),
        ({"base_url": "https://openrouter.ai/api/v1"}, "low", {"reasoning": {"effort": "low"}}),
        ({"server": "openrouter"}, 900, {"reasoning": {"max_tokens": 900}}),
        ({"server": "vllm"}, 0, {"chat_template_kwargs": OFF}),
        ({"server": "vllm"}, 900, {"chat_template_kwargs": ON, "thinking_token_budget": 900}),
        ({"server": "llama.cpp"}, 90, {"chat_template_kwargs": ON, "thinking_budget_tokens": 90}),
    ],
)
def test_each_compatible_server_is_told_in_its_own_way(where, thinking, fields):
    assert thinking_fields(Model("openai:m", ModelSettings(**where, thinking=thinking))) == fields


def test_a_setting_that_cannot_be_sent_names_the_remedy():
    with pytest.raises(FirsthandError, match='server = "vllm"'):
        thinking_fields(Model("openai:m", ModelSettings(base_url=LOOPBACK, thinking=900)))
    with pytest.raises(ValueError, match="a number of tokens"):
        ModelSettings(thinking=-5)


@pytest.mark.parametrize("batch", [None, "test"])
@pytest.mark.parametrize(
    ("provider", "thinking", "sent"),
    [
        ("openai", "low", "'reasoning_effort': 'low'"),
        ("gemini", "low", "'thinkingConfig': {'thinkingLevel': 'LOW'}"),
        ("gemini", "off", "'thinkingConfig': {'thinkingBudget': 0}"),
    ],
)
def test_the_setting_is_sent_and_has_replies_of_its_own(
    hosted, service, provider, thinking, sent, batch
):
    ask_all(workspace := hosted(provider, batch_poll=0.01))
    ask_all(configure(workspace, thinking=thinking), batch=batch)
    assert [sent in str(call.body) for call in service.calls] == [False, True]


@both
@pytest.mark.parametrize("batch", [None, "test"])
def test_a_cut_off_is_asked_again_with_more_room_and_paid_for_once(
    hosted, service, provider, batch
):
    workspace, service.default = hosted(provider, batch_poll=0.01), thinker(10_000)
    for _ in range(2):
        assert ask_all(workspace, batch=batch)[1] == [(Echo(echo="hello"), [])]
    assert caps(service) == [4096, 8192, 16384]
    assert workspace.replies.spending().calls == 3


@pytest.mark.parametrize("batch", [None, "test"])
def test_a_server_that_has_no_more_room_fails_nothing(hosted, service, batch):
    service.default = thinker(10_000, most=4096)
    caller, results = ask_all(hosted(batch_poll=0.01, concurrency=16), numbered(9), batch=batch)
    assert {unusable.fault.code for _, [unusable] in results} == {"truncated"}
    assert (caller.stopped, dict(caller.failures), len(caller.cut_off)) == (None, {}, 9)
    assert sorted(set(caps(service))) == [4096, 8192]


@pytest.mark.parametrize(
    ("settings", "fragment", "asked"),
    [
        ({"output_tokens": 6000}, "", [4096, 6000]),
        ({"small": True}, '{"echo": "la la la', [4096, 4096]),  # a fresh start, with no more room
        ({"small": True}, "<think>Let me see", [4096, 8192, 16384]),
    ],
)
def test_room_grows_only_where_it_can_help(hosted, service, settings, fragment, asked):
    service.default = thinker(10**6, fragment=fragment)
    ask_all(configure(hosted(), **settings))
    assert caps(service) == asked


@both
def test_more_room_brings_more_time(hosted, service, provider, monkeypatch):
    waits, timeout = [], asyncio.timeout
    monkeypatch.setattr(asyncio, "timeout", lambda wait: waits.append(wait) or timeout(wait))
    service.default = thinker(10_000)
    ask_all(hosted(provider, timeout=100))
    assert [wait for wait in waits if wait and 100 <= wait < 1000] == [100, 200, 400]


def test_more_room_stays_within_the_budget(hosted, service):
    workspace, service.default = configure(hosted(), input_price=0, output_price=1), thinker(10**6)
    caller, [result] = ask_all(workspace, budget=0.02)
    assert (type(result), caller.stopped.reason, caps(service)) == (Stopped, "budget", [4096, 8192])


def test_a_second_try_that_an_earlier_release_stored_is_still_a_hit(hosted, service):
    workspace = hosted()
    model = Model.for_role(workspace.settings, "writer")
    first = Request(model, Prompt("echo", "hash", (Message("user", "hello"),), 0), Echo, None, 0, 1)
    cut_off = Reply(text="", finish="truncated", limit=4096)
    workspace.replies.put(first.key, model.name, cut_off, 0)
    whole = Reply(text='{"echo": "old"}', limit=8192)
    workspace.replies.put(replace(first, seed=-1).key, model.name, whole, 0)
    assert (ask_all(workspace)[1][0][0].echo, service.calls) == ("old", [])


def test_thinking_is_not_the_record(hosted, service):
    record = '{"echo": "real"}'
    texts = [
        f'<think>Perhaps {{"echo": "draft"}}</think>\n{record}',
        f"The template opened my thinking.\n</think>\n```json\n{record}\n```",
        f"[THINK]Hm.[/THINK]{record}",
        f"<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>{record}",
        '{"echo": "a <think> tag"}',
    ]
    service.script = list(map(Outcome, texts))
    _, results = ask_all(hosted(concurrency=1), numbered(5))
    assert [answer.echo for answer, _ in results] == ["real"] * 4 + ["a <think> tag"]
    assert len(service.calls) == 5


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_thinking_in_a_field_of_its_own_is_not_the_answer(field):
    from firsthand.providers.openai.chat_format import read_completion

    choice = {"finish_reason": "length", "message": {"content": None, field: "Answer: A"}}
    reply = read_completion({"choices": [choice]})
    assert (reply.text, reply.finish) == ("", "truncated")
