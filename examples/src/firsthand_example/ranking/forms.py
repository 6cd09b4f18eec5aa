"""Annotators drag the steps into order. The layout is review.xml, and disputes use the default."""

from html import escape
from random import Random
from typing import Any

from firsthand.extend import FormTask, FormValues, KindForms, ReviewForm, form_result, question_data
from firsthand.schemas import Item, digest


class RankingReview(ReviewForm):
    def show(self, task: FormTask) -> dict[str, Any]:
        # Each person's shuffle depends on the ids alone, so it says nothing of the draft's order.
        steps = sorted(task.item.options, key=lambda step: digest(task.assignment.key, step.id))
        cards = [{"id": step.id, "html": escape(step.text)} for step in steps]
        return question_data(task) | {"steps": cards}

    def read_answer(self, values: FormValues, task: FormTask) -> dict[str, Any]:
        ids = sorted(step.id for step in task.item.options)
        match values.raw("order"):
            case [{"ranker": {"order": list(order)}}] if sorted(map(str, order)) == ids:
                return {"answer": " ".join(order)}
        raise ValueError("it does not put each step in order once")

    def fill(self, item: Item, answer: str, rng: Random) -> list[dict[str, Any]]:
        return [form_result("order", "ranker", to="steps", ranker={"order": answer.split()})]


FORMS = KindForms(review=RankingReview("ranking", "rankings"))
