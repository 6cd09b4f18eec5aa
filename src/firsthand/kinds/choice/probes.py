"""The probes for choice items, and the search for features that give answers away."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from firsthand.audit.findings import Band, Giveaway
from firsthand.audit.folds import FOLDS
from firsthand.audit.probes import Probe, ProbeInput, ProbeResult
from firsthand.kinds.choice.option_features import OptionFeatures
from firsthand.schemas import LETTERS
from firsthand.stats.codes import Floats, Ints, Mask
from firsthand.stats.conditional_logit import Features

# Hundreds of words are tried, so a feature must stand this many standard errors from its norm.
_CLEAR = 3.8
_FEWEST_PICKS = 8
_MOST_GIVEAWAYS = 8


def simple_rules(options: OptionFeatures) -> dict[str, dict[str, Floats]]:
    """Ways to pick that need no training: by probe, each rule's credit on each item."""
    choices, words, stems = options.choices, options.by_words, options.by_stems

    def both_ways(phrase: str, ends: str, values: Floats) -> dict[str, Floats]:
        sides = zip(ends.split(), (values, -values), strict=True)
        return {phrase.format(end): choices.credit(scores) for end, scores in sides}

    return {
        "position": {
            f"option {LETTERS[place]}": choices.credit((choices.position == place).astype(float))
            for place in range(choices.widths.max())
        },
        "length": both_ways("the {} option", "longest shortest", options.length),
        "dialogue-overlap": both_ways(
            "the option {} like the dialogue", "most least", stems["dialogue"]
        ),
        "question-overlap": both_ways(
            "the option {} like the question", "most least", stems["question"]
        ),
        "likeness": both_ways("the option {} like the others", "most least", words["shared"]),
    }


class RuleProbe(Probe):
    """Picks by whichever of one family of `simple_rules` does best on the training items."""

    kinds = ("choice",)

    def __init__(self, family: str, description: str, order: int) -> None:
        self._family, self.description, self.order = family, description, order

    def run(self, group: ProbeInput) -> ProbeResult:
        credits = self.candidates(group.shared(OptionFeatures)).values()
        return ProbeResult.of(lambda train: max(credits, key=lambda c: c[train].sum()), group)

    def candidates(self, options: OptionFeatures) -> Mapping[str, Floats]:
        return simple_rules(options)[self._family]


class PositionProbe(RuleProbe):
    def candidates(self, options: OptionFeatures) -> Mapping[str, Floats]:
        """Where letters were balanced on purpose, the commonest in four folds is the rarest in the
        fifth. Cross-validation would then put a fair benchmark below chance, so one is fixed."""
        letters = super().candidates(options)
        best = max(letters, key=lambda letter: letters[letter].sum())
        balanced = letters[best].mean() < np.mean(1 / options.choices.widths) + 0.01
        return {best: letters[best]} if balanced else letters


class LearnedProbe(Probe):
    description = "a linear model of the options' words and all of the above"
    kinds = ("choice",)
    order = 70
    counts_below_chance = True

    def run(self, group: ProbeInput) -> ProbeResult:
        options = group.shared(OptionFeatures)
        choices, features = options.choices, options.everything
        scores = scores_held_out(options, features, group.folds)
        return ProbeResult(
            credit=choices.credit(scores),
            learner=lambda train: choices.credit(features @ choices.fit(features, train)),
            ease=choices.probabilities(scores)[choices.right],
        )


POSITION = PositionProbe("position", "always one letter", 10)
LENGTH = RuleProbe("length", "the longest or shortest option", 20)
DIALOGUE_OVERLAP = RuleProbe(
    "dialogue-overlap", "the option with most or least of the dialogue's words", 30
)
QUESTION_OVERLAP = RuleProbe(
    "question-overlap", "the option with most or least of the question's words", 40
)
LIKENESS = RuleProbe("likeness", "the option most or least like the others", 50)
LEARNED = LearnedProbe()


def scores_held_out(
    options: OptionFeatures, features: Features, folds: Ints, among: Mask | None = None
) -> Floats:
    """Each option's score from a linear model that never saw its item's video."""
    choices, scores = options.choices, np.zeros(len(options.texts))
    for fold in range(FOLDS):
        train = (folds != fold) if among is None else (folds != fold) & among
        if train.any():
            rows = (folds == fold)[choices.owner]
            scores[rows] = (features @ choices.fit(features, train))[rows]
    return scores


def giveaways(options: OptionFeatures, band: Band) -> list[Giveaway]:
    """The rules and words that give answers away, the clearest first. One that is seldom right
    counts too, as it rules an option out."""
    count = len(options.items)
    found = {
        name: (count, float(credit.sum()))
        for family in simple_rules(options).values()
        for name, credit in family.items()
    }
    # A word has the chance of its own items: "yes" may be one of two options where most have five.
    chances, picked = dict.fromkeys(found, band.chance), dict[str, Ints]()
    for word, places, right in _words_of_one_option(options):
        name = f'the only option with "{word}"'
        found[name], picked[name] = (len(places), right), places
        chances[name] = float(np.mean(1 / options.choices.widths[places]))

    def clarity(name: str) -> float:
        (items, hits), chance = found[name], round(chances[name], 9)
        expected = chance + band.expected - band.chance
        # Ruling out a contradictory item's lure, which is like the dialogue, is no shortcut.
        lure = band.expected > band.chance and name == "the option most like the dialogue"
        gap = max(hits / items - expected, 0 if lure else chance - hits / items)
        error = math.sqrt(chance * (1 - chance) / items)
        return gap / error if items >= _FEWEST_PICKS and gap > 0.05 else 0

    clear = sorted((n for n in found if clarity(n) > _CLEAR), key=lambda n: (-clarity(n), n))
    distinct: dict[tuple[int, float], str] = {}
    for name in clear:  # the words of one phrase would all tell the same
        distinct.setdefault(found[name], name)
    return [
        Giveaway(
            feature=name,
            items=items,
            right=hits / items,
            ids=tuple(options.items[place].id for place in picked.get(name, ())),
        )
        for (items, hits), name in list(distinct.items())[:_MOST_GIVEAWAYS]
    ]


def _words_of_one_option(options: OptionFeatures) -> Iterator[tuple[str, Ints, int]]:
    """Each word that often sets one option apart: in which items, and how often it is right."""
    choices, table = options.choices, options.option_words.table()
    rows = np.arange(len(choices.owner))
    options_of_item = sparse.csr_matrix((np.ones(len(rows)), (choices.owner, rows)))
    alone = (options_of_item @ table == 1).tocsc()
    right = alone.multiply(table[choices.right]).getnnz(axis=0)
    for code in np.flatnonzero(alone.getnnz(axis=0) >= _FEWEST_PICKS):
        places = alone.indices[alone.indptr[code] : alone.indptr[code + 1]]
        yield options.option_words.terms[code], places, int(right[code])
