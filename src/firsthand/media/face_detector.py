"""Finding faces with YuNet, the MIT-licensed detector of OpenCV's model zoo, on the CPU."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from firsthand.media.python_environments import NotSetUp
from firsthand.schemas import file_digest
from firsthand.schemas.treatment import Region

REPOSITORY, FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
OWN_COPY = "FIRSTHAND_FACE_DETECTOR"
SEARCHED_SIDE = 960
"""The longer side of the picture in which faces are looked for."""
# Clips' names say only that faces are blurred, so every machine must use the same weights.
_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
# OpenCV's default is 0.9. A blurred bowl costs less than a face that shows.
_LEAST_SCORE = 0.5
# The detector's box runs from brow to chin. These shares of it on each side add hair and ears.
_SIDES, _ABOVE, _BELOW = 0.3, 0.35, 0.2


def weights() -> Path:
    """The detector's file: the user's own copy, or else Hugging Face's, downloaded once."""
    return _checked(os.environ.get(OWN_COPY))


@cache
def _checked(own: str | None) -> Path:
    path = Path(own).expanduser() if own else _downloaded()
    if not path.is_file() or file_digest(path) != _SHA256:
        raise NotSetUp(
            f"Faces cannot be blurred: {path} is not the detector. Get {FILE} from "
            f"https://huggingface.co/{REPOSITORY}, and set {OWN_COPY} to its path."
        )
    return path


def _downloaded() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    if isinstance(kept := try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(kept)
    try:
        with disable_progress_bars():
            return Path(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # the client raises its own errors and those of its transport
        raise NotSetUp(
            f"Faces cannot be blurred: the detector {REPOSITORY} could not be downloaded "
            f"({type(error).__name__}). Check the network and run `firsthand doctor --fetch`, "
            f"or set {OWN_COPY} to a copy of {FILE}."
        ) from None


class FaceDetector:
    """One thread's detector. Raises `NotSetUp` if its weights cannot be had."""

    def __init__(self) -> None:
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._network = cv2.FaceDetectorYN.create(str(weights()), "", (32, 32), _LEAST_SCORE)

    def heads(self, picture: NDArray[np.uint8]) -> list[Region]:
        """The region around each face in an upright RGB picture."""
        height, width = picture.shape[:2]
        self._network.setInputSize((width, height))
        _, faces = self._network.detect(np.ascontiguousarray(picture[:, :, ::-1]))
        heads = []
        for x, y, across, down in [] if faces is None else np.rint(faces[:, :4]).tolist():
            left, right = (x - _SIDES * across) / width, (x + (1 + _SIDES) * across) / width
            top, bottom = (y - _ABOVE * down) / height, (y + (1 + _BELOW) * down) / height
            heads.append((max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)))
        return heads
