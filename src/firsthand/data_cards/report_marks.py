"""What each run answered on the page's items, and on which items two runs differ."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from firsthand.data_cards.report_links import ItemLink, address
from firsthand.evaluate.cut_off_marks import without_cut_offs
from firsthand.evaluate.marks import Mark
from firsthand.evaluate.runs import Run
from firsthand.schemas import Item, Verdict
from firsthand.schemas.item import LETTERS
from firsthand.sources.video_lookup import file_name
from firsthand.verify import settled

_LONGEST_REPLY = 300
_NO_ANSWER = {
    "unparsed": "(no answer could be read)",
    "failed": "(the call failed)",
    "missing": "(no reply)",
    "truncated": "(cut off)",
    "ungraded": "(the judge was cut off)",
}


class ShownMark(NamedTuple):
    """A mark as the page holds it.

    Attributes:
        right: 1 or 0, or None if the reply was cut off.
        said: The place of the option that was picked, or else the answer in words.
        version: 0 if the item was asked as drafted, 1 if with its verified answer, which `compare`
            keeps apart. If it has changed since, the start of its hash then.
    """

    right: int | None
    said: int | str
    version: int | str


class PageMarks:
    """`by_run` has each run's marks by item id. A run's other items are not in the workspace."""

    def __init__(
        self, runs: Mapping[str, Run], items: Iterable[Item], verdicts: Mapping[str, Verdict]
    ) -> None:
        self._items = {item.id: item for item in items}

        @cache
        def contents(id_: str) -> list[str]:
            """As drafted, and as released with the verified answer."""
            item, verdict = self._items[id_], verdicts.get(id_)
            return [item.content(), *([settled(item, verdict).content()] if verdict else [])]

        self.by_run: dict[str, dict[str, ShownMark]] = {}
        for name, run in runs.items():
            marks = [mark for mark in run.marks if self.holds(mark)]
            same = {mark.id for mark in marks if mark.content in contents(mark.id)}
            in_order = self._in_order([mark for mark in marks if mark.id in same], verdicts)
            self.by_run[name] = {
                mark.id: _shown(mark, self._items[mark.id], contents(mark.id), in_order)
                for mark in marks
            }

    def by_item(self) -> dict[str, list[ShownMark | None]]:
        """Each item's marks, in the order of the runs."""
        runs = self.by_run.values()
        return {id_: [own.get(id_) for own in runs] for id_ in set[str]().union(*runs)}

    def holds(self, mark: Mark) -> bool:
        """Another benchmark may use the same ids, so the video must be the same too."""
        if (item := self._items.get(mark.id)) is None:
            return False
        clip = item.clip
        return mark.video == clip.recording or file_name(mark.video) == file_name(clip.video)

    def _in_order(self, marks: Sequence[Mark], verdicts: Mapping[str, Verdict]) -> bool:
        """Whether the run saw the options in the page's order, as far as its marks can tell."""
        for mark in marks:
            item, verdict = self._items[mark.id], verdicts.get(mark.id)
            tells = _place(mark, item) is not None and not (verdict and verdict.name == "corrected")
            if tells and mark.right != (mark.picked == item.letters(item.answer)):
                return False
        return True

    def links(self, run: str, against: str) -> dict[str, ItemLink]:
        """A link for each value of the filter `marks`. `against` may be the run itself."""
        ours, theirs = self.by_run[run], self.by_run[against]
        counts = Counter(_outcome(ours.get(id_), theirs.get(id_)) for id_ in ours.keys() | theirs)
        counts["differ"] = counts["first"] + counts["second"]
        runs = {"run": run} if run == against else {"run": run, "against": against}
        names = ("differ", "first", "second", "right", "wrong", "left-out")
        return {name: ItemLink(counts[name], address(**runs, marks=name)) for name in names}


def _outcome(ours: ShownMark | None, theirs: ShownMark | None) -> str:
    """As in `compare`, an item counts only if it was the same in both and neither was cut off."""
    if not ours or not theirs or ours.version != theirs.version:
        return "left-out"
    if ours.right is None or theirs.right is None:
        return "left-out"
    if ours.right == theirs.right:
        return "right" if ours.right else "wrong"
    return "first" if ours.right else "second"


def _shown(mark: Mark, item: Item, contents: list[str], in_order: bool) -> ShownMark:
    same = mark.content in contents
    (scored,) = without_cut_offs([mark])
    place = _place(mark, item) if same and in_order else None
    version = contents.index(mark.content) if same else mark.content[:8]
    return ShownMark(
        int(scored[0].right) if scored else None, _said(mark) if place is None else place, version
    )


def _place(mark: Mark, item: Item) -> int | None:
    letters = list(LETTERS[: len(item.options)])
    return letters.index(mark.picked) if mark.picked in letters else None


def _said(mark: Mark) -> str:
    if mark.picked:
        return mark.picked + ("" if mark.late is None else f", {mark.late:+.1f} s from the time")
    replies = [_shortened(turn.reply) or _NO_ANSWER.get(turn.outcome, "") for turn in mark.turns]
    if len(replies) > 1:
        replies = [
            f"{number}. ({'right' if turn.right else 'wrong'}) {reply}"
            for number, (turn, reply) in enumerate(zip(mark.turns, replies, strict=True), 1)
        ]
    return "\n".join(replies) or _NO_ANSWER.get(mark.outcome, "")


def _shortened(reply: str) -> str:
    return reply if len(reply) <= _LONGEST_REPLY else reply[: _LONGEST_REPLY - 1] + "…"
