"""Views, which say how much of an item a model is shown. Every command takes them from here.

A condition of `evaluate` is a view, or `without-distractor`, which picks a view for each item.
"""

import warnings
from typing import Literal, NamedTuple

from firsthand.schemas import FirsthandError, Item, scenarios


class View(NamedTuple):
    """`about_sound` marks a view that tells nothing unless the model hears and there is sound."""

    description: str
    question: bool = True
    dialogue: bool = True
    footage: Literal["clip", "one-frame", "shuffled", "sound"] | None = "clip"
    muted: bool = False
    about_sound: bool = False


_AUDITED = {
    "full": View("The clip, the dialogue, the question and the options"),
    "options-only": View(
        "The options, with no question, dialogue or video",
        question=False,
        dialogue=False,
        footage=None,
    ),
    "dialogue-only": View("The dialogue, question and options, with no video", footage=None),
    "video-only": View("The clip, question and options, with no dialogue", dialogue=False),
    "one-frame": View("The clip's middle frame in place of the clip", footage="one-frame"),
    "shuffled-frames": View(
        "The clip's frames out of order, with no times or sound", footage="shuffled"
    ),
    "no-sound": View("Everything but the clip's sound", muted=True, about_sound=True),
}
ALL_VIEWS = _AUDITED | {
    "pictures-only": View("The muted clip, question and options", dialogue=False, muted=True),
    "sound-only": View(
        "The clip's sound, question and options", dialogue=False, footage="sound", about_sound=True
    ),
}
VIEWS = {name: view.description for name, view in _AUDITED.items()}
"""The views that `audit --model` and `pose_items` take, each with what it shows."""

SYNONYMS = {"text-only": "dialogue-only", "audio-only": "sound-only"}
WITHOUT_DISTRACTOR = "without-distractor"
CONDITIONS = ("full", WITHOUT_DISTRACTOR, "text-only", "pictures-only", "audio-only", "no-sound")
"""The conditions that `evaluate` takes. A synonym's view may be named in its place."""

_DEPRECATED_CONDITIONS = {"video-only": "pictures-only"}
VIDEO_ONLY_RENAMED = (
    "In evaluate, `video-only` is deprecated: use `pictures-only`, the muted clip, which is what "
    "this run shows. The view `video-only`, which the audit reports, keeps the clip's sound."
)

# EgoArgus's oracle. A multimodal item needs both the clip and the dialogue, so it stays whole.
_VIEW_WITHOUT_DISTRACTOR = {
    scenarios.CONTRADICTORY: "video-only",
    scenarios.ON_TOPIC: "video-only",
    scenarios.OFF_TOPIC: "video-only",
    scenarios.TEXT_GROUNDED: "dialogue-only",
}


def no_view(name: str) -> FirsthandError:
    return FirsthandError(f"No view {name!r}. Choose from: {', '.join(VIEWS)}.")


def view_named(name: str) -> View:
    if name not in ALL_VIEWS:
        raise no_view(name)
    return ALL_VIEWS[name]


def condition_named(name: str) -> str:
    """The name under which a condition is run and saved."""
    if name in _DEPRECATED_CONDITIONS:
        warnings.warn(VIDEO_ONLY_RENAMED, DeprecationWarning, stacklevel=4)
        return name  # so that a rerun replaces the run that it made before
    if name not in (*CONDITIONS, *SYNONYMS.values()):
        raise FirsthandError(f"No condition {name!r}. Choose from: {', '.join(CONDITIONS)}.")
    return next((synonym for synonym, view in SYNONYMS.items() if view == name), name)


def view_for(item: Item, condition: str) -> str:
    """The view in which an item is asked under one of the `CONDITIONS`."""
    if condition == WITHOUT_DISTRACTOR:
        return _VIEW_WITHOUT_DISTRACTOR.get(item.group, "full")
    return (SYNONYMS | _DEPRECATED_CONDITIONS).get(condition, condition)
