"""Record what firsthand does now in tests/pins/recorded, for later versions to be held to.

    python scripts/write_pins.py [PIN ...]
    python scripts/write_pins.py --workspace VERSION

It only adds what is missing, so it cannot make a broken pin pass. To change a pin on purpose,
delete its file or its line first. At a release, run it with no argument, and then with
`--workspace`, which keeps a workspace, a release and runs that later versions must open.
To record another version, put that version's `src` on PYTHONPATH.

To see why a run's pin fails, give `--keep DIR` under each version and compare the two folders
named `observed`. That records nothing.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from pins import benchmark, earlier, files, identities, recipes, surface
from pins.lab import lab_in

LINES = {
    "exports": surface.export_lines,
    "commands": surface.command_lines,
    "modules": surface.module_lines,
}
MAPPINGS = {"identities": identities.identities, "prompts": identities.prompt_hashes}
RUNS = recipes.PINS | benchmark.PINS


def write(name: str, text: str) -> None:
    path = files.RECORDED / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text + "\n", encoding="utf-8")


def add_lines(pin: str) -> int:
    old = files.lines(f"{pin}.txt")
    new = sorted({*old, *LINES[pin]()})
    write(f"{pin}.txt", "\n".join(new))
    return len(new) - len(old)


def add_entries(pin: str) -> int:
    old = files.mapping(f"{pin}.json")
    new = old | {key: value for key, value in MAPPINGS[pin]().items() if key not in old}
    write(f"{pin}.json", json.dumps(new, indent=1, ensure_ascii=False))
    return len(new) - len(old)


def add_run(pin: str) -> int:
    if files.mapping(f"runs/{pin}.json"):
        return 0
    with TemporaryDirectory() as folder, lab_in(Path(folder)) as lab:
        observed = RUNS[pin](lab)
    write(f"runs/{pin}.json", json.dumps(observed, indent=1, sort_keys=True))
    return len(observed)


def main() -> None:
    adders = dict.fromkeys(LINES, add_lines) | dict.fromkeys(MAPPINGS, add_entries)
    adders |= dict.fromkeys(RUNS, add_run)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pins", nargs="*", metavar="PIN")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Make the runs in this folder.")
    parser.add_argument("--workspace", metavar="NAME", help="Record only a workspace, as NAME.zip.")
    given = parser.parse_args()
    if given.workspace:
        archive = earlier.ARCHIVES / f"{given.workspace}.zip"
        if archive.exists():
            parser.error(f"{archive} exists. Give the name of a new release.")
        with TemporaryDirectory() as folder, lab_in(Path(folder)) as lab:
            earlier.record(lab, archive)
        print(archive)
        return
    known = RUNS if given.keep else adders
    if unknown := [pin for pin in given.pins if pin not in known]:
        parser.error(f"There is no pin named {unknown[0]}. Choose from {', '.join(known)}.")
    for pin in given.pins or known:
        if not given.keep:
            print(f"{pin}: {adders[pin](pin)} added")
        elif (given.keep / pin).exists():
            parser.error(f"{given.keep / pin} exists. Name a new folder.")
        else:
            with lab_in(given.keep / pin) as lab:
                RUNS[pin](lab)
            print(lab.folder / "observed")


if __name__ == "__main__":
    main()
