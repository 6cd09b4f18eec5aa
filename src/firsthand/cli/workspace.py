"""`init` and `add`."""

from pathlib import Path
from typing import Annotated

import typer

from firsthand.cli.file_flags import (
    AnswerFileFlag,
    AnswersFlag,
    ColumnFlag,
    chosen_answers,
    chosen_columns,
    show_readings,
)
from firsthand.cli.output import (
    Json,
    command,
    counted,
    finish,
    open_workspace,
    options,
    progress,
    say,
    some,
)

DEMO_GRADE = (
    "The smallest local models are demo-grade: they misname objects and write stiff dialogue. "
    "For a real benchmark, name larger ones in firsthand.toml."
)
# Spelled out, as importing the readers would slow every command's start.
FORMATS = (
    "video, plain, egoargus, egoplan, qaego4d, groundvqa, egosound, egoblind, omniassistbench, "
    "general, mintrec, narration, ego4d-narration"
)


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Default: this folder.")
    ] = None,
    provider: Annotated[
        str,
        typer.Option(metavar="NAME", help="local, anthropic, gemini, vertex, openai or a plug-in."),
    ] = "local",
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that watches and writes.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A compatible server: vLLM, Ollama...")
    ] = None,
    json: Json = False,
) -> None:
    """Make a workspace."""
    from firsthand.models import Model
    from firsthand.workspace import init
    from firsthand.workspace.model_names import load_provider

    folder = options.folder / (folder or "")
    with init(folder, provider=provider.lower(), model=model, base_url=base_url) as workspace:
        models = workspace.settings.models.model_dump(exclude_none=True)
        writer = Model.for_role(workspace.settings, "writer")
    say(f"Made a workspace in {workspace.root}. Its settings are in firsthand.toml.")
    for role, name in models.items():
        say(f"  {role}: {name}")
    if writer.hosted:
        key = load_provider(writer.provider).key_variable
        where = base_url or (f"{provider}, with the key in {key}" if key else provider)
        say(f"Footage will be sent to {where}. `add --local-only` keeps a source from it.")
    elif not (writer.can.write_questions or model):
        say(DEMO_GRADE, style="yellow")
    then = f"{command('doctor', folder)} to check the set-up, then {command('add FOOTAGE', folder)}"
    finish({"workspace": workspace.root, "models": models}, then)


def add(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH",
            help="Videos, folders, item files, MIntRec utterances or timed narration.",
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"If not recognised: {FORMATS}, or a plug-in."),
    ] = None,
    column: ColumnFlag = None,
    answers: AnswersFlag = None,
    answer_file: AnswerFileFlag = None,
    videos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the footage that items name is.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source, for licences and the card.")
    ] = None,
    local_only: Annotated[
        bool, typer.Option("--local-only", help="Never send this source to a hosted model.")
    ] = False,
    json: Json = False,
    wearer: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who wore the camera. Their videos share a split."),
    ] = None,
) -> None:
    """Add footage, items, utterances or narration."""
    from firsthand.sources import add

    with open_workspace() as workspace, progress() as report:
        result = add(
            workspace,
            paths,
            format=format,
            videos=videos,
            source=source,
            local_only=local_only,
            progress=report,
            columns=chosen_columns(column),
            answers=chosen_answers(answers),
            answer_file=answer_file,
            wearer=wearer,
        )
        narrated = bool(workspace.footage.narrated())
    for path, name in result.formats.items():
        if name != "general":  # its reading says more
            say(f"Read {path} as {name}.")
    show_readings(result.reading)
    some([f"Refused {refusal.path}: {refusal.reason}" for refusal in result.refused])
    some(result.warnings)
    kinds = {(k if n > 1 else k[:-1]).replace("_", " "): n for k, n in result.kinds.items()}
    rest = {"updated": result.updated, "unchanged": result.unchanged}
    others = counted(rest | {"refused": len(result.refused)})
    say(f"Added {counted(kinds) or 'nothing'}" + (f"; {others}." if others else "."))
    went_in = result.added + result.updated + result.unchanged
    then: str | None = command("construct dialogue --limit 20")
    if "narrated_videos" in result.kinds:
        then = command("construct questions")
    elif narrated and result.kinds.keys() == {"videos"}:  # its items may be drafted already
        then = command("status")
    if "questions" in result.kinds:
        then = f"{then}, or to check the questions as they are, {command('annotate serve')}"
    finished = result.kinds.keys() - {"videos", "narrated_videos", "questions", "utterances"}
    finished -= {"video_wearers"}
    if finished or not result.added:
        then = command("annotate serve" if result.added else "status") if went_in else None
    finish(result, then, code=0 if not result.refused else 1 if went_in else 2)
