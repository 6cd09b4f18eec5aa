"""The requests and replies of Chat Completions, with no need of a client, address or key."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json

from firsthand.models.hosted import http_failure
from firsthand.models.ill_formed import fields_of, objects_in, token_count, up_to_total
from firsthand.models.request import CallFailed, Footage, Request, json_schema
from firsthand.models.request_media import as_base64, clip_file, sound_file, timed_frames
from firsthand.providers.anthropic.claude import claude_id, claude_schema
from firsthand.providers.openai.server_limits import over_a_limit
from firsthand.providers.openai.servers import served_by_openai, thinking_fields
from firsthand.workspace import Reply

Redact = Callable[[object], str]
"""Gives what a server said as text, without the key."""

_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "billing_hard_limit_reached",
)
# OpenAI's finish reasons, and other servers' words for the same.
_FINISHES: dict[str, Literal["complete", "truncated", "refused"]] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "complete"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "truncated"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "recitation"), "refused"),
}
_PASSING_FAULTS = ("error", "abort", "insufficient_system_resource", "network_error")


def chat_body(request: Request, media: Path, *, compatible: bool | None = None) -> bytes:
    """The JSON body of a request. It decodes footage, so run it with `in_decoder_thread`.

    Args:
        request: The request.
        media: Where cut clips are kept, which is `Workspace.media`.
        compatible: It is for a server other than OpenAI's. Default: what the settings show.
    """
    return to_json(chat_fields(request, media, compatible))


def chat_fields(request: Request, media: Path, compatible: bool | None = None) -> dict[str, Any]:
    """What `chat_body` serialises. Requests that show the same frame share its text."""
    model = request.model
    messages: list[Any] = [{"role": r, "content": text} for r, text in request.prompt.messages]
    for number, footage in request.shown.items():
        task, shown = messages[number], _parts(request, footage, media)
        task["content"] = [*shown, {"type": "text", "text": task["content"]}]
    body: dict[str, Any] = {"model": model.id, "messages": _joined(messages)}
    if model.settings.temperature is not None:
        body["temperature"] = model.settings.temperature
    if compatible is None:
        compatible = not served_by_openai(model)
    # OpenAI's reasoning models reject `max_tokens`, and some other servers know only that.
    if compatible:
        body["max_tokens"] = request.limit
    else:
        body |= {"max_completion_tokens": request.limit, "store": False}
    body |= thinking_fields(model)
    if request.schema:
        schema = {
            "name": request.prompt.name,
            "strict": True,
            "schema": (claude_schema if claude_id(model) else json_schema)(request.schema),
        }
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _joined(messages: list[Any]) -> list[Any]:
    """Makes one turn of a message with footage and the user's next one, since some chat templates
    refuse two in a row."""
    joined: list[Any] = []
    for message in messages:
        last, content = joined[-1] if joined else {}, message["content"]
        if isinstance(last.get("content"), list) and last["role"] == message["role"]:
            as_parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
            last["content"] += as_parts
        else:
            joined.append(message)
    return joined


def _parts(request: Request, footage: Footage, media: Path) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    if request.sees == "frames":
        for label, jpeg in timed_frames(footage):
            url = f"data:image/jpeg;base64,{as_base64(jpeg)}"
            parts.append({"type": "text", "text": label})
            parts.append({"type": "image_url", "image_url": {"url": url}})
    else:
        data = as_base64(clip_file(media, footage).read_bytes())
        video = {
            "video_url": {"url": f"data:video/mp4;base64,{data}"},
            "input_video": {"data": data},
        }
        parts.append({"type": request.sees, request.sees: video[request.sees]})
    if request.hears and footage.recording.info.has_audio:
        sound = {"data": as_base64(sound_file(footage)), "format": "wav"}
        parts.append({"type": "input_audio", "input_audio": sound})
    return parts


def read_completion(completion: object, safe: Redact = str) -> Reply:
    """The reply in the body of an HTTP 200. Raises `CallFailed` if the service failed in it.

    Args:
        completion: The parsed JSON.
        safe: Takes the key out of what the server says.
    """
    response = fields_of(completion)
    choices, usage = objects_in(response.get("choices")), fields_of(response.get("usage"))
    details = usage.get("prompt_tokens_details")
    counts = (token_count(usage, f"{part}_tokens") for part in ("prompt", "completion", "total"))
    read, written = up_to_total(*counts)
    used = Reply(
        text="",
        input_tokens=read,
        output_tokens=written,
        cached_tokens=token_count(details, "cached_tokens"),
        cache_write_tokens=token_count(details, "cache_write_tokens"),
        audio_tokens=token_count(details, "audio_tokens"),
    )
    if not choices:
        error = response.get("error")
        failure = _failure_within(error or "the reply is not a chat completion", safe)
        if usage or not error:
            failure.maybe_billed, failure.used = True, used
        raise failure
    choice, message = choices[0], fields_of(choices[0].get("message"))
    text = message.get("refusal") or _text_of(message.get("content"))
    try:
        if error := choice.get("error") or response.get("error"):
            raise _failure_within(error, safe)
        finish = "refused" if message.get("refusal") else _finish(choice, text, usage, safe)
    except CallFailed as failure:
        failure.maybe_billed, failure.used = True, used
        raise
    return used.model_copy(update={"text": safe(text), "finish": finish})


def _text_of(content: object) -> str:
    """Some servers send a list of parts, with the thinking in a part of its own."""
    if isinstance(content, list):
        parts = map(fields_of, content)
        return "".join(str(part.get("text", "")) for part in parts if part.get("type") == "text")
    return str(content or "")


def _finish(
    choice: dict[str, Any], text: str, usage: dict[str, Any], safe: Redact
) -> Literal["complete", "truncated", "refused"]:
    """How the model ended. An ending that is not known to be the model's own is a failure."""
    reason = str(choice.get("finish_reason") or "").lower()
    finish = _FINISHES.get(reason or "stop")
    if finish is None:
        cause = f"the server ended the reply with finish_reason {safe(reason)[:60]!r}"
        raise CallFailed(cause, "retry" if reason in _PASSING_FAULTS else "skip")
    if finish == "complete" and not text and (not reason or usage.get("completion_tokens") == 0):
        raise CallFailed("the server sent an empty reply", "retry")
    return finish


