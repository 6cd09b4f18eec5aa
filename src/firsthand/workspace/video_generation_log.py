"""Each attempt to generate a video for a seed. They are kept in the log, which is only appended."""

from typing import Literal

from firsthand.schemas import Record
from firsthand.workspace.folder import Workspace

AttemptOutcome = Literal["scripted", "rendering", "filtered", "failed", "made", "faulty"]

_EVENT = "video-attempt"


class Attempt(Record):
    """One try at a seed's video, numbered from 1, as it stands now.

    It is `scripted` while it waits for footage and `rendering` while a video model works on it.
    It ends `filtered` by the model's provider, `failed` there, or `made`. A video that was made
    becomes `faulty` when a majority of reviewers tag it, and `tags` then holds their tags.
    Footage that had no script is here only once it is faulty, with its span in place of a seed.
    """

    seed: str
    number: int
    recording: str | None = None
    outcome: AttemptOutcome = "scripted"
    tags: tuple[str, ...] = ()
    model: str | None = None
    detail: str = ""


def record_attempt(workspace: Workspace, attempt: Attempt) -> None:
    workspace.db.log(_EVENT, attempt=attempt.model_dump(mode="json"))


def video_attempts(workspace: Workspace) -> list[Attempt]:
    """Every attempt in its latest state, in the order in which they began."""
    states = (Attempt(**event.details["attempt"]) for event in workspace.db.events(kind=_EVENT))
    return list({(state.seed, state.number): state for state in states}.values())
