"""The formats that are not one benchmark's: plain item files, narration, utterances and video."""

from firsthand import plugins
from firsthand.sources import ego4d_narration, mintrec, narration_table, plain_rows
from firsthand.sources.formats.format import Format

NARRATION = Format(
    name="narration",
    columns=narration_table.REQUIRED,
    other_names=narration_table.NAMES,
    holds="narration",
    priority=20,
)
EGO4D_NARRATION = Format(
    name="ego4d-narration",
    source="Ego4D",
    read=ego4d_narration.read_videos,
    recognises=ego4d_narration.is_narration,
    holds="narration",
    priority=150,
)
MINTREC = Format("mintrec", mintrec.REQUIRED, "MIntRec", holds="utterances", priority=10)
VIDEO = Format("video", holds="footage")


def __getattr__(name: str) -> tuple[Format, ...]:
    """`PLAIN` has a variant for each installed kind of item, so it is made when it is loaded."""
    if name != "PLAIN":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # These may have so few columns that a benchmark's file has them too, so they are tried late.
    of_kinds = (
        Format("plain", tuple(dict.fromkeys([*columns.required, telling])), priority=50)
        for columns in plain_rows.usable_kinds(plugins.names("kinds")).values()
        for telling in columns.recognised_by or ["kind"]
    )
    return (
        Format("plain", plain_rows.REQUIRED, priority=140),
        Format("plain", ("id", "video", "question", "answer", "kind"), priority=130),
        *of_kinds,
    )
