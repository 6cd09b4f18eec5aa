"""Utterances with a known intent, each tied to one question and grown into a history."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from firsthand.construct.drafter import Drafter
from firsthand.construct.wording_checks import language_fault
from firsthand.schemas import INTENTS, Item, Utterance, digest, seeded
from firsthand.schemas.item_rules import names_any_option
from firsthand.workspace import Workspace
from firsthand.workspace.intent_lots import DRAWN, MAY_DRAW

_EASILY_CONFUSED = [
    {"Complain", "Criticize", "Oppose"},
    {"Care", "Comfort"},
    {"Oppose", "Prevent", "Advise"},
    {"Joke", "Taunt", "Criticize"},
    {"Advise", "Arrange"},
    {"Inform", "Introduce", "Flaunt"},
    {"Praise", "Thank", "Agree"},
    {"Greet", "Introduce"},
]
"""One line can have two intents of a group, so no item offers both."""


def confused(intent: str, other: str) -> bool:
    """Whether one line could well have both intents."""
    return any({intent, other} <= group for group in _EASILY_CONFUSED)


def apart_from_each_other(intents: Iterable[str]) -> list[str]:
    """Each of the intents that is not easily confused with one before it."""
    chosen: list[str] = []
    for intent in intents:
        if not any(confused(intent, other) for other in chosen):
            chosen.append(intent)
    return chosen


def draws_by_lot(workspace: Workspace) -> bool:
    return bool(workspace.settings.release.withhold and workspace.db.noted(*MAY_DRAW))


def drawn_intents(seed: int, question: Item) -> list[str]:
    """The options of a question whose intent is drawn by lot. Any of them may then be the answer:
    wrong ones that were chosen to suit the answer would tell which it is."""
    shuffled = seeded(seed, "options", question.id).sample(list(INTENTS), len(INTENTS))
    return apart_from_each_other(shuffled)[:4]


class UtterancePool:
    """Gives each question an utterance of its own: of the least used intent, or of one that is
    drawn by lot if answers are to be withheld.

    No dialogue is then shared between two recordings, so none can cross a split, however the
    splits are later drawn. When the imported ones run out, only the intent is handed out.
    """

    def __init__(self, drafter: Drafter) -> None:
        self._workspace, self._seed = drafter.workspace, drafter.settings.seed
        imported = self._workspace.items.utterances()
        usable = [(u, question) for u, question in imported if u.source not in drafter.barred]
        usable = [(u, question) for u, question in usable if not language_fault([u.text])]
        self.imported = bool(usable)
        self._given = {question: u for u, question in usable if question}
        self._intents = self._workspace.db.notes("intents")
        self._used = Counter([*self._intents.values(), *(u.intent for u in self._given.values())])
        self._free: defaultdict[str, list[Utterance]] = defaultdict(list)
        for utterance, question in sorted(usable, key=lambda u: digest(self._seed, u[0].id)):
            if not question:
                self._free[utterance.intent].append(utterance)
        self._order = seeded(self._seed, "intents").sample(list(INTENTS), len(INTENTS))

    @property
    def stocked(self) -> list[str]:
        """The intents of which there are imported utterances left."""
        return [intent for intent in self._order if self._free[intent]]

    def _next_intent(self, question: Item) -> str:
        intents = self.stocked or self._order
        if not draws_by_lot(self._workspace):
            return min(intents, key=self._used.__getitem__)
        self._workspace.db.note(DRAWN, question.id, "yes")
        offered = [intent for intent in drawn_intents(self._seed, question) if intent in intents]
        return seeded(self._seed, "intent", question.id).choice(offered or intents)

    def take(self, question: Item, intent: str | None = None) -> Utterance | str:
        """The question's utterance, or the intent for which one must be drafted."""
        if question.id not in self._given and question.id not in self._intents:
            intent = intent or self._next_intent(question)
            self._used[intent] += 1
            if free := self._free[intent]:
                apt = (
                    n
                    for n in reversed(range(len(free)))
                    if not names_any_option(free[n].text, question)
                )
                self._given[question.id] = free.pop(next(apt, -1))
                self._workspace.items.reserve_utterance(self._given[question.id].id, question.id)
            else:
                self._intents[question.id] = intent
                self._workspace.db.note("intents", question.id, intent)
        return self._given.get(question.id) or self._intents[question.id]
