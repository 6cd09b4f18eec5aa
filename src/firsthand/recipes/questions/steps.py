"""The waves of the questions recipe."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from firsthand.construct.matched.matcher import OPTIONS
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.scheduler import Phase, RecipeRun, items_in
from firsthand.schemas import Item
from firsthand.schemas.compact import collecting_rarely

# Each commit writes most pages of the indexes again. Where nothing is paid for, few will do.
_FREE_WAVES_AT_ONCE = 4


def count_items(builder: SetBuilder, types: Collection[str] | None) -> int:
    """The recipe's items that stand: all of them, or those of these types."""
    return sum(n for task, n in builder.questions.items() if types is None or task in types)


async def draft_sets(
    run: RecipeRun,
    builder: SetBuilder,
    timelines: Sequence[Timeline],
    new_siblings: Sequence[Item],
    types: Sequence[str],
    most: int | None = None,
) -> bool:
    """Match the moments that are known. When those are used up, have a model answer more moments,
    and when those are too, caption more footage.

    It stops at the run's limit, or once the types have `most` items. Returns True if it was not
    the run's limit or a stop that ended it.
    """
    run.workspace.db.expect_many_rows(megabytes=250)
    matcher = builder.matcher(timelines, types)
    matcher.count_as_used(new_siblings)
    matcher.sets_a_turn = run.room / OPTIONS / max(1, len(matcher.timelines))
    # A trial counts the parts that are worked on, so it takes the usual way.
    is_free = builder.needs_no_model(timelines, types) and not run.drafter.in_trial

    def sets() -> int:
        wave = run.wave * _FREE_WAVES_AT_ONCE if is_free else run.wave
        room = run.room if most is None else min(run.room, most - count_items(builder, types))
        return math.ceil(min(wave, max(0, room) / OPTIONS))

    def keep(_: object, finished: list[list[Item]]) -> None:
        kept = run.keep(items_in(finished))
        builder.questions.update(item.task for item in kept)
        # Own types are matched twice, and the second matcher must know what the first has used.
        builder.add([item for item in kept if item.task in builder.own_types])
        run.let_go_of_made()

    def as_narrated(_: int) -> Iterator[list[Item]]:
        """One by one, so that a recording's moments are freed when its turn ends."""
        run.drafter.caller.report()
        for _ in range(sets()):
            if not (taken := matcher.take(1)):
                return
            yield builder.as_narrated(taken[0])

    if is_free:
        with collecting_rarely():
            return await run.in_waves(Phase(as_narrated, then=keep))
    matching = Phase(
        lambda _: matcher.take(sets()),
        partial(builder.finish, matcher),
        then=keep,
        items_each=OPTIONS,
    )
    captioning = [builder.captioning(sets)] if any(timeline.raw for timeline in timelines) else []
    return await run.in_waves(matching, builder.answering(matcher, sets), *captioning)
