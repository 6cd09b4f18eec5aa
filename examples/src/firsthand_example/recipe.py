"""The recipe `example`: ask for the order of a few consecutive actions in a narration."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from pydantic import BaseModel, Field

from firsthand.extend import Phase, Recipe, RecipeRun, Step, nothing_to_build, usable_narration
from firsthand.schemas import Fault, FirsthandError, Item, digest, options_of, question_id


class ExampleSettings(BaseModel):
    """The table `[recipes.example]` in firsthand.toml."""

    longest_clip: float = Field(default=60, gt=0)


class OrderQuestion(BaseModel):
    question: str


@dataclass(frozen=True)
class Example(Recipe):
    """Questions about the order of narrated actions."""

    steps: int = 4  # each field is a flag: --steps
    name: ClassVar[str] = "example"
    roles: ClassVar = ("writer",)

    async def method(self, run: RecipeRun) -> None:
        if not 2 <= self.steps <= 8:
            raise FirsthandError("--steps must be from 2 to 8.")
        stored = {item.id for item in run.workspace.items.all() if item.origin.recipe == self.name}
        run.total = len(stored - run.workspace.items.withdrawn().keys())
        if not (unworded := list(self.unworded_items(run))):
            raise nothing_to_build(run.skipped, "timed narration")

        async def word(item: Item) -> Item | None:
            drafted = await run.drafter.draft(wording_step(item))
            return drafted and drafted[0].model_copy(update={"origin": drafted[1]})

        await run.in_waves(Phase((item for item in unworded if item.id not in stored), word))

    def unworded_items(self, run: RecipeRun) -> Iterator[Item]:
        """One for each stretch of different actions that fits in a clip."""
        longest = run.settings_of(ExampleSettings).longest_clip
        for video in usable_narration(run.drafter, run.skipped):
            lines = video.lines()
            for first in range(0, len(lines) - self.steps + 1, self.steps):
                stretch = lines[first : first + self.steps]
                start, end = stretch[0].start, max(line.end or line.start + 1 for line in stretch)
                options = options_of(line.text for line in stretch)
                if len({option.id for option in options}) == self.steps and end - start <= longest:
                    yield Item(
                        id="r" + digest(video.name, start, self.steps, length=10),
                        kind="ranking",
                        clip=video.clip(start, end),
                        question="In what order did I do these?",
                        question_id="",
                        options=tuple(sorted(options, key=lambda option: option.id)),
                        answer=" ".join(option.id for option in options),
                        source=video.source,
                    )


def wording_step(item: Item) -> Step[OrderQuestion, Item]:
    """The writer words the question. It sees the steps in the order of their ids, a hash."""

    def worded(question: str) -> Item:
        changes = {"question": question, "question_id": question_id(item.clip, question)}
        return item.model_copy(update=changes)

    def accept(reply: OrderQuestion) -> Item | Fault:
        if not (question := reply.question.strip()).endswith("?") or len(question) > 200:
            return Fault("not-a-question", "it must be short, and end with a question mark")
        return worded(question)

    prompt, values = "firsthand_example/order", {"steps": [option.text for option in item.options]}
    return Step(
        prompt, "writer", item.id, OrderQuestion, values, accept, about=[item], stand_in=worded
    )
