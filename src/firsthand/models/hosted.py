"""Helpers for hosted providers: keys, the meaning of an HTTP error, and listed prices."""

import operator
import os
import time
from collections.abc import Mapping
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import cache

from firsthand.models.model import Model
from firsthand.models.request import CallFailed
from firsthand.schemas import FirsthandError

_SHORT_PROMPT = 30_000  # tokens, in three equal parts


def api_key(model: Model, *usual: str, optional: bool = False) -> str | None:
    """Read a model's key from the environment, or raise `FirsthandError` with what to set.

    Args:
        model: Its setting `api_key_env` names the variable, if it is set.
        usual: The variables to try otherwise.
        optional: Return None if there is no key.
    """
    names = (model.settings.api_key_env,) if model.settings.api_key_env else usual
    key = next((os.environ[name].strip() for name in names if os.environ.get(name)), None)
    if not key and names and not optional:
        raise FirsthandError(f"{model.name} needs an API key. Set {names[0]} in the environment.")
    if key and not (key.isascii() and key.isprintable()):
        raise FirsthandError(f"{names[0]} holds characters that no key has. Copy it again.")
    return key


def key_for_address(model: Model, usual: str, address_variable: str) -> str | None:
    """As `api_key`, but the key in `usual` goes to a `base_url` only if `api_key_env` names it.

    If the SDK's own `address_variable` is set, the server may need no key.
    """
    if model.settings.base_url:
        return api_key(model)
    if address_variable not in os.environ:
        refuse_if_said_to_be_local(model)
    return api_key(model, usual, optional=address_variable in os.environ)


def refuse_if_said_to_be_local(model: Model) -> None:
    """For a model that is about to be called at its maker's address. It would otherwise escape
    the budget, and be sent `local_only` sources."""
    if model.settings.on_this_machine:
        raise FirsthandError(
            f"{model.name} is marked on_this_machine, but has no address, so its calls would go "
            f'to the hosted service. Set base_url under [model."{model.name}"].'
        )


def redact(text: str, key: str | None) -> str:
    """Servers may quote the key back. Placeholders such as "none" are too short to be secret."""
    return text.replace(key, "[key]") if key and len(key) >= 8 else text


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that a server asks for, in seconds."""
    try:
        if "retry-after-ms" in headers:
            return max(0.0, float(headers["retry-after-ms"]) / 1000)
        value = headers.get("retry-after", "")
        if value.replace(".", "", 1).isdigit():
            return float(value)
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def http_failure(
    status: int, message: str, *, quota_spent: bool = False, delay: float | None = None
) -> CallFailed:
    """The `CallFailed` to raise for an HTTP error, which says whether to retry, skip or stop.

    Args:
        status: The HTTP status.
        message: What the server said. Take any key out of it first.
        quota_spent: The server says that the account has no credit or quota left.
        delay: The seconds that the server asks to wait.
    """
    text = f"HTTP {status}: {' '.join(message.split())[:400]}"
    if quota_spent or status == 402:
        return CallFailed(text, "quota", status=status)
    if status in (401, 403, 404):
        return CallFailed(text, "set-up", status=status)
    transient = status in (408, 409, 429) or status >= 500
    return CallFailed(text, "retry" if transient else "skip", delay, status=status)


def listed_price(
    vendor: str,
    model: Model,
    input_tokens: int,
    output_tokens: int,
    cached_tokens: int,
    cache_write_tokens: int = 0,
    audio_tokens: int = 0,
) -> float | None:
    """The US dollars that `genai-prices` gives, or None.

    Args:
        vendor: Its id for the service, such as `google`.
        model: The model.
        input_tokens: The whole prompt.
        output_tokens: The reply, with any thinking.
        cached_tokens: Those of the prompt that were read from the service's cache.
        cache_write_tokens: Those that were written to it.
        audio_tokens: Those that were sound.
    """
    read, audio = min(cached_tokens, input_tokens), min(audio_tokens, input_tokens)
    written = min(cache_write_tokens, input_tokens - read)
    if not audio and input_tokens <= _SHORT_PROMPT and (rates := _flat_rates(vendor, model.id)):
        counts = input_tokens - read - written, output_tokens, read, written
        return float(sum(map(operator.mul, rates, counts)))
    dollars = _calculated(vendor, model.id, input_tokens, output_tokens, read, written, audio)
    return None if dollars is None else float(dollars)


@cache
def _flat_rates(vendor: str, name: str) -> list[Decimal] | None:
    """The prices of a plain, an output, a cached and a cache-written token in a short call.

    Working out each call's price afresh takes a sixth of its CPU time. None if the model has no
    price, or a fee or a tier that these rates would miss.
    """
    one_of_each = (1, 0, 0, 0), (0, 1, 0, 0), (1, 0, 1, 0), (1, 0, 0, 1)
    prices = (_calculated(vendor, name, *tokens) for tokens in one_of_each)
    rates = [price for price in prices if price is not None]
    part = _SHORT_PROMPT // 3
    longest = _calculated(vendor, name, _SHORT_PROMPT, part, part, part)
    return rates if rates and longest == part * sum(rates) else None


def _calculated(
    vendor: str, name: str, prompt: int, output: int, read: int, written: int, audio: int = 0
) -> Decimal | None:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=prompt,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        input_audio_tokens=audio,
        # How much of the sound was cached is not known, so it is the least that can be.
        cache_audio_read_tokens=max(0, read + audio - prompt),
    )
    try:
        return calc_price(usage, name, provider_id=vendor).total_price
    except LookupError:
        return None
