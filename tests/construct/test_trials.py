"""`construct --trial`: the same sample each time, apart from the benchmark."""

import json

import httpx
import pytest
from support import decisions
from support.narration import narrate
from support.service import Outcome, refused_with
from support.trials import CARELESS, LURED, TERSE, ask, marked_writer, reword

from firsthand.construct import construct, list_trials, new_trial_sample, preview, trial_items
from firsthand.models import WaitingForResults
from firsthand.recipes.assist.plot_ideas import Brainstorm
from firsthand.recipes.decision import Decision
from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.workspace import Workspace, backup


@pytest.fixture
def asked(hosted, service, footage):
    service.default = marked_writer
    ask(workspace := hosted(), footage, "abcde")
    return workspace


def ids(workspace, name):
    return [item.id for item in trial_items(workspace, name)]


def benchmark(workspace):
    """Every row and file, but for the replies and the trials' own notes."""
    tables = workspace.db.run("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    rows = {name: workspace.db.run(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
    rows["notes"] = [note for note in rows["notes"] if "trial" not in note[0]]
    del rows["replies"]
    return rows, sorted(path.name for path in workspace.root.glob("[!.]*"))


def test_a_prompt_that_drops_more_gets_the_same_subjects_and_the_benchmark_is_untouched(asked):
    before = benchmark(asked)
    construct(asked, LURED, limit=3, trial="plain")
    reword(asked, CARELESS)
    construct(asked, LURED, limit=3, trial="careless")
    plain, careless = list_trials(asked)
    assert (plain.subjects, plain.passed, plain.first_try, plain.dropped) == (3, 3, 3, {})
    assert (careless.subjects, careless.passed, careless.first_try) == (3, 2, 1)
    assert sum(careless.dropped.values()) == asked.settings.construction.tries + 1
    assert ids(asked, "careless") == ids(asked, "plain")[1:]
    assert plain.hashes["contradictory"] != careless.hashes["contradictory"]
    assert benchmark(asked) == before


def test_the_sample_and_its_cost_outlast_a_growing_benchmark(asked, service, footage):
    construct(asked, LURED, limit=6, trial="early")
    assert construct(asked, LURED, limit=5).spent.calls == 0
    ask(asked, footage, "f")
    assert construct(asked, LURED, limit=6, trial="late").spent.calls == 0
    early, late = list_trials(asked)
    assert trial_items(asked, "late") == trial_items(asked, "early")
    assert late.spent == early.spent == asked.replies.spending()
    assert late.spent.calls == len(service.calls) > 0

    new_trial_sample(asked)
    assert construct(asked, LURED, limit=6, trial="wider").total == 6 == early.items + 1


@pytest.mark.long
def test_a_name_is_resumed_or_refused(asked, service, cli):
    service.script = [Outcome(), Outcome(), refused_with(401, "No such key")]
    asked.set("calls", "concurrency", value=1)
    words = "construct", "dialogue", "--scenario", "contradictory", "--limit", "2", "--trial", "one"
    assert cli(asked, *words, "--json").json["trial"]["finished"] is False
    calls = len(service.calls)
    assert "--trial one" in cli(asked, *words, "--dry-run").out
    assert len(service.calls) == calls
    assert cli(asked, *words, "--json").json["trial"]["passed"] == 2
    assert asked.replies.spending().calls == len(service.calls) - 1

    with pytest.raises(FirsthandError, match=r"change to limit\. Give --trial another name"):
        construct(asked, LURED, limit=3, trial="one")
    reword(asked, TERSE)
    for run in (construct, preview):
        with pytest.raises(FirsthandError, match=r"change to contradictory\.jinja"):
            run(asked, LURED, limit=2, trial="one")


@pytest.mark.long
def test_the_prompt_is_recorded_as_it_was_used_if_it_is_edited_meanwhile(asked, service):
    service.default = lambda call: reword(asked, TERSE) or marked_writer(call)
    construct(asked, LURED, limit=1, trial="one")
    assert TERSE not in list_trials(asked)[0].prompts["contradictory.jinja"]


@pytest.mark.long
def test_a_budget_and_a_folder_of_requests_give_the_same_trial(asked, service, tmp_path):
    assert construct(asked, LURED, limit=3, trial="one", budget=0).stopped == "budget"
    folder = tmp_path / "requests"
    for _ in range(5):
        try:
            construct(asked, LURED, limit=3, trial="one", batch_dir=folder)
        except WaitingForResults as waiting:
            for file in waiting.files:
                answer_file(service, file)
    assert list_trials(asked)[0].passed == 3
    assert construct(asked, LURED, limit=3, trial="two").spent.calls == 0


def answer_file(service, file):
    results = []
    for line in map(json.loads, file.requests.read_text().splitlines()):
        reply = httpx.post(service.url + line["url"], json=line["body"], trust_env=False)
        response = {"status_code": 200, "body": reply.json()}
        results.append(json.dumps({"custom_id": line["custom_id"], "response": response}))
    file.results.write_text("\n".join(results) + "\n")


def test_a_mistake_uses_up_no_name(asked):
    for name in ("", "../up", "Big", "-x", "a" * 41):
        with pytest.raises(FirsthandError, match="cannot name a trial"):
            construct(asked, LURED, trial=name)
    with pytest.raises(FirsthandError, match="no new items"):
        construct(asked, Brainstorm(), trial="one")
    reword(asked, "{{ misspelt }}")
    with pytest.raises(FirsthandError, match="misspelt"):
        construct(asked, LURED, trial="one")
    assert list_trials(asked) == []


@pytest.mark.long
def test_backups_and_withdrawals_reach_trials(asked, tmp_path):
    construct(asked, LURED, limit=2, trial="one")
    first, second = trial_items(asked, "one")
    with Workspace(backup(asked, tmp_path / "copy").path) as copy:
        assert trial_items(copy, "one") == [first, second]
    asked.footage.set_withdrawn(first.clip.recording, "consent")
    assert trial_items(asked, "one") == [second]


@pytest.mark.long
def test_matched_sets_are_the_same_after_the_benchmark_has_used_them(hosted):
    narrate(workspace := hosted(), count=40)
    construct(workspace, limit=16, trial="early")
    construct(workspace, limit=40)
    construct(workspace, limit=16, trial="late")
    assert trial_items(workspace, "early") == trial_items(workspace, "late")
    assert len({item.set for item in trial_items(workspace, "late")}) > 2


@pytest.mark.long
def test_a_trial_makes_no_video(hosted, service, footage):
    workspace, service.default = hosted("gemini"), decisions.answer
    workspace.set("decision", "video_model", value="gemini:veo-3.1-generate-preview")
    with pytest.raises(FirsthandError, match="A trial makes no video"):
        construct(workspace, Decision(propose=4), trial="one")
    assert not service.calls
    add(workspace, [footage])
    result = construct(workspace, Decision(propose=4, matched=False), limit=4, trial="one")
    assert result.total and "A trial makes no video" in " ".join(result.notes)
    assert not (workspace.root / "generated").exists()
