"""Workspaces that earlier releases made, each with votes, a release and runs, in an archive."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pins import files
from pins.benchmark import KINDS, annotate
from pins.lab import LARGE, SMALL, Lab, rounded
from pins.recipes import decision_from_seeds

ARCHIVES = files.RECORDED / "workspaces"
STORE = "bench/firsthand.sqlite"
RELEASE = "bench/releases/1.0.0"


def construct(lab: Lab) -> None:
    """Every recipe, in commands that the first release had. The footage grows as it goes."""
    lab.add_videos("door")
    lab.run("construct", "sound")
    lab.run("construct", "dialogue")
    decision_from_seeds(lab, videos="ab")
    lab.watch("breakfast")
    lab.add_videos("breakfast")
    lab.set("assist", "mode", value="subtitle")
    lab.run("construct", "assist", "--subtask", "step", "--limit", 1)
    lab.use(SMALL)
    lab.add_videos("c")
    lab.run("construct", "dialogue")
    lab.use(LARGE)


def evaluate(lab: Lab, release: Path) -> None:
    for kind in KINDS:
        out = lab.root / "runs" / f"{kind}.json"
        asked = ["--kind", kind, "--model", LARGE, "--videos", lab.inputs, "--out", out]
        lab.run("evaluate", release, *asked, may_find_faults=True)


def contents(lab: Lab) -> dict[str, object]:
    """What the commands say that the workspace holds."""
    shown = {item.id: lab.run("show", item.id) for item in lab.stored_items()}
    said = {"status": lab.run("status"), "verify": lab.run("verify"), "show": shown}
    for kind in KINDS:
        said[f"compare {kind}"] = lab.run("compare", lab.root / "runs", "--kind", kind)
    return rounded(json.loads(json.dumps(said).replace(str(lab.folder), "/lab")))


def record(lab: Lab, archive: Path) -> None:
    lab.start()
    construct(lab)
    first = {item.kind: item.id for item in reversed(lab.stored_items()) if item.scenario}
    annotate(lab, {id_: ["ann", "ben"] for id_ in first.values()})
    lab.run("release", "1.0.0", "--allow-failed-audit")
    evaluate(lab, lab.folder / RELEASE)
    (lab.folder / "contents.json").write_text(json.dumps(contents(lab)), encoding="utf-8")

    _without_folder(lab.folder / STORE, lab.folder)
    archive.parent.mkdir(exist_ok=True)
    with ZipFile(archive, "w") as zipped:
        for path in sorted(path for path in lab.folder.rglob("*") if path.is_file()):
            name = path.relative_to(lab.folder).as_posix()
            if not name.startswith(("observed/", "bench/media/", "bench/.locks/")):
                data = path.read_bytes().replace(bytes(lab.folder), b"/lab")
                zipped.writestr(ZipInfo(name), data, ZIP_DEFLATED)


def _without_folder(store: Path, folder: Path) -> None:
    """Write the store again as if it had been made in /lab."""
    with closing(sqlite3.connect(store)) as old:
        (version,) = old.execute("PRAGMA user_version").fetchone()
        script = "\n".join(old.iterdump()).replace(str(folder), "/lab")
    store.unlink()
    with closing(sqlite3.connect(store)) as new:
        new.executescript(f"{script} PRAGMA user_version = {version};")
