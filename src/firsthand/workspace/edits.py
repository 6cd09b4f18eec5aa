"""The rule that no machine replaces or withdraws what a person wrote.

A recipe or the audit changes a stored item only through `put_draft` and `withdraw_draft`. Who made
a revision is read from the item's history, so the rule holds in older workspaces too.
"""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from firsthand.schemas import Clip, Item
from firsthand.workspace.database import Database
from firsthand.workspace.items import WITHDRAWN_ITEMS, ItemStore

REVIEW_STATES = UNREVIEWED, KEPT, DROPPED = "unreviewed", "kept", "dropped"
REVIEWED = "reviewed"
"""The topic of the notes that give the revision that the builder kept, by the item's id."""
REDRAFT = "redraft"
"""The prompt, and so the step, in which an item is written again by the builder's note."""
_UNDONE = "undone-revisions"
_DRAFTED, _KEPT, _MARKED = "drafted-again", "kept", "out-of-date"
_PEOPLE = "builder", "adjudicator"
_WORDS = {"scenario", "question", "answer", "lure", "dialogue", "alternatives", "goal", "oracle"}


class StaleMark(NamedTuple):
    """Why an item is out of date, and whether a machine would have withdrawn it for that."""

    cause: str
    wrong: bool


class EditStore:
    def __init__(self, db: Database, items: ItemStore) -> None:
        self._db, self._items = db, items

    def stands(self, item_id: str) -> bool:
        """Whether a person made the item's present revision, or has chosen to keep it.

        That is an `edit`, an adjudicator's rewrite, a plan, or a corrected row of a file.
        """
        if self._db.noted(_KEPT, item_id) is not None:
            return True
        history = self.history(item_id)
        return bool(history) and history[-1] not in self._drafts(history)

    def standing(self) -> set[str]:
        """The ids of all the items for which `stands` is true."""
        sql = (
            "SELECT id FROM items "
            "WHERE revision > 1 OR json_extract(body, '$.origin.edited_by') IS NOT NULL"
        )
        changed = [id_ for (id_,) in self._db.run(sql)]
        return {*self.kept(), *filter(self.stands, changed)}

    def put_draft(self, item: Item) -> bool:
        """Store a machine's work, unless that would change a revision that stands.

        Returns:
            Whether anything was stored.
        """
        with self._db.transaction():
            present = self._items.get(item.id)
            reworded = present is not None and not same_words(present, item)
            if (reworded and self.stands(item.id)) or self._items.put(item) == "unchanged":
                return False
            if reworded:
                self._note_as_draft(item.id)
            return True

    def replace_draft(self, item: Item) -> None:
        """Store a draft that the builder asked for, in place of whatever stands."""
        with self._db.transaction():
            self._items.put(item)
            self._note_as_draft(item.id)
            self._db.note(_KEPT, item.id, None)
            self._db.note(REVIEWED, item.id, None)

    def withdraw_draft(self, item_id: str, reason: str) -> bool:
        """Withdraw an item for a machine. One that stands is marked instead, and gives False."""
        with self._db.transaction():
            if self.stands(item_id):
                self.mark(item_id, StaleMark(reason, wrong=True))
                return False
            if self._db.noted(WITHDRAWN_ITEMS, item_id) is not None:
                return False  # the builder's reason stays
            self._items.set_withdrawn(item_id, reason)
            return True

    def mark(self, item_id: str, mark: StaleMark) -> None:
        """Mark the present revision as out of date."""
        self._db.note(_MARKED, item_id, json.dumps([self._items.find(item_id).content(), *mark]))

    def marks(self, among: Collection[str] | None = None) -> dict[str, StaleMark]:
        """By the item's id. A mark lapses when its item is revised, unless it says `wrong`."""
        noted = {id_: json.loads(note) for id_, note in self._db.notes(_MARKED, among).items()}
        contents = {item.id: item.content() for item in self._items.some(noted)}
        return {
            id_: StaleMark(cause, wrong)
            for id_, (content, cause, wrong) in noted.items()
            if wrong or contents[id_] == content
        }

    def keep(self, item_id: str, source: str) -> None:
        """Let the item stand, as right beside the source question whose content is `source`."""
        self._db.note(_KEPT, item_id, source)
        self._db.note(_MARKED, item_id, None)

    def kept(self, among: Collection[str] | None = None) -> dict[str, str]:
        """What `keep` was given, by the item's id."""
        return self._db.notes(_KEPT, among)

    def note_reviewed(self, item_id: str) -> None:
        """The builder has seen the present revision, and keeps it."""
        self._db.note(REVIEWED, item_id, str(self._items.find(item_id).revision))

    def is_reviewed(self, item: Item) -> bool:
        """Whether this is the revision that the builder kept, even if it was dropped since."""
        return self._db.noted(REVIEWED, item.id) == str(item.revision)

    def reviewed(self) -> set[str]:
        """The ids of all the items for which `is_reviewed` is true."""
        noted = self._db.notes(REVIEWED)
        revisions = self._items.column("revision", noted)
        return {id_ for id_, revision in revisions if noted[id_] == str(revision)}

    def review_states(self, item_ids: Iterable[str] | None = None) -> dict[str, str]:
        """By the item's id. A keep is of one revision, so any other is unreviewed."""
        among = None if item_ids is None else list(item_ids)
        reviewed = self._db.notes(REVIEWED, among)
        states = {
            id_: KEPT if reviewed.get(id_) == str(revision) else UNREVIEWED
            for id_, revision in self._items.column("revision", among)
        }
        return states | dict.fromkeys(self._items.withdrawn(among=among), DROPPED)

    def notes_on(self, item_id: str, revision: int) -> list[tuple[str, str]]:
        """The topic and key of each note that an action on this revision may change."""
        topics = WITHDRAWN_ITEMS, REVIEWED, _KEPT, _MARKED
        return [*((topic, item_id) for topic in topics), (_DRAFTED, f"{revision} {item_id}")]

    def go_back(self, earlier: Item) -> None:
        """Return to an earlier revision. Those after it are no part of what led to later ones."""
        for number in range(earlier.revision + 1, self._items.find(earlier.id).revision + 1):
            self._db.note(_UNDONE, f"{number} {earlier.id}", "")
        self._items.restore(earlier)

    def give_up(self, item_id: str) -> None:
        """Make the last draft the item's present revision again, for machines to change."""
        history = self.history(item_id)
        present, draft = history[-1], (self._drafts(history) or history)[-1]
        origin = draft.origin.model_copy(update={"edited_by": None})
        self.replace_draft(draft.model_copy(update={"origin": origin, "twin": present.twin}))

    def history(self, item_id: str) -> list[Item]:
        """The revisions that led to the present one, and that one."""
        if not (present := self._items.get(item_id)):
            return []
        earlier = self._items.revisions(item_id) if present.revision > 1 else []
        led_here = (
            item
            for item in earlier
            if item.revision < present.revision
            and self._db.noted(_UNDONE, f"{item.revision} {item_id}") is None
        )
        return [*led_here, present]

    def before_edits(self, item_id: str) -> Item:
        """The last revision that came from a file or a recipe, before any edit or repair of it."""
        events = (event for event in self._db.events(item=item_id) if event.kind == "edited")
        edited = {int(n) for e in events for n in re.findall(r"revision (\d+)", str(e.details))}
        previous, *later = self.history(item_id)
        found = previous
        for item in later:
            by_hand = item.revision in edited or item.origin.edited_by in ("adjudicator", "repair")
            by_hand = by_hand or (REDRAFT in item.origin.prompts and not item.origin.edited_by)
            if not by_hand and (previous is found or not same_words(previous, item)):
                found = item
            previous = item
        return found

    def _note_as_draft(self, item_id: str) -> None:
        self._db.note(_DRAFTED, f"{self._items.find(item_id).revision} {item_id}", "")

    def _drafts(self, history: Sequence[Item]) -> list[Item]:
        """The revisions that hold no change by a person."""
        drafts, by_person = [], False
        for before, item in zip([None, *history], history, strict=False):
            origin = item.origin
            if self._db.noted(_DRAFTED, f"{item.revision} {item.id}") is not None:
                by_person = False
            elif origin.edited_by in _PEOPLE:
                by_person = True
            elif before and origin.edited_by != "repair" and not same_words(before, item):
                # Earlier versions took no note of a rebuild, but it names a new source.
                by_person = not origin.parent or origin.parent == before.origin.parent
            if not by_person:
                drafts.append(item)
        return drafts


def same_clip(before: Clip, after: Clip) -> bool:
    """Whether they show the same. Tying a clip to its footage, which sets its end, is no change."""
    if after.recording and not before.recording:
        ends_alike = before.end is None or abs(before.end - (after.end or 0)) <= 1
        return before.start == after.start and ends_alike
    shown = [(c.recording or c.video, c.start, c.end, c.edit) for c in (before, after)]
    return shown[0] == shown[1]


def same_words(before: Item, after: Item) -> bool:
    """Whether all that a person could have written is the same. Proposed references are not."""
    return _words(before) == _words(after) and all(map(same_clip, before.clips, after.clips))


def _words(item: Item) -> object:
    turns = [(turn.question, turn.answers, turn.key_points) for turn in item.turns]
    return item.model_dump(include=_WORDS), sorted(option.text for option in item.options), turns
