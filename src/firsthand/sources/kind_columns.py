"""`KindColumns`: how a kind of item is held in a plain item file and in a release's tables."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from firsthand import plugins
from firsthand.schemas import LETTERS, Clip, Item, Option, Verdict, Vote, digest
from firsthand.sources import cells
from firsthand.sources.cells import Fields

WITHHELD = "(withheld)"
"""Stands in for a reference answer that a release does not give."""
CLIP_COLUMNS = {
    "video": str,
    "recording": str,
    "start": float,
    "end": float,
    "edit": str,
    "file_name": str,
}


class KindColumns:
    """The base class of `COLUMNS`, in a kind's `columns.py`. Every member has a default.

    The columns that all kinds share, such as the id, clip, dialogue, question and options, are read
    and written for it. In a file an answer names options by their letters, as in "C A B". A column
    of its own that is named after a field of `Item` needs only to be listed in `table_columns`.

    Attributes:
        file_columns: Its own columns in a plain item file. Any other is carried along in `extra`.
        required: The columns that a row must fill.
        recognised_by: A row that names no kind is of this one if it has any of these columns.
        timed_dialogue: Whether a line of dialogue may say when it is spoken.
        counted_as: What `add` counts its items as. The default is KIND_items.
        editable: The flags of `edit` that it takes, besides those for the question, options,
            dialogue and span. They are spelled as on the command line, with _ for -.
        table_columns: Its own columns in a release, each with its type: `str`, `int`, `float`,
            `bool`, a list of one type as in `[str]`, or a dict of names and types.
        public_columns: Those of `table_columns` that give no answer away. The others are emptied
            in a split whose answers are withheld.
        public_labels: Those of `scenario`, `task` and `video` that a withheld row keeps, as it is
            posed or checked by them. It keeps none if its scenario gives its answer.
        draft_column: Whether a release has `draft_answer`, the answer that was voted on. `check`
            needs it if votes can correct an answer.
        in_harnesses: Whether a release's tasks for lmms-eval and Inspect hold its items. They show
            the options and score one letter.
    """

    file_columns: tuple[str, ...] = ()
    required: tuple[str, ...] = ("id", "video", "question", "answer")
    recognised_by: tuple[str, ...] = ()
    timed_dialogue = False
    counted_as: str | None = None
    editable: tuple[str, ...] = ("answer",)
    table_columns: ClassVar[Mapping[str, object]] = {}
    public_columns: tuple[str, ...] = ()
    public_labels: tuple[str, ...] = ("scenario", "task", "video")
    draft_column = True
    in_harnesses = False

    # A plain item file: `add`, `export` and `edit`

    def read(self, fields: Fields, options: Mapping[str, Option]) -> Fields:
        """The `question`, `answer` and any other fields of `Item` that a row gives.

        Args:
            fields: The row's cells that are not empty.
            options: Its options by their letters, if the kind has options.

        Raises:
            ValueError: The row is malformed. The message gives the cause and the remedy.
        """
        question = cells.text(fields["question"], "question")
        if not options:
            return {"question": question, "answer": cells.text(fields["answer"], "answer")}
        if "lure" in fields:
            raise ValueError("this kind of item has no lure; remove it")
        answer = " ".join(cells.choices(fields["answer"], options, "answer"))
        return {"question": cells.without_options(question, options), "answer": answer}

    def write(self, item: Item) -> Fields:
        """The answer and the `file_columns`, such that `read` gives them back."""
        return {"answer": item.letters(item.answer)}

    def edit(self, item: Item, given: Fields, options: Mapping[str, Option]) -> Fields:
        """The fields that change when `edit` is `given` these flags. Raises ValueError.

        `options` are the item's options by their letters, with any new wording.
        """
        written = {column: value for column, value in self.write(item).items() if value}
        return self.read({"question": item.question} | written | given, options)

    # A release's table

    def to_row(self, item: Item, verdict: Verdict, files: Mapping[Clip, str]) -> Fields:
        """The `table_columns` of an item that has its verified answer.

        `files` gives the path in the release of each clip that is bundled.
        """
        return item.model_dump(mode="json", include=set(self.table_columns))

    def from_row(self, row: Fields) -> Fields:
        """The fields of `Item` that the `table_columns` of a row hold."""
        return {name: row[name] for name in self.table_columns if name in Item.model_fields}

    def withhold(self, row: Fields) -> Fields:
        """What stays of a column that is only partly secret, when the row's answer is withheld.

        A column that is neither given here nor one of the `public_columns` is emptied.
        """
        return {}

    def public_extra(self, item: Item) -> Fields:
        """What a withheld row keeps in `extra`, as it cannot be posed without it."""
        return {}

    def stand_in(self, row: Fields) -> Fields:
        """Cells that make a withheld row a well-formed item, so that it can still be asked. They
        are never scored against."""
        return {"answer": LETTERS[0] if "options" in row else WITHHELD}

    # What `diff` compares

    def references(self, item: Item) -> Fields:
        """What a reply is judged by besides the answer, each part under the name `diff` prints."""
        return {"alternatives": set(item.alternatives)}

    def changed_answer(self, old: Item, new: Item) -> str:
        """How the answer changed from one release to the next, in words, or "" if it did not."""
        if old.answer == new.answer:
            return self.changed_references(old, new)
        if not old.options:
            return f"from {old.answer!r} to {new.answer!r}"
        was, now = ({option.id: option.text for option in item.options} for item in (old, new))
        before, after = old.answer.split(" "), new.answer.split(" ")
        # An option's id follows its text. One that is in one version only was reworded.
        if (was.keys() - now.keys()) & set(before) and (now.keys() - was.keys()) & set(after):
            return ""
        texts = [", ".join((was | now).get(id_, id_) for id_ in ids) for ids in (before, after)]
        return f"from {texts[0]!r} to {texts[1]!r}"

    def changed_references(self, old: Item, new: Item) -> str:
        return ", ".join(differing(self.references(old), self.references(new)))

    # A release's votes, which `check` counts again

    def released_vote(self, vote: Vote) -> Fields:
        """What `votes.jsonl` keeps of a vote besides its answer and whether the item fits. It must
        be enough to reach the verdict, and hold no typed words, as those may name people."""
        turns = [turn.model_dump(exclude={"typed"}) for turn in vote.turns]
        more = {"time": vote.time, "tags": sorted(vote.tags), "turns": turns}
        return {name: value for name, value in more.items() if value not in (None, [])}

    def reference_hash(self, draft: Item) -> str | None:
        """A hash of the answers that were judged, which ties each released vote to them."""
        turns = [(turn.answers, turn.key_points) for turn in draft.turns]
        oracle = draft.oracle
        known = oracle and (oracle.need, oracle.issue, oracle.evidence, oracle.steps)
        return digest(draft.answer, sorted(draft.alternatives), turns, known)

    def before_votes(self, item: Item, row: Fields, votes: Sequence[Vote]) -> Fields:
        """The fields to change in a released item to take out what the votes added to it, besides
        the answer. `check` then sees whether the votes put it back."""
        return {}


def columns_of(kind: str) -> KindColumns:
    """A kind's columns. Raises `PluginError` if it is not installed or cannot be loaded."""
    columns: KindColumns = plugins.kind_part(kind, "columns")
    return columns


