"""Estimates and counts as text, for the terminal and for tables."""

from firsthand.evaluate.marks import Rate
from firsthand.schemas import Estimate


def percent(estimate: Estimate, *, signed: bool = False, interval: bool = True) -> str:
    """
    >>> percent(Estimate(value=0.25, low=-0.01, high=0.5), signed=True)
    '+25.0 [-1.0, +50.0]'
    """
    return figure(estimate, "+z.1f" if signed else ".1f", times=100, interval=interval)


def figure(estimate: Estimate, form: str, *, times: float = 1, interval: bool = True) -> str:
    """The estimate in the format `form`, or a dash if it has no value."""
    if estimate.value is None:
        return "-"
    value, low, high = (
        format(times * (end or 0), form) for end in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} [{low}, {high}]" if interval and estimate.low is not None else value


def rate_lines(rates: dict[str, Rate]) -> list[str]:
    """A line such as "False alarms: 1 of 4, 25.0%" for each rate that counts anything."""
    lines = []
    for label, found in rates.items():
        if found.items:
            value, _, interval = percent(found.rate).partition(" ")
            lines.append(
                f"{label}: {found.count:,} of {found.items:,}, {value}% {interval}".strip()
            )
    return lines
