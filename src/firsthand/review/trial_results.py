"""Whether one trial is better than another: the picks, the pass rates, the costs, the changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff

from firsthand.construct.item_costs import ItemCost, per_item
from firsthand.construct.trial_records import PromptTrial
from firsthand.construct.trial_runner import differing
from firsthand.review.trial_pairs import clusters_of
from firsthand.review.trial_picks import PickLog
from firsthand.schemas import Estimate
from firsthand.stats import clustered_mean, proportion
from firsthand.workspace import Spending, Workspace


@dataclass(frozen=True)
class TrialFigures:
    """One side of a comparison. The fields that `PromptTrial` has too mean the same.

    Args:
        wins: The pairs in which its draft was picked, or None while the picking goes on.
        alone: Its items or sets for which the other trial has none.
        first_try_rate: `first_try` as a share of `subjects`, with a 95% interval.
        pass_rate: The same for `passed`.
        per_item: `spent` for each of its items.
    """

    name: str
    models: list[str]
    wins: int | None
    alone: int
    items: int
    subjects: int
    first_try: int
    passed: int
    first_try_rate: Estimate
    pass_rate: Estimate
    dropped: dict[str, int]
    spent: Spending
    per_item: ItemCost | None


@dataclass(frozen=True)
class TrialComparison:
    """The result of `compare_trials`.

    Args:
        trials: The figures of each, in the order in which they were named.
        pairs: The subjects that both drafted, and differently.
        identical: Those that both drafted alike. They are not asked.
        picked: The pairs that have a pick.
        done: Whether all have one, or the picking was ended. Until then no pick is counted.
        ties: The pairs that were called equally good.
        both_bad: Those that were called both bad.
        win_share: The second trial's share of the pairs that had a winner, with a 95% interval.
        better: The trial that is shown to be better, if the interval leaves out a half.
        sentence: What that means.
        cautions: What weakens the comparison.
        prompt_changes: A unified diff for each prompt file that differs.
        setting_changes: The two values of each model, option or setting that differs.
    """

    trials: list[TrialFigures]
    pairs: int
    identical: int
    picked: int
    done: bool
    ties: int | None
    both_bad: int | None
    win_share: Estimate | None
    better: str | None
    sentence: str
    cautions: list[str]
    prompt_changes: dict[str, str]
    setting_changes: dict[str, tuple[str | None, str | None]]


def compare_trials(workspace: Workspace, first: str, second: str) -> TrialComparison:
    """Compare two prompt trials. The wins are withheld until the picking is done.

    Args:
        workspace: Holds the trials.
        first: The name of one, usually that from before the change.
        second: The name of the other.
    """
    log = PickLog(workspace, first, second)
    (one, other), pairs, done = log.trials, log.paired.pairs, log.next_pair is None
    won = [pair for pair in pairs if log.picks.get(pair.key) in ("left", "right")]
    winners = [p.left_trial if log.picks[p.key] == "left" else p.right_trial for p in won]
    share = better = None
    sentence = f"{len(log.picks)} of {len(pairs)} pairs are picked. The wins are shown at the end."
    if done:
        share, better = win_share(winners, clusters_of(won), first, second)
        sentence = _sentence(winners, second, share, better) if pairs else _NO_PAIRS
    picks = Counter(log.picks.values())
    return TrialComparison(
        trials=[
            _figures(trial, winners.count(trial.name) if done else None, log.paired.alone)
            for trial in log.trials
        ],
        pairs=len(pairs),
        identical=log.paired.identical,
        picked=len(log.picks),
        done=done,
        ties=picks["tie"] if done else None,
        both_bad=picks["both-bad"] if done else None,
        win_share=share,
        better=better,
        sentence=sentence,
        cautions=list(_cautions(log)),
        prompt_changes=_prompt_changes(one, other),
        setting_changes={
            key: (one.settings.get(key), other.settings.get(key))
            for key in differing(one.settings, other.settings)
        },
    )


_NO_PAIRS = "There is nothing to pick: no subject has a different draft in each trial."


def win_share(
    winners: Sequence[str], clusters: Sequence[int], first: str, second: str
) -> tuple[Estimate, str | None]:
    """The share of the wins that are `second`'s, and the trial that this shows to be better."""
    share = clustered_mean([winner == second for winner in winners], clusters)
    if share.low is None or share.high is None or share.low <= 0.5 <= share.high:
        return share, None
    return share, second if share.low > 0.5 else first


