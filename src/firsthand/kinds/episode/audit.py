"""The audit of episodes. Each turn that calls for words is probed as an open item."""

from collections.abc import Iterator, Sequence

from firsthand.audit.audited_items import AuditInput
from firsthand.audit.findings import FEWEST_ITEMS, Giveaway, Group
from firsthand.audit.probes import ProbeInput
from firsthand.evaluate.free_text import is_silence
from firsthand.kinds.open.audit import OpenAudit
from firsthand.schemas import Fault, Item, video_of
from firsthand.stats import clustered_mean

_MOSTLY = 0.5


class EpisodeAudit(OpenAudit):
    baseline_metric = "share of turns"
    can_repair = False

    def faults(self, item: Item) -> Iterator[Fault]:
        for turn in _spoken_turns([item]):
            yield from super().faults(turn)

    def wording(self, item: Item) -> list[str]:
        return [turn.question for turn in item.turns]

    def examine(self, benchmark: AuditInput, group: ProbeInput) -> Group:
        """Turns that call for silence are counted apart, as what never speaking would earn."""
        episodes = group.items
        spoken = _spoken_turns(episodes) or episodes[:1]
        found = super().examine(
            benchmark, ProbeInput(group.kind, spoken, group.seed, self.answer_key)
        )
        silent = [any(map(is_silence, turn.answers)) for item in episodes for turn in item.turns]
        share = clustered_mean(silent, [video_of(item) for item in episodes for _ in item.turns])
        giveaways = list(found.giveaways)
        if len(silent) >= FEWEST_ITEMS and (right := share.value or 0) > _MOSTLY:
            giveaways.append(Giveaway(feature="keeping quiet", items=len(silent), right=right))
        return found.model_copy(
            update={
                "worst": list(dict.fromkeys(found.worst)),
                "baselines": {"always-quiet": share},
                "giveaways": giveaways,
            }
        )


def _spoken_turns(episodes: Sequence[Item]) -> list[Item]:
    """Each turn that calls for words, as an open item with its episode's id and clip."""
    return [
        item.model_copy(
            update={"kind": "open", "turns": (), "question": turn.question, "answer": answer}
        )
        for item in episodes
        for turn in item.turns
        if not is_silence(answer := turn.answers[0])
    ]


AUDIT = EpisodeAudit()
