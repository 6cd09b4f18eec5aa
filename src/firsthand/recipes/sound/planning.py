"""The calls that a run of the sound recipe would make, for its dry run."""

from collections.abc import Iterable, Sequence

from firsthand.construct.captions import caption_steps
from firsthand.construct.drafter import Drafter
from firsthand.construct.work import STAND_IN, Plan, Planned
from firsthand.recipes.sound.answer_balance import AnswerBalance
from firsthand.recipes.sound.clips import CaptionedClip, SoundCaption, SoundClip
from firsthand.recipes.sound.question_templates import (
    CROSS_MODAL,
    SPATIAL,
    PlannedQuestion,
    TemplateQuestion,
    template_item,
)
from firsthand.recipes.sound.steps import (
    asker,
    frame_step,
    listens,
    question_step,
    sound_step,
    windows_of,
)
from firsthand.schemas import Caption, Origin

_NOTE = (
    "Footage was screened for this estimate, but not transcribed. Not every clip fits every task."
)
_SECONDS_A_CAPTION = 4


def plan_sound(
    drafter: Drafter,
    clips: Iterable[SoundClip],
    tasks: Sequence[str],
    balance: AnswerBalance,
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
            job = PlannedQuestion(
                notes,
                TemplateQuestion(
                    task, (0, min(1, clip.facts.seconds)), f"(no. {items + 1})", answer
                ),
            )
            steps += [question_step(job, role)] if role else []
            steps += filter(None, [frame_step(drafter, job, template_item(job))])
            items += 1
            if items >= room:
                return Planned(items, steps, notes=[_NOTE])
    return Planned(items, steps, notes=[_NOTE])


def _stand_ins(drafter: Drafter, clip: SoundClip) -> CaptionedClip:
    count = 1 + int(clip.facts.seconds / _SECONDS_A_CAPTION)
    seen = Caption(start=0, end=1, kind="human-object", text=STAND_IN)
    texts = dict.fromkeys(("source", "character", "place", "cause", "speech"), "")
    sound = SoundCaption(start=0, end=1, count=1, visual_context=STAND_IN, **texts)
    return CaptionedClip(clip, [seen] * count, [sound] * count, listens(drafter.listener), Origin())
