"""The result of one `add`, and `Intake`, which collects it: what went in, and what was refused."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from firsthand.schemas import FirsthandError, Progress, explain
from firsthand.sources.reading import Reading
from firsthand.workspace import Workspace


@dataclass(frozen=True)
class Refusal:
    path: str
    reason: str


@dataclass
class Added:
    """Counts of videos, items, utterances and narrated videos together.

    `kinds` splits `added` among them, and `formats` says what each file was read as.
    `reading` says how each file of items was read.
    """

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    refused: list[Refusal] = field(default_factory=list)
    kinds: dict[str, int] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    reading: list[Reading] = field(default_factory=list)


@dataclass(frozen=True)
class Intake:
    """What the steps of one `add` share. `source` and `wearer` are what the user named."""

    workspace: Workspace
    source: str | None
    local_only: bool
    progress: Progress
    result: Added = field(default_factory=Added)
    wearer: str | None = None

    def refuse(self, path: Path, reason: str) -> None:
        self.result.refused.append(Refusal(str(path), reason.removeprefix(f"{path.name}: ")))

    @contextmanager
    def refusing(self, path: Path, place: str | None = None) -> Iterator[None]:
        prefix = f"{place}: " if place else ""
        try:
            yield
        except ValidationError as error:
            self.refuse(path, prefix + explain(error))
        except (FirsthandError, ValueError) as error:
            self.refuse(path, f"{prefix}{error}")
        except OSError as error:
            self.refuse(path, f"{prefix}cannot be read: {error.strerror}.")

    def count(self, outcome: str, kind: str) -> None:
        setattr(self.result, outcome, getattr(self.result, outcome) + 1)
        if outcome == "added":
            self.result.kinds[kind] = self.result.kinds.get(kind, 0) + 1

    def protect(self, source: str) -> None:
        """Mark a source before anything of it is stored, so that no crash leaves it unmarked."""
        if self.local_only and not self.workspace.settings.source(source).local_only:
            self.workspace.set("sources", source, "local_only", value=True)


def some(things: Iterable[object]) -> str:
    names = [str(thing) for thing in things]
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
