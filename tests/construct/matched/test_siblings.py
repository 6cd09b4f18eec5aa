"""The matcher's short cuts give what the plain rules give."""

import gc
import shutil

import pytest
from support.narration import write_table

from firsthand.construct import construct
from firsthand.construct.matched import siblings
from firsthand.construct.matched.matcher import OPTIONS, uses_of
from firsthand.construct.matched.question_types import QUESTION_TYPES
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.timelines import Timeline
from firsthand.schemas import seeded
from firsthand.sources import add
from firsthand.workspace import Workspace

VERBS = "take", "wash", "cut", "open"
THINGS = "kettle", "onion", "lemon", "fork", "cup", "mug", "hammer", "candle", "it", "the pieces"


def narrate(workspace):
    rng = seeded("siblings")
    texts = (f"{rng.choice(VERBS)} {rng.choice(THINGS)}" for _ in range(300))
    rows = [
        {"video": "a", "start": 4 * n, "end": 4 * n + 2, "text": text}
        for n, text in enumerate(texts)
    ]
    assert not add(workspace, [write_table(workspace.root.parent / "lines.csv", rows)]).refused


def pair_by_pair(moments, look_ahead):
    left = dict(enumerate(moments))
    for first in range(len(moments)):
        chosen = [first] if first in left else []
        for number in range(first + 1, first + look_ahead):
            has_room = number in left and 0 < len(chosen) < OPTIONS
            if has_room and all(left[number].suits(left[other]) for other in chosen):
                chosen.append(number)
        if len(chosen) == OPTIONS:
            yield tuple(left.pop(number) for number in chosen)


@pytest.mark.parametrize("task", ["next-action", "action"])
def test_siblings_are_the_nearest_moments_that_suit_each_other(workspace, monkeypatch, task):
    monkeypatch.setattr(siblings, "LOOK_AHEAD", 20)
    monkeypatch.setattr(siblings, "_AT_A_TIME", 30)
    narrate(workspace)
    moments = list(filter(None, QUESTION_TYPES[task].find(Timeline(workspace, "a", "s", None), 4)))
    free = [(place, moment, uses_of(moment)) for place, moment in enumerate(moments)]
    found = siblings.greedy_matches(free, OPTIONS, set())
    assert len(found) > 10
    assert found == list(pair_by_pair(moments, 20))


def test_a_run_that_needs_no_model_makes_the_same_items(workspace, monkeypatch, tmp_path):
    narrate(workspace)
    copy = shutil.copytree(workspace.root, tmp_path / "copy")
    threshold = gc.get_threshold()
    construct(workspace, "questions")
    assert gc.get_threshold() == threshold
    monkeypatch.setattr(SetBuilder, "needs_no_model", lambda *_: False)
    with Workspace(copy) as other:
        assert construct(other, "questions").total > 100
        assert other.items.all() == workspace.items.all()
