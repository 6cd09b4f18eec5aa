"""EgoArgus: choice items with a dialogue. Its `task` is the benchmark that a question came from."""

from firsthand.sources.formats.format import Format

EGOARGUS = Format(
    name="egoargus",
    columns=("sample_id", "video_uid", "scenario", "question", "options", "correct_answer"),
    source="EgoArgus",
    renames={
        "sample_id": "id",
        "video_uid": "video",
        "correct_answer": "answer",
        "task": "source",
        "start_sec": "start",
        "end_sec": "end",
    },
    priority=120,
)
