"""Add to the pins in tests/pins/recorded: `python scripts/write_pins.py [PIN ...]`.

It only adds what is missing. It never changes or removes a recorded value, so it cannot make a
broken pin pass. With no argument it adds new exported names, commands and prompts.

To record what another version does, put that version's `src` on PYTHONPATH.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from pins import files

# For each pin: its file, and the module and function in tests/pins that observe it.
PINS = {
    "exports": ("exports.txt", "surface", "export_lines"),
    "commands": ("commands.txt", "surface", "command_lines"),
    "modules": ("modules.txt", "surface", "module_lines"),
    "identities": ("identities.json", "identities", "identities"),
    "prompts": ("prompts.json", "identities", "prompt_hashes"),
}


def add(pin: str) -> None:
    name, module, function = PINS[pin]
    observed = getattr(import_module(f"pins.{module}"), function)()
    if name.endswith(".json"):
        old = files.mapping(name)
        new = old | {key: value for key, value in observed.items() if key not in old}
        text = json.dumps(new, indent=1, ensure_ascii=False)
    else:
        old = files.lines(name)
        new = sorted({*old, *observed})
        text = "\n".join(new)
    (files.RECORDED / name).write_text(text + "\n", encoding="utf-8")
    print(f"{name}: {len(new) - len(old)} added, {len(new)} in all")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["exports", "commands", "prompts"]
    if unknown := [pin for pin in wanted if pin not in PINS]:
        sys.exit(f"There is no pin named {unknown[0]}. Choose from {', '.join(PINS)}.")
    for pin in wanted:
        add(pin)
