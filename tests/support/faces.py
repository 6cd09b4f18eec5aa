"""A stand-in for the face detector. To it, the lower half of a test video is one head."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from firsthand.media import face_detector

LOWER_HALF = (0.0, 0.5, 1.0, 1.0)


@pytest.fixture
def detector(monkeypatch):
    class Detector:
        def heads(self, picture):
            return [LOWER_HALF]

    monkeypatch.setattr(face_detector, "FaceDetector", Detector)
    return Detector


def pictures(file):
    """Each picture in the bytes of a JPEG or an MP4 file."""
    if file.startswith(b"\xff\xd8"):
        return [np.asarray(Image.open(io.BytesIO(file)), int)]
    with av.open(io.BytesIO(file)) as container:
        return [f.to_ndarray(format="rgb24").astype(int) for f in container.decode(video=0)]


def has_edge(picture):
    """Whether the red lower left still meets the blue lower right at a sharp edge."""
    height, width, _ = picture.shape
    red = picture[height * 3 // 4, :, 0]
    return red[round(width * 0.46)] - red[round(width * 0.54)] > 100


def bare(*files):
    """For each picture of these files, whether it is untreated. An empty set if there is none."""
    return {bool(has_edge(picture)) for file in files for picture in pictures(file)}
