"""An open question in files and releases."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from firsthand.schemas import Item, Option
from firsthand.sources import cells
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import KindColumns


class OpenColumns(KindColumns):
    file_columns = ("alternatives",)
    editable = ("answer", "also")
    table_columns: ClassVar = {"alternatives": [str]}
    public_labels = ()
    draft_column = False

    def read(self, fields: Fields, options: Mapping[str, Option]) -> Fields:
        asked = super().read(fields, options)
        others = cells.texts(fields.get("alternatives", []), "alternatives")
        return asked | {"alternatives": tuple(dict.fromkeys([asked["answer"], *others]))[1:]}

    def write(self, item: Item) -> Fields:
        return {"answer": item.answer, "alternatives": list(item.alternatives)}

    def edit(self, item: Item, given: Fields, options: Mapping[str, Option]) -> Fields:
        return with_answers(edited_answers([item.answer, *item.alternatives], given))


def edited_answers(before: Sequence[str], given: Fields) -> list[str]:
    """A new answer drops the alternatives, which were other wordings of the old one."""
    others = given.get("also", () if "answer" in given else before[1:])
    return [given.get("answer", before[0]), *filter(str.strip, others)]


def with_answers(answers: Sequence[str]) -> Fields:
    """The fields of an item that has these right answers."""
    return {"answer": answers[0].strip(), "alternatives": answers[1:]}


COLUMNS = OpenColumns()
