"""Counts of items, votes and tasks, made in SQL so that no record has to be parsed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from firsthand.schemas import RIGHT, VOTES_PER_ITEM
from firsthand.workspace.database import Database

_LISTED = "(SELECT value FROM json_each(?))"
_SET = "json_extract(body, '$.set')"
_PUSHED = "is_source_question AND id IN (SELECT item FROM assignments)"
_BEGUN = f"""
    SELECT item FROM assignments
    UNION ALL SELECT id FROM items WHERE EXISTS (SELECT 1 FROM items WHERE {_PUSHED})
        AND is_source_question AND id NOT IN (SELECT item FROM assignments)
        AND {_SET} IN (SELECT {_SET} FROM items WHERE {_PUSHED})"""
_IN_PLAY = f"i.id NOT IN {_LISTED} AND (NOT i.is_source_question OR i.id IN ({_BEGUN}))"


class Tally(NamedTuple):
    """`backing` counts the votes that say that the item fits and agree with its draft answer."""

    item: str
    kind: str
    group: str
    votes: int
    backing: int


def tallies(
    db: Database,
    withdrawn: Iterable[str],
    excluded: Iterable[str],
    reviewed: Iterable[str],
    among: Iterable[str] | None = None,
) -> list[Tally]:
    """For each item that gets a verdict, the votes that stand on its present revision. Where
    there are more than three, only three of them count.

    In the kinds that are `reviewed`, a vote agrees by saying `RIGHT`, not by giving the answer.
    With `among`, only the items that have these ids are counted.
    """
    chosen = [] if among is None else [json.dumps(list(among))]
    sql = f"""
        SELECT i.id, i.kind, i.counted_as, count(f.item),
            count(nullif(f.stance = CASE WHEN i.kind IN {_LISTED} THEN ? ELSE i.answer END, 0))
        FROM items AS i INDEXED BY items_in_brief LEFT JOIN fulfilled AS f
            ON f.item = i.id AND f.revision = i.revision
            AND +f.purpose = 'vote' AND f.annotator NOT IN {_LISTED}
        WHERE {_IN_PLAY} {f"AND i.id IN {_LISTED}" if chosen else ""} GROUP BY i.id"""
    kinds, people, items = (json.dumps(list(names)) for names in (reviewed, excluded, withdrawn))
    rows = db.run(sql, kinds, RIGHT, people, items, *chosen)
    return list(map(Tally._make, rows))


def counted_votes(found: Iterable[Tally]) -> int:
    return sum(min(tally.votes, VOTES_PER_ITEM) for tally in found)


def present_votes(db: Database, item_ids: Iterable[str]) -> Counter[str]:
    """How many votes count on the present revision of each of these items."""
    sql = f"""
        SELECT i.id, min(count(*), ?) FROM items AS i CROSS JOIN fulfilled AS f
            ON f.item = i.id AND f.revision = i.revision AND f.purpose = 'vote'
        WHERE i.id IN {_LISTED} AND f.annotator NOT IN (
            SELECT name FROM annotators WHERE json_extract(body, '$.state') = 'excluded')
        GROUP BY i.id"""
    return Counter(dict(db.run(sql, VOTES_PER_ITEM, json.dumps(list(item_ids)))))


def begun(db: Database) -> set[str]:
    """The items that have been pushed, and the source questions that are their siblings."""
    return {item for (item,) in db.run(f"SELECT DISTINCT item FROM ({_BEGUN})")}


def open_tasks(db: Database, withdrawn: Iterable[str]) -> list[tuple[str, str, str]]:
    """The item, annotator and purpose of each open assignment on a present revision."""
    sql = f"""
        SELECT a.item, a.annotator, a.purpose
        FROM open_assignments AS a CROSS JOIN items AS i ON i.id = a.item
        WHERE i.revision = a.revision AND i.id NOT IN {_LISTED}"""
    return db.run(sql, json.dumps(list(withdrawn))).fetchall()


def seconds_taken(db: Database) -> dict[str, list[float | None]]:
    """For each annotator, the time of each task that they have done, if it is known."""
    found = defaultdict(list)
    for annotator, seconds in db.run("SELECT annotator, seconds FROM fulfilled"):
        found[annotator].append(seconds)
    return dict(found)


def skips(db: Database) -> Counter[str]:
    sql = "SELECT annotator FROM assignments WHERE closed = 'skipped'"
    return Counter(annotator for (annotator,) in db.run(sql))


def was_assigned(db: Database, annotator: str) -> bool:
    return bool(db.value("SELECT 1 FROM assignments WHERE annotator = ?", annotator))


def rounds(db: Database) -> int:
    return db.value("SELECT max(round) FROM assignments") or 0
