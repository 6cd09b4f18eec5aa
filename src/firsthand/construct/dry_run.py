"""`construct --dry-run`: the real run, on a scratch copy of the store, with the calls counted.

Cached replies are used and checked as usual. Any other call is counted and answered by a stand-in,
which passes every check.
"""

import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from firsthand.construct.blind_trials import BlindTrial, Screen
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.dry_run_replies import filled_in, made_up
from firsthand.construct.footage_choice import chosen_footage
from firsthand.construct.item_costs import ItemCost, per_item
from firsthand.construct.recipe import Recipe
from firsthand.construct.registry import chosen_recipe
from firsthand.construct.scheduler import RecipeRun
from firsthand.construct.trial_runner import checked_sample
from firsthand.construct.trial_samples import holding_only
from firsthand.construct.trial_scheduler import TRIAL_ITEMS, TrialRun
from firsthand.evaluate import ItemPrompter
from firsthand.models import Caller, Model, Request, input_tokens
from firsthand.models.batch.rounds import Rounds
from firsthand.models.cost import likely_price
from firsthand.models.request import json_schema
from firsthand.schemas import Fault, Progress, explain, quiet
from firsthand.verify import OutOfDate, out_of_date
from firsthand.workspace import Reply, Role, Spending, Workspace

S = TypeVar("S", bound=BaseModel)
T = TypeVar("T")

# A reply is about 150 tokens, and a model that thinks is billed for that as well.
_REPLY, _REPLY_WITH_THINKING = 150, 800
_ASSUMES = (
    "every draft passes at its first try, no step is declined, and a reply has "
    f"{_REPLY} tokens, or {_REPLY_WITH_THINKING} from a model that thinks"
)


@dataclass(frozen=True)
class Preview:
    """Figures for a run in which no draft is dropped.

    Args:
        items: How many items it would add.
        calls: How many model calls it would make. Cached replies are not counted.
        trial_calls: Those of the `calls` that screen drafts.
        input_tokens: About how many tokens it would send.
        output_tokens: About how many it would be billed for in return.
        cost: In US dollars, generated videos included, or None if a price is unknown.
        model: The model of the first call.
        footage: What the first call would show.
        prompt: The messages of the first call.
        notes: For the user to read.
        per_item: The calls, tokens and cost for each of the `items`, or None if there is none.
        cached: How many cached replies it would use. They are in none of the other figures.
        assumes: What the figures take for granted.
        out_of_date: The items that would still be out of date afterwards.
        skipped: What it would leave out before any drafting, by reason.
    """

    items: int
    calls: int
    trial_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    model: str | None
    footage: str | None
    prompt: list[dict[str, str]]
    notes: list[str]
    per_item: ItemCost | None = None
    cached: int = 0
    assumes: str = ""
    out_of_date: list[OutOfDate] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)


class CountingCaller(Caller):
    """Serves cached replies, and counts any other call in place of making it.

    `requests` are the calls by their keys, and `purchases` the prices of what was bought.
    """

    def __init__(
        self, workspace: Workspace, batch: bool, batch_dir: Path | str | None = None
    ) -> None:
        super().__init__(workspace, batch="dry run" if batch else None, batch_dir=batch_dir)
        self.rounds = Rounds(self, workspace, self.wait_until_idle)  # a folder is left as it is
        self.requests: dict[str, Request] = {}
        self.purchases: dict[str, float | None] = {}

    def is_new(self, request: Request) -> bool:
        """Whether a real run would have to pay for it."""
        return not self.stored(request)

    async def _fetch(self, request: Request) -> Reply:
        self.requests[request.key] = request
        if not request.schema:
            return Reply(text=made_up(request.key))
        return Reply(text=json.dumps(filled_in(json_schema(request.schema), request.key)))

    async def _pay(
        self,
        key: str,
        name: str,
        send: Callable[[], Awaitable[Reply]],
        tokens: int,
        worst: float | None,
        priced: Callable[[Reply], float | None],
        request: Request | None = None,
    ) -> Reply:
        self.purchases[key] = worst
        return Reply(text=made_up(key))


class _StandInScreen(Screen):
    """Every draft passes. `picks` has the stand-in's answer to each new request."""

    def __init__(
        self, workspace: Workspace, caller: CountingCaller, writer: Model, watcher: Model
    ) -> None:
        super().__init__(workspace, caller, writer, watcher)
        self._counter = caller
        self.picks: dict[str, str | None] = {}

    async def _pick(self, prompter: ItemPrompter, trial: BlindTrial, rotation: int) -> str | None:
        request = prompter.request(*trial, rotation)
        if not self._counter.is_new(request):
            return await super()._pick(prompter, trial, rotation)
        await self._counter.reply(request)
        # A fair item's blind trial ends within two calls on average, so the second is a miss.
        right = trial.view == "full" or rotation == 0
        return self.picks.setdefault(request.key, trial.item.answer if right else None)


