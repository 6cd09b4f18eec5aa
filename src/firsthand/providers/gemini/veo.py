"""Google's video generation. An order starts an operation, which is polled until it is done."""

import asyncio
import re
from collections.abc import Awaitable
from typing import Any, TypeVar

import httpx2
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types

from firsthand.models.hosted import http_failure, redact, retry_after
from firsthand.models.ill_formed import MISSHAPEN
from firsthand.models.model import Model
from firsthand.models.provider import RenderedVideo
from firsthand.models.request import CallFailed
from firsthand.providers.gemini.connection import sign_in_failure, vertex_ai, vertex_key
from firsthand.workspace import Settings

T = TypeVar("T")

# A prompt that the filter stops is reported as an error of the operation, in words.
_FILTER = re.compile(r"usage guidelines|responsible ai|sensitive words|safety", re.IGNORECASE)
_GATEWAY_GAVE_UP = (502, 504)  # which says nothing of what the service behind it did


class Veo:
    """With a project and no `api_key_env`, it signs in with Google's default credentials."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model = model
        self._settings, self._timeout = settings.decision, settings.calls.timeout
        project = model.settings.project or self._settings.project
        location = model.settings.location or self._settings.location
        self._key, self._http = vertex_key(model, project), httpx2.AsyncClient()
        self._client = vertex_ai(model, self._http, self._timeout, self._key, project, location)

    async def close(self) -> None:
        await self._http.aclose()

    async def order(self, prompt: str) -> str:
        source = types.GenerateVideosSource(prompt=prompt)
        config = types.GenerateVideosConfig(
            number_of_videos=1,
            duration_seconds=self._settings.seconds,
            aspect_ratio="16:9",
            generate_audio=False,  # invented speech would compete with the dialogue
        )
        started = await self._ask(
            self._client.models.generate_videos(model=self._model.id, source=source, config=config)
        )
        if not started.name:
            raise CallFailed("the reply names no operation", "skip", maybe_billed=True)
        return started.name

    async def poll(self, order: str) -> RenderedVideo | None:
        pending = types.GenerateVideosOperation.model_validate({"name": order})
        state = await self._ask(self._client.operations.get(pending))
        return self._rendered(state) if state.done else None

    def _rendered(self, state: types.GenerateVideosOperation) -> RenderedVideo:
        response = state.response or types.GenerateVideosResponse()
        for made in response.generated_videos or ():
            if made.video and made.video.video_bytes:
                return RenderedVideo("made", made.video.video_bytes)
        error = str((state.error or {}).get("message", ""))
        reason = " ".join(response.rai_media_filtered_reasons or ()) or error or "no reason given"
        filtered = response.rai_media_filtered_count or _FILTER.search(error)
        detail = redact(reason, self._key)[:400]
        return RenderedVideo("filtered" if filtered else "failed", detail=detail)

    async def _ask(self, call: Awaitable[T]) -> T:
        """A call that ends unanswered is not tried again, as an order may have been taken."""
        try:
            async with asyncio.timeout(self._timeout):
                return await call
        except errors.APIError as error:
            headers: Any = getattr(error.response, "headers", {})
            message = redact(str(error.message or error.status), self._key)
            status = 401 if "API_KEY_INVALID" in str(error.details) else error.code
            if status in _GATEWAY_GAVE_UP:
                raise _unanswered(f"HTTP {status}") from None
            wait = retry_after(headers)
            raise http_failure(status, message, delay=wait) from None
        except GoogleAuthError as error:
            raise sign_in_failure(error) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise CallFailed(f"cannot connect: {error}", "retry") from None
        except (TimeoutError, httpx2.HTTPError, *MISSHAPEN) as error:
            raise _unanswered(type(error).__name__) from None


def _unanswered(cause: str) -> CallFailed:
    message = f"no usable reply ({cause}); the order may have been billed"
    return CallFailed(message, "skip", maybe_billed=True)
