"""Votes from a Label Studio export: JSON, or the flat JSON-MIN and CSV."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from firsthand.schemas import DECISION_SCENARIOS, NONE_OF_THESE, SCENARIOS, FirsthandError, digest
from firsthand.sources.table import Row, Table, column_name
from firsthand.sources.vote_rows import VoteFileProblem, VoteRow, groups_of, text_of

_FULL = {"data", "annotations"}
_FLAT = {"id", "annotator", "annotation_id"}
_BOOKKEEPING = _FLAT | {"created_at", "updated_at", "lead_time"}
_VALUES = ("choices", "rating", "number", "text", "datetime")
_SCENARIO_OF = {text: name for name, text in (*SCENARIOS.items(), *DECISION_SCENARIOS.items())}


class _Annotation(NamedTuple):
    """A flat export does not part a task's data from the answers, so there both hold the row."""

    place: str
    task: object
    data: dict[str, Any]
    annotator: object
    editor: object
    answers: dict[str, Any]
    order: tuple[str, int]


def is_export(columns: Collection[str]) -> bool:
    names = set(columns)
    plain = names >= {"item", "label"} and "lead_time" not in names
    return names >= _FULL or (names >= _FLAT and not plain)


def read_export(table: Table, field: str | None, problems: list[VoteFileProblem]) -> list[VoteRow]:
    """The votes of the control `field`, earliest first. Skips and drafts are not votes."""
    full = set(table.columns) >= _FULL
    annotations: list[_Annotation] = []
    for row in table.rows:
        try:
            annotations += _of_task(row) if full else _of_flat_row(row)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise FirsthandError(
                f"{row.place}: not a task as Label Studio exports it. Export the project again."
            ) from None
    if not annotations:
        return []
    control = _control(annotations, field, full, problems)
    votes = []
    for a in sorted(annotations, key=lambda annotation: annotation.order):
        who = text_of(a.annotator, a.place, "annotator")
        label = _label(a.answers.get(control), a.place, control)
        if not label:
            problems.append(
                VoteFileProblem(a.place, "no-label", f"{who} gave no {control}; not a vote")
            )
            continue
        vote = _vote(a, who, label)
        if vote is None:
            detail = f"{label[:40]!r} is not one of the task's options; it does not count"
            problems.append(VoteFileProblem(a.place, "invalid-vote", detail))
            continue
        if a.editor is not None and a.editor != a.annotator:
            detail = f"{a.editor} changed the vote of {who}; it counts as it now stands"
            problems.append(VoteFileProblem(a.place, "edited-by-another", detail))
        votes.append(vote)
    return votes


def _of_task(row: Row) -> Iterator[_Annotation]:
    task = row.fields.get("id")
    data = {column_name(name): value for name, value in row.fields["data"].items()}
    for annotation in row.fields.get("annotations", []):
        if annotation.get("was_cancelled"):
            continue
        answers: dict[str, list[Any]] = defaultdict(list)
        for part in annotation.get("result") or []:
            if "from_name" in part:  # a relation between regions belongs to no control
                answers[column_name(part["from_name"])].append(part["value"])
        people = (annotation.get(name) for name in ("completed_by", "updated_by"))
        who, editor = (p.get("id", p.get("email")) if isinstance(p, dict) else p for p in people)
        order = str(annotation.get("created_at", "")), int(annotation.get("id") or 0)
        place = row.place if task is None else f"task {task}"
        yield _Annotation(place, task, data, who, editor, answers, order)


def _of_flat_row(row: Row) -> Iterator[_Annotation]:
    fields = row.fields
    if "annotation_id" in fields or "annotator" in fields:
        # Ids rise with time, and unlike dates they survive a spreadsheet.
        order = "", int(str(fields.get("annotation_id", 0)).removesuffix(".0"))
        answers = {name: value for name, value in fields.items() if name not in _BOOKKEEPING}
        who = fields.get("annotator")
        yield _Annotation(row.place, fields.get("id"), answers, who, None, answers, order)


