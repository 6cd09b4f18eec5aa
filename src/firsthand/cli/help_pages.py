"""Help pages in a user's words, for our commands and for those that plug-ins bring."""

import re
from typing import Any

from typer.core import TyperArgument, TyperGroup, TyperOption

_PLACEHOLDERS = {"str": "TEXT", "int": "N", "float": "NUMBER"}


class PlainHelpGroup(TyperGroup):
    """Typer would show Python's types, as in `<list[Path]>`, and cut summaries off with `...`."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command = super().get_command(ctx, cmd_name)
        if command is None:
            return None
        command.short_help = _first_sentence(command.help or "")
        for parameter in command.params:
            if isinstance(parameter, TyperArgument):
                vars(parameter)["display_type_rich"] = lambda ctx: None  # its name says enough
            elif isinstance(parameter, TyperOption) and not parameter.is_flag:
                parameter.metavar = parameter.metavar or _placeholder(parameter, ctx)
        return command


def _first_sentence(text: str) -> str:
    paragraph = " ".join(text.split("\n\n")[0].split())
    return re.split(r"(?<=\.) (?=[A-Z`])", paragraph)[0]


def _placeholder(option: TyperOption, ctx: Any) -> str:
    """`N` for `<int>` or `<list[int]>`, and `a|b` for a choice."""
    shown = option.display_type(ctx).strip("<>")
    if several := re.fullmatch(r"\w+\[(.*?)(, \.\.\.)?\]", shown):
        shown = several[1]
    if option.type_descriptor.choices is not None:
        return shown
    types = shown.removesuffix(" range").split(",")
    return " ".join(
        _PLACEHOLDERS.get(name, name if "%" in name else name.upper()) for name in types
    )
