"""EgoPlan-Bench2: which action comes next, given a goal and the video so far."""

from firsthand.sources import cells
from firsthand.sources.cells import Fields
from firsthand.sources.formats.format import Format

_CHOICES = {"A": "choice_a", "B": "choice_b", "C": "choice_c", "D": "choice_d"}
_NEEDED = ("task_goal", "task_start_frame", "current_observation_frame")


def _adapt(row: Fields) -> Fields:
    cells.require(row, "id", *_NEEDED, *_CHOICES.values())
    goal = cells.text(row.pop("task_goal"), "task_goal").rstrip(".")
    first = cells.frame(row.pop("task_start_frame"), "task_start_frame")
    last = cells.frame(row.pop("current_observation_frame"), "current_observation_frame")
    options = {letter: row.pop(column) for letter, column in _CHOICES.items()}
    # Given together, the letter and the text are checked against each other.
    answer = [cells.text(row.pop(c), c) for c in ("golden_choice_idx", "answer") if c in row]
    steps = cells.records(row.pop("task_progress_metadata", []), "task_progress_metadata")
    narration = [
        cells.text(step["narration_text"], "narration_text")
        for step in steps
        if "narration_text" in step and cells.frame(step.get("start_frame", 0), "a step") <= last
    ]
    sample = cells.text(row["id"], "sample_id")
    return row | {
        "video": sample.rpartition("_")[0] or sample,
        "question": f"My goal is to {goal}. Given what I have done so far, what should I do next?",
        "options": options,
        "answer": ". ".join(answer) or None,
        "task": "next_action",
        "start": cells.frame_time(first),
        "end": cells.frame_time(last + 1),  # the frames after the observation show the answer
        "narration": narration or None,
    }


EGOPLAN = Format(
    name="egoplan",
    columns=("sample_id", *_NEEDED, *_CHOICES.values(), "golden_choice_idx"),
    source="EgoPlan-Bench2",
    renames={"sample_id": "id", "scenario": "activity"},
    adapt=_adapt,
    priority=110,
)
