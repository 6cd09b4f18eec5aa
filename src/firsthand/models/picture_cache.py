"""Encode a request's pictures once, however many prompts they go with."""

import copy
import hashlib
from collections import OrderedDict
from functools import wraps
from typing import Any

import torch

# These encode pictures without regard to the text, and take them as one row for each request.
_FAMILIES = ("smolvlm", "idefics3")
_KEPT = 64


def remember_pictures(module: Any) -> None:
    """On a CPU the pictures are most of a call, and an item's rotations, twins and other
    scenarios all show the same ones."""
    if module.config.model_type not in _FAMILIES:
        return
    encode, kept = module.model.get_image_features, OrderedDict[bytes, Any]()

    def row(pixels: torch.Tensor, mask: torch.Tensor | None, options: dict[str, Any]) -> Any:
        key = hashlib.sha256(pixels.float().cpu().numpy().tobytes()).digest()
        if key not in kept:
            kept[key] = encode(pixels, mask, **options)
            kept[key].last_hidden_state = None  # twenty times the size of what is used
            if len(kept) > _KEPT:
                kept.popitem(last=False)
        kept.move_to_end(key)
        return kept[key]

    @wraps(encode)
    def features(pixel_values: Any, pixel_attention_mask: Any = None, **options: Any) -> Any:
        count = len(pixel_values)
        masks = [None] * count if pixel_attention_mask is None else pixel_attention_mask.split(1)
        rows = [row(p, mask, options) for p, mask in zip(pixel_values.split(1), masks, strict=True)]
        parts = [part for found in rows for part in found.pooler_output]
        joined = copy.copy(rows[0])
        joined.pooler_output = (
            torch.stack(parts) if torch.is_tensor(joined.pooler_output) else parts
        )
        return joined

    module.model.get_image_features = features
