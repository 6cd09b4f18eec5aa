"""Withheld answers: taking out of a public release all that would reveal them."""

import json
import re
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from firsthand.audit import Audit
from firsthand.release.version_diff import VersionRows
from firsthand.schemas import FirsthandError, Item, digest, options_of
from firsthand.schemas.item import SOURCE_JOINER
from firsthand.schemas.kind_rules import rules_of
from firsthand.schemas.option_order import blind_order
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import columns_of, withheld_cells
from firsthand.sources.release_tables import from_row
from firsthand.workspace import Workspace

RECORDINGS = "recordings.txt"
_ASKED = ("id", "kind", "recording", "start", "end", "file_name", "dialogue", "question", "options")
"""The shared columns that a withheld row keeps as they are. They are what a model is shown."""
_WORD = re.compile(r"[^\W\d_]{3,}")
_HEX = re.compile(r"[0-9a-f-]{16,}")


def splits_to_withhold(workspace: Workspace, present: Collection[str]) -> list[str]:
    settings = workspace.settings.release
    known = sorted({*settings.splits, *present})
    for name in settings.withhold:
        # A misspelt name would publish the answers, and that cannot be taken back.
        if name not in known:
            raise FirsthandError(
                f"firsthand.toml: release.withhold names {name!r}, but no split has that name. "
                f"The splits are {', '.join(known)}."
            )
    return sorted(set(settings.withhold).intersection(present))


def canary_of(workspace: Workspace) -> str:
    """The same in every version of one workspace, and in no other's."""
    mark = uuid.UUID(digest("canary", workspace.db.identity(), length=32), version=4)
    return f"BENCHMARK DATA: DO NOT TRAIN ON THIS. firsthand canary GUID {mark}"


def fingerprint(workspace: Workspace, items: Sequence[Item]) -> str:
    """Changes with any answer. It is keyed by a secret, so guesses cannot be tried against it."""
    answers = [
        (i.id, i.answer, columns_of(i.kind).reference_hash(i), i.oracle and i.oracle.time)
        for i in items
    ]
    return digest("answers", workspace.db.identity(), sorted(answers))


def alias_of(secret: str, item: Item) -> str:
    return f"{item.kind[0]}-{digest('alias', secret, item.id)}"


def aliases(
    workspace: Workspace, hidden: Sequence[Item], earlier: Sequence[VersionRows]
) -> dict[str, str]:
    """New ids for withheld items. An item's own id may name its answer, be a hash of it, or count
    along with it. One that an earlier version has under its own id keeps that, as the two rows
    could be matched by their words anyway, and people have replies to it."""
    secret, known = workspace.db.identity(), {id_ for version in earlier for id_ in version.rows}
    return {
        item.id: alias_of(secret, item)
        for item in hidden
        if item.id not in known or rules_of(item.kind).scenario_gives_answer
    }


def in_blind_order(item: Item, aliases: Mapping[str, str]) -> Item:
    """The order follows the released id, or it could be used to test guesses at the item's own."""
    as_released = item.model_copy(update={"id": aliases.get(item.id, item.id)})
    return item.model_copy(update={"options": blind_order(as_released).options})


def with_alias(row: Fields, aliases: Mapping[str, str]) -> Fields:
    """The row under its alias, if it has one. Its id in the workspace goes into `origin`, where
    only the private twin keeps it.
    """
    # A file's twin has its scenario first in the workspace, if its id recurs in another.
    twins = f"{row['scenario'] or 'none'}:{row['twin']}", row["twin"]
    row = row | {"twin": next((aliases[id_] for id_ in twins if id_ in aliases), row["twin"])}
    if row["id"] not in aliases:
        return row
    origin = json.loads(row["origin"]) | {"original_id": row["id"]}
    extra = json.loads(row["extra"]) | columns_of(row["kind"]).public_extra(from_row(row))
    return row | {"id": aliases[row["id"]], "origin": json.dumps(origin), "extra": _json(extra)}


def _json(fields: Fields) -> str:
    return json.dumps(fields, sort_keys=True, ensure_ascii=False)


def with_canary(row: Fields, canary: str) -> Fields:
    return row | {"extra": _json(json.loads(row["extra"]) | {"canary": canary})}


def _without_seed(row: Fields) -> Fields:
    """The seed drew the lures and the wrong intents of every split."""
    origin = {name: value for name, value in json.loads(row["origin"]).items() if name != "seed"}
    return row | {"origin": json.dumps(origin, separators=(",", ":"), ensure_ascii=False)}


