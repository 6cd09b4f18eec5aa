"""A recipe asks for the replies that users have already paid for, and makes the same items."""

import pytest
from pins import files, recipes
from pins.lab import lab_in


@pytest.mark.parametrize("pin", recipes.PINS)
def test_the_cache_keys_and_the_items_are_as_recorded(pin, tmp_path):
    with lab_in(tmp_path) as lab:
        files.assert_as_recorded(pin, recipes.PINS[pin](lab), tmp_path / "observed")
