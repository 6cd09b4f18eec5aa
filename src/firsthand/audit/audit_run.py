"""`audit`: the faults, and for each group how far it can be solved without watching."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from firsthand.audit.assurance import assured, band_of, weakest
from firsthand.audit.decisions import examine_decisions
from firsthand.audit.episodes import silence_baseline, spoken_turns
from firsthand.audit.faults import faults
from firsthand.audit.features import Options
from firsthand.audit.findings import (
    FEWEST_ITEMS,
    TOO_FEW,
    Audit,
    Band,
    Giveaway,
    Group,
    Part,
    overall,
)
from firsthand.audit.folds import clusters_of, deal, estimate
from firsthand.audit.giveaways import giveaways
from firsthand.audit.inputs import AuditInput
from firsthand.audit.model_trials import BLIND_VIEWS, trials_of
from firsthand.audit.open_answers import commonest, gist, type_of
from firsthand.audit.probes import DECISION_PROBES, PROBES, probe
from firsthand.schemas import Item, Progress, quiet
from firsthand.schemas.ceiling import matched_classes
from firsthand.schemas.scenarios import in_order
from firsthand.stats.choices import Floats

_WORST = 10


def audit(benchmark: AuditInput, *, seed: int = 0, progress: Progress = quiet) -> Audit:
    """Needs no model and no footage. The same items and seed give the same result, in any order."""
    progress("Looking for faults")
    found, groups = faults(benchmark), {}
    for name, items in grouped(benchmark.items).items():
        progress(f"Probing {name}")
        groups[name] = examine(benchmark, items, seed)
    trials = [(name, trial) for name, group in groups.items() for trial in group.trials]
    ran = {name for g in groups.values() for name, p in g.probes.items() if p.value is not None}
    ran |= {trial.view for _, trial in trials}
    deciding = any(group.kind == "decision" for group in groups.values())
    known = [name for name in (*PROBES, *BLIND_VIEWS) if deciding or name not in DECISION_PROBES]
    return Audit(
        assurance=weakest(group.assurance for group in groups.values()),
        items=len(benchmark.items) + len(benchmark.refused),
        probed=len(benchmark.items),
        result=overall(
            [
                *(g.result for g in groups.values()),
                *(t.result for _, t in trials if t.result == "fail"),
            ]
        ),
        failed=[name for name, group in groups.items() if group.result == "fail"]
        + [f"{name} ({t.view}, {t.model})" for name, t in trials if t.result == "fail"],
        groups=groups,
        faults=found,
        ran=[name for name in known if name in ran],
        not_run=[name for name in known if name not in ran],
    )


def grouped(items: Sequence[Item]) -> dict[str, list[Item]]:
    """By scenario, or as "all" where there are none. Open items and episodes also have a group for
    each type of question, since one skewed type would vanish among the rest. A type needs
    enough items to probe, unless it is matched. Decision items are one group, since a scenario
    gives their answer."""
    groups: defaultdict[str, list[Item]] = defaultdict(list)
    types: defaultdict[str, list[Item]] = defaultdict(list)
    kinds, with_scenarios = {item.kind for item in items}, {i.kind for i in items if i.scenario}
    for item in sorted(items, key=lambda item: item.id):
        which = f" ({item.kind})" * (item.kind != "choice" and len(kinds) > 1)
        unnamed = "none" if item.kind in with_scenarios else "all"
        groups[("all" if item.oracle else item.scenario or unnamed) + which].append(item)
        if item.kind in ("open", "episode"):
            both = item.kind == "episode" and "open" in kinds
            types[type_of(item) + which * both].append(item)
    found = {name: groups[name] for name in in_order(groups)}
    for name in sorted(types) if len(types) > 1 else ():
        if len(types[name]) >= FEWEST_ITEMS or matched_classes(types[name]):
            found[name + " (type)" * (name in found)] = types[name]
    return found


def examine(benchmark: AuditInput, items: Sequence[Item], seed: int) -> Group:
    return assured(_probed(benchmark, items, seed), items)


def _probed(benchmark: AuditInput, items: Sequence[Item], seed: int) -> Group:
    if items[0].kind == "decision":
        return examine_decisions(benchmark, items, seed)
    if items[0].kind == "episode":
        group = _examine(benchmark, spoken_turns(items) or items[:1], seed)
        found = {"kind": "episode", "worst": list(dict.fromkeys(group.worst))}
        return group.model_copy(update=found | silence_baseline(items, group.giveaways))
    return _examine(benchmark, items, seed)


def _examine(benchmark: AuditInput, items: Sequence[Item], seed: int) -> Group:
    clusters, choice = clusters_of(items), items[0].kind == "choice"
    found: dict[str, Any] = {"strongest": None, "giveaways": [], "worst": []}
    credits: dict[str, Floats] = {}
    if len(items) >= FEWEST_ITEMS and len(set(clusters)) > 1:
        # One thread is quicker on such small sums, and adds them up in the same order everywhere.
        with threadpool_limits(1):
            credits, ease, found = (_choice if choice else _open)(items, clusters, seed)
        if found["giveaways"] or credits["blind"].mean() > band_of(items).high:
            easiest = np.argsort(-ease.round(6), kind="stable")[:_WORST]
            found["worst"] = [benchmark.name(items[index]) for index in easiest if ease[index]]
    by_source = defaultdict(list)
    for index, item in enumerate(items):
        by_source[item.source].append(index)
    return Group(
        **dict(_part(items, clusters, credits, range(len(items)))),
        **{"worst": []} | found,
        kind="choice" if choice else "open",
        clusters=len(set(clusters)),
        sources={s: _part(items, clusters, credits, by_source[s]) for s in sorted(by_source)},
        trials=trials_of(benchmark, items, clusters) if choice else [],
    )


_Probed = tuple[dict[str, Floats], Floats, dict[str, Any]]


def _choice(items: Sequence[Item], clusters: Sequence[str], seed: int) -> _Probed:
    options, band = Options(items), Band.of(items)
    probed = probe(options, deal(clusters, seed), band.low)
    strongest = Counter(probed.chosen).most_common(1)[0][0]
    found = {"strongest": strongest, "giveaways": giveaways(options, band)}
    return probed.credits | {"blind": probed.blind}, probed.ease, found


def _open(items: Sequence[Item], clusters: Sequence[str], seed: int) -> _Probed:
    credit = commonest(items, deal(clusters, seed))
    sizes, pairs = Counter(map(type_of, items)), Counter((type_of(i), gist(i)) for i in items)
    skewed = [
        Giveaway(feature=f'"{answer[:60]}" to {kind} questions', items=sizes[kind], right=share)
        for (kind, answer), count in pairs.most_common(20)
        if sizes[kind] >= FEWEST_ITEMS
        and (share := count / sizes[kind]) > (0.6 if answer in ("yes", "no") else 0.3)
    ]
    found = {"strongest": "commonest-answer", "giveaways": skewed}
    return {"commonest-answer": credit, "blind": credit}, credit, found


def _part(
    items: Sequence[Item], clusters: Sequence[str], credits: Mapping[str, Floats], of: Sequence[int]
) -> Part:
    band, among = band_of([items[index] for index in of]), [clusters[index] for index in of]
    scores = {name: estimate(credit[list(of)], among) for name, credit in credits.items()}
    blind = scores.pop("blind", TOO_FEW)
    result, needed = band.grade(blind, len(of))
    return Part(
        items=len(of), **band._asdict(), blind=blind, result=result, needed=needed, probes=scores
    )
