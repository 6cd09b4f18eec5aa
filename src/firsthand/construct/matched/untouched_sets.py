"""The questions recipe's sets that need no top-up. There may be a million items in them, so a rerun
reads only the few facts that it needs."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Self

from firsthand.construct.matched.matcher import use_of
from firsthand.construct.matched.set_items import RECIPE
from firsthand.construct.matched.siblings import Use
from firsthand.workspace import Workspace, counts

_FACTS = """
    SELECT json_extract(body, '$.set'), id, answer, revision = 1 AND is_source_question,
        json_array_length(body, '$.options'),
        json_extract(body, '$.origin.recipe', '$.task', '$.answer_span', '$.clip.recording',
            '$.clip.video')
    FROM items ORDER BY json_extract(body, '$.set')"""


class _ItemFacts(NamedTuple):
    set: str | None
    id: str
    answer: str
    is_first_draft: bool
    options: int
    rest: str


@dataclass
class UntouchedSets:
    """Whole sets of which no item has been revised, withdrawn or pushed.

    Attributes:
        counts: Their items, by task.
        uses: The lines that they ask about.
        filled_alone: The task and recording of each that comes from one recording.
        other_ids: The ids of all the items that are not in them.
    """

    counts: Counter[str | None] = field(default_factory=Counter)
    uses: set[Use] = field(default_factory=set)
    filled_alone: set[tuple[str, str]] = field(default_factory=set)
    other_ids: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, workspace: Workspace, tasks: Collection[str]) -> Self:
        """Those of these types of question."""
        found, known = cls(), {task: task for task in tasks}  # one copy of each name
        touched = counts.begun(workspace.db).union(workspace.items.withdrawn())
        for name, rows in groupby(workspace.db.run(_FACTS), itemgetter(0)):
            members = list(map(_ItemFacts._make, rows))
            as_made = all(own.is_first_draft and own.id not in touched for own in members)
            is_whole = len({own.answer for own in members}) == members[0].options
            if not (name and as_made and is_whole and found._add(members, known)):
                found.other_ids.update(own.id for own in members)
        return found

    def _add(self, members: list[_ItemFacts], tasks: dict[str, str]) -> bool:
        """False if it is no set that the recipe made of one of these tasks."""
        asked = []
        for recipe, task, span, recording, video in (json.loads(own.rest) for own in members):
            if recipe != RECIPE or task not in tasks or not span:
                return False
            asked.append((tasks[task], use_of(recording or video, tasks[task], tuple(span))))
        self.counts.update(task for task, _ in asked)
        self.uses.update(use for _, use in asked)
        if len(homes := {(task, video) for task, (video, _, _) in asked}) == 1:
            self.filled_alone |= homes
        return True
