"""`annotate serve`, `invite`, `push`, `baseline`, `pull` and `import`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firsthand.cli import crowd as crowd_commands
from firsthand.cli import team
from firsthand.cli.help_pages import PlainHelpGroup
from firsthand.cli.output import (
    Json,
    command,
    counted,
    finish,
    open_workspace,
    plural,
    progress,
    say,
    some,
    table,
    warn,
)

if TYPE_CHECKING:
    from firsthand.annotate import Pulled, Queue, Server

app = typer.Typer(
    cls=PlainHelpGroup, no_args_is_help=True, help="Have people check the items in Label Studio."
)


def stay_up(server: "Server") -> None:
    warn("Label Studio runs until you press Ctrl-C.", style="dim")
    server.wait()


@app.command()
def serve(
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=65535, help="Default: the last one used, or 8080."),
    ] = None,
    json: Json = False,
) -> None:
    """Install and run Label Studio, until Ctrl-C."""
    from firsthand.annotate import serve
    from firsthand.annotate.clips import delete_outdated_clips

    with open_workspace() as workspace, ExitStack() as stack:
        for note in delete_outdated_clips(workspace):
            warn(note)
        with progress() as report:
            server = stack.enter_context(serve(workspace, port, report))
        stack.enter_context(suppress(KeyboardInterrupt))  # from here on it is the way to end
        say(f"Label Studio is at {server.url}")
        say(f"Your own login, not for annotators: {server.email}  {server.password}")
        step = "push" if workspace.ballots.annotators() else "invite NAME NAME NAME"
        login = {"url": server.url, "email": server.email, "password": server.password}
        finish(login, f"in another terminal, {command(f'annotate {step}')}")
        stay_up(server)
    warn("Label Studio has stopped. Votes that are not yet pulled are safe in it.", style="dim")


@app.command()
def invite(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="Names or addresses.", show_default=False),
    ] = None,
    practice: Annotated[
        bool, typer.Option("--practice", help="Start them on items with known answers.")
    ] = False,
    crowd: Annotated[
        bool, typer.Option("--crowd", help="In place of names: one public link for crowd workers.")
    ] = False,
    json: Json = False,
) -> None:
    """Set up annotators and print their links. No mail is sent."""
    from firsthand.annotate import invite

    if bool(names) == crowd:
        raise typer.BadParameter("Give either names or --crowd.")
    if not names:
        crowd_commands.show_link()
        return
    with open_workspace() as workspace, progress() as report:
        logins = invite(workspace, names, practice=practice, progress=report)
        own_server = not workspace.settings.annotate.url
    for login in logins:
        say(login.name, style="bold")
        say(f"  {login.link}")
        secret = f"the password {login.password}" if login.password else "their own password"
        say(f"  {'Or log' if own_server else 'Log'} in as {login.email} with {secret}")
    if own_server:
        say("Each link signs its owner in and covers all their tasks, so send it privately.")
    else:
        say("On this server a link leads to one project. `push` and `baseline` print any others.")
        warn(
            "Blindness is not enforced on this server. Every member can read, change and delete "
            "the others' answers, and see the references. The data card will say so."
        )
    finish({"annotators": logins}, command("annotate push"))


@app.command()
def push(
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="A pilot: have N items in annotation in all.")
    ] = None,
    questions: Annotated[
        bool, typer.Option("--questions", help="Also send source questions, with no dialogue.")
    ] = False,
    rebalance: Annotated[
        bool, typer.Option("--rebalance", help="Move open tasks from long queues to short ones.")
    ] = False,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Send only the items that you have kept.")
    ] = False,
    json: Json = False,
) -> None:
    """Store new answers, then ask for those that are missing. Safe to repeat."""
    from firsthand.annotate import push

    with open_workspace() as workspace, progress() as report:
        result = push(
            workspace,
            limit=limit,
            questions=questions,
            rebalance=rebalance,
            reviewed=reviewed,
            progress=report,
        )
        own_server = not workspace.settings.annotate.url
    _show_pulled(result.pulled, if_nothing_new=False)
    words = {"vote": "to vote on", "check": "as checks", "practice": "as practice"}
    purposes = {words.get(k, "to adjudicate"): count for k, count in result.assigned.items()}
    new = f"Round {result.round}: {counted(purposes)}" if purposes else "Nothing new to assign"
    recalled = f" and took back {result.recalled:,}" if result.recalled else ""
    if result.for_crowd:
        say(f"The crowd's pool needs {plural(result.for_crowd, 'vote')}.")
    if purposes or result.tasks or recalled or not result.for_crowd:
        say(f"{new}. Sent {plural(result.tasks, 'task')}{recalled}.")
    if result.unreviewed:
        say(f"Held back {plural(result.unreviewed, 'item')} that you have not kept.")
    if result.waiting_for_siblings:
        say(
            f"Also held back {plural(result.waiting_for_siblings, 'kept item')}: a matched set "
            "goes once each of its items is kept or dropped."
        )
    _show_queues(result.queues)
    if any(q.annotator == "builder" and q.added for q in result.queues):
        say("No annotator is free to adjudicate some disputes, so they are yours: see `builder`.")
    if result.repeats:
        warn(
            f"{plural(result.repeats, 'task')} went to someone who has met the same question, "
            "because no one else was free. The card counts such votes."
        )
    some([*result.notes, *(f"Held back {id_}: {cause}" for id_, cause in result.held_back.items())])
    then = _after_sending(result.queues, own_server)
    if not any(queue.tasks for queue in result.queues):
        if result.unreviewed:
            then = command("review")
        elif result.held_back:
            then = command("status")
    if result.for_crowd:
        then = (
            f"keep {command('annotate serve')} running; {command('annotate crowd')} shows the work"
        )
    finish(result, then, code=int(bool(result.held_back or result.pulled.problems)))


@app.command()
def baseline(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="Ask only these people.", show_default=False),
    ] = None,
    size: Annotated[int, typer.Option(metavar="N", help="Items in all, balanced by task.")] = 350,
    each: Annotated[int, typer.Option(metavar="N", help="People who answer each item.")] = 1,
    json: Json = False,
) -> None:
    """Ask people outside the review to answer open items blind. Safe to repeat."""
    from firsthand.annotate import baseline

    with open_workspace() as workspace, progress() as report:
        result = baseline(workspace, names or (), size=size, each=each, progress=report)
        own_server = not workspace.settings.annotate.url
    _show_pulled(result.pulled, if_nothing_new=False)
    items = plural(sum(result.sample.values()), "item")
    say(f"The sample has {items}: {counted(result.sample)}. Sent {plural(result.tasks, 'task')}.")
    _show_queues(result.queues)
    if result.unanswerable:
        left_out = plural(result.unanswerable, "verified item")
        warn(f"No one can answer {left_out} blind. Invite someone new to sample from all.")
    some([f"Held back {id_}: {cause}" for id_, cause in result.held_back.items()])
    then = _after_sending(result.queues, own_server)
    finish(result, then, code=int(bool(result.held_back or result.pulled.problems)))


def _show_queues(queues: "list[Queue]") -> None:
    due = [(q.annotator + (q.title and f" ({q.title})"), q) for q in queues if q.tasks]
    if not due:
        return
    table(["Annotator", "New", "Open"], [(name, q.added, q.tasks) for name, q in due])
    # Not in the table, which would fold a link and spoil it for copying.
    links = {q.personal_link or q.link: q.annotator if q.personal_link else n for n, q in due}
    for link, name in links.items():
        say(f"{name:{max(map(len, links.values()))}}  {link}")
    say()


def _after_sending(queues: "list[Queue]", own_server: bool) -> str:
    if not any(queue.tasks for queue in queues):
        return command("verify")
    then = f"when votes are in, {command('annotate pull')}"
    return f"keep {command('annotate serve')} running; {then}" if own_server else then


@app.command()
def pull(json: Json = False) -> None:
    """Store the votes and rulings that have been cast. Safe to repeat."""
    from firsthand.annotate import pull

    with open_workspace() as workspace, progress() as report:
        result = pull(workspace, report)
    _show_pulled(result)
    finish(result, command("verify"), code=int(bool(result.problems)))


@app.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Exports of Label Studio projects.")
    ],
    json: Json = False,
) -> None:
    """Store the votes in a Label Studio export: JSON, JSON-MIN or CSV."""
    from firsthand.annotate import import_votes

    with open_workspace() as workspace:
        result = import_votes(workspace, paths)
    _show_pulled(result)
    finish(result, command("verify"), code=int(bool(result.problems)))


def _show_pulled(result: "Pulled", *, if_nothing_new: bool = True) -> None:
    kinds = "vote", "check", "answer", "edit", "skip", "ruling", "rewrite"
    counts = {kind: vars(result)[f"{kind}s"] for kind in kinds}
    new = ", ".join(plural(count, kind) for kind, count in counts.items() if count)
    if new or result.uncounted or if_nothing_new:
        nothing = "nothing that counts" if result.uncounted else "nothing new"
        say(f"Stored {new or nothing}. Votes that count: {result.total:,}.")
    if result.uncounted:
        say(f"Kept, but not counted: {counted(result.uncounted)}.")
    some(result.notes)
    some(
        [
            f"{p.annotator}{f', item {p.item}' if p.item else ''}: {p.detail}."
            for p in result.problems
        ]
    )


for _command in (
    crowd_commands.crowd,
    team.quality,
    team.vouch,
    team.leave,
    team.exclude,
    team.admit,
):
    app.command()(_command)
