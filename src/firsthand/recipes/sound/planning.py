"""The calls that a run of the sound recipe would make, for its dry run."""

from collections.abc import Iterable, Sequence

from firsthand.construct.captions import caption_steps
from firsthand.construct.drafter import Drafter
from firsthand.construct.work import STAND_IN, Plan, Planned
from firsthand.recipes.sound.balancing import Balance
from firsthand.recipes.sound.captioning import (
    Captioned,
    SoundCaption,
    listens,
    sound_step,
    windows_of,
)
from firsthand.recipes.sound.clips import SoundClip
from firsthand.recipes.sound.leads import CROSS_MODAL, SPATIAL, Lead
from firsthand.recipes.sound.questions import Job, asker, frame_step, plain_item, question_step
from firsthand.schemas import Caption, Origin

_NOTE = (
    "Footage was screened for this estimate, but not transcribed. Not every clip fits every task."
)
_SECONDS_A_CAPTION = 4


def plan_sound(
    drafter: Drafter,
    clips: Iterable[SoundClip],
    tasks: Sequence[str],
    balance: Balance,
    room: float,
) -> Planned:
    steps: Plan = []
    items, role = 0, asker(drafter)
    for clip in clips if room > 0 else ():
        notes = _stand_ins(drafter, clip)
        for window in windows_of(drafter, clip):
            steps += caption_steps(drafter, window)
            if not drafter.listener.small:
                seen = Caption(
                    start=window.start, end=window.end, kind="human-object", text=STAND_IN
                )
                steps.append(sound_step(drafter, clip, window, [seen]))
        able = [task for task in tasks if task != SPATIAL or notes.heard or clip.facts.stereo]
        for task in [t for t in able for _ in range(balance.room(clip, t))]:
            answer = STAND_IN if task == CROSS_MODAL else "(measured)"
            job = Job(
                notes, Lead(task, (0, min(1, clip.facts.seconds)), f"(no. {items + 1})", answer)
            )
            steps += [question_step(job, role)] if role else []
            steps += filter(None, [frame_step(drafter, job, plain_item(job))])
            items += 1
            if items >= room:
                return Planned(items, steps, notes=[_NOTE])
    return Planned(items, steps, notes=[_NOTE])


def _stand_ins(drafter: Drafter, clip: SoundClip) -> Captioned:
    count = 1 + int(clip.facts.seconds / _SECONDS_A_CAPTION)
    seen = Caption(start=0, end=1, kind="human-object", text=STAND_IN)
    texts = dict.fromkeys(("source", "character", "place", "cause", "speech"), "")
    sound = SoundCaption(start=0, end=1, count=1, visual_context=STAND_IN, **texts)
    return Captioned(clip, [seen] * count, [sound] * count, listens(drafter.listener), Origin())
