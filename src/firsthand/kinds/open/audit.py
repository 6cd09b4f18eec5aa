"""The audit of open items, whose shortcut is one answer that is far commoner than the rest."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from firsthand.audit.faults import answer_given_away
from firsthand.audit.findings import FEWEST_ITEMS, NEAR, Band, Giveaway
from firsthand.audit.kind_audit import KindAudit, RepairJob
from firsthand.audit.probes import ProbeInput, blind_lines, task_or_opening
from firsthand.schemas import Fault, Item, digest
from firsthand.schemas.blind_ceiling import matched_classes
from firsthand.schemas.sets import set_keys
from firsthand.schemas.short_answers import answer_gist
from firsthand.text.languages import english_only
from firsthand.text.words import asks_yes_or_no, repeats, stems, words

_LIKE_FOUR_OPTIONS = 4


class OpenAudit(KindAudit):
    can_repair = True

    def band(self, items: Sequence[Item]) -> Band:
        """No score is too low. A fair guess gets as much as among four options, or among two for
        yes or no. In matched sets it gets one of each set's answers."""
        either = sum(_gist(item) in ("yes", "no") for item in items) / len(items)
        expected = max(1 / _LIKE_FOUR_OPTIONS, either / 2)
        if sets := matched_classes(items):
            one_each = math.fsum(len(own) / len(set(map(_gist, own))) for own in sets)
            expected = max(expected, one_each / sum(map(len, sets)))
        return Band(0.0, expected)

    def faults(self, item: Item) -> Iterator[Fault]:
        answer = stems(item.answer)
        offers_either = "or" in words(item.question) or asks_yes_or_no(item.question)
        can_tell = english_only("answer-given-away (by an open question)") and not offers_either
        if can_tell and len(answer) > 1 and repeats(item.question, item.answer):
            yield answer_given_away("question", item.answer)
        elif answer and answer <= stems("\n".join(blind_lines(item))):
            yield answer_given_away("dialogue", item.answer)

    def question_type(self, item: Item) -> str:
        return task_or_opening(item)

    def answer_key(self, item: Item, answer: str) -> str:
        return answer_gist(item, answer)

    def giveaways(self, group: ProbeInput) -> list[Giveaway]:
        sizes = Counter(map(task_or_opening, group.items))
        pairs = Counter((task_or_opening(item), _gist(item)) for item in group.items)
        return [
            Giveaway(
                feature=f'"{answer[:60]}" to {name} questions',
                items=sizes[name],
                right=share,
                ids=tuple(item.id for item in group.items if task_or_opening(item) == name),
            )
            for (name, answer), count in pairs.most_common(20)
            if sizes[name] >= FEWEST_ITEMS
            and (share := count / sizes[name]) > (0.6 if answer in ("yes", "no") else 0.3)
        ]

    def repaired(self, items: Sequence[Item], job: RepairJob) -> Sequence[Item]:
        """Pruning thins the commonest answers of each type of question. Matched sets stay whole."""
        if not (job.prune and self.can_repair):
            return items
        siblings, types = set_keys(items), defaultdict(list)
        for item in sorted(items, key=lambda item: digest(job.seed, "prune", item.id)):
            if item.id not in siblings:
                types[task_or_opening(item)].append(item)
        kept = [item for item in items if item.id in siblings]
        for own in types.values():
            cap, taken = self._most_with_one_answer(own), Counter[str]()
            for item in own:
                taken[_gist(item)] += 1
                if taken[_gist(item)] <= cap:
                    kept.append(item)
        return kept

    def _most_with_one_answer(self, items: Sequence[Item]) -> int:
        """How many of these items may share an answer. All stay if no cap would make them fair."""
        counts, band = Counter(map(_gist, items)).values(), self.band(items)
        if len(items) >= FEWEST_ITEMS and max(counts) > band.high * len(items):
            for cap in range(max(counts), 0, -1):
                if cap <= (band.expected + NEAR) * sum(min(cap, count) for count in counts):
                    return cap
        return max(counts)


def _gist(item: Item) -> str:
    return answer_gist(item, item.answer)


AUDIT = OpenAudit()
