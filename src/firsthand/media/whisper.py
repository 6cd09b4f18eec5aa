"""Whisper, run by faster-whisper in this process or by WhisperX in an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from firsthand.extras import install_command
from firsthand.media.python_environments import NotSetUp, cache_folder, last_words, own_environment
from firsthand.media.spans import merged
from firsthand.media.voice_activity import Passage
from firsthand.schemas import Progress, digest

Heard = tuple[float, float, str, float]
"""A word's start and end within its passage, its text, and the confidence in it."""

WHISPERX = "3.8.6"
_PAUSE_SECONDS, _PAD_SECONDS = 0.7, 0.15
_WEIGHTS = "model.bin"
_FILES = ["*.json", "*.txt", _WEIGHTS, "model.safetensors", "model-*.safetensors"]


def weights(model: str, progress: Progress) -> Path:
    """The folder of a model in CTranslate2's format. `model` is a name on Hugging Face or a
    folder, and one in transformers' format is converted, once for all workspaces."""
    from filelock import FileLock

    home = cache_folder() / f"whisper-{digest(model, length=12)}"
    home.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{home}.lock"):
        if (home / _WEIGHTS).exists():
            return home
        source = _fetched(model, progress)
        if (source / _WEIGHTS).exists():
            return source
        if not (find_spec("torch") and find_spec("transformers")):
            raise NotSetUp(
                f"Converting {model} needs the `local` extra. Run `{install_command('local')}`, "
                "or set sound.whisper to a model that is converted already, "
                "such as Systran/faster-whisper-base."
            )
        progress(f"Converting {model} (once for all workspaces)")
        partial = Path(f"{home}.partial")
        command = [sys.executable, "-m", "ctranslate2.converters.transformers", "--force"]
        command += ["--model", str(source), "--output_dir", str(partial), "--quantization", "int8"]
        command += ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        _run(command, Path(f"{home}.log"), f"{model} could not be converted")
        shutil.rmtree(home, ignore_errors=True)
        partial.replace(home)
    return home


def _fetched(model: str, progress: Progress) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    if Path(model).expanduser().is_dir():
        return Path(model).expanduser().resolve()
    progress(f"Fetching {model}")
    try:
        with disable_progress_bars():
            return Path(snapshot_download(model, allow_patterns=_FILES))
    except Exception as error:  # the client raises its own errors and those of its transport
        raise NotSetUp(
            f"sound.whisper: {model} is no folder, and could not be downloaded "
            f"({type(error).__name__}). Check the name and the network."
        ) from None


def by_whisper(
    passages: Iterable[Passage], folder: Path, language: str | None
) -> Iterator[list[Heard]]:
    """Each utterance is decoded alone. Joined end to end, one that is said again goes missing."""
    for passage in passages:
        edges = [
            max(0.0, edge - passage.start)
            for start, end in merged(passage.voiced, _PAUSE_SECONDS)
            for edge in (start - _PAD_SECONDS, end + _PAD_SECONDS)
        ]
        try:
            segments, _ = _loaded(folder).transcribe(
                passage.samples,
                language=language,
                word_timestamps=True,
                clip_timestamps=edges,
                # Sampling would make reruns differ, and context makes a repeated word run on.
                temperature=0,
                condition_on_previous_text=False,
            )
            yield [(w.start, w.end, w.word, w.probability) for s in segments for w in s.words]
        except (RuntimeError, ValueError) as error:
            raise NotSetUp(
                f"Whisper failed: {str(error)[:120]}. Check sound.whisper and sound.language."
            ) from None


@lru_cache(maxsize=1)
def _loaded(folder: Path) -> Any:
    from faster_whisper import WhisperModel

    # On a GPU it would need CUDA libraries that may be missing, and only says so by crashing.
    return WhisperModel(str(folder), device="cpu", compute_type="int8")


def by_whisperx(
    passages: Iterable[Passage],
    folder: Path,
    language: str | None,
    aligner: str | None,
    progress: Progress,
) -> list[list[Heard]]:
    name, requirements = f"whisperx-{WHISPERX}", [f"whisperx=={WHISPERX}"]
    python = own_environment(name, requirements, "WhisperX", "7 GB", progress)
    with tempfile.TemporaryDirectory(prefix="firsthand-") as scratch:
        files = []
        for number, passage in enumerate(passages):
            files.append(str(Path(scratch) / f"{number}.npy"))
            np.save(files[-1], passage.samples)
        job, out = Path(scratch) / "job.json", Path(scratch) / "words.json"
        options = {"model": str(folder), "language": language, "aligner": aligner, "files": files}
        job.write_text(json.dumps(options), encoding="utf-8")
        program = Path(__file__).with_name("whisperx_program.py")
        command = [str(python), "-I", str(program), str(job), str(out)]
        _run(command, cache_folder() / f"{name}-run.log", "WhisperX failed")
        return [[tuple(word) for word in words] for words in json.loads(out.read_bytes())]


def _run(command: Sequence[str], log: Path, failure: str) -> None:
    quiet = {"PYANNOTE_METRICS_ENABLED": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with log.open("wb") as file:
        done = subprocess.run(command, stdout=file, stderr=file, env=os.environ | quiet)
    if done.returncode:
        raise NotSetUp(f"{failure}: {last_words(log)}. Check [sound] in the settings.")
