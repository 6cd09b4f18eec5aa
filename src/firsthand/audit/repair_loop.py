"""`audit --repair` and `--prune`: balance positions, replace distractors, and drop items.

They remove the cues that the word probes find, and no others: a reader who knows the world may
still see which option is plausible. Matched sets are left as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from firsthand.audit.audit_run import examine, grouped
from firsthand.audit.distractor_repair import Repair
from firsthand.audit.distractors import Borrower
from firsthand.audit.easy_items import prune_choices, prune_open
from firsthand.audit.features import Options
from firsthand.audit.findings import FEWEST_ITEMS, Assurance, Band, Group, Result, overall
from firsthand.audit.folds import clusters_of, deal, estimate
from firsthand.audit.inputs import AuditInput
from firsthand.audit.model_distractors import Writer
from firsthand.audit.probes import scores_held_out
from firsthand.schemas import Estimate, Item, Origin, Progress, balance_positions, quiet
from firsthand.schemas.sets import set_keys
from firsthand.workspace import Workspace

PRUNED = "pruned: it could be guessed without watching"


@dataclass(frozen=True)
class Change:
    item: str
    removed: list[str]
    added: list[str]


@dataclass(frozen=True)
class Outcome:
    """One group afterwards. `blind` is from the audit's probes, on new folds. They chose the
    changes, so `confirmed` is the score of another probe, which had no say."""

    before: int
    items: int
    repaired: int
    blind: Estimate
    confirmed: Estimate
    result: Result
    assurance: Assurance = "probed"
    ceiling: float | None = None


@dataclass(frozen=True)
class RepairResult:
    """`items` are those that stay, as they now are. `stopped` says why a model was cut short."""

    items: list[Item]
    changes: list[Change]
    dropped: list[str]
    groups: dict[str, Outcome]
    stopped: str | None


def repair_and_prune(
    benchmark: AuditInput,
    *,
    repair: bool = False,
    prune: bool = False,
    writer: tuple[Workspace, str] | None = None,
    budget: float | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> RepairResult:
    """Balance the answers' positions, then `repair` and `prune` each group that a probe clearly
    beats. Distractors are other items' answers, or come from the model that `writer` names."""
    before = grouped(benchmark.items)
    choices = balance_positions((i for i in benchmark.items if i.kind == "choice"), seed)
    items = {item.id: item for item in (*benchmark.items, *choices)}
    siblings = set_keys(items.values())
    choices = [item for item in choices if item.id not in siblings]
    model = Writer(*writer, budget) if writer else None

    def beaten() -> list[list[Item]]:
        groups = grouped([items[item.id] for item in choices]).values()
        return [own for own in groups if _beaten(examine(benchmark, own, seed))]

    with threadpool_limits(1):
        progress("Probing with balanced positions")
        if repair:
            repairing = Repair(choices, model or Borrower(choices), seed)
            for own in beaten():
                repairing.run([item.id for item in own], progress)
            items |= repairing.items
        if prune:
            others = [item for item in items.values() if item.kind == "open"]
            others = [item for item in others if item.id not in siblings]
            pairs = [(own, prune_choices(own, seed, progress) or own) for own in beaten()]
            for own, kept in [*pairs, (others, prune_open(others, seed))]:
                for id_ in {item.id for item in own} - {item.id for item in kept}:
                    del items[id_]
        items |= {
            i.id: i for i in balance_positions((i for i in items.values() if i.options), seed)
        }

        changes = {}
        for old in (item for item in benchmark.items if item.id in items):
            if (change := _change(benchmark, old, items[old.id])).added:
                changes[old.id] = change
                items[old.id] = _as_revision(items[old.id], model)
        progress("Confirming with another probe")
        after = {name: [items[i.id] for i in own if i.id in items] for name, own in before.items()}
        groups = {
            name: replace(
                _outcome(benchmark, own, seed),
                before=len(before[name]),
                repaired=sum(item.id in changes for item in own),
            )
            for name, own in after.items()
        }
    dropped = [item.id for item in benchmark.items if item.id not in items]
    stopped = model.stopped if model else None
    return RepairResult(list(items.values()), list(changes.values()), dropped, groups, stopped)


def _beaten(group: Group) -> bool:
    """Luck alone must not cost a fair group its items."""
    low, high = group.blind.low, group.blind.high
    return low is not None and (low > group.expected or (group.result == "fail" and bool(high)))


def _change(benchmark: AuditInput, old: Item, new: Item) -> Change:
    def only_in(first: Item, second: Item) -> list[str]:
        return [option.text for option in first.options if option not in second.options]

    return Change(benchmark.name(old), only_in(old, new), only_in(new, old))


def _as_revision(item: Item, model: Writer | None) -> Item:
    step = Origin(models=(model.model.public_name,), prompts=model.prompts) if model else Origin()
    made = item.origin.then(step).model_dump(include={"models", "prompts"})
    origin = item.origin.model_copy(update=made | {"edited_by": "repair"})
    return item.model_copy(update={"origin": origin, "revision": item.revision + 1})


def _outcome(benchmark: AuditInput, items: Sequence[Item], seed: int) -> Outcome:
    group = examine(benchmark, items, seed + 1)
    confirmed = Estimate(reason="only choice items have a second probe, and from 20 up")
    if group.kind == "choice" and len(items) >= FEWEST_ITEMS:
        options, clusters = Options(items), clusters_of(items)
        deals = (deal(clusters, seed, "confirm", number) for number in range(3))
        credits = [
            options.choices.credit(scores_held_out(options, options.by_letters, f)) for f in deals
        ]
        confirmed = estimate(np.mean(credits, axis=0), clusters)
    results = {group.result, Band(group.chance, group.expected).grade(confirmed, len(items))[0]}
    settled = confirmed.value is None or group.assurance == "proven"
    result = group.result if settled else overall(results)
    return Outcome(0, len(items), 0, group.blind, confirmed, result, group.assurance, group.ceiling)


def apply(workspace: Workspace, mended: RepairResult) -> None:
    """Store the result of `repair_and_prune`. One with a new distractor becomes a new
    revision, and is voted on again. Dropped items are withdrawn, which can be undone."""
    changes = {change.item: change for change in mended.changes}
    with workspace.db.transaction():
        for item in mended.items:
            if change := changes.get(item.id):
                workspace.items.put(item)
                detail = f"{'; '.join(change.added)} in place of {'; '.join(change.removed)}"
                workspace.db.log("repaired", item.id, detail=detail)
            elif item.options:  # only its order: the stored answer stays the draft's
                stored = workspace.items.find(item.id)
                if set(stored.options) == set(item.options):
                    workspace.items.put(stored.model_copy(update={"options": item.options}))
        for item_id in mended.dropped:
            workspace.items.set_withdrawn(item_id, PRUNED)
            workspace.db.log("withdrawn", item_id, detail=PRUNED)
