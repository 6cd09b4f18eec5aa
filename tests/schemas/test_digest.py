"""A digest is the SHA-256 of what the standard library's `json.dumps` writes."""

import hashlib
import json
import math

import pytest

from firsthand.schemas import digest


@pytest.mark.parametrize(
    "parts",
    [
        (),
        ("caf\u00e9 \ud83d \n", 1, 1.0, -0.0, 1e-7, 10**30, math.inf, math.nan, None, True),
        ({"b": [(), {}], "a": {2: "x", 1: "y"}},),
    ],
)
def test_a_digest_hashes_the_usual_json(parts):
    written = json.dumps(parts, sort_keys=True).encode()
    assert digest(*parts, length=64) == hashlib.sha256(written).hexdigest()


def test_a_digest_refuses_what_is_not_json():
    with pytest.raises(TypeError, match="set is not JSON serializable"):
        digest({"a"})
