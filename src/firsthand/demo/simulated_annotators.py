"""Simulated annotators. They know the draft answer, so their votes say nothing about an item."""

from collections.abc import Sequence

from firsthand.annotate import Login
from firsthand.annotate.accounts import signed_in
from firsthand.annotate.api_client import connect
from firsthand.annotate.form import DisputeForm, forms_of, installed_forms
from firsthand.annotate.form_values import JsonObject, form_result
from firsthand.schemas import Item, quiet, seeded
from firsthand.verify.verdicts import draft_stance, verdict_rules
from firsthand.workspace import Workspace

_WRONG_ANSWER, _WRONG_FIT, _NO_IDEA = 0.08, 0.04, 0.2


def simulated_result(item: Item, name: str, seed: int, errs: bool = True) -> list[JsonObject]:
    """The form as one simulated annotator fills it in: the draft answer, with seeded errors."""
    rng, answer = seeded(seed, "simulated", name, item.id), draft_stance(item)
    wrong = sorted(set(verdict_rules(item.kind).answers(item)) - {answer})
    if errs and rng.random() < _WRONG_ANSWER and wrong:
        answer = rng.choice(wrong)
    fits = "no" if errs and rng.random() < _WRONG_FIT else "yes"
    filled = forms_of(item.kind).review.fill(item, answer, rng)
    return [form_result("fits", "choices", choices=[fits]), *filled]


def simulated_answer(item: Item, name: str, seed: int) -> list[JsonObject]:
    """A baseline answer, which is not blind at all: the reference, or now and then no idea."""
    lost = seeded(seed, "simulated answer", name, item.id).random() < _NO_IDEA
    return [form_result("typed", "textarea", text=["I could not tell." if lost else item.answer])]


def simulate(workspace: Workspace, logins: Sequence[Login]) -> None:
    """Log in as each simulated annotator, and answer their open tasks through the API.
    Disputes are left for a person."""
    assigned = {assignment.key: assignment for assignment in workspace.ballots.assignments()}
    items, seed = workspace.items.all(), workspace.settings.seed
    # On these only the first of them may err, so that no scenario and no set is voted out.
    spared = set({(item.kind, item.group): item.id for item in items}.values())
    spared.update(item.id for item in items if item.set)
    forms = [form for form in installed_forms() if not isinstance(form, DisputeForm)]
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
