"""`firsthand.toml`: what it may hold, and how it is read.

The text under each setting is its entry in docs/settings.md, which `make docs` writes.
"""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from firsthand.schemas import FirsthandError, Record, explain, scenario_name
from firsthand.schemas.treatment import Crop, Region, Treatment
from firsthand.text.languages import Language, language_named
from firsthand.workspace.assist_settings import AssistSettings
from firsthand.workspace.crowd_settings import CrowdSettings
from firsthand.workspace.decision_settings import CloudName, DecisionSettings
from firsthand.workspace.model_names import ModelName
from firsthand.workspace.question_type_settings import (
    BUILT_IN_TYPES,
    LONG_TYPES,
    QuestionTypeSettings,
    check_type_names,
)
from firsthand.workspace.sound_settings import SoundSettings
from firsthand.workspace.worker_settings import WorkerSettings

Role = Literal["writer", "watcher", "listener", "judge"]
Method = Literal["majority", "model"]
ServerKind = Literal["openai", "vllm", "ollama", "openrouter", "llama.cpp"]
TIME_TOLERANCE = 1.5


def _shares(splits: dict[str, float]) -> dict[str, float]:
    for name, share in splits.items():
        # `datasets` cannot load a split whose name has a hyphen, or is "all".
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name == "all":
            raise ValueError(f"name the split {name!r} with a-z, 0-9 and _ only, and not 'all'")
        if share <= 0:
            raise ValueError(f"the share of {name} must be above 0")
    if abs(sum(splits.values()) - 1) > 0.011:
        raise ValueError("the shares must add up to 1")
    return splits


def _address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@/?#]+(/[^\s?#]*)?", url):
        raise ValueError("write it as http://host:port or https://host, with no password in it")
    return url.rstrip("/")


