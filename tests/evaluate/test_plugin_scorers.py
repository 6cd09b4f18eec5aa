"""A kind from another package is asked, scored, saved, compared and shown."""

import json
from pathlib import Path

import pytest
from support.records import decision_item, episode_item, item, open_item, ranking_item, write_rows
from support.service import Outcome

from firsthand.contracts.kind_scores import check_audit, check_scorer
from firsthand.evaluate import load_run, read_benchmark, score_predictions
from firsthand.evaluate.scorer import scorer_of
from firsthand.schemas import Clip, Turn
from firsthand.sources import write_items

MODEL = "openai:gpt-6.2-sol"
TAU = "Kendall's tau"
RULES = "from firsthand.extend import KindRules\nRULES = KindRules()\n"
COLUMNS = "from firsthand.extend import KindColumns\nCOLUMNS = KindColumns()\n"
SCORER = """
from firsthand.extend import *
from firsthand.schemas import Record

class Lengths(Record):
    longest: int

class Verdict(JudgeForm):
    same: bool
    def judgement(self):
        return Judgement("right" if self.same else "wrong")

class Own(Scorer):
    {body}

SCORER = Own()
"""
METRICS = "def metrics(self, answers, marks): return Lengths(longest=3)"


def rankings(count=4):
    return [ranking_item(f"r{n}", clip=Clip(video=f"{n}.mp4")) for n in range(count)]


@pytest.fixture
def named(plugin):
    """Installs the kind `name` with this body as its scorer's, and gives two of its items."""

    def install(*body):
        scorer = SCORER.format(body="\n    ".join(body))
        parts = {"__init__": "", "rules": RULES, "columns": COLUMNS, "scorer": scorer}
        sources = {f"lab_name/{part}": source for part, source in parts.items()}
        install.folder = plugin("kinds", "name", "lab_name", **sources)
        made = [open_item(f"n{n}", answer=answer) for n, answer in enumerate(("Ann", "Bo"))]
        return [one.model_copy(update={"kind": "name"}) for one in made]

    return install


def test_rankings_are_scored_by_exact_order_and_rank_correlation(example_plugins, graded, cli):
    replies = {"r0": "A, B, C", "r1": "<think>A, B, C</think>C > B > A", "r2": "B, A, C", "r3": "A"}
    result = graded(rankings(), replies, "--json", "--name", "mixed").json
    assert (result["kind"], result["accuracy"]["value"], result["unparsed"]) == ("ranking", 0.25, 1)
    assert result["measures"][TAU]["value"] == pytest.approx((1 - 1 + 1 / 3 + 0) / 4)
    marks = load_run(Path(result["path"])).marks
    assert [mark.measures[TAU] for mark in marks] == pytest.approx([1, -1, 1 / 3, 0])

    perfect = dict.fromkeys(replies, "First A, then B and C. I am sure.")
    shown = graded(rankings(), perfect, "--name", "perfect").out
    assert all(text in shown for text in ("Exact order % [95% interval]", TAU, "100.0", "1.00"))
    board = cli("compare", "--json").json
    assert [(run["name"], run["difference"]["value"]) for run in board["runs"]] == [
        ("perfect", None),
        ("mixed", -0.75),
    ]
    table = cli("compare", "--format", "markdown").out
    assert f"| Exact order | Difference | {TAU} |" in table and "| 0.08 |" in table


def test_a_model_is_asked_with_the_default_prompt(example_plugins, hosted, service, cli, tmp_path):
    service.default = lambda _: Outcome("C, A, B")
    asked = ranking_item(dialogue=(Turn(speaker="Ann", text="Tea?"),))
    shuffled = asked.options[1:] + asked.options[:1]
    write_items(tmp_path / "r.jsonl", [asked.model_copy(update={"options": shuffled})])
    arguments = hosted(), "evaluate", tmp_path / "r.jsonl", "--model", MODEL, "--text-only"
    assert cli(*arguments, "--json").json["accuracy"]["value"] == 1
    (call,) = service.calls
    assert "Ann: Tea?" in call.text and "A. boil\nB. pour\nC. fill\n\nReply with all" in call.text
    assert "--circular is for choice items, not ranking ones" in cli(*arguments, "--circular").err
    assert "need no judge" in cli(*arguments, "--judge", "words").err


