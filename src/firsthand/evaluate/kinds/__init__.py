"""Each kind of item brings its posing and its scorer."""

from firsthand.evaluate.kinds.base import JudgedReplies, Replies, Scorer, grouped
from firsthand.evaluate.kinds.choice import Choice
from firsthand.evaluate.kinds.decision import Decision
from firsthand.evaluate.kinds.episode import Episode
from firsthand.evaluate.kinds.open import Open
from firsthand.schemas.item import Kind

KINDS: dict[Kind, Scorer] = {
    "choice": Choice(),
    "open": Open(),
    "decision": Decision(),
    "episode": Episode(),
}

__all__ = ["KINDS", "JudgedReplies", "Replies", "Scorer", "grouped"]
