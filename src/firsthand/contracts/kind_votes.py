"""The contracts of a kind's forms and verdict. They need no Label Studio."""

import json
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any
from xml.etree import ElementTree

from firsthand.annotate.assignments import assignment
from firsthand.annotate.form import FormTask, TaskForm, forms_of, installed_forms
from firsthand.annotate.form_values import FormValues, JsonObject, form_result
from firsthand.contracts.kind_data import expect
from firsthand.schemas import VOTES_PER_ITEM, Item, Ruling, Vote, form_faults
from firsthand.verify.verdicts import (
    VerdictRules,
    adjudicated,
    decide,
    draft_stance,
    settled,
    verdict_rules,
)
from firsthand.verify.vote_text import verdict_in_words, vote_in_words

_MARKUP = "<img src=x>"
_JUNK: tuple[Any, ...] = (None, 7, "text", [], [None], [[7]], {}, {"x": None})


def _task(item: Item, votes: Sequence[Vote] = (), **fields: str) -> FormTask:
    return FormTask(item, assignment(item, "ann", **fields), votes, ["clip.mp4"] * len(item.clips))


def _filled(item: Item, answer: str, seed: int = 0) -> list[JsonObject]:
    fits = form_result("fits", "choices", choices=["yes"])
    return [fits, *forms_of(item.kind).review.fill(item, answer, Random(seed))]


def _votes(item: Item, answer: str) -> list[Vote]:
    """A full set of votes for one answer, each cast through the review form."""
    votes = []
    for number in range(VOTES_PER_ITEM):
        values = FormValues(_filled(item, answer, number))
        try:
            fields = forms_of(item.kind).review.read(values, _task(item)).fields
            votes.append(Vote(item=item.id, revision=1, annotator=str(number), **fields))
        except ValueError as error:
            expect(False, item, f"the review form cannot read what its `fill` gives: {error}.")
        read = votes[-1].answer
        expect(read == answer, item, f"the review form is given {answer!r} and reads {read!r}.")
    return votes


def check_forms(name: str, items: Sequence[Item]) -> None:
    """Each layout gets its data, shows text as text, and hides what annotators must not know."""
    forms, rules = forms_of(name), verdict_rules(name)
    expect(
        bool(forms.baseline) == rules.has_baseline,
        items[0],
        "FORMS must have a baseline form if VERDICT.has_baseline, and only then.",
    )
    taken = [form.name for form in installed_forms()]
    for item in items:
        votes = _votes(item, draft_stance(item))
        for form in filter(None, [forms.review, forms.dispute, forms.baseline]):
            expect(taken.count(form.name) == 1, item, f"two forms are named {form.name!r}.")
            _check_layout(form, item, votes)
            refused = _refuses(form, [], _task(item, votes))
            expect(refused, item, f"the form {form.name!r} must refuse an empty annotation.")
        _check_secrets(item)
        _check_controls(item)


def _check_layout(form: TaskForm, item: Item, votes: Sequence[Vote]) -> None:
    try:
        layout = ElementTree.fromstring(form.layout.config)
    except ElementTree.ParseError as error:
        raise AssertionError(f"The layout of the form {form.name!r} is not XML: {error}.") from None
    options = tuple(o.model_copy(update={"text": o.text + _MARKUP}) for o in item.options)
    marked = item.model_copy(update={"question": item.question + _MARKUP, "options": options})
    data = json.loads(json.dumps(form.data(_task(marked, votes))))
    shown_as_html = list(_html_values(data))
    for element in layout.iter():
        for variable in re.findall(r"^\$(\w+)", element.get("value") or element.get("on") or ""):
            expect(variable in data, item, f"the form {form.name!r} shows no ${variable}.")
            if element.tag == "HyperText" and isinstance(data[variable], str):
                shown_as_html.append(data[variable])
    expect(
        not any(_MARKUP in html for html in shown_as_html),
        item,
        f"the form {form.name!r} shows an item's text as HTML. Pass it through html.escape.",
    )


def _html_values(data: object) -> Iterator[str]:
    """Label Studio takes as HTML whatever lies under the key `html`."""
    if isinstance(data, dict):
        if "html" in data:
            yield str(data["html"])
        data = list(data.values())
    if isinstance(data, list):
        for value in data:
            yield from _html_values(value)


