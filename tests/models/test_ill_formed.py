"""No reply, however ill-formed, costs more than its own call or gets round the budget."""

import gzip
import json
import random
from functools import partial

import pytest
from support.asking import Echo, ask_all, numbered
from support.batches import BatchService
from support.claude import ClaudeService
from support.cluster import Cluster, lines_in, results_for
from support.compatible import behave
from support.records import item, open_item, row, write_rows
from support.service import Handler, Outcome
from support.spoiling import MARK, spoil_marked, spoiled_lines, spoiled_record
from support.writer import write

from firsthand.models import CallFailed, WaitingForResults
from firsthand.sources import add, write_items
from firsthand.workspace import Reply, init

MODELS = {"openai": "gpt-6.2-sol", "gemini": "gemini-4-hydrogen", "anthropic": "claude-sonnet-5-6"}
WAYS = [(name, way) for name in MODELS for way in ("direct", "batch")] + [("openai", "folder")]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Makes a provider's service, and a workspace that pays $1 and $10 a million tokens there."""
    monkeypatch.setenv("TEST_KEY", "sk-test-0123456789")
    made = []

    def make(provider):
        service = ClaudeService() if provider == "anthropic" else BatchService()
        url = service.url + ("/v1" if provider == "openai" else "")
        workspace = init(tmp_path / "w", provider=provider, model=MODELS[provider], base_url=url)
        for name, value in {
            "api_key_env": "TEST_KEY",
            "input_price": 1,
            "output_price": 10,
        }.items():
            workspace.set("model", workspace.settings.models.writer, name, value=value)
        for name, value in {"retries": 0, "batch_poll": 0.002, "max_output_tokens": 2000}.items():
            workspace.set("calls", name, value=value)
        made.append((service, workspace))
        return service, workspace

    yield make
    for service, workspace in made:
        service.stop()
        workspace.close()


def asked(way, service, workspace, texts, budget=None, change=bytes):
    """As `ask_all`, to the end. `change` is given each file of results for a folder."""
    if way != "folder":
        return ask_all(workspace, texts, budget, texts[0] if way == "batch" else None)
    cluster = Cluster(workspace.root / "batch", service)
    for _ in range(40):
        try:
            return ask_all(workspace, texts, budget, batch_dir=cluster.folder)
        except WaitingForResults:
            for file in cluster.to_run():
                lines = "".join(json.dumps(cluster.answer(one)) + "\n" for one in lines_in(file))
                results_for(file).write_bytes(change(lines.encode()))
    raise AssertionError("the run never ends")


@pytest.mark.parametrize("rounds", [1, pytest.param(30, marks=pytest.mark.long)])
@pytest.mark.parametrize(("provider", "way"), WAYS)
def test_a_spoiled_body_fails_its_own_call_at_most(served, provider, way, rounds):
    service, workspace = served(provider)
    spoil_marked(service, rng := random.Random(f"{provider} {way} {rounds}"))
    for number in range(rounds):
        texts = [f"{word} {number} {n}" for word in ("good", MARK) for n in range(7)]
        spoil = partial(spoiled_lines, rng=rng)
        caller, outcomes = asked(way, service, workspace, texts, change=spoil)
        assert not caller.stopped
        assert outcomes[:7] == [(Echo(echo="well"), [])] * 7
        for outcome in outcomes[7:]:
            assert isinstance(outcome, tuple | CallFailed), repr(outcome)[:500]
            assert b"\0" not in str(outcome).encode()
        assert 0 <= caller.spent.cost < 1
    assert workspace.replies.spending().calls >= 7 * rounds


@pytest.mark.parametrize("text", ['{"echo": "\ud83d"}', '{"echo": "\\ud83d"}', '{"echo": "a\0"}'])
def test_a_record_that_is_not_text_is_stored_and_unusable(hosted, service, text):
    service.default = lambda call: Outcome(text if "call 0" in call.text else None)
    workspace = hosted()
    for _ in range(2):
        _, ((record, unusable), *others) = ask_all(workspace, numbered(4))
        assert (record, [one.fault.code for one in unusable]) == (None, ["wrong-schema"] * 2)
        assert all(record for record, _ in others)
        assert len(service.calls) == workspace.replies.spending().calls == 5


@pytest.mark.parametrize("provider", ["openai", "gemini"])
@pytest.mark.parametrize("packed", [False, True])
def test_a_body_is_read_only_up_to_a_size(hosted, service, monkeypatch, provider, packed):
    class Padded(Handler):
        def send(self, status, body, headers=None):
            data = json.dumps(body).encode() + b" " * 5000 * (MARK in str(body))
            packing = {"Content-Encoding": "gzip"} if packed else {}
            super().send(status, gzip.compress(data) if packed else data, packing)

    monkeypatch.setattr("firsthand.providers.http_client.LONGEST_BODY", 4000)
    service.RequestHandlerClass = Padded
    service.default = lambda call: Outcome(json.dumps({"echo": call.text}))
    _, (good, huge) = ask_all(hosted(provider, retries=0), ["good", MARK])
    assert good == (Echo(echo="good"), [])
    assert "the reply is over" in str(huge)


