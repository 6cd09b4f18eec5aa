"""Counts of items, votes and tasks, made in SQL so that no record has to be parsed."""

import json
from collections import Counter
from collections.abc import Iterable, Sized
from statistics import median
from typing import Literal, NamedTuple

from firsthand.schemas import RIGHT, VOTES_PER_ITEM
from firsthand.workspace.database import Database

_LISTED = "(SELECT value FROM json_each(?))"
_SET = "json_extract(body, '$.set')"
# The plus keeps SQLite from going through every assignment to find the few source questions.
_PUSHED = "is_source_question AND +id IN (SELECT item FROM assignments)"
_SIBLINGS_OF_PUSHED = f"""
    SELECT id FROM items WHERE EXISTS (SELECT 1 FROM items WHERE {_PUSHED})
        AND is_source_question AND id NOT IN (SELECT item FROM assignments)
        AND {_SET} IN (SELECT {_SET} FROM items INDEXED BY items_in_brief WHERE {_PUSHED})"""
_IN_PLAY = f"""i.id NOT IN {_LISTED} AND (NOT i.is_source_question
    OR i.id IN (SELECT item FROM assignments) OR i.id IN ({_SIBLINGS_OF_PUSHED}))"""


class Tally(NamedTuple):
    """The `items` of one kind and group whose votes say the same. In `stances`, a vote is True if
    it backs the draft answer, None if it says that the item does not fit, and else its answer."""

    kind: str
    group: str
    stances: list[str | bool | None]
    items: list[str]


class Pace(NamedTuple):
    """The tasks that are `done`, and the median `seconds` of those whose time is known."""

    done: int
    seconds: float | None


def tallies(
    db: Database,
    withdrawn: Iterable[str],
    excluded: Iterable[str],
    reviewed: Iterable[str],
    among: Iterable[str] | None = None,
    *,
    half: Literal[0, 1] | None = None,
) -> list[Tally]:
    """The items that get a verdict, by the votes that stand on their present revisions. Where
    there are more than three, only three of them count.

    In the kinds that are `reviewed`, a vote agrees by saying `RIGHT`, not by giving the answer.
    With `among`, only the items that have these ids are counted. With `half`, every second one is.
    """
    chosen = [] if among is None else [json.dumps(list(among))]
    kinds, people = list(reviewed), list(excluded)
    stance = f"""CASE f.stance
        WHEN CASE WHEN i.kind IN {_places(kinds)} THEN ? ELSE i.answer END THEN 'true'
        ELSE json_quote(f.stance) END"""
    # The limit keeps SQLite from merging the two queries, and so from reading each vote twice.
    sql = f"""
        SELECT printf('[%s,%s,[%s],%s]', json_quote(kind), json_quote(counted_as), stances,
            json_group_array(id)) AS tally
        FROM (
            SELECT i.id, i.kind, i.counted_as, (
                SELECT group_concat({stance}) FROM fulfilled AS f
                WHERE f.item = i.id AND f.revision = i.revision
                    AND +f.purpose = 'vote' AND f.annotator NOT IN {_places(people)}) AS stances
            FROM items AS i INDEXED BY items_in_brief
            WHERE {"" if half is None else f"i.rowid % 2 = {half:d} AND"} {_IN_PLAY}
                {f"AND i.id IN {_LISTED}" if chosen else ""} LIMIT -1)
        GROUP BY stances, counted_as, kind"""
    # One document, as thousands of small ones are slow to fetch and to parse.
    values = *kinds, RIGHT, *people, json.dumps(list(withdrawn)), *chosen
    listed = db.value(f"SELECT group_concat(tally) FROM ({sql})", *values)
    return list(map(Tally._make, json.loads(f"[{listed or ''}]")))


def _places(values: Sized) -> str:
    """For a list that is short, and often empty. SQLite then leaves the test out."""
    return f"({', '.join('?' * len(values))})"


def counted_votes(found: Iterable[Tally]) -> int:
    return sum(min(len(tally.stances), VOTES_PER_ITEM) * len(tally.items) for tally in found)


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
    sql = f"SELECT DISTINCT item FROM assignments UNION ALL {_SIBLINGS_OF_PUSHED}"
    return {item for (item,) in db.run(sql)}


