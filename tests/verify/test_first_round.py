"""Agreement is reported on the votes as they were first cast, and on released items beside it."""

import json
from types import SimpleNamespace

import krippendorff
import numpy as np
import pytest
from support.records import TEAM, cast, item

from firsthand.data_cards import report
from firsthand.release import check, release
from firsthand.schemas import Clip
from firsthand.sources import add, edit, withdraw
from firsthand.verify import quality, verify


def alpha(table):
    return krippendorff.alpha(np.array(table).T, level_of_measurement="nominal")


@pytest.fixture
def votes(workspace, footage):
    """Of the items on which no two agree, a third each are reworded, withdrawn or left alone."""
    add(workspace, [footage / "a.mp4"])
    clip = Clip(video="a.mp4", recording=next(iter(workspace.footage.all())), end=2)
    rng, found = np.random.default_rng(0), SimpleNamespace(first=[], released=[], present=[])
    for n in range(60):
        draft = item(f"i{n}", answer=n % 4, scenario="x", clip=clip, question=f"Which {n}?")
        ids = sorted(option.id for option in draft.options)
        right = ids.index(draft.answer)
        picks = rng.permutation(4)[:3].tolist() if n < 21 else [right, right, int(rng.integers(4))]
        workspace.items.put(draft)
        cast(workspace, draft, [ids[pick] for pick in picks])
        found.first.append(picks)
        if n < 7:
            cast(workspace, edit(workspace, draft.id, question=f"Which one, {n}?"), round=2)
            picks = [right] * 3
        if 7 <= n < 14:
            withdraw(workspace, [draft.id])
            continue
        found.present.append(picks)
        if len(set(picks)) < 3:
            found.released.append(picks)
    return found


def test_verify_gives_each_figure_under_its_name(workspace, votes, cli):
    first, present, released = alpha(votes.first), alpha(votes.present), alpha(votes.released)
    assert first + 0.05 < present < released
    found = cli(workspace, "verify", "--json").json
    sets = found["first_round"], found, found["released"]
    assert [s["overall"]["answer"]["alpha"]["value"] for s in sets] == pytest.approx(
        [first, present, released]
    )
    before, after = cli(workspace, "verify").out.split("Released items only")
    assert f"{first:.2f} [" in before.split("First round, as cast")[1]
    assert f"{released:.2f} [" in after


def test_a_release_and_the_report_give_both(workspace, votes, cli):
    first, released = alpha(votes.first), alpha(votes.released)
    folder = release(workspace, "1", allow_failed_audit=True).path
    assert check(folder).ok
    figures = json.loads((folder / "agreement.json").read_text())["choice"]
    assert {name: (f["items"], f["alpha"]) for name, f in figures.items()} == {
        "first_round": (60, round(first, 4)),
        "released": (46, round(released, 4)),
    }
    card = (folder / "README.md").read_text().splitlines()
    for label, value in (("all, first round", first), ("released items only", released)):
        (row,) = (line.split(" | ") for line in card if line.startswith(f"| {label}"))
        assert row[2].startswith(f"{value:.2f}")
    again = cli("agreement", folder / "first_round.jsonl", "--json").json
    assert again["alpha"]["value"] == pytest.approx(first)
    page = report(workspace, clip_mb=0).path.read_text()
    assert f"First-round alpha</dt><dd>{first:.2f}" in page
    assert f"{released:.2f}" in page.split("Released items only")[1]


def test_a_revision_with_one_vote_is_not_the_first_round(workspace):
    workspace.items.put(draft := item(scenario="x"))
    cast(workspace, draft, [None])
    cast(workspace, edit(workspace, draft.id, question="Mended?"))
    assert verify(workspace).first_round.overall.answer.votes == 3


def test_skill_counts_the_votes_on_items_that_were_reworded_since(workspace):
    for n in range(20):
        workspace.items.put(draft := item(f"i{n}", scenario="x"))
        cast(workspace, draft, [draft.options[1 + n % 3].id, None, None])
        cast(workspace, edit(workspace, draft.id, question="Mended?"))
    skill = {person.annotator: person.skill for person in quality(workspace)}
    assert skill[TEAM[0]] < 0.7 < skill[TEAM[1]]
