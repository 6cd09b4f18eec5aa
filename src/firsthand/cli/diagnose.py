"""`diagnose`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from firsthand.cli.evaluate import find_source
from firsthand.cli.file_flags import (
    AnswerFileFlag,
    AnswersFlag,
    ColumnFlag,
    chosen_answers,
    chosen_columns,
    show_readings,
)
from firsthand.cli.help_pages import PlainHelpGroup
from firsthand.cli.output import Json, command, finish, options, plural, progress, say, some, table

if TYPE_CHECKING:
    from firsthand.diagnose import Diagnosed
    from firsthand.evaluate import Benchmark

app = typer.Typer(
    cls=PlainHelpGroup, no_args_is_help=True, help="Look inside a local model to see why it fails."
)

Source = Annotated[Path, typer.Argument(metavar="SOURCE", help="A release or an item file.")]
Name = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="local:NAME. Default: the watcher.")
]
Videos = Annotated[Path | None, typer.Option(metavar="DIR", help="Footage that is not bundled.")]
Frames = Annotated[int | None, typer.Option(metavar="N", help="Frames for each clip.")]
Resolution = Annotated[
    int | None, typer.Option(metavar="PIXELS", help="The most that a picture's side may be.")
]
PerScenario = Annotated[
    int | None, typer.Option(metavar="N", help="A balanced sample: N items of each.")
]
SeedFlag = Annotated[
    int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Of all that is drawn at random.")
]
SplitFlag = Annotated[
    str | None, typer.Option(metavar="NAME", help="Or all. Default: a release's test.")
]
FormatFlag = Annotated[str | None, typer.Option(metavar="NAME", help="If not recognised.")]


@app.command()
def probes(
    source: Source,
    model: Name = None,
    videos: Videos = None,
    frames: Frames = None,
    resolution: Resolution = None,
    per_scenario: PerScenario = 200,
    seed: SeedFlag = 0,
    split: SplitFlag = None,
    format: FormatFlag = None,
    column: ColumnFlag = None,
    answers: AnswersFlag = None,
    answer_file: AnswerFileFlag = None,
    json: Json = False,
) -> None:
    """Find the layer at which the model makes its choice."""
    from firsthand.diagnose import probe_layers
    from firsthand.evaluate import Sampling
    from firsthand.evaluate.leaderboard_tables import group_name
    from firsthand.evaluate.number_format import percent

    sampling = Sampling(frames, resolution=resolution)
    benchmark = _read(source, format, column, answers, answer_file, split, per_scenario, seed)
    with _opened(benchmark, model) as given:
        result = probe_layers(**given, sampling=sampling, videos=videos, seed=seed)
    found = result.found
    rows = [
        [
            layer.layer,
            percent(layer.accuracy),
            *(f"{100 * share:.1f}" for share in (*layer.scenarios.values(), layer.shuffled)),
        ]
        for layer in found.layers
    ]
    table(["Layer", "All", *map(group_name, found.scenarios), "Shuffled"], rows)
    say(
        f"How often (%) a layer's probe gives the model's own choice, on "
        f"{plural(found.split['test'], 'test item')} of {found.items:,}. Always giving its "
        f"favourite letter scores {found.commonest:.1%}, and the best layer {found.peak:.1%}."
    )
    if jump := found.jump:
        say(
            f"The jump is at layer {jump.layer} of {len(found.layers)} (depth {jump.depth:.2f}), "
            f"from {jump.before:.1%} to {jump.after:.1%}."
        )
    else:
        say("There is no jump: no layer gains on the one before it.")
    _end(result, benchmark)


@app.command()
def attention(
    source: Source,
    model: Name = None,
    epsilon: Annotated[
        list[float] | None,
        typer.Option(metavar="NUMBER", help="Tried beside 0. Repeatable. Default: -2, -1, 1, 2."),
    ] = None,
    videos: Videos = None,
    frames: Frames = None,
    resolution: Resolution = None,
    per_scenario: PerScenario = None,
    seed: SeedFlag = 0,
    split: SplitFlag = None,
    format: FormatFlag = None,
    column: ColumnFlag = None,
    answers: AnswersFlag = None,
    answer_file: AnswerFileFlag = None,
    json: Json = False,
) -> None:
    """Score it with more attention on the video, and with less."""
    from firsthand.diagnose.attention_sweep import EPSILONS, sweep_attention
    from firsthand.evaluate import Sampling
    from firsthand.evaluate.leaderboard_tables import group_name
    from firsthand.evaluate.number_format import percent

    sampling, epsilons = Sampling(frames, resolution=resolution), epsilon or EPSILONS
    benchmark = _read(source, format, column, answers, answer_file, split, per_scenario, seed)
    with _opened(benchmark, model) as given:
        result = sweep_attention(**given, epsilons=epsilons, sampling=sampling, videos=videos)
    found = result.found
    rows = [
        [
            f"{swept.epsilon:g}",
            f"{100 * swept.visual_attention:.1f}",
            percent(swept.accuracy),
            percent(swept.difference, signed=True),
            *(percent(own.accuracy, interval=False) for own in swept.scenarios.values()),
        ]
        for swept in found.epsilons
    ]
    table(["Epsilon", "On video", "All", "Difference", *map(group_name, found.scenarios)], rows)
    say(
        f"Accuracy (%) of the likeliest letter on {plural(found.items, 'item')}, with 95% "
        "intervals clustered by video. Differences are paired, against epsilon 0. On video: the "
        "share (%) of the last token's attention that visual tokens get."
    )
    _end(result, benchmark)


@app.command()
def align(
    source: Source,
    preferences: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="image, question, chosen, rejected. Repeatable."),
    ],
    model: Name = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Train on a sample of N rows.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Default: 4.")] = None,
    batch: Annotated[int | None, typer.Option(metavar="N", help="Rows a step. Default: 4.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(metavar="RATE", help="At its peak. Default: 2e-5.")
    ] = None,
    rank: Annotated[int | None, typer.Option(metavar="N", help="LoRA's. Default: 16.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help="For each reply.")] = None,
    videos: Videos = None,
    frames: Frames = None,
    resolution: Resolution = None,
    per_scenario: PerScenario = None,
    seed: SeedFlag = 0,
    split: SplitFlag = None,
    format: FormatFlag = None,
    column: ColumnFlag = None,
    answers: AnswersFlag = None,
    answer_file: AnswerFileFlag = None,
    json: Json = False,
) -> None:
    """Train an adapter against modality bias (NaPO). Scores the model before and after."""
    from firsthand import diagnose
    from firsthand.diagnose.results import training_of
    from firsthand.evaluate import Sampling
    from firsthand.evaluate.leaderboard_tables import group_name
    from firsthand.evaluate.number_format import percent

    sampling = Sampling(frames, resolution=resolution, max_tokens=max_tokens)
    training = training_of(
        epochs=epochs, batch=batch, learning_rate=learning_rate, rank=rank, limit=limit, seed=seed
    )
    benchmark = _read(source, format, column, answers, answer_file, split, per_scenario, seed)
    with _opened(benchmark, model) as given:
        result = diagnose.align(
            **given, preferences=preferences, training=training, sampling=sampling, videos=videos
        )
    found = result.found
    scores = [("All", found.overall), *((group_name(n), s) for n, s in found.by_scenario.items())]
    table(
        ["Scenario", "Before", "After", "Difference"],
        [
            [n, percent(s.before), percent(s.after), percent(s.difference, signed=True)]
            for n, s in scores
        ],
    )
    say(f"Accuracy (%) on {plural(found.items, 'item')}, with 95% intervals clustered by video.")
    say(
        f"{plural(len(found.steps), 'step')} on {plural(3 * found.rows, 'pair')} took the loss "
        f"from {found.steps[0].loss:.3f} to {found.steps[-1].loss:.3f}. To use the adapter: "
        f"--model {shlex.quote(found.adapter)}"
    )
    _end(result, benchmark)


def _read(
    source: Path,
    format: str | None,
    column: list[str] | None,
    answers: str | None,
    answer_file: Path | None,
    split: str | None,
    per_scenario: int | None,
    seed: int,
) -> "Benchmark":
    from firsthand.evaluate import read_benchmark
    from firsthand.schemas import DEFAULT_KIND, FirsthandError

    if not options.folder.is_dir():
        raise FirsthandError(f"{options.folder}: no such folder. Check -C.")
    benchmark = read_benchmark(
        find_source(source),
        format=format,
        kind=DEFAULT_KIND,
        split=split,
        per_scenario=per_scenario,
        seed=seed,
        columns=chosen_columns(column),
        answers=chosen_answers(answers),
        answer_file=answer_file,
    )
    show_readings([benchmark.reading])
    return benchmark


@contextmanager
def _opened(benchmark: "Benchmark", model: str | None) -> Iterator[dict[str, Any]]:
    """The arguments that every diagnosis takes."""
    from firsthand.evaluate import reply_store

    with progress() as report, reply_store(options.folder) as workspace:
        model = model or workspace.settings.models.watcher
        where = {"folder": options.folder, "progress": report}
        yield {"workspace": workspace, "benchmark": benchmark, "model": model, **where}


def _end(result: "Diagnosed[Any]", benchmark: "Benchmark") -> None:
    from firsthand.workspace import SETTINGS_FILE

    some(result.found.warnings)
    say(f"Saved as {result.path}")
    then = command("report")
    if not (options.folder / SETTINGS_FILE).is_file():
        then = f"for charts, {command('init')} and then {then}"
    unfound = any("footage" in reason for reason in result.found.skipped)
    reading = [benchmark.reading] if benchmark.reading else []
    finish(result.found, then, code=int(unfound), path=result.path, reading=reading)
