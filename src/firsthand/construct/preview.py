"""`construct --dry-run`: a prompt as it would be sent, and what the run would cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from firsthand.construct.blind_trials import Trial
from firsthand.construct.drafter import Step
from firsthand.construct.recipes import begin
from firsthand.construct.work import Recipe
from firsthand.models import Caller, input_tokens, price
from firsthand.schemas import Progress, quiet
from firsthand.workspace import Workspace

# A reply is about 150 tokens, and a large model is billed for its thinking as well.
_REPLY, _REPLY_WITH_THINKING = 150, 800


@dataclass(frozen=True)
class Preview:
    """Figures for a run in which no draft is dropped. `cost` is None if a price is unknown.

    `trial_calls` are those of the `calls` that screen drafts.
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


def preview(
    workspace: Workspace,
    recipe: str | Recipe = "dialogue",
    *,
    limit: int | None = None,
    scenarios: Sequence[str] = (),
    twins: bool = False,
    batch: bool = False,
    progress: Progress = quiet,
) -> Preview:
    """Estimate a run. It needs no key, calls no model and changes nothing."""
    caller = Caller(workspace, batch="dry run" if batch else None)
    work = begin(workspace, caller, recipe, limit, scenarios, twins, progress)
    drafter, (items, planned, other_cost, notes) = work.drafter, work.plan()
    drafts = (drafter.request(part) for part in planned if isinstance(part, Step))
    requests = {request.key: request for request in drafts}
    new = [request for key, request in requests.items() if not workspace.replies.get(key)]
    # Trials of stand-ins all look alike, but the real ones will not.
    trials = [r for t in planned if isinstance(t, Trial) for r in drafter.screen.likely_calls(t)]
    new += trials
    sizes = [(input_tokens(r), _REPLY if r.model.small else _REPLY_WITH_THINKING) for r in new]
    costs = [price(r.model, *size, batch=batch) for r, size in zip(new, sizes, strict=True)]
    costs.append(other_cost)
    first = new[0] if new else None
    shown = first and first.footage
    return Preview(
        items=items,
        calls=len(new),
        trial_calls=len(trials),
        input_tokens=sum(size for size, _ in sizes),
        output_tokens=sum(size for _, size in sizes),
        cost=None if None in costs else sum(cost or 0.0 for cost in costs),
        model=first.model.name if first else None,
        footage=f"{shown.recording.name}, {shown.start:g} to {shown.end:g} s" if shown else None,
        prompt=[message._asdict() for message in first.prompt.messages] if first else [],
        notes=[*work.notes, *notes],
    )
