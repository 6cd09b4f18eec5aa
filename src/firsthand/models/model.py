"""A model: its name, its settings, and what its provider says that it can do."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from firsthand import plugins
from firsthand.models.small_models import LARGE, SMALL, Abilities
from firsthand.schemas import FirsthandError
from firsthand.workspace import ModelSettings, Role, Settings
from firsthand.workspace.model_names import load_provider, model_name

_SIZE = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)([mb])(?![a-z0-9])", re.IGNORECASE)
_SMALL = 3e9
LIMITS = {"context_tokens", "max_images", "max_image_size"}


@dataclass(frozen=True)
class Capabilities:
    """What one model can take and do. `sees` is part of the cache key of a call with footage."""

    sees: Literal["frames", "video", "video_url", "input_video"] | None = "frames"
    """`frames` for timed pictures, `video` for a clip as a file, or None for text alone. The other
    two are a clip from which the server samples its own frames."""
    hears: bool = False
    """Whether it takes the sound of a clip."""
    small: bool | None = None
    """Whether it needs the short prompts with worked examples. None decides by its name."""
    context_tokens: int = 128_000
    """How much of an episode's history it is sent, unless it is small."""
    batch_service: bool = False
    """Whether the provider's client is also a `BatchService`."""
    constrained_decoding: bool = False
    """Whether a reply is held to its schema token by token, so that even a small model fits it."""
    judge_temperature: float | None = None
    """Its temperature as a judge, if the settings give none."""
    transformers: bool = False
    """Whether its id names weights that transformers loads, so that `diagnose` can look inside."""
    output_tokens: int | None = None
    """The most that it can write in one reply, if that is known."""
    max_images: int | None = None
    """The most pictures in one request, history included. Frames are thinned to fit."""
    max_image_size: int | None = None
    """The longest side of a picture, in pixels. Frames are shrunk to fit."""
    writes_cache: bool = False
    """Whether the service caches a long prompt unasked and bills for that. Dry runs count it."""
    picture_tokens: int | None = None
    """What a picture costs it, whatever its size, if that is known."""
    video_frame_tokens: int | None = None
    """The same for a frame of a clip that is sent as video."""
    video_seconds: tuple[int, ...] | None = None
    """For a model that makes videos: the lengths that it offers, if they are known."""


@dataclass(frozen=True)
class Model:
    """A `provider:model` name with its settings.

    Args:
        name: Such as `openai:gpt-6.2-sol`.
        settings: The table `[model."NAME"]` of `firsthand.toml`.
    """

    name: str
    settings: ModelSettings

    @classmethod
    def for_role(cls, settings: Settings, role: Role) -> "Model":
        """The model for `role`. The listener defaults to the watcher, the judge to the writer."""
        default = settings.models.watcher if role == "listener" else settings.models.writer
        name = getattr(settings.models, role) or default
        return cls(name, settings.model.get(name) or ModelSettings())

    @classmethod
    def named(cls, settings: Settings, name: str) -> "Model":
        """The model that a user named. Raises `FirsthandError` if its provider is missing."""
        try:
            model = cls(model_name(name), settings.model.get(name) or ModelSettings())
            load_provider(model.provider, model.settings.package)
        except ValueError as error:
            raise FirsthandError(f"No model {name!r}: {error}.") from None
        except plugins.PluginError as error:
            raise plugins.PluginError(f"No model {name!r}. {error}") from None
        return model

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def id(self) -> str:
        return self.name.partition(":")[2]

    @cached_property
    def public_name(self) -> str:
        """The name for a release: a model in a folder goes by the folder's name, not its path."""
        in_folder = self.id.startswith(("/", ".", "~")) or self.id.count("/") > 2 or "\\" in self.id
        last = re.split(r"[/\\]", self.id.rstrip("/\\"))[-1]
        return f"{self.provider}:{last}" if in_folder else self.name

    @cached_property
    def small(self) -> bool:
        """Whether it gets short prompts with worked examples.

        The settings decide, or else its provider, or else a size under 3B in its name.
        """
        if self.settings.small is not None:
            return self.settings.small
        if self.capabilities.small is not None:
            return self.capabilities.small
        size = _SIZE.search(self.public_name)
        return bool(size and float(size[1]) * (1e6 if size[2] in "mM" else 1e9) < _SMALL)

    @property
    def can(self) -> Abilities:
        """What it is trusted to do, which follows from its size."""
        return SMALL if self.small else LARGE

    @cached_property
    def capabilities(self) -> Capabilities:
        """What its provider says of it, with any limits that the settings give.

        Raises `PluginError` if the provider is missing or broken.
        """
        provider: Any = load_provider(self.provider, self.settings.package)
        capabilities = provider.capabilities(self)
        if not isinstance(capabilities, Capabilities):
            cause = "`capabilities` must return a firsthand.extend.Capabilities"
            raise plugins.find("providers", self.provider).broken(cause)
        limits = self.settings.model_dump(include=LIMITS, exclude_none=True)
        return replace(capabilities, **limits)

    @property
    def hosted(self) -> bool:
        """Whether what it is sent may leave this machine.

        A loopback address may be a tunnel or a proxy, so only the settings can say that a server
        is on this machine.
        """
        in_process = load_provider(self.provider, self.settings.package).hosted is False
        return not (in_process or self.settings.on_this_machine)

    @property
    def batched(self) -> bool:
        """Whether `--batch` sends its requests to a batch service."""
        return self.hosted and self.capabilities.batch_service

    @property
    def sees(self) -> str:
        """The form in which footage is sent to it."""
        return self.capabilities.sees or "frames"

    @property
    def hears(self) -> bool:
        """Whether sound is sent to it."""
        return self.capabilities.hears
