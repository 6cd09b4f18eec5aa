"""`check_provider`: the contract of a provider."""

import inspect
import math
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import av
import numpy as np
from pydantic import BaseModel

from firsthand.media import probe
from firsthand.models import Caller, CallFailed, Footage, Model, Request, Stopped, ask, price
from firsthand.models.batch.service import BatchService
from firsthand.models.provider import Provider, provider_of
from firsthand.prompts import Message, Prompt
from firsthand.schemas import FirsthandError, Recording
from firsthand.workspace import init


class _Colour(BaseModel):
    colour: Literal["red", "green", "blue"]


def check_provider(
    name: str, model: str | None = None, settings: Mapping[str, object] | None = None
) -> None:
    """Check that an installed provider describes its model, and answers through the caller.

    It makes three or four real calls, which a hosted provider bills: for free text, for a record
    that must fit a schema, and about a second of footage if the model sees.

    Args:
        name: The provider's entry point, such as "example".
        model: The model to ask, without the provider's name. Default: its default watcher.
        settings: The model's table in `firsthand.toml`, such as `{"base_url": "..."}`.

    Raises:
        AssertionError: It does not. The message says what is wrong.
    """
    try:
        with TemporaryDirectory() as folder, init(folder, provider=name, model=model) as workspace:
            if settings:
                workspace.set("model", workspace.settings.models.watcher, value=dict(settings))
            workspace.set("calls", "retries", value=1)
            chosen = Model.for_role(workspace.settings, "watcher")
            _check_description(chosen)
            caller = Caller(workspace)
            caller.run(_check_calls(caller, chosen, Path(folder)))
    except (FirsthandError, CallFailed, Stopped) as error:
        raise AssertionError(f"Provider {name!r}: {error}") from error


def _expect(holds: object, model: Model, problem: str) -> None:
    if not holds:
        raise AssertionError(f"Provider {model.provider!r}: {problem}")


def _check_description(model: Model) -> None:
    provider = provider_of(model)
    _expect(isinstance(provider, Provider), model, "it must subclass firsthand.extend.Provider.")
    _expect(isinstance(provider.hosted, bool), model, "`hosted` must be True or False.")
    _expect(inspect.iscoroutinefunction(provider.send), model, "`send` must be an `async def`.")
    _expect(
        model.capabilities.sees in ("frames", "video", "video_url", "input_video", None),
        model,
        'Capabilities.sees must be "frames", "video" or None.',
    )
    small, large = price(model, 1000, 100), price(model, 2000, 200)
    if small is not None or large is not None:
        _expect(
            small is not None and large is not None and 0 <= small <= large < math.inf,
            model,
            "`price` must give US dollars that do not fall as a call grows, or always None.",
        )


async def _check_calls(caller: Caller, model: Model, folder: Path) -> None:
    def request(text: str, schema: type[BaseModel] | None, footage: Footage | None) -> Request:
        prompt = Prompt("contract", "", (Message("user", text),), 0)
        return Request(model, prompt, schema, footage, seed=0, limit=1024, about=())

    if model.capabilities.batch_service:
        _expect(
            isinstance(caller.provider(model), BatchService),
            model,
            "Capabilities.batch_service is set, but its client is not a BatchService.",
        )

    reply = await caller.reply(request("Name one colour.", None, None))
    _expect(reply.text.strip(), model, "its reply to a plain question has no text.")
    if model.hosted and price(model, 1000, 100):
        _expect(
            reply.input_tokens > 0 and reply.output_tokens > 0,
            model,
            "it has a price, so a Reply must give input_tokens and output_tokens.",
        )

    asked = request("What colour is grass? Reply in JSON.", _Colour, None)
    record, unusable = await ask(caller, asked, _Colour)
    _expect(
        record,
        model,
        "when `request.json_schema` is given, the text must be JSON that fits it. It was "
        f"{[one.text[:200] for one in unusable]}.",
    )

    if model.capabilities.sees:
        reply = await caller.reply(request("What colour is this?", None, _red_clip(folder)))
        _expect(reply.text.strip(), model, "its reply about footage has no text.")


def _red_clip(folder: Path) -> Footage:
    path, pixels = folder / "red.mp4", np.full((64, 64, 3), (255, 0, 0), dtype=np.uint8)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("h264", rate=10)
        stream.width = stream.height = 64
        for _ in range(10):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())
    recording = Recording(id="red", name=path.name, path=str(path), source="", info=probe(path))
    return Footage(recording, path, start=0, end=1, frames=1, size=64)
