"""`review`."""

import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from firsthand.cli.output import Json, command, finish, open_workspace, say


def review(
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="The port on 127.0.0.1.  [default: the last one used, 8642 or a free one]",
        ),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
    json: Json = False,
) -> None:
    """Watch, keep, drop, edit and redraft items in the browser."""
    import threading
    import webbrowser

    from firsthand.review import ReviewServer

    with (
        open_workspace() as workspace,
        ReviewServer(workspace, port) as server,
        suppress(KeyboardInterrupt),
    ):
        say(f"Review is at {server.url}")
        say("Keep the link to yourself. Each action is saved at once, and Ctrl-C stops the server.")
        if "SSH_CONNECTION" in os.environ:
            say(f"First, on your own machine: ssh -L {server.port}:127.0.0.1:{server.port} HOST")
        then = f"when you are done, {command('annotate push --reviewed')}"
        finish({"url": server.url, "port": server.port}, then)
        if not (no_browser or json) and _has_screen():
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.wait()


def _has_screen() -> bool:
    """Without one, Python would open a text browser in this terminal."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
