"""Write docs/commands.md and docs/settings.md from the code. `make docs` runs it."""

import ast
import inspect
from itertools import pairwise
from pathlib import Path

import tomlkit
import typer

from firsthand.cli import app
from firsthand.workspace import settings

DOCS = Path(__file__).parents[1] / "docs"
WRITTEN = "`make docs` writes this page from the code."

TABLES = {
    "[models]": (settings.Roles, "See [Models](models.md)."),
    '[model."provider:model"]': (settings.ModelSettings, "One table for each model that needs it."),
    "[calls]": (settings.CallSettings, "See [the caller](models.md#the-caller)."),
    "[construct]": (settings.ConstructSettings, "For every recipe."),
    "[question_type.NAME]": (
        settings.QuestionTypeSettings,
        "One table for each [question type of your own](question-types.md). Its prompt is\n"
        "`prompts/NAME.jinja`.",
    ),
    "[sound]": (settings.SoundSettings, "See [the sound recipe](sound-recipe.md)."),
    "[decision]": (settings.DecisionSettings, "See [the decision recipe](decision-recipe.md)."),
    "[assist]": (settings.AssistSettings, "See [the assist recipe](assist-recipe.md)."),
    "[annotate]": (
        settings.AnnotateSettings,
        "See [Annotation](annotation.md) and [Label Studio set-ups](label-studio.md).",
    ),
    "[crowd]": (settings.CrowdSettings, "See [Crowd workers](crowd.md)."),
    "[release]": (
        settings.ReleaseSettings,
        "From `creators` on, these go into the card and the Croissant file as you write them.\n"
        "See also [withheld answers](maintaining.md#withheld-answers).",
    ),
    "[workers]": (settings.WorkerSettings, "See [Workers and clusters](cluster.md)."),
    "[sources.NAME]": (settings.SourceSettings, "One table for each source that `status` lists."),
}

ENVIRONMENT = {
    "`ANTHROPIC_API_KEY`, `GEMINI_API_KEY`, `OPENAI_API_KEY`": "Hosted models",
    "`GOOGLE_API_KEY`": "Vertex AI and generated videos, if no project is set",
    "`GOOGLE_CLOUD_PROJECT`, `GOOGLE_CLOUD_LOCATION`": "[Vertex AI](models.md#vertex-ai)",
    "`LABEL_STUDIO_API_KEY`": "An existing Label Studio",
    "`HF_TOKEN`, `HF_ENDPOINT`": "`upload`: a token that may write, and another Hub",
    "`PGPASSWORD`": "PostgreSQL behind `serve`",
    "`FIRSTHAND_CACHE`": "Where Label Studio, Piper and Whisper go. Default: the user's cache",
    "`FIRSTHAND_TRACEBACK`": "If set, a plug-in's exception is printed with its whole trace",
    "`FIRSTHAND_FACE_DETECTOR`": "Your own copy of the [face detector](privacy.md#faces)",
}


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', chr(92) + '|') for c in r)} |" for r in lines)


def meanings(record):
    """The text under each of a class's fields."""
    (source,) = ast.parse(inspect.getsource(record)).body
    return {
        field.target.id: " ".join(text.value.value.split()).removesuffix(".")
        for field, text in pairwise(source.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def default_of(field):
    if field.is_required():
        return "required"
    if field.default in (None, ()):
        return ""
    written = tomlkit.item([field.default], _parent=tomlkit.array()).as_string()[1:-1]
    return f"`{written}`" if len(written) < 40 else f"{len(field.default)} of our own"


def settings_table(record, names):
    said = meanings(record)
    rows = ([f"`{name}`", default_of(record.model_fields[name]), said[name]] for name in names)
    return table(["Setting", "Default", "Meaning"], rows)


def settings_page():
    yield "# Settings"
    yield f"`firsthand.toml`, in the workspace. An unknown setting is an error.\n{WRITTEN}"
    yield settings_table(settings.Settings, meanings(settings.Settings))
    for title, (record, lead) in TABLES.items():
        yield from (f"## `{title}`", lead, settings_table(record, record.model_fields))
    yield from (
        "## `[recipes.NAME]`",
        "The settings of a recipe from another package. It checks them.",
    )
    yield from ("## Environment", table(["Variable", "Use"], ENVIRONMENT.items()))


def parameter_row(words, text):
    return f"`{words}`", " ".join(text.split())


def command_sections(command, context):
    for name in command.list_commands(context):
        inner = command.get_command(context, name)
        own = typer.Context(inner, context, name)
        if hasattr(inner, "commands"):
            yield from command_sections(inner, own)
            continue
        usage = [own.command_path, *inner.collect_usage_pieces(own)]
        yield f"## `{own.command_path.removeprefix('firsthand ')}`"
        yield "\n\n".join(" ".join(part.split()) for part in inner.help.split("\n\n"))
        yield "    " + " ".join(piece for piece in usage if piece != "[OPTIONS]")
        entries = (p.get_help_record(own) for p in inner.params if p.name != "json")
        if rows := [parameter_row(*entry) for entry in entries]:
            yield table(["Argument or option", "Meaning"], rows)


def commands_page():
    yield "# Commands"
    yield (
        "`-C DIR` before the command names the workspace. `--json` prints one object on stdout: "
        'the\nresult with `next`, or `{"error": ...}`. The exit status is 0 for done, 1 for ran '
        f"and found faults,\n2 for bad input or set-up, and 130 for interrupted. {WRITTEN}"
    )
    top = typer.main.get_command(app)
    yield from command_sections(top, typer.Context(top, info_name="firsthand"))


def pages():
    parts = {"commands.md": commands_page(), "settings.md": settings_page()}
    return {DOCS / name: "\n\n".join(page) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