def _failure_within(error: object, safe: Redact) -> CallFailed:
    """Gateways report their upstream's error inside an HTTP 200."""
    code = str(fields_of(error).get("code"))
    return chat_failure(
        int(code) if re.fullmatch("[45][0-9][0-9]", code) else 502, error, safe=safe
    )


def chat_failure(
    status: int, error: object, delay: float | None = None, safe: Redact = str
) -> CallFailed:
    """What an error means for the run.

    Args:
        status: The HTTP status.
        error: The body's `error`: an object with a `message`, or a bare message.
        delay: The seconds that the server asks to wait.
        safe: Takes the key out of what the server says.
    """
    fields = fields_of(error)
    codes = [str(fields.get("type")), str(fields.get("code"))]
    spent = any(c in _NO_CREDIT or c.endswith("_spend_limit_exceeded") for c in codes)
    message, metadata = safe(fields.get("message", error)), fields_of(fields.get("metadata"))
    if status == 403 and ("reasons" in metadata or "flagged_input" in metadata):
        # OpenRouter's moderation of this one input. Any other 403 is about the key.
        return CallFailed(
            "HTTP 403: the service's moderation refused this input", "skip", status=403
        )
    if upstream := metadata.get("raw"):  # OpenRouter's own message only says that there was one
        message += f": {safe(upstream)}"
    failure = http_failure(status, message, quota_spent=spent, delay=delay)
    return (status != 429 and over_a_limit(str(failure), fields)) or failure
