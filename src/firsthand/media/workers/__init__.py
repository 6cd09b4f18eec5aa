"""One `map` for media work, on this machine or on a Ray cluster."""

from firsthand.media.workers.jobs import Interrupted, Workers, never, run_jobs

__all__ = ["Interrupted", "Workers", "never", "run_jobs"]
