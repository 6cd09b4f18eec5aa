"""The formats that are not one benchmark's: item files, narration, utterances and video."""

from firsthand import plugins
from firsthand.sources import ego4d_narration, item_roles, mintrec, narration_table, plain_rows
from firsthand.sources.chat_rows import list_of_questions
from firsthand.sources.formats.format import Format
from firsthand.sources.table import Table


def has_questions(table: Table) -> bool:
    """An item file may carry narration along, and may call its question `text`."""
    names = table.columns
    asks = any(name in names for name in (*item_roles.QUESTION, "answer"))
    return asks or item_roles.has_options(names) or bool(list_of_questions(table))


NARRATION = Format(
    name="narration",
    columns=narration_table.REQUIRED,
    other_names=narration_table.NAMES,
    holds="narration",
    priority=20,
    disowns=has_questions,
)
EGO4D_NARRATION = Format(
    name="ego4d-narration",
    source="Ego4D",
    read=ego4d_narration.read_videos,
    recognises=ego4d_narration.is_narration,
    holds="narration",
    priority=150,
)
MINTREC = Format(
    "mintrec", mintrec.REQUIRED, "MIntRec", holds="utterances", priority=10, disowns=has_questions
)
GENERAL = Format("general", ("question",), priority=-1000)
"""Any benchmark's table. `general_reader` finds its columns, whatever they are called."""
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
