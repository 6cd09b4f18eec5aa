"""Download all that a run would otherwise download on first use."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from firsthand.annotate import environment
from firsthand.doctor.made_up_clips import spoken_digits
from firsthand.doctor.results import CheckOutcome, Checkup, failed
from firsthand.doctor.used_models import used_models
from firsthand.media import SOUND_RATE, face_detector, text_to_speech, whisper
from firsthand.media.sound_levels import RATE
from firsthand.media.voice_activity import Passage
from firsthand.models import Model
from firsthand.models.provider import provider_of
from firsthand.schemas import Progress, quiet
from firsthand.schemas.footage import DEFAULT_VOICE
from firsthand.workspace import Workspace
from firsthand.workspace.sound_settings import SoundSettings

_READY = CheckOutcome("passed", "It is on this machine.")


def fetch(workspace: Workspace, models: Sequence[str] = (), progress: Progress = quiet) -> Checkup:
    """Download all that this workspace needs to run with no network. It needs no key.

    That is its local models, Whisper, Piper with its voices, Label Studio, and the face detector if
    a source is blurred. What is here already is not downloaded again, and a failure stops no other
    download.

    Args:
        workspace: Its settings name the models and the voice, and its items may name other voices.
        models: Download only these, such as one that is to be evaluated.
        progress: Receives a line for each download as it starts.
    """
    settings = workspace.settings
    downloads: dict[str, Callable[[Progress], CheckOutcome]] = {
        used.model.name: partial(_model, used.model) for used in used_models(settings, models)
    }
    if not models:
        downloads[settings.sound.whisper] = partial(_transcriber, settings.sound)
        downloads |= {voice: partial(_voice, voice) for voice in _voices(workspace)}
        if any(treatment.blur for treatment in settings.treatments.values()):
            downloads[face_detector.REPOSITORY] = _face_detector
        downloads["label-studio"] = partial(_label_studio, settings.annotate.url)
    checks = []
    for name, download in downloads.items():
        try:
            outcome = download(progress)
        except Exception as error:
            outcome = failed(error, "Check the network and the free space, and run this again.")
        checks.append(outcome.of("download", name))
    return Checkup(checks=tuple(checks))


def _model(model: Model, progress: Progress) -> CheckOutcome:
    if provider_of(model).fetch(model, progress):
        return _READY
    return CheckOutcome("skipped", "Its provider has nothing to download.")


def _transcriber(settings: SoundSettings, progress: Progress) -> CheckOutcome:
    folder = whisper.weights(settings.whisper, progress)
    if settings.transcriber == "whisperx":  # it picks and downloads its aligner only as it runs
        samples = (spoken_digits().ravel()[:: SOUND_RATE // RATE] / 2**15).astype(np.float32)
        speech = Passage(0.0, samples, [(0.0, len(samples) / RATE)])
        whisper.by_whisperx([speech], folder, settings.language, settings.aligner, progress)
    return _READY


def _voices(workspace: Workspace) -> list[str]:
    edits = (clip.edit for item in workspace.items.all() for clip in item.clips if clip.edit)
    in_items = {edit.voice or DEFAULT_VOICE for edit in edits if edit.mode == "speech"}
    return sorted(in_items | {workspace.settings.assist.voice})


def _voice(voice: str, progress: Progress) -> CheckOutcome:
    text_to_speech.install(voice, progress)
    return _READY


def _face_detector(progress: Progress) -> CheckOutcome:
    progress(f"Fetching {face_detector.REPOSITORY}")
    face_detector.weights()
    return _READY


def _label_studio(existing: str | None, progress: Progress) -> CheckOutcome:
    if existing:
        return CheckOutcome("skipped", f"The workspace uses the one at {existing}.")
    environment.install(progress)
    return _READY
