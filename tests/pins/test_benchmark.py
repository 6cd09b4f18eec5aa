"""The same items and votes give the same tasks, release, scores and requests."""

import pytest
from pins import benchmark, files
from pins.lab import lab_in


@pytest.mark.parametrize("pin", benchmark.PINS)
def test_the_files_scores_and_cache_keys_are_as_recorded(pin, tmp_path):
    with lab_in(tmp_path) as lab:
        observed = benchmark.PINS[pin](lab)
    # A table's bytes can only be compared under the pyarrow that recorded them.
    one_sided = observed.keys() ^ files.mapping(f"runs/{pin}.json").keys()
    unknowable = {name for name in one_sided if benchmark.BY_PYARROW in name}
    files.assert_as_recorded(pin, observed, tmp_path / "observed", but=unknowable)