def answer_in(row: Fields, column: str) -> Any:
    """A release's answer as `Item.answer` holds it: with options' ids in place of letters."""
    if "option_ids" not in row:
        return row[column]
    ids = dict(zip(LETTERS, row["option_ids"], strict=False))
    return " ".join(str(ids.get(word, word)) for word in str(row[column]).split(" "))


def withheld_cells(row: Fields) -> Fields:
    """The columns of the row's own kind that change when its answer is withheld, as they become."""
    columns = columns_of(row["kind"])
    secret = [name for name in columns.table_columns if name not in columns.public_columns]
    return emptied(row, secret) | columns.withhold(row)


def clip_cells(clip: Clip, files: Mapping[Clip, str]) -> Fields:
    """A clip in the `CLIP_COLUMNS` of a release."""
    edit = clip.edit and clip.edit.model_dump_json(exclude_none=True)
    return clip.model_dump() | {"edit": edit, "file_name": files.get(clip)}


def clip_in(row: Mapping[str, Any]) -> Clip:
    return _clip(row["video"], row["recording"], row["start"], row["end"], row["edit"])


@lru_cache(maxsize=256)  # the items that are built on one question lie together
def _clip(video: str, recording: str | None, start: float, end: float, edit: str | None) -> Clip:
    return Clip(
        video=video, recording=recording, start=start, end=end, edit=json.loads(edit or "null")
    )


def emptied(row: Fields, columns: Sequence[str]) -> Fields:
    """These columns of the row, with each list empty and all else null."""
    return {column: [] if isinstance(row[column], list) else None for column in columns}


def differing(old: Fields, new: Fields) -> list[str]:
    return [part for part in old | new if old.get(part) != new.get(part)]
