"""`construct`, with a command for each recipe."""

import typer

from firsthand.cli.recipes import assist, decision, dialogue, questions, sound

app = typer.Typer(
    no_args_is_help=True, help="Draft items from narration, or with models.", rich_markup_mode=None
)
app.command()(questions.questions)
app.command()(dialogue.dialogue)
app.command()(sound.sound)
app.command()(decision.decision)
app.command()(assist.assist)