def _sentence(winners: Sequence[str], second: str, share: Estimate, better: str | None) -> str:
    if not winners:
        return "No difference is shown: no pair had a winner."
    count = f"“{second}” won {winners.count(second)} of the {len(winners)} pairs that had a winner"
    if share.low is None:
        return f"No difference is shown: {count}, but they share their clips, so count as one."
    figure = (
        f"{count}: {share.value:.0%}, with a 95% interval of {share.low:.0%} to {share.high:.0%}"
    )
    if better:
        return f"“{better}” is better, by your picks. {figure}."
    return f"No difference is shown. {figure}. Trials with a higher --limit could show one."


def _figures(trial: PromptTrial, wins: int | None, alone: dict[str, int]) -> TrialFigures:
    return TrialFigures(
        name=trial.name,
        models=trial.models,
        wins=wins,
        alone=alone[trial.name],
        items=trial.items,
        subjects=trial.subjects,
        first_try=trial.first_try,
        passed=trial.passed,
        first_try_rate=proportion(trial.first_try, trial.subjects),
        pass_rate=proportion(trial.passed, trial.subjects),
        dropped=trial.dropped,
        spent=trial.spent,
        per_item=per_item(trial.items, trial.spent),
    )


def _cautions(log: PickLog) -> Iterator[str]:
    one, other = log.trials
    changed = differing(one.settings, other.settings)
    if one.sample != other.sample:
        yield "They were drafted from different samples, so only the shared subjects are paired."
    elif drawn := [key for key in changed if key in ("seed", "limit") or key.startswith("option.")]:
        yield f"They differ in {', '.join(drawn)}, so they did not try the same subjects."
    elif one.lead_up != other.lead_up or one.subjects != other.subjects:
        yield (
            "They differ at an earlier step, such as captions or source questions, so they may "
            "not have tried the same subjects."
        )
    if not changed and not _prompt_changes(one, other):
        yield "They used the same prompts and settings."
    for trial in log.trials:
        if trial.failed_calls:
            yield (
                f"Calls of {trial.name} that got no reply, and lower its pass rate: "
                f"{trial.failed_calls}. Run it again to retry them."
            )
    if log.reopened:
        yield "Some picks were made after the result had been shown."


def _prompt_changes(one: PromptTrial, other: PromptTrial) -> dict[str, str]:
    """A file that only one trial has was not used by the other, so it has no diff."""
    changes = {}
    for file in differing(one.prompts, other.prompts):
        if file in one.prompts and file in other.prompts:
            before, after = one.prompts[file].splitlines(), other.prompts[file].splitlines()
            lines = unified_diff(before, after, one.name, other.name, n=2, lineterm="")
            changes[file] = "\n".join(lines)
        else:
            changes[file] = f"Not used by {other.name if file in one.prompts else one.name}."
    return changes


def figure_rows(result: TrialComparison) -> list[list[str]]:
    """The figures as a table of text: a label, and a cell for each trial."""
    columns = [_cells(figures) for figures in result.trials]
    return [[label, *(cells[label] for cells in columns)] for label in columns[0]]


def _cells(trial: TrialFigures) -> dict[str, str]:
    def rate(count: int) -> str:
        tried = trial.subjects
        return f"{count} of {tried} ({count / tried:.0%})" if tried else "not known"

    each = trial.per_item
    return {
        "Wins": "withheld" if trial.wins is None else str(trial.wins),
        "Passed at the first try": rate(trial.first_try),
        "Passed in the end": rate(trial.passed),
        "Drafted by this trial alone": str(trial.alone),
        "Items": str(trial.items),
        "Dropped drafts": ", ".join(f"{n} {why}" for why, n in trial.dropped.items()) or "none",
        "Cost": dollars(None if trial.spent.unpriced else trial.spent.cost),
        "Cost for each item": dollars(each.cost) if each else "no items",
        "Calls for each item": f"{each.calls:.2f}" if each else "no items",
        "Tokens for each item": (
            f"{each.input_tokens:,.0f} in, {each.output_tokens:,.0f} out" if each else "no items"
        ),
        "Models": ", ".join(trial.models) or "none",
    }


def dollars(cost: float | None) -> str:
    if not cost:
        return "unknown" if cost is None else "nothing"
    return f"${cost:.4f}" if cost >= 0.00005 else "under $0.0001"


def pair_counts(result: TrialComparison) -> str:
    """What became of the pairs, in a line."""
    counts = f"Pairs: {result.pairs}. Identical, and so not asked: {result.identical}."
    if not result.done:
        return counts
    left = f" Not picked: {result.pairs - result.picked}." if result.picked < result.pairs else ""
    return f"{counts} Ties: {result.ties}. Both bad: {result.both_bad}.{left}"
