"""Every help page speaks a user's words."""

import re
from pathlib import Path
from typing import Literal

import typer

from firsthand.cli import app
from firsthand.cli.help_pages import PlainHelpGroup


def pages(command, context):
    yield context.command_path, command.get_help(context)
    for name in command.list_commands(context) if hasattr(command, "commands") else ():
        inner = command.get_command(context, name)
        yield from pages(inner, typer.Context(inner, context, name))


def pages_of(program):
    top = typer.main.get_command(program)
    return dict(pages(top, typer.Context(top, info_name="firsthand")))


def test_no_page_shows_a_type_or_cuts_a_summary_off():
    found = pages_of(app)
    assert {"firsthand construct sound", "firsthand annotate push"} < found.keys()
    for name, page in found.items():
        assert not re.search(r"<\w[^ ]*( range)?>", page), name
        assert not re.search(r"(?m)\.\.\.$", page.partition("Commands:")[2]), name


def test_flags_that_name_no_placeholder_are_given_one():
    program = typer.Typer(cls=PlainHelpGroup, rich_markup_mode=None, add_completion=False)
    program.callback()(lambda: None)

    @program.command()
    def poem(
        files: list[Path],
        word: str = "",
        lines: list[int] | None = None,
        share: float = typer.Option(0.5, min=0),
        size: tuple[int, int] = (1, 2),
        out: Path | None = None,
        form: Literal["ode", "haiku"] = "ode",
    ):
        pass

    page = " ".join(pages_of(program)["firsthand poem"].split())
    flags = "--word TEXT", "--lines N", "--share NUMBER", "--size N N", "--out PATH", "ode|haiku"
    assert [flag for flag in flags if f"{flag} " not in page] == []
    assert "<" not in page
