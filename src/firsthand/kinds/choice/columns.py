"""A multiple-choice item in files and releases. Its answer and its lure are letters there."""

from collections.abc import Mapping
from contextlib import suppress
from typing import ClassVar

from firsthand.schemas import LETTERS, Clip, Item, Option, Verdict
from firsthand.sources import cells
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import KindColumns, answer_in


class ChoiceColumns(KindColumns):
    recognised_by = ("options",)
    counted_as = "items"
    editable = ("answer", "lure")
    table_columns: ClassVar = {"lure": str}
    public_labels = ()
    in_harnesses = True

    def read(self, fields: Fields, options: Mapping[str, Option]) -> Fields:
        return {
            "question": cells.without_options(cells.text(fields["question"], "question"), options),
            "answer": cells.choice(fields["answer"], options, "answer"),
            "lure": cells.choice(fields["lure"], options, "lure") if "lure" in fields else None,
        }

    def write(self, item: Item) -> Fields:
        return {"answer": _named(item, item.answer), "lure": item.lure and _named(item, item.lure)}

    def edit(self, item: Item, given: Fields, options: Mapping[str, Option]) -> Fields:
        def chosen(flag: str, before: str | None) -> str | None:
            if flag in given:
                return cells.choice(given[flag], options, flag)
            return before and options[item.letter(before)].id

        return {"answer": chosen("answer", item.answer), "lure": chosen("lure", item.lure)}

    def to_row(self, item: Item, verdict: Verdict, files: Mapping[Clip, str]) -> Fields:
        return {"lure": item.letter(item.lure) if item.lure else None}

    def from_row(self, row: Fields) -> Fields:
        return {"lure": answer_in(row, "lure") if row["lure"] else None}

    def reference_hash(self, draft: Item) -> None:
        """None is needed: a vote names an option's id, which is a hash of its text."""


def _named(item: Item, option_id: str) -> str:
    """The option's letter, with its text only where the letter alone is another option's text."""
    letter = item.letter(option_id)
    with suppress(ValueError):
        cells.choice(letter, dict(zip(LETTERS, item.options, strict=False)), "answer")
        return letter
    return f"{letter}. {item.text_of(option_id)}"


COLUMNS = ChoiceColumns()
