"""The item: the one record that flows through every stage."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, ValidationInfo, field_validator

from firsthand import plugins
from firsthand.schemas.base import Record, absent, digest
from firsthand.schemas.footage import Clip
from firsthand.text.option_text import repeated_options
from firsthand.text.words import plain

LETTERS = string.ascii_uppercase
MAX_TEXT = 10_000
MAX_TURNS = 200
SILENCE = "[KEEP QUIET]"
"""The reference answer of a turn in which the assistant should say nothing."""
SPEAK, QUIET = "speak", "quiet"
"""The two answers of a decision item."""
DECISION_QUESTION = "Should the assistant speak up?"
"""What a decision item asks, unless its row says otherwise."""

DEFAULT_KIND = "choice"
"""The kind of an item that names none."""

SOURCE_JOINER = " + "
"""Between the names in the `source` of a withheld row, which has those of its whole split."""

_STORED = "stored"

Kind = str
"""The name of a kind of item. `firsthand plugins` lists those that are installed."""
Need = Literal["safety", "non-safety", "none"]

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Turn(Record):
    """In a decision item, `time` is when it is said, in seconds from the start of the clip."""

    speaker: Text
    text: Text
    time: float | None = Field(default=None, ge=0, exclude_if=absent)


class Option(Record):
    """Its id comes from its text alone, so it says nothing of position or correctness."""

    id: str
    text: Text

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(id="o" + digest(plain(text), length=10), text=text)


class EpisodeTurn(Record):
    """One stretch of an episode: what is seen and asked, and the replies that would be right.

    `proposed` replies become `answers` in a release once reviewers approve them.
    """

    clip: Clip
    question: Text
    answers: tuple[Text, ...] = Field(min_length=1)
    key_points: tuple[Text, ...] = ()
    proposed: tuple[Text, ...] = Field(default=(), exclude_if=absent)


class Oracle(Record):
    """What a perfect assistant would know. No evaluated model is shown it.

    `time` is the earliest at which help is useful, in seconds from the start of the clip. A draft
    may lack it, since reviewers mark it.
    """

    need: Need
    time: float | None = Field(default=None, ge=0)
    issue: str = Field(default="", max_length=MAX_TEXT)
    evidence: str = Field(default="", max_length=MAX_TEXT)
    steps: tuple[Text, ...] = Field(default=(), max_length=MAX_TURNS)

    @property
    def answer(self) -> str:
        return QUIET if self.need == "none" else SPEAK


class Origin(Record):
    """How a revision came to be. An item that a user wrote has no recipe.

    `prompts` maps names to hashes, and `parent` is the content hash of its source question.
    """

    recipe: str | None = None
    models: tuple[str, ...] = ()
    prompts: dict[str, str] = Field(default_factory=dict)
    seed: int | None = None
    parent: str | None = None
    original_id: str | None = None
    edited_by: Literal["builder", "adjudicator", "repair"] | None = None

    @property
    def public_models(self) -> tuple[str, ...]:
        """Without the folders that an imported item may give, as in local:/models/name."""
        folders = r"^(\w{2,}:)?(?:[A-Za-z]:)?[~.]*[/\\](?:.*[/\\](?=.))?"
        return tuple(re.sub(folders, r"\1", model) for model in self.models)

    def then(self, later: "Origin") -> "Origin":
        """The origin of something made from this one by a later step."""
        models = tuple(dict.fromkeys(self.models + later.models))
        return later.model_copy(update={"models": models, "prompts": self.prompts | later.prompts})


class Item(Record):
    """One revision of an item. Items that ask the same thing share a `question_id`.

    In a `choice` item, `answer` and `lure` are option ids; with no scenario and no dialogue it is
    a source question. An `open` item has no options: `answer` is the reference text, and
    `alternatives` are accepted too. A `decision` item has an `oracle`, and that oracle's answer.
    An `episode` has the user's `goal` and `turns`, and the clip, question and answer of the first
    turn as its own. A kind from another package uses these fields as its `KindRules` say.

    `set` names the matched set that it belongs to. In an item made from narration, `answer_span` is
    the start and end, in seconds of the recording, of the line that makes its answer true.
    """

    id: Text
    revision: int = 1
    kind: Kind = DEFAULT_KIND
    clip: Clip
    question: Text
    options: tuple[Option, ...] = Field(max_length=len(LETTERS))
    answer: str = Field(max_length=MAX_TEXT)
    alternatives: tuple[Text, ...] = ()
    turns: tuple[EpisodeTurn, ...] = Field(default=(), max_length=MAX_TURNS)
    goal: Text | None = Field(default=None, exclude_if=absent)
    oracle: Oracle | None = Field(default=None, exclude_if=absent)
    question_id: str
    source: str
    scenario: str | None = None
    task: str | None = None
    dialogue: tuple[Turn, ...] = Field(default=(), max_length=MAX_TURNS)
    lure: str | None = None
    twin: str | None = None
    set: Text | None = Field(default=None, exclude_if=absent)
    answer_span: tuple[float, float] | None = Field(default=None, exclude_if=absent)
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    origin: Origin = Field(default_factory=Origin)

    @field_validator("kind")
    @classmethod
    def _installed(cls, kind: str, info: ValidationInfo) -> str:
        if info.context != _STORED and kind not in plugins.installed("kinds"):
            raise ValueError(
                f"{kind[:40]!r} is not installed; give one of {', '.join(plugins.names('kinds'))}, "
                "or install the package that brings it"
            )
        return kind

    @property
    def is_source_question(self) -> bool:
        """Whether it is material for a recipe, and so is not voted on unless that is asked for."""
        rules = _rules(self.kind)
        return bool(rules and rules.is_source_question(self))

    @property
    def clips(self) -> tuple[Clip, ...]:
        """All that the item shows: its clip, or that of each turn."""
        return tuple(turn.clip for turn in self.turns) if self.turns else (self.clip,)

    @property
    def group(self) -> str:
        """The name under which the item is counted: usually its scenario, or else its task."""
        rules = _rules(self.kind)
        return rules.group(self) if rules else self.scenario or self.task or "none"

    def position(self, option_id: str) -> int:
        return [option.id for option in self.options].index(option_id)

    def letter(self, option_id: str) -> str:
        return LETTERS[self.position(option_id)]

    def letters(self, answer: str) -> str:
        """The answer with a letter in place of each option's id, as in "C A B"."""
        letters = {option.id: LETTERS[place] for place, option in enumerate(self.options)}
        return " ".join(letters.get(word, word) for word in answer.split(" "))

    def text_of(self, option_id: str) -> str:
        return self.options[self.position(option_id)].text

    def content(self) -> str:
        """A hash of what people vote on. The order of the options is not part of it."""
        turns = [(_footage(turn.clip), turn.model_dump(exclude={"clip"})) for turn in self.turns]
        return digest(
            self.kind,
            _footage(self.clip),
            self.question,
            sorted(option.text for option in self.options),
            self.answer,
            self.lure,
            self.scenario,
            [turn.model_dump() for turn in self.dialogue],
            *sorted(self.alternatives),
            *turns,
            *self.model_dump(include={"goal", "oracle"}).values(),
        )


