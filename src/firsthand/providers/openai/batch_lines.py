"""The lines of OpenAI's batch files, for its Batch API and for `--batch-dir`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from firsthand.models.ill_formed import fields_of
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Request
from firsthand.models.request_media import in_decoder_thread
from firsthand.providers.openai.chat_format import (
    Redact,
    chat_body,
    chat_failure,
    read_completion,
)
from firsthand.providers.openai.servers import has_openai_name
from firsthand.workspace import Reply


def request_line(custom_id: str, body: bytes) -> bytes:
    form = b'{"custom_id":"%s","method":"POST","url":"/v1/chat/completions","body":%s}\n'
    return form % (custom_id.encode(), body)


def read_result(row: dict[str, Any], safe: Redact = str) -> Reply | CallFailed:
    """OpenAI puts the cause of a failure in the response's body. vLLM puts it in `error`, as a
    string or as an object that may hold another `error`."""
    response, error = fields_of(row.get("response")), row.get("error")
    error = fields_of(error).get("error", error)
    if not response:  # the job ended before its turn
        cause = fields_of(error).get("message", error) or "no reply"
        return CallFailed(safe(cause)[:400], "retry")
    body, status = response.get("body"), response.get("status_code") or 200
    if status != 200 or (error and not body):
        status = status if isinstance(status, int) and status != 200 else 500
        cause = fields_of(body).get("error", body) or error or "no cause is given"
        return chat_failure(status, cause, safe=safe)
    try:
        return read_completion(body, safe)
    except CallFailed as failure:
        return failure


class FolderFormat:
    """The `BatchFormat` of a folder. Cut clips are kept in `media`."""

    def __init__(self, media: Path) -> None:
        self._media = media

    async def line(self, request: Request, custom_id: str) -> bytes:
        build = partial(chat_body, replace(request, model=_as_served(request.model)), self._media)
        body = await in_decoder_thread(build) if request.footage else build()
        return request_line(custom_id, body)

    def result(self, row: dict[str, Any]) -> Reply | CallFailed:
        return read_result(row)


def _as_served(model: Model) -> Model:
    """Any provider's model, as one that speaks Chat Completions. A folder has no address to tell
    the server by, so vLLM is assumed unless the model is OpenAI's."""
    served = {
        "server": model.settings.server or ("openai" if has_openai_name(model) else "vllm"),
        "media": "video_url" if model.sees == "video" else model.sees,
        "audio": model.hears,
        "package": None,
    }
    return Model(f"openai:{model.id}", model.settings.model_copy(update=served))
