"""From replies and judgements to scores. Replies are scored the same wherever they were made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from firsthand.evaluate.judge import Case, Judged, Key
from firsthand.evaluate.judge_agreement import judge_agreement
from firsthand.evaluate.kinds import KINDS, JudgedReplies, Scorer
from firsthand.evaluate.marks import Mark, Score
from firsthand.evaluate.runs import JudgeReport, ReplyFault, Scores
from firsthand.evaluate.set_scores import WITHHELD, set_scores
from firsthand.schemas.sets import set_keys


class Scored(NamedTuple):
    scores: Scores
    marks: list[Mark]
    faults: list[ReplyFault]


def cases_of(sheet: JudgedReplies) -> list[Case]:
    """The replies that need a judge."""
    items = {item.id: item for item in sheet.items}
    cases = (
        KINDS[items[id_].kind].case(items[id_], slot, reply)
        for (id_, slot), reply in sheet.replies.items()
    )
    return list(filter(None, cases))


def score(sheet: JudgedReplies, judged: Judged, *, withheld: bool) -> Scored:
    kind = sheet.items[0].kind
    scorer, sheets = KINDS[kind], {name: replace(sheet, judged=judged[name]) for name in judged}
    sheet = next(iter(sheets.values()), sheet)
    marked = list(scorer.marks(sheet))
    marks, outcomes = [m for m, _ in marked], Counter(o for _, own in marked for o in own)
    keys = set_keys(sheet.items)
    marks = [m.model_copy(update={"set": keys[m.id]}) if m.id in keys else m for m in marks]
    due = [case.key for case in cases_of(sheet)] if judged else []

    def shown(found: Score) -> Score:
        return Score(items=found.items, accuracy=WITHHELD) if withheld else found

    def by(column: str) -> dict[str, Score]:
        return {name: shown(found) for name, found in scorer.by(marks, column).items()}

    scores = Scores(
        **dict(shown(scorer.score(marks))),
        **set_scores(sheet.items, marks, withheld=withheld),
        kind=kind,
        videos=len({mark.video for mark in marks}),
        replies=outcomes.total(),
        unparsed=outcomes["unparsed"],
        failed=outcomes["failed"],
        missing=outcomes["missing"],
        scenarios=by("scenario"),
        tasks=by("task"),
        sources=by("source"),
        metrics=None if withheld else scorer.metrics(sheet, marks),
        judges=[_report(scorer, name, own, due) for name, own in sheets.items()],
        judge_agreement=judge_agreement(judged, {mark.id: mark.video for mark in marks}),
    )
    unjudged = [
        ReplyFault(item=key[0], code="unjudged", detail=f"{name}: {found.reason}")
        for name, own in sheets.items()
        for key in due
        if (found := own.judgement(key)).outcome != "judged"
    ]
    return Scored(scores, marks, [*_lacking(scorer, sheet), *unjudged])


def _lacking(scorer: Scorer, sheet: JudgedReplies) -> Iterator[ReplyFault]:
    for item in sheet.items:
        for slot in range(count := scorer.slots(item, sheet)):
            number = slot + (item.kind != "choice")  # only rotations count from 0
            which = f"{scorer.slot_name} {number}: " * (count > 1)
            if not (reply := sheet.replies.get((item.id, slot))):
                yield ReplyFault(item=item.id, code="missing", detail=f"{which}no reply")
            elif reply.error:
                yield ReplyFault(item=item.id, code="failed", detail=which + reply.error)


def _report(scorer: Scorer, name: str, sheet: JudgedReplies, due: Sequence[Key]) -> JudgeReport:
    outcomes = Counter(sheet.judgement(key).outcome for key in due)
    return JudgeReport(
        **dict(scorer.score([mark for mark, _ in scorer.marks(sheet)])),
        name=name,
        due=len(due),
        unparsed=outcomes["unparsed"],
        failed=outcomes["failed"],
        missing=outcomes["missing"],
    )
