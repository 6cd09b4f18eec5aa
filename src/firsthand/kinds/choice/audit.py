"""The audit of choice items: what is fair, what gives an answer away, and how to repair it."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from firsthand.audit.faults import answer_given_away
from firsthand.audit.findings import FEWEST_ITEMS, MARGIN, Band, Giveaway
from firsthand.audit.folds import Learner, clusters_of, deal, estimate
from firsthand.audit.kind_audit import KindAudit, RepairJob
from firsthand.audit.probes import ProbeInput, blind_lines, opening_words
from firsthand.kinds.choice.distractors import Borrower
from firsthand.kinds.choice.option_features import OptionFeatures
from firsthand.kinds.choice.probes import giveaways, scores_held_out
from firsthand.kinds.choice.prune import prune_choices
from firsthand.kinds.choice.repair import DistractorRepair
from firsthand.kinds.choice.rules import offers_two_cases
from firsthand.schemas import Estimate, Fault, Item, balance_positions, scenarios
from firsthand.schemas.blind_ceiling import matched_classes
from firsthand.schemas.item_rules import names_option
from firsthand.schemas.sets import own_type, set_keys
from firsthand.stats.codes import Floats, Mask
from firsthand.text.languages import checked_language
from firsthand.text.option_text import option_key
from firsthand.text.words import asks_yes_or_no, mentions, repeats, stems

# One may well do what another has done: "What does the child do after the man waves?"
_AFTER_ANOTHERS_ACT = re.compile(
    r"\b(?:do|doing|react|respond) (?:after|before|as|when|while) (?:the|an?|another) ", re.I
)
_ONE_OF_TWO = 0.5
"""In a matched multimodal set the dialogue alone leaves two options, and so does the video."""


class ChoiceAudit(KindAudit):
    one_right_answer = True
    shows_lone_type = True
    can_repair = True

    def band(self, items: Sequence[Item]) -> Band:
        # A contradictory item's lure can be ruled out, since the dialogue is known to mislead.
        left = (len(i.options) - (i.scenario == scenarios.CONTRADICTORY) for i in items)
        chance = math.fsum(1 / len(item.options) for item in items) / len(items)
        expected = math.fsum(1 / count for count in left) / len(items)
        if items[0].scenario == scenarios.MULTIMODAL and matched_classes(items):
            expected = max(expected, _ONE_OF_TWO)
        return Band(chance, expected)

    def question_type(self, item: Item) -> str | None:
        return own_type(item)

    def faults(self, item: Item) -> Iterator[Fault]:
        if where := _where_answer_is_named(item):
            yield answer_given_away(where, self.answer_text(item))

    def answer_text(self, item: Item) -> str:
        return item.text_of(item.answer)

    def commonest_answer(self, group: ProbeInput) -> Learner:
        """Picks the option that was most often right for questions with the same opening."""
        numbers: dict[tuple[str, str], int] = {}
        openings = zip(map(opening_words, group.items), group.items, strict=True)
        keys = ((opening, option_key(o.text)) for opening, item in openings for o in item.options)
        codes = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        choices, size = group.shared(OptionFeatures).choices, len(numbers)

        def learn(train: Mask) -> Floats:
            counts = np.bincount(codes[choices.right[train]], minlength=size)
            return choices.credit(counts[codes].astype(float))

        return learn

    def giveaways(self, group: ProbeInput) -> list[Giveaway]:
        return giveaways(group.shared(OptionFeatures), self.band(group.items))

    def highest_proven_ceiling(self, items: Sequence[Item]) -> float:
        multimodal = items[0].scenario == scenarios.MULTIMODAL
        return _ONE_OF_TWO + MARGIN if multimodal else self.band(items).high

    def fair_trial_score(self, items: Sequence[Item], view: str) -> float | None:
        band, scenario = self.band(items), items[0].scenario
        if view == "options-only":  # a contradictory set's options are three answers and the lure
            matched = scenario == scenarios.CONTRADICTORY and matched_classes(items)
            return band.expected if matched else band.chance
        if view == "dialogue-only" and scenario != scenarios.TEXT_GROUNDED:
            return band.expected
        if view == "video-only" and scenario == scenarios.TEXT_GROUNDED:
            return band.chance
        if view == "video-only" and scenario == scenarios.MULTIMODAL:
            # Of crossed options, the video leaves one for each need.
            return max(band.chance, _ONE_OF_TWO)
        return None

    def repaired(self, items: Sequence[Item], job: RepairJob) -> list[Item]:
        """Balance the answers' positions, replace distractors, prune, and balance again."""
        current = {item.id: item for item in balance_positions(items, job.seed)}
        fixed = job.standing.union(set_keys(current.values()))
        unmatched = [item for item in current.values() if item.id not in fixed]
        if job.repair:
            repair = DistractorRepair(unmatched, job.writer or Borrower(unmatched), job.seed)
            for group in job.guessable(unmatched):
                repair.run([item.id for item in group], self.band(group), job.progress)
            current |= repair.items
        if job.prune:
            for group in job.guessable([current[item.id] for item in unmatched]):
                kept = prune_choices(group, self.band(group), job.seed, job.progress) or group
                for id_ in {item.id for item in group} - {item.id for item in kept}:
                    current.pop(id_, None)
        return balance_positions(current.values(), job.seed)

    def independent_score(self, items: Sequence[Item], seed: int) -> Estimate:
        """A linear model of runs of four letters, on three deals of the folds."""
        if len(items) < FEWEST_ITEMS:
            return super().independent_score(items, seed)
        options, clusters = OptionFeatures(items), clusters_of(items)
        deals = (deal(clusters, seed, "confirm", number) for number in range(3))
        credits = [
            options.choices.credit(scores_held_out(options, options.by_letters, f)) for f in deals
        ]
        return estimate(np.mean(credits, axis=0), clusters)


def _where_answer_is_named(item: Item) -> str | None:
    """The dialogue or the question, if it names the answer and no rival."""
    said, answer = "\n".join(blind_lines(item)), item.text_of(item.answer)
    rivals = [option for option in item.options if option.id not in (item.answer, item.lure)]
    if item.scenario == scenarios.TEXT_GROUNDED:  # all but its last line, which is the evidence
        said = "\n".join(turn.text for turn in item.dialogue[:-1])
    # Its other case may name no option in full: "if it is the board, dry it".
    if said and names_option(said, item, item.answer) and not offers_two_cases(item):
        return None if any(names_option(said, item, o.id) for o in rivals) else "dialogue"
    if not repeats(item.question, answer) or _AFTER_ANOTHERS_ACT.search(item.question):
        return None
    texts = [option.text for option in item.options]
    # "Is the door open?" has the words of "The door is open" whether or not that is so.
    restated = sum(not stems(answer).isdisjoint(stems(text)) for text in texts) > 1
    if restated and (asks_yes_or_no(item.question) or not checked_language().is_english):
        return None
    named = {t for t in texts if mentions(item.question, t, (o for o in texts if o != t))}
    return "question" if named == {answer} else None


AUDIT = ChoiceAudit()
