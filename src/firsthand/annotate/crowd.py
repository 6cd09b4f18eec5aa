"""`annotate invite --crowd` and `annotate crowd`: the public link, and the work done through it."""

import csv
import io
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path

from firsthand.annotate.api_client import connect
from firsthand.annotate.crowd_desk import CrowdDesk, last_answer_at, stopped_with_tasks
from firsthand.annotate.crowd_records import Crowd, CrowdStore, CrowdWorker
from firsthand.annotate.roster import write_roster
from firsthand.schemas import Annotator, Assignment, Caster, FirsthandError, Progress, quiet
from firsthand.schemas.vote import WORKING_STATES
from firsthand.workspace import Workspace, write_whole
from firsthand.workspace.ballots import current_acts

_PROLIFIC = "PROLIFIC_PID"
_CODE_LETTERS = "ACDEFHJKLMNPRTUVWXY3479"  # none that is mistaken for another


@dataclass(frozen=True)
class CrowdLink:
    """`link` ends in a placeholder for the worker's id, which the platform fills in."""

    link: str
    completion_code: str
    share: int
    places: int


@dataclass(frozen=True)
class WorkDone:
    """One worker's row in the table for paying people.

    `status` is `practising`, `working`, `finished`, `failed`, `late`, or `stopped` by the builder.
    `answered` counts votes and checks, out of those `dealt`. `task_minutes` is the time that their
    browser reported on all tasks. `elapsed_minutes` runs from arrival to their last answer, by the
    server's clock.
    """

    worker_id: str
    name: str
    status: str
    excluded: bool
    practice: int
    practice_right: int
    dealt: int
    answered: int
    skipped: int
    checks: int
    checks_right: int
    task_minutes: float
    elapsed_minutes: float
    arrived: str


def invite_crowd(
    workspace: Workspace, *, cast_by: Caster = "person", progress: Progress = quiet
) -> CrowdLink:
    """Open the workspace to crowd workers, and give their link. It is the same each time.

    From now on `push` leaves missing votes to the crowd. Invited people get disputes.

    Args:
        workspace: The workspace whose items they vote on.
        cast_by: What their votes are recorded as: a `person`'s, a `model`'s or a `simulation`'s.
        progress: Receives a line for each step.
    """
    _need_own_server(workspace)
    store, settings = CrowdStore(workspace), workspace.settings.crowd
    with workspace.exclusive("annotate"), connect(workspace, progress) as studio:
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        crowd = store.crowd() or Crowd(token=secrets.token_hex(12), code=code)
        store.put_crowd(crowd.model_copy(update={"open": True, "cast_by": cast_by}))
        write_roster(workspace)
        base = workspace.settings.annotate.public_url or studio.url
    placeholder = "{{%PROLIFIC_PID%}}" if settings.id_parameter == _PROLIFIC else "WORKER_ID"
    link = f"{base}/firsthand/crowd/{crowd.token}?{settings.id_parameter}={placeholder}"
    return CrowdLink(link, store.code(crowd), settings.share, settings.places)


def _need_own_server(workspace: Workspace) -> None:
    if url := workspace.settings.annotate.url:
        raise FirsthandError(
            f"A crowd needs the server that `annotate serve` runs. The Label Studio at {url} "
            "cannot make accounts on arrival, or keep strangers out of each other's work. "
            "Remove annotate.url from firsthand.toml, or invite people by name."
        )


def _invited(store: CrowdStore) -> Crowd:
    if not (crowd := store.crowd()):
        raise FirsthandError("There is no crowd. Run `firsthand annotate invite --crowd` first.")
    return crowd


def close_crowd(workspace: Workspace) -> None:
    """Deal no more shares. Those who have one may finish it, and `invite_crowd` opens it again.

    The next `push` gives the votes that are still missing to invited people.

    Args:
        workspace: The workspace whose crowd is closed.
    """
    store = CrowdStore(workspace)
    with workspace.exclusive("annotate"):
        store.put_crowd(_invited(store).model_copy(update={"open": False}))


def crowd_work(workspace: Workspace, progress: Progress = quiet) -> list[WorkDone]:
    """What each worker has done, in order of arrival. It first stores their latest answers.

    The rows hold workers' ids, so keep them private.

    Args:
        workspace: The workspace whose crowd is listed.
        progress: Receives a line for each step.
    """
    store = CrowdStore(workspace)
    _invited(store)
    people = workspace.ballots.annotators()
    at_work = any(p.crowd and p.state in WORKING_STATES for p in people.values())
    if at_work or stopped_with_tasks(workspace):
        _need_own_server(workspace)
        with workspace.exclusive("annotate"), connect(workspace, progress) as studio:
            progress("Reading the crowd's work")
            CrowdDesk(workspace, studio).catch_up()
    workers, people, given = store.workers(), workspace.ballots.annotators(), defaultdict(list)
    for a in workspace.ballots.assignments():
        given[a.annotator].append(a)
    return [_row(workspace, w, people[name], given[name]) for name, w in workers.items()]


def _row(
    workspace: Workspace, worker: CrowdWorker, person: Annotator, given: Sequence[Assignment]
) -> WorkDone:
    votes = current_acts(workspace.ballots.history(annotator=worker.name))
    vouched, expected = workspace.ballots.vouched(), {a.key: a.expected for a in given}
    practice = [v.answer == expected[v.task] for v in votes if v.purpose == "practice"]
    real = [vote for vote in votes if vote.purpose != "practice"]
    known = ((v, vouched.get((v.item, v.revision)) or expected[v.task]) for v in real)
    checks = [vote.answer == answer for vote, answer in known if answer]
    share = [a for a in given if a.purpose != "practice"]
    last = last_answer_at(workspace, worker.name) or worker.arrived_at
    at_work = {"practising": "practising", "active": "working"}
    return WorkDone(
        worker_id=worker.worker_id,
        name=worker.name,
        status=worker.ending or at_work.get(person.state, "stopped"),
        excluded=person.state == "excluded",
        practice=len(given) - len(share),
        practice_right=sum(practice),
        dealt=len(share),
        answered=len(real),
        skipped=sum(a.closed == "skipped" for a in share),
        checks=len(checks),
        checks_right=sum(checks),
        task_minutes=round(sum(vote.seconds or 0 for vote in votes) / 60, 1),
        elapsed_minutes=round(max(0, last - worker.arrived_at) / 60, 1),
        arrived=datetime.fromtimestamp(worker.arrived_at, UTC).isoformat(timespec="seconds"),
    )


def write_work(workspace: Workspace, rows: Sequence[WorkDone], path: Path) -> None:
    """Write the table as a CSV file that only its owner can read. No cell can be a formula, since
    an id starts with a letter or a digit and workers type nothing else that is here."""
    if path.resolve().is_relative_to(workspace.releases.resolve()):
        raise FirsthandError(
            f"{path}: releases are public, and this names workers. Choose another."
        )
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([[field.name for field in fields(WorkDone)], *map(astuple, rows)])
    write_whole(path, text.getvalue(), mode=0o600)
