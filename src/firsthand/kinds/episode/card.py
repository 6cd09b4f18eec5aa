"""What the data card and the report say of episodes."""

from collections.abc import Sequence
from typing import ClassVar

from firsthand.data_cards.kind_card import Breakdown, KindCard
from firsthand.kinds.open.card import FREE_WORDS_LIMITS
from firsthand.schemas import ASSIST_SUBTASKS, SILENCE, Item, Vote
from firsthand.verify import Judged
from firsthand.workspace import Settings

_WITHHELD = """\
Episodes have no references or key points there. A later turn's clip or question may still show
what an earlier answer was."""
_VOTING = (
    "The form shows each turn with its references, and asks whether they are right. An episode is "
    "accepted\nwhen each turn has a majority. Further references that a majority approved: "
    "{approved}."
)
_LIMIT = (
    "An episode's footage takes its course whatever the assistant says, so its references fit that "
    "one route."
)


class EpisodeCard(KindCard):
    noun = "episode"
    grouped_by = "Sub-task"
    agreement_on = "Right or wrong"
    agreement_unit = "turn"
    audit_note = "Episodes are probed, and counted, by their turns that call for words."
    answer_column = "Each of `turns` has its own clip, `question`, `answers` and `key_points`."
    vote_columns = "On an episode, it has `turns`."
    limits: ClassVar = {"scoring": FREE_WORDS_LIMITS, "footage": [_LIMIT]}

    def introduction(self, items: Sequence[Item], *, blanked: bool) -> str:
        turns = [turn for item in items for turn in item.turns]
        said = f"A model answers turn by turn, and never sees a later turn. Turns: {len(turns)}."
        if blanked:
            return said
        quiet = sum(SILENCE in turn.answers for turn in turns)
        return f"{said}\nTurns whose right reply is `{SILENCE}`: {quiet}."

    def meaning(self, group: str) -> str:
        return f"The user asks {ASSIST_SUBTASKS[group].asks}." if group in ASSIST_SUBTASKS else ""

    def breakdowns(self, items: Sequence[Item]) -> dict[str, Breakdown]:
        subtasks = [ASSIST_SUBTASKS.get(item.task or "") for item in items]
        if not any(subtasks):
            return {}
        tiers = {s.task: f"Tier: {s.tier}." for s in ASSIST_SUBTASKS.values() if s in subtasks}
        tasks = [subtask.task if subtask else "other" for subtask in subtasks]
        return {"Task": Breakdown(tiers | ({"other": ""} if None in subtasks else {}), tasks)}

    def withheld_note(self, items: Sequence[Item]) -> str:
        return _WITHHELD

    def voting(self, released: Sequence[Judged], settings: Settings) -> str:
        approved = sum(len(more) for entry in released for more in entry.verdict.approved)
        return _VOTING.format(approved=approved)

    def item_record(self, item: Item, verified: str | None) -> dict[str, object]:
        """Nothing but its turns, which the page draws for any item that has them."""
        return {}

    def vote_record(self, item: Item, vote: Vote) -> dict[str, object]:
        wrong = [str(number) for number, turn in enumerate(vote.turns, 1) if not turn.right]
        return {"said": f"wrong in turn {', '.join(wrong)}" if wrong else "right"}


CARD = EpisodeCard()
