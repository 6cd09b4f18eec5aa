"""Calls to Gemini's models: what Google's two services share, and the Gemini API's own part."""

import asyncio
import json
import re
import sqlite3
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import httpx2
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types
from google.genai.client import AsyncClient
from pydantic_core import to_json

from firsthand.models.hosted import api_key, http_failure, retry_after
from firsthand.models.ill_formed import (
    fields_of,
    objects_in,
    reading_reply,
    token_count,
    up_to_total,
)
from firsthand.models.model import Model
from firsthand.models.request import CallFailed, Footage, Request, json_schema
from firsthand.models.request_media import as_base64, in_decoder_thread, sound_file, timed_frames
from firsthand.providers.gemini.connection import GoogleConnections, gemini_api, sign_in_failure
from firsthand.providers.gemini.uploads import Uploads, storage_is_full
from firsthand.providers.http_client import HostedClient
from firsthand.schemas import digest
from firsthand.workspace import Reply, Workspace

GOOD_FOR = 3600  # a file that the service will delete sooner than this is uploaded again

_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
# Any other reason, such as OTHER or MALFORMED_RESPONSE, is a failure of the service.
_BLOCKED = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "ESCALATION", "MODEL_ARMOR"),
)
_MAKE_ROOM = (
    "This workspace has no more files there that it can delete. Wait for its batch jobs to end or "
    "for other uploads to expire, within 48 hours. Or use a lower --limit, or another project."
)


class _QuickFields:
    """The SDK asks `name in record` before it reads each field. Pydantic answers no, but only after
    going through all the fields, which came to a quarter of a call's CPU time."""

    def __contains__(self, name: object) -> bool:
        return False


class _Config(_QuickFields, types.GenerateContentConfig):
    pass


class _Content(_QuickFields, types.Content):
    pass