def stored_item(body: str) -> Item:
    """An item from a workspace's store. Unlike a new one, it may be of a kind that is not
    installed."""
    return Item.model_validate_json(body, context=_STORED)


def _rules(kind: str) -> Any:
    """The kind's `KindRules`, or None. A stored item stays readable when its plug-in is missing."""
    try:
        return plugins.kind_part(kind, "rules")
    except plugins.PluginError:
        return None


def _footage(clip: Clip) -> dict[str, JsonValue]:
    """A recording is the same under any name."""
    fields = clip.model_dump(exclude={"video"} if clip.recording else None)
    if clip.edit and clip.edit.inset and clip.edit.inset.recording:
        del fields["edit"]["inset"]["video"]
    return fields


def video_of(item: Item) -> str:
    """The id of an item's recording, or its video's name until the footage is added.
    Cross-validation and confidence intervals keep the items of one video together by this.

    Args:
        item: Any item. An episode gives the video of its first turn.
    """
    return item.clip.recording or item.clip.video


def seconds_shown(item: Item) -> float:
    """How much footage it takes to watch an item."""
    spanned = cut = 0.0
    for clip in item.clips:
        spanned += (clip.end or 0) - clip.start
        for start, end in clip.edit.cuts if clip.edit else ():
            cut += end - start
    return spanned - cut


_option_of = lru_cache(maxsize=2**14)(Option.of)  # narration says the same again and again


def options_of(texts: Iterable[str], *, repeats_apart: bool = False) -> tuple[Option, ...]:
    """Options with these texts, each with the id that its text gives.

    An option that is repeated has the same id each time. Different options that would share one,
    such as mW and MW, go by their exact spelling.

    Args:
        texts: The texts, in the order in which they are shown.
        repeats_apart: Give each copy of a repeated option its own id, so that a key can name one.
    """
    options = list(map(_option_of, texts))
    repeats = [] if repeats_apart else repeated_options([option.text for option in options])
    if not repeats and len({option.id for option in options}) == len(options):
        return tuple(options)
    first_copy = {place: same[0] for same in repeats for place in same}
    different = (o for place, o in enumerate(options) if first_copy.get(place, place) == place)
    uses, copies = Counter(option.id for option in different), Counter[str]()
    for place, option in enumerate(options):
        if (first := first_copy.get(place, place)) < place:
            options[place] = Option(id=options[first].id, text=option.text)
        elif uses[option.id] > 1:
            copies[option.text] += 1
            exact = digest(option.text, copies[option.text], length=10)
            options[place] = Option(id="o" + exact, text=option.text)
    return tuple(options)


def question_id(clip: Clip, question: str) -> str:
    """The id that items share when they ask the same question about the same span.

    Args:
        clip: The span that is asked about.
        question: The question. Its case and the punctuation around it do not matter.
    """
    return "q-" + digest(
        clip.recording or clip.video, clip.start, clip.end, plain(question), length=12
    )
