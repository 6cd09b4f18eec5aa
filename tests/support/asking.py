"""Plain requests through a real caller."""

import asyncio

from pydantic import BaseModel

from firsthand.models import Caller, Model, Request, ask
from firsthand.prompts import Message, Prompt


class Echo(BaseModel):
    echo: str


def ask_all(workspace, texts=("hello",), budget=None, batch=None, batch_dir=None):
    """Gives the caller, and for each text its answer and unusable replies, or its exception."""
    caller = Caller(workspace, budget, batch=batch, batch_dir=batch_dir)
    model = Model.for_role(workspace.settings, "writer")
    limit = workspace.settings.calls.max_output_tokens

    async def work():
        prompts = [Prompt("echo", "hash", (Message("user", text),), 0) for text in texts]
        asks = [ask(caller, Request(model, p, Echo, None, 0, limit), Echo) for p in prompts]
        return await asyncio.gather(*asks, return_exceptions=True)

    return caller, caller.run(work())


def numbered(count):
    return [f"call {n}" for n in range(count)]
