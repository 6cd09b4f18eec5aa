"""Carrying a release's blur, masks and crops into the workspace that adds one of its tables."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from firsthand.schemas import FirsthandError, Item
from firsthand.schemas.manifest import MANIFEST
from firsthand.schemas.treatment import Treatment, hides_less, strictest
from firsthand.sources.add_result import Intake, some


def carry_treatments(intake: Intake, path: Path, items: Iterable[Item]) -> None:
    """Set each source of a release's table to hide what the release hid. Call it before the items
    are stored, so that no crash leaves them untreated. Any other file is left alone."""
    if path.suffix != ".parquet" or not (path.parent / MANIFEST).is_file():
        return
    # pyarrow is slow to import
    from firsthand.sources.release_tables import clips_of, read_manifest, read_rows

    try:
        manifest = read_manifest(path.parent)
    except FirsthandError:  # other data sets have files of that name too
        return
    if path.name not in manifest.files:
        return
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
