"""Many clips at once, cut or rendered on the workers."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from firsthand.media.clip_cache import CLIPS
from firsthand.media.clips import Locate
from firsthand.media.encoder import sweep
from firsthand.media.item_clips import shown_name, write_clip
from firsthand.media.workers import Workers, never, run_jobs
from firsthand.schemas import Clip, FirsthandError, Progress, quiet
from firsthand.schemas.treatment import Treatment, TreatmentOf, untreated

R = TypeVar("R")


class Cut(NamedTuple):
    """`files` and `treatments` are those of the clip's recordings. All paths are absolute."""

    clip: Clip
    files: Mapping[str, Path]
    out: Path
    treatments: Mapping[str, Treatment | None]


def cut_each(
    function: Callable[[Cut, Progress], R],
    cuts: Sequence[Cut],
    workers: Workers,
    progress: Progress = quiet,
    stopped: Callable[[], object] = never,
) -> Generator[tuple[Cut, R | FirsthandError], None, None]:
    """`run_jobs` for cuts into one folder, which it clears of what killed encoders left."""
    if not cuts:
        return
    folder = cuts[0].out.parent
    folder.mkdir(parents=True, exist_ok=True)
    progress(f"Cutting clips: 0 of {len(cuts):,}")
    try:
        with closing(run_jobs(function, cuts, workers, folder, progress, stopped)) as results:
            for done, (cut, result) in enumerate(zip(cuts, results, strict=True), 1):
                progress(f"Cutting clips: {done:,} of {len(cuts):,}")
                if isinstance(result, FirsthandError) or cut.out.exists():
                    yield cut, result
                else:
                    unseen = f"{cut.out} was written, but is not there. See docs/cluster.md."
                    yield cut, FirsthandError(unseen)
    finally:
        sweep(folder)


def shown_clips(
    media: Path,
    clips: Iterable[Clip],
    locate: Locate,
    workers: Workers,
    progress: Progress = quiet,
    stopped: Callable[[], object] = never,
    treatment_of: TreatmentOf = untreated,
) -> dict[Clip, Path | FirsthandError]:
    """As `shown_clip` for each, with the error in place of a clip that cannot be made."""
    treatment_of = cache(treatment_of)
    paths = {clip: media / CLIPS / shown_name(clip, treatment_of) for clip in dict.fromkeys(clips)}
    cuts, failed = [], {}
    for out, clip in {out: clip for clip, out in paths.items() if not out.exists()}.items():
        try:
            files = {id_: locate(id_).absolute() for id_ in clip.recordings}
            cuts.append(Cut(clip, files, out, {id_: treatment_of(id_) for id_ in files}))
        except FirsthandError as error:
            failed[out] = error
    made = cut_each(_write, cuts, workers, progress, stopped)
    failed |= {cut.out: error for cut, error in made if error}
    return {clip: failed.get(out, out) for clip, out in paths.items()}


def _write(cut: Cut, progress: Progress) -> None:
    write_clip(cut.clip, cut.files.__getitem__, cut.out, progress, cut.treatments.__getitem__)
