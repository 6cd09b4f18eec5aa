"""One drafting step: ask a model, check what it wrote, try again, and keep what was dropped."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar, cast, get_args

from pydantic import BaseModel, ValidationError

from firsthand.construct.blind_trials import BlindTrial, NoEvidence, Screen
from firsthand.construct.call_log import CallLog, TracedOrigin
from firsthand.construct.footage_choice import FootageChoice
from firsthand.construct.meaning_checks import MeaningCheck, MeaningRuling
from firsthand.construct.overruling import first_fault
from firsthand.construct.window_screening import WindowScreen
from firsthand.construct.wording_checks import language_fault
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
from firsthand.models.declining import NOT_HERE, declinable
from firsthand.models.request import Material
from firsthand.models.structured_replies import values_in
from firsthand.prompts import Prompts
from firsthand.schemas import Fault, Origin, digest, explain
from firsthand.text.languages import ENGLISH, checked_language, checking_in
from firsthand.text.words import is_question, word_count
from firsthand.workspace import Drop, Role, Workspace

S = TypeVar("S", bound=BaseModel)
T = TypeVar("T")

_LONGEST_LABEL = 3  # words
MISSHAPEN = "wrong-schema", "truncated"
"""The reasons for dropping a reply that could not be read as its step's record."""


@dataclass(frozen=True)
class Step(Generic[S, T]):
    """One model call of a recipe, and how its reply becomes a result.

    Args:
        prompt: The prompt file's name. `"my_package/ask"` is `my_package/prompts/ask.jinja`.
        role: Which of the workspace's models is asked.
        subject: What the call is about, such as an item's id. It seeds the call, and names a
            dropped draft.
        schema: The fields of the reply.
        values: What the prompt file is given.
        accept: Turns a reply into the result, or returns the `Fault` to tell the model of.
        footage: A span of video to show.
        about: The items, recordings or names of sources that `values` are drawn from, or `()`. A
            hosted model is not sent what comes from a `local_only` source.
        stand_in: Gives the result in a dry run, from a made-up sentence, in place of `accept`.
            Without it, `accept` is given a made-up reply and must take that.
        small_schema: The fields to ask a small model for, if they differ.
        meaning: Gives what the judge must check in a result that `accept` has passed, as one
            check or several. It is used only if `Drafter.judges`.
        in_english: Whether the reply is notes for code or for a later step, and so is in English
            whatever `construct.language` says.
        may_decline: Whether a large model may reply "not here", with a reason. That ends the step.
    """

    prompt: str
    role: Role
    subject: str
    schema: type[S]
    values: Mapping[str, object]
    accept: Callable[[S], T | Fault]
    footage: Footage | None = None
    about: Sequence[Material] | None = None
    stand_in: Callable[[str], T] | None = field(default=None, kw_only=True)
    small_schema: type[S] | None = field(default=None, kw_only=True)
    meaning: Callable[[T], MeaningCheck | list[MeaningCheck]] | None = field(
        default=None, kw_only=True
    )
    in_english: bool = field(default=False, kw_only=True)
    may_decline: bool = field(default=True, kw_only=True)

    def schema_for(self, model: Model) -> type[S]:
        """The fields that `model` is asked for."""
        return model.can.schema(self.schema, self.small_schema)