def _check_secrets(item: Item) -> None:
    review, rules = forms_of(item.kind).review, verdict_rules(item.kind)
    data = review.data(_task(item))
    as_check = review.data(_task(item, purpose="check", expected=draft_stance(item)))
    expect(as_check == data, item, "the review form shows whether a task is a check.")
    if rules.blind:
        others = [item.model_copy(update={"answer": answer}) for answer in rules.answers(item)]
        others.append(item.model_copy(update={"options": item.options[::-1]}))
        expect(
            all(
                review.data(_task(other)) == data for other in others if not any(form_faults(other))
            ),
            item,
            "VERDICT is blind, but the review form depends on the draft answer or on the order of "
            "the options. Shuffle them by `task.assignment.key` and their ids.",
        )


def _check_controls(item: Item) -> None:
    """The layout has what is read, and any value in it is read or refused with ValueError."""
    review, filled = forms_of(item.kind).review, _filled(item, draft_stance(item))
    for place, part in enumerate(filled):
        control = part["from_name"]
        expect(
            (review.control_tag(control) or "").lower() == part["type"],
            item,
            f"review.xml has no {part['type']} control named {control!r}.",
        )
        for value in [{}, *(dict.fromkeys(part["value"], junk) for junk in _JUNK)]:
            spoiled = [*filled[:place], part | {"value": value}, *filled[place + 1 :]]
            _refuses(review, spoiled, _task(item))


def _refuses(form: TaskForm, result: list[JsonObject], task: FormTask) -> bool:
    """Whether reading raises ValueError. Any other error breaks the contract."""
    try:
        form.read(FormValues(result), task)
    except ValueError:
        return True
    except Exception as error:
        problem = f"the form {form.name!r} raises {error!r} on the annotation {result}"
        expect(False, task.item, f"{problem}. Raise ValueError, or `pull` would stop.")
    return False


def check_verdict(name: str, items: Sequence[Item]) -> None:
    """Votes for the draft accept it, others do not, and the settled item is well-formed."""
    rules, first = verdict_rules(name), items[0]
    for method in ("decide", "needs_all_votes"):
        expect(
            not rules.answer_only or getattr(type(rules), method) is getattr(VerdictRules, method),
            first,
            f"VERDICT overrides `{method}`, so it must set `answer_only = False`.",
        )
    for item in items:
        draft, answers = draft_stance(item), list(rules.answers(item))
        expect(draft in answers, item, f"VERDICT.answers lacks the draft's answer, {draft!r}.")
        expect(rules.count_answers(item) >= len(answers), item, "count_answers is too low.")
        agreeing = _votes(item, draft)
        verdict = decide(item, agreeing)
        expect(
            (verdict.name, verdict.answer) == ("accepted", item.answer),
            item,
            f"votes that all agree with the draft must accept it, not give {verdict!r}.",
        )
        ruling = Ruling(
            item=item.id,
            revision=1,
            annotator="dee",
            action="pick",
            answer=draft,
            time=verdict.time,
        )
        ruled = adjudicated(item, ruling, agreeing)
        expect(ruled.name == "accepted", item, "a ruling for the draft must accept it.")
        for answer in answers:
            _check_answer(item, _votes(item, answer), agreeing[0])


def _check_answer(item: Item, votes: Sequence[Vote], agreeing: Vote) -> None:
    rules, vote, verdict = verdict_rules(item.kind), votes[0], decide(item, votes)
    released = settled(item, verdict)
    expect(
        not any(form_faults(released)) and released.answer == (verdict.answer or item.answer),
        item,
        "VERDICT.settle must give a well-formed item that has the verdict's answer.",
    )
    expect(
        vote_in_words(item, vote) and verdict_in_words(item, verdict) and rules.labels(item, vote),
        item,
        "VERDICT must give each vote its labels, and words for `show`.",
    )
    reordered = item.model_copy(update={"options": item.options[::-1]})
    expect(
        rules.labels(reordered, vote) == rules.labels(item, vote),
        item,
        "VERDICT.labels depends on the order of the options, which are shuffled.",
    )
    if vote.answer != agreeing.answer:
        expect(verdict.name != "accepted", item, "votes that are all against the draft accept it.")
        expect(
            rules.labels(item, vote) != rules.labels(item, agreeing),
            item,
            "VERDICT.labels gives two answers one label, so they would count as agreement.",
        )
