"""The formats that are not one benchmark's: plain item files, narration, utterances and video."""

from firsthand.sources import mintrec, narration, narration_table, plain
from firsthand.sources.formats.format import Format

# The last three have so few columns that a benchmark's file may have them too.
PLAIN = (
    Format("plain", plain.REQUIRED, priority=140),
    Format("plain", ("id", "video", "question", "answer", "kind"), priority=130),
    Format("plain", ("id", "video", "need"), priority=50),
    Format("plain", ("id", "video", "oracle"), priority=40),
    Format("plain", ("id", "turns"), priority=30),
)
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
    read=narration.read_videos,
    recognises=narration.is_narration,
    holds="narration",
    priority=150,
)
MINTREC = Format("mintrec", mintrec.REQUIRED, "MIntRec", holds="utterances", priority=10)
VIDEO = Format("video", holds="footage")