class Drafter:
    """Drafts the steps of one run.

    Attributes:
        writer: The model of that role. So are `watcher` and `listener`.
        barred: The sources that the recipe's models may not be shown.
        choice: The videos and the span that the run is confined to.
        window_screen: Says which windows are too dark, blurred, still or repeated to show.
        judges: Whether the judge checks what drafts mean. That takes a large writer, a large judge
            that may be shown all that the writer is, and `construct.screen`.
        language: That of the items.
        checks_not_run: The checks that could not read it.
        phrases: The recipe's fixed phrases in that language, by their English.
        dry: Whether this is a dry run.
        in_trial: Whether this is a prompt trial, which should buy nothing but replies.
        drops: The reason for each draft that this run has dropped, by its key.
        new_drops: How many of those were dropped for the first time, not replayed from the cache.
            A step that was declined is not counted.
        new_declines: How many steps were declined for the first time.
        calls: Records what is sent, for `show --prompts`.
        run_start: The run's `RunStart` as JSON, if `rescue` can replay it.
    """

    dry = in_trial = False

    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        recipe: str,
        roles: Iterable[Role] = ("writer", "watcher"),
    ) -> None:
        self.workspace, self.caller, self.settings = workspace, caller, workspace.settings
        self._models = {role: Model.for_role(self.settings, role) for role in get_args(Role)}
        self.writer, self.watcher = self._models["writer"], self._models["watcher"]
        self.listener, judge = self._models["listener"], self._models["judge"]
        models = [self._models[role] for role in roles]
        if caller.batch and not caller.batch_dir:
            check_batchable(models)
        self.barred = barred_sources(workspace, models)
        self.judges = (
            self.settings.construction.screen
            and self.writer.can.revise
            and judge.can.judge
            and (not models or barred_sources(workspace, [judge]) <= self.barred)
        )
        self.screen = Screen(workspace, caller, self.writer, self.watcher)
        self.choice, self.window_screen = FootageChoice(), WindowScreen(workspace, caller)
        self.recipe = recipe
        self.prompts = Prompts.of(workspace)
        self.language = self.settings.language
        self.checks_not_run: set[str] = set()
        self.phrases: dict[str, str] = {}
        self.new_drops = self.new_declines = 0
        self.drops: dict[str, str] = {}
        self._declined: set[tuple[str, str]] = set()
        self.calls = CallLog(workspace)
        self.run_start: str | None = None
        if not self.dry:
            caller.on_request = self.calls.add

    def matches(self, chosen: bool | None) -> bool:
        """Whether a recipe makes matched sets: as its options say, or else as the settings do."""
        return self.settings.construction.matched if chosen is None else chosen

    def request(self, step: Step[Any, Any], attempt: int = 0) -> Request:
        model = self._models[step.role]
        values = {"language": self.language.name, **model.can.prompt_values, **step.values}
        prompt = self.prompts.render(step.prompt, **values)
        if not (checked_language().is_english or step.in_english):
            prompt = prompt.ending_with(self.prompts.render("language", **values))
        return Request(
            model=model,
            prompt=prompt,
            schema=step.schema_for(model),
            footage=step.footage,
            seed=int(digest(self.settings.seed, step.subject, attempt, length=12), 16),
            limit=self.settings.calls.max_output_tokens,
            about=step.about,
        )

    def _with_leave_to_decline(self, step: Step[Any, Any], request: Request) -> Request:
        """A request that was paid for without that leave stays as it is, so its reply is used."""
        own = step.schema_for(request.model)
        offered = step.may_decline and request.model.can.decline and declinable(own) is not own
        if not offered or self.caller.stored(request):
            return request
        first, *rest = request.prompt.messages
        messages = first._replace(text=f"{first.text}\n\n{self._leave_to_decline}"), *rest
        prompt = request.prompt._replace(messages=messages)
        return replace(request, prompt=prompt, schema=declinable(own))

    @cached_property
    def _leave_to_decline(self) -> str:
        return self.prompts.render("not_here").messages[-1].text

    def is_paid_for(self, step: Step[Any, Any]) -> bool:
        """Whether the reply to the step's first try is in the cache."""
        return bool(self.caller.stored(self._with_leave_to_decline(step, self.request(step))))

    def declined(self, step: Step[Any, Any]) -> bool:
        """Whether `draft` gave None because the model said "not here"."""
        return (step.prompt, step.subject) in self._declined

    async def draft(
        self, step: Step[S, T], audit: Callable[[T], Iterable[BlindTrial]] | None = None
    ) -> tuple[T, Origin] | None:
        """The first draft that passes its checks and the blind trials that `audit` names for it,
        with the origin to give its item. Each try is told what was wrong with the last.

        Returns None if the model declines, once the tries are used up, or if a call brings no
        reply or no evidence.
        """
        with self.calls.step(step.prompt, step.subject) as calls:
            if not (passed := await self._tries(step, audit)):
                return None
        result, request = passed
        return result, TracedOrigin(
            recipe=self.recipe,
            models=(request.model.public_name,),
            prompts={request.prompt.name: request.prompt.hash},
            seed=self.settings.seed,
            calls=tuple(calls),
        )

    async def _tries(
        self, step: Step[S, T], audit: Callable[[T], Iterable[BlindTrial]] | None
    ) -> tuple[T, Request] | None:
        feedback: tuple[str, str] | None = None
        for attempt in range(self.settings.construction.tries):
            request = self.request(step, attempt)
            if feedback and request.model.can.revise:
                request = replace(request, prompt=request.prompt.followed_by(*feedback))
            request = self._with_leave_to_decline(step, request)
            try:
                result, text = await self._try(step, request)
                if step.meaning and not isinstance(result, Fault):
                    checks = step.meaning(result)
                    faults = await together(
                        self.meaning_fault(step.subject, check, step.about)
                        for check in (checks if isinstance(checks, list) else [checks])
                    )
                    result = next(filter(None, faults), result)
                if audit and not isinstance(result, Fault):
                    result = await self.screen.fault(audit(result)) or result
            except NoEvidence as untried:
                # Under a key of its own, since a later run may try the same draft and fail it.
                key = digest(request.key, untried.fault.code)
                return self._failed(key, step, request, untried.fault, text or "")
            except (CallFailed, Stopped):
                return None  # the caller has kept the cause, and the next run tries again
            if not isinstance(result, Fault):
                return result, request
            if text is not None:
                if rescued := self._failed(request.key, step, request, result, text):
                    return rescued
                feedback = text, f"That breaks a rule: {result.detail}. Write it again."
            elif request.model.can.revise or result.code == "refused":
                break  # `ask` has already asked for a correction
        return None

    def _failed(
        self, key: str, step: Step[S, T], request: Request, fault: Fault, draft: str
    ) -> tuple[T, Request] | None:
        """Drop a try. Only `rescue` has it give a result all the same."""
        self.refuses(key, step.prompt, step.subject, fault, draft)
        return None

    async def meaning_fault(
        self, subject: str, check: MeaningCheck, about: Sequence[Material] | None
    ) -> Fault | None:
        """What the judge finds wrong, if it `judges`. `subject` and `about` are as in a `Step`.

        Raises `CallFailed` or `Stopped` if no ruling comes, as such a draft has not passed.
        """
        if not self.judges:
            return None
        step: Step[MeaningRuling, MeaningRuling] = Step(
            "meaning_check",
            "watcher" if check.footage else "judge",
            subject,
            MeaningRuling,
            {"rules": list(check.rules.values()), "draft": check.draft},
            lambda ruling: ruling,
            check.footage,
            about=about,
            in_english=True,
        )
        ruling, _ = await self._try(step, self.request(step))
        if isinstance(ruling, Fault):
            raise NoEvidence(ruling.code)
        return check.fault(ruling)

    async def _try(self, step: Step[S, T], request: Request) -> tuple[T | Fault, str | None]:
        """The result or its fault, and the text of the reply, or None if none fit the schema."""
        schema = cast(type[S], request.schema)
        reply, unusable = await ask(self.caller, request, schema)
        for key, text, fault in unusable:
            misshapen = fault.code in MISSHAPEN and step.schema is not MeaningRuling
            record = self.refuses if misshapen else self.drop
            record(key, step.prompt, step.subject, fault, text)
        if reply is None:
            return unusable[-1].fault, None
        return checked(step, reply, request), reply.model_dump_json()

    def refuses(self, key: str, step: str, subject: str, fault: Fault, draft: str) -> bool:
        """Like `drop`, for a check that `rescue` may overrule. If it has, this gives False, and the
        recipe should go on as if the draft had passed."""
        with self.workspace.db.transaction():
            self.drop(key, step, subject, fault, draft)
            if self.run_start and (stored := self.workspace.items.drop_with_key(key)):
                self.workspace.calls.put_run(stored.id, self.run_start)
        return True

    def drop(self, key: str, step: str, subject: str, fault: Fault, draft: str) -> None:
        """Record a draft that is not used, for `show --dropped`. `key` keeps it from recurring."""
        self.drops[key] = fault.code
        with self.workspace.db.transaction():
            is_new = self.workspace.items.drop(key, Drop(step, subject, *fault, draft))
            if stored := self.workspace.items.drop_with_key(key):
                self.calls.link(stored.id, self.calls.of_step(step, subject))
        if fault.code == NOT_HERE:
            self._declined.add((step, subject))
            self.new_declines += is_new
        else:
            self.new_drops += is_new


