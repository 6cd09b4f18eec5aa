"""From a reply's text to a validated record, with one attempt at repair."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from firsthand.models.caller import Caller
from firsthand.models.cut_offs import lacks_room
from firsthand.models.declining import NOT_HERE, Declinable, reason_to_decline
from firsthand.models.ill_formed import too_long_to_quote
from firsthand.models.request import Request, storable
from firsthand.schemas import Fault, explain
from firsthand.text.reply_markup import aloud
from firsthand.workspace import Reply

S = TypeVar("S", bound=BaseModel)

_FENCE = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL | re.IGNORECASE)
_RECORD = re.compile(r'\s*(?:```(?:json)?\s*)?\{\s*"', re.IGNORECASE)


class Unusable(NamedTuple):
    """A reply that did not hold what was asked for."""

    key: str
    text: str
    fault: Fault


def parse_reply(reply: Reply, schema: type[S]) -> S | Fault:
    """The record in a reply, or what is wrong with it."""
    if reply.finish == "refused":
        return Fault("refused", "the model declined")
    if issubclass(schema, Declinable) and schema is not Declinable:
        # One who declines need not fill in the rest.
        opening = parse_reply(reply, Declinable)
        if isinstance(opening, Declinable) and (reason := reason_to_decline(opening)):
            return Fault(NOT_HERE, storable(reason))
    # A record may quote a think tag, so only text that does not begin as one loses its thinking.
    text = reply.text if _RECORD.match(reply.text) else aloud(reply.text)
    fenced = _FENCE.fullmatch(text)
    try:
        record = schema.model_validate_json(fenced[1] if fenced else text)
    except ValidationError as error:
        if reply.finish == "truncated":
            return Fault("truncated", "the reply was cut off (calls.max_output_tokens)")
        return Fault("wrong-schema", storable(explain(error)))
    values = list(values_in(record.model_dump()))
    if any(isinstance(value, str) and "\0" in value for value in values):
        return Fault("wrong-schema", "a text holds a NUL character")
    # NaN passes any check of a range that is written with min or max.
    if not all(math.isfinite(value) for value in values if isinstance(value, float)):
        return Fault("wrong-schema", "a number is NaN or infinite")
    return record


def values_in(dumped: object) -> Iterator[object]:
    """Each text, number or other single value in a dumped record, however deep."""
    if isinstance(dumped, dict | list | tuple):
        for part in dumped.values() if isinstance(dumped, dict) else dumped:
            yield from values_in(part)
    else:
        yield dumped


async def ask(caller: Caller, request: Request, schema: type[S]) -> tuple[S | None, list[Unusable]]:
    """Ask for a record, and ask once more if the reply does not fit its schema.

    Args:
        caller: The run's caller.
        request: What to ask.
        schema: The record to read the reply as.

    Returns:
        The record, or None, and the replies that could not be used.
    """

    def fits(reply: Reply) -> bool:
        parsed = parse_reply(reply, schema)
        return not isinstance(parsed, Fault) or parsed.code == NOT_HERE

    request = replace(request, will_do=fits)  # here, so that its key is worked out only once
    # Earlier releases stored the second try after a cut-off under another seed.
    if (first := caller.stored(request)) and first.finish == "truncated" and not fits(first):
        second = replace(request, seed=-1 - request.seed)
        if request.model.can.revise and caller.stored(second):
            request = second
    unusable: list[Unusable] = []
    while len(unusable) < 2:
        reply = await caller.reply(request)
        parsed = parse_reply(reply, schema)
        if not isinstance(parsed, Fault):
            return parsed, unusable
        unusable.append(Unusable(request.key, reply.text, parsed))
        if parsed.code in ("refused", NOT_HERE) or lacks_room(request, reply):
            break
        # A small model would copy its mistake, so it gets a fresh start.
        if not request.model.can.revise or too_long_to_quote(reply):
            request = replace(request, seed=-1 - request.seed)
        else:
            repair = (
                f"That does not fit the JSON schema: {parsed.detail}. Send it again, corrected."
            )
            request = replace(request, prompt=request.prompt.followed_by(reply.text, repair))
    return None, unusable
