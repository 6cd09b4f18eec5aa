"""Keeps track of which calls led to which items, in any recipe.

`Drafter.draft` returns an origin that knows its calls, and `Origin.then` passes them on. So an item
that a recipe gives its origin is linked to its prompts with no more ado.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from pydantic import Field

from firsthand.models import Request
from firsthand.schemas import Item, Origin
from firsthand.workspace import Workspace
from firsthand.workspace.calls import SentCall


class TracedOrigin(Origin):
    """An origin with the keys of its calls, which are neither stored in the item nor compared."""

    calls: tuple[str, ...] = Field(default=(), exclude=True, repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Origin) and self.model_dump() == other.model_dump()

    def then(self, later: Origin) -> Origin:
        calls = tuple(dict.fromkeys(self.calls + calls_in(later)))
        return TracedOrigin(**super().then(later).model_dump(), calls=calls)


def calls_in(origin: Origin) -> tuple[str, ...]:
    return origin.calls if isinstance(origin, TracedOrigin) else ()


def untraced(origin: Origin) -> Origin:
    return Origin(**origin.model_dump()) if isinstance(origin, TracedOrigin) else origin


class _OpenStep(NamedTuple):
    prompt: str
    subject: str
    calls: list[str]


_open_step: ContextVar[_OpenStep | None] = ContextVar("open_step", default=None)


class CallLog:
    """The calls of one run. They wait in memory, and are written with the next item or drop, so
    that they cost no sync of their own. A rerun records any that a kill has lost."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._unwritten: dict[str, SentCall] = {}
        self._of_steps: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )

    @contextmanager
    def step(self, prompt: str, subject: str) -> Iterator[list[str]]:
        """Gives the keys of the block's calls as they are made: its tries, and their checks."""
        token = _open_step.set(step := _OpenStep(prompt, subject, []))
        try:
            yield step.calls
        finally:
            _open_step.reset(token)

    def add(self, request: Request) -> None:
        about = next((part.id for part in request.about or () if isinstance(part, Item)), "")
        step = _open_step.get() or _OpenStep(request.prompt.name, about, [])
        step.calls.append(request.key)
        self._of_steps[step.subject][step.prompt].append(request.key)
        self._unwritten[request.key] = SentCall(
            request.key,
            request.prompt.name,
            step.subject,
            request.model.public_name,
            request.prompt.messages,
            request.footage.clip if request.footage else None,
        )

    def of_step(self, prompt: str, subject: str) -> list[str]:
        """The calls of a step so far, or if it made none, all those about its subject."""
        steps: Mapping[str, list[str]] = self._of_steps.get(subject, {})
        return steps.get(prompt) or [key for calls in steps.values() for key in calls]

    def of_item(self, item: Item) -> list[str]:
        """Those in its origin, and the checks that were made of it."""
        checks = self._of_steps.get(item.id, {}).values()
        return [*calls_in(item.origin), *(key for calls in checks for key in calls)]

    def link(self, made: str, keys: Iterable[str]) -> None:
        """Note that these calls led to an item or a drop. Call it within a transaction."""
        self.write()
        self._workspace.calls.link(made, keys)

    def write(self) -> None:
        if self._unwritten:
            with self._workspace.db.transaction():
                self._workspace.calls.put(*self._unwritten.values())
            self._unwritten.clear()
