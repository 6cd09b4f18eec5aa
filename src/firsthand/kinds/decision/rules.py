"""The rules of a decision item, which asks whether and when the assistant should speak up."""

from collections.abc import Iterator, Sequence

from firsthand.schemas import QUIET, Fault, Item, Oracle, scenarios
from firsthand.schemas.kind_rules import KindRules

_NEEDS = {"safety": "yes, for safety", "non-safety": "yes, but not for safety", "none": "no"}


class DecisionRules(KindRules):
    """An item has an `oracle`, and its answer is that oracle's: `SPEAK` or `QUIET`."""

    # One scenario means "stay quiet", so each of the others means "speak".
    scenario_gives_answer = True
    order = 3

    def faults(self, item: Item) -> Iterator[Fault]:
        oracle = item.oracle
        if not oracle or item.answer != oracle.answer:
            detail = "a decision item needs an oracle that its answer agrees with"
            yield Fault("malformed-row", detail)
            return
        if oracle.need == "none" and (oracle.time is not None or oracle.steps):
            yield Fault("malformed-row", "where no help is needed there is no time and no step")
        if item.scenario in scenarios.DECISION_SCENARIOS and (
            (item.scenario == scenarios.NO_ASSISTANCE) != (oracle.need == "none")
        ):
            yield Fault("malformed-row", "no_assistance is the one scenario that needs no help")
        times = [oracle.time or 0, *(turn.time or 0 for turn in item.dialogue)]
        if item.clip.end is not None and max(times) > round(item.clip.end - item.clip.start, 6):
            yield Fault("time-outside-clip", "times count from the clip's start, and end with it")

    def group_of_set(self, siblings: Sequence[Item]) -> str:
        """The quiet item comes with the one that speaks, whose scenario counts."""
        return min(siblings, key=lambda item: item.answer == QUIET).group

    def gist(self, item: Item) -> str:
        """All ask the same question, so the last line tells them apart."""
        return f'After "{item.dialogue[-1].text}"' if item.dialogue else super().gist(item)

    def describe(self, item: Item) -> Iterator[tuple[str, list[str]]]:
        assert item.oracle
        lines = [f"{lead}: {text}" for lead, text in oracle_in_words(item.oracle)]
        if item.oracle.time is not None:
            lines.append(f"Draft time: {item.oracle.time:g} s")
        yield item.question, lines


def oracle_in_words(oracle: Oracle) -> list[tuple[str, str]]:
    """Each part of the oracle after its label, but for the time, which reviewers must not see."""
    lines = [
        ("Help is needed", _NEEDS[oracle.need]),
        ("Issue", oracle.issue),
        ("Evidence", oracle.evidence),
        *((f"Step {n}", step) for n, step in enumerate(oracle.steps, 1)),
    ]
    return [(lead, text) for lead, text in lines if text]


RULES = DecisionRules()
