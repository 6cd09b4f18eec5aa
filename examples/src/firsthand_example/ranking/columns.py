"""A ranking item in files and releases. The defaults hold its answer as letters: "C A B"."""

from typing import Any

from firsthand.extend import KindColumns
from firsthand.schemas import LETTERS


class RankingColumns(KindColumns):
    def stand_in(self, row: dict[str, Any]) -> dict[str, Any]:
        """Where the true order is withheld, the listed one keeps the item well-formed."""
        return {"answer": " ".join(LETTERS[: len(row["options"])])}


COLUMNS = RankingColumns()
