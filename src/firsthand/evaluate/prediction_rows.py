"""Tie the rows of a prediction file to an exam's items, and account for every one."""

from collections import defaultdict

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.kinds import KINDS, Replies
from firsthand.evaluate.runs import ReplyFault
from firsthand.schemas import Item
from firsthand.sources.predictions import PredictionFile


def match(exam: Benchmark, file: PredictionFile) -> tuple[Replies, list[ReplyFault]]:
    """Of several replies to one item the first stands, so that a second guess never helps.

    Replies to items that the source has and the exam leaves out are no fault.
    """
    by_id, by_original = {item.id: item for item in exam.known}, defaultdict[str, list[Item]](list)
    for item in exam.known:
        by_original[item.origin.original_id or item.id].append(item)
    asked = {item.id for item in exam.items}
    replies: Replies = {}
    faults = [ReplyFault(item=None, code="malformed-row", detail=why) for why in file.malformed]

    for row in file.predictions:
        named = [by_id[row.id]] if row.id in by_id else by_original.get(row.id, [])
        if row.id not in by_id and row.scenario:
            named = [item for item in named if item.scenario == row.scenario]
        code = detail = ""
        if len(named) > 1:
            code, detail = "unknown-id", "it is in several scenarios; add a scenario column"
        elif not named:
            if row.id not in exam.refused:
                code, detail = "unknown-id", f"{exam.name} has no such item"
        elif named[0].id not in asked:
            continue
        elif isinstance(slot := KINDS[exam.kind].slot(named[0], row), str):
            code, detail = "malformed-row", slot
        elif (first := replies.get(key := (named[0].id, slot))) and not first.error:
            code, detail = "duplicate-id", f"the reply on {first.place} stands"
        else:
            replies[key] = row
        if code:
            faults.append(ReplyFault(item=row.id, code=code, detail=f"{row.place}: {detail}"))
    return replies, faults
