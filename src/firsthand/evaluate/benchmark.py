"""An exam: the items of a source that one evaluation covers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from firsthand.schemas import Clip, FirsthandError, Item, digest
from firsthand.schemas.item import Kind
from firsthand.schemas.kinds import installed_kinds
from firsthand.schemas.sets import first_of_each_group
from firsthand.sources import read_items


@dataclass
class Benchmark:
    """`known` are all the source's items, and `refused` the ids of its rows that are none.

    `skipped` counts by reason what cannot be scored. `clips` are a release's bundled files, and
    `hashes` those that its manifest lists. The answers of the `unanswered` are withheld.
    """

    name: str
    path: Path
    known: list[Item]
    kind: Kind = "choice"
    items: list[Item] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)
    splits: dict[str, str] = field(default_factory=dict)
    clips: dict[Clip, str] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)
    unanswered: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)

    @property
    def withheld(self) -> bool:
        return any(item.id in self.unanswered for item in self.items)


def read_benchmark(
    source: Path | str,
    *,
    format: str | None = None,
    kind: str | None = None,
    split: str | None = None,
    per_scenario: int | None = None,
    seed: int = 0,
) -> Benchmark:
    """The items of one kind in a release folder or an item file, or a balanced sample of them.

    `kind` defaults to the commonest. `split` defaults to a release's `test` if it has one, and
    otherwise to `all`.
    """
    if per_scenario is not None and per_scenario < 1:
        raise FirsthandError("--per-scenario must be 1 or more.")
    path = Path(source)
    exam = _read(path, format)
    names = sorted(set(exam.splits.values()))
    split = split or ("test" if path.is_dir() and "test" in names else "all")
    if split not in ("all", *names):
        raise FirsthandError(f"{path}: no split {split!r}. Choose {' or '.join([*names, 'all'])}.")
    if split != "all" and len(names) > 1:
        exam.warnings.append(f"This is the split {split} alone. --split all takes every one.")
    wanted = [item for item in exam.known if split in ("all", exam.splits.get(item.id))]
    _keep_kind(exam, wanted, kind)
    if per_scenario:
        exam.items = _balanced(exam.items, per_scenario, seed)
        sizes = Counter(item.group for item in exam.items)
        if short := [f"{name} ({n:,})" for name, n in sizes.items() if n < per_scenario]:
            exam.warnings.append(f"Fewer than {per_scenario:,} items: {', '.join(short)}.")
    return exam


def _keep_kind(exam: Benchmark, items: list[Item], wanted: str | None) -> None:
    """Kinds have no score in common, so a run takes one."""
    kinds = installed_kinds()
    if wanted not in (None, *kinds):
        raise FirsthandError(f"--kind is {wanted!r}. Choose one of {', '.join(kinds)}.")
    counts = Counter(item.kind for item in items)
    exam.kind = max(kinds, key=lambda kind: (kind == wanted, counts[kind]))
    exam.items = [item for item in items if item.kind == exam.kind]
    others = {kind: count for kind, count in counts.items() if kind != exam.kind}
    article = "an" if exam.kind[0] in "eo" else "a"
    exam.skipped.update({f"not {article} {exam.kind} item ({k})": n for k, n in others.items()})
    if not exam.items:
        found = ", ".join(f"{count:,} {why}" for why, count in exam.skipped.items()) or "no items"
        remedy = f"Give --kind {' or '.join(others)}." if others else "Mend the file."
        raise FirsthandError(f"{exam.path}: nothing to evaluate: {found}. {remedy}")
    if others and not wanted:
        exam.warnings.append(
            f"A run scores one kind of item, and this one the commonest: {exam.kind}. "
            f"For the others, run again with --kind {' or '.join(others)}."
        )


def twins_of(items: Iterable[Item]) -> dict[str, str]:
    """Each item's twin among these. It is enough that one of a pair names the other."""
    items, twins = list(items), dict[str, str]()
    # A file names a twin by the id that it gave it, which may have got a prefix since.
    ids = {(item.group, item.origin.original_id): item.id for item in items}
    present = {item.id for item in items}
    for item in items:
        other = item.twin if item.twin in present else ids.get((item.group, item.twin))
        if item.twin and other and other != item.id and not {item.id, other} & twins.keys():
            twins |= {item.id: other, other: item.id}
    return twins


def _balanced(items: list[Item], size: int, seed: int) -> list[Item]:
    """It depends on the ids and the seed alone, so every model gets the same. Matched sets are
    drawn whole, which rounds the number up. Twins are drawn together, and parted only to make up
    the number."""
    twins = twins_of(items)

    def rank(item: Item) -> tuple[str, str]:
        return digest(seed, "sample", min(item.id, twins.get(item.id, item.id))), item.id

    drawn = {item.id for item in first_of_each_group(sorted(items, key=rank), size)}
    return [item for item in items if item.id in drawn]


def _read(path: Path, format: str | None) -> Benchmark:
    file = read_items(path, format=format, allow_withheld=True)
    exam = Benchmark(path.name, path, file.items, splits=file.splits, unanswered=file.withheld)
    exam.refused = {row.item for row in file.malformed if row.item}
    exam.skipped.update(row.code for row in file.malformed)
    if file.malformed:
        first = file.malformed[0]
        exam.warnings.append(
            f"Malformed rows are not scored, and `firsthand audit` lists them. The first is "
            f"{path.name}, {first.place}: {first.detail}."
        )
    if path.is_dir():
        from firsthand.sources.releases import clips_of, read_manifest, release_rows  # slow

        manifest = read_manifest(path)
        exam.name = f"{manifest.name} {manifest.version}"
        exam.hashes = {name: entry.sha256 for name, entry in manifest.files.items()}
        rows = (row for _, _, row in release_rows(path) if row["id"] not in exam.refused)
        exam.clips = {clip: name for row in rows for clip, name in clips_of(row) if name}
    return exam
