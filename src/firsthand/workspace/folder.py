"""The workspace folder: making one, opening one, and what is where in it."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from importlib.resources import files
from pathlib import Path
from typing import Self

from firsthand import plugins
from firsthand.schemas import FirsthandError
from firsthand.workspace.action_log import ActionLog
from firsthand.workspace.ballots import BallotStore
from firsthand.workspace.calls import CallStore
from firsthand.workspace.database import Database
from firsthand.workspace.edits import EditStore
from firsthand.workspace.file_limits import toml_text
from firsthand.workspace.footage import FootageStore
from firsthand.workspace.items import ItemStore
from firsthand.workspace.model_names import load_provider
from firsthand.workspace.replies import ReplyStore
from firsthand.workspace.settings import Settings, parse_settings

SETTINGS_FILE = "firsthand.toml"
STORE_FILE = "firsthand.sqlite"


class Busy(FirsthandError):
    """Another process is doing the same job in this workspace."""


def write_whole(path: Path, text: str, mode: int = 0o644) -> None:
    """Replace a file so that a crash leaves the old text or the new, never a part.

    Args:
        path: The file. Its folder must exist.
        text: What it is to hold, which is written as UTF-8.
        mode: Its permissions.
    """
    partial = path.with_name(f".{os.getpid()}-{threading.get_native_id()}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode)
        with partial.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


class Workspace:
    """An open workspace. Use it as a context manager, or call `close`."""

    is_scratch = False
    """Whether it is the copy that `scratch` gives, through which no model may be called."""

    def __init__(self, root: Path | str = ".") -> None:
        self.root = Path(root).resolve()
        if not (self.root / SETTINGS_FILE).is_file():
            raise FirsthandError(
                f"{self.root}: not a workspace, as it has no {SETTINGS_FILE}. "
                "Run `firsthand init` there, or name a workspace with `firsthand -C DIR`."
            )
        self.settings: Settings = self._read_settings()
        self._use(Database(self.root / STORE_FILE))
        self.media = self.root / "media"
        self.prompts = self.root / "prompts"
        self.releases = self.root / "releases"

    def _use(self, db: Database) -> None:
        self.db = db
        self.footage = FootageStore(db, self.root, lambda: self.settings.treatments)
        self.items = ItemStore(db)
        self.edits = EditStore(db, self.items)
        self.actions = ActionLog(db, self.items, self.edits)
        self.replies = ReplyStore(db)
        self.calls = CallStore(db)
        self.ballots = BallotStore(db)

    @contextmanager
    def scratch(self, *, empty: bool = False) -> Iterator[Self]:
        """A copy that is thrown away afterwards, for a dry run.

        It has its own store and an empty `root`. Its footage, `media` and `prompts` are this one's.
        With `empty`, the store is a new one and not a copy.
        """
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="firsthand-") as folder:
            scratch = copy(self)
            store = Path(folder, STORE_FILE)
            scratch._use(Database(store) if empty else self.db.scratch_copy(store))
            scratch.db.run("PRAGMA synchronous = OFF")
            scratch.root, scratch.is_scratch = Path(folder).resolve(), True
            with scratch:
                yield scratch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @property
    def own_prompts(self) -> tuple[str, ...]:
        """The names of the prompts that the settings call for: one for each question type."""
        return tuple(self.settings.question_type)

    def _read_settings(self) -> Settings:
        try:
            return parse_settings(toml_text(self.root / SETTINGS_FILE), self.root / SETTINGS_FILE)
        except FirsthandError as error:
            if "no such setting" not in str(error):
                raise
            if (self.root / STORE_FILE).exists():  # which says for certain, if its format is newer
                Database(self.root / STORE_FILE).close()
            raise FirsthandError(f"{error} If a newer firsthand wrote it, upgrade.") from None

    def set(self, *keys: str, value: object) -> None:
        """Change one setting in the file, as in `set("construct", "frames", value=8)`."""
        text = _edited(toml_text(self.root / SETTINGS_FILE), {keys: value})
        self.settings = parse_settings(text, SETTINGS_FILE)
        write_whole(self.root / SETTINGS_FILE, text)

    def local_recordings(self) -> frozenset[str]:
        """The recordings whose clips are never passed on: those of a `local_only` source, and those
        that an item of such a source shows, whichever other items show them too.
        """
        marked = {name for name, source in self.settings.sources.items() if source.local_only}
        if not marked:
            return frozenset()
        private = (item for item in self.items.all() if item.source in marked)
        shown = {id_ for item in private for clip in item.clips for id_ in clip.recordings}
        return frozenset(shown | {r.id for r in self.footage.all().values() if r.source in marked})

    def require_treated_sources(self, others: Iterable[str] = ()) -> None:
        """Refuse to go on if `blur`, `mask` or `crop` is set for a source that does not exist.
        A misspelt name hides nothing, and by the time that showed it would be too late.

        Args:
            others: Sources in use that the workspace does not hold, such as an item file's.
        """
        if not (treated := self.settings.treatments):
            return
        known = self.items.sources().union(others)
        if unknown := treated.keys() - known:
            raise FirsthandError(
                f"firsthand.toml sets blur, mask or crop for {min(unknown)!r}, but no source has "
                f"that name. Correct or remove it. The sources are: {', '.join(sorted(known))}."
            )

    @contextmanager
    def exclusive(self, job: str) -> Iterator[None]:
        """Keep a second process from doing the same job here, and paying or sending twice.

        It waits for a step that is being done `briefly`.
        """
        with self._locked(job, ""), self._locked(job, ".turn", wait=-1):
            yield

    @contextmanager
    def briefly(self, job: str) -> Iterator[None]:
        """Do one short step of a job. Unlike `exclusive`, it makes a command wait and not fail."""
        with self._locked(job, ".turn"):
            yield

    @contextmanager
    def _locked(self, job: str, suffix: str, wait: float = 0) -> Iterator[None]:
        from filelock import FileLock, Timeout

        (self.root / ".locks").mkdir(exist_ok=True)
        lock = FileLock(self.root / ".locks" / (job.replace(" ", "-") + suffix), thread_local=False)
        try:
            lock.acquire(timeout=wait, poll_interval=0.002)  # often enough to get in between steps
        except Timeout:
            raise Busy(
                f"{self.root}: another `{job}` is running here. Wait for it to end."
            ) from None
        try:
            yield
        finally:
            lock.release()


def _edited(text: str, changes: dict[tuple[str, ...], object]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    for keys, value in changes.items():
        table = document
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        table[keys[-1]] = value
    return tomlkit.dumps(document)


def init(
    root: Path | str = ".",
    *,
    provider: str = "local",
    model: str | None = None,
    base_url: str | None = None,
) -> Workspace:
    """Make a workspace, and open it.

    Args:
        root: Its folder, which is made if need be.
        provider: The name of an installed provider.
        model: One model to be both the writer and the watcher. Default: the provider's.
        base_url: The address of a compatible server.
    """
    root = Path(root).resolve()
    chosen = load_provider(provider)
    models = (model, model) if model else chosen.default_models
    if not models:
        raise FirsthandError(f"The provider {provider} has no default model. Give --model NAME.")
    if base_url and not chosen.hosted:
        raise FirsthandError("--base-url names a server. Use it with --provider openai.")
    if (root / SETTINGS_FILE).exists():
        raise FirsthandError(f"{root}: already a workspace. Edit its {SETTINGS_FILE} instead.")

    changes: dict[tuple[str, ...], object] = {("name",): root.name or "benchmark"}
    for role, own_name in zip(("writer", "watcher"), models, strict=True):
        name = f"{provider}:{own_name.removeprefix(provider + ':')}"
        changes["models", role] = name
        if base_url:
            changes["model", name, "base_url"] = base_url
        if (package := plugins.package_of("providers", provider)) != plugins.OWN_PACKAGE:
            changes["model", name, "package"] = package
    for setting, value in chosen.initial_settings.items():
        changes[tuple(setting.split("."))] = value
    text = _edited((files(__package__) / "template.toml").read_text("utf-8"), changes)
    parse_settings(text, "init")

    for folder in ("media", "prompts", "releases"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    write_whole(root / SETTINGS_FILE, text)
    return Workspace(root)
