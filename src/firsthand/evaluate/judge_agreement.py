"""How far several judges agree on the same replies."""

import statistics
from collections.abc import Mapping, Sequence
from itertools import combinations

from firsthand.evaluate.judge import Judgement, ReplyKey
from firsthand.evaluate.runs import JudgePair
from firsthand.schemas import Estimate
from firsthand.stats import clustered_mean, pairwise_cohen

_Pairs = Sequence[tuple[Judgement, Judgement]]


def judge_agreement(
    judged: Mapping[str, Mapping[ReplyKey, Judgement]], videos: Mapping[str, str]
) -> list[JudgePair]:
    """Each pair of judges. `videos` go by item id."""
    done = {
        name: {key for key, found in own.items() if found.outcome == "judged"}
        for name, own in judged.items()
    }
    found = []
    for first, second in combinations(judged, 2):
        keys = sorted(done[first] & done[second])
        pairs = [(judged[first][key], judged[second][key]) for key in keys]
        same = [a.verdict == b.verdict for a, b in pairs]
        found.append(
            JudgePair(
                first=first,
                second=second,
                replies=len(keys),
                same=clustered_mean(same, [videos[id_] for id_, _ in keys]),
                kappa=_kappa(pairs),
                pearson=_pearson(pairs),
            )
        )
    return found


def _kappa(pairs: _Pairs) -> Estimate:
    if not pairs:
        return Estimate(reason="no reply was judged by both")
    replies = [number // 2 for number in range(2 * len(pairs))]
    verdicts = [judgement.verdict for pair in pairs for judgement in pair]
    return pairwise_cohen(replies, [0, 1] * len(pairs), verdicts)[0].kappa


def _pearson(pairs: _Pairs) -> Estimate:
    scores = [(a.score, b.score) for a, b in pairs if a.score is not None and b.score is not None]
    try:
        return Estimate(
            value=statistics.correlation([a for a, _ in scores], [b for _, b in scores])
        )
    except statistics.StatisticsError:
        return Estimate(reason="it takes scores that vary from each judge")
