"""The prompts and replies behind an item or a dropped draft."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from firsthand.schemas import Item
from firsthand.schemas.footage import clip_in_words
from firsthand.workspace import Workspace
from firsthand.workspace.calls import SentCall


@dataclass(frozen=True)
class ModelCall:
    """One request, and what came back.

    Args:
        step: The name of its prompt.
        subject: What the step was about, such as an item's id.
        model: The model that was asked.
        messages: Each with its `role` and `text`, exactly as sent.
        footage: The span that went with them, in words.
        reply: The reply's text, or None if none came.
        finish: `complete`, `truncated` or `refused`, or None if no reply came.
        input_tokens: Tokens sent.
        output_tokens: Tokens returned, thinking included.
        cost: In US dollars, if the price is known.
        dropped: Why this reply was not used, if it was not.
    """

    step: str
    subject: str
    model: str
    messages: list[dict[str, str]]
    footage: str | None
    reply: str | None = None
    finish: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    dropped: str | None = None


@dataclass(frozen=True)
class CallHistory:
    """The calls that made something.

    Args:
        calls: In the order in which they were made, failed tries and checks included.
        note: What is not known, or why there are no calls.
    """

    calls: list[ModelCall]
    note: str | None = None


def prompts_of(workspace: Workspace, item_id: str) -> CallHistory:
    """The calls that made an item and its source question, and those of its redrafts.

    Args:
        workspace: The workspace that holds it.
        item_id: The item, as `show` lists it.
    """
    item = workspace.items.find(item_id)
    first = workspace.items.revision(item.id, 1)
    source = [item.id.rpartition(".")[0]] if first.origin.parent else []
    calls = workspace.calls.behind([item.id, *source])
    # A recording is captioned long before its items are drafted, and for all of them.
    unlinked = first.origin.prompts.keys() - {call.step for call in calls}
    watched = {
        call.key: call
        for step in sorted(unlinked)
        for clip in first.clips
        for call in workspace.calls.showing(step, clip)
    }
    calls = [*watched.values(), *calls]
    return CallHistory(list(_with_replies(workspace, calls)), _what_is_missing(first, calls))


def prompts_of_drop(workspace: Workspace, drop_id: str) -> CallHistory:
    """The calls of the step that dropped a draft, up to the drop.

    Args:
        workspace: The workspace that holds it.
        drop_id: As `dropped_drafts` lists it, such as `drop-12`.
    """
    stored = workspace.items.find_drop(drop_id)
    if calls := workspace.calls.behind([stored.id]):
        return CallHistory(list(_with_replies(workspace, calls)))
    return CallHistory([], "No call is recorded: code dropped it, or an earlier version did.")


def _what_is_missing(item: Item, calls: Iterable[SentCall]) -> str | None:
    origin, steps = item.origin, {call.step for call in calls}
    if not origin.prompts:
        return "No model drafted it." if origin.recipe else "It was imported, and not drafted here."
    if not steps.isdisjoint(origin.prompts):
        return None
    models, prompts = " and ".join(origin.public_models), ", ".join(origin.prompts)
    return (
        f"It was drafted by {models}, with the prompts {prompts} and the seed {origin.seed}. The "
        "messages are not recorded, as it was drafted elsewhere or by an earlier version."
    )


def _with_replies(workspace: Workspace, calls: Iterable[SentCall]) -> Iterator[ModelCall]:
    """A request that was paid for twice, as after a cut-off, is listed twice."""
    for call in calls:
        messages = [{"role": role, "text": text} for role, text in call.messages]
        footage = clip_in_words(call.clip) if call.clip else None
        sent = call.step, call.subject, call.model, messages, footage
        drop = workspace.items.drop_with_key(call.key)
        dropped = drop and f"{drop.detail} ({drop.reason})"
        replies = workspace.replies.paid_for(call.key)
        if not replies:
            yield ModelCall(*sent)
        for reply, cost in replies:
            tokens = reply.input_tokens, reply.output_tokens
            yield ModelCall(*sent, reply.text, reply.finish, *tokens, cost, dropped)
