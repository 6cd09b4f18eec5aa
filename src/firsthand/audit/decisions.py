"""Decision items: can whether to speak, or when, be told without the video?"""

from collections.abc import Callable, Sequence

import numpy as np

from firsthand.audit.findings import FEWEST_ITEMS, INFLATION, TOO_FEW, Band, Giveaway, Group, Part
from firsthand.audit.folds import clusters_of, deal, estimate, held_out
from firsthand.audit.inputs import AuditInput
from firsthand.evaluate.baselines import baseline_calls, dialogue_only
from firsthand.schemas import SPEAK, Estimate, Item, scenarios, video_of
from firsthand.stats import balanced_accuracy, f1
from firsthand.stats.choices import Floats, Mask
from firsthand.workspace.settings import TIME_TOLERANCE

# No floor: where one dialogue goes with both answers, a probe learns the wrong one.
DECISION_BAND = Band(0.0, 0.5)
_WORST, _TELLING_TIME = 10, 0.8
_CLOCKS: dict[str, Callable[[Item], float]] = {
    "the start": lambda item: 0.0,
    "the end": lambda item: (item.clip.end or item.clip.start) - item.clip.start,
    "the last line": lambda item: max((turn.time or 0 for turn in item.dialogue), default=0),
}


def examine_decisions(benchmark: AuditInput, items: Sequence[Item], seed: int) -> Group:
    """`blind` is balanced accuracy, since most items may need help by design. Text-grounded items
    are left out of it: they are meant to be solved by their dialogue."""
    truth, videos = [item.answer == SPEAK for item in items], list(map(video_of, items))
    calls = baseline_calls(len(items), dialogue_only(items))
    probed = [item for item in items if item.scenario != scenarios.TEXT_GROUNDED]
    guesses = dialogue_only(probed, seed) if len(probed) >= FEWEST_ITEMS else None
    pairs = list(zip(probed, guesses, strict=True)) if guesses else []
    whole = _part(len(items), pairs)
    found = {"probes": whole.probes}
    giveaways = []
    if timing := _usual_time(items, seed):
        clock, count, share = timing
        found["probes"] = whole.probes | {"usual-time": share}
        if (right := share.value or 0) > _TELLING_TIME:
            giveaways.append(
                Giveaway(feature=f"one fixed time from {clock}", items=count, right=right)
            )
    if len(items) >= FEWEST_ITEMS and len(set(truth)) == 1:
        feature = "always speaking" if truth[0] else "always keeping quiet"
        giveaways.append(Giveaway(feature=feature, items=len(items), right=1.0))
    guessed = [item for item, speaks in pairs if speaks == (item.answer == SPEAK)]
    sources = sorted({item.source for item in items})
    return Group(
        **dict(whole) | found,
        kind="decision",
        clusters=len(set(videos)),
        strongest="dialogue-words" if whole.blind.value is not None else None,
        sources={
            source: _part(
                sum(item.source == source for item in items),
                [pair for pair in pairs if pair[0].source == source],
            )
            for source in sources
        },
        giveaways=giveaways,
        worst=[benchmark.name(item) for item in guessed[:_WORST] if whole.result == "fail"],
        baselines={name: f1(truth, own, videos) for name, own in calls.items()},
    )


def _part(items: int, guesses: Sequence[tuple[Item, bool]]) -> Part:
    truth = [item.answer == SPEAK for item, _ in guesses]
    videos = [video_of(item) for item, _ in guesses]
    said = [speaks for _, speaks in guesses]
    blind = balanced_accuracy(truth, said, videos, INFLATION) if guesses else TOO_FEW
    result, needed = DECISION_BAND.grade(blind, len(guesses))
    probes = {"dialogue-words": blind} if blind.value is not None else {}
    return Part(
        items=items,
        **DECISION_BAND._asdict(),
        blind=blind,
        result=result,
        needed=needed,
        probes=probes,
    )


def _usual_time(items: Sequence[Item], seed: int) -> tuple[str, int, Estimate] | None:
    """The clock from which other folds' median time is most often near enough, the number of
    timed items, and that share."""
    timed = [(i, i.oracle.time) for i in items if i.oracle and i.oracle.time is not None]
    clusters = clusters_of([item for item, _ in timed])
    if len(timed) < FEWEST_ITEMS or len(set(clusters)) < 2:
        return None

    def near(clock: str) -> Floats:
        gaps = np.array([time - _CLOCKS[clock](item) for item, time in timed])

        def learn(train: Mask) -> Floats:
            return np.asarray(abs(gaps - np.median(gaps[train])) <= TIME_TOLERANCE, dtype=float)

        return held_out(learn, deal(clusters, seed))

    best = max(_CLOCKS, key=lambda clock: near(clock).mean())
    return best, len(timed), estimate(near(best), clusters)
