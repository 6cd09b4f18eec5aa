"""Stored annotators, their assignments, and their votes and rulings."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import TypeVar

from firsthand.schemas import VOTES_PER_ITEM, Annotator, Assignment, FirsthandError, Ruling, Vote
from firsthand.schemas.compact import compact
from firsthand.schemas.vote import Act
from firsthand.workspace.database import Database

A = TypeVar("A", bound=Act)
RevisionKey = tuple[str, int]
"""An item's id and a revision's number."""
_DUTY_AND_ANNOTATION = attrgetter("item", "revision", "annotator", "purpose", "annotation")


def duty(of: Act | Assignment) -> tuple[str, int, str, str]:
    """The task that a vote, ruling or assignment is for: item, revision, annotator and purpose."""
    return of.item, of.revision, of.annotator, of.purpose


def current_acts(acts: Iterable[A]) -> list[A]:
    """Each person's answer to each task: the first that they have not retracted, as last edited."""
    latest = {_DUTY_AND_ANNOTATION(act): act for act in acts}
    kept: dict[tuple[str, int, str, str], A] = {}
    for key, act in latest.items():
        if not act.retracted:
            kept.setdefault(key[:-1], act)
    return list(kept.values())


def _precedence(act: Act) -> tuple[bool, str]:
    """Where there are more answers than are needed, the earliest count, and people's first."""
    return act.cast_by != "person", act.cast_at


class BallotStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _bodies(self, table: str, **where: str | None) -> Iterator[str]:
        given = {column: value for column, value in where.items() if value is not None}
        sql = f"SELECT body FROM {table} WHERE 1{''.join(f' AND {c} = ?' for c in given)}"
        return (body for (body,) in self._db.run(f"{sql} ORDER BY rowid", *given.values()))

    def annotators(self) -> dict[str, Annotator]:
        people = map(Annotator.model_validate_json, self._bodies("annotators"))
        return {person.name: person for person in people}

    def find_annotator(self, name: str) -> Annotator:
        """By name or address, in any letter case."""
        people = self.annotators()
        for person in people.values():
            if name.strip().casefold() in (person.name.casefold(), person.email):
                return person
        raise FirsthandError(f"No annotator {name!r}. They are: {', '.join(people) or 'none yet'}.")

    def put_annotator(self, annotator: Annotator) -> None:
        sql = "INSERT INTO annotators VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2"
        self._db.run(sql, annotator.name, annotator.model_dump_json())

    def assignments(
        self, item: str | None = None, annotator: str | None = None
    ) -> list[Assignment]:
        bodies = self._bodies("assignments", item=item, annotator=annotator)
        return list(map(Assignment.model_validate_json, bodies))

    def assignment(self, key: str) -> Assignment | None:
        row = self._db.run("SELECT body FROM assignments WHERE key = ?", key).fetchone()
        return Assignment.model_validate_json(row[0]) if row else None

    def open_assignments(self) -> list[Assignment]:
        """Those that are neither answered nor closed."""
        rows = self._db.run("SELECT body FROM open_assignments ORDER BY number")
        return [Assignment.model_validate_json(body) for (body,) in rows]

    def expected_answers(self) -> dict[str, str]:
        """The known answers of checks and practice items, by the assignment's key."""
        sql = "SELECT key, json_extract(body, '$.expected') AS known FROM assignments"
        return dict(self._db.run(f"{sql} WHERE known != ''"))

    def assigned_items(self) -> set[str]:
        return {item for (item,) in self._db.run("SELECT DISTINCT item FROM assignments")}

    def assign(self, assignments: Iterable[Assignment]) -> None:
        """Store new assignments, and changes to known ones."""
        sql = (
            "INSERT INTO assignments VALUES (?, ?, ?, ?, ?5, ?6, ?7, ?8) "
            "ON CONFLICT DO UPDATE SET body = ?5, purpose = ?6, round = ?7, closed = ?8"
        )
        with self._db.transaction():
            for a in assignments:
                body = a.model_dump_json(exclude_defaults=True)
                self._db.run(sql, a.key, *duty(a)[:3], body, a.purpose, a.round, a.closed)

    def append(self, act: Vote | Ruling) -> None:
        body = act.model_dump_json(exclude_defaults=True)
        with self._db.transaction():
            if isinstance(act, Ruling):
                self._db.run("INSERT INTO rulings VALUES (?, ?)", act.item, body)
            else:
                self._db.run("INSERT INTO votes VALUES (?, ?, ?, ?)", *duty(act)[:3], body)
            if act.retracted or not self._fulfil(act):
                where = "(item, revision, annotator, purpose) = (?, ?, ?, ?)"
                self._db.run(f"DELETE FROM fulfilled WHERE {where}", *duty(act))
                acts: list[Act] = [*self.history(act.item), *self.ruling_history(act.item)]
                for standing in current_acts(a for a in acts if duty(a) == duty(act)):
                    self._fulfil(standing)

    def _fulfil(self, act: Act) -> bool:
        """Note in brief that the act answers its task. False if the task has an answer already."""
        stance = act.answer if isinstance(act, Vote) and act.fits else None
        sql = "INSERT OR IGNORE INTO fulfilled VALUES (?, ?, ?, ?, ?, ?, ?)"
        return bool(self._db.run(sql, *duty(act), act.annotation, stance, act.seconds).rowcount)

    def history(self, item: str | None = None, annotator: str | None = None) -> list[Vote]:
        """Votes as they were stored, with edits and repeats: all, an item's or an annotator's."""
        bodies = self._bodies("votes", item=item, annotator=annotator)
        return [compact(Vote.model_validate_json(body)) for body in bodies]

    def ruling_history(self, item: str | None = None) -> list[Ruling]:
        return list(map(Ruling.model_validate_json, self._bodies("rulings", item=item)))

    def _excluded(self) -> set[str]:
        return {name for name, person in self.annotators().items() if person.state == "excluded"}

    def votes(self, item: str | None = None) -> defaultdict[RevisionKey, list[Vote]]:
        """The votes that count, by revision, in the order in which they were asked for.

        They are the first three. A late one is kept, and counts if one of those is set aside.
        """
        return self.counted(self.history(item))

    def counted(self, history: Iterable[Vote]) -> defaultdict[RevisionKey, list[Vote]]:
        """`votes`, from a history that is already read."""
        excluded, counted = self._excluded(), defaultdict(list)
        for vote in current_acts(history):
            if vote.purpose == "vote" and vote.annotator not in excluded:
                counted[vote.item, vote.revision].append(vote)
        for votes in counted.values():
            if len(votes) > VOTES_PER_ITEM:
                votes[:] = sorted(votes, key=_precedence)[:VOTES_PER_ITEM]
            votes.sort(key=attrgetter("round", "annotator"))
        return counted

    def history_of(self, items: Iterable[str]) -> list[Vote]:
        sql = "SELECT body FROM votes WHERE item IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        rows = self._db.run(sql, json.dumps(list(items)))
        return [compact(Vote.model_validate_json(body)) for (body,) in rows]

    def baseline(self) -> list[Vote]:
        """The blind answers of the human baseline, but for those of excluded people."""
        excluded = self._excluded()
        rows = self._db.run("SELECT DISTINCT item FROM fulfilled WHERE purpose = 'baseline'")
        given = current_acts(self.history_of(item for (item,) in rows))
        return [v for v in given if v.purpose == "baseline" and v.annotator not in excluded]

    def rulings(self, item: str | None = None) -> dict[RevisionKey, Ruling]:
        """The ruling that counts on each revision that has one."""
        return self._standing(self.ruling_history(item))

    def rulings_on(self, items: Iterable[str]) -> dict[RevisionKey, Ruling]:
        """`rulings`, for these items only."""
        sql = "SELECT body FROM rulings WHERE item IN (SELECT value FROM json_each(?))"
        rows = self._db.run(f"{sql} ORDER BY rowid", json.dumps(list(items)))
        return self._standing(Ruling.model_validate_json(body) for (body,) in rows)

    def _standing(self, history: Iterable[Ruling]) -> dict[RevisionKey, Ruling]:
        excluded = self._excluded()
        made = sorted(current_acts(history), key=_precedence)
        return {(r.item, r.revision): r for r in made[::-1] if r.annotator not in excluded}

    def vouched(self) -> dict[RevisionKey, str]:
        """The answers that the builder vouches for."""
        notes = self._db.notes("vouched")
        split = {item: value.split(" ", 1) for item, value in notes.items()}
        return {(item, int(revision)): answer for item, (revision, answer) in split.items()}

    def set_vouched(self, revision: RevisionKey, answer: str | None) -> None:
        self._db.note("vouched", revision[0], answer and f"{revision[1]} {answer}")
