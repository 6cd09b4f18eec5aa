"""The provider `example`: a baseline that needs no network, key or weights.

`example:overlap` picks the option that shares the most words with the rest of the prompt, and with
the name of the main colour in the pictures. A benchmark on which it does well has a shortcut.
"""

import io
import json
import re
from typing import Any

from PIL import Image

from firsthand.extend import CallFailed, Provider, Reply, Request, read_pictures

OPTION = re.compile(r"^([A-Z])\. (.+)$", re.MULTILINE)
COLOURS = ("red", "green", "blue")


class OverlapProvider(Provider):
    hosted = False  # nothing leaves this machine, so it is free and may see local_only sources
    default_models = ("overlap", "overlap")

    async def send(self, request: Request) -> Reply:
        if request.model.id != "overlap":
            raise CallFailed("the only model is example:overlap", "set-up")
        colours = [main_colour(jpeg) for _, jpeg in await read_pictures(request)]
        seen = "I see nothing."
        if colours:
            seen = f"It is mostly {max(COLOURS, key=colours.count)}."
        task = request.prompt.messages[request.prompt.task_turn].text
        letters = ranked_letters(task, seen)

        if request.json_schema:
            text = json.dumps(filled(request.json_schema, seen))
        elif letters and "order" in task.rpartition("\n\n")[2]:  # the closing instruction
            text = ", ".join(letters)
        else:
            text = letters[0] if letters else seen
        return Reply(
            text=text, input_tokens=len(request.text.split()), output_tokens=len(text.split())
        )


def main_colour(jpeg: bytes) -> str:
    average = Image.open(io.BytesIO(jpeg)).convert("RGB").resize((1, 1)).tobytes()
    return COLOURS[average.index(max(average))]


def ranked_letters(task: str, seen: str) -> list[str]:
    """The options' letters, with the one that shares the most words first."""
    known = words(OPTION.sub("", task)) | words(seen)
    shared = {letter: len(words(text) & known) for letter, text in OPTION.findall(task)}
    return sorted(shared, key=lambda letter: -shared[letter])


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.casefold()))


def filled(schema: dict[str, Any], text: str) -> Any:
    """The simplest value that fits a JSON schema, with `text` for every string."""
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return filled(schema["anyOf"][0], text)
    if "properties" in schema:
        return {name: filled(part, text) for name, part in schema["properties"].items()}
    if "items" in schema:
        count = min(schema.get("minItems", 1), schema.get("maxItems", 1000))
        return [filled(schema["items"], text)] * count
    if schema.get("type") in ("integer", "number"):
        return schema.get("minimum", 0)
    return {"boolean": False, "null": None}.get(schema.get("type", ""), text)


PROVIDER = OverlapProvider()
