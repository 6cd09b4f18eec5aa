"""A run through `--batch-dir` that is killed again and again, at seeded points."""

import signal

import pytest
from faults.batch_kills import BatchKills


@pytest.mark.long
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_reply_is_lost_and_no_request_is_run_twice(processes, service, tmp_path, how):
    kills = BatchKills(tmp_path, processes, service)
    kills.disturb(int(how), how=how)
    assert kills.landed.total() >= 4
