"""What a call costs: before it is made, and after."""

import json
import math

from firsthand.models.model import Model
from firsthand.models.provider import TokenUsage, provider_of
from firsthand.models.request import CallFailed, Request
from firsthand.workspace import Reply

# Tokens for a second of sound, and for a picture at the dearest default that a provider documents.
_AUDIO_SECOND = 32
_PICTURE = 1120
_VIDEO_FRAME = 280
# Compatible servers sample this many frames from a video, however short.
_SERVER_FRAMES = 32
# Beyond these, what a server counts is too little to be true. English has about four letters.
_LETTERS_IN_A_TOKEN, _CHEAPEST_PICTURE = 6, 64
_BATCH_RATE = 0.5
# What OpenAI and Anthropic charge for a cache write, against a plain token.
_CACHE_WRITE_RATE = 1.25
# The shortest prompt that OpenAI caches.
_SHORTEST_CACHED = 1024


def price(
    model: Model, input_tokens: int, output_tokens: int, cached: int = 0, *, batch: bool = False
) -> float | None:
    """The cost of a call in US dollars, or None if the model's price is not known.

    Args:
        model: Its settings give the price, or else its provider does.
        input_tokens: The size of the request.
        output_tokens: The size of the reply, with any thinking.
        cached: How many of the input tokens the service had cached.
        batch: Whether the call goes to a batch service if the model has one, at half the price.
    """
    return _price_usage(model, TokenUsage(input_tokens, output_tokens, cached), batch)


def price_of(model: Model, reply: Reply, *, batch: bool = False) -> float | None:
    """What a reply cost. It is also None if a server reported no usage."""
    if provider_of(model).hosted and not (reply.input_tokens or reply.output_tokens):
        return None
    usage = TokenUsage(*(getattr(reply, name) for name in TokenUsage._fields))
    cost = _price_usage(model, usage, batch)
    return cost if cost is not None and 0 <= cost < math.inf else None  # a plug-in may give any


def lacks_a_count(reply: Reply) -> bool:
    """Whether the server left out the tokens read or written. A refusal may write none."""
    return not reply.input_tokens or not (reply.output_tokens or reply.finish == "refused")


def budget_charge(
    model: Model,
    result: Reply | CallFailed,
    worst: float,
    request: Request | None = None,
    *,
    batch: bool = False,
) -> float:
    """The dollars that a call takes from a budget, which does not take a server's word for them.

    Args:
        model: The model that was called.
        result: Its counts are raised to the fewest tokens that its text and its prompt come to.
        worst: The call's worst case, which is the least that it takes if a count is missing.
        request: The request, if it is still known.
        batch: It went to a batch service.
    """
    if isinstance(result, CallFailed):
        used = result.used and price_of(model, result.used, batch=batch)
        counted = batch and result.used and not lacks_a_count(result.used)
        return max(used or 0.0, worst if result.maybe_billed and not counted else 0.0)
    written = 0 if result.finish == "refused" else _fewest_tokens(result.text)
    read = _fewest_tokens(request.text) if request else 0
    if request and request.footage and request.sees == "frames":
        read += request.footage.frames * _CHEAPEST_PICTURE
    usage = TokenUsage(*(getattr(result, name) for name in TokenUsage._fields))._replace(
        input_tokens=max(result.input_tokens, read),
        output_tokens=max(result.output_tokens, written),
    )
    cost = _price_usage(model, usage, batch)
    return max(cost or 0.0, worst if cost is None or lacks_a_count(result) else 0.0)


def _fewest_tokens(text: str) -> int:
    """White space is left out, since one token may hold a long run of it."""
    return len("".join(text.split())) // _LETTERS_IN_A_TOKEN


def likely_price(request: Request, output_tokens: int, *, batch: bool = False) -> float | None:
    """A dry run's estimate for a call whose reply has `output_tokens`."""
    size, sound = input_tokens(request), _sound_tokens(request)
    written = request.model.capabilities.writes_cache and size >= _SHORTEST_CACHED
    usage = TokenUsage(size, output_tokens, 0, size - sound if written else 0, sound)
    return _price_usage(request.model, usage, batch)


def worst_price(request: Request, *, batch: bool = False) -> float | None:
    """The most that a call can cost, with or without a write to the service's cache."""
    size, sound = input_tokens(request, at_most=True), _sound_tokens(request)
    usages = (TokenUsage(size, request.limit, 0, written, sound) for written in (0, size - sound))
    costs = [_price_usage(request.model, usage, batch) for usage in usages]
    return None if None in costs else max(cost or 0.0 for cost in costs)


def _price_usage(model: Model, usage: TokenUsage, batch: bool) -> float | None:
    full = _full_price(model, usage)
    return full * _BATCH_RATE if full and batch and model.batched else full


def _full_price(model: Model, usage: TokenUsage) -> float | None:
    rates = model.settings
    if rates.input_price is None or rates.output_price is None:
        return provider_of(model).price_usage(model, usage) if model.hosted else 0.0
    sound = min(usage.audio_tokens, usage.input_tokens)
    written = min(usage.cache_write_tokens, usage.input_tokens - sound)
    total = (usage.input_tokens - sound - written) * rates.input_price
    total += usage.output_tokens * rates.output_price
    if sound:
        usual = rates.input_price * _listed_ratio(model, "audio_tokens", 1.0)
        total += sound * (usual if rates.audio_price is None else rates.audio_price)
    if written:
        usual = rates.input_price * _listed_ratio(model, "cache_write_tokens", _CACHE_WRITE_RATE)
        total += written * (usual if rates.cache_write_price is None else rates.cache_write_price)
    return total / 1e6


def _listed_ratio(model: Model, kind: str, unlisted: float) -> float:
    """How many plain tokens one of this `kind` costs, at the provider's own prices."""
    provider, sample = provider_of(model), TokenUsage(1000, 0)
    plain = provider.price_usage(model, sample)
    special = provider.price_usage(model, sample._replace(**{kind: 1000}))
    return special / plain if plain and special else unlisted


def _sound_tokens(request: Request) -> int:
    heard = request.footage.seconds if request.footage and request.hears else 0
    return math.floor(heard * _AUDIO_SECOND)


def input_tokens(request: Request, *, at_most: bool = False, own_rates: bool = True) -> int:
    """Estimate the size of a request in tokens.

    Args:
        request: Its text, schema, pictures and sound all count.
        at_most: Give a size that it should not pass, in place of the likely one.
        own_rates: Count pictures as the model's provider says, if it does.
    """
    text = "".join(message.text for message in request.prompt.messages)
    text += json.dumps(request.json_schema) if request.schema else ""
    size = len(text.encode())
    tokens = (size if at_most else size / 4) + 8 * len(request.prompt.messages)
    if footage := request.footage:
        can = request.model.capabilities
        count: float
        usual: float
        if request.sees == "video":
            count, usual = max(footage.frames, footage.seconds), _VIDEO_FRAME
            known = can.video_frame_tokens
        elif request.sees == "frames":
            count, usual = footage.frames, _PICTURE * max(1, (footage.size / 1024) ** 2)
            known = can.picture_tokens
        else:
            count, usual, known = _SERVER_FRAMES, _PICTURE, None
        if at_most:
            pictures = count * max(usual, known or 0)
        else:
            pictures = count * known if known and own_rates else count * usual * 0.4
        tokens += pictures + (footage.seconds * _AUDIO_SECOND if request.hears else 0)
    return math.ceil(tokens)
