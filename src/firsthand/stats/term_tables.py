"""Which texts have which terms, as sparse tables with a row for each text."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from scipy import sparse

from firsthand.stats.codes import Floats, Ints


@dataclass
class NumberedTexts:
    """Texts with a number in place of each term, such as a word.

    Attributes:
        terms: Each term once. Its place here is its number.
        codes: The numbers of all the texts, one text after another.
        ends: A zero, and then where each text ends in `codes`.
    """

    terms: list[str]
    codes: Ints
    ends: Ints

    @classmethod
    def of(cls, texts: Iterable[Iterable[str]]) -> Self:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        codes, ends, number_of = array("i"), array("i", [0]), numbers.__getitem__
        for terms in texts:
            codes.extend(map(number_of, terms))
            ends.append(len(codes))
        return cls(list(numbers), np.array(codes), np.array(ends))

    @property
    def rows(self) -> Ints:
        """The text that each of `codes` is in."""
        return np.repeat(np.arange(len(self.ends) - 1), np.diff(self.ends))

    def first(self, texts: int) -> "NumberedTexts":
        return NumberedTexts(self.terms, self.codes[: self.ends[texts]], self.ends[: texts + 1])

    def table(self) -> Any:
        """True where a text has a term."""
        cells = np.ones(len(self.codes), dtype=bool), self.codes, self.ends
        table = sparse.csr_matrix(cells, shape=(len(self.ends) - 1, len(self.terms)), copy=True)
        table.sum_duplicates()
        return table


def presence(rows: Ints, keys: Ints, texts: int) -> Any:
    """A table with a column for each distinct key, which is true in the rows that come with it."""
    distinct, columns = np.unique(keys, return_inverse=True)
    cells = np.ones(len(rows), dtype=bool), (rows, columns)
    return sparse.csr_matrix(cells, shape=(texts, len(distinct)))


def in_common(table: Any, rows: Ints, others: Ints) -> Floats:
    """How many terms each of `rows` shares with its partner in `others`."""
    return np.asarray(np.diff(table[rows].multiply(table[others]).indptr), dtype=float)


def tf_idf(table: Any) -> Any:
    """Rows of unit length, in which rare terms count more. scikit-learn is slow to import."""
    rarity = np.log((table.shape[0] + 1) / (1 + np.bincount(table.indices))) + 1
    rows = sparse.csr_matrix((rarity[table.indices], table.indices, table.indptr), table.shape)
    lengths = np.sqrt(np.asarray(rows.power(2).sum(axis=1)).ravel())
    return (sparse.diags(1 / np.maximum(lengths, 1e-9)) @ rows).tocsr()
