"""What a call costs: before it is made, and after."""

import json
import math

from firsthand.models.model import Model
from firsthand.models.provider import provider_of
from firsthand.models.request import Request
from firsthand.workspace import Reply

# Tokens for a second of sound, and for a picture at the dearest default that a provider documents.
_AUDIO_SECOND = 32
_PICTURE = 1120
_VIDEO_FRAME = 280
# Compatible servers sample this many frames from a video, however short.
_SERVER_FRAMES = 32
_BATCH_RATE = 0.5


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
    full = _full_price(model, input_tokens, output_tokens, cached)
    return full * _BATCH_RATE if full and batch and model.batched else full


def _full_price(model: Model, input_tokens: int, output_tokens: int, cached: int) -> float | None:
    rates = model.settings
    if rates.input_price is not None and rates.output_price is not None:
        return (input_tokens * rates.input_price + output_tokens * rates.output_price) / 1e6
    if not model.hosted:
        return 0.0
    return provider_of(model).price(model, input_tokens, output_tokens, cached)


def price_of(model: Model, reply: Reply, *, batch: bool = False) -> float | None:
    """What a reply cost. It is also None if a server reported no usage."""
    if provider_of(model).hosted and not (reply.input_tokens or reply.output_tokens):
        return None
    return price(model, reply.input_tokens, reply.output_tokens, reply.cached_tokens, batch=batch)


def input_tokens(request: Request, *, at_most: bool = False) -> int:
    """Estimate the size of a request in tokens.

    Args:
        request: Its text, schema, pictures and sound all count.
        at_most: Give a size that it should not pass, in place of the likely one.
    """
    text = "".join(message.text for message in request.prompt.messages)
    text += json.dumps(request.json_schema) if request.schema else ""
    size = len(text.encode())
    tokens = (size if at_most else size / 4) + 8 * len(request.prompt.messages)
    if footage := request.footage:
        if request.sees == "video":
            pictures = max(footage.frames, footage.seconds) * _VIDEO_FRAME
        elif request.sees == "frames":
            pictures = footage.frames * _PICTURE * max(1, (footage.size / 1024) ** 2)
        else:
            pictures = _SERVER_FRAMES * _PICTURE
        sound = footage.seconds * _AUDIO_SECOND if request.hears else 0
        tokens += pictures * (1 if at_most else 0.4) + sound
    return math.ceil(tokens)