class GoogleClient(HostedClient):
    """The services differ in how they are signed in to, and in how they are given a clip."""

    service = "Gemini"

    def __init__(self, model: Model, workspace: Workspace) -> None:
        self._model, self._workspace, self._calls = model, workspace, workspace.settings.calls
        self._http = GoogleConnections()
        self.client = self._connect(self._calls.longest_timeout)
        self._no_contents = _Content(role="user")
        self._config = _Config(
            should_return_http_response=True,
            # Either would make further paid requests that the budget does not see.
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )

    @abstractmethod
    def _connect(self, timeout: float) -> AsyncClient:
        """Read the key, and make the SDK's client."""

    @abstractmethod
    async def _video(self, footage: Footage, good_for: float) -> dict[str, Any]:
        """The part of a message that holds or names a clip."""

    async def close(self) -> None:
        await self._http.aclose()

    async def prepare(self, request: Request) -> Callable[[], Awaitable[Reply]]:
        return partial(self._generate, await self.body(request), request.patience)

    async def _generate(self, body: dict[str, Any], patience: int) -> Reply:
        """The SDK addresses and signs an empty call, and our HTTP client gives it its body."""
        async with self.call_errors(patience=patience):
            with self._http.sending(to_json(body)):
                done = await self.client.models.generate_content(
                    model=self._model.id, contents=self._no_contents, config=self._config
                )
            sent = done.sdk_http_response
            return self.read_reply(fields_of(json.loads(sent.body) if sent and sent.body else None))

    async def body(self, request: Request, good_for: float = GOOD_FOR) -> dict[str, Any]:
        """The request as the REST API has it. Its uploads will last `good_for` seconds more."""
        system, contents, shown = [], [], request.shown
        for turn, (role, text) in enumerate(request.prompt.messages):
            if role == "system":
                system.append(text)
                continue
            parts = await self._parts(request, shown[turn], good_for) if turn in shown else []
            speaker = "model" if role == "assistant" else "user"
            contents.append({"role": speaker, "parts": [*parts, {"text": text}]})
        config: dict[str, Any] = {"maxOutputTokens": request.limit}
        if request.schema:
            config["responseMimeType"] = "application/json"
            config["responseJsonSchema"] = json_schema(request.schema)
        if self._model.settings.temperature is not None:
            config["temperature"] = self._model.settings.temperature
        if self._model.settings.thinking is not None:
            config["thinkingConfig"] = _thinking_config(self._model.settings.thinking)
        if request.footage and (resolution := request.model.settings.media_resolution):
            config["mediaResolution"] = f"MEDIA_RESOLUTION_{resolution.upper()}"
        body: dict[str, Any] = {"contents": contents, "generationConfig": config}
        if system:
            body["systemInstruction"] = {"parts": [{"text": "\n\n".join(system)}]}
        return body

    @asynccontextmanager
    async def call_errors(
        self, timeout: str | None = "timeout", patience: int = 1
    ) -> AsyncIterator[None]:
        """Turns the SDK's errors into `CallFailed`. `timeout` names a setting of `[calls]`."""
        seconds = patience * getattr(self._calls, timeout) if timeout else None
        with reading_reply(self.safe):
            try:
                async with asyncio.timeout(seconds):
                    yield
            except errors.APIError as error:
                raise self.failure(error) from None
            except GoogleAuthError as error:
                raise sign_in_failure(error) from None
            except (TimeoutError, httpx2.TimeoutException):
                within = f" within {seconds:g} s (calls.{timeout})" if timeout else ""
                raise CallFailed(f"no reply{within}", "retry", maybe_billed=True) from None
            except (httpx2.HTTPError, ValueError, KeyError) as error:  # the last two are the SDK's
                sent = not isinstance(error, httpx2.ConnectError)
                message = self.safe(f"no usable reply from {self.service}: {error}")
                raise CallFailed(message, "retry", maybe_billed=sent) from None

    def read_reply(self, response: dict[str, Any]) -> Reply:
        """From the REST API's JSON, as a batch job gives it too."""
        used, parts = _used(fields_of(response.get("usageMetadata"))), list[dict[str, Any]]()
        if candidates := objects_in(response.get("candidates")):
            reason = candidates[0].get("finishReason") or "STOP"
            blocked = _why_blocked(str(reason), used)
            parts = objects_in(fields_of(candidates[0].get("content")).get("parts"))
        elif reason := fields_of(response.get("promptFeedback")).get("blockReason"):
            # A bare OTHER would read as the failure that earlier versions stored in those words.
            blocked = "OTHER, in the prompt" if reason == "OTHER" else reason
        else:
            raise CallFailed("the reply holds no candidate", "retry", maybe_billed=True, used=used)
        text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
        text = self.safe(f"blocked: {blocked}" if blocked else text)
        finish = "refused" if blocked else "truncated" if reason in _CUT_OFF else "complete"
        return used.model_copy(update={"text": text, "finish": finish})

    def failure(self, error: errors.APIError) -> CallFailed:
        message, details = str(error.message or error.status), str(error.details)
        if "API_KEY_INVALID" in details:
            return CallFailed(self.safe(f"HTTP {error.code}: {message}"), "set-up", status=401)
        spent = error.code == 429 and bool(re.search(r"PerDay|limit: 0\b(?!\.\d)", details))
        asked = re.search(r"'retryDelay': '(\d+(?:\.\d+)?)s'", details)
        headers: Any = getattr(error.response, "headers", {})
        delay = float(asked[1]) if asked else retry_after(headers)
        return http_failure(error.code, self.safe(message), quota_spent=spent, delay=delay)

    def _as_video(self, footage: Footage) -> bool:
        return self._model.sees == "video" and not footage.stills

    async def _parts(self, request: Request, footage: Footage, good_for: float) -> list[Any]:
        if not self._as_video(footage):
            return await in_decoder_thread(_stills, request, footage)
        fps = min(24, max(1, footage.frames / footage.seconds))
        return [await self._video(footage, good_for) | {"videoMetadata": {"fps": fps}}]


