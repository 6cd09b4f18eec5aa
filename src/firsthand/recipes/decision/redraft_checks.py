"""The checks of a first decision draft, for one that the builder has had redrafted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

from firsthand.construct.clip_checks import whole_footage
from firsthand.construct.clip_notes import notes_of_clips
from firsthand.construct.drafter import Drafter
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.recipes.decision import checks
from firsthand.recipes.decision.described_videos import NO_HELP, DescribedVideo, ItemSpec, Style
from firsthand.recipes.decision.speaking_pace import paced
from firsthand.recipes.decision.steps.key_lines import LONGEST_LINE
from firsthand.schemas import SPEAK, Fault, Item
from firsthand.text.words import spoken_length


def meaning_checks(drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
    return [
        replace(check, part=f"item {number}")
        for number, item in enumerate(items, 1)
        for check in checks.meaning_checks(
            _spec(drafter, item), item.dialogue, item.oracle or NO_HELP
        )
    ]


def fault(drafter: Drafter, before: Item, after: Item) -> Fault | None:
    spec, lines = _spec(drafter, before), [turn.text for turn in after.dialogue]
    if any(spoken_length(line) > LONGEST_LINE for line in lines):
        return Fault("wrong-length", "each line must be one short sentence")
    if _fits(before, spec) and not _fits(after, spec):
        return Fault(
            "too-long-to-say", "each line must be over before the next, and the clip's end"
        )
    if drafter.judges:
        return None
    earlier = " ".join(turn.text for turn in before.dialogue)
    return checks.giveaway(spec, " ".join(lines), earlier, spec.video.seen.issue)


def _fits(item: Item, spec: ItemSpec) -> bool:
    times = [turn.time or 0.0 for turn in item.dialogue]
    return paced([turn.text for turn in item.dialogue], times, spec.video.seconds) == times


def _spec(drafter: Drafter, item: Item) -> ItemSpec:
    """As much of the item's video as can be told from the item and the captions."""
    talk = item.extra.get("talk")
    style = cast(Style, talk if talk in get_args(Style) else "activity")
    (notes,) = notes_of_clips(drafter, [item])
    video = DescribedVideo(
        subject=item.id,
        clip=item.clip,
        source=item.source,
        seen=NO_HELP if style == "trouble" else item.oracle or NO_HELP,
        activity=" ".join(notes),
        claim="",
        things=(),
        moment=None,
        origin=item.origin,
        footage=whole_footage(drafter, item),
    )
    return ItemSpec(video, style, item.answer == SPEAK)
