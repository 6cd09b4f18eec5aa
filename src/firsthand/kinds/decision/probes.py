"""The probes for decision items: whether to speak by the dialogue, and when by the clock."""

from collections.abc import Callable

import numpy as np

from firsthand.audit.findings import FEWEST_ITEMS, Giveaway
from firsthand.audit.folds import clusters_of, deal, estimate, held_out
from firsthand.audit.probes import Probe, ProbeInput, ProbeResult
from firsthand.kinds.decision.baselines import dialogue_only
from firsthand.schemas import SPEAK, Item, scenarios
from firsthand.stats.codes import Floats, Mask
from firsthand.workspace.settings import TIME_TOLERANCE

_TELLING_TIME = 0.8
_CLOCKS: dict[str, Callable[[Item], float]] = {
    "the start": lambda item: 0.0,
    "the end": lambda item: (item.clip.end or item.clip.start) - item.clip.start,
    "the last line": lambda item: max((turn.time or 0 for turn in item.dialogue), default=0),
}


def needing_video(group: ProbeInput) -> list[int]:
    """The places of the items to grade. Text-grounded ones are meant to be solved by their text."""
    return [n for n, item in enumerate(group.items) if item.scenario != scenarios.TEXT_GROUNDED]


class DialogueWordsProbe(Probe):
    description = "whether to speak, by the dialogue's words"
    kinds = ("decision",)
    order = 80

    def run(self, group: ProbeInput) -> ProbeResult | None:
        places = needing_video(group)
        items = [group.items[place] for place in places]
        if len(items) < FEWEST_ITEMS or not (calls := dialogue_only(items, group.seed)):
            return None
        credit = np.zeros(len(group.items))
        credit[places] = np.equal(calls, [item.answer == SPEAK for item in items])
        return ProbeResult(credit)


class UsualTimeProbe(Probe):
    """Its score is how often the other folds' median time is near enough, on the best clock."""

    description = "when to speak, by the clip's length or the last line's time"
    kinds = ("decision",)
    order = 90

    def run(self, group: ProbeInput) -> ProbeResult | None:
        timed = [(i, i.oracle.time) for i in group.items if i.oracle and i.oracle.time is not None]
        clusters = clusters_of([item for item, _ in timed])
        if len(timed) < FEWEST_ITEMS or len(set(clusters)) < 2:
            return None

        def near(clock: str) -> Floats:
            gaps = np.array([time - _CLOCKS[clock](item) for item, time in timed])

            def learn(train: Mask) -> Floats:
                return np.asarray(abs(gaps - np.median(gaps[train])) <= TIME_TOLERANCE, dtype=float)

            return held_out(learn, deal(clusters, group.seed))

        best = max(_CLOCKS, key=lambda clock: near(clock).mean())
        share = estimate(near(best), clusters)
        found = Giveaway(
            feature=f"one fixed time from {best}",
            items=len(timed),
            right=share.value or 0,
            ids=tuple(item.id for item, _ in timed),
        )
        return ProbeResult(
            None, score=share, giveaways=[found] if found.right > _TELLING_TIME else []
        )


DIALOGUE_WORDS = DialogueWordsProbe()
USUAL_TIME = UsualTimeProbe()
