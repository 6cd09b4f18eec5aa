"""The contracts of a kind's rules, columns and card."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from firsthand import plugins
from firsthand.data_cards.kind_card import WITHHELD, card_of, without_answer
from firsthand.release.withheld_answers import reveals, withheld_row
from firsthand.schemas import LETTERS, FirsthandError, Item, Verdict, Vote, form_faults, options_of
from firsthand.schemas.kind_rules import rules_of
from firsthand.sources import read_items, write_items
from firsthand.sources.kind_columns import columns_of
from firsthand.sources.release_tables import from_row, read_rows, table_name, to_row, write_rows
from firsthand.verify import settled

_TYPED = "words that name a person"


def expect(holds: object, item: Item, problem: str) -> None:
    if not holds:
        raise AssertionError(f"Kind {item.kind!r}, item {item.id!r}: {problem}")


def check_rules(name: str, items: Sequence[Item]) -> None:
    """The items pass the kind's rules, and what is said of them holds in any order of options."""
    rules = rules_of(name)
    for item in items:
        faults = "; ".join(map(str, form_faults(item)))
        expect(not faults, item, f"RULES refuses it: {faults}.")
        expect(
            item.options == options_of(option.text for option in item.options),
            item,
            "make its options with `options_of`. A release shows their ids, and any but a hash of "
            "the text may give a withheld answer away.",
        )
        unanswered = item.model_copy(update={"answer": ""})
        expect(any(form_faults(unanswered)), item, "RULES.faults lets an empty answer pass.")
        reordered = item.model_copy(update={"options": item.options[::-1]})
        expect(
            not any(form_faults(reordered)) and rules.group(reordered) == rules.group(item),
            item,
            "RULES depends on the order of the options, which are shuffled. Go by their ids.",
        )
        expect(rules.group(item), item, "RULES.group must give a name.")
        expect(
            set(rules.evidence_needed(item)) <= {"video", "dialogue"},
            item,
            'RULES.evidence_needed may only name "video" and "dialogue".',
        )
        position = rules.answer_position(item)
        expect(
            position is None or item.answer in [o.id for o in item.options[position:][:1]],
            item,
            "RULES.answer_position must be None, or the place of the option that is the answer.",
        )
        expect(list(rules.describe(item)), item, "RULES.describe gives `show` nothing to print.")


def check_columns(name: str, items: Sequence[Item]) -> None:
    """The items come back whole from files and tables, and nothing private gets into a release."""
    columns = columns_of(name)
    with TemporaryDirectory() as folder:
        for item in items:
            with _failing_as(item, "COLUMNS.write and COLUMNS.read"):
                _check_item_file(item, Path(folder, "items.jsonl"))
            with _failing_as(item, "COLUMNS.edit"):
                options = dict(zip(LETTERS, item.options, strict=False))
                unedited = Item.model_validate(dict(item) | columns.edit(item, {}, options))
            expect(unedited == item, item, "COLUMNS.edit changes it when no flag is given.")
            with _failing_as(item, "COLUMNS.table_columns, to_row, from_row and stand_in"):
                _check_table(item, Path(folder, table_name(name, "test")))
            expect(
                not columns.changed_answer(item, item),
                item,
                "COLUMNS.changed_answer finds a change between it and itself.",
            )
            about = {"item": item.id, "revision": 1, "annotator": _TYPED, "fits": True}
            vote = Vote(**about, answer=item.answer, typed=_TYPED, comment=_TYPED)
            expect(
                _TYPED not in json.dumps(columns.released_vote(vote)),
                item,
                "COLUMNS.released_vote must leave out the annotator, and all that they typed.",
            )


@contextmanager
def _failing_as(item: Item, members: str) -> Iterator[None]:
    try:
        yield
    except (FirsthandError, ValueError, TypeError, KeyError) as error:
        problem = f"{members} fail with {type(error).__name__}: {error}"
        raise AssertionError(f"Kind {item.kind!r}, item {item.id!r}: {problem}") from error


def _check_item_file(item: Item, path: Path) -> None:
    write_items(path, [item])
    file = read_items(path)
    if file.malformed:
        raise ValueError(file.malformed[0].detail)
    same = file.items[0].content() == item.content()
    expect(same, item, "COLUMNS.read does not give back what COLUMNS.write wrote.")


def _check_table(draft: Item, path: Path) -> None:
    verdict = Verdict(name="accepted", answer=draft.answer)
    item = settled(draft, verdict)
    row = to_row(item, verdict, item.answer, {})
    write_rows(path, [row, withheld_row(row, secret="", sources=item.source)])
    given, withheld = read_rows(path)
    expect(
        from_row(given).content() == item.content(),
        item,
        "it does not come back whole from a release. Name what is lost in COLUMNS.table_columns.",
    )
    own = [withheld[column] for column in columns_of(item.kind).table_columns]
    expect(
        not reveals(withheld) and item.answer not in own and given["answer"] not in own,
        item,
        "its answer stays in a withheld row. See COLUMNS.public_columns and COLUMNS.withhold.",
    )
    faults = "; ".join(map(str, form_faults(from_row(withheld, withheld=True))))
    expect(not faults, item, f"COLUMNS.stand_in leaves a withheld item malformed: {faults}.")


def check_card(name: str, items: Sequence[Item]) -> None:
    """The card's tables count every item, and the report's records can be sent to the page."""
    plugins.kind_part(name, "card")  # `card_of` would only warn of a broken one
    card, hidden = card_of(name), list(map(without_answer, items))
    with _failing_as(items[0], f"Where answers are {WITHHELD!r}, CARD's methods"):
        card.introduction(hidden, blanked=True)
        for paragraph in (card.after_tables, card.withheld_note, card.drafting_limit):
            paragraph(hidden)
        tables = [*card.breakdowns(hidden).items()]
    for heading, (meanings, rows) in [*card.breakdowns(items).items(), *tables]:
        expect(
            len(rows) == len(items) and set(rows) <= {*meanings, WITHHELD},
            items[0],
            f"CARD.breakdowns must put each item in one of the rows of {heading!r}.",
        )
    for item in items:
        with _failing_as(item, "CARD.item_record and CARD.answer_record"):
            json.dumps([card.item_record(item, item.answer), card.answer_record(item, item.answer)])
