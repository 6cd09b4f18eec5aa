"""Replace the distractors that give an answer away, until guessing no longer pays."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from firsthand.audit.findings import Band
from firsthand.audit.folds import FOLDS, clusters_of, deal
from firsthand.audit.kind_audit import Proposer
from firsthand.kinds.choice.distractors import replaced
from firsthand.kinds.choice.option_features import OptionFeatures
from firsthand.kinds.choice.prune import learned_score
from firsthand.schemas import Item, Progress

_MOST_STEPS = 60
_CANDIDATES = 12


class DistractorRepair:
    """`items` holds every choice item as it now stands. Those that share a question and options,
    such as twins or an on-topic and off-topic pair, change together or not at all."""

    def __init__(self, items: Sequence[Item], propose: Proposer, seed: int) -> None:
        self.items = {item.id: item for item in items}
        self._propose, self._seed = propose, seed
        self._proposed: dict[str, list[str]] = {}
        sets = defaultdict(list)
        for item in items:
            sets[item.question_id, frozenset(option.id for option in item.options)].append(item.id)
        self._sharing = {id_: ids for ids in sets.values() for id_ in ids}

    def run(self, ids: Sequence[str], band: Band, progress: Progress) -> None:
        """Repair one group. It stops at chance: borrowing for every item would take the probe far
        below, since an answer that is true in one fold would be false in the others."""
        spent = set[str]()
        for step in count():
            options = OptionFeatures([self.items[id_] for id_ in ids])
            right, ease = learned_score(
                options, np.ones(len(ids), dtype=bool), band, self._seed, step
            )
            progress(f"Repairing {options.items[0].group}: {right:.0%} blind")
            excess = right - band.expected
            # Once the easy items are used up, others take in the answers that are true too often.
            easy = [int(n) for n in np.argsort(-ease) if ids[n] not in spent]
            if excess <= 0 or not easy or step == _MOST_STEPS:
                return
            batch = easy[: math.ceil(len(ids) * min(0.1, max(0.02, excess)))]
            spent.update(self._step(options, batch, step))

    def _step(self, options: OptionFeatures, batch: Sequence[int], step: int) -> set[str]:
        """Give each item the replacement that makes its answer hardest to guess, by a probe that
        never saw its video. Gives the items that none helps."""
        items = [options.items[n] for n in batch]
        new = [item for item in items if item.id not in self._proposed]
        self._proposed |= zip((item.id for item in new), self._propose(new), strict=True)
        tried = [
            (n, v) for n in batch for v in [options.items[n], *self._variants(options.items[n])]
        ]
        # In one table with the group, so that both have the same columns.
        table = OptionFeatures([*options.items, *(variant for _, variant in tried)])
        size, choices = len(options.items), table.choices
        own = deal(clusters_of(options.items), self._seed, "repair", step)
        folds = np.concatenate([own, own[[n for n, _ in tried]]])
        features, scores = table.everything, np.zeros(len(table.texts))
        for fold in range(FOLDS):
            weights = choices.fit(features, (folds != fold) & (np.arange(len(folds)) < size))
            scores += (features @ weights) * (folds == fold)[choices.owner]
        above = choices.probabilities(scores)[choices.right] - 1 / choices.widths
        gaps = (np.maximum(above, above / 2) + choices.credit(scores) / 10)[size:]

        best: dict[int, tuple[float, Item]] = {}
        for (n, variant), gap in zip(tried, gaps, strict=True):
            gap += 0.03 * (variant is not options.items[n])  # a change costs three new votes
            if n not in best or gap < best[n][0]:
                best[n] = gap, variant
        for n, (_, variant) in best.items():
            if self.items[variant.id] is options.items[n]:
                self._adopt(variant)
        return {variant.id for n, (_, variant) in best.items() if variant is options.items[n]}

    def _variants(self, item: Item) -> Iterator[Item]:
        usable = 0
        for text in self._proposed[item.id]:
            made = [self._changed(item, option.id, text) for option in item.options]
            yield from (together[0] for together in made if together)
            if (usable := usable + any(made)) == _CANDIDATES:
                return

    def _changed(self, item: Item, old: str, text: str) -> list[Item]:
        """The item and those that share its options, with the change; none if one refuses it."""
        others = (self.items[id_] for id_ in self._sharing[item.id] if id_ != item.id)
        made = [replaced(each, old, text) for each in (item, *others)]
        return [each for each in made if each] if all(made) else []

    def _adopt(self, variant: Item) -> None:
        item = self.items[variant.id]
        for old, new in zip(item.options, variant.options, strict=True):
            if old != new:
                self.items |= {made.id: made for made in self._changed(item, old.id, new.text)}
