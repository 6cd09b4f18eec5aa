"""`compare`: a leaderboard of runs, on the items that they share."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from pydantic import Field

from firsthand.evaluate.cut_off_marks import count_cut_off, without_cut_offs
from firsthand.evaluate.marks import Mark, grouped
from firsthand.evaluate.prediction_files import read_benchmark_and_replies
from firsthand.evaluate.prediction_scores import score_predictions
from firsthand.evaluate.runs import Run, is_run, load_run, runs_in
from firsthand.evaluate.scorer import scorer_of
from firsthand.schemas import Estimate, FirsthandError, Record
from firsthand.schemas.base import zero
from firsthand.workspace.file_limits import GIB


class LeaderboardRow(Record):
    """One run, or one baseline, which has no `rank`.

    Attributes:
        score: The board's metric, from 0 to 1. `groups` has the same for each group.
        difference: This row less the baseline run. `differences` has the same for each group.
        beside: The kind's further columns, by heading.
        unanswered: The number of items with a reply that is unparsed, failed or missing.
        truncated: The number of shared items on which this run was cut off.
    """

    rank: int | None
    name: str
    score: Estimate
    accuracy: Estimate
    difference: Estimate
    groups: dict[str, Estimate]
    differences: dict[str, Estimate]
    beside: dict[str, Estimate]
    unanswered: int
    truncated: int = Field(default=0, exclude_if=zero)


class RunDifference(Record):
    """`first` less `second`."""

    first: str
    second: str
    difference: Estimate


class Leaderboard(Record):
    """`groups` counts the shared items `by` a column, and `left_out` each run's other items.
    Of those, `changed` are in every run, but were edited between them. `blind` are the kind's
    baselines, which see no video."""

    benchmarks: list[str]
    kind: str
    metric: str
    items: int
    videos: int
    baseline: str
    by: str
    groups: dict[str, int]
    runs: list[LeaderboardRow]
    blind: list[LeaderboardRow]
    pairs: list[RunDifference]
    judges: list[str]
    left_out: dict[str, int]
    warnings: list[str]
    changed: int = Field(default=0, exclude_if=zero)

    @property
    def rows(self) -> list[LeaderboardRow]:
        return [*self.runs, *self.blind]


def compare(
    paths: Iterable[Path | str],
    *,
    baseline: str | None = None,
    by: str | None = None,
    kind: str | None = None,
    score: Callable[[Path], Run] | None = None,
) -> Leaderboard:
    """Rank runs on the items that they share, with paired differences.

    Args:
        paths: Run files or folders of them, and files that hold items and replies together.
        baseline: The name or file of the run to compare the others with. By default the best.
        by: What to group items by, such as `scenario`. The default depends on the kind.
        kind: Take only the runs on this kind of item.
        score: Makes a run of a prediction file. By default each is scored on its own items.
    """
    files: dict[Path, Run] = {}
    for path in map(Path, paths):
        found = runs_in(path) if path.is_dir() else [path]
        if not found:
            raise FirsthandError(f"{path}: holds no runs. `firsthand evaluate` makes one.")
        for file in found:
            files[file.resolve()] = load_run(file) if _is_saved(file) else (score or _alone)(file)
    kinds = sorted({run.kind for run in files.values()})
    if kind and kind not in kinds:
        raise FirsthandError(f"No run is on {kind} items. Give --kind {' or '.join(kinds)}.")
    files = {path: run for path, run in files.items() if kind in (None, run.kind)}
    runs = named(files)
    if baseline and baseline not in runs:
        baseline = dict(zip(files, runs, strict=True)).get(Path(baseline).resolve(), baseline)
    return leaderboard(runs, baseline=baseline, by=by)


def _is_saved(path: Path) -> bool:
    """What is no file at all is left to `load_run`, to refuse."""
    if not path.is_file() or is_run(path):
        return True
    # A run whose keys were sorted has its format further on.
    is_small_json = path.suffix.lower() == ".json" and path.stat().st_size <= GIB
    return is_small_json and b'"run_format"' in path.read_bytes()


def _alone(path: Path) -> Run:
    return score_predictions(*read_benchmark_and_replies(path), save=False).run


def named(runs: Mapping[Path, Run]) -> dict[str, Run]:
    """The runs by name. Those that share a name are told apart by their files."""
    counts = Counter(run.name for run in runs.values())
    stems = Counter(path.stem for path in runs)

    def label(path: Path, name: str) -> str:
        return name if counts[name] == 1 else path.stem if stems[path.stem] == 1 else str(path)

    found: dict[str, Run] = {}
    for path, run in runs.items():
        name = label(path, run.name)
        found[str(path) if name in found else name] = run
    return found


def leaderboard(
    runs: Mapping[str, Run], *, baseline: str | None = None, by: str | None = None
) -> Leaderboard:
    kind, asked = _kind(runs), _shared(runs)
    marks, cut_off_notes = _comparable(asked, baseline)
    scorer, shared = scorer_of(kind), next(iter(marks.values()))
    if (by := by or scorer.groupings[0]) not in scorer.groupings:
        raise FirsthandError(f"--by is {by!r}. Choose one of {', '.join(scorer.groupings)}.")
    if baseline and baseline not in runs:
        raise FirsthandError(f"No run {baseline!r}. --baseline takes one of: {'; '.join(runs)}.")
    # Only F1 can be undefined: when nothing needed help and nothing was said, which is faultless.
    values = {name: scorer.main_score(own).value for name, own in marks.items()}
    totals = {name: 1.0 if value is None else round(value, 12) for name, value in values.items()}
    order = sorted(marks, key=lambda name: (-totals[name], name))
    baseline = baseline or order[0]
    base, base_groups = marks[baseline], grouped(marks[baseline], by)

    def row(name: str, own: Sequence[Mark], rank: int | None = None) -> LeaderboardRow:
        def gap(ours: Sequence[Mark], theirs: Sequence[Mark], group: str = "") -> Estimate:
            itself = Estimate(reason="this is the baseline")
            return itself if own is base else scorer.difference(ours, theirs, group)

        groups = grouped(own, by)
        return LeaderboardRow(
            rank=rank,
            name=name,
            score=scorer.main_score(own),
            accuracy=scorer.score(own).accuracy,
            difference=gap(own, base),
            groups={group: scorer.main_score(among, group) for group, among in groups.items()},
            differences={g: gap(among, base_groups[g], g) for g, among in groups.items()},
            beside=scorer.extra_columns(own),
            unanswered=sum(mark.outcome != "parsed" for mark in own),
            truncated=count_cut_off(asked[name]) if rank else 0,
        )

    common = len(asked[baseline])
    left_out = {name: runs[name].items - common for name in order if runs[name].items > common}
    changed = _changed(runs)
    return Leaderboard(
        benchmarks=list(dict.fromkeys(run.benchmark for run in runs.values())),
        kind=kind,
        metric=scorer.metric,
        items=len(shared),
        videos=len({mark.video for mark in shared}),
        baseline=baseline,
        by=by,
        groups={group: len(among) for group, among in base_groups.items()},
        runs=[
            row(name, marks[name], 1 + sum(total > totals[name] for total in totals.values()))
            for name in order
        ],
        blind=[row(name, own) for name, own in scorer.baselines(base).items()],
        pairs=[
            RunDifference(first=a, second=b, difference=scorer.difference(marks[a], marks[b]))
            for a, b in combinations(order, 2)
        ],
        judges=_judges(runs),
        left_out=left_out,
        warnings=[*cut_off_notes, *_warnings(runs, common, left_out, changed)],
        changed=len(changed),
    )


def compared_marks(runs: Mapping[str, Run]) -> list[Mark]:
    """One run's marks of the items that `leaderboard` scores."""
    marks, _ = _comparable(_shared(runs), None)
    return next(iter(marks.values()))


