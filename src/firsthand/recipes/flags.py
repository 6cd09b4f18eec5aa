"""The flags that several recipes' commands have."""

from typing import Annotated

import typer

Matched = Annotated[
    bool | None,
    typer.Option(
        "--matched/--unmatched",
        show_default=False,
        help="Sets that no wording can give away, or single items. Default: construct.matched.",
    ),
]
