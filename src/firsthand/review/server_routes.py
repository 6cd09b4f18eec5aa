"""The review page's requests: reading rows, and the actions that need no model."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Annotated

from flask import Blueprint, Response, current_app, jsonify
from pydantic import BaseModel, ConfigDict, Field

from firsthand.review import actions
from firsthand.review.outcomes import NeedsConfirmation, Outcome
from firsthand.review.server_clips import CLIP_ABSENCES
from firsthand.review.server_index import ItemIndex
from firsthand.review.server_listing import RowListing, RowQuery
from firsthand.review.server_requests import posted, queried, workspace
from firsthand.schemas.item import MAX_TEXT
from firsthand.verify import VERDICTS
from firsthand.workspace import ItemChanged

blueprint = Blueprint("items", __name__, url_prefix="/api")

_MOST_ITEMS = 20_000
BoundedText = Annotated[str, Field(max_length=MAX_TEXT)]


class ActionBody(BaseModel):
    """`confirm` says that the builder has been told of the consequences."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    confirm: bool = False


class SelectionBody(ActionBody):
    """The items to act on, each with the stamp that the page was given for it."""

    stamps: dict[str, str] = Field(min_length=1, max_length=_MOST_ITEMS)


class _DropBody(SelectionBody):
    reason: BoundedText = ""


class _NewValues(BaseModel):
    """The arguments of `edit`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    question: str | None = None
    options: dict[str, str] | None = None
    answer: str | None = None
    lure: str | None = None
    dialogue: str | None = None
    start: float | str | None = None
    end: float | str | None = None
    alternatives: list[str] | None = None
    need: str | None = None
    time: float | str | None = None
    issue: str | None = None
    evidence: str | None = None
    steps: list[str] | None = None
    in_turn: int | None = None
    key_points: list[str] | None = None
    goal: str | None = None
    replace: tuple[str, str] | None = None


class _EditBody(SelectionBody):
    changes: _NewValues


class _UndoBody(ActionBody):
    action: int | None = Field(default=None, ge=1, lt=10**12)
    item: str | None = None


class _RowsBody(BaseModel):
    ids: list[str] = Field(max_length=_MOST_ITEMS)


def _index() -> ItemIndex:
    index: ItemIndex = current_app.extensions["index"]
    return index


def with_rows(ids: Collection[str], /, **more: object) -> Response:
    """An answer that holds the fresh rows of these items.

    Args:
        ids: The items.
        more: The answer's other fields.
    """
    version = _index().version()  # first, so that the page misses no later change
    rows = RowListing(workspace(), _index(), RowQuery()).rows_of(ids)
    return jsonify(rows=rows, version=version, **more)


def _done(outcome: Outcome) -> Response:
    undone = outcome.undone and outcome.undone._asdict()
    return with_rows({*outcome.seen, *outcome.items}, **asdict(outcome) | {"undone": undone})


@blueprint.app_errorhandler(ItemChanged)
def conflict(error: ItemChanged) -> tuple[Response, int]:
    return with_rows(error.items, error=str(error), conflict=True), 409


@blueprint.app_errorhandler(NeedsConfirmation)
def unconfirmed(error: NeedsConfirmation) -> tuple[Response, int]:
    return jsonify(error=str(error), consequences=error.outcome.warnings), 409


@blueprint.get("/version")
def version() -> Response:
    return jsonify(version=_index().version())


@blueprint.get("/rows")
def rows() -> Response:
    version = _index().version()
    page = RowListing(workspace(), _index(), queried(RowQuery)).page()
    return jsonify(**page._asdict(), version=version, absences=CLIP_ABSENCES)


@blueprint.post("/rows")
def rows_again() -> Response:
    return with_rows(posted(_RowsBody).ids)


@blueprint.get("/counts")
def counts() -> Response:
    return jsonify(
        **RowListing(workspace(), _index(), queried(RowQuery)).counts(),
        verdicts=VERDICTS,
        drops=workspace().items.drop_counts(),
        absences=CLIP_ABSENCES,
    )


@blueprint.post("/keep")
def keep() -> Response:
    body = posted(SelectionBody)
    ids, seen = list(body.stamps), body.stamps
    return _done(actions.keep(workspace(), ids, seen=seen, confirmed=body.confirm))


@blueprint.post("/drop")
def drop() -> Response:
    body = posted(_DropBody)
    ids, seen = list(body.stamps), body.stamps
    return _done(
        actions.drop(workspace(), ids, reason=body.reason, seen=seen, confirmed=body.confirm)
    )


@blueprint.post("/edit")
def edit() -> Response:
    body = posted(_EditBody)
    ids, seen, values = list(body.stamps), body.stamps, body.changes.model_dump(exclude_none=True)
    return _done(actions.edit(workspace(), ids, seen=seen, confirmed=body.confirm, **values))


@blueprint.post("/undo")
def undo() -> Response:
    body = posted(_UndoBody)
    return _done(
        actions.undo(workspace(), action=body.action, item=body.item, confirmed=body.confirm)
    )
