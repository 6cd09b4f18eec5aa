"""HDR pictures (HLG and PQ, in BT.2020) as an ordinary screen should show them."""

from functools import cache

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

_PQ, _HLG = 16, 18  # the transfer functions' numbers in H.273
_WHITE_NITS, _PEAK_NITS = 203, 1000  # a white page, as in BT.2408, and the brightest highlight
_PEAK = _PEAK_NITS / _WHITE_NITS
_KNEE = 0.5  # light below this share of white is left as it is
_LEVELS = 65535
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def is_hdr(frame: VideoFrame) -> bool:
    return frame.color_trc in (_PQ, _HLG)


def tone_mapped(pixels: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    """16-bit HDR RGB as 8-bit BT.709. A pixel's channels are dimmed together, which keeps hues."""
    light = _to_light(transfer)[pixels.reshape(-1, 3)]
    if transfer == _HLG:  # which records the scene's light, and leaves a gamma of 1.2 to the screen
        light *= (_PEAK * (light @ _LUMINANCE) ** 0.2)[:, None]
    light = light @ _TO_BT709.T
    brightest = np.maximum(np.maximum(light[:, 0], light[:, 1]), np.maximum(light[:, 2], _KNEE))
    light *= (_LEVELS * _rolled_off(brightest) / brightest)[:, None]
    return _to_signal()[light.clip(0, _LEVELS).astype(np.uint16)].reshape(pixels.shape)


def _rolled_off(light: NDArray[np.float32]) -> NDArray[np.float32]:
    """A Möbius curve that leaves the knee at a slope of 1, and reaches 1 at the peak."""
    over, bend = light - _KNEE, 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
    return np.asarray(_KNEE + over / (1 + bend * over), np.float32)


@cache
def _to_light(transfer: int) -> NDArray[np.float32]:
    """BT.2100's two curves. White is 1 for PQ, and the peak is 1 for HLG."""
    signal = np.linspace(0, 1, _LEVELS + 1)
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright).astype(np.float32)
    power = signal ** (1 / 78.84375)
    ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
    return np.asarray(ratio ** (1 / 0.1593017578125) * 10_000 / _WHITE_NITS, np.float32)


@cache
def _to_signal() -> NDArray[np.uint8]:
    return np.rint(255 * np.linspace(0, 1, _LEVELS + 1) ** (1 / 2.4)).astype(np.uint8)
