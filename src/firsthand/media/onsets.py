"""Sounds that stand out from the background: when, how long, how loud, how high, which side."""

from dataclasses import dataclass

from firsthand.media.sound_levels import TICKS, Second, decibels
from firsthand.schemas import Record

# A sound has ended once it is this far under its own peak, or back near the background, for this
# many ticks. Two attacks closer together than that are heard as one.
_DECAY_DB, _PAUSE = 30, 6
_NEAR_PEAK_DB = 6
_SAME_DB = 1.0
# Below this a background has no balance to speak of.
_INAUDIBLE = 1e-7


class Onset(Record):
    """One sound. `attack` is the seconds that it takes to come near its peak, `level` that peak
    in dBFS, `rise` the same over the background, and `pitch` the centre of its spectrum in Hz.

    `balance` is right minus left in dB. It is None where the background leans the same way,
    since that is the mark of unequal microphones and not of a direction.
    """

    start: float
    end: float
    attack: float
    level: float
    rise: float
    pitch: int
    balance: float | None

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass
class _Sounding:
    first: int
    last: int
    near_peak: int
    peak: float
    trough: float
    attack_level: float
    floor: float
    lean: float
    left: float = 0.0
    right: float = 0.0
    pitch: float = 0.0

    def onset(self) -> Onset:
        balance = decibels(self.right) - decibels(self.left)
        own = abs(balance) < _SAME_DB or (balance - self.lean) / balance >= 0.5
        return Onset(
            start=(self.first + 1) / TICKS,
            end=(self.last + 2) / TICKS,
            attack=(self.near_peak - self.first) / TICKS,
            level=round(self.peak, 1),
            rise=round(self.peak - self.floor, 1),
            pitch=round(self.pitch / (self.left + self.right)),
            balance=round(balance, 1) if own else None,
        )


class OnsetFinder:
    """Takes a recording a second at a time. A sound begins where the level rises `rise_db` above
    the background, or that far out of a dip in the sound before it, and above `silence_db`."""

    def __init__(self, rise_db: float, silence_db: float) -> None:
        self._rise, self._silence = rise_db, silence_db
        self._found: list[Onset] = []
        self._now: _Sounding | None = None
        self._tick = 0
        self._dip = float("-inf")

    def hear(self, second: Second) -> None:
        floor = decibels(sum(second.background) / 2)
        lean_left, lean_right = (decibels(power + _INAUDIBLE) for power in second.background)
        for (left, right), pitch in zip(second.power.tolist(), second.pitch.tolist(), strict=True):
            level, tick, now = decibels((left + right) / 2), self._tick, self._now
            self._tick += 1
            again = now and min(now.peak, level) - now.trough >= self._rise
            if now and (tick - now.last > _PAUSE or (again and tick - now.near_peak > _PAUSE)):
                self._end()
                now = None
            if now is None:
                # The dip keeps the echo of the last sound from starting another.
                self._dip = min(self._dip, level)
                if level < max(max(floor, self._dip) + self._rise, self._silence):
                    continue
                lean = lean_right - lean_left
                now = self._now = _Sounding(tick, tick, tick, level, level, level, floor, lean)
            if level > now.attack_level + _NEAR_PEAK_DB:
                now.near_peak, now.attack_level = tick, level
            now.trough = level if level > now.peak or again else min(now.trough, level)
            now.peak = max(now.peak, level)
            if level >= max(floor + self._rise / 2, now.peak - _DECAY_DB):
                now.last = tick
                now.left += left
                now.right += right
                now.pitch += pitch * (left + right)

    def finish(self) -> list[Onset]:
        self._end()
        return self._found

    def _end(self) -> None:
        if self._now:
            self._found.append(self._now.onset())
            self._dip, self._now = self._now.trough, None
