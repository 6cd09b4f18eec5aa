"""Find a prompt's file, and turn it into chat messages.

| A prompt named | Is the file | Unless the workspace has |
|---|---|---|
| `history` | Ours | `prompts/history.jinja` |
| `my_lab/order` | `prompts/order.jinja` in the package `my_lab` | `prompts/my_lab/order.jinja` |
| `why`, a question type | | `prompts/why.jinja`, which it must have |
"""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, MutableMapping
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self

from jinja2 import (
    Environment,
    FileSystemLoader,
    StrictUndefined,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
    meta,
    nodes,
)
from jinja2.sandbox import ImmutableSandboxedEnvironment

from firsthand.schemas import FirsthandError, digest

BUILT_IN = Path(__file__).parent
Speaker = Literal["system", "user", "assistant"]
_SPEAKERS: tuple[Speaker, ...] = ("system", "user", "assistant")
_MISTAKES = (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError)


class Message(NamedTuple):
    role: Speaker
    text: str


class Prompt(NamedTuple):
    """`hash` is that of the file, so it names the wording whatever was filled in.

    `task_turn` is the message that carries any footage: after the examples, before a repair.
    """

    name: str
    hash: str
    messages: tuple[Message, ...]
    task_turn: int

    def followed_by(self, reply: str, request: str) -> "Prompt":
        turns = Message("assistant", reply or "(nothing)"), Message("user", request)
        return self._replace(messages=self.messages + turns)

    def ending_with(self, other: "Prompt") -> "Prompt":
        """With the text of another prompt after the task, so that the front is still shared."""
        *before, task = self.messages
        task = task._replace(text=f"{task.text}\n\n{other.messages[-1].text}")
        return self._replace(messages=(*before, task))


class _HasPrompts(Protocol):
    """A workspace, which this package may not import."""

    @property
    def prompts(self) -> Path: ...

    @property
    def own_prompts(self) -> Collection[str]: ...


