"""The audit of decision items: can whether to speak, or when, be told without the video?"""

from collections.abc import Iterator, Mapping, Sequence

from firsthand.audit.audited_items import AuditInput
from firsthand.audit.faults import answer_given_away
from firsthand.audit.findings import (
    FEWEST_ITEMS,
    INFLATION,
    TOO_FEW,
    WORST,
    Band,
    Giveaway,
    Group,
    Part,
)
from firsthand.audit.kind_audit import KindAudit
from firsthand.audit.probes import ProbeInput, blind_lines, run_probes
from firsthand.kinds.decision.baselines import baseline_calls, dialogue_only
from firsthand.kinds.decision.probes import needing_video
from firsthand.schemas import SPEAK, Estimate, Fault, Item, scenarios, video_of
from firsthand.stats import balanced_accuracy, f1
from firsthand.stats.codes import Floats
from firsthand.text.words import stems

# No score is too low: where one dialogue goes with both answers, a probe learns the wrong one.
_BAND = Band(0.0, 0.5)


class DecisionAudit(KindAudit):
    one_right_answer = True
    proof_covers_giveaways = False  # when to speak is no part of the proof
    baseline_metric = "F1"

    def band(self, items: Sequence[Item]) -> Band:
        return _BAND

    def faults(self, item: Item) -> Iterator[Fault]:
        """The answer is a bare word, so what must not be told is the issue. A contradictory
        dialogue is meant to name the issue, and deny it."""
        if item.oracle and item.scenario != scenarios.CONTRADICTORY:
            issue = stems(item.oracle.issue)
            if len(issue) > 1 and any(issue <= stems(line) for line in blind_lines(item)):
                yield answer_given_away("dialogue", item.oracle.issue)

    def wording(self, item: Item) -> list[str]:
        """Every decision item asks the same question, so the issue takes its place."""
        return [item.oracle.issue] if item.oracle else []

    def commonest_answer(self, group: ProbeInput) -> None:
        """Most items may need help by design."""
        return

    def examine(self, benchmark: AuditInput, group: ProbeInput) -> Group:
        """Probes are graded by balanced accuracy, so always speaking gains nothing."""
        items, places = group.items, needing_video(group)
        results = run_probes(group) if len(items) >= FEWEST_ITEMS else {}
        credits = {name: r.credit for name, r in results.items() if r.credit is not None}
        if len(places) < FEWEST_ITEMS:
            credits = {}
        scores = _balanced(items, credits, places)
        strongest = max(scores, key=lambda name: scores[name].value or 0, default="")

        def part(size: int, among: list[int]) -> Part:
            scores = _balanced(items, credits, among)
            blind = scores.get(strongest, TOO_FEW)
            result, needed = _BAND.grade(blind, len(among) if scores else 0)
            probes = {name: score for name, score in scores.items() if score.value is not None}
            return Part(
                items=size,
                **_BAND._asdict(),
                blind=blind,
                result=result,
                needed=needed,
                probes=probes,
            )

        whole = part(len(items), places)
        others = {name: result.score for name, result in results.items() if result.score}
        truth, videos = [item.answer == SPEAK for item in items], list(map(video_of, items))
        giveaways = [found for result in results.values() for found in result.giveaways]
        if len(items) >= FEWEST_ITEMS and len(set(truth)) == 1:
            feature = "always speaking" if truth[0] else "always keeping quiet"
            giveaways.append(Giveaway(feature=feature, items=len(items), right=1.0))
        guessed = [n for n in places if whole.result == "fail" and credits[strongest][n]]
        baselines = baseline_calls(len(items), dialogue_only(items))
        return Group(
            **dict(whole) | {"probes": whole.probes | others},
            kind=group.kind,
            clusters=len(set(videos)),
            strongest=strongest if whole.blind.value is not None else None,
            sources={
                source: part(
                    sum(item.source == source for item in items),
                    [place for place in places if items[place].source == source],
                )
                for source in sorted({item.source for item in items})
            },
            giveaways=giveaways,
            worst=[benchmark.name(items[place]) for place in guessed[:WORST]],
            baselines={name: f1(truth, calls, videos) for name, calls in baselines.items()},
        )


def _balanced(
    items: Sequence[Item], credits: Mapping[str, Floats], places: Sequence[int]
) -> dict[str, Estimate]:
    """Each probe's balanced accuracy on the items at these places."""
    truth, videos = [items[n].answer == SPEAK for n in places], [video_of(items[n]) for n in places]
    found = {}
    for name, credit in credits.items() if places else ():
        calls = [speak == (credit[n] > 0.5) for speak, n in zip(truth, places, strict=True)]
        found[name] = balanced_accuracy(truth, calls, videos, INFLATION)
    return found


AUDIT = DecisionAudit()
