"""`[question_type.NAME]`: a type of matched question that a workspace defines for itself."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from firsthand.schemas import Record

BUILT_IN_TYPES = ("next-action", "object", "place", "before", "after", "action")
LAST_PLACE, WHICH_FIRST = LONG_TYPES = "last-place", "which-first"
"""Ours that reach across minutes. A workspace's own type of the same name takes their place."""
LONG_CLIP_SECONDS = 120.0
_OTHER_TASKS = ("which-thing", "which-moment", "intent", "all", "none")
"""Names that the dialogue recipe gives to tasks, and the audit and the scores to rows."""


def _question(text: str) -> str:
    if not text.strip():
        raise ValueError('write the question, such as "Which tool am I using?"')
    if "{" in text:
        raise ValueError("every clip gets the same words, so take out the {placeholder}")
    return " ".join(text.split())


class QuestionTypeSettings(Record):
    question: Annotated[str, Field(max_length=500), AfterValidator(_question)]
    """The words that are shown with every clip."""
    clip: Literal["contains", "ends-with", "ends-before"] = "contains"
    """Where the clip lies: it `contains` the action, `ends-with` it, or `ends-before` it."""
    sees: Literal["narration", "frames", "both"] = "narration"
    """What the answer is written from: the `narration` around the clip, its `frames`, or `both`."""
    verbs: tuple[str, ...] = ()
    """Ask only about actions with these verbs, such as `["pick up", "cut"]`. Default: all."""
    options: int = Field(default=4, ge=2, le=4)
    """The options of an item, and so the clips of a set: 2, 3 or 4."""
    clip_seconds: float | None = Field(default=None, ge=1, le=300)
    """The length of its clips. Default: `construct.clip_seconds`."""


def check_type_names(types: dict[str, QuestionTypeSettings]) -> dict[str, QuestionTypeSettings]:
    """A type's name is also the name of its prompt's file, and its items' `task`."""
    for name in types:
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
            raise ValueError(f"name {name!r} with up to 40 of a-z, 0-9, - and _, a letter first")
        if name in (*BUILT_IN_TYPES, *_OTHER_TASKS):
            raise ValueError(f"firsthand uses the name {name!r} itself, so choose another")
    return types
