"""`KindCard`: what the data card, Croissant and the HTML report say of a kind of item."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from firsthand import plugins
from firsthand.schemas import Item, Vote
from firsthand.verify import Judged
from firsthand.workspace import Settings

LimitTopic = Literal["scoring", "answers", "footage"]
WITHHELD = "withheld"
"""What a card is given in place of a withheld answer, and of a scenario that would tell it."""


class Breakdown(NamedTuple):
    """A table that counts items. `meanings` has its rows, and `rows` names the row of each item."""

    meanings: Mapping[str, str]
    rows: Sequence[str]


class KindCard:
    """The base class of `CARD`, in a kind's `card.py`. A kind without that file gets the defaults.

    Its texts are Markdown, and an empty one is left out. Pass what a user wrote through `as_text`.

    Attributes:
        noun: What one item is called. The default is "KIND item".
        grouped_by: The heading over the names that `KindRules.group` gives.
        agreement_on: The heading over the agreement on answers.
        agreement_unit: What agreement is counted by, if that is a part of an item.
        third_vote_if: When two voters who agree still need a third, as in "marked a time".
        repeats_questions: Whether several items ask one question, which a voter may then have met.
        baseline_metric: The name of the score that the audit gives for guesses without the video.
        audit_note: A sentence on how to read the audit's table.
        answer_column: What `answer` holds in a release's table.
        vote_columns: What a line of `votes.jsonl` holds.
        also_withheld: What goes with the answers where those are withheld, as in "lures".
        limits: Sentences for the limits in the card and in Croissant, by what they are about.
    """

    noun: str | None = None
    grouped_by = "Task"
    agreement_on = "Answer"
    agreement_unit: str | None = None
    third_vote_if = ""
    repeats_questions = False
    baseline_metric = "share of full marks"
    audit_note = ""
    answer_column = "`answer` is the verified answer. It names any `options` by letter, from A."
    vote_columns = ""
    also_withheld = ""
    limits: ClassVar[Mapping[LimitTopic, Sequence[str]]] = {}

    # The data card. `items` are the release's items of this kind. One whose answer is withheld from
    # the folder has `WITHHELD` as its answer, and no lure, oracle, alternatives or `extra`.

    def introduction(self, items: Sequence[Item], *, blanked: bool) -> str:
        """What a model is shown and asked. If `blanked`, say nothing that follows from answers."""
        return ""

    def meaning(self, group: str) -> str:
        """A sentence on what a scenario or task is."""
        return ""

    def breakdowns(self, items: Sequence[Item]) -> dict[str, Breakdown]:
        """More tables than the one by group, by their headings.

        An item may be put in the row `WITHHELD`, which needs no meaning.
        """
        return {}

    def after_tables(self, items: Sequence[Item]) -> str:
        """A paragraph to follow those tables."""
        return ""

    def split_note(self, *, withheld: bool) -> str:
        """A sentence on how the splits were made. `withheld` says if any lacks its answers."""
        return ""

    def withheld_note(self, items: Sequence[Item]) -> str:
        """What a withheld split lacks, and what may still hint at its answers."""
        return ""

    def drafting_limit(self, items: Sequence[Item]) -> str:
        """A limit that follows from how these items were drafted."""
        return ""

    def voting(self, released: Sequence[Judged], settings: Settings) -> str:
        """What the form asks, and when an item is accepted. `released` has the withheld answers
        too, so say nothing that follows from answers."""
        return "An item is accepted when a majority each say that it fits and agree with the draft."

    # The HTML report's list of items. These are plain text.

    def item_record(self, item: Item, verified: str | None) -> dict[str, object]:
        """What is shown under the question. `verified` is the answer that the votes gave, if any.

        The page draws whichever of these keys it finds: `options` (texts), with `draft`, `lure` and
        `answer` (places among them); `references` (texts), with `corrected` (a text); `oracle`.
        """
        return {
            "options": [option.text for option in item.options],
            "references": [item.letters(item.answer), *item.alternatives],
            "corrected": item.letters(verified) if verified and verified != item.answer else None,
        }

    def answer_record(self, item: Item, answer: str) -> dict[str, object]:
        """A voter's or adjudicator's answer, as `said` (a text) or `pick` (an option's place)."""
        return {"said": item.letters(answer)}

    def vote_record(self, item: Item, vote: Vote) -> dict[str, object]:
        """Like `answer_record`, for a kind whose votes say more than their `answer`."""
        return self.answer_record(item, vote.answer)


def card_of(kind: str) -> KindCard:
    """A kind's `CARD`, or the default if it has none. A broken one is named in a warning."""
    try:
        return plugins.kind_part(kind, "card") or KindCard()
    except plugins.PluginError as error:
        plugins.warn_once(str(error))
        return KindCard()


def without_answer(item: Item) -> Item:
    """The item as a kind's card is given it where its answer is withheld."""
    hidden = {"answers": (WITHHELD,), "key_points": (), "proposed": ()}
    changes: dict[str, object] = {"answer": WITHHELD, "alternatives": (), "extra": {}}
    changes |= dict.fromkeys(("lure", "oracle", "answer_span"))
    turns = tuple(turn.model_copy(update=hidden) for turn in item.turns)
    return item.model_copy(update=changes | {"turns": turns})


def noun_of(kind: str) -> str:
    return card_of(kind).noun or f"{kind} item"


def as_text(value: object) -> str:
    """The value with its marks escaped, so that a user's words cannot become Markdown or HTML."""
    flat = " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|#&!~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", flat)


def scenario_meaning(told: str) -> str:
    """A scenario as annotators are told it, without the name that it starts with."""
    meaning = told.partition(": ")[2]
    return meaning[:1].upper() + meaning[1:]
