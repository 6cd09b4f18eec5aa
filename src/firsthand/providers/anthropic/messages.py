"""The Messages API as plain JSON: a request's body, and what a reply or an error means."""

from typing import Any, Literal

from pydantic_core import to_json

from firsthand.models.hosted import http_failure, redact
from firsthand.models.ill_formed import fields_of, objects_in, token_count
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Footage, Reel, Request
from firsthand.models.request_media import as_base64, timed_frames
from firsthand.providers.anthropic.claude import claude_schema
from firsthand.schemas import FirsthandError
from firsthand.workspace import Reply

MOST_BYTES = 32_000_000
_LEAST_THINKING = 1024
_FEWER_BYTES = "Lower the number of frames, or frame_size"
_FINISHES: dict[str, Literal["complete", "truncated", "refused"]] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}
# An error in a stream or in a batch's results has a type, but no HTTP status of its own.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}


def check_settings(model: Model) -> None:
    """Raise `FirsthandError` for a setting that Claude cannot follow."""
    settings, table = model.settings, f'[model."{model.name}"]'
    if settings.temperature is not None:
        raise FirsthandError(f"Claude takes no temperature. Remove it from {table}.")
    if settings.audio or settings.media != "frames":
        raise FirsthandError(
            f"Claude takes frames, and no sound or video. Remove audio and media from {table}. "
            "For sound, name a model that hears, such as Gemini, as models.listener."
        )


def request_body(request: Request, *, stream: bool) -> bytes:
    """The body of a call. It decodes the footage, so run it in a thread."""
    system, messages, shown = [], [], request.shown
    for number, (role, text) in enumerate(request.prompt.messages):
        if role == "system":
            system.append(text)
            continue
        content = _pictures(shown[number]) if number in shown else []
        if content and number == max(shown) and _worth_caching(request):
            content[-1]["cache_control"] = {"type": "ephemeral"}
        # Blank text is refused, and a model's earlier reply may be blank.
        content.append({"type": "text", "text": text if text.strip() else "(nothing)"})
        messages.append({"role": role, "content": content})

    body: dict[str, Any] = {"model": request.model.id, "max_tokens": request.limit}
    body |= {"messages": messages} | _thinking_fields(request)
    if instructions := "\n\n".join(system).strip():
        body["system"] = instructions
    if request.schema:
        form = {"type": "json_schema", "schema": claude_schema(request.schema)}
        body.setdefault("output_config", {})["format"] = form
    if stream:
        body["stream"] = True

    data = to_json(body)
    if len(data) > MOST_BYTES:
        size = f"a request is over Claude's limit of {MOST_BYTES / 1e6:g} MB"
        raise CallFailed(f"{size}. {_FEWER_BYTES}", "skip")
    return data


def _pictures(footage: Footage) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    for label, jpeg in timed_frames(footage):
        data = as_base64(jpeg)
        source = {"type": "base64", "media_type": "image/jpeg", "data": data}
        blocks += [{"type": "text", "text": label}, {"type": "image", "source": source}]
    return blocks


def _worth_caching(request: Request) -> bool:
    """Writing to the cache costs a quarter more, so it pays only if the same frames are sent
    again soon. An episode's are, at its next turn."""
    chosen = request.model.settings.prompt_cache
    return isinstance(request.footage, Reel) if chosen is None else chosen


def _thinking_fields(request: Request) -> dict[str, Any]:
    thinking = request.model.settings.thinking
    if thinking is None:
        return {}
    if isinstance(thinking, int):
        if not _LEAST_THINKING <= thinking < request.limit:
            raise FirsthandError(
                f'[model."{request.model.name}"] has thinking = {thinking}. Claude takes at least '
                f"{_LEAST_THINKING}, and less than the cap on a reply, which is {request.limit}. "
                "Change it, or raise calls.max_output_tokens."
            )
        return {"thinking": {"type": "enabled", "budget_tokens": thinking}}
    if thinking == "off":
        return {"thinking": {"type": "disabled"}}
    effort = {} if thinking == "on" else {"output_config": {"effort": thinking}}
    return {"thinking": {"type": "adaptive"}} | effort


def read_message(message: dict[str, Any]) -> Reply:
    """The reply in a whole message. Raises `CallFailed` if the service failed to finish it."""
    reason, used = str(message.get("stop_reason")), read_usage(fields_of(message.get("usage")))
    if reason not in _FINISHES:  # above all schema_enforcement_failed, whose text is to be dropped
        raise CallFailed(
            f"the reply ended with {reason[:80]}", "retry", maybe_billed=True, used=used
        )
    blocks = objects_in(message.get("content"))
    text = "".join(block.get("text") or "" for block in blocks if block.get("type") == "text")
    if reason == "refusal":  # what came before it is a fragment
        text = f"blocked: {fields_of(message.get('stop_details')).get('category') or reason}"
    return used.model_copy(update={"text": text, "finish": _FINISHES[reason]})


def read_usage(usage: dict[str, Any]) -> Reply:
    """A reply with no text, which holds the tokens that are billed."""
    read = token_count(usage, "cache_read_input_tokens")
    written = token_count(usage, "cache_creation_input_tokens")
    return Reply(
        text="",
        input_tokens=token_count(usage, "input_tokens") + read + written,
        output_tokens=token_count(usage, "output_tokens"),
        cached_tokens=read,
        cache_write_tokens=written,
    )


def read_error(
    body: object, key: str | None, status: int | None = None, delay: float | None = None
) -> CallFailed:
    """What an error's body means for the run. `key` is taken out of its message."""
    error = fields_of(fields_of(body).get("error"))
    status = status or _STATUSES.get(str(error.get("type")), 500)
    message = redact(str(error.get("message") or body), key)
    if status == 401 and not key:
        message += " (no key was sent: name its variable in this model's api_key_env)"
    if status == 413:
        message += f" ({_FEWER_BYTES})"
    code = str(fields_of(error.get("details")).get("error_code"))
    spent = code.endswith("_spend_limit_reached")
    return http_failure(status, message, quota_spent=spent, delay=delay)
