"""A dry run is the real run with its calls counted."""

import time

import pytest
from support.dry_runs import harmless_preview
from support.narration import narrate
from support.service import Outcome

from firsthand.construct import construct, preview
from firsthand.recipes.dialogue import Dialogue
from firsthand.sources import add
from firsthand.workspace import Workspace

UNMATCHED = Dialogue(matched=False)


def foreseen_and_real(workspace, service, recipe, limit=None):
    """The items and the drafts of each. How many calls a blind trial takes is a matter of luck."""
    estimate, calls = harmless_preview(workspace, service, recipe, limit=limit), len(service.calls)
    result = construct(workspace, recipe, limit=limit)
    assert not result.dropped
    real = service.calls[calls:]
    drafts = sum(bool(call.schema) for call in real)
    return (estimate.items, estimate.calls - estimate.trial_calls), (
        sum(result.made.values()),
        drafts,
    )


@pytest.mark.parametrize("limits", [(None,), (1, 7), (12, None)])
def test_from_footage_it_counts_the_calls_of_the_real_run(hosted, service, footage, limits):
    workspace = hosted()
    add(workspace, [footage])
    for limit in limits:
        foreseen, real = foreseen_and_real(workspace, service, UNMATCHED, limit)
        assert foreseen == real > (0, 0)
    assert foreseen_and_real(workspace, service, UNMATCHED, limit) == ((0, 0), (0, 0))


@pytest.mark.parametrize("limits", [(None,), (5, 40)])
def test_in_matched_sets_it_counts_the_calls_of_the_real_run(hosted, service, limits):
    workspace = hosted()
    narrate(workspace, "a", count=40)
    for limit in limits:
        foreseen, real = foreseen_and_real(workspace, service, "dialogue", limit)
        assert foreseen == real > (0, 0)


def test_replies_that_were_paid_for_are_free(hosted, service, footage):
    workspace = hosted(concurrency=1, retries=0)
    workspace.set("construct", "screen", value=False)
    add(workspace, [footage / "a.mp4"])
    whole = preview(workspace, UNMATCHED)
    service.script = [Outcome(), Outcome(status=401, error={"message": "Bad key"})]
    assert construct(workspace, UNMATCHED).spent.calls == 1
    rest = preview(workspace, UNMATCHED)
    assert (rest.items, rest.calls) == (whole.items, whole.calls - 1)
    assert "fills a kettle" in rest.prompt[-1]["text"]  # the cached caption, not a stand-in
    assert construct(workspace, UNMATCHED).spent.calls == rest.calls


def test_it_runs_while_a_real_run_holds_the_store(hosted):
    workspace = hosted()
    narrate(workspace, "a", count=40)
    with Workspace(workspace.root) as other, other.exclusive("construct"), other.db.transaction():
        assert preview(workspace, limit=8).items >= 8


def test_thousands_of_items_take_seconds(hosted, monkeypatch):
    workspace = hosted()
    monkeypatch.delenv("TEST_KEY")
    narrate(workspace, "abcd", count=200)
    started = time.process_time()
    estimate = preview(workspace)
    assert estimate.items > 2000
    assert time.process_time() - started < estimate.items / 200