# Each call really has 100 tokens in and 2,000 out, which is $0.0201.
@pytest.mark.parametrize("way", ["direct", "batch", "folder"])
@pytest.mark.parametrize(
    ("usage", "letters"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 2100}, 4),
        ({"prompt_tokens": 100, "completion_tokens": -2000, "total_tokens": 2100}, 4),
        ({"prompt_tokens": 100, "completion_tokens": 20}, 8000),
        *(
            pytest.param(usage, 4, marks=pytest.mark.long)
            for usage in (
                {"prompt_tokens": 100, "total_tokens": 2100},
                {"prompt_tokens": 100},
                {"prompt_tokens": -100, "completion_tokens": "many"},
                {"prompt_tokens": 100, "completion_tokens": 10**11},
                None,
            )
        ),
    ],
)
def test_the_budget_holds_whatever_the_usage_says(served, monkeypatch, way, usage, letters):
    service, workspace = served("openai")
    message = {"content": json.dumps({"echo": "w" * letters})}
    body = {"choices": [{"finish_reason": "stop", "message": message}], "usage": usage}
    monkeypatch.setattr("support.service.chat_reply", lambda *_: body)
    caller, _ = asked(way, service, workspace, numbered(60), budget=0.1)
    worth = len(service.calls) * 0.0201 * (1 if way == "direct" else 0.5)
    assert caller.stopped.reason == "budget"
    assert 0.05 < worth < (0.1 if letters == 4 else 0.15)
    assert 0 <= workspace.replies.spending().cost <= 0.1


def test_a_huge_reply_is_not_sent_back_to_be_corrected(served):
    service, workspace = served("openai")
    service.script = [Outcome("word " * 40_000)]
    caller, ((record, unusable),) = ask_all(workspace, budget=0.6)
    assert (bool(record), len(unusable), caller.stopped) == (True, 1, None)
    assert service.calls[1].text == "hello"


def test_gemini_s_total_counts_too(hosted, service):
    usage = {"promptTokenCount": 100, "candidatesTokenCount": -5, "totalTokenCount": 2100}
    behave(service, lambda _, good: (200, good | {"usageMetadata": usage}))
    caller, _ = ask_all(hosted("gemini"))
    assert (caller.spent.input_tokens, caller.spent.output_tokens) == (100, 2000)


def test_a_negative_cost_that_was_stored_counts_as_nothing(workspace):
    workspace.replies.put("a", "openai:m", Reply(text="a", output_tokens=-2000), -3.98)
    workspace.replies.put("b", "openai:m", Reply(text="b", output_tokens=20), 0.5)
    spent = workspace.replies.spending()
    assert (spent.output_tokens, spent.cost) == (20, 0.5)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2))
def test_every_later_stage_takes_what_a_model_wrote(cli, hosted, service, footage, tmp_path, seed):
    def outcome(call):
        rng = random.Random(f"{seed} {call.text}")
        record = write(call.schema, call.text) if call.schema else {"answer": "A"}
        return Outcome(spoiled_record(record, rng) if rng.random() < 0.4 else json.dumps(record))

    def run(*words):
        done = cli(workspace, *words)
        assert done.code == 0, done.err
        return done

    service.default, workspace = outcome, hosted()
    add(workspace, [write_rows(footage / "q.jsonl", [row(f"q{n}") for n in range(20)])])
    assert run("construct", "dialogue", "--unmatched", "--json").json["total"]
    items = [item(f"c{n}", question=f"{n}?") for n in range(20)]
    items += [open_item(f"s{n}", question=f"{n}?") for n in range(20)]
    write_items(tmp_path / "items.jsonl", items)
    model = "--model", workspace.settings.models.writer
    run("evaluate", tmp_path / "items.jsonl", *model, "--text-only")
    drops = [drop.id for drop in workspace.items.some_drops(None, 0, 10)]
    assert drops
    for shown in (*drops, *(one.id for one in workspace.items.all())):
        run("show", shown, "--prompts")
    for one in workspace.items.all():
        assert cli(workspace, "redraft", one.id, "--note", "Shorter.").code in (0, 1)
    for words in ("show --dropped", "status", "report", "audit"):
        assert cli(workspace, *words.split()).code in (0, 1)
    assert "\0" not in str([one.content() for one in workspace.items.all()])
