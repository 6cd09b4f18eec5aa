"""The features of each option that can be had without watching, for the probes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from firsthand.audit.probes import blind_lines, opening_words
from firsthand.schemas import Item
from firsthand.stats.codes import Floats
from firsthand.stats.conditional_logit import Choices, Features
from firsthand.stats.term_tables import NumberedTexts, in_common, presence, tf_idf
from firsthand.text.languages import checked_language
from firsthand.text.words import STOP_WORDS, english_stem, stems, words

_WORD_WEIGHT = 1.5  # against the measures of form, under one penalty
_CONTEXTS = 3  # the dialogue, its last line and the question


def letter_runs(text: str) -> list[str]:
    padded = f" {text.casefold()} "
    return [padded[at : at + 4] for at in range(len(padded) - 3)]


class OptionFeatures:
    """The options of choice items, a row each, with their measures and words."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        self.texts = [option.text for item in items for option in item.options]
        self.choices = Choices(
            np.array([len(item.options) for item in items]),
            np.array([item.position(item.answer) for item in items]),
        )

    def _read(self, units: Callable[[str], Iterable[str]]) -> NumberedTexts:
        """The options, and after them each item's three contexts."""

        def texts() -> Iterator[str]:
            yield from self.texts
            for item in self.items:
                lines = blind_lines(item)
                yield from (" ".join(lines), " ".join(lines[-1:]), item.question)

        return NumberedTexts.of(map(units, texts()))

    def _measured(self, table: Any) -> dict[str, Floats]:
        """What each option shares with its contexts and its rivals, from a table of `_read`."""
        choices, rows = self.choices, np.arange(len(self.texts))
        size = np.diff(table.indptr)[rows].astype(float)
        first_context = len(rows) + _CONTEXTS * choices.owner
        said, last, asked = (in_common(table, rows, first_context + n) for n in range(_CONTEXTS))
        shared, likeness = np.zeros(len(rows)), np.zeros(len(rows))
        for place in range(choices.widths.max()):
            own = rows[(choices.position != place) & (choices.widths[choices.owner] > place)]
            rival = choices.starts[choices.owner[own]] + place
            both = in_common(table, own, rival)
            shared[own] += both
            likeness[own] += both / np.maximum(1, size[own] + size[rival] - both)
        whole = np.maximum(1, size)
        shares = {"dialogue": said / whole, "last line": last / whole, "question": asked / whole}
        return {"size": size, **shares, "said": said, "shared": shared, "likeness": likeness}

    @cached_property
    def _words(self) -> NumberedTexts:
        return self._read(words)

    @cached_property
    def option_words(self) -> NumberedTexts:
        return self._words.first(len(self.texts))

    @cached_property
    def by_words(self) -> dict[str, Floats]:
        return self._measured(self._words.table())

    @cached_property
    def by_stems(self) -> dict[str, Floats]:
        if not checked_language().is_english:  # a stem may then span two words
            return self._measured(self._read(stems).table())
        terms = self._words.terms
        has_stem = [word not in STOP_WORDS for word in terms]
        codes = NumberedTexts.of([map(english_stem, compress(terms, has_stem))]).codes
        stem_of = presence(np.flatnonzero(has_stem), codes, len(terms))
        return self._measured((self._words.table() @ stem_of).sorted_indices())

    @cached_property
    def length(self) -> Floats:
        return np.array([len(text) for text in self.texts], dtype=float)

    def _columns(self, measures: Iterable[Floats]) -> Floats:
        """Each measure against the item's other options, and whether it is their most or least."""
        choices, columns = self.choices, []
        for values in measures:
            centred = choices.centred(values)
            columns += [centred / (2 * centred.std() + 1e-9)]
            columns += [choices.centred(choices.top(side * values)) for side in (1, -1)]
        places = [choices.position == place for place in range(choices.widths.max())]
        table = np.array([column for column in (*columns, *places) if column.any()], dtype=float)
        table *= 0.3
        return table

    def _vocabulary(self) -> Any:
        """Each option's words and word pairs, and its words under this type of question."""
        own, count = self.option_words, len(self.texts)
        rows, codes, size = own.rows, own.codes.astype(np.int64), len(own.terms)
        opening = NumberedTexts.of([opening_words(item)] for item in self.items).codes
        typed = codes + size * opening[self.choices.owner[rows]].astype(np.int64)
        follows = rows[1:] == rows[:-1]
        pairs = (codes[1:] + size * codes[:-1])[follows]
        blocks = [(rows, codes), (rows[1:][follows], pairs), (rows, typed)]
        return sparse.hstack([presence(*block, count) for block in blocks], format="csr")

    @cached_property
    def everything(self) -> Features:
        """The words, and then position, length, overlaps, capitals and full stops."""
        marks = np.array([(t[0].isupper(), t[-1] in ".!") for t in self.texts], dtype=float).T
        form = [self.length, *self.by_words.values(), *self.by_stems.values(), *marks]
        return Features(_WORD_WEIGHT * tf_idf(self._vocabulary()), self._columns(form))

    @cached_property
    def by_letters(self) -> Features:
        """Another view, from runs of four letters, for a probe that has had no say in a repair."""
        table = self._read(letter_runs).table()
        spelled = tf_idf(table[: len(self.texts)])
        return Features(spelled, self._columns(self._measured(table).values()))
