"""The review page's requests about drafts: prompts, dropped drafts, rescues and redrafts.

The recipes' machinery is imported on first use, so that the server starts without it.
"""

from dataclasses import asdict

from flask import Blueprint, Response, jsonify
from pydantic import BaseModel, Field

from firsthand.review.actions import consequences
from firsthand.review.outcomes import NeedsConfirmation
from firsthand.review.redraft_scope import one_for_each_draft
from firsthand.review.server_requests import abandoned, posted, queried, workspace
from firsthand.review.server_routes import ActionBody, BoundedText, SelectionBody, with_rows
from firsthand.schemas import FirsthandError

blueprint = Blueprint("drafts", __name__, url_prefix="/api")

_MOST_REDRAFTS = 50  # the page has no budget


class _PromptsQuery(BaseModel):
    """Either an item's `id`, or the key of a `drop`."""

    id: str = ""
    drop: str = ""


class _DropsQuery(BaseModel):
    reason: str | None = None
    after: int = Field(default=0, ge=0, lt=10**12)
    limit: int = Field(default=30, ge=1, le=500)


class _RescueBody(ActionBody):
    key: str
    fields: dict[str, BoundedText] | None = None


class _RedraftBody(SelectionBody):
    """With `check`, it is only refused or allowed, and no model is called."""

    note: BoundedText
    check: bool = False


@blueprint.get("/prompts")
def prompts() -> Response:
    from firsthand.review.drafts import prompts_of, prompts_of_drop

    query = queried(_PromptsQuery)
    if query.drop:
        return jsonify(asdict(prompts_of_drop(workspace(), query.drop)))
    return jsonify(asdict(prompts_of(workspace(), query.id)))


@blueprint.get("/drops")
def drops() -> Response:
    from firsthand.review.drafts import dropped_drafts

    query = queried(_DropsQuery)
    page = dropped_drafts(workspace(), query.reason, offset=query.after, limit=query.limit)
    shown = query.after + len(page.drops)
    return jsonify(
        drops=[asdict(drop) | {"key": drop.id} for drop in page.drops],
        counts=page.counts,
        next=str(shown),
        more=shown < page.total,
    )


@blueprint.post("/rescue")
def rescue() -> Response:
    from firsthand.review.drafts import rescue

    body = posted(_RescueBody)
    done = rescue(workspace(), body.key, fields=body.fields or None)
    return with_rows(done.items, message=done.message, action=done.action)


@blueprint.post("/redraft")
def redraft() -> Response:
    """Each item, with the siblings that share its words, is an action of its own. So what has been
    paid for stands, even if a later item fails. None is begun for a tab that has gone."""
    from firsthand.review.drafts import redraft_with_note

    body, opened = posted(_RedraftBody), workspace()
    opened.actions.check(body.stamps)
    firsts = one_for_each_draft(opened, body.stamps)
    if len(firsts) > _MOST_REDRAFTS:
        raise FirsthandError(
            f"That is {len(firsts):,} redrafts. Select up to {_MOST_REDRAFTS}, or run "
            "`firsthand redraft ID... --note TEXT --budget DOLLARS`."
        )
    outcome = consequences(opened, "redraft-with-note", list(body.stamps))
    if outcome.warnings and not body.confirm:
        raise NeedsConfirmation(outcome)
    if body.check:
        return jsonify({})

    results, refusals, changed = [], [], list[str]()
    for id_ in firsts:
        if id_ in changed or abandoned():
            continue
        try:
            results.append(redraft_with_note(opened, id_, body.note, seen={id_: body.stamps[id_]}))
        except FirsthandError as error:
            if not changed:
                raise
            refusals.append(f"Stopped at {id_}: {error}")
            break
        changed += results[-1].changed
    numbers = [done.action for done in results if done.action]
    return with_rows(
        [*body.stamps, *changed],
        items=changed,
        message=" ".join([*(done.message for done in results), *refusals]),
        actions=numbers,
        action=numbers[-1] if numbers else None,
    )
