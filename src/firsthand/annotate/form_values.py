"""The values in a submitted form."""

from collections.abc import Collection, Sequence
from typing import Any

JsonObject = dict[str, Any]

SIMULATED_CORRECTION = "A simulated correction."


def form_result(control: str, tag: str, to: str = "video", **value: Any) -> JsonObject:
    """One control's entry in an annotation, as Label Studio stores it.

    Args:
        control: The control's `name` in the layout.
        tag: Its tag, in lower case, such as "choices" or "textarea".
        to: Its `toName`.
        value: What it holds, such as `choices=["yes"]` or `text=["A cup."]`.
    """
    return {"from_name": control, "to_name": to, "type": tag, "value": value}


def flat(text: str) -> str:
    return " ".join(text.split())


def as_lines(texts: Sequence[str]) -> str:
    """What a box holds at first, to be read back by `FormValues.lines`."""
    return "\n".join(map(flat, texts))


class FormValues:
    """One annotation's values, by the names of the layout's controls.

    Label Studio stores any value at all, so each method checks what it reads, and raises
    ValueError if the form cannot have made it.
    """

    def __init__(self, result: Any) -> None:
        try:
            self._parts = [(part["from_name"], dict(part["value"])) for part in result]
            self._values = dict(self._parts)
        except (KeyError, TypeError, ValueError):
            raise ValueError("it is not a filled-in form") from None

    def choices(self, control: str, among: Collection[str]) -> list[str]:
        """Any number of ticks, in the order of `among`."""
        given = self._values.get(control, {}).get("choices", [])
        if not isinstance(given, list):
            raise ValueError(f"it lacks a list of choices for {control}")
        for value in given:
            if not (isinstance(value, str) and value in among):
                raise ValueError(f"{str(value)[:40]!r} is not a choice for {control}")
        return [value for value in among if value in given]

    def choice(self, control: str, among: Collection[str]) -> str:
        """The one tick, which must be `among` these."""
        match self._values.get(control, {}).get("choices"):
            case [_]:
                return self.choices(control, among)[0]
        raise ValueError(f"it lacks one choice for {control}")

    def yes(self, control: str) -> bool:
        """Whether "yes" is ticked, and not "no"."""
        return self.choice(control, ["yes", "no"]) == "yes"

    def text(self, control: str) -> str:
        """What was typed in a box, or nothing."""
        lines = self._values.get(control, {}).get("text", [])
        text = "\n".join(map(str, lines)) if isinstance(lines, list) else str(lines)
        return text.strip().encode(errors="replace").decode()

    def lines(self, control: str, before: Sequence[str]) -> tuple[str, ...]:
        """The lines of a box that held `before`. One left as it was, or empty, keeps those."""
        lines = [flat(line) for line in self.text(control).splitlines() if line.strip()]
        return tuple(before if lines in ([], as_lines(before).splitlines()) else lines)

    def raw(self, control: str) -> list[JsonObject]:
        """For any other control, each value that it holds, unchecked, in the order of making."""
        return [value for name, value in self._parts if name == control]
