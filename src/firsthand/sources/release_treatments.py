"""Carrying a release's blur, masks and crops into the workspace that adds one of its tables."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from firsthand.schemas import FirsthandError, Item
from firsthand.schemas.manifest import MANIFEST, Manifest, seal_holds
from firsthand.schemas.treatment import Treatment, hides_less, strictest
from firsthand.sources.add_result import Intake, some

_RELEASE_COLUMNS = {"kind", "verdict", "decided_by", "revision", "question_id", "origin"}


def manifest_of(table: Path) -> Manifest | None:
    """That of the release which this file is a table of, if any. A damaged one is an error, as
    only it says what the release hides."""
    path = table.parent / MANIFEST
    if table.suffix != ".parquet" or not path.is_file():
        return None
    import pyarrow.parquet as pq  # slow to import

    from firsthand.sources.release_tables import read_manifest

    if not _RELEASE_COLUMNS.issubset(pq.read_schema(table).names):
        return None  # other data sets have files of that name too
    manifest = read_manifest(table.parent)
    if manifest.seal and not seal_holds(path.read_bytes()):
        raise FirsthandError(f"{path}: damaged: it has changed. Fetch the release again.")
    return manifest if table.name in manifest.files else None


def carry_treatments(intake: Intake, path: Path, manifest: Manifest, items: Iterable[Item]) -> None:
    """Set each source of a release's table to hide what the release hid. Call it before the items
    are stored, so that no crash leaves them untreated."""
    from firsthand.sources.release_tables import clips_of, read_rows

    # A bundled clip has had its treatment already.
    sources = {item.source for item in items if item.clip.video not in manifest.files}
    hidden: defaultdict[str, dict[str, Treatment]] = defaultdict(dict)
    for row in read_rows(path) if manifest.treatments else ():
        if (source := row["source"]) in sources:
            for id_ in (id_ for clip, _ in clips_of(row) for id_ in clip.recordings):
                own = manifest.treatments.get(id_, Treatment())
                hidden[source][id_] = own.model_copy(update={"tone_map": False})
    for source, by_recording in hidden.items():
        _carry(intake, source, by_recording)


def _carry(intake: Intake, source: str, by_recording: dict[str, Treatment]) -> None:
    workspace, warnings = intake.workspace, intake.result.warnings
    present = workspace.settings.treatments.get(source)
    lacking = {
        id_: own
        for id_, own in by_recording.items()
        if hides_less(strictest(present, workspace.footage.treatment(id_)), own)
    }
    if not lacking:
        return
    shared = list(lacking.values())
    # One recording's mask or crop might hide the answer in another.
    if len({(own.mask, own.crop) for own in by_recording.values()}) > 1:
        shared = [Treatment(blur=own.blur) for own in shared]
        regions = [f"{id_[:12]} ({_toml(t)})" for id_, t in lacking.items() if t.mask or t.crop]
        if regions:
            warnings.append(
                f"The release masks or crops only some recordings of {source!r}, or each in its "
                f"own way, and that is not done here: {some(regions)}. Add each such video with a "
                f"--source of its own, and set those under [sources.NAME]. {MANIFEST} lists all."
            )
    if (wanted := strictest(present, *shared)) and hides_less(present, wanted):
        fields = workspace.settings.source(source).model_dump(mode="json", exclude_defaults=True)
        workspace.set("sources", source, value=fields | wanted.model_dump(mode="json"))
        warnings.append(
            f"The release hides parts of its footage, so firsthand.toml now sets {_toml(wanted)} "
            f"for the source {source!r}."
        )


def _toml(treatment: Treatment) -> str:
    fields = treatment.model_dump(mode="json")
    return ", ".join(f"{name} = {json.dumps(value)}" for name, value in fields.items())
