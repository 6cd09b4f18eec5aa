"""The blind ceiling, and what the audit claims from it."""

import json
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.records import decision_item, episode_item, item, open_item, row, write_rows
from support.service import Outcome
from support.shortcuts import drawn, favourites, matched

from firsthand.audit import AuditInput, audit, from_files, remnants, repair_and_prune
from firsthand.audit.assurance import is_proven
from firsthand.schemas import Clip, Turn, seeded
from firsthand.schemas.blind_ceiling import ceiling
from firsthand.schemas.scenarios import MULTIMODAL
from firsthand.sources import write_items


def group_of(items):
    (group,) = audit(AuditInput(list(items))).groups.values()
    return group


def changed(items, **fields):
    return [each.model_copy(update=fields) for each in items]


def crossed(count):
    """Multimodal sets: two clips by two dialogues."""
    items = matched(count, MULTIMODAL)
    return [
        each.model_copy(
            update={
                "clip": items[n - n % 2].clip,
                "dialogue": (Turn(speaker="A", text=f"Need {n % 2} of set {n // 4}."),),
            }
        )
        for n, each in enumerate(items)
    ]


def test_one_set_is_proven_and_a_set_column_alone_proves_nothing():
    group = group_of(changed(matched(1), set=None))
    assert (group.assurance, group.result, group.needed) == ("proven", "pass", None)
    assert (group.ceiling, group.ceiling_without_dialogue) == (0.25, None)
    group = group_of(changed(drawn(4), set="s1"))
    assert (group.assurance, group.ceiling) == ("probed", 1)


def test_four_answers_over_one_clip_are_a_fault():
    items = matched(1)
    found = audit(AuditInput(changed(items, clip=items[0].clip))).faults
    assert [fault.code for fault in found] == ["conflicting-answers"] * 3
    assert audit(AuditInput(items)).faults == []


