"""One drafting step: ask a model, check what it wrote, try again, and keep what was dropped."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from firsthand.construct.blind_trials import Screen, Trial
from firsthand.models import (
    Caller,
    CallFailed,
    Footage,
    Model,
    Request,
    Stopped,
    ask,
    barred_sources,
    check_batchable,
)
from firsthand.models.request import Material
from firsthand.prompts import Prompts
from firsthand.schemas import Fault, Origin, digest, explain
from firsthand.workspace import Drop, Role, Workspace

S = TypeVar("S", bound=BaseModel)
T = TypeVar("T")


@dataclass(frozen=True)
class Step(Generic[S, T]):
    """A prompt with its values. `accept` turns a reply into the result, or names its fault.

    `about` lists the items, recordings or sources that `values` are drawn from, as in `Request`.
    """

    prompt: str
    role: Role
    subject: str
    schema: type[S]
    values: Mapping[str, object]
    accept: Callable[[S], T | Fault]
    footage: Footage | None = None
    about: Sequence[Material] | None = None


class Drafter:
    """`new_drops` counts drafts dropped for the first time, not those replayed from the cache."""

    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        recipe: str,
        roles: Iterable[Role] = ("writer", "watcher"),
    ) -> None:
        self.workspace, self.caller, self.settings = workspace, caller, workspace.settings
        self.writer = Model.for_role(self.settings, "writer")
        self.watcher = Model.for_role(self.settings, "watcher")
        self.listener = Model.for_role(self.settings, "listener")
        models = [Model.for_role(self.settings, role) for role in roles]
        if caller.batch:
            check_batchable(models)
        self.barred = barred_sources(workspace, models)
        self.screen = Screen(workspace, caller, self.writer, self.watcher)
        self._recipe = recipe
        self._prompts = Prompts.of(workspace)
        self.new_drops = 0
        self.drops: dict[str, str] = {}

    def matches(self, chosen: bool | None) -> bool:
        """Whether a recipe makes matched sets: as its options say, or else as the settings do."""
        return self.settings.construction.matched if chosen is None else chosen

    def request(self, step: Step[Any, Any], attempt: int = 0) -> Request:
        model = Model.for_role(self.settings, step.role)
        return Request(
            model=model,
            prompt=self._prompts.render(step.prompt, small=model.small, **step.values),
            schema=step.schema,
            footage=step.footage,
            seed=int(digest(self.settings.seed, step.subject, attempt, length=12), 16),
            limit=self.settings.calls.max_output_tokens,
            about=step.about,
        )

    async def draft(
        self, step: Step[S, T], audit: Callable[[T], Iterable[Trial]] | None = None
    ) -> tuple[T, Origin] | None:
        """The first draft that passes its checks and the blind trials that `audit` names for it,
        or None once the tries are used up. Each try is told what was wrong with the last."""
        feedback: tuple[str, str] | None = None
        for attempt in range(self.settings.construction.tries):
            request = self.request(step, attempt)
            if feedback and not request.model.small:  # a small model would only copy its mistake
                request = replace(request, prompt=request.prompt.followed_by(*feedback))
            try:
                reply, unusable = await ask(self.caller, request, step.schema)
            except (CallFailed, Stopped):
                return None  # the caller has kept the cause, and the next run tries again
            for key, text, fault in unusable:
                self.drop(key, step.prompt, step.subject, fault, text)
            if reply is None:
                if request.model.small and unusable[-1].fault.code != "refused":
                    continue
                return None
            result = _checked(step, reply, request)
            if audit and not isinstance(result, Fault):
                try:
                    result = await self.screen.fault(audit(result)) or result
                except (CallFailed, Stopped):
                    return None
            if not isinstance(result, Fault):
                return result, Origin(
                    recipe=self._recipe,
                    models=(request.model.public_name,),
                    prompts={request.prompt.name: request.prompt.hash},
                    seed=self.settings.seed,
                )
            text = reply.model_dump_json()
            self.drop(request.key, step.prompt, step.subject, result, text)
            feedback = text, f"That breaks a rule: {result.detail}. Write it again."
        return None

    def drop(self, key: str, step: str, subject: str, fault: Fault, draft: str) -> None:
        self.drops[key] = fault.code
        self.new_drops += self.workspace.items.drop(key, Drop(step, subject, *fault, draft))


def _checked(step: Step[S, T], reply: S, request: Request) -> T | Fault:
    examples = [text for role, text in request.prompt.messages[: request.prompt.task_turn]]
    for value in reply.model_dump().values():
        for line in value if isinstance(value, list) else [value]:
            long = isinstance(line, str) and len(line.split()) > 5 and not line.endswith("?")
            if long and any(f'"{line}"' in example for example in examples):
                return Fault("copied-example", "it repeats an example from the prompt")
    try:
        return step.accept(reply)
    except ValidationError as error:
        return Fault("malformed", explain(error))


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Run all of it to the end, so that an error in one part loses no paid reply in another."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
