"""The audit of decision items and episodes."""

import random

import pytest
from support.records import decision_item, episode_item, item, open_item

from firsthand.audit import AuditInput, audit, repair_and_prune
from firsthand.schemas import Clip, Turn
from firsthand.schemas.item import SILENCE
from firsthand.sources import write_items

WORDS = [f"word{n}" for n in range(60)]


def decisions(count, tell=lambda needed: "", time=lambda rng: rng.uniform(0, 20), **fields):
    """Four in five need help. `tell` gives words to add to a dialogue."""
    rng = random.Random(0)
    return [
        decision_item(
            f"d{n}",
            "safety" if (needed := n % 5 > 0) else "none",
            time(rng),
            clip=Clip(video=f"{n}.mp4", start=0, end=20),
            dialogue=(Turn(speaker="A", text=" ".join(rng.sample(WORDS, 6)) + tell(needed)),),
            **fields if needed else {},
        )
        for n in range(count)
    ]


def test_mostly_needing_help_is_no_shortcut():
    found = audit(AuditInput(decisions(200, tell=lambda _: " Speak up, be quiet.")))
    (group,) = found.groups.values()
    assert (found.failed, found.faults, group.giveaways) == ([], [], [])
    assert group.blind.value < 0.6  # always speaking is right in 80%
    baselines = {name: score.value for name, score in group.baselines.items()}
    assert (baselines["always-speak"], baselines["always-quiet"]) == (pytest.approx(8 / 9), 0)


def test_a_telling_dialogue_fails_unless_it_is_meant_to_tell(cli, tmp_path):
    def tell(needed):
        return " Oh dear." * needed

    write_items(tmp_path / "d.jsonl", decisions(100, tell))
    result = cli("audit", tmp_path / "d.jsonl", "--json")
    group = result.json["groups"]["all"]
    assert (result.code, group["result"]) == (1, "fail")
    assert group["baselines"]["dialogue-only"]["value"] > 0.95
    assert "always-speak 89%" in cli("audit", tmp_path / "d.jsonl").out
    assert audit(AuditInput(decisions(100, tell, scenario="text_grounded"))).failed == []


def test_a_usual_time_and_a_told_issue_are_named():
    items = decisions(40, time=lambda rng: rng.uniform(9, 11))
    items[1] = decision_item("d1", dialogue=(Turn(speaker="A", text="My pan is boiling over!"),))
    found = audit(AuditInput(items))
    assert "one fixed time" in found.groups["all"].giveaways[0].feature
    assert [(fault.item, fault.code) for fault in found.faults] == [("d1", "answer-given-away")]


def episodes(answers):
    made = [episode_item(f"e{n}", Clip(video=f"{n}.mp4")) for n in range(30)]
    return [
        one.model_copy(
            update={
                "answer": answers(n)[0],
                "turns": tuple(
                    turn.model_copy(update={"answers": (answer,)})
                    for turn, answer in zip(one.turns, answers(n), strict=True)
                ),
            }
        )
        for n, one in enumerate(made)
    ]


def test_every_spoken_turn_is_probed_and_silence_is_counted_apart():
    fair = audit(AuditInput(episodes(lambda n: (SILENCE, f"Take {WORDS[n]}.")))).groups["all"]
    assert (fair.blind.value, fair.baselines["always-quiet"].value) == (0, 0.5)
    samey = audit(AuditInput(episodes(lambda n: (f"Take {WORDS[n]}.", "Stir it."))))
    assert (samey.failed, samey.groups["all"].blind.value) == (["all"], 0.5)


def test_kinds_are_kept_apart_and_pruning_leaves_decisions_and_episodes():
    items = [*decisions(30), *episodes(lambda n: ("Stir.", "Stir.")), open_item(), item()]
    names = {name: group.kind for name, group in audit(AuditInput(items)).groups.items()}
    assert {
        "all": "choice",
        "all (open)": "open",
        "all (decision)": "decision",
    }.items() < names.items()
    assert repair_and_prune(AuditInput(items), prune=True).dropped == []
