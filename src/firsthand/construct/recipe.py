"""The base class of recipes, and what a run of one reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from firsthand.construct.blind_trials import BlindTrial
from firsthand.construct.drafter import Drafter
from firsthand.construct.item_costs import ItemCost
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.scheduler import RecipeRun
from firsthand.schemas import Fault, Item, Progress
from firsthand.verify import OutOfDate
from firsthand.workspace import Role, Spending, Workspace


@dataclass(frozen=True)
class Constructed:
    """The result of `construct`.

    Args:
        made: This run's items, counted by scenario or task.
        total: The recipe's items in the workspace, those of earlier runs included.
        dropped: Dropped drafts, by reason.
        skipped: What was left out before any drafting, by reason.
        failed: Calls that got no reply, by cause.
        cached: How many replies came from the cache.
        spent: The new calls, their tokens and their cost.
        stopped: None, or `budget`, `quota`, `set-up`, `failing` or `attempts`.
        message: Why it stopped, if it did.
        notes: For the user to read.
        waiting: What must be done before another run can go on, if anything.
        checks_not_run: The checks in code that cannot read `construct.language`.
        declined: How many steps a model answered with "not here". They are not in `dropped`.
        out_of_date: The workspace's items that depend on something that has changed.
        per_item: `spent` for each item in `made`, or None if there is none.
        per_item_with_cache: The same, with what earlier runs paid for the cached replies that this
            one used. Some of those may have served earlier items too. None if it used none.
    """

    made: dict[str, int]
    total: int
    dropped: dict[str, int]
    skipped: dict[str, int]
    failed: dict[str, int]
    cached: int
    spent: Spending
    stopped: str | None
    message: str | None
    notes: list[str]
    waiting: str | None = None
    checks_not_run: list[str] = field(default_factory=list, kw_only=True)
    declined: int = 0
    out_of_date: list[OutOfDate] = field(default_factory=list)
    per_item: ItemCost | None = None
    per_item_with_cache: ItemCost | None = None


class RecipeSummary(NamedTuple):
    """What the command line shows of a run that makes something other than items.

    `record` is printed for `--json`. Otherwise `rows` are shown under `header`, and then `text`.
    """

    record: object
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text: str


class TrialInputs(NamedTuple):
    """What a prompt trial starts from, besides the footage, narration, utterances and items that
    the user added.

    Args:
        drafted_questions: The source questions that other recipes have drafted.
        notes: Topics of the store's notes.
        events: Kinds of its events.
    """

    drafted_questions: bool = True
    notes: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


class Recipe:
    """A way to draft items. Subclass it as a frozen dataclass whose fields are its options.

    Name the class in the entry-point group `firsthand.recipes`, and `firsthand construct NAME`
    runs it. Its docstring is the command's help, and each field becomes a flag. `--limit`,
    `--budget`, `--dry-run`, `--batch`, `--batch-dir`, `--trial`, `--video`, `--from`, `--to` and
    the cache come with it. The entry point may also name a function that takes the options and
    returns the recipe.

    Attributes:
        name: The name of its entry point. Its items carry it in `origin.recipe`.
        roles: The models that it calls. `drafter.barred` has the sources that they may not see.
        next_step: What to suggest after a good run. Words in backticks are shown as commands.
        fixed_phrases: The English that its code puts in items as a speaker's name, a question or
            that question's options, each with its sense. In another language the writer
            translates them once, and they are replaced as items are stored.
        trial_inputs: What `--trial` starts from, or None if it makes no new items to compare.
    """

    name: ClassVar[str]
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")
    next_step: ClassVar[str] = "`show` to read them, then `annotate serve`"
    fixed_phrases: ClassVar[Mapping[str, str]] = {}
    trial_inputs: ClassVar[TrialInputs | None] = TrialInputs()

    async def method(self, run: RecipeRun) -> None:
        """Draft the items: set `run.total`, and then `await run.in_waves(...)`.

        Give each item an id that follows from what it is made of, and pass over those that are
        stored, so that a rerun goes on where the last one stopped.

        Raises:
            FirsthandError: The options are wrong, or there is nothing to build from.
        """
        raise NotImplementedError

    def summary(self, workspace: Workspace, result: Constructed) -> RecipeSummary | None:
        """What to show in place of the counts of items, if the recipe makes something else."""
        return None

    def redraft_fault(self, drafter: Drafter, before: Item, after: Item) -> Fault | None:
        """The recipe's own check in code of an item that `redraft --note` has had rewritten. The
        rules of its kind and its scenario apply in any case."""
        return None

    def redraft_meanings(self, drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
        """What the judge must check in a redrafted item and its siblings, besides that their
        answers are still right. The writer is told these rules."""
        return []

    def redraft_trials(self, drafter: Drafter, item: Item) -> list[BlindTrial]:
        """The blind trials of a redrafted item that is in no set, besides that of its options."""
        return []

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> RecipeRun:
        """A run of the method that has not begun. `construct` and `preview` execute it."""
        return RecipeRun(self.method, drafter, limit, progress, self.fixed_phrases)
