"""What a release's card says of ranking items. This file is optional."""

from collections.abc import Sequence

from firsthand.extend import KindCard
from firsthand.schemas import Item


class RankingCard(KindCard):
    agreement_on = "Order"
    answer_column = "`answer` is the true order, as letters counted from A along `options`."

    def introduction(self, items: Sequence[Item], *, blanked: bool) -> str:
        return "A model is shown the clip and some steps, and gives the order in which they happen."


CARD = RankingCard()