def public_rows(workspace: Workspace, rows: Sequence[Fields], *, withheld: bool) -> list[Fields]:
    """A split as it is in the public folder of a version that withholds answers.

    If it is itself `withheld`, each row names the sources of them all. That credits and protects
    each source without telling the rows apart.
    """
    if not withheld:
        return list(map(_without_seed, rows))
    sources = {row["source"] for row in rows}
    sources |= {str(json.loads(row["extra"]).get("utterance_source", "drafted")) for row in rows}
    joined = SOURCE_JOINER.join(sorted(sources - {"drafted"}))
    secret = workspace.db.identity()
    return [withheld_row(row, secret, joined) for row in rows]


def withheld_row(row: Fields, secret: str, sources: str) -> Fields:
    """Only what is listed here or by the row's kind is kept, so a new column starts out empty."""
    columns, telling = columns_of(row["kind"]), rules_of(row["kind"]).scenario_gives_answer
    kept = {*_ASKED, *columns.public_columns, *(() if telling else columns.public_labels)}
    public = {name: value if name in kept else None for name, value in row.items()}
    public |= withheld_cells(row)
    marks = {name: value for name, value in json.loads(row["extra"]).items() if name == "canary"}
    public |= {
        "video": public["video"] or _neutral_name(row["recording"]),
        "edit": _with_neutral_inset(row["edit"]),
        "set": row["set"] and f"s-{digest('set', secret, row['set'])}",
        "question_id": f"q-{row['id'] if telling else digest('q', secret, row['question_id'])}",
        "source": sources,
        "revision": 1,
        "origin": "{}",
        "extra": _json(columns.public_extra(from_row(row)) | marks),
    }
    if "options" in row:
        public["option_ids"] = [o.id for o in options_of(row["options"], repeats_apart=True)]
    if turns := public.get("turns"):
        public["turns"] = [t | {"edit": _with_neutral_inset(t["edit"])} for t in turns]
    return public


def _neutral_name(recording: str | None) -> str:
    """A file is often named after what happens in it."""
    return f"{str(recording)[:16]}.mp4"


def _with_neutral_inset(edit: str | None) -> str | None:
    if not (inset := (fields := json.loads(edit or "{}")).get("inset")):
        return edit
    inset["video"] = _neutral_name(inset.get("recording"))
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False)


def list_footage(folder: Path, rows: Iterable[Fields]) -> bool:
    """Write the file names of these rows' footage that is not bundled, and say if there were any.

    Only mere codes are listed, as public collections have. A word could be matched with an option.
    """
    names = {row["video"] for row in rows if not row["file_name"]}
    if codes := [name for name in names if not _WORD.search(_HEX.sub("", Path(name).stem))]:
        (folder / RECORDINGS).write_bytes("".join(f"{name}\n" for name in sorted(codes)).encode())
    return bool(codes)


def _without_answer(row: Fields) -> Fields:
    """The columns that hold the row's answer, as every version of firsthand has withheld them."""
    shared = ["answer", "answer_span", "verdict", "decided_by", "draft_answer"]
    if rules_of(row["kind"]).scenario_gives_answer:
        shared += ["scenario", "task", "twin"]
    return {c: None for c in shared if c in row} | withheld_cells(row)


def reveals(row: Fields) -> bool:
    """Whether a row of a withheld split has its answer in any column."""
    return any(row[column] not in (empty, []) for column, empty in _without_answer(row).items())


def public_audit(found: Audit) -> Audit:
    """The audit without the details that would help to guess withheld answers. Even a probe's score
    on a small source can give one away.
    """
    blank: dict[str, object] = {"strongest": None, "probes": {}, "sources": {}}
    blank |= {"giveaways": [], "worst": [], "baselines": {}}
    faults = found.faults
    if any(rules_of(group.kind).scenario_gives_answer for group in found.groups.values()):
        faults = [fault.model_copy(update={"scenario": None}) for fault in faults]
    faults = sorted(faults, key=lambda fault: (fault.code, fault.scenario or ""))
    return found.model_copy(
        update={
            "groups": {name: g.model_copy(update=blank) for name, g in found.groups.items()},
            "faults": [f.model_copy(update={"item": None, "detail": "withheld"}) for f in faults],
        }
    )
