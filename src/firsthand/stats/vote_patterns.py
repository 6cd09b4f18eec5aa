"""Items grouped by the votes they received.

Agreement cannot tell apart two items with the same votes, so a resample of the items is only a new
weight for each pattern. Three votes on four labels make 20 patterns, however many items there are.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firsthand.stats.codes import Floats, Ints


@dataclass(frozen=True)
class Patterns:
    """A sparse table of patterns by labels: cell i is `count[i]` votes for `label[i]` in
    `pattern[i]`. Cells are sorted by pattern. `items` and `size` (votes) are per pattern."""

    items: Ints
    size: Ints
    pattern: Ints
    label: Ints
    count: Ints

    @classmethod
    def of(cls, items: Ints, labels: Ints) -> "Patterns":
        """From codes that start at 0 and leave no gap, with at least one vote."""
        width = int(labels.max()) + 1
        size_of_item = np.bincount(items)
        items, labels = np.divmod(np.sort(items * width + labels), width)
        by_size = labels[np.argsort(size_of_item[items], kind="stable")]
        sizes, repeats = np.unique(size_of_item, return_counts=True)
        votes, weights = [], []
        for size, block in zip(sizes, np.split(by_size, np.cumsum(sizes * repeats)), strict=False):
            rows = block.reshape(-1, size)
            rows = rows[np.lexsort(rows.T)]
            starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
            votes.append(rows[starts].ravel())
            weights.append(np.diff(starts, append=len(rows)))
        size = np.repeat(sizes, [len(weight) for weight in weights])
        owner = np.repeat(np.arange(len(size)), size)
        cells, count = np.unique(owner * width + np.concatenate(votes), return_counts=True)
        return cls(np.concatenate(weights), size, cells // width, cells % width, count)

    @cached_property
    def paired(self) -> Floats:
        """1 for a pattern of two votes or more, else 0."""
        return (self.size > 1).astype(np.float64)

    @cached_property
    def agreeing(self) -> Floats:
        """The share of each pattern's pairs of votes that agree."""
        pairs = np.maximum(self.size * (self.size - 1), 1)
        return np.asarray(self.sum_by_pattern(self.count * (self.count - 1.0)) / pairs)

    def sum_by_pattern(self, cells: Floats) -> Floats:
        return np.add.reduceat(cells, self._starts, axis=-1)

    def sum_by_label(self, weights: Floats, cells: Floats) -> Floats:
        """For each row of pattern weights, the weighted sum of `cells` under each label."""
        order, starts = self._by_label
        return np.add.reduceat(weights[:, self.pattern[order]] * cells[order], starts, axis=1)

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.pattern, prepend=-1))

    @cached_property
    def _by_label(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.label, kind="stable")
        return order, np.flatnonzero(np.diff(self.label[order], prepend=-1))
