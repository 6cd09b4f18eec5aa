"""The dry run: the steps and videos of a run in which every draft and video is good."""

from collections.abc import Set

from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.work import STAND_IN, Plan, Planned
from firsthand.models import Footage
from firsthand.recipes.decision.described_videos import NO_HELP, DescribedVideo, specs_for
from firsthand.recipes.decision.matched_pairs import PairFinder
from firsthand.recipes.decision.seeds import Seed
from firsthand.recipes.decision.steps.dialogues import dialogue_step
from firsthand.recipes.decision.steps.footage_descriptions import watch_steps, window_video
from firsthand.recipes.decision.steps.key_lines import KeyLine, key_line_of
from firsthand.recipes.decision.steps.seed_proposals import proposal_step
from firsthand.recipes.decision.steps.video_scripts import (
    Reasoning,
    Script,
    plain_shots,
    reasoning_step,
    shots_step,
)
from firsthand.recipes.decision.style_balance import StyleBalance
from firsthand.recipes.decision.video_producer import VideoProducer, scripted_video
from firsthand.recipes.decision.video_queue import VideoQueue
from firsthand.schemas import Origin, Recording, VideoInfo


def estimate(
    drafter: Drafter,
    queue: VideoQueue,
    balance: StyleBalance | PairFinder,
    known: Set[str],
    room: float,
) -> Planned:
    settings, small = drafter.settings.decision, drafter.writer.small
    steps: Plan = [
        proposal_step(scene, need, [STAND_IN] * n)
        for n, (scene, need) in enumerate(queue.to_propose)
    ]
    queue.fill(
        [
            Seed(scene=s, event=f"{STAND_IN} {n}", need=k)
            for n, (s, k) in enumerate(queue.to_propose)
        ]
    )
    items = ordered = 0
    while items < room:
        waiting = balance.waiting if isinstance(balance, PairFinder) else 0
        videos, batch = [], queue.take(room - items, 8, waiting)
        for one in batch:
            if isinstance(one, Footage):
                steps += watch_steps(drafter, one)
                video = window_video(one, NO_HELP, STAND_IN, STAND_IN, [f"thing{len(steps)}"], 0)
            elif queue.producer.used_up(one):
                continue
            else:
                ordered += not queue.producer.has_footage(one)
                video = queue.producer.made(one) or _foreseen(drafter, queue.producer, one, steps)
            videos.append(video)
        if isinstance(balance, PairFinder):
            balance.offer(videos)
            pairs = balance.take(room - items, last=not batch)
            due = [(pair.spec, pair.key_line(small=small)) for pair in pairs]
            items += len(pairs)  # the quiet siblings, which cost nothing
        else:
            balance.offer(
                s for video in videos for s in specs_for(video, small=small) if s.id not in known
            )
            due = [(spec, key_line_of(spec, small=small)) for spec in balance.foresee(room - items)]
        for spec, key_line in due:
            if isinstance(key_line, Step):
                steps.append(key_line)
                key_line = KeyLine(STAND_IN, NO_HELP)
            steps.append(dialogue_step(spec, key_line, small=small))
            items += 1
        if not batch:
            break

    notes, cost = queue.notes(), settings.video_price
    if not (ordered and settings.video_model):
        notes += [f"Videos to film or render from scripts: {ordered:,}."] * bool(ordered)
        return Planned(items, steps, 0.0, notes)
    each = "Set decision.price_per_second to price them" if cost is None else f"${cost:.2f} each"
    notes.append(
        f"Videos from {settings.video_model}: {ordered:,} of {settings.seconds} s. {each}."
    )
    return Planned(items, steps, None if cost is None else ordered * cost, notes)


def _foreseen(drafter: Drafter, producer: VideoProducer, seed: Seed, steps: Plan) -> DescribedVideo:
    """A stand-in for the seed's case. The steps that would write its script join `steps`."""
    seconds = drafter.settings.decision.seconds
    why = Reasoning.model_validate(
        dict.fromkeys(Reasoning.model_fields, STAND_IN)
        | {"steps": [STAND_IN], "thing": seed.id.replace("-", "")}
    )
    if seed.id not in producer.latest:
        steps.append(reasoning_step(seed))
    if producer.needs_script(seed) and not drafter.writer.small:
        steps.append(shots_step(seed, seed.id, why, seconds))
    script = Script(reasoning=why, shots=plain_shots(seed, why, seconds), origin=Origin())
    info = VideoInfo(duration=seconds, width=0, height=0, fps=0, has_audio=False)
    return scripted_video(
        seed, script, Recording(id="", name="", path="", source="", info=info), {}
    )
