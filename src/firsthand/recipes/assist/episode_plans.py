"""An episode's plan, which models draft and experts edit: its TOML file, and the item it gives."""

import re
import tomllib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import tomlkit
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError

from firsthand.evaluate.free_text import is_silence
from firsthand.schemas import (
    ASSIST_SUBTASKS,
    Clip,
    Edit,
    EpisodeTurn,
    FirsthandError,
    Inset,
    Item,
    Origin,
    Record,
    digest,
)
from firsthand.schemas.footage import Font, Mode, Recording, Voice
from firsthand.schemas.item import MAX_TURNS, SILENCE
from firsthand.workspace import Workspace, write_whole
from firsthand.workspace.file_limits import toml_text

RECIPE = "assist"
NO_QUESTION = "(The user says nothing.)"
"""The question of a turn that only shows more footage."""
PLANS = "plans"
_HEAD = """\
# Edit this plan, then load it with `firsthand construct assist --plan FILE`.
# Times are seconds of the video. A turn's clip runs from the turn before it to its own `time`,
# without the `dull` stretches. docs/assist-recipe.md describes every field.
"""


def as_reference(text: str) -> str:
    """The text, or the one spelling of silence."""
    return SILENCE if is_silence(text) else text.strip()


def _subtask(name: str) -> str:
    if name not in ASSIST_SUBTASKS:
        raise ValueError(f"no sub-task {name[:40]!r}; choose from {', '.join(ASSIST_SUBTASKS)}")
    return name


def subtask_named(name: str) -> str:
    """A sub-task as a user typed it."""
    try:
        return _subtask(re.sub(r"[ -]+", "_", name.strip().casefold()))
    except ValueError as error:
        raise FirsthandError(f"--subtask: {error}.") from None


Seconds = Annotated[float, Field(ge=0, strict=True)]
PlanText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=480)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=480)]
_Several = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


class RouteStep(Record):
    start: Seconds
    end: Seconds
    text: PlanText


class PlannedTurn(Record):
    """Its clip runs from the last turn's `time` to its own. `seen_at` is when the evidence for
    the answer is in view, and `next_step` the step, from 1, that the answer advises."""

    time: Seconds
    question: Note = ""
    answers: Annotated[tuple[Annotated[PlanText, AfterValidator(as_reference)], ...], _Several] = (
        Field(min_length=1, max_length=20)
    )
    key_points: Annotated[tuple[PlanText, ...], _Several] = Field(min_length=1, max_length=3)
    seen_at: Seconds | None = None
    next_step: int | None = Field(default=None, ge=1, strict=True)
    mode: Mode | None = None
    gesture: PlanText | None = None

    @property
    def quiet(self) -> bool:
        return SILENCE in self.answers


class EpisodePlan(Record):
    """Times are seconds of the recording. `prior` is what the user says beside the goal, to fix
    the route. `video` and a turn's `gesture` name footage that was added."""

    id: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]
    video: PlanText
    recording: str | None = None
    subtask: Annotated[str, AfterValidator(_subtask)]
    goal: PlanText
    prior: Note = ""
    start: Seconds = 0.0
    dull: tuple[tuple[Seconds, Seconds], ...] = Field(default=(), max_length=1000)
    mode: Mode = "speech"
    voice: Voice | None = None
    font: Font | None = None
    steps: tuple[RouteStep, ...] = Field(default=(), max_length=1000)
    turns: tuple[PlannedTurn, ...] = Field(min_length=1, max_length=MAX_TURNS)

    @property
    def spans(self) -> list[tuple[float, float]]:
        return list(pairwise([self.start, *(turn.time for turn in self.turns)]))

    def mode_of(self, turn: PlannedTurn) -> Mode:
        return "picture" if turn.gesture else turn.mode or self.mode

    def edit(self, number: int, inset: Inset | None = None) -> Edit:
        """How the turn at this index is rendered. It holds nothing that makes no difference, so
        that a change elsewhere in the plan leaves its clip as it is."""
        turn, (start, end) = self.turns[number], self.spans[number]
        prompt = None if turn.gesture else turn.question or None
        mode = self.mode_of(turn) if prompt or turn.gesture else "subtitle"
        card = f"{self.goal}\n{self.prior}".strip() if number == 0 else None
        return Edit(
            cuts=tuple(
                (max(first, start), min(last, end))
                for first, last in sorted(self.dull)
                if first < end and last > start
            ),
            card=card,
            prompt=prompt,
            mode=mode,
            voice=self.voice if mode == "speech" else None,
            font=self.font if card or (prompt and mode != "speech") else None,
            inset=inset,
        )


def episode(
    plan: EpisodePlan, recording: Recording, gestures: dict[str, Recording], origin: Origin
) -> Item:
    """`gestures` has the recording behind each name that the turns give."""
    turns = []
    for number, (turn, (start, end)) in enumerate(zip(plan.turns, plan.spans, strict=True)):
        inset = None
        if shown := gestures.get(turn.gesture or ""):
            inset = Inset(video=shown.name, recording=shown.id, end=shown.info.duration)
        edit = plan.edit(number, inset)
        clip = Clip(video=recording.name, recording=recording.id, start=start, end=end, edit=edit)
        question = turn.question or NO_QUESTION
        turns.append(
            EpisodeTurn(
                clip=clip, question=question, answers=turn.answers, key_points=turn.key_points
            )
        )
    return Item(
        id=plan.id,
        kind="episode",
        clip=turns[0].clip,
        question=turns[0].question,
        options=(),
        answer=turns[0].answers[0],
        turns=tuple(turns),
        goal=f"{plan.goal} {plan.prior}".strip(),
        question_id="q-" + digest(plan.id, recording.id, length=12),
        source=recording.source,
        task=plan.subtask,
        origin=origin,
    )


def episodes_in(workspace: Workspace) -> list[Item]:
    """The recipe's episodes that are not withdrawn."""
    withdrawn = workspace.items.withdrawn()
    made = (item for item in workspace.items.all("episode") if item.origin.recipe == RECIPE)
    return [item for item in made if item.id not in withdrawn]


def read_plan(path: Path) -> EpisodePlan:
    """A plan with no `id` goes by its file's name."""
    try:
        fields = tomllib.loads(toml_text(path))
        return EpisodePlan.model_validate({"id": path.stem} | fields)
    except OSError as error:
        raise FirsthandError(f"{path}: {error.strerror}. Check the path.") from None
    except ValidationError as error:
        raise FirsthandError(f"{path}: {_explained(error)}. See docs/assist-recipe.md.") from None
    except (ValueError, RecursionError) as error:
        raise FirsthandError(f"{path}: not valid TOML: {error}. Correct that line.") from None


def write_plan(path: Path, plan: EpisodePlan, clips: Sequence[str] = ()) -> None:
    fields = plan.model_dump(mode="json", exclude_none=True)
    watch = "".join(f"# Turn {n}, as drafted: {clip}\n" for n, clip in enumerate(clips, 1))
    path.parent.mkdir(exist_ok=True)
    write_whole(path, f"{_HEAD}{watch}\n{tomlkit.dumps(fields)}")


def _explained(error: ValidationError) -> str:
    """The first problem, with turns and steps counted from 1 as people count them."""
    first = error.errors(include_input=False)[0]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
    place = place.replace("turns ", "turn ", 1).replace("steps ", "step ", 1)
    cause = first["msg"].removeprefix("Value error, ").replace("Tuple", "List")
    return f"{place}: {cause.replace('Extra inputs are not permitted', 'no such field')}"
