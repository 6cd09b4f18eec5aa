"""`check_format`: the contract of a format."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from firsthand import plugins
from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.sources.formats import load_format
from firsthand.workspace import init


def check_format(name: str, samples: Iterable[Path | str], *, recognised: bool = True) -> None:
    """Check that an installed format reads its own files, and refuses others with a message.

    Args:
        name: The format's entry point, such as "example".
        samples: One or more well-formed files of that format. They need no footage.
        recognised: Whether they should also be recognised with no `--format`.

    Raises:
        AssertionError: It does not. The message says what is wrong.
    """
    paths = [Path(sample) for sample in samples]
    if name != name.casefold():
        raise AssertionError(f"Name the format {name!r} in lower case, as --format is read so.")
    if not paths:
        raise AssertionError(f"Give one or more files of the format {name!r}.")
    try:
        load_format(name)
        for path in paths:
            with TemporaryDirectory() as folder:
                _check_sample(name, path, Path(folder), recognised)
    except FirsthandError as error:
        raise AssertionError(str(error)) from error


def _check_sample(name: str, path: Path, folder: Path, recognised: bool) -> None:
    def expect(holds: object, problem: str) -> None:
        if not holds:
            raise AssertionError(f"Format {name!r}, {path.name}: {problem}")

    with init(folder / "workspace") as workspace:
        first = add(workspace, [path], format=name)
        expect(not first.refused, "; ".join(refusal.reason for refusal in first.refused))
        expect(first.added, "nothing was read from it.")
        again = add(workspace, [path], format=None if recognised else name)
        found = again.formats.get(str(path))
        expect(
            found == first.formats.get(str(path)),
            f"it is recognised as {found or 'no format'}. Look at `columns`, `recognises` and "
            "`priority`.",
        )
        expect(
            not (again.added or again.updated),
            "adding it twice changes something. Take ids and orders from the file alone.",
        )

        bug = f"Cannot use {plugins.find('formats', name)}"
        damaged = folder / f"damaged{path.suffix}"
        whole = path.read_bytes()
        contents = {
            "empty": b"",
            "not text": b"\xff\x00\xfe\x01x",
            "cut off": whole[: len(whole) // 2],
        }
        for what, content in contents.items():
            damaged.write_bytes(content)
            for refusal in add(workspace, [damaged], format=name).refused:
                expect(
                    bug not in refusal.reason,
                    f"a file that is {what} must be refused with ValueError or a Row's fault. "
                    f"{refusal.reason}",
                )
