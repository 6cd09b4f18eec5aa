"""Model names, written `provider:model`, and the providers that they name."""

from collections.abc import Mapping
from typing import Annotated, Protocol, cast

from pydantic import AfterValidator

from firsthand import plugins


def model_name(name: str) -> str:
    """Check only the name's form, so that a workspace opens even if the provider is missing."""
    provider, _, model = name.partition(":")
    if not (provider and model):
        raise ValueError("write it as provider:model; `firsthand plugins` lists the providers")
    return name


ModelName = Annotated[str, AfterValidator(model_name)]


class ProviderDefaults(Protocol):
    """The part of `firsthand.extend.Provider` that a new workspace needs."""

    hosted: bool
    default_models: tuple[str, str] | None
    key_variable: str | None
    initial_settings: Mapping[str, object]


def load_provider(name: str, package: str | None = None) -> ProviderDefaults:
    """The provider that is installed under `name`. Raises `PluginError` if there is none,
    which says to install `package` if that is known."""
    plugin = plugins.find("providers", name, package)
    provider = plugins.load("providers", name)
    if isinstance(provider, type) or not hasattr(provider, "capabilities"):
        cause = "its entry point must name an instance of a subclass of firsthand.extend.Provider"
        raise plugin.broken(cause)
    return cast(ProviderDefaults, provider)