class Prompts:
    """Our prompts, plug-ins' prompts and a workspace's own.

    Args:
        overrides: The workspace's `prompts/` folder. A file there replaces the one of its name.
        own: The names of the files there that replace nothing, because the settings name them.

    Raises:
        FirsthandError: If nothing names a file in `overrides`, as when its name is misspelt.
    """

    def __init__(self, overrides: Path, own: Iterable[str] = ()) -> None:
        self._overrides = overrides
        self._hashes: dict[str, str] = {}
        self.as_rendered: dict[str, str] = {}
        """The text that each file had when it was first rendered. It is not read again."""
        self._loader = _Loader([overrides, BUILT_IN], encoding="utf-8-sig")
        self._jinja = _Sandbox(
            loader=self._loader,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._refuse_unused_files({f"{name}.jinja" for name in own})

    @classmethod
    def of(cls, workspace: _HasPrompts) -> Self:
        """The prompts as this workspace has them."""
        return cls(workspace.prompts, workspace.own_prompts)

    def render(self, name: str, **values: object) -> Prompt:
        """Fill in a prompt. Only its `{% call user() %}` blocks and the like make messages,
        so no value can start a turn of its own. A file with none is one user message."""
        messages: list[Message] = []
        file = f"{name}.jinja"
        blocks = {str(role): partial(_collect, messages, role) for role in _SPEAKERS}
        try:
            rest = self._jinja.get_template(file).render(**blocks, **values).strip()
        except _MISTAKES as error:
            raise self._explained(file, error, values) from None
        if rest:
            messages.append(Message("user", rest))
        if not messages:
            raise FirsthandError(f"{self._path(file)}: it is empty. Write the prompt in it.")
        if messages[-1].role != "user":
            raise FirsthandError(f"{self._path(file)}: end it with a user() block.")
        if name not in self._hashes:
            # Our own files are known from the version, so only other includes count.
            texts = self.sources([file])
            self.as_rendered = texts | self.as_rendered
            parts = sorted(texts.keys() - _files_in(BUILT_IN) - {file})
            self._hashes[name] = digest(*map(self._source, [file, *parts]), length=12)
        return Prompt(name, self._hashes[name], tuple(messages), len(messages) - 1)

    def check(self, name: str, **values: object) -> None:
        """Raise the error that rendering would, and one for an unknown value in a branch that
        these values do not take, so that a mistake is found before any call is paid for."""
        self.render(name, **values)
        file = f"{name}.jinja"
        tree = self._jinja.parse(self._source(file))
        assigned = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
        if unknown := meta.find_undeclared_variables(tree) - {*values, *_SPEAKERS, *assigned}:
            raise self._explained(file, TemplateError(f"{min(unknown)!r} is undefined"), values)

    def overridden(self) -> list[str]:
        """The files in the workspace's folder."""
        found = self._overrides.rglob("*.jinja")
        return sorted(path.relative_to(self._overrides).as_posix() for path in found)

    def sources(self, files: Iterable[str]) -> dict[str, str]:
        """The text that is used for each file, and for those that they include. A file that is
        missing or cannot be read is left out."""
        texts, files = {}, list(files)
        for file in sorted({*files, *self._included(files)}):
            with suppress(TemplateNotFound, UnicodeDecodeError):
                texts[file] = self._source(file)
        return texts

    def _source(self, file: str) -> str:
        return self._loader.get_source(self._jinja, file)[0]

    def _path(self, file: str) -> Path:
        """The file that is used, or else where it should be."""
        package, _, rest = file.partition("/")
        folder = _folder_of(package) if rest else None
        override = self._overrides / file
        return folder / rest if folder and not override.exists() else override

    def _explained(
        self, file: str, error: Exception, values: Mapping[str, object]
    ) -> FirsthandError:
        if isinstance(error, TemplateNotFound):
            return FirsthandError(
                f"{self._path(str(error.name))}: no such file. Write it, or correct its name."
            )
        if isinstance(error, UnicodeDecodeError):
            return FirsthandError(f"{self._path(file)}: not UTF-8 text. Save it as UTF-8.")
        place = str(self._path(file))
        if isinstance(error, TemplateSyntaxError):
            place = f"{self._path(error.name or file)}, line {error.lineno}"
        cause = str(error).removesuffix(".")
        return FirsthandError(f"{place}: {cause}. It is given: {', '.join(values)}.")

    def _included(self, files: Iterable[str]) -> set[str]:
        """The files that these include, import or extend, at any depth."""
        found, waiting = set[str](), list(files)
        while waiting:
            try:
                tree = self._jinja.parse(self._source(waiting.pop()))
            except _MISTAKES:
                continue  # rendering the file will say what is wrong with it
            for file in meta.find_referenced_templates(tree):
                if file and file not in found and self._path(file).is_file():
                    found.add(file)
                    waiting.append(file)
        return found

    def _refuse_unused_files(self, own: set[str]) -> None:
        """A folder that is no installed plug-in's is left alone: the plug-in may be missing."""
        known, present = _files_in(BUILT_IN) | own, _files_in(self._overrides)
        for folder in self._overrides.glob("*/"):
            package = folder.name.replace("-", "_")
            if originals := _folder_of(package):
                known |= {f"{package}/{file}" for file in _files_in(originals)}
                present |= {f"{folder.name}/{file}" for file in _files_in(folder)}
        if present <= known:
            return
        if unused := present - known - self._included(present):
            file = min(unused)
            close = get_close_matches(file, known - present, n=1, cutoff=0.85)
            remedy = f"If it is meant as {close[0]}, rename it" if close else _REMEDIES
            raise FirsthandError(f"{self._overrides / file}: overrides nothing. {remedy}.")


def _collect(messages: list[Message], role: Speaker, caller: Callable[[], str]) -> str:
    messages.append(Message(role, caller().strip()))
    return ""


_REMEDIES = (
    "For a question type, add a [question_type.NAME] table of its name to firsthand.toml. A "
    f"plug-in's prompt goes in a folder named for its package. Ours are in {BUILT_IN}"
)


class _Sandbox(ImmutableSandboxedEnvironment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> dict[str, Any]:
        """Each rendering copies them, which is slow from Jinja's own chain of maps."""
        return {**self.globals, **(d or {})}


class _Loader(FileSystemLoader):
    """Looks in the package that a name begins with, after the usual folders."""

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        package, _, rest = template.partition("/")
        try:
            return super().get_source(environment, template)
        except TemplateNotFound:
            folder = _folder_of(package) if rest else None
            if not (folder and (folder / rest).is_file()):
                raise
        return FileSystemLoader(folder, self.encoding).get_source(environment, rest)


def _folder_of(package: str) -> Path | None:
    """The `prompts` folder of an installed package. Nothing is imported to find it, so a name
    with a dot is found only if it has been imported already."""
    if not (package.isidentifier() or package in sys.modules):
        return None
    try:
        spec = find_spec(package)
    except ValueError:  # a module that was not made from a file
        return None
    places = spec.submodule_search_locations or () if spec else ()
    return next(filter(Path.is_dir, (Path(place, "prompts") for place in places)), None)


def _files_in(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*.jinja")}