def unsent_questions(db: Database, withdrawn: Iterable[str]) -> dict[str, bool]:
    """Whether each item of `construct questions` that is not yet `begun` has its footage.

    There are none beside other items, as a push then sends source questions only if it is asked to.
    """
    if db.value("SELECT 1 FROM items WHERE NOT is_source_question LIMIT 1"):
        return {}
    sql = """
        SELECT id, json_extract(body, '$.origin.recipe'), json_extract(body, '$.clip.recording')
        FROM items WHERE id NOT IN (SELECT item FROM assignments)"""
    rows = db.run(sql).fetchall()
    if any(recipe not in (None, "questions") for _, recipe, _ in rows):
        return {}
    left_out = begun(db).union(withdrawn)
    return {id_: bool(footage) for id_, recipe, footage in rows if recipe and id_ not in left_out}


def questions_out_of_play(db: Database, withdrawn: Iterable[str]) -> int:
    """How many source questions are neither withdrawn nor `begun`."""
    sql = f"""
        SELECT count(*) FROM items INDEXED BY items_in_brief
        WHERE is_source_question AND id NOT IN {_LISTED}
            AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)
            AND id NOT IN ({_SIBLINGS_OF_PUSHED})"""
    return int(db.value(sql, json.dumps(list(withdrawn))))


def never_sent(db: Database, item_ids: Iterable[str]) -> set[str]:
    """Those of the items whose present revision no one has been assigned."""
    sql = f"""
        SELECT id FROM items AS i INDEXED BY items_in_brief WHERE id IN {_LISTED} AND NOT EXISTS (
            SELECT 1 FROM assignments WHERE item = i.id AND revision = i.revision)"""
    return {item for (item,) in db.run(sql, json.dumps(list(item_ids)))}


def open_tasks(db: Database, withdrawn: Iterable[str]) -> list[tuple[str, str, str]]:
    """The item, annotator and purpose of each open assignment on a present revision."""
    # One pass along both tables finds the few that are open, sooner than a look-up for each task.
    duty = "item, revision, annotator, purpose"
    sql = f"""
        SELECT item, annotator, purpose FROM (
            SELECT {duty} FROM assignments WHERE closed IS NULL
            EXCEPT SELECT {duty} FROM fulfilled ORDER BY {duty} LIMIT -1)
        CROSS JOIN assignments AS a USING ({duty})
        CROSS JOIN items AS i ON i.id = a.item AND i.revision = a.revision
        WHERE closed IS NULL AND i.id NOT IN {_LISTED}"""
    return db.run(sql, json.dumps(list(withdrawn))).fetchall()


def pace(db: Database, annotator: str | None = None) -> Pace:
    """One person's, or the whole team's."""
    whose, named = ("1", []) if annotator is None else ("annotator = ?", [annotator])
    counting = f"SELECT count(*), count(seconds) FROM fulfilled WHERE {whose}"
    done, timed = db.run(counting, *named).fetchone()
    sql = f"SELECT seconds FROM fulfilled WHERE {whose} AND seconds IS NOT NULL ORDER BY seconds"
    middle = db.run(f"{sql} LIMIT ? OFFSET ?", *named, 2 - timed % 2, (timed - 1) // 2)
    times = [seconds for (seconds,) in middle]
    return Pace(done, median(times) if times else None)


def footage(db: Database) -> tuple[int, float]:
    """The number of recordings, and their seconds in all."""
    sql = "SELECT json_extract(body, '$.info.duration') FROM recordings ORDER BY rowid"
    seconds = [duration for (duration,) in db.run(sql)]
    return len(seconds), sum(seconds)


def skips(db: Database) -> Counter[str]:
    sql = "SELECT annotator FROM assignments WHERE closed = 'skipped'"
    return Counter(annotator for (annotator,) in db.run(sql))


def was_assigned(db: Database, annotator: str) -> bool:
    return bool(db.value("SELECT 1 FROM assignments WHERE annotator = ?", annotator))


def rounds(db: Database) -> int:
    return db.value("SELECT max(round) FROM assignments") or 0