class StandInDrafter(Drafter):
    """Answers each step that has no cached reply with its stand-in.

    `refusals` has the steps that have none and refuse a reply filled in from their schema.
    """

    dry = True
    caller: CountingCaller
    screen: _StandInScreen

    def __init__(
        self,
        workspace: Workspace,
        recipe: str,
        roles: Iterable[Role],
        batch: bool,
        batch_dir: Path | str | None = None,
    ) -> None:
        super().__init__(workspace, CountingCaller(workspace, batch, batch_dir), recipe, roles)
        self.screen = _StandInScreen(workspace, self.caller, self.writer, self.watcher)
        self.refusals: dict[str, str] = {}

    def request(self, step: Step[Any, Any], attempt: int = 0) -> Request:
        if self.caller.stopped:  # Ctrl-C: nothing is paid for, so the wave need not be finished
            raise self.caller.stopped
        return super().request(step, attempt)

    async def _try(self, step: Step[S, T], request: Request) -> tuple[T | Fault, str | None]:
        if not self.caller.is_new(request):
            return await super()._try(step, request)
        reply = await self.caller.reply(request)
        if step.stand_in:
            return step.stand_in(made_up(request.key)), reply.text
        try:
            result = step.accept(cast(type[S], request.schema).model_validate_json(reply.text))
        except ValidationError as error:
            result = Fault("malformed", explain(error))
        if isinstance(result, Fault):
            self.refusals[step.prompt] = result.detail
            return Fault("refused", result.detail), None  # another try would fare no better
        return result, reply.text

    @property
    def warnings(self) -> list[str]:
        return [
            f"The estimate is too low: the step {prompt} has no `stand_in`, and it refuses made-up "
            f"replies ({why})."
            for prompt, why in self.refusals.items()
        ]


def preview(
    workspace: Workspace,
    recipe: str | Recipe = "dialogue",
    *,
    limit: int | None = None,
    scenarios: Sequence[str] = (),
    twins: bool = False,
    batch: bool = False,
    batch_dir: Path | str | None = None,
    progress: Progress = quiet,
    trial: str | None = None,
    videos: str | Sequence[str] = (),
    start: float | str | None = None,
    end: float | str | None = None,
) -> Preview:
    """Estimate a run of `construct`. It needs no key, calls no model and changes nothing.

    Args:
        workspace: Holds the footage and narration.
        recipe: The name of an installed recipe, or a recipe with its options.
        limit: As in `construct`.
        scenarios: As in `construct`.
        twins: As in `construct`.
        batch: Use the prices of the batch services.
        batch_dir: Estimate a run through a folder, which is priced so too. Nothing is written.
        progress: Is called with each line of progress.
        trial: As in `construct`.
        videos: As in `construct`.
        start: As in `construct`.
        end: As in `construct`.
    """
    chosen = chosen_recipe(recipe, limit, scenarios, twins)
    choice = chosen_footage(workspace, videos, start, end)
    if trial is None:
        copied = workspace.scratch()
    else:
        sample = checked_sample(workspace, trial, chosen, limit or TRIAL_ITEMS, choice)
        copied = holding_only(workspace, sample)
    with copied as scratch:
        drafter = StandInDrafter(scratch, chosen.name, chosen.roles, batch, batch_dir)
        drafter.in_trial, drafter.choice = trial is not None, choice
        if drafter.in_trial:
            run: RecipeRun = TrialRun(chosen, drafter, limit or TRIAL_ITEMS, progress)
        else:
            run = chosen.start(drafter, limit, progress)
        run.execute()
        return _estimate(run, drafter, batch or bool(batch_dir))


def _estimate(run: RecipeRun, drafter: StandInDrafter, batch: bool) -> Preview:
    new = list(drafter.caller.requests.values())
    sizes = [(input_tokens(r), _REPLY_WITH_THINKING if r.model.can.think else _REPLY) for r in new]
    costs = [likely_price(r, out, batch=batch) for r, (_, out) in zip(new, sizes, strict=True)]
    costs += drafter.caller.purchases.values()
    first = new[0] if new else None
    shown = first and first.footage
    items = run.made_counts.total() if run.estimated_items is None else run.estimated_items
    spent = Spending(
        calls=len(new),
        input_tokens=sum(size for size, _ in sizes),
        output_tokens=sum(size for _, size in sizes),
        cost=sum(cost or 0.0 for cost in costs),
        unpriced=costs.count(None),
    )
    return Preview(
        items=items,
        calls=len(new),
        trial_calls=len(drafter.screen.picks),
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        cost=None if spent.unpriced else spent.cost,
        model=first.model.name if first else None,
        footage=f"{shown.recording.name}, {shown.start:g} to {shown.end:g} s" if shown else None,
        prompt=[message._asdict() for message in first.prompt.messages] if first else [],
        notes=[*run.estimate_notes, *drafter.warnings],
        per_item=per_item(items, spent),
        cached=len(drafter.caller.from_cache),
        assumes=_ASSUMES,
        out_of_date=out_of_date(run.workspace),
        skipped=dict(+run.skipped),
    )