def test_siblings_shuffled_so_that_the_answer_is_always_first_can_all_be_guessed():
    shuffled = [
        each.model_copy(
            update={"options": tuple(sorted(each.options, key=lambda o: o.id != each.answer))}
        )
        for each in matched(30)
    ]
    assert (group_of(shuffled).ceiling, group_of(shuffled).result) == (1, "fail")
    assert group_of(repair_and_prune(AuditInput(shuffled), prune=True).items).ceiling == 0.25


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=9))
def test_it_is_the_best_that_any_reader_of_the_text_could_do(drafts):
    items = [item(f"i{n}", answer=a, question=f"Q{q}?") for n, (q, a) in enumerate(drafts)]
    readers = ([n // 4**q % 4 for q in range(4)] for n in range(4**4))
    best = max(sum(picks[q] == a for q, a in drafts) for picks in readers)
    assert ceiling(items) == best / len(items)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([1, 3, 7]), st.sampled_from([0, 0.1, 0.3]))
def test_no_probe_scores_above_the_ceiling(seed, recordings, lost):
    rng = seeded(seed)
    items = [each for each in matched(12, "x", seed, recordings) if rng.random() >= lost]
    group = group_of(items)
    assert max(p.value for p in (group.blind, *group.probes.values())) <= group.ceiling + 1e-9


def test_a_multimodal_group_must_need_both():
    group = group_of(crossed(8))
    assert (group.assurance, group.expected) == ("proven", 0.5)
    assert (group.ceiling, group.ceiling_without_dialogue) == (0.5, 0.5)
    group = group_of(matched(8, MULTIMODAL))
    assert (group.assurance, group.ceiling, group.ceiling_without_dialogue) == ("probed", 0.25, 1)


@pytest.mark.parametrize(
    ("question", "answers", "limit", "assurance"),
    [
        ("How many knocks?", ["Two.", "3 times", "Four", "once"], 0.25, "proven"),
        ("How many knocks?", ["Two.", "Twice, loudly", "2", "Three"], 0.75, "probed"),
        ("Which side is it on?", ["From the left.", "It is on the right"], 0.5, "proven"),
        ("Is it open?", ["Yes.", "No, it is shut."], 0.5, "proven"),
        ("What rings?", ["A bell", "A phone", "A timer", "A glass"], 1, "probed"),
    ],
)
def test_open_items_count_as_guessed_unless_their_answers_are_short(
    question, answers, limit, assurance
):
    group = group_of(
        open_item(f"s{n}", question=question, answer=a, task="t") for n, a in enumerate(answers)
    )
    assert (group.ceiling, group.assurance) == (limit, assurance)


def test_decisions_have_a_ceiling_and_episodes_none():
    speak, quiet = decision_item("d1"), decision_item("d2", need="none")
    assert (group_of([speak, quiet]).ceiling, group_of([speak, quiet]).assurance) == (0.5, "proven")
    later = (quiet.dialogue[0].model_copy(update={"time": 3}),)
    assert group_of([speak, *changed([quiet], dialogue=later)]).ceiling == 1
    assert (group_of([episode_item()]).ceiling, group_of([episode_item()]).assurance) == (
        None,
        "probed",
    )


def test_the_terminal_leads_with_the_assurance_and_probes_never_pass(cli, tmp_path):
    write_items(fair := tmp_path / "fair.jsonl", drawn(1200))
    write_items(sets := tmp_path / "sets.jsonl", matched(3))
    assert cli("audit", sets).out.startswith(
        "Proven. Nothing that reads only the text can beat 25.0%"
    )
    out = cli("audit", fair).out
    assert (
        out.startswith("Probed, not proven.") and "no word cue found" in out and "pass" not in out
    )


def test_pruning_says_that_it_removes_word_cues_only_and_spares_sets(cli, tmp_path):
    write_items(tmp_path / "in.jsonl", [*drawn(400, favourites(0.5), "x"), *matched(9, "x")])
    command = "audit", tmp_path / "in.jsonl", "--prune", tmp_path / "out.jsonl"
    out = cli(*command).out
    assert "word-level cues only" in out and "probed: " in out and "pass" not in out
    kept = from_files([tmp_path / "out.jsonl"]).items
    assert len(kept) < 436 and ceiling([each for each in kept if each.set]) == 9 / 36


@pytest.mark.parametrize(
    ("model", "reply", "assurance"),
    [("big", "A", "tested"), ("tiny-1b", "A", "probed"), ("big", "I cannot say.", "probed")],
)
def test_a_large_model_makes_a_bare_file_tested(
    cli, service, tmp_path, monkeypatch, model, reply, assurance
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    service.default = lambda _: Outcome(reply)
    write_items("in.jsonl", drawn(6))
    command = "audit", "in.jsonl", "--model", f"openai:{model}"
    assert cli(*command, "--json").json["groups"]["all"]["assurance"] == assurance
    calls, out = len(service.calls), cli(*command).out
    assert (len(service.calls), "got 25% of 6 items" in out) == (calls, assurance == "tested")


def test_a_bare_file_is_shown_with_its_footage(hosted, service, cli, footage, tmp_path):
    path = write_rows(tmp_path / "in.jsonl", [row()])
    arguments = "--model", "openai:gpt-6.2-sol", "--view", "full", "--videos", footage
    assert cli(hosted(), "audit", path, *arguments, "--json").json["model"]["answers"] == 4
    assert "image_url" in json.dumps(service.calls[0].body)


@pytest.mark.parametrize(
    ("options", "same"),
    [
        (["trash", "garbage", "litter", "food"], "'trash' and 'garbage' and 'litter'"),
        (["In the fridge", "Inside a refrigerator"], "'In the fridge' and 'Inside a refrigerator'"),
        (["the rubbish bin", "a trash can"], "'the rubbish bin' and 'a trash can'"),
        (["on the sofa", "under the couch", "a tap", "a tape"], None),
        (["the trash", "the trash can", "2", "-2"], None),
    ],
)
def test_options_that_mean_the_same_are_named(options, same):
    faults = audit(AuditInput([item(options=options, question="Well?")])).faults
    expected = [("options-mean-the-same", f"{same} mean the same")] if same else []
    assert [(fault.code, fault.detail) for fault in faults] == expected


@pytest.mark.parametrize("seed", range(5))
def test_with_three_in_ten_lost_three_quarters_of_the_rest_stay_proven(seed):
    rng = seeded("lost", seed)
    accepted = [each for each in matched(600, seed=seed) if rng.random() > 0.3]
    left_out = {each.id for each in remnants(accepted, seed)}
    kept = [each for each in accepted if each.id not in left_out]
    assert is_proven(kept) and len(kept) >= 0.75 * len(accepted)


@settings(max_examples=25)
@given(st.booleans(), st.lists(st.integers(0, 11), max_size=4, unique=True), st.integers(0, 3))
def test_no_fewer_remnants_would_do(multimodal, lost, corrected):
    items = crossed(7) if multimodal else matched(7)
    items[corrected] = items[corrected].model_copy(update={"answer": items[0].answer})
    items = [each for n, each in enumerate(items) if n not in lost]
    left_out, broken = remnants(items, 0), [each for each in items if each.set < "s3"]
    assert is_proven([each for each in items if each not in left_out])
    size = len(left_out) - 1 - multimodal  # with two ceilings to meet, it may be one over
    for fewer in combinations(broken, size) if size >= 0 else ():
        assert not is_proven([each for each in items if each not in fewer])


def test_nothing_is_left_out_where_no_proof_is_within_reach():
    assert remnants(matched(1)[:3], 0) == remnants([*matched(5)[1:], *drawn(9)], 0) == []


def test_a_clip_is_the_same_only_with_the_same_span():
    items = changed(matched(1, "text_grounded"), clip=Clip(video="a.mp4", end=4))
    assert (group_of(items).ceiling, group_of(items).ceiling_without_dialogue) == (None, 0.25)
    assert group_of(matched(1, "text_grounded")).ceiling_without_dialogue == 1
