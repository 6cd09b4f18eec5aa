"""A decision item in files and releases. Each part of its oracle may be a column."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar, get_args

from firsthand.schemas import QUIET, Clip, Item, Need, Option, Oracle, Verdict, Vote
from firsthand.schemas.item import DECISION_QUESTION
from firsthand.sources import cells
from firsthand.sources.cells import BadRow, Fields
from firsthand.sources.item_edits import respanned
from firsthand.sources.kind_columns import KindColumns

_ORACLE = {"need": str, "time": float, "issue": str, "evidence": str, "steps": [str]}
_NEEDS = {need.replace("-", ""): need for need in get_args(Need)} | {"noassistance": "none"}


class DecisionColumns(KindColumns):
    file_columns = ("oracle", *_ORACLE)
    required = ("id", "video")
    recognised_by = ("need", "oracle")
    timed_dialogue = True
    editable = ("need", "time", "issue", "evidence", "step")
    table_columns: ClassVar = _ORACLE
    draft_column = False

    def read(self, fields: Fields, options: Mapping[str, Option]) -> Fields:
        oracle = _read_oracle(fields)
        answer = oracle.answer
        if cells.text(fields.get("answer", answer), "answer").casefold() != answer:
            raise ValueError(f"with the need {oracle.need} the answer is {answer}; correct one")
        question = cells.text(fields.get("question", DECISION_QUESTION), "question")
        return {"question": question, "answer": answer, "oracle": oracle}

    def write(self, item: Item) -> Fields:
        oracle = item.oracle and item.oracle.model_dump(mode="json", exclude_defaults=True)
        return {"answer": item.answer, "oracle": oracle}

    def edit(self, item: Item, given: Fields, options: Mapping[str, Option]) -> Fields:
        """Times count from the clip's start, so those that are not given anew move with it."""
        shift = item.clip.start - respanned(item.clip, given).start

        def moved(time: float | None) -> float | None:
            if time is not None and time + shift < 0:
                raise ValueError(f"the clip would start after the moment at {time:g} s")
            return None if time is None else round(time + shift, 3)

        before = {} if given.get("need") == "none" else dict(item.oracle or {})
        own: Fields = {name: given[name] for name in ("need", "issue", "evidence") if name in given}
        timed = "time" in given
        own["time"] = cells.seconds(given["time"], "time") if timed else moved(before.get("time"))
        oracle = Oracle(**before | own | {"steps": given.get("step", before.get("steps", ()))})
        changes: Fields = {"oracle": oracle, "answer": oracle.answer}
        if "dialogue" not in given:
            lines = [line.model_copy(update={"time": moved(line.time)}) for line in item.dialogue]
            changes["dialogue"] = lines
        return changes

    def to_row(self, item: Item, verdict: Verdict, files: Mapping[Clip, str]) -> Fields:
        return item.oracle.model_dump(mode="json") if item.oracle else {}

    def from_row(self, row: Fields) -> Fields:
        return {"oracle": {column: row[column] for column in _ORACLE}}

    def stand_in(self, row: Fields) -> Fields:
        return Oracle(need="none").model_dump() | {"answer": QUIET, "scenario": None}

    def references(self, item: Item) -> Fields:
        return dict(item.oracle or {})

    def released_vote(self, vote: Vote) -> Fields:
        return {"time": vote.time, "tags": sorted(vote.tags)}

    def before_votes(self, item: Item, row: Fields, votes: Sequence[Vote]) -> Fields:
        return {"oracle": item.oracle and item.oracle.model_copy(update={"time": None})}


def _read_oracle(row: Fields) -> Oracle:
    """From the `oracle` object, or from columns of the same names."""
    nested = cells.named(row.get("oracle", {}), "oracle")
    if unknown := sorted(nested.keys() - _ORACLE.keys()):
        raise ValueError(f"an oracle has no {unknown[0][:40]!r}; it has {', '.join(_ORACLE)}")
    flat = {name: row[name] for name in _ORACLE if name in row}
    if twice := sorted(nested.keys() & flat.keys()):
        raise ValueError(f"{twice[0]} is both a column and in the oracle; remove one")
    fields = nested | flat
    if "need" not in fields and str(row.get("answer")).casefold() != QUIET:
        raise BadRow("no-answer", f"no need; give one of {', '.join(get_args(Need))}")
    given = cells.text(fields.get("need", "none"), "need")
    if not (need := _NEEDS.get(re.sub(r"[\s_-]", "", given.casefold()))):
        raise ValueError(f"need {given[:40]!r} is not one of {', '.join(get_args(Need))}")
    return Oracle(
        need=need,
        time=cells.time(fields, "time"),
        issue=cells.text(fields.get("issue", ""), "issue"),
        evidence=cells.text(fields.get("evidence", ""), "evidence"),
        steps=cells.lines(fields.get("steps", []), "steps"),
    )


COLUMNS = DecisionColumns()
