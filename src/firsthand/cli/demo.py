"""`demo`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from firsthand.cli.annotate import stay_up
from firsthand.cli.compare import show_leaderboard
from firsthand.cli.construct import show_constructed
from firsthand.cli.output import Json, command, finish, options, progress, say, some, warn
from firsthand.cli.release import show_checked, show_released
from firsthand.cli.verify import show_verdicts
from firsthand.cli.workspace import DEMO_GRADE


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="Default: firsthand-demo, or firsthand-demo-RECIPE."),
    ] = None,
    recipe: Annotated[
        str, typer.Option(metavar="NAME", help="dialogue, questions, sound, decision or assist.")
    ] = "dialogue",
    videos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your footage, instead of drawn clips.")
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Leave Label Studio up, with a login for you.")
    ] = False,
    json: Json = False,
) -> None:
    """Run every stage on a few clips, with no key."""
    from firsthand.demo import GUESSERS_NOTICE, NOTICE, SCORES_NOTICE, demo
    from firsthand.demo.pipeline import has_local_extra
    from firsthand.extras import install_command

    usual = f"firsthand-demo-{recipe}".removesuffix("-dialogue")
    folder = options.folder / (folder or (usual if options.folder == Path() else ""))
    with ExitStack() as stack:
        with progress() as report:
            ran = stack.enter_context(
                demo(folder, recipe=recipe, videos=videos, visitor=serve, progress=report)
            )
        some([f"Refused {refusal.path}: {refusal.reason}" for refusal in ran.refused])
        show_constructed(ran.constructed)
        show_verdicts({name: group.verdicts for name, group in ran.verified.scenarios.items()})
        show_released(ran.released)
        show_checked(ran.checked)
        show_leaderboard(ran.evaluated, groups=False)
        some(ran.evaluated.warnings)
        notices = f"{SCORES_NOTICE if ran.with_models else GUESSERS_NOTICE}\n{NOTICE}"
        if not (ran.with_models or has_local_extra()):
            notices += f"\nTo add the `local` extra: {install_command('local')}"
        say(f"{notices}\n{DEMO_GRADE}" if ran.with_models else notices, style="yellow")
        if json:
            warn(notices)
        then = (
            f"read {ran.released.path / 'README.md'}, and the items with {command('show', folder)}"
        )
        if ran.login:
            say(f"\nTo annotate, open {ran.login.link}", style="bold")
            say(f"or log in as {ran.login.email} with the password {ran.login.password}")
            then = f"after voting, {command('annotate pull', folder)}"
        result = {name: value for name, value in vars(ran).items() if name != "server"}
        finish(result, then, code=int(not ran.checked.ok), release=ran.released.path, notice=NOTICE)
        if serve:
            stack.enter_context(suppress(KeyboardInterrupt))
            stay_up(ran.server)
