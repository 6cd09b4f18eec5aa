"""Build benchmarks for first-person video assistants, and show that they can be trusted."""

from firsthand import deprecated

__version__ = "0.1.0"

deprecated.install()
