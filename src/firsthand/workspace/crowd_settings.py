"""`[crowd]` in the settings."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from firsthand.schemas import Record


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"write a regular expression ({error})") from None
    return text


def _word(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", text, re.ASCII):
        raise ValueError("write up to 64 letters, digits, hyphens and underscores")
    return text


class CrowdSettings(Record):
    share: int = Field(default=30, ge=1)
    """The items that each worker votes on. Practice and checks come on top."""
    places: int = Field(default=100, ge=1)
    """The most workers who get an account, counting those who fail practice or walk away."""
    idle_minutes: float = Field(default=60, gt=0)
    """After this long with no answer, the rest of a worker's share goes back to the pool."""
    id_parameter: Annotated[str, AfterValidator(_word)] = "PROLIFIC_PID"
    """The parameter of the link that holds the worker's id."""
    id_pattern: Annotated[str, AfterValidator(_pattern)] = "[0-9a-f]{24}"
    """A regular expression that the whole id must match, in any letter case."""
    completion_code: Annotated[str, AfterValidator(_word)] | None = None
    """What a worker is shown at the end. Default: a random code, which `invite --crowd` prints."""
