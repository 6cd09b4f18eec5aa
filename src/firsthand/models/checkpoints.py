"""Where a local model's weights are: on the Hub, in a folder, or in a LoRA adapter's folder.

An adapter is in PEFT's layout, and is named as `local:FOLDER`. Replies and runs are kept under a
model's name, so an adapter's name ends in a hash of its content.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from firsthand.extras import install_command
from firsthand.models.model import Model
from firsthand.schemas import FirsthandError, Progress, digest, file_digest

_CONFIG, _WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_HASH_LENGTH = 10
# Repositories also hold the same weights for other programs, mostly in folders of their own.
_READ_BY_TRANSFORMERS = [
    "*.json",
    "*.jinja",
    "*.txt",
    "*.model",
    "*.tiktoken",
    "model*.safetensors",
]
_OLDER_WEIGHTS = "pytorch_model*.bin"


def source_of(model: Model) -> str:
    """Its folder, in full, or else its name on the Hub."""
    folder = Path(os.path.expanduser(model.id))  # noqa: PTH111 (pathlib raises for an unknown user)
    return str(folder.resolve()) if folder.is_dir() else model.id


def download(model: Model, progress: Progress) -> None:
    """Put the model, or an adapter's base, in the Hub's cache. Nothing is loaded into memory."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    source = source_of(model)
    source = base_of(Path(source)) if is_adapter(source) else source
    if Path(source).is_dir():
        return
    progress(f"Fetching {source}")
    try:
        with disable_progress_bars():
            folder = Path(snapshot_download(source, allow_patterns=_READ_BY_TRANSFORMERS))
            if not any(folder.glob("*.safetensors")):
                snapshot_download(source, allow_patterns=_OLDER_WEIGHTS)
    except Exception as error:  # the client raises its own errors and those of its transport
        raise FirsthandError(
            f"{source} is no folder, and could not be downloaded ({type(error).__name__}). Check "
            "its name and the network. A gated model needs HF_TOKEN."
        ) from None
    if not any([*folder.glob("*.safetensors"), *folder.glob(_OLDER_WEIGHTS)]):
        raise FirsthandError(f"{source} has no weights that transformers loads. Name another.")


@contextmanager
def local_extra(model: Model) -> Iterator[None]:
    """Turn a failed import of torch or transformers into advice on what to install."""
    try:
        yield
    except ImportError as error:
        raise FirsthandError(
            f"{model.name} needs the `local` extra ({str(error).strip()[:80]}). "
            f"Run `{install_command('local')}`."
        ) from None


def is_adapter(source: str) -> bool:
    return (Path(source) / _CONFIG).is_file()


def adapter_name(folder: Path, stem: str) -> str:
    """What the folder must be called, if its name is to begin with `stem`."""
    content = [file_digest(folder / name) for name in (_CONFIG, _WEIGHTS)]
    return f"{stem}-{digest(*content, length=_HASH_LENGTH)}"


def base_of(folder: Path) -> str:
    """The model that an adapter changes."""
    try:
        base = json.loads((folder / _CONFIG).read_bytes())["base_model_name_or_path"]
        name = adapter_name(folder, re.sub(rf"-[0-9a-f]{{{_HASH_LENGTH}}}$", "", folder.name))
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        base = None
    if not isinstance(base, str):
        raise FirsthandError(
            f"{folder}: not a whole adapter. It needs {_WEIGHTS}, and an {_CONFIG} that gives "
            "base_model_name_or_path."
        )
    if name != folder.name:
        raise FirsthandError(
            f"{folder}: an adapter's name must end in the hash of its content, so that it never "
            f"gets another's cached replies. Rename the folder to {name}."
        )
    return base