def _kind(runs: Mapping[str, Run]) -> str:
    kinds = sorted({run.kind for run in runs.values()})
    if not kinds:
        raise FirsthandError("There are no runs to compare. `firsthand evaluate` makes one.")
    if len(kinds) > 1:
        raise FirsthandError(
            "These runs are on different kinds of item, which have no score in common. "
            f"Give --kind {' or '.join(kinds)}."
        )
    return kinds[0]


def _shared(runs: Mapping[str, Run]) -> dict[str, list[Mark]]:
    """Each run's marks of the items that all have, in one order."""
    marks = {name: {mark.key: mark for mark in run.marks} for name, run in runs.items()}
    keys = [key for key in next(iter(marks.values())) if all(key in own for own in marks.values())]
    if not keys:
        about = "; ".join(f"{n} on {r.items:,} of {r.benchmark}" for n, r in runs.items())
        raise FirsthandError(
            f"No item is the same in all of these runs ({about}). Name runs on one source, "
            "with the same --split, --per-scenario and --seed."
        )
    return {name: [own[key] for key in keys] for name, own in marks.items()}


def _changed(runs: Mapping[str, Run]) -> list[str]:
    """The ids of the items that all runs have, but not with the same content."""
    first, *others = ({mark.id: mark.content for mark in run.marks} for run in runs.values())
    in_all = (id_ for id_ in first if all(id_ in own for own in others))
    return [id_ for id_ in in_all if any(own[id_] != first[id_] for own in others)]


