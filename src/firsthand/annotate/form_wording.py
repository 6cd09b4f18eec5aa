"""The forms' phrases in the workspace's language. What a form stores never depends on them."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape, unescape
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from firsthand.schemas import FirsthandError, Record, explain
from firsthand.text.languages import ENGLISH, Language
from firsthand.workspace import Workspace

SHIPPED = Path(__file__).with_name("wording")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_PLACE = re.compile(r"\{(\d)\}")
_TAG = re.compile(r'<(\w+)(?: \w+="[^"]*")+')
_ATTRIBUTE = re.compile(r' (value|placeholder|requiredMessage)="([^"]*)"')
_PARAGRAPH = re.compile(r"<p>(.*?)</p>", re.DOTALL)
_ESCAPED_EMPHASIS = re.compile(r"&lt;(/?[bi])&gt;")


class _WordingFile(Record):
    """`form` is for layouts, instructions and tasks, `page` for our server's scripts on a form, and
    `home` for a person's page of tasks and of answers."""

    form: dict[str, str] = Field(default_factory=dict)
    page: dict[str, str] = Field(default_factory=dict)
    home: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class FormWording:
    """Call it with an English phrase to get the one to show. One that it lacks stays as it is."""

    language: Language = ENGLISH
    phrases: Mapping[str, str] = field(default_factory=dict)
    page: Mapping[str, str] = field(default_factory=dict)
    home: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """Ours for `construct.language`, under the workspace's own `forms/CODE.toml`."""
        language = workspace.settings.language
        ours = _read(SHIPPED / f"{language.code}.toml")
        own = _read(workspace.root / "forms" / f"{language.code}.toml")
        return cls(language, ours.form | own.form, ours.page | own.page, ours.home | own.home)

    def __call__(self, english: str, *values: str) -> str:
        """`{1}` and `{2}` stand for `values`, or without them for the numbers in the phrase.

        >>> FormWording(phrases={"Step {1}": "Paso {1}"})("Step 2")
        'Paso 2'
        """
        if not values and english not in self.phrases:
            values = tuple(_NUMBER.findall(english))
            places = iter(range(1, len(values) + 1))
            general = _NUMBER.sub(lambda _: f"{{{next(places)}}}", english)
            if general not in self.phrases:
                return english
            english = general
        phrase = self.phrases.get(english, english)
        return _PLACE.sub(lambda place: values[int(place[1]) - 1], phrase) if values else phrase

    @property
    def notes(self) -> list[str]:
        """What the builder should be told when tasks are sent."""
        if self.phrases or self.language.is_english:
            return []
        return [
            f"The forms are in English, as none come in {self.language.name}. Copy "
            f"{SHIPPED / 'es.toml'} to forms/{self.language.code}.toml, and translate it."
        ]

    def config(self, xml: str) -> str:
        """A layout, reworded."""
        return _TAG.sub(self._tag, xml) if self.phrases else xml

    def instructions(self, html: str) -> str:
        """A project's instructions, reworded a paragraph at a time."""
        return _PARAGRAPH.sub(self._paragraph, html)

    def _tag(self, tag: re.Match[str]) -> str:
        # Label Studio stores a choice's or label's value unless it has an alias.
        value_is_stored = tag[1] in ("Choice", "Label") and ' alias="' not in tag[0]

        def reworded(attribute: re.Match[str]) -> str:
            name, english = attribute[1], unescape(attribute[2])
            if english not in self.phrases:
                return attribute[0]
            shown = escape(self(english))
            if name == "value" and value_is_stored:
                return f'{attribute[0]} html="{escape(shown)}"'
            return f' {name}="{shown}"'

        return _ATTRIBUTE.sub(reworded, tag[0])

    def _paragraph(self, paragraph: re.Match[str]) -> str:
        english = " ".join(paragraph[1].split())
        if english not in self.phrases:
            return paragraph[0]
        text = _ESCAPED_EMPHASIS.sub(r"<\1>", escape(self(english)))
        return f'<p dir="rtl">{text}</p>' if self.language.right_to_left else f"<p>{text}</p>"


def _read(path: Path) -> _WordingFile:
    if not path.is_file():
        return _WordingFile()
    try:
        found = _WordingFile.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise FirsthandError(
            f'{path}: {cause}. Save it as UTF-8, with lines of "English" = "yours" under [form], '
            f"[page] or [home], as in {SHIPPED / 'es.toml'}."
        ) from None
    for english, own in (found.form | found.page | found.home).items():
        if not own.strip() or "$" in own or {*_PLACE.findall(own)} != {*_PLACE.findall(english)}:
            raise FirsthandError(
                f"{path}: correct the wording of {english[:60]!r}. It must not be empty or have a "
                "$, which Label Studio would expand, and it keeps each {1} or {2} of the English."
            )
    return found
