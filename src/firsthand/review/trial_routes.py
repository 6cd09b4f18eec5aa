"""The page for comparing prompt trials. Until the picking is done, nothing that it is sent says
which trial wrote a draft."""

from functools import partial
from typing import Literal
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, jsonify, render_template
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from firsthand.construct import list_trials, trial_items
from firsthand.data_cards.item_records import Listed, item_record
from firsthand.review.server_clips import CLIP_ABSENCES, send_clip, why_no_clip
from firsthand.review.server_requests import posted, queried, workspace
from firsthand.review.trial_picks import (
    BlindPair,
    PicksChanged,
    end_picking,
    next_pair,
    pick_draft,
    undo_pick,
)
from firsthand.review.trial_results import compare_trials, figure_rows, pair_counts
from firsthand.schemas import Clip, Item, digest

blueprint = Blueprint("trials", __name__)


class _TwoTrials(BaseModel):
    a: str
    b: str


class _PickingStep(_TwoTrials):
    do: Literal["left", "right", "tie", "both-bad", "undo", "end"]
    pair: str = ""
    seen: int


class _PairClip(_TwoTrials):
    clip: str


@blueprint.get("/trials")
def page() -> str:
    found = list_trials(workspace())
    return render_template("trials.html", name=workspace().settings.name, trials=found)


@blueprint.get("/api/trials")
def state() -> Response:
    return jsonify(_state(queried(_TwoTrials)))


@blueprint.post("/api/trials")
def step() -> tuple[Response, int]:
    asked = posted(_PickingStep)
    trials = workspace(), asked.a, asked.b
    try:
        if asked.do == "undo":
            undo_pick(*trials, seen=asked.seen)
        elif asked.do == "end":
            end_picking(*trials, seen=asked.seen)
        else:
            pick_draft(*trials, asked.pair, asked.do, seen=asked.seen)
    except PicksChanged as conflict:
        return jsonify(_state(asked) | {"error": str(conflict)}), 409
    return jsonify(_state(asked)), 200


@blueprint.get("/trial-clip")
def clip() -> Response:
    asked = queried(_PairClip)
    items = (item for name in (asked.a, asked.b) for item in trial_items(workspace(), name))
    clips = {_clip_name(shown): shown for item in items for shown in item.clips}
    if asked.clip not in clips:
        abort(404, "These trials have no such clip.")
    return send_clip(clips[asked.clip])


def _clip_name(shown: Clip) -> str:
    return digest(shown.model_dump_json(), length=16)


def _state(named: _TwoTrials) -> Listed:
    """The next pair, or the result once there is none. A prompt's changes would tell the sides
    apart, so they wait too."""
    picking = next_pair(workspace(), named.a, named.b)
    state: Listed = {key: value for key, value in vars(picking).items() if key != "pair"}
    if picking.pair:
        return state | {"pair": _pair(named, picking.pair), "absences": CLIP_ABSENCES}
    result = compare_trials(workspace(), named.a, named.b)
    shown = {"rows": figure_rows(result), "counts": pair_counts(result)}
    return state | {"result": to_jsonable_python(result) | shown}


def _pair(named: _TwoTrials, pair: BlindPair) -> Listed:
    def records(items: list[Item]) -> list[Listed]:
        return [item_record(item, (), None, partial(_address, named)) for item in items]

    return {"key": pair.key, "left": records(pair.left), "right": records(pair.right)}


def _address(named: _TwoTrials, shown: Clip) -> Listed:
    if reason := why_no_clip(workspace(), shown):
        return {"absent": reason}
    return {
        "clip": "trial-clip?" + urlencode({"a": named.a, "b": named.b, "clip": _clip_name(shown)})
    }
