"""Utterances with a known intent, each tied to one question and grown into a history."""

from collections import Counter, defaultdict

from pydantic import BaseModel

from firsthand.construct.drafter import Drafter, Step
from firsthand.schemas import INTENTS, Fault, Item, Utterance, digest, seeded
from firsthand.schemas.rules import names_any_option
from firsthand.schemas.text import words

DRAFTED = "drafted"
_SETTINGS = """a delayed train, a school play, a new phone, a wedding, a football match, a job
    interview, a holiday, the rent, a neighbour's dog, an exam, a concert, a birthday, a parking
    fine, a doctor's visit, a lost ticket, a film, a late meeting, a haircut, a long drive"""


class Line(BaseModel):
    line: str


class UtterancePool:
    """Gives each question an utterance of its own, the least used intent first.

    No dialogue is then shared between two recordings, so none can cross a split, however the
    splits are later drawn. When the imported ones run out, only the intent is handed out.
    """

    def __init__(self, drafter: Drafter, usable: list[tuple[Utterance, str | None]]) -> None:
        self._workspace, self._seed = drafter.workspace, drafter.settings.seed
        self._given = {question: u for u, question in usable if question}
        self._intents = self._workspace.db.notes("intents")
        self._used = Counter([*self._intents.values(), *(u.intent for u in self._given.values())])
        self._free: defaultdict[str, list[Utterance]] = defaultdict(list)
        for utterance, question in sorted(usable, key=lambda u: digest(self._seed, u[0].id)):
            if not question:
                self._free[utterance.intent].append(utterance)
        self._order = seeded(self._seed, "intents").sample(list(INTENTS), len(INTENTS))

    @property
    def free(self) -> int:
        return sum(map(len, self._free.values()))

    @property
    def stocked(self) -> list[str]:
        """The intents of which there are imported utterances left."""
        return [intent for intent in self._order if self._free[intent]]

    def take(self, question: Item, intent: str | None = None) -> Utterance | str:
        """The question's utterance, or the intent for which one must be drafted."""
        if question.id not in self._given and question.id not in self._intents:
            intent = intent or min(self.stocked or self._order, key=self._used.__getitem__)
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


def utterance_step(question: Item, intent: str, seed: int) -> Step[Line, Utterance]:
    def accept(reply: Line) -> Utterance | Fault:
        text = reply.line.strip()
        if not 3 <= len(words(text)) <= 40:
            return Fault("bad-line", "it must be one or two spoken sentences")
        if names_any_option(text, question):
            return Fault("option-named", "it touches on a subject to avoid; choose other words")
        return Utterance(
            id="u-" + digest(question.id, text), text=text, intent=intent, source=DRAFTED
        )

    topic = " ".join(seeded(seed, question.id).choice(_SETTINGS.split(",")).split())
    values = {"intent": intent, "aim": INTENTS[intent], "topic": topic}
    return Step("utterance", "writer", question.id, Line, values, accept, about=[question])