def _homepage(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@/?#<>]+([/?#][^\s<>]*)?", url):
        raise ValueError("write it as https://host/page, with no password in it")
    return url


def _database(url: str) -> str:
    if not re.fullmatch(r"postgres(ql)?://[^\s:@/]+@[\w.-]+(:\d{1,5})?/[^\s/?]+", url):
        raise ValueError(
            "write it as postgresql://user@host:port/name, and put the password in PGPASSWORD"
        )
    return url


def _thinking(value: object) -> str | int:
    """One spelling for each meaning, since it is part of the cache key."""
    word = str(value).strip().lower()
    if word in ("false", "none", "0"):
        return "off"
    if word in ("true", "-1"):
        return "on"
    if re.fullmatch(r"[1-9][0-9]{0,6}", word):
        return int(word)
    if not re.fullmatch(r"[a-z]{2,20}", word):
        raise ValueError('write "off", "on", a level such as "low", or a number of tokens')
    return word


Address = Annotated[str, AfterValidator(_address)]
Stated = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Roles(Record):
    writer: ModelName
    """Drafts text, as `provider:model`."""
    watcher: ModelName
    """Is shown footage."""
    listener: ModelName | None = None
    """Writes sound captions. Default: the watcher."""
    judge: ModelName | None = None
    """Checks what drafts mean, and scores open replies. Default: the writer."""


class ModelSettings(Record):
    base_url: Address | None = None
    """A compatible server or a proxy. Default: the provider's."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The variable that holds the key. Default: the provider's."""
    server: ServerKind | None = None
    """Which compatible server it is: `openai`, `vllm`, `ollama`, `openrouter` or `llama.cpp`.
    Default: what its address shows."""
    media: Literal["frames", "video_url", "input_video"] = "frames"
    """Or `video_url` (vLLM) or `input_video` (llama.cpp), for a compatible server that takes
    video."""
    media_resolution: Literal["low", "medium", "high"] | None = None
    """[How closely Gemini looks](models.md#gemini) at footage: `low`, `medium` or `high`. Default:
    the model's, or `high` for an episode with written prompts."""
    project: CloudName | None = None
    """For [`vertex`](models.md#vertex-ai): the Google Cloud project. Default:
    `GOOGLE_CLOUD_PROJECT`."""
    location: CloudName | None = None
    """Its region. Default: `GOOGLE_CLOUD_LOCATION`, or `global`."""
    audio: bool = False
    """Send the sound beside the frames."""
    small: bool | None = None
    """Use the short prompts with worked examples. Default: if its name gives a size under 3B."""
    on_this_machine: bool = False
    """It is free, and may see `local_only` sources."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """0 to 2. Default: the model's."""
    thinking: Annotated[str | int, BeforeValidator(_thinking)] | None = None
    """[How much it thinks](models.md#thinking-and-cut-offs): `off`, `on`, a level that the model
    knows, such as `low`, or a number of tokens. Default: the model's."""
    context_tokens: int | None = Field(default=None, ge=256)
    """The tokens that it holds, prompt and reply together. Frames and history are
    [fitted to it](models.md#compatible-servers). Default: the provider's guess."""
    max_images: int | None = Field(default=None, ge=1)
    """The most pictures in one request. Default: the provider's limit, if it is known."""
    max_image_size: int | None = Field(default=None, ge=64)
    """The longest side of a picture, in pixels. Default: the same."""
    output_tokens: int | None = Field(default=None, ge=16)
    """The most that it can write in one reply. A cut-off is not asked again with more."""
    prompt_cache: bool | None = None
    """Have [Claude](models.md#anthropic) cache a request's frames. Default: only an episode's."""
    input_price: float | None = Field(default=None, ge=0)
    """US dollars for a million tokens in. Default: from `genai-prices`."""
    output_price: float | None = Field(default=None, ge=0)
    """The same for tokens out."""
    cache_write_price: float | None = Field(default=None, ge=0)
    """The same for tokens written to the service's cache. Default: [from
    `input_price`](models.md#cost)."""
    audio_price: float | None = Field(default=None, ge=0)
    """The same for tokens of sound. Default: from `input_price`."""
    package: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    """The package that brings its provider, to name if that is missing. `init` sets it for a
    plug-in."""


class CallSettings(Record):
    concurrency: int = Field(default=8, ge=1, le=1024)
    """The most calls under way at once; for a local model, the batch size."""
    requests_per_minute: float | None = Field(default=None, gt=0)
    """A limit for each model."""
    tokens_per_minute: float | None = Field(default=None, gt=0)
    """A limit for each model, on tokens in."""
    timeout: float = Field(default=180, gt=0)
    """Seconds for a call."""
    upload_timeout: float = Field(default=600, gt=0)
    """Seconds for an upload to become usable."""
    retries: int = Field(default=4, ge=0, le=20)
    """After a 429, a 5xx or a lost connection."""
    longest_wait: float = Field(default=300, ge=0)
    """A server that asks for a longer wait, in seconds, stops the run."""
    max_output_tokens: int = Field(default=4096, ge=16)
    """For one reply, thinking included."""
    cut_off_retries: int = Field(default=2, ge=0, le=6)
    """How often a reply that was cut off is asked again, each time with twice the room."""
    batch_wait: float | None = Field(default=None, ge=0)
    """Seconds that `--batch` waits for its jobs. 0 submits and exits. Default: until they end."""
    batch_poll: float = Field(default=60, gt=0)
    """The longest pause, in seconds, between looks at a batch job."""

    @property
    def longest_timeout(self) -> float:
        """For an SDK's own limit. A call that is asked again with more room also gets more time."""
        return max(self.timeout * (1 << self.cut_off_retries), self.upload_timeout)


class ConstructSettings(Record):
    language: Annotated[str, AfterValidator(lambda name: language_named(name).code)] = "en"
    """The [language](languages.md) of items and forms: a code or a name, such as `zh` or
    `Spanish`."""
    matched: bool = False
    """Draft [matched sets](matched-sets.md). `init` sets `true`."""
    clip_seconds: float = Field(default=8, ge=1, le=300)
    """The usual length of a matched question's clip."""
    long_clip_seconds: float | None = Field(default=None, ge=30, le=600)
    """The length of the clips of [questions across minutes](matched-sets.md#across-minutes). `init`
    sets 120. Left out, those are asked only by name, at 120."""
    question_types: tuple[str, ...] = Field(default=BUILT_IN_TYPES, min_length=1)
    """The [types of matched question](matched-sets.md#types-of-question) to ask. Left out, it is
    ours and [your own](question-types.md)."""
    window_seconds: float = Field(default=30, ge=2, le=600)
    """The longest window of footage."""
    spread: bool = False
    """[Spread](long-recordings.md#the-order) a limit over wearers, recordings and each recording's
    length. `init` sets `true`."""
    skip: tuple[Literal["dark", "blurred", "still", "repeat"], ...] = ()
    """The [windows to skip](long-recordings.md#what-is-skipped) before any call: `dark`, `blurred`,
    `still`, `repeat`. `init` sets all four."""
    frames: int = Field(default=16, ge=2, le=256)
    """Frames for a window or a posed clip. `init` sets 4 for local models."""
    frame_size: int = Field(default=768, ge=64, le=2048)
    """A frame's longer side, in pixels."""
    tries: int = Field(default=3, ge=1, le=20)
    """Drafts for each step. `init` sets 4 for local models."""
    drops_per_item: int = Field(default=10, ge=1)
    """With `--limit N`, give up after this many times N drops, or 4 times as many declines."""
    screen: bool = True
    """Have a large model try drafts blind, and check matched items on their clips. The checks in
    code always run."""


class AnnotateSettings(Record):
    third_vote: Literal["always", "on-disagreement"] = "always"
    """Or `on-disagreement`."""
    method: Method = "majority"
    """Or `model`."""
    model_confidence: float = Field(default=0.9, gt=0.5, le=1)
    """Under `model`, an item below this probability is disputed."""
    time_tolerance: float = Field(default=TIME_TOLERANCE, gt=0)
    """Seconds that the marks on a decision item may lie apart before it is disputed."""
    check_share: float = Field(default=0.05, ge=0, le=0.5)
    """Checks, as a share of each person's votes."""
    practice_items: int = Field(default=10, ge=1)
    """The practice round's length."""
    practice_pass: float = Field(default=0.7, ge=0, le=1)
    """The share of it to get right."""
    url: Address | None = None
    """An existing Label Studio."""
    clips_url: str | None = None
    """Where `media/clips/` is served, if you serve it yourself. Ends in `/` or `=`."""
    public_url: Address | None = None
    """The address that annotators use, behind a proxy."""
    database: Annotated[str, AfterValidator(_database)] | None = None
    """`postgresql://user@host:port/name`. Default: SQLite."""

    @property
    def early(self) -> bool:
        """Whether two like votes settle an item."""
        return self.third_vote == "on-disagreement"


class ReleaseSettings(Record):
    """From `creators` on, these are what only the maintainer knows. None is ever guessed."""

    licence: str | None = None
    """Of the items."""
    splits: Annotated[dict[str, float], AfterValidator(_shares)] = Field(default={"test": 1.0})
    """Names and shares."""
    unverified: tuple[Annotated[str, AfterValidator(scenario_name)], ...] = ()
    """Scenarios or tasks to release without votes, or `"questions"` for those of that recipe."""
    withhold: tuple[str, ...] = ()
    """Splits whose answers are withheld, such as `["test"]`."""
    creators: tuple[Stated, ...] = ()
    """A list of people or organisations."""
    description: Stated | None = None
    """A paragraph for the top of the card."""
    homepage: Annotated[str, AfterValidator(_homepage)] | None = None
    """A web address."""
    citation: Stated | None = None
    """BibTeX or plain text. Its lines are kept."""
    contact: Stated | None = None
    """Where to send questions, errors and withdrawals of consent."""
    intended_use: Stated | None = None
    """What it is for."""
    limitations: Stated | None = None
    """What it cannot show."""
    social_impact: Stated | None = None
    """The good and the harm that it may do."""
    consent: Stated | None = None
    """How the people in the footage agreed, and how they can withdraw."""
    sensitive_content: Stated | None = None
    """Faces, voices, homes, screens and the like."""
    annotators: Stated | None = None
    """What kind of people they were and how they were paid. Give no names."""


class SourceSettings(Record):
    licence: str | None = None
    """For the card."""
    redistribute: bool = False
    """Put its clips in releases."""
    local_only: bool = False
    """Keep it from hosted models, from an existing Label Studio, and out of releases' and reports'
    clips."""
    blur: Literal["faces"] | None = None
    """`"faces"` blurs them in all that is shown or sent. Some are [missed](privacy.md#faces)."""
    mask: tuple[Region, ...] = Field(default=(), max_length=100)
    """Regions to black out, each `[left, top, right, bottom]` in fractions of the picture."""
    crop: Crop | None = None
    """The one region to keep, written in the same way."""


class Settings(Record):
    name: str = Field(min_length=1, max_length=200)
    """The benchmark's name, in the card. `init` sets the folder's."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Drives every random choice. To withhold answers, make it hard to guess."""
    models: Roles
    model: dict[ModelName, ModelSettings] = Field(default_factory=dict)
    calls: CallSettings = Field(default_factory=CallSettings)
    construction: ConstructSettings = Field(default_factory=ConstructSettings, alias="construct")
    question_type: Annotated[dict[str, QuestionTypeSettings], AfterValidator(check_type_names)] = (
        Field(default_factory=dict)
    )
    sound: SoundSettings = Field(default_factory=SoundSettings)
    decision: DecisionSettings = Field(default_factory=DecisionSettings)
    assist: AssistSettings = Field(default_factory=AssistSettings)
    annotate: AnnotateSettings = Field(default_factory=AnnotateSettings)
    crowd: CrowdSettings = Field(default_factory=CrowdSettings)
    release: ReleaseSettings = Field(default_factory=ReleaseSettings)
    workers: WorkerSettings = Field(default_factory=WorkerSettings)
    sources: dict[str, SourceSettings] = Field(default_factory=dict)
    recipes: dict[str, dict[str, object]] = Field(default_factory=dict)

    def source(self, name: str) -> SourceSettings:
        return self.sources.get(name) or SourceSettings()

    @property
    def treatments(self) -> dict[str, Treatment]:
        """Those of the sources that blur, mask or crop."""
        return {
            name: Treatment(blur=source.blur, mask=source.mask, crop=source.crop)
            for name, source in self.sources.items()
            if source.blur or source.mask or source.crop
        }

    @property
    def language(self) -> Language:
        return language_named(self.construction.language)

    @property
    def all_question_types(self) -> tuple[str, ...]:
        """The names of ours, and then of the workspace's own."""
        return (*BUILT_IN_TYPES, *filter(self.looks_far_back, LONG_TYPES), *self.question_type)

    @property
    def wanted_question_types(self) -> tuple[str, ...]:
        listed = "question_types" in self.construction.model_fields_set
        if listed:
            return self.construction.question_types
        if self.construction.long_clip_seconds:
            return self.all_question_types
        return (*BUILT_IN_TYPES, *self.question_type)

    def looks_far_back(self, task: str | None) -> bool:
        """Whether this is one of our types of question whose clips last minutes."""
        return task in LONG_TYPES and task not in self.question_type

    def suits_dialogue(self, task: str | None) -> bool:
        """A dialogue multiplies the minutes to watch, so a long type gets one only if listed."""
        return not self.looks_far_back(task) or task in self.construction.question_types

    def looks_ahead(self, task: str | None) -> bool:
        """Whether this type of matched question asks about what follows its clip."""
        own = self.question_type.get(task or "")
        return own.clip == "ends-before" if own else task == "next-action"

    @model_validator(mode="after")
    def _wanted_types_exist(self) -> Self:
        known = self.all_question_types
        if unknown := [name for name in self.wanted_question_types if name not in known]:
            raise ValueError(
                f"construct.question_types: no question type {unknown[0]!r}. Add a "
                f"[question_type.NAME] table for it, or choose from {', '.join(known)}"
            )
        return self


def parse_settings(text: str, place: Path | str) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except ValidationError as error:
        problem = explain(error).replace("Extra inputs are not permitted", "no such setting")
        raise FirsthandError(f"{place}: {problem}. See docs/settings.md.") from None
    except (ValueError, RecursionError) as error:  # a very long number is no TOMLDecodeError
        raise FirsthandError(f"{place}: not valid TOML: {error}. Correct that line.") from None