def _control(
    annotations: list[_Annotation], field: str | None, full: bool, problems: list[VoteFileProblem]
) -> str:
    names = sorted({name for annotation in annotations for name in annotation.answers})
    listed = ", ".join(names)[:200] or "none"
    if field is not None:
        if column_name(field) not in names:
            raise FirsthandError(f"no annotation has {field!r}. Give --field one of: {listed}.")
        return column_name(field)
    # In a flat export, only a control can differ between the rows of one task.
    first = {annotation.task: annotation.answers for annotation in annotations}
    varying = {n for a in annotations for n in names if a.answers.get(n) != first[a.task].get(n)}
    controls = names if full else sorted(varying)
    if "answer" in names:
        if controls and "answer" not in controls:
            detail = f"if it is task data, give --field one of: {', '.join(controls)}"
            problems.append(
                VoteFileProblem("answer", "constant-field", f"it never differs; {detail}")
            )
        return "answer"
    if len(controls) != 1:
        raise FirsthandError(f"cannot tell which answer to compare. Give --field one of: {listed}.")
    return controls[0]


def _label(value: Any, place: str, control: str) -> str:
    """Several choices make one label, whatever their order."""
    value = _parsed(value)
    if isinstance(value, list):
        return " + ".join(sorted(filter(None, (_label(part, place, control) for part in value))))
    if isinstance(value, dict):
        kind = next((name for name in _VALUES if name in value), None)
        if kind is None or value.keys() & {"start", "x", "ranges"}:
            raise FirsthandError(
                f"{place}: {control!r} marks regions or is of an unknown kind. "
                "Give --field a control with choices, a rating, a number or text."
            )
        return _label(value[kind], place, control)
    return "" if value is None or not str(value).strip() else text_of(value, place, control)


def _parsed(cell: Any) -> Any:
    """A CSV export holds lists and objects as JSON."""
    if isinstance(cell, str) and cell.startswith(('{"', "[{", '["', "[]")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _vote(annotation: _Annotation, who: str, label: str) -> VoteRow | None:
    """None for a choice that a firsthand task did not offer."""
    data, place = annotation.data, annotation.place
    groups = groups_of(data, place)
    if "scenario" in groups:
        groups["scenario"] = _SCENARIO_OF.get(groups["scenario"], groups["scenario"])
    item = next((data[n] for n in ("item_id", "item") if data.get(n) not in (None, "")), None)
    if item is not None or not data.keys() >= {"key", "question", "video"}:
        item = text_of(annotation.task if item is None else item, place, "item or task id")
        return VoteRow(place, item, who, label, groups)

    # firsthand gives each annotator a copy of the item, under a key that reveals nothing.
    options = _options(data)
    question = str(data["question"]).strip()
    drafted = [_parsed(data[name]) for name in ("reference", "plan", "turns") if name in data]
    shown = question, str(data["video"]), repr(_turns(data)), sorted(options)
    content = digest(*shown, *drafted, length=10)
    item = f"{content} {question[:80]}"
    if label not in options:
        return None if options else VoteRow(place, item, who, label, groups)
    own = sorted(options.keys() - {NONE_OF_THESE})
    slot = label if label == NONE_OF_THESE else str(own.index(label))
    return VoteRow(place, item, who, options[label], groups, slot)


def _options(data: dict[str, Any]) -> dict[str, str]:
    """Each option's text, by its id."""
    options = _parsed(data.get("options"))
    return {
        str(o["value"]): html.unescape(re.sub(r"<[^<>]*>", "", str(o.get("html", o["value"]))))
        for o in (options if isinstance(options, list) else [])
        if isinstance(o, dict) and "value" in o
    }


def _turns(data: dict[str, Any]) -> object:
    turns = _parsed(data.get("dialogue")) or []
    if not isinstance(turns, list):
        return turns
    return [sorted(turn.items()) if isinstance(turn, dict) else turn for turn in turns]
