"""The SDK's client for each of Google's two services: the Gemini API, and Vertex AI."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpx2
from google import genai
from google.auth.exceptions import GoogleAuthError, TransportError
from google.genai import types
from google.genai.client import AsyncClient

from firsthand.models.hosted import api_key, refuse_if_said_to_be_local
from firsthand.models.model import Model
from firsthand.models.request import CallFailed
from firsthand.providers.http_client import Connections

_SIGN_IN = (
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a "
    "service account's file."
)
_ADDRESS_VARIABLES = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL")  # the SDK's own
_BODY = ContextVar[bytes | None]("body", default=None)


class GoogleConnections(Connections):
    """Follows the redirect with which a download is answered.

    The client is our own because the SDK would otherwise use aiohttp itself, with its errors.
    """

    @contextmanager
    def sending(self, body: bytes) -> Iterator[None]:
        """The request that this task makes in the block has this body. The SDK takes none that is
        already JSON: it would copy and serialise every frame again."""
        token = _BODY.set(body)
        try:
            yield
        finally:
            _BODY.reset(token)

    def build_request(self, method: str, url: httpx2.URL | str, **options: Any) -> httpx2.Request:
        if body := _BODY.get():
            options["content"] = body
        return super().build_request(method, url, **options)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        options["follow_redirects"] = request.method == "GET"  # footage is never sent on
        return await super().send(request, **options)


def gemini_api(
    model: Model, http: httpx2.AsyncClient, timeout: float, key: str | None
) -> AsyncClient:
    """A client of the Gemini API. `timeout` is in seconds."""
    options = _options(model, http, timeout)
    options.api_version = "v1beta"
    return genai.Client(enterprise=False, api_key=key, http_options=options).aio


def vertex_key(model: Model, project: str | None) -> str | None:
    """The express key, or None if a project signs in with Google's default credentials."""
    if model.settings.api_key_env or not project:
        return api_key(model, "GOOGLE_API_KEY")
    return None


def vertex_ai(
    model: Model,
    http: httpx2.AsyncClient,
    timeout: float,
    key: str | None,
    project: str | None,
    location: str,
) -> AsyncClient:
    """A client of Vertex AI. With no `key`, it looks for credentials at its first call."""
    return genai.Client(
        enterprise=True,
        api_key=key,
        project=project,
        location=location if project else None,
        http_options=_options(model, http, timeout),
    ).aio


def _options(model: Model, http: httpx2.AsyncClient, timeout: float) -> types.HttpOptions:
    if not (model.settings.base_url or any(map(os.environ.get, _ADDRESS_VARIABLES))):
        refuse_if_said_to_be_local(model)
    return types.HttpOptions(
        base_url=model.settings.base_url,
        timeout=int(1000 * timeout),
        retry_options=types.HttpRetryOptions(attempts=1),
        httpx_async_client=http,
    )


def sign_in_failure(error: GoogleAuthError) -> CallFailed:
    """The library's own words are left out, as they may quote the credentials."""
    if isinstance(error, TransportError) or error.retryable:
        return CallFailed("cannot reach Google to sign in", "retry")
    return CallFailed("no Google credentials, or they have expired", "set-up", remedy=_SIGN_IN)
