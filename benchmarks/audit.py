"""The audit, pruning and repair on published benchmarks, beside a plain scikit-learn probe.

Run `python benchmarks/audit.py FOLDER`, where FOLDER holds egoargus_verified.csv and qaego4d.json.
The peer shares no code with the audit, and has no say in what is pruned or repaired.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from firsthand.audit import AuditInput, audit, from_files, repair_and_prune
from firsthand.audit.audit_run import examine, grouped

SEEDS, DRAWS = range(3), 100


def measures(item):
    def words(text):
        return set(re.findall(r"[a-z]+", text.lower()))

    options = [words(option.text) for option in item.options]
    said, asked = words(" ".join(turn.text for turn in item.dialogue)), words(item.question)
    rows = np.array(
        [
            np.array([len(own & said), len(own & asked), sum(len(own & o) for o in options)])
            / max(1, len(own))
            for own in options
        ]
    )
    rows = np.column_stack([rows, [len(option.text) / 20 for option in item.options]])
    return np.column_stack([rows - rows.mean(axis=0), np.eye(4)])


def peer(items):
    """Logistic regression on each option alone; the mean of five deals of five folds by video."""
    texts = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(
        [option.text for item in items for option in item.options]
    )
    rows = sparse.hstack([texts, np.vstack([measures(item) for item in items])]).tocsr()
    right = np.array([option.id == item.answer for item in items for option in item.options])
    videos, scores = np.repeat([item.clip.video for item in items], 4), np.zeros((5, len(right)))
    for seed in range(5):
        for train, test in GroupKFold(5, shuffle=True, random_state=seed).split(
            rows, right, videos
        ):
            model = LogisticRegression(max_iter=300).fit(rows[train], right[train])
            scores[seed, test] = model.decision_function(rows[test])
    return (scores.reshape(5, -1, 4).argmax(2) == right.reshape(-1, 4).argmax(1)).mean()


def before_and_after(path, **how):
    benchmark = from_files([path])
    groups = audit(benchmark).groups
    for name, items in grouped(benchmark.items).items():
        print(
            f"{path.name} {name}: {len(items)} items, {groups[name].blind}, peer {peer(items):.3f}"
        )
    for seed in SEEDS:
        start = time.perf_counter()
        result = repair_and_prune(benchmark, seed=seed, **how)
        print(f"  {next(iter(how))}, seed {seed}: {time.perf_counter() - start:.0f} s")
        for name, items in grouped(result.items).items():
            after = result.groups[name]
            print(
                f"    {name}: {after.items} kept, {after.repaired} repaired, {after.blind}, "
                f"other probe {after.confirmed.value:.3f}, peer {peer(items):.3f}",
                flush=True,
            )


def at_random(items):
    rng, found = np.random.default_rng(0), []
    for draw in range(DRAWS):
        answers = rng.integers(4, size=len(items))
        drawn = [
            item.model_copy(update={"answer": item.options[answer].id})
            for item, answer in zip(items, answers, strict=True)
        ]
        found.append(examine(AuditInput(drawn), drawn, draw).blind)
    scores, covered = [e.value for e in found], sum(e.low <= 0.25 <= e.high for e in found)
    print(
        f"{DRAWS} draws of random answers: mean {np.mean(scores):.3f}, variance "
        f"{np.var(scores) * len(items) / 0.1875:.2f} times a coin's, {covered} intervals hold 0.25"
    )


if __name__ == "__main__":
    egoargus, qaego4d = (Path(sys.argv[1], n) for n in ("egoargus_verified.csv", "qaego4d.json"))
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "firsthand", "audit", egoargus], capture_output=True)
    print(f"firsthand audit {egoargus.name}: {time.perf_counter() - start:.1f} s")
    with threadpool_limits(1):
        before_and_after(egoargus, prune=True)
        before_and_after(qaego4d, repair=True)
        at_random(grouped(from_files([egoargus]).items)["multimodal_grounded"])
