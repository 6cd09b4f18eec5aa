"""The features of each option that can be had without watching, for the probes."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from firsthand.audit.probes import blind_lines, opening_words
from firsthand.schemas import Item
from firsthand.stats.codes import Floats
from firsthand.stats.conditional_logit import Choices
from firsthand.text.words import stems, words

_WORD_WEIGHT = 1.5  # against the measures of form, under one penalty


def terms(item: Item, text: str) -> list[str]:
    """An option's words and word pairs, and its words under this type of question."""
    own, kind = words(text), opening_words(item)
    return [*own, *map(" ".join, pairwise(own)), *(f"{kind}|{word}" for word in own)]


def letter_runs(text: str) -> list[str]:
    padded = f" {text.casefold()} "
    return [padded[at : at + 4] for at in range(len(padded) - 3)]


def tf_idf(bags: Iterable[Iterable[str]]) -> Any:
    """A row of unit length for each bag. scikit-learn's would take seconds to import."""
    numbers: dict[str, int] = {}
    columns, ends = array("i"), [0]
    for bag in bags:
        columns.extend([numbers.setdefault(term, len(numbers)) for term in dict.fromkeys(bag)])
        ends.append(len(columns))
    used = np.array(columns, dtype=np.intp)
    rarity = np.log(len(ends) / (1 + np.bincount(used))) + 1
    rows = sparse.csr_matrix((rarity[used], used, ends), shape=(len(ends) - 1, len(numbers)))
    lengths = np.sqrt(np.asarray(rows.power(2).sum(axis=1)).ravel())
    return (sparse.diags(1 / np.maximum(lengths, 1e-9)) @ rows).tocsr()


def _overlaps(item: Item, units: Callable[[str], Iterable[Hashable]]) -> list[list[float]]:
    options, lines = [set(units(option.text)) for option in item.options], blind_lines(item)
    said, last, asked = (set(units(" ".join(t))) for t in (lines, lines[-1:], [item.question]))
    rows = []
    for own in options:
        size, shared, likeness = len(own), 0, 0.0
        for other in options:
            if other is not own and (both := len(own & other)):
                shared += both
                likeness += both / (size + len(other) - both)
        in_said, whole = len(own & said), max(1, size)
        shares = in_said / whole, len(own & last) / whole, len(own & asked) / whole
        rows.append([size, *shares, in_said, shared, likeness])
    return rows


_MEASURES = ("size", "dialogue", "last line", "question", "said", "shared", "likeness")


class OptionFeatures:
    """The options of choice items, a row each, with their measures and words."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        self.texts = [option.text for item in items for option in item.options]
        self.choices = Choices(
            np.array([len(item.options) for item in items]),
            np.array([item.position(item.answer) for item in items]),
        )

    def _measured(self, units: Callable[[str], Iterable[Hashable]]) -> dict[str, Floats]:
        rows = np.array([row for item in self.items for row in _overlaps(item, units)])
        return dict(zip(_MEASURES, rows.T, strict=True))

    @cached_property
    def by_words(self) -> dict[str, Floats]:
        return self._measured(words)

    @cached_property
    def by_stems(self) -> dict[str, Floats]:
        return self._measured(stems)

    @cached_property
    def length(self) -> Floats:
        return np.array([len(text) for text in self.texts], dtype=float)

    def _columns(self, measures: Iterable[Floats]) -> Any:
        """Each measure against the item's other options, and whether it is their most or least."""
        choices, columns = self.choices, []
        for values in measures:
            centred = choices.centred(values)
            columns += [centred / (2 * centred.std() + 1e-9)]
            columns += [choices.centred(choices.top(side * values)) for side in (1, -1)]
        places = [choices.position == place for place in range(choices.widths.max())]
        return sparse.csr_matrix(0.3 * np.array([*columns, *places], dtype=float).T)

    @cached_property
    def form(self) -> Any:
        """All but the words themselves: position, length, overlaps, capitals and full stops."""
        marks = np.array([(t[0].isupper(), t[-1] in ".!") for t in self.texts], dtype=float).T
        return self._columns(
            [self.length, *self.by_words.values(), *self.by_stems.values(), *marks]
        )

    @cached_property
    def vocabulary(self) -> Any:
        return tf_idf(terms(item, option.text) for item in self.items for option in item.options)

    @cached_property
    def everything(self) -> Any:
        return sparse.hstack([_WORD_WEIGHT * self.vocabulary, self.form], format="csr")

    @cached_property
    def by_letters(self) -> Any:
        """Another view, from runs of four letters, for a probe that has had no say in a repair."""
        spelled = tf_idf(map(letter_runs, self.texts))
        return sparse.hstack([spelled, self._columns(self._measured(letter_runs).values())], "csr")