def _comparable(
    asked: Mapping[str, list[Mark]], baseline: str | None
) -> tuple[dict[str, list[Mark]], list[str]]:
    """The marks of what no run was cut off on, and warnings that say so.

    A run that was mostly cut off would leave little to compare the others on, so it is not ranked,
    unless it is the baseline or fewer than two would remain.
    """
    kept = {name: len(without_cut_offs(own)[0]) for name, own in asked.items()}
    size, notes = len(next(iter(asked.values()))), []
    ranked = [name for name in asked if 2 * kept[name] >= size or name == baseline]
    if len(ranked) < 2:
        ranked = [name for name in asked if kept[name] or name == baseline]
    if len(ranked) < 2:
        ranked = list(asked)
    if unranked := [name for name in asked if name not in ranked]:
        notes.append(f"Not ranked, as most replies were cut off: {'; '.join(unranked)}.")
    marks = {name: asked[name] for name in ranked}
    if not any(map(count_cut_off, marks.values())):
        return marks, notes
    scored = without_cut_offs(*marks.values())
    if not scored[0]:
        notes.append(
            "Every item was cut off in some run, so cut-offs count as wrong here, and these "
            "scores are only lower bounds."
        )
        return marks, notes
    notes.append(
        f"A reply that was cut off in one run is left out of all, which leaves {len(scored[0]):,} "
        f"of {size:,} items. Those left out may be the harder ones."
    )
    return dict(zip(marks, scored, strict=True)), notes


def _judges(runs: Mapping[str, Run]) -> list[str]:
    """The judges whose verdicts are behind the ranked scores."""
    ranked = (run for run in runs.values() if run.judges and scorer_of(run.kind).judge_sets_score)
    return list(dict.fromkeys(run.judges[0].name for run in ranked))


def _warnings(
    runs: Mapping[str, Run], shared: int, left_out: Mapping[str, int], changed: Sequence[str]
) -> list[str]:
    others = "; ".join(f"{count:,} of {name}" for name, count in left_out.items())
    restricted = (
        f"The runs differ in their items, so only the {shared:,} that are the same in all are "
        f"compared. Left out: {others}."
    )
    if changed:
        restricted += f" Changed between the runs: {len(changed):,}, such as {changed[0]}."
    if absent := len({mark.id for r in runs.values() for mark in r.marks}) - shared - len(changed):
        restricted += f" Not in every run: {absent:,}."
    lacking = [
        f"{name} lacks {run.missing + run.failed:,} of {run.replies:,} replies, counted as wrong."
        for name, run in runs.items()
        if run.missing or run.failed
    ]
    lacking += [
        f"{name} lacks {count:,} of {judge.due:,} judgements, counted as wrong."
        for name, run in runs.items()
        for judge in run.judges[:1]
        if scorer_of(run.kind).judge_sets_score
        and (count := judge.unparsed + judge.failed + judge.missing)
    ]
    lacking += [
        f"{name} is from a version that {fault}. Evaluate it again."
        for name, run in runs.items()
        if (fault := scorer_of(run.kind).outdated(run))
    ]
    if len(judges := _judges(runs)) > 1:
        lacking.append(
            f"The runs have different judges ({', '.join(judges)}), so a difference may be the "
            "judges'. Score their saved replies again with one --judge."
        )
    if judges and (unjudged := [name for name, run in runs.items() if not run.judges]):
        lacking.append(
            f"A judge read the unparsed replies of some runs, but not of {', '.join(unjudged)}. "
            "Score their saved replies again with the same --judge."
        )
    own = dict.fromkeys(warning for run in runs.values() for warning in run.warnings)
    return [restricted, *lacking, *own] if left_out else [*lacking, *own]