def checked(step: Step[S, T], reply: S, request: Request) -> T | Fault:
    """The step's result, if the reply passes the checks in code."""
    language = None if step.in_english else language_fault(_sentences(reply))
    if fault := first_fault([_copied_example(reply, request), language]):
        return fault
    try:
        with checking_in(ENGLISH) if step.in_english else nullcontext():
            return step.accept(reply)
    except ValidationError as error:
        return Fault("malformed", explain(error))


def _copied_example(reply: BaseModel, request: Request) -> Fault | None:
    examples = [text for role, text in request.prompt.messages[: request.prompt.task_turn]]
    for value in reply.model_dump().values():
        for line in value if isinstance(value, list) else [value]:
            long = isinstance(line, str) and word_count(line) > 5 and not is_question(line)
            if long and any(f'"{line}"' in example for example in examples):
                return Fault("copied-example", "it repeats an example from the prompt")
    return None


def _sentences(reply: BaseModel) -> Iterator[str]:
    """The texts in a reply that are too long to be labels, which stay in English."""
    for value in values_in(reply.model_dump()):
        if isinstance(value, str) and len(value.split()) > _LONGEST_LABEL:
            yield value


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Run all of it to the end, so that an error in one part loses no paid reply in another.

    Args:
        work: Awaitables, such as calls of `Drafter.draft`. Their results come in the same order.
    """
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
