"""Finding the demo's drawn things in a frame, by their colours."""

import io

import numpy as np
from PIL import Image

COLOURS = {
    "apple": (220, 36, 40),
    "banana": (255, 220, 56),
    "mug": (31, 158, 154),
    "book": (255, 250, 235),
    "hammer": (174, 182, 191),
    "scissors": (242, 102, 27),
    "woman": (200, 56, 140),
    "basketball": (244, 122, 32),
    "carrot": (240, 127, 19),
}


def pixels_of(text, jpeg):
    """How much of the frame's middle has the colour of the thing that the text names."""
    [colour] = [colour for word, colour in COLOURS.items() if word in text]
    middle = np.asarray(Image.open(io.BytesIO(jpeg)), int)[:, 200:440]
    return int((np.abs(middle - colour).max(axis=2) < 16).sum())
