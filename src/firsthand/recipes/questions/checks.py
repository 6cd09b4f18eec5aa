"""What the questions recipe refuses to start on, and what it says when it comes up short."""

from collections import Counter
from collections.abc import Sequence

from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.recordings import nothing_to_build
from firsthand.construct.scheduler import RecipeRun
from firsthand.recipes.questions.steps import count_items
from firsthand.schemas import FirsthandError
from firsthand.workspace import Settings

_NO_MORE = "There is no more to ask."
_LONG_CLIPS = (
    "Items whose clips last minutes: {count:,}. A vote on one takes that long, and a few frames "
    "will miss its answer, so `evaluate` them with --fps 0.5 or more."
)
_WHAT_OURS_NEED = (
    "A set needs four different actions, each in a clip that shows none of the others. Narration "
    'must be in English, with a line such as "open the fridge" for each action.'
)


def wanted_types(settings: Settings, chosen: Sequence[str], matched: bool) -> list[str]:
    """The names of the types that were `chosen`, or else of those that the settings want."""
    if chosen and not matched:
        raise FirsthandError("--type picks among matched questions. Leave out --unmatched.")
    known = settings.all_question_types
    if unknown := [name for name in chosen if name not in known]:
        raise FirsthandError(
            f"No question type {unknown[0]!r}. Choose from {', '.join(known)}, or add your own as "
            "in docs/question-types.md."
        )
    return list(dict.fromkeys(chosen or settings.wanted_question_types))


def require_timelines(builder: SetBuilder, skipped: Counter[str]) -> None:
    if not builder.timelines.all:
        raise nothing_to_build(skipped, "timed narration, or footage")


def explain(run: RecipeRun, builder: SetBuilder, types: Sequence[str], ran_out: bool) -> None:
    """Add the run's notes."""
    run.estimate_notes += builder.estimate_notes
    own_types = [own for name, own in builder.own_types.items() if name in types]
    for own in own_types:
        if note := own.why_no_set(builder.timelines.all, bool(count_items(builder, [own.name]))):
            run.advise(note)
        if own.tried and not own.model.can.take_trials:
            run.advise(
                f"{own.model.public_name} is too small to answer {own.name!r} reliably, or to "
                "check its items. Name a larger model under [models]."
            )
    long = [name for name in types if run.workspace.settings.looks_far_back(name)]
    if count := count_items(builder, long):
        run.notes.append(_LONG_CLIPS.format(count=count))
    if ran_out and (run.limit or not run.total):
        ours = len(own_types) < len(types)
        run.notes.append(f"{_NO_MORE} {_WHAT_OURS_NEED}" if ours else _NO_MORE)
