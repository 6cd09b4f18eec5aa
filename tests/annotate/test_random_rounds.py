"""After any sequence of answers, edits, skips, pushes and pulls, the store holds what was done."""

from collections import Counter
from random import Random

import pytest
from support.campaign_in_memory import Campaign

from firsthand.annotate import pull, push
from firsthand.verify import judge, status


class Play:
    """Acts at random, and keeps its own account of each person's last word on each task."""

    def __init__(self, campaign, rng):
        self.c, self.rng, self.workspace = campaign, rng, campaign.workspace
        self.said, self.asked = {}, {}

    def step(self):
        moves = (
            [self.answer] * 5 + [self.change] * 3 + [self.unskip, self.push, self.push, self.pull]
        )
        self.rng.choice(moves)()

    def controls(self, a, skips):
        options = [o.id for o in self.workspace.items.revision(a.item, a.revision).options[:3]]
        if self.rng.random() < skips:
            return {"skip": True}
        if a.purpose != "adjudicate":
            return {"answer": self.rng.choice(options), "fits": "yes"}
        if self.rng.random() < 0.5:
            return {"ruling": "rewrite", "new_question": [f"{a.revision}{self.rng.choice('ab')}?"]}
        return {"ruling": self.rng.choice([*options, "reject"])}

    def note(self, a, controls):
        self.said[a.key], self.asked[a.key] = controls, a

    def answer(self, skips=0.25):
        if waiting := self.c.studio.waiting():
            self.c.studio.submit(a := self.rng.choice(waiting), **(did := self.controls(a, skips)))
            self.note(a, did)

    def change(self):
        if self.said:
            rulings = [key for key in self.said if self.asked[key].purpose == "adjudicate"]
            a = self.asked[self.rng.choice([*self.said, *rulings * 3])]
            self.c.studio.edit(a, **(did := self.controls(a, 0.25)))
            self.note(a, did)

    def unskip(self):
        if skips := [key for key, did in self.said.items() if "skip" in did]:
            self.c.studio.unskip(self.asked[key := self.rng.choice(skips)])
            del self.said[key]

    def pull(self):
        self.check(pull(self.workspace))

    def push(self):
        self.check(push(self.workspace).pulled)
        waiting = Counter((a.item, a.revision, a.purpose) for a in self.c.studio.waiting())
        for item, votes, verdict in judge(self.workspace):
            assert len(votes) < 3 or not waiting[item.id, item.revision, "vote"]
            assert verdict.name == "disputed" or not waiting[item.id, item.revision, "adjudicate"]

    def answers(self, item, revision, purpose):
        return {
            a.annotator: self.said[key]
            for key, a in self.asked.items()
            if (a.item, a.revision, a.purpose) == (item, revision, purpose)
            and "skip" not in self.said.get(key, {"skip": True})
        }

    def check(self, pulled):
        assert {problem.code for problem in pulled.problems} <= {"stale-rewrite"}
        judged = judge(self.workspace)
        assert pulled.total == sum(len(e.votes) for e in judged) == status(self.workspace).votes
        assert pulled.votes <= pulled.total
        rulings = self.workspace.ballots.rulings()
        for item, votes, verdict in judged:
            given = self.answers(item.id, item.revision, "vote")
            assert len(votes) == len({vote.annotator for vote in votes}) == min(3, len(given))
            assert all(given[vote.annotator]["answer"] == vote.answer for vote in votes)
            ruled = self.answers(item.id, item.revision, "adjudicate")
            ruling = rulings.get((item.id, item.revision))
            assert bool(ruled) == bool(ruling)
            if ruling:
                assert ruled[ruling.annotator]["ruling"] == (ruling.answer or "reject")
                assert verdict.name != "disputed"
            if item.revision > 1 and not self.workspace.db.events(kind="stale-rewrite"):
                source = int(item.question[:-2])
                ruled = self.answers(item.id, source, "adjudicate")
                assert ruled[rulings[item.id, source].annotator]["new_question"] == [item.question]

    def finish(self):
        for _ in range(40):
            self.push()
            if not self.c.studio.waiting():
                return
            while self.c.studio.waiting():
                self.answer(skips=0)
        raise AssertionError("The round never ends.")


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 61))]
)
def test_the_store_follows_whatever_people_do(workspace, footage, monkeypatch, seed):
    workspace.set("annotate", "check_share", value=0)
    campaign = Campaign(workspace, footage, monkeypatch)
    campaign.stock(2, list("abcdefg")[: 4 + seed % 4])
    play = Play(campaign, Random(seed))
    play.push()
    for _ in range(120):
        play.step()
    play.finish()
    stuck = push(workspace).held_back
    assert all(
        e.verdict.name not in ("pending", "disputed")
        for e in judge(workspace)
        if e.item.id not in stuck
    )
    stored = workspace.ballots.history(), workspace.ballots.ruling_history(), workspace.items.all()
    again = pull(workspace)
    assert vars(again) == vars(type(again)(total=again.total))
    assert stored == (
        workspace.ballots.history(),
        workspace.ballots.ruling_history(),
        workspace.items.all(),
    )