def test_a_plug_in_can_have_its_replies_judged(named, hosted, service, graded):
    items = named(
        "judged = True",
        "def judge_case(self, item, slot, reply):",
        '    fields = {"question": item.question, "references": [item.answer]}',
        '    return JudgeCase((item.id, slot), "judge_open", Verdict, reply.reply, fields)',
    )
    service.default = lambda call: Outcome(json.dumps({"reason": "", "same": "Annie" in call.text}))
    write_items(Path("names.jsonl"), items)
    write_rows(Path("said.jsonl"), [{"id": "n0", "reply": "Annie"}, {"id": "n1", "reply": "Bo"}])
    benchmark = read_benchmark("names.jsonl")
    run = score_predictions(benchmark, "said.jsonl", workspace=hosted(), judges=[MODEL]).run
    assert ([mark.right for mark in run.marks], run.judges[0].due) == ([True, False], 2)

    unjudged = score_predictions(benchmark, "said.jsonl").run
    assert [(fault.code, fault.detail) for fault in unjudged.faults] == 2 * [
        ("unjudged", "words: only a model can judge it: give --judge NAME")
    ]


def test_a_scorer_that_raises_is_named(named, graded, monkeypatch):
    items = named("def read(self, item, reply): return json.loads(reply)")
    failed = graded(items, {"n0": "Ann"})
    said = " ".join(failed.err.split())
    assert failed.code == 2 and "the kind 'name' of the package lab-tools failed in" in said
    assert "scorer.py, line 14: NameError: name 'json' is not defined." in said
    monkeypatch.setenv("FIRSTHAND_TRACEBACK", "1")
    with pytest.raises(NameError):
        graded(items, {"n0": "Ann"})


def test_a_run_outlives_its_plug_in(named, on_path, graded, cli, workspace):
    items = named("metrics_type = Lengths", METRICS)
    write_rows(Path("said.jsonl"), [{"id": "n0", "reply": "Ann"}])
    write_items(Path("names.jsonl"), items)
    path = score_predictions(
        read_benchmark("names.jsonl"), "said.jsonl", folder=workspace.root
    ).path
    graded([item()], {"i1": "A"}, within=[workspace])
    assert load_run(path).metrics.longest == 3

    on_path(named.folder, installed=False)
    assert load_run(path).metrics == {"longest": 3}
    assert cli(workspace, "compare", "--kind", "choice").code == 0
    assert "No kind 'name' is installed" in cli(workspace, "compare", "--kind", "name").err
    reported = cli(workspace, "report")
    assert reported.code == 0 and "Left out of the report" in reported.err


def test_a_file_of_a_missing_kind_says_what_to_install(example_plugins, on_path, graded, cli):
    graded(rankings(), {"r0": "A, B, C"})
    on_path(example_plugins, installed=False)
    result = cli("evaluate", "items.jsonl", "--predictions", "model.jsonl")
    assert result.code == 2 and "ranking" in result.err and "install" in result.err


@pytest.mark.parametrize("make", [item, open_item, decision_item, episode_item, ranking_item])
def test_every_scorer_and_audit_keeps_its_contract(example_plugins, make):
    items = [make("first"), make("second", clip=Clip(video="other.mp4", start=0, end=9))]
    check_scorer(items[0].kind, items)
    check_audit(items[0].kind, items)
    assert scorer_of(items[0].kind).metric


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("def question_text(self, item): return item.answer", "depends on its answer"),
        ("def read(self, item, reply): return reply.upper()", "marks 'Ann' as wrong"),
        ("def read(self, item, reply): return item.answer", "though it is no answer"),
        ("def measures(self, item, answer): return {'size': len(answer)}", "fails on the reply"),
        (METRICS, "Set SCORER.metrics_type"),
    ],
)
def test_the_contract_catches_a_wrong_scorer(named, body, problem):
    with pytest.raises(AssertionError, match=problem):
        check_scorer("name", named(body))
