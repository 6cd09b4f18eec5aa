"""The files with which a release runs in lmms-eval and in Inspect."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from firsthand.media import CLIP_FPS
from firsthand.prompts import Prompts
from firsthand.release.clips import clip_path
from firsthand.schemas import LETTERS
from firsthand.schemas.kind_rules import in_kind_order
from firsthand.schemas.manifest import Split
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import columns_of
from firsthand.sources.release_tables import clips_of, table_name
from firsthand.workspace import Workspace

_CARRIED = Path(__file__).with_name("carried")
_STEMMER_FILES = ("english_stemmer.py", "basestemmer.py", "among.py")
_LMMS_TASK = """\
task: firsthand_{split}
dataset_path: parquet
dataset_kwargs:
  data_files:
    {name}: {tables}
test_split: {name}
output_type: generate_until
cluster_key: recording
process_docs: !function utils.process_docs
doc_to_visual: !function utils.doc_to_visual
doc_to_text: !function utils.doc_to_text
doc_to_messages: !function utils.doc_to_messages
doc_to_target: !function utils.doc_to_target
process_results: !function utils.process_results
generation_kwargs:
  max_new_tokens: {tokens}
  until: []  # by default a reply is cut at its first empty line, before it concludes
  do_sample: false
metadata:
  version: {version}
metric_list:
  - metric: unparsed
    aggregation: !function utils.count_unparsed
    higher_is_better: false
"""
_LMMS_ACCURACY = """\
  - metric: accuracy
    aggregation: !function utils.mean_score
    higher_is_better: true
"""


def default_split(splits: Mapping[str, object]) -> str:
    return "test" if "test" in splits else min(splits)


def holding(splits: Mapping[str, Split], *kinds: str) -> dict[str, Split]:
    """The splits that have items of any of these kinds."""
    return {name: split for name, split in splits.items() if split.kinds.keys() & set(kinds)}


def harness_kinds(splits: Mapping[str, Split]) -> list[str]:
    """The kinds that the harnesses can score. Others take a judge, or a score of their own."""
    kinds = in_kind_order(kind for split in splits.values() for kind in split.kinds)
    return [kind for kind in kinds if columns_of(kind).in_harnesses]


def harness_files(
    workspace: Workspace,
    version: str,
    splits: Mapping[str, Split],
    rows_in: Callable[[str], Iterable[Fields]],
) -> Iterator[tuple[str, str | Iterator[str]]]:
    """Each file's path in the release, and its text or lines. Users' text goes into JSON only."""
    kinds = harness_kinds(splits)
    if not (splits := holding(splits, *kinds)):
        return
    settings, prompts = workspace.settings, Prompts.of(workspace)
    path_of = cache(partial(clip_path, treatment_of=cache(workspace.footage.treatment)))
    for path in sorted(_CARRIED.rglob("*.py")):
        yield path.relative_to(_CARRIED).as_posix(), path.read_text("utf-8")
    for name, source in _parser_files().items():
        yield f"harness/answers/{name}", source
    shared = {
        "name": settings.name,
        "version": version,
        "splits": list(splits),
        "default_split": default_split(splits),
        "clip_fps": CLIP_FPS,
        "frames": settings.construction.frames,
        "frame_size": settings.construction.frame_size,
        "max_output_tokens": settings.calls.max_output_tokens,
    }
    yield "harness/settings.json", json.dumps(shared, indent=2) + "\n"
    for name, split in splits.items():
        lines = (
            json.dumps(_posed(row, prompts, path_of(*clips_of(row)[0]))) + "\n"
            for row in rows_in(name)
            if row["kind"] in kinds
        )
        yield f"harness/{name}.jsonl", lines
        task = _LMMS_TASK.format(
            split=name,
            name=json.dumps(name),  # YAML would read a split called "no" as false
            tables=json.dumps([f"../{table_name(k, name)}" for k in kinds if k in split.kinds]),
            tokens=settings.calls.max_output_tokens,
            version=json.dumps(version),
        )
        yield f"lmms_eval/firsthand_{name}.yaml", task if split.withheld else task + _LMMS_ACCURACY


def _parser_files() -> dict[str, str]:
    """The package `firsthand.text` as it is, with Snowball's stemmer and its licence."""
    sources = [file for file in files("firsthand.text").iterdir() if file.name.endswith(".py")]
    sources += [files("snowballstemmer") / name for name in _STEMMER_FILES]
    texts = {file.name: file.read_text("utf-8") for file in sources}
    licence = distribution("snowballstemmer").read_text("licenses/COPYING") or ""
    return dict(sorted(texts.items())) | {"SNOWBALL_LICENSE": licence}


def _posed(row: Fields, prompts: Prompts, clip: str) -> dict[str, object]:
    """`messages` and `clip` are all that a model is shown."""
    prompt = prompts.render(
        "choice",
        small=False,
        shown="clip",
        dialogue=[{key: _line(t[key]) for key in ("speaker", "text")} for t in row["dialogue"]],
        question=_line(row["question"]),
        options=list(zip(LETTERS, map(_line, row["options"]), strict=False)),
    )
    canary = json.loads(row["extra"]).get("canary")
    return {
        **({"canary": canary} if canary else {}),
        **{key: row[key] for key in ("id", "task", "source", "recording", "options", "answer")},
        "scenario": row["scenario"] or "none",
        "clip": clip,
        "messages": [message._asdict() for message in prompt.messages],
    }


def _line(text: str) -> str:
    return " ".join(text.split())
