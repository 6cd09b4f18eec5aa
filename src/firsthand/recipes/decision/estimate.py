"""The dry run: the steps and videos of a run in which every draft and video is good."""

from collections.abc import Set

from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.work import STAND_IN, Plan, Planned
from firsthand.models import Footage
from firsthand.recipes.decision.balance import Balance
from firsthand.recipes.decision.cases import NO_HELP, Case, slots
from firsthand.recipes.decision.pairs import Pairs
from firsthand.recipes.decision.points import Point, point_of
from firsthand.recipes.decision.proposing import proposal_step
from firsthand.recipes.decision.scripts import (
    Reasoning,
    Script,
    plain_shots,
    reasoning_step,
    shots_step,
)
from firsthand.recipes.decision.seeds import Seed
from firsthand.recipes.decision.supply import Supply
from firsthand.recipes.decision.takes import Takes, scripted_case
from firsthand.recipes.decision.talk import talk_step
from firsthand.recipes.decision.watching import watch_steps, window_case
from firsthand.schemas import Origin, Recording, VideoInfo


def estimate(
    drafter: Drafter,
    supply: Supply,
    balance: Balance | Pairs,
    known: Set[str],
    room: float,
) -> Planned:
    settings, small = drafter.settings.decision, drafter.writer.small
    steps: Plan = [
        proposal_step(scene, need, [STAND_IN] * n) for n, (scene, need) in enumerate(supply.dealt)
    ]
    supply.line_up(
        [Seed(scene=s, event=f"{STAND_IN} {n}", need=k) for n, (s, k) in enumerate(supply.dealt)]
    )
    items = videos = 0
    while items < room:
        waiting = balance.waiting if isinstance(balance, Pairs) else 0
        cases, batch = [], supply.take(room - items, 8, waiting)
        for one in batch:
            if isinstance(one, Footage):
                steps += watch_steps(drafter, one)
                case = window_case(one, NO_HELP, STAND_IN, STAND_IN, [f"thing{len(steps)}"], 0)
            elif supply.takes.used_up(one):
                continue
            else:
                videos += not supply.takes.has_footage(one)
                case = supply.takes.made(one) or _foreseen(drafter, supply.takes, one, steps)
            cases.append(case)
        if isinstance(balance, Pairs):
            balance.offer(cases)
            pairs = balance.take(room - items, last=not batch)
            due = [(pair.slot, pair.point(small=small)) for pair in pairs]
            items += len(pairs)  # the quiet siblings, which cost nothing
        else:
            balance.offer(
                s for case in cases for s in slots(case, small=small) if s.id not in known
            )
            due = [(slot, point_of(slot, small=small)) for slot in balance.foresee(room - items)]
        for slot, point in due:
            if isinstance(point, Step):
                steps.append(point)
                point = Point(STAND_IN, NO_HELP)
            steps.append(talk_step(slot, point, small=small))
            items += 1
        if not batch:
            break

    notes, cost = supply.notes(), settings.video_price
    if not (videos and settings.video_model):
        notes += [f"Videos to film or render from scripts: {videos:,}."] * bool(videos)
        return Planned(items, steps, 0.0, notes)
    each = "Set decision.price_per_second to price them" if cost is None else f"${cost:.2f} each"
    notes.append(f"Videos from {settings.video_model}: {videos:,} of {settings.seconds} s. {each}.")
    return Planned(items, steps, None if cost is None else videos * cost, notes)


def _foreseen(drafter: Drafter, takes: Takes, seed: Seed, steps: Plan) -> Case:
    """A stand-in for the seed's case. The steps that would write its script join `steps`."""
    seconds = drafter.settings.decision.seconds
    why = Reasoning.model_validate(
        dict.fromkeys(Reasoning.model_fields, STAND_IN)
        | {"steps": [STAND_IN], "thing": seed.id.replace("-", "")}
    )
    if seed.id not in takes.latest:
        steps.append(reasoning_step(seed))
    if takes.needs_script(seed) and not drafter.writer.small:
        steps.append(shots_step(seed, seed.id, why, seconds))
    script = Script(reasoning=why, shots=plain_shots(seed, why, seconds), origin=Origin())
    info = VideoInfo(duration=seconds, width=0, height=0, fps=0, has_audio=False)
    return scripted_case(seed, script, Recording(id="", name="", path="", source="", info=info), {})
