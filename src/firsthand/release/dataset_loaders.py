"""Make a release open in other people's tools: datasets, Croissant, lmms-eval and Inspect."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
from jinja2 import Environment, StrictUndefined

from firsthand.audit import Audit
from firsthand.data_cards.croissant import CROISSANT, Described, croissant
from firsthand.data_cards.kind_card import WITHHELD, without_answer
from firsthand.data_cards.release_summary import Contents, listed
from firsthand.release.harnesses import default_split, harness_files, harness_kinds, holding
from firsthand.schemas import Item, digest, file_digest
from firsthand.schemas.kind_rules import outside_packages, rules_of
from firsthand.schemas.manifest import Split
from firsthand.sources.cells import Fields
from firsthand.sources.release_tables import clip_pattern, files_of, schema_of, table_name
from firsthand.verify import Judged
from firsthand.workspace import Workspace


def write_loaders(
    workspace: Workspace,
    folder: Path,
    version: str,
    splits: Mapping[str, Split],
    rows: Mapping[str, Sequence[Fields]],
    members: Mapping[str, Sequence[Item]],
    released: Sequence[Judged],
    audit: Audit,
    human: Sequence[Mapping[str, object]],
) -> None:
    """Add to a folder that has its tables and its card. `rows` are those that the tables were
    written from, and `members` their items, of which the withheld ones are only counted."""

    def written(name: str) -> Iterator[Fields]:
        return (row for kind in splits[name].kinds for row in rows[name] if row["kind"] == kind)

    every = [row for split in rows.values() for row in split]
    hashes = {file: file_digest(folder / file) for split in splits.values() for file in split.files}
    cast_by = Counter(str(vote.cast_by) for entry in released for vote in entry.votes)
    items = [
        _as_counted(item) if split.withheld else item
        for name, split in splits.items()
        for item in members[name]
    ]
    contents = Described(version, splits, hashes, every, Contents(items, human), cast_by, audit)
    described = {
        CROISSANT: json.dumps(croissant(workspace, contents), indent=2) + "\n",
        "README.md": _card((folder / "README.md").read_text("utf-8"), contents),
    }
    harnesses = harness_files(workspace, version, splits, written)
    for name, text in chain(harnesses, described.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            file.writelines([text] if isinstance(text, str) else text)


def _as_counted(item: Item) -> Item:
    """A withheld item, with what the description counts of it and without its answer."""
    changes: dict[str, object] = {"extra": item.extra}
    if rules_of(item.kind).scenario_gives_answer:
        changes["scenario"] = WITHHELD
    return without_answer(item).model_copy(update=changes)


def _card(card: str, contents: Described) -> str:
    """The card, with the splits in its front matter and a last section on loading."""
    clips = {name for row in contents.rows for name in files_of(row)}
    kinds = {kind: holding(contents.splits, kind) for kind in contents.held.kinds}
    # `datasets` chooses one reader for all configs, by the commonest suffix. Its video reader
    # needs every clip, and one to a row.
    has_turns = any(row.get("turns") for row in contents.rows)
    as_video = None not in clips and len(clips) > 1 and not has_turns
    header = ""
    for kind, splits in kinds.items():
        config = _config(contents, kind, splits, as_video) | {"default": not header}
        lines = "".join(f"    {key}: {json.dumps(value)}\n" for key, value in config.items())
        header += f"  - {lines.lstrip()}"
    jinja = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    section = jinja.from_string(Path(__file__).with_name("loading.md.jinja").read_text("utf-8"))
    scored = harness_kinds(contents.splits)
    loading = section.render(
        kinds={kind: default_split(splits) for kind, splits in kinds.items()},
        scored=listed(scored),
        scored_split=scored and default_split(holding(contents.splits, *scored)),
        others=listed([kind for kind in kinds if kind not in scored]),
        table_name=table_name,
        packages=outside_packages(kinds),
        as_video=as_video,
        uncut=None in clips,
        withheld=[name for name, split in contents.splits.items() if split.withheld],
    )
    return card.replace("\n---\n", f"\nconfigs:\n{header}---\n", 1) + loading


def _config(
    contents: Described, kind: str, splits: Collection[str], as_video: bool
) -> dict[str, object]:
    tables = {name: table_name(kind, name) for name in splits}
    numbered = re.fullmatch(r"\d+\.\d+\.\d+", contents.version)
    config: dict[str, object] = {
        "config_name": kind,
        # `datasets` keys its cache by the folder's name and this text, not by the files.
        "description": f"Version {contents.version}, tables {digest(contents.hashes)}",
        **({"version": contents.version} if numbered else {}),
        "data_files": [
            {"split": name, "path": [table, clip_pattern(contents.rows)] if as_video else [table]}
            for name, table in tables.items()
        ],
    }
    if as_video:
        config |= {"metadata_filenames": list(tables.values()), "features": _video_features(kind)}
    return config


def _video_features(kind: str) -> list[dict[str, object]]:
    """The columns, with `video` as the clip. It is not decoded, or no row would open without
    torchcodec and FFmpeg's libraries."""
    clip = {"dtype": {"video": {"decode": False}}}
    return [
        {"name": field.name} | (clip if field.name == "video" else _feature(field.type))
        for field in schema_of(kind)
        if field.name != "file_name"
    ]


def _feature(kind: pa.DataType) -> dict[str, object]:
    if pa.types.is_struct(kind):
        return {"struct": [{"name": part.name} | _feature(part.type) for part in kind]}
    if not pa.types.is_list(kind):
        return {"dtype": "float64" if pa.types.is_float64(kind) else str(kind)}
    if pa.types.is_struct(kind.value_type):
        return {"list": [{"name": part.name} | _feature(part.type) for part in kind.value_type]}
    return {"list": _feature(kind.value_type)["dtype"]}
