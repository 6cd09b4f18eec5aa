"""Keeps annotators' names and addresses, keys and local paths out of a release."""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path, PurePath

import pyarrow as pa

from firsthand.schemas import FirsthandError, Item
from firsthand.sources.release_tables import release_tables
from firsthand.workspace import Workspace
from firsthand.workspace.wearers import WEARER

_KEY_VARIABLES = (
    *("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY"),
    *("LABEL_STUDIO_API_KEY", "PGPASSWORD", "HF_TOKEN"),
)
_SHORTEST_KEY = 12  # a server that needs no key is often given a word, such as "none"
_PATH = re.compile(
    r"""(?<![^\s"'=(,;\[])(~?/[^\s/]+/[^\s/]|~/\S|[A-Za-z]:[\\/]\S|\\\\\w+\\|file://)"""
)
_ADDRESS = re.compile(r"[\w+-]@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}")
_PERSON_COLUMN = re.compile(r"(?i)annotator|label+er|reviewer|worker_?id|e-?mail|completed_by")
REMOVED = "[removed]"
_MEDIA = (".mp4", ".parquet")


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Finds any of the names as a word. One who is called 7 or A is in every column, and is not
    named by it."""
    telling = [re.escape(name) for name in names if sum(map(str.isalpha, name)) > 1]
    return re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(telling) or '(?!)'})(?![^\W_])")


class Scrubber:
    """Finds private text in what is to be released. An extra column that holds some is left out. If
    it is in an item itself, the release is refused.
    """

    def __init__(self, workspace: Workspace) -> None:
        settings, people = workspace.settings, workspace.ballots.annotators().values()
        variables = {*_KEY_VARIABLES, *(m.api_key_env or "" for m in settings.model.values())}
        keys = (os.environ.get(name, "").strip() for name in variables)
        folders = {workspace.root, Path.home(), *(p.parent for p in workspace.footage.files())}
        # A maintainer who also annotates may give their own address as the contact.
        contact = (settings.release.contact or "").casefold()
        secrets = {
            "a key": [key for key in keys if len(key) >= _SHORTEST_KEY],
            "a local path": [str(folder) for folder in _outermost(folders)],
            "an annotator's address": [
                p.email for p in people if p.email.casefold() not in contact
            ],
        }
        self._secrets = {text.casefold(): what for what in secrets for text in secrets[what]}
        self._without_addresses = {t: what for t, what in self._secrets.items() if "@" not in t}
        self._names = name_pattern(person.name for person in people)

    def cleaned(
        self, items: Sequence[Item], wearers: Iterable[str] = ()
    ) -> tuple[list[Item], list[str]]:
        """The items as they may be published, and a warning for each column that was left out.

        A column goes whole: one that names a known person in one row names others elsewhere.
        """
        dropped: dict[str, str] = {}
        worn_by = name_pattern(set(wearers))
        for item in items:
            for column, value in item.extra.items():
                if column not in dropped and (found := self._private(column, value, worn_by)):
                    dropped[column] = found
        clean = [_without(item, dropped) for item in items]
        return clean, [
            f"The column {k} is left out, as it may hold {v}." for k, v in dropped.items()
        ]

    def redacted(self, typed: str, item: Item) -> str:
        """What someone typed, less the words that are private. A name that the item has stays."""
        own = " ".join([item.question, item.answer, *item.alternatives]).casefold()
        known = set(self._names.findall(own))

        def word(found: re.Match[str]) -> str:
            private = _PATH.search(found[0]) or _ADDRESS.search(found[0])
            return REMOVED if private or self._secret_in(found[0]) else found[0]

        text = re.sub(r"\S+", word, typed)
        return self._names.sub(
            lambda name: name[0] if name[0].casefold() in known else REMOVED, text
        )

    def _private(self, column: str, value: object, wearers: re.Pattern[str]) -> str | None:
        text = "\n".join([column, *_texts(value)])
        if _PERSON_COLUMN.search(column) or self._names.search(text):
            return "an annotator's name"
        if column != WEARER and wearers.search(text):
            return "a wearer's name"
        if _PATH.search(text):
            return "a local path"
        return "an address" if _ADDRESS.search(text) else self._secret_in(text)

    def _secret_in(self, text: str) -> str | None:
        text = text.casefold()
        # Most secrets are annotators' addresses, and most texts have no @.
        for secret, what in (self._secrets if "@" in text else self._without_addresses).items():
            # After a letter, a folder is the end of a web address.
            start = r"(?<![\w.])" if secret.startswith("/") else ""
            if secret in text and re.search(start + re.escape(secret), text):
                return what
        return None

    def sweep(self, folder: Path) -> None:
        """Search every file of a written release for keys, local paths and annotators' addresses,
        and raise an error that names the first.
        """
        batches = (batch for _, _, table in release_tables(folder) for batch in table.to_batches())
        suspect = (b for b in batches if self._secret_in("\n".join(_texts_in(b.columns))))
        for row in (row for batch in suspect for row in batch.to_pylist()):
            if found := self._secret_in("\n".join(_texts(row))):
                column = next(k for k, v in row.items() if self._secret_in("\n".join(_texts(v))))
                raise FirsthandError(
                    f"Not released: item {row['id']}: its {column} holds {found}. "
                    "Edit or withdraw the item, or correct its file and add that again."
                )
        for path in sorted(folder.rglob("*")):
            for text in _pieces(path) if path.is_file() and path.suffix not in _MEDIA else ():
                # The card escapes Markdown with backslashes.
                if found := self._secret_in(text) or self._secret_in(text.replace("\\", "")):
                    raise FirsthandError(
                        f"Not released: {path.name} would hold {found}. Take it out of the note "
                        "and of firsthand.toml, whose [release] and [sources] are published."
                    )


def _pieces(path: Path) -> Iterator[str]:
    """A file's text, in whole lines of about a megabyte together."""
    with path.open(encoding="utf-8", errors="replace") as file:
        while lines := file.readlines(2**20):
            yield "".join(lines)


def _without(item: Item, columns: Container[str]) -> Item:
    """The item without those extra columns, and without the folders in its models' names."""
    extra = {k: v for k, v in item.extra.items() if k not in columns}
    models = item.origin.public_models
    if (len(extra), models) == (len(item.extra), item.origin.models):
        return item
    origin = item.origin.model_copy(update={"models": models})
    return item.model_copy(update={"extra": extra, "origin": origin})


def _outermost(folders: Iterable[PurePath]) -> set[PurePath]:
    """The folders to search for. One inside another is found with it, and a short one such as /data
    reveals nothing and may well occur in a text.
    """
    telling = {folder for folder in folders if len(folder.parts) > 2}
    return {folder for folder in telling if telling.isdisjoint(folder.parents)}


def _texts_in(columns: Iterable[pa.Array]) -> list[str]:
    """The texts of many rows at once, which is several times quicker than row by row."""
    texts = []
    for column in columns:
        if pa.types.is_struct(column.type):
            texts += _texts_in(column.flatten())
        elif pa.types.is_list(column.type):
            texts += _texts_in([column.flatten()])
        elif pa.types.is_string(column.type):
            texts += column.drop_null().to_pylist()
    return texts


def _texts(value: object) -> list[str]:
    texts, waiting = [], [value]
    while waiting:
        if isinstance(part := waiting.pop(), str):
            texts.append(part)
        elif isinstance(part, dict):
            waiting += reversed([*part, *part.values()])
        elif isinstance(part, list):
            waiting += reversed(part)
        elif part is not None:
            texts.append(json.dumps(part))
    return texts
