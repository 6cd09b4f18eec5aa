"""Which kind of server speaks Chat Completions, and how each is told how much to think."""

import os
import re
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from firsthand.models.model import Model
from firsthand.schemas import FirsthandError
from firsthand.workspace.settings import ServerKind

_DOMAINS: dict[str, ServerKind] = {
    "openai.com": "openai",
    "azure.com": "openai",
    "openrouter.ai": "openrouter",
}
_IMAGE_LIMITS = {
    ".openai.com": 1500,
    ".openai.azure.com": 50,
    ".cognitiveservices.azure.com": 50,
    ".services.ai.azure.com": 50,
}
_OLLAMA_PORT = ":11434"
# Open models such as gpt-oss have like names, and are served by others.
_OPENAI_NAME = re.compile(r"gpt-(?!oss|j|neo)|chatgpt-|o[0-9](-|$)")
_EFFORT = {"off": "none", "on": "medium"}


def server_of(model: Model) -> ServerKind | None:
    """The kind that the settings name, or else that the address shows. None if neither tells."""
    if model.settings.server:
        return model.settings.server
    url = model.settings.base_url or os.environ.get("OPENAI_BASE_URL")
    return _server_at(url) if url else "openai"


@lru_cache  # asked several times for each call
def _server_at(url: str) -> ServerKind | None:
    address = urlsplit(url)
    for domain, server in _DOMAINS.items():
        if f".{address.hostname}".endswith(f".{domain}"):
            return server
    return "ollama" if address.netloc.endswith(_OLLAMA_PORT) else None


def has_openai_name(model: Model) -> bool:
    return bool(_OPENAI_NAME.match(model.id))


def image_limit(model: Model) -> int | None:
    """The most pictures in a request, where the address shows a service that states that."""
    url = model.settings.base_url or os.environ.get("OPENAI_BASE_URL") or "//api.openai.com"
    host = f".{urlsplit(url).hostname}"
    return next((most for domain, most in _IMAGE_LIMITS.items() if host.endswith(domain)), None)


def served_by_openai(model: Model) -> bool:
    """Whether requests end at OpenAI or Azure. Behind a proxy, only the model's name tells."""
    server = server_of(model)
    return server == "openai" if server else has_openai_name(model)


def thinking_fields(model: Model) -> dict[str, Any]:
    """The fields of a request that carry the model's `thinking` setting."""
    thinking, server = model.settings.thinking, server_of(model)
    if thinking is None:
        return {}
    if server == "openrouter":
        if isinstance(thinking, int):
            return {"reasoning": {"max_tokens": thinking}}
        return {"reasoning": {"effort": _EFFORT.get(thinking, thinking)}}
    if server in ("vllm", "llama.cpp"):
        template: dict[str, Any] = {"enable_thinking": thinking != "off"}
        fields: dict[str, Any] = {"chat_template_kwargs": template}
        if isinstance(thinking, int):
            budget = "thinking_token_budget" if server == "vllm" else "thinking_budget_tokens"
            fields[budget] = thinking
        elif thinking not in _EFFORT:
            fields["reasoning_effort"] = template["reasoning_effort"] = thinking
        return fields
    if isinstance(thinking, int):
        remedy = "" if server else ', or say which server it is, such as server = "vllm"'
        raise FirsthandError(
            f'[model."{model.name}"] has thinking = {thinking}, but only vLLM, llama.cpp and '
            f'OpenRouter take a number of tokens. Write a word such as "low"{remedy}.'
        )
    return {"reasoning_effort": _EFFORT.get(thinking, thinking)}