class GeminiClient(GoogleClient):
    """The Gemini API, to which a clip is uploaded once for all the calls about it."""

    def __init__(self, model: Model, workspace: Workspace) -> None:
        super().__init__(model, workspace)
        account = digest(model.settings.base_url, model.settings.api_key_env)
        self.uploads = Uploads(self.client, workspace, self.safe, account)

    def _connect(self, timeout: float) -> AsyncClient:
        self._key = api_key(self._model, "GEMINI_API_KEY", "GOOGLE_API_KEY")
        return gemini_api(self._model, self._http, timeout, self._key)

    async def close(self) -> None:
        try:
            with suppress(sqlite3.Error):  # a later run tidies up, and this one has more to say
                await self.uploads.close()
        finally:
            await super().close()

    async def _video(self, footage: Footage, good_for: float) -> dict[str, Any]:
        async with self.call_errors(None):
            file = await self.uploads.clip(footage, good_for)
        return {"fileData": {"fileUri": file.uri, "mimeType": "video/mp4"}}

    def failure(self, error: errors.APIError) -> CallFailed:
        if storage_is_full(error):
            return CallFailed("the project's storage for files is full", "quota", remedy=_MAKE_ROOM)
        failure = super().failure(error)
        if error.code == 403 and "access the File" in str(error.message):
            self.uploads.forget()  # it was deleted from elsewhere, so it is uploaded again
            return CallFailed(str(failure), "retry", status=403)
        return failure


def _used(usage: dict[str, Any]) -> Reply:
    """A reply with no text, which holds the tokens that are billed."""
    prompt, answer, thoughts, total = (
        token_count(usage, f"{part}TokenCount")
        for part in ("prompt", "candidates", "thoughts", "total")
    )
    read, written = up_to_total(prompt, answer + thoughts, total)
    details = objects_in(usage.get("promptTokensDetails"))
    sound = (detail for detail in details if detail.get("modality") == "AUDIO")
    return Reply(
        text="",
        input_tokens=read,
        output_tokens=written,
        cached_tokens=token_count(usage, "cachedContentTokenCount"),
        audio_tokens=sum(token_count(detail, "tokenCount") for detail in sound),
    )


def _why_blocked(finish_reason: str, used: Reply) -> str | None:
    """The policy that stopped a reply, if one did. Raises `CallFailed` for what is no reply."""
    if finish_reason == "STOP" or finish_reason in _CUT_OFF:
        return None
    if finish_reason in _BLOCKED:
        return finish_reason
    if finish_reason == "PUP_LIMITED_DISABLED":
        cause = f"Google has limited this account under its Prohibited Use Policy ({finish_reason})"
        raise CallFailed(cause, "quota", remedy="Appeal to Google, or name another provider.")
    named = finish_reason if re.fullmatch(r"[A-Z_]{1,40}", finish_reason) else "an unknown reason"
    cause = f"the service broke off its reply ({named})"
    raise CallFailed(cause, "retry", maybe_billed=True, used=used)


def _thinking_config(thinking: str | int) -> dict[str, Any]:
    budget = {"off": 0, "on": -1}.get(thinking) if isinstance(thinking, str) else thinking
    if budget is None:
        return {"thinkingLevel": str(thinking).upper()}
    return {"thinkingBudget": budget}


def inline_part(data: bytes, kind: str) -> dict[str, Any]:
    return {"inlineData": {"data": as_base64(data), "mimeType": kind}}


def _stills(request: Request, footage: Footage) -> list[Any]:
    parts: list[Any] = []
    for label, jpeg in timed_frames(footage):
        parts += [{"text": label}, inline_part(jpeg, "image/jpeg")]
    if request.hears and footage.recording.info.has_audio:
        parts.append(inline_part(sound_file(footage), "audio/wav"))
    return parts
