"""The command line. Each command parses, calls one function and prints.

Commands import what they need when they run, so that `--help` answers at once.
"""

import io
import os
import signal
import sqlite3
import sys
from pathlib import Path
from typing import Annotated

import typer

from firsthand import __version__
from firsthand.cli import (
    agreement,
    annotate,
    ask_again,
    audit,
    backup,
    compare,
    construct,
    demo,
    diagnose,
    doctor,
    drafts,
    evaluate,
    items,
    plugins,
    release,
    report,
    review,
    status,
    trials,
    undo,
    verify,
    workspace,
)
from firsthand.cli.help_pages import PlainHelpGroup
from firsthand.cli.output import (
    Json,
    options,
    plugin_warnings,
    print_json,
    spare_the_collector,
    warn,
)


class _InOrderOfUse(PlainHelpGroup):
    """Typer would list the commands that have subcommands last."""

    def list_commands(self, ctx: object) -> list[str]:
        names = [name for name in self.commands if name not in _BEFORE]
        for group, command in _BEFORE.items():
            names.insert(names.index(command), group)
        return names


_BEFORE = {"construct": "review", "annotate": "verify", "diagnose": "agreement"}

app = typer.Typer(
    cls=_InOrderOfUse,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(demo.demo)
app.command()(workspace.init)
app.command()(doctor.doctor)
app.command()(workspace.add)
app.add_typer(construct.app, name="construct")
app.add_typer(annotate.app, name="annotate")
app.command()(review.review)
app.command()(verify.verify)
app.command()(audit.audit)
app.command()(status.status)
app.command()(report.report)
app.command()(trials.trials)
app.command()(items.show)
app.command()(items.edit)
app.command()(items.keep)
app.command()(items.redraft)
app.command()(drafts.rescue)
app.command()(items.withdraw)
app.command()(undo.undo)
app.command()(release.export)
app.command()(release.release)
app.command()(release.check)
app.command()(release.clips)
app.command()(release.diff)
app.command()(release.upload)
app.command()(evaluate.evaluate)
app.command()(compare.compare)
app.add_typer(diagnose.app, name="diagnose")
app.command()(agreement.agreement)
app.command()(ask_again.ask_again)
app.command()(backup.backup)
app.command()(plugins.plugins)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"firsthand {__version__}")
        raise typer.Exit


@app.callback()
def firsthand(
    folder: Annotated[Path, typer.Option("-C", metavar="DIR", help="The workspace.")] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
    json: Json = False,
) -> None:
    """Build benchmarks for first-person video assistants: models draft, three people check."""
    options.folder = folder


def run(arguments: list[str]) -> int:
    """Run one command and give its exit status: 0 done, 1 found faults, 2 bad input or set-up."""
    options.json = options.printed = False
    options.arguments = arguments
    try:
        with plugin_warnings():
            app(arguments, prog_name="firsthand")
    except SystemExit as done:
        status = done.code if isinstance(done.code, int) else 0
        if status == 130:
            warn("Interrupted. What was finished is stored; run the command again to go on.")
        if status in (2, 130):
            options.json |= "--json" in arguments
            print_json({"error": "interrupted" if status == 130 else "bad arguments; see stderr"})
        return status
    except Exception as error:
        message = _explained(error)
        if message is None:
            raise
        warn(f"Error: {message}", style="red")
        print_json({"error": message})
        return int(getattr(error, "exit_status", 2))
    return 0


def _explained(error: Exception) -> str | None:
    """The message for an error that the user can mend. None for a bug, which keeps its trace."""
    from firsthand.plugins import failure_in
    from firsthand.schemas import FirsthandError

    if isinstance(error, FirsthandError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}. Check the path, its permissions and the free space."
    if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
        return f"the store in {options.folder}: {error}. Check its permissions and the free space."
    if isinstance(error, UnicodeEncodeError) and error.object in options.arguments:
        return f"{error.object!a} is not valid text. Set your terminal to UTF-8."
    if not os.environ.get("FIRSTHAND_TRACEBACK") and (failure := failure_in(error)):
        return f"{failure} For the whole trace, run it again with FIRSTHAND_TRACEBACK=1."
    return None


def main() -> None:
    # A polite kill takes the same path as Ctrl-C: paid calls land, and the server is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    spare_the_collector()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # for a terminal that lacks an item's letters
        sys.stdout.reconfigure(errors="replace")
    status = run(sys.argv[1:])
    if status == 130:  # a model may be in the middle of a long step on another thread
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
