"""Simulated annotators. They know the draft answer, so their votes say nothing about an item."""

from collections.abc import Sequence
from random import Random

from firsthand.annotate import Login
from firsthand.annotate.accounts import signed_in
from firsthand.annotate.api_client import connect
from firsthand.annotate.form import Json
from firsthand.annotate.kinds import BASELINE, form_for
from firsthand.media import CLIP_FPS
from firsthand.schemas import QUIET, RIGHT, SPEAK, WRONG, Item, digest, quiet, seeded
from firsthand.verify.verdicts import draft_stance
from firsthand.verify.vote_text import seconds_shown
from firsthand.workspace import Workspace

_WRONG_ANSWER, _WRONG_FIT, _NO_IDEA, _MARK_SECONDS = 0.08, 0.04, 0.2, 0.2
_CORRECTION = "A simulated correction."


def _part(control: str, kind: str, value: Json) -> Json:
    turn = control.partition("_")[2]
    about = f"question_{turn}" if turn else "video"
    return {"from_name": control, "to_name": about, "type": kind, "value": value}


def _ticked(control: str, *values: str) -> Json:
    return _part(control, "choices", {"choices": list(values)})


def _typed(control: str, text: str) -> Json:
    return _part(control, "textarea", {"text": [text]})


def _marked(item: Item, rng: Random) -> Json:
    """Near the draft's time, or near the middle of a clip that has none."""
    length, draft = seconds_shown(item), item.oracle.time if item.oracle else None
    time = (length / 2 if draft is None else draft) + rng.uniform(-_MARK_SECONDS, _MARK_SECONDS)
    frame = 1 + int(min(max(time, 0), length) * CLIP_FPS)
    value = {"ranges": [{"start": frame, "end": frame}], "timelinelabels": ["Speak up"]}
    return _part("when", "timelinelabels", value)


def simulated_result(item: Item, name: str, seed: int, errs: bool = True) -> list[Json]:
    """The form as one simulated annotator fills it in: the draft answer, with seeded errors."""
    rng, draft = seeded(seed, "simulated", name, item.id), draft_stance(item)
    offered = [option.id for option in item.options] or [SPEAK, QUIET]
    wrong = [WRONG] if draft == RIGHT else sorted(set(offered) - {draft})
    answer = rng.choice(wrong) if errs and rng.random() < _WRONG_ANSWER else draft
    result = [_ticked("fits", "no" if errs and rng.random() < _WRONG_FIT else "yes")]
    if item.kind != "episode":
        result += [_ticked("answer", answer), *[_typed("typed", _CORRECTION)] * (answer == WRONG)]
        return result + ([_marked(item, rng)] if answer == SPEAK else [])
    faulted = rng.randrange(len(item.turns)) if answer == WRONG else None
    for n, turn in enumerate(item.turns):
        result.append(_ticked(f"answer_{n}", WRONG if n == faulted else RIGHT))
        result += [_typed(f"typed_{n}", _CORRECTION)] * (n == faulted)
        result += [_ticked(f"approved_{n}", *map(digest, turn.proposed))] * bool(turn.proposed)
    return result


def simulated_answer(item: Item, name: str, seed: int) -> list[Json]:
    """A baseline answer, which is not blind at all: the reference, or now and then no idea."""
    lost = seeded(seed, "simulated answer", name, item.id).random() < _NO_IDEA
    return [_typed("typed", "I could not tell." if lost else item.answer)]


def simulate(workspace: Workspace, logins: Sequence[Login]) -> None:
    """Log in as each simulated annotator, and answer their open tasks through the API.
    Disputes are left for a person."""
    assigned = {assignment.key: assignment for assignment in workspace.ballots.assignments()}
    items, seed = workspace.items.all(), workspace.settings.seed
    # On these only the first of them may err, so that no scenario and no set is voted out.
    spared = set({(item.kind, item.group): item.id for item in items}.values())
    spared.update(item.id for item in items if item.set)
    forms = [*map(form_for, sorted({item.kind for item in items})), BASELINE]
    with connect(workspace, quiet) as studio:
        for login in logins:
            projects = filter(None, (studio.project(login.name, form.name) for form in forms))
            with signed_in(studio.url, "/user/login/", login.email, str(login.password)) as session:
                for task in (task for project in projects for task in studio.unanswered(project)):
                    assignment = assigned[task["data"]["key"]]
                    item = workspace.items.revision(assignment.item, assignment.revision)
                    errs = login is logins[0] or item.id not in spared
                    if assignment.purpose == "baseline":
                        result = simulated_answer(item, login.name, seed)
                    else:
                        result = simulated_result(item, login.name, seed, errs)
                    sent = session.post(
                        f"/api/tasks/{task['id']}/annotations/", json={"result": result}
                    )
                    sent.raise_for_status()
