"""`manifest.json`: what a release holds."""

import hashlib
import re
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from firsthand.schemas.base import Record
from firsthand.schemas.treatment import Treatment

HUMAN_ANSWERS = "human_answers.jsonl"
MOST_CLIPS_IN_A_FOLDER = 10_000
"""The Hugging Face Hub refuses a commit that leaves more files than this in one folder."""
MANIFEST = "manifest.json"
# Hidden, so that `check`, `datasets` and uploads do not take them for part of the release.
OWN_CLIPS = ".clips"
RELEASE_FORMAT = 1
# Messages offer it in a command to paste.
_PackageName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
_SEAL = re.compile(rb'(?<=\n  "seal": ")[^"]*')


class FileEntry(Record):
    sha256: str
    bytes: int


class Split(Record):
    """The rows of a `withheld` split have no answers. Its `fingerprint`, which the private twin
    shares, changes when one of them does. `files` has a table for each of its `kinds`."""

    files: list[str]
    items: int
    kinds: dict[str, int]
    withheld: bool = False
    fingerprint: str | None = None


class Manifest(Record):
    """`files` lists every file of the release but the manifest, by its path inside it.

    A version that withholds answers has a `canary`, and a complete twin that is `private`.
    Only the twin then gives the `seed`. `seal` is the SHA-256 of this file with an empty seal.
    `plugins` names the package of each kind of item that firsthand itself does not bring.
    `treatments` says, by recording, what was blurred, masked, cropped or tone-mapped.
    """

    format: int
    name: str
    version: str
    made_with: str
    seed: int | None
    third_vote: Literal["always", "on-disagreement"]
    time_tolerance: float
    canary: str | None = None
    private: bool = False
    plugins: dict[str, _PackageName] = Field(default_factory=dict, exclude_if=lambda p: not p)
    treatments: dict[str, Treatment] = Field(default_factory=dict, exclude_if=lambda t: not t)
    splits: dict[str, Split]
    files: dict[str, FileEntry]
    seal: str = ""

    def sealed(self) -> bytes:
        return with_seal(self.model_dump_json(indent=2).encode() + b"\n")


def with_seal(text: bytes) -> bytes:
    """A manifest's text with the seal that it should have."""
    return _SEAL.sub(hashlib.sha256(_SEAL.sub(b"", text)).hexdigest().encode(), text)


def seal_holds(text: bytes) -> bool:
    return bool(_SEAL.search(text)) and with_seal(text) == text
