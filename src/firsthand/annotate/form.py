"""What a form is: a Label Studio layout, the data of a task, and the reading of an annotation."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from firsthand.annotate.form_values import Controls
from firsthand.media import CLIP_FPS
from firsthand.schemas import Assignment, Item, Vote

Json = dict[str, Any]


class Task(NamedTuple):
    """`votes` are those on the item, for an adjudicator. A task that is being sent has the
    address of each of the item's clips in `videos`, and is `audible` if its footage has sound."""

    item: Item
    assignment: Assignment
    votes: Sequence[Vote] = ()
    videos: Sequence[str] = ()
    audible: bool = True


class Reading(NamedTuple):
    """The fields of a vote or a ruling, and the new revision if the ruling is a rewrite."""

    fields: Json
    rewritten: Item | None = None


class Layout(NamedTuple):
    """One of a person's projects. `title` follows their name."""

    name: str
    title: str
    config: str
    instructions: str


@dataclass(frozen=True)
class Form:
    """Its layout is forms/NAME.xml, and its instructions forms/NAME.html.

    Every member of a Label Studio can read what `show` gives, so none of it may depend on whether
    the task is a check. `read` raises ValueError for what the form cannot have made.
    """

    name: str
    title: str
    show: Callable[[Task], Json]
    read: Callable[[Controls, Task], Reading]

    @property
    def layout(self) -> Layout:
        return Layout(self.name, self.title, _text(f"{self.name}.xml"), _text(f"{self.name}.html"))

    def data(self, task: Task) -> Json:
        common = {"key": task.assignment.key, "video": task.videos[0], "fps": CLIP_FPS}
        return common | self.show(task)


@cache
def _text(file: str) -> str:
    """A file of forms/, with each <Part file="..."/> filled in from forms/parts/."""
    text = (files(__package__) / "forms" / file).read_text("utf-8")
    return re.sub(r'<Part file="(.+?)"/>', lambda part: _text(f"parts/{part[1]}"), text)
