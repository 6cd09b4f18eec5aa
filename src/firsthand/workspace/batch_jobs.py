"""What must outlive a `--batch` run: the jobs that are out, and what the run has cost so far."""

from pydantic import Field

from firsthand.schemas import Record
from firsthand.workspace.database import Database

_JOBS, _ACCOUNTS = "batch-jobs", "batch-tabs"


class BatchJob(Record):
    """A batch of requests. It is stored under our own `tag` before it is sent, and gets the
    service's `id` once that answers.

    `limits` are the output caps by request key, and `worst` the most dollars that it can cost.
    """

    tag: str
    model: str
    file: str
    at: float
    limits: dict[str, int]
    worst: float
    id: str | None = None


class BatchAccount(Record):
    """Shared by a run and the reruns that resume it: the dollars `spent`, the requests `refused`
    with their causes, and by model the most requests that the service will hold `at_once`."""

    spent: float = 0.0
    refused: dict[str, str] = Field(default_factory=dict)
    at_once: dict[str, int] = Field(default_factory=dict)


class BatchStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def jobs(self) -> list[BatchJob]:
        return [BatchJob.model_validate_json(body) for body in self._db.notes(_JOBS).values()]

    def put(self, job: BatchJob) -> None:
        self._db.note(_JOBS, job.tag, job.model_dump_json())

    def remove(self, job: BatchJob) -> None:
        self._db.note(_JOBS, job.tag, None)

    def account(self, run: str) -> BatchAccount:
        return BatchAccount.model_validate_json(self._db.notes(_ACCOUNTS).get(run, "{}"))

    def set_account(self, run: str, account: BatchAccount | None) -> None:
        self._db.note(_ACCOUNTS, run, account.model_dump_json() if account else None)
