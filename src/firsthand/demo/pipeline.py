"""`demo`: every stage, from footage to a checked release and scores on it, with no key."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from firsthand.annotate import Login, Server, baseline, invite, pull, push, serve
from firsthand.annotate.assignments import assignment
from firsthand.construct import Constructed, construct
from firsthand.demo.guessers import score_guessers
from firsthand.demo.question_footage import draw_tours
from firsthand.demo.recipe_sizes import SETTINGS, SMALL_JUDGE, TOUR_SETTINGS, Showing, showing_of
from firsthand.demo.scenes import draw_scenes
from firsthand.demo.simulated_annotators import simulate
from firsthand.evaluate import Leaderboard, compare, evaluate, read_benchmark, score_humans
from firsthand.evaluate.views import view_for
from firsthand.extras import install_command
from firsthand.release import Checked, Released, check, release
from firsthand.schemas import FirsthandError, Progress, quiet
from firsthand.sources import Refusal, add
from firsthand.sources.video_lookup import videos_under
from firsthand.verify import Verified, judge, verify
from firsthand.verify.verdicts import verdict_rules
from firsthand.workspace import SETTINGS_FILE, Workspace, init

NOTICE = (
    "No person verified this release. Its votes are simulated: they follow the drafts with "
    "seeded errors, so they prove the plumbing and nothing about the items."
)
SCORES_NOTICE = (
    "These scores mean nothing: the items are few and unverified, and the model saw one frame of "
    "each. They show that evaluation runs."
)
GUESSERS_NOTICE = (
    "No model was evaluated. These guessers see only the text, so they score exactly the ceiling. "
    "With the `local` extra, the demo also writes dialogue and evaluates a model."
)
_SIMULATED = ("simulated-1", "simulated-2", "simulated-3")
_OUTSIDER, _VISITOR = "simulated-4", "you"
_MARKER = ".firsthand-demo"


@dataclass(frozen=True)
class Demo:
    """`login` is the visitor's, when one was asked for. `with_models` is false where the questions
    came from narration, and guessers were evaluated."""

    workspace: Path
    refused: list[Refusal]
    constructed: Constructed
    verified: Verified
    released: Released
    checked: Checked
    evaluated: Leaderboard
    server: Server
    login: Login | None
    with_models: bool = True


@contextmanager
def demo(
    folder: Path | str,
    *,
    recipe: str = "dialogue",
    videos: Path | str | None = None,
    visitor: bool = False,
    progress: Progress = quiet,
) -> Iterator[Demo]:
    """Run the demo in a new folder, or again in its own. Label Studio is up inside the block.

    Without the `local` extra there is no model to write dialogue, so it asks questions alone.

    Args:
        folder: Where the demo's workspace goes.
        recipe: The recipe to show.
        videos: A folder of your own videos, in place of the drawn clips.
        visitor: Keep an account with open tasks for someone who wants to try the form.
        progress: Receives lines that say how far the work has come.
    """
    showing_of(recipe)
    installed = has_local_extra()
    touring = videos is None and recipe in ("dialogue", "questions")
    if not (installed or touring):
        raise FirsthandError(
            "This demo runs local models, which need the `local` extra. "
            f"Run `{install_command('local')}`."
        )
    recipe = recipe if installed else "questions"
    showing, with_models = showing_of(recipe), not (touring and recipe == "questions")
    if videos is not None and not any(videos_under(Path(videos))):
        raise FirsthandError(f"{videos}: no video files there. --videos names a folder of them.")
    with (
        _workspace(Path(folder)) as workspace,
        ExitStack() as running,
        ThreadPoolExecutor(1) as background,
    ):
        progress("Adding footage")
        if videos is None:
            for name, value in TOUR_SETTINGS.items() if touring else ():
                workspace.set("construct", name, value=value)
            drawn = (draw_tours if touring else draw_scenes)(workspace.root / "footage")
            added = add(workspace, drawn, source="drawn")
            workspace.set("sources", "drawn", "licence", value="drawn and voiced by firsthand")
            workspace.set("sources", "drawn", "redistribute", value=True)
        else:
            added = add(workspace, [videos], progress=progress)
        if not workspace.footage.all():
            raise FirsthandError(f"{added.refused[0].path}: {added.refused[0].reason}")
        starting = background.submit(running.enter_context, serve(workspace))
        constructed = construct(workspace, recipe, limit=showing.items, progress=progress)
        if not constructed.total:
            raise FirsthandError(
                f"The small models drafted no usable item. {constructed.message or ''} "
                f"`firsthand -C {folder} show --dropped` says why; try other footage."
            )
        progress("Waiting for Label Studio (800 MB, installed once for all workspaces)")
        server = starting.result()
        _vote(workspace, progress)
        if verdict_rules(showing.kind).has_baseline:
            _answer_blind(workspace, progress)
        released = release(workspace, _next_version(workspace), progress)
        yield Demo(
            workspace=workspace.root,
            refused=added.refused,
            constructed=constructed,
            verified=verify(workspace),
            released=released,
            checked=check(released.path),
            evaluated=_evaluate(workspace, released.path, showing, with_models, progress),
            server=server,
            login=_seat_visitor(workspace, progress) if visitor else None,
            with_models=with_models,
        )


def has_local_extra() -> bool:
    return all(map(find_spec, ("torch", "torchvision", "transformers", "llguidance")))


def _workspace(folder: Path) -> Workspace:
    """Simulated votes must never land in a real workspace, so the demo keeps to its own."""
    if not (folder / _MARKER).exists() and folder.exists() and any(folder.iterdir()):
        raise FirsthandError(f"{folder}: not empty. Give the demo a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    workspace = Workspace(folder) if (folder / SETTINGS_FILE).exists() else init(folder)
    if not workspace.items.ids():
        for keys, value in SETTINGS.items():
            workspace.set(*keys, value=value)
    return workspace


def _vote(workspace: Workspace, progress: Progress) -> None:
    # One who joined for an earlier baseline is given a share of the new items too.
    names = [*_SIMULATED, *{_OUTSIDER} & workspace.ballots.annotators().keys()]
    logins = invite(workspace, names, cast_by="simulation", progress=progress)
    push(workspace, progress=progress)
    progress("Casting simulated votes")
    simulate(workspace, logins)
    pull(workspace, progress)


def _answer_blind(workspace: Workspace, progress: Progress) -> None:
    logins = invite(workspace, [_OUTSIDER], cast_by="simulation", progress=progress)
    baseline(workspace, [_OUTSIDER], progress=progress)
    simulate(workspace, logins)
    pull(workspace, progress)


def _next_version(workspace: Workspace) -> str:
    versions = (f"0.{minor}.0" for minor in count(1))
    return next(version for version in versions if not (workspace.releases / version).exists())


def _evaluate(
    workspace: Workspace, folder: Path, showing: Showing, with_models: bool, progress: Progress
) -> Leaderboard:
    """All conditions in one pass, which loads the model once and encodes each frame once."""
    exam = read_benchmark(folder, kind=showing.kind)
    if not with_models:
        return compare(result.path for result in score_guessers(workspace, exam) if result.path)
    small = workspace.settings.models.writer
    judges = [small if name == SMALL_JUDGE else name for name in showing.judges]
    # An ablation that changes no item is refused, as when no dialogue is a distractor.
    conditions = [
        name
        for name in showing.conditions
        if name == "full" or any(view_for(item, name) != "full" for item in exam.items)
    ]
    results = evaluate(
        workspace,
        exam,
        workspace.settings.models.watcher,
        conditions=conditions,
        sampling=showing.sampling,
        judges=judges,
        progress=progress,
    )
    if verdict_rules(showing.kind).has_baseline:
        results.append(
            score_humans(exam, workspace=workspace, judges=judges, folder=workspace.root)
        )
    paths = [result.path for result in results if result.path]
    return compare(paths, baseline=results[0].run.name)


def _seat_visitor(workspace: Workspace, progress: Progress) -> Login:
    """Give a person every item too, as a fourth vote. It takes the place of a simulated one."""
    (login,) = invite(workspace, [_VISITOR], progress=progress)
    seated = {a.item for a in workspace.ballots.assignments() if a.annotator == _VISITOR}
    items = [entry.item for entry in judge(workspace) if entry.item.id not in seated]
    workspace.ballots.assign(assignment(item, _VISITOR, spare=True) for item in items)
    push(workspace, progress=progress)
    return login
