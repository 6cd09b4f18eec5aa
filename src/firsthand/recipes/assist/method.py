"""From a source video to an episode's plan (OmniAssistBench, section 2)."""

from firsthand.construct.captions import caption
from firsthand.construct.drafter import Drafter, together
from firsthand.recipes.assist.patterns import patterned, small_route
from firsthand.recipes.assist.plans import EpisodePlan
from firsthand.recipes.assist.route import Route, route_step
from firsthand.recipes.assist.spans import Span
from firsthand.recipes.assist.turns import Brief, turns_step
from firsthand.schemas import Fault, Origin, digest


def by_pattern(drafter: Drafter) -> bool:
    """Whether neither model can write turns of its own."""
    return drafter.writer.small and drafter.watcher.small


async def infer_route(drafter: Drafter, span: Span) -> tuple[Route, Origin] | None:
    """Log what happens, then work back to the user's goal and the steps that were taken."""
    logs = await together(caption(drafter, window) for window in span.windows)
    for window, log in zip(span.windows, logs, strict=True):
        # A window that could not be watched would be mistaken for a dull one.
        if not log and drafter.drops.get(window.key) != "nothing-happens":
            return None
    watched = [log for log in logs if log]
    if not watched:
        return None
    captions = [seen for found, _ in watched for seen in found]
    if by_pattern(drafter):
        inferred = await small_route(drafter, span, captions)
    else:
        inferred = await drafter.draft(route_step(drafter, span, captions))
    return inferred and (inferred[0], watched[0][1].then(inferred[1]))


async def write_turns(
    drafter: Drafter, brief: Brief, origin: Origin
) -> tuple[EpisodePlan, Origin] | None:
    """Write turns along the route, for one sub-task."""
    if not by_pattern(drafter):
        written = await drafter.draft(turns_step(drafter, brief))
        return written and (written[0], origin.then(written[1]))
    plan = patterned(brief)
    if isinstance(plan, Fault):
        subject = brief.span.episode_id(brief.subtask)
        drafter.drop(digest(subject, *plan), "assist_turns", subject, plan, brief.route.goal)
        return None
    return plan, origin
