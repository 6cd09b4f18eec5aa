"""Which rows the review page shows: its filters, their counts, and paging."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from firsthand.data_cards.item_records import Listed
from firsthand.review.actions import review_states
from firsthand.review.server_index import ItemBrief, ItemIndex, ballots_basis, start_of
from firsthand.review.server_records import records
from firsthand.text.search_folding import fold
from firsthand.verify import out_of_date
from firsthand.verify.workspace_status import majority_verdicts
from firsthand.workspace import Workspace
from firsthand.workspace.edits import REVIEWED, UNREVIEWED

FACETS = "scenario", "kind", "source", "recipe"
_SEARCHED = {
    *("id", "scenario", "source", "task", "set", "video", "question", "speaker", "text", "goal"),
    *("alternatives", "answers", "proposed", "key_points", "issue", "evidence", "steps"),
}
_FIRST_BATCH, _LARGEST_BATCH = 250, 8000


class RowQuery(BaseModel):
    """`after` is a row's cursor, and `q` the words to search for. `questions` also lists imported
    source questions, which are otherwise left out unless there is nothing else."""

    state: str = ""
    scenario: str = ""
    kind: str = ""
    source: str = ""
    recipe: str = ""
    verdict: str = ""
    out_of_date: bool = False
    questions: bool = False
    q: str = Field(default="", max_length=500)
    id: str = ""
    after: int = Field(default=0, ge=0)
    limit: int = Field(default=20, ge=1, le=500)


class RowPage(NamedTuple):
    rows: list[Listed]
    next: str
    more: bool


class RowListing:
    """The rows of one request. A row is an item, or a whole matched set of which any item matches.

    A cursor is a position in the store. So a row that stops matching, or one that is added, makes
    no other be skipped or shown twice.
    """

    def __init__(self, workspace: Workspace, index: ItemIndex, query: RowQuery) -> None:
        self._workspace, self._index, self._query = workspace, index, query

    def page(self) -> RowPage:
        query = self._query
        briefs = self._index.briefs(thorough=not (query.after or query.id))
        later = briefs[start_of(briefs, query.after + 1) :]
        by_row = groupby(self._matching(later), attrgetter("position"))
        found = [(position, list(same)) for position, same in islice(by_row, query.limit + 1)]
        shown = found[: query.limit]
        rows = self.rows_of([brief.id for _, same in shown for brief in same])
        return RowPage(rows, str(shown[-1][0] if shown else query.after), len(found) > len(shown))

    def rows_of(self, ids: Collection[str]) -> list[Listed]:
        """The rows that hold these items, whatever the filters."""
        members, named = self._index.with_siblings(ids), set(ids)
        found = records(self._workspace, self._index, members)
        # Items that name the same set are siblings only if they also share their words.
        rows: dict[tuple[int, object], list[Listed]] = {}
        for brief in members:
            record = found[brief.id]
            rows.setdefault((brief.position, record.get("set")), []).append(record)
        return [
            {"key": items[0]["id"], "cursor": str(position), "items": items}
            for (position, _), items in rows.items()
            if any(item["id"] in named for item in items)
        ]

    def counts(self) -> dict[str, Any]:
        """How many items and rows match, and how many items have each value of each filter.

        The states are counted under the other filters, so that they show how far the work has come.
        The page asks after every action, so whatever an action leaves alone is remembered.
        """
        briefs, query = self._index.briefs(), self._query
        basis: list[object] = [briefs, query.model_copy(update={"state": ""})]
        if query.verdict:
            basis += [ballots_basis(self._workspace), self._workspace.items.withdrawn()]
        if query.out_of_date:
            basis.append(self._outdated)
        facets, positions, sizes = self._index.remembered("tally", basis, self._tally)

        reviewed = {id_: state for id_, state in self._reviewed.items() if id_ in positions}
        states = Counter(reviewed.values()) + Counter({UNREVIEWED: len(positions) - len(reviewed)})
        if query.state == UNREVIEWED:
            done = Counter(positions[id_] for id_ in reviewed)
            rows = len(sizes) - sum(done[position] == sizes[position] for position in done)
        elif query.state:
            rows = len({positions[id_] for id_ in reviewed if reviewed[id_] == query.state})
        else:
            rows = len(sizes)
        return facets | {
            "total": states[query.state] if query.state else len(positions),
            "rows": rows,
            "state": states,
            "out_of_date": len(self._outdated),
        }

    def _tally(self) -> tuple[dict[str, Any], dict[str, int], Counter[int]]:
        """The counts of each filter's values; the positions of the items that match in any state,
        by their ids; and how many of those lie at each position."""
        briefs = self._index.briefs()
        listed = list(self._listed(briefs))
        facets = {facet: Counter(map(attrgetter(facet), listed)) for facet in FACETS}
        positions = {b.id: b.position for b in self._matching(briefs, by_state=False)}
        hidden = {"questions": len(briefs) - len(listed)}
        return {**facets, **hidden}, positions, Counter(positions.values())

    @cached_property
    def _reviewed(self) -> dict[str, str]:
        """The states of the items that are not unreviewed."""
        ids = {*self._workspace.db.notes(REVIEWED), *self._workspace.items.withdrawn()}
        states = review_states(self._workspace, ids)
        return {id_: state for id_, state in states.items() if state != UNREVIEWED}

    @cached_property
    def _outdated(self) -> set[str]:
        return {stale.item for stale in out_of_date(self._workspace)}

    def _listed(self, briefs: Sequence[ItemBrief]) -> Iterator[ItemBrief]:
        def is_material(brief: ItemBrief) -> bool:
            return brief.is_source_question and brief.recipe == "imported"

        if self._query.questions or all(map(is_material, self._index.briefs())):
            return iter(briefs)
        return (brief for brief in briefs if not is_material(brief))

    def _matching(self, briefs: Sequence[ItemBrief], by_state: bool = True) -> Iterator[ItemBrief]:
        """The filters that read the store come last, and go no further than they are asked to."""
        query = self._query
        if query.id:
            yield from (brief for brief in briefs if brief.id == query.id)
            return
        found = list(self._listed(briefs))
        for facet in FACETS:
            if wanted := getattr(query, facet):
                found = [brief for brief in found if getattr(brief, facet) == wanted]
        if query.state and by_state:
            found = [b for b in found if self._reviewed.get(b.id, UNREVIEWED) == query.state]
        if query.out_of_date:
            found = [brief for brief in found if brief.id in self._outdated]
        for batch in _batches(found):
            if words := fold(query.q).split():
                batch = self._holding(batch, words)
            if query.verdict:
                batch = self._with_verdict(batch, query.verdict)
            yield from batch

    def _holding(self, briefs: Sequence[ItemBrief], words: Sequence[str]) -> list[ItemBrief]:
        # Most items are ruled out unparsed, by the parts of the words that JSON does not escape.
        parts = re.findall(r"\w+", " ".join(words))
        sql = "SELECT rowid, body FROM items WHERE rowid IN (SELECT value FROM json_each(?))"
        found = set()
        for number, body in self._workspace.db.run(sql, json.dumps([b.number for b in briefs])):
            raw = body.lower() if body.isascii() else fold(body)
            if all(part in raw for part in parts):
                text = fold(_searched_text(body))
                if all(word in text for word in words):
                    found.add(number)
        return [brief for brief in briefs if brief.number in found]

    def _with_verdict(self, briefs: Sequence[ItemBrief], name: str) -> list[ItemBrief]:
        workspace, ids = self._workspace, [brief.id for brief in briefs]
        if name == "withdrawn":
            withdrawn = workspace.items.withdrawn(among=ids)
            return [brief for brief in briefs if brief.id in withdrawn]
        names = majority_verdicts(workspace, ids)
        if workspace.settings.annotate.method == "model":
            weighed = self._index.weighed_verdicts(workspace)
            revisions = ((brief.id, brief.revision) for brief in briefs if brief.id in names)
            names |= {key[0]: weighed[key].name for key in revisions if key in weighed}
        return [brief for brief in briefs if names.get(brief.id) == name]


def _batches(briefs: list[ItemBrief]) -> Iterator[list[ItemBrief]]:
    start, size = 0, _FIRST_BATCH
    while start < len(briefs):
        yield briefs[start : start + size]
        start, size = start + size, min(2 * size, _LARGEST_BATCH)


def _searched_text(body: str) -> str:
    """The words of a stored item, without its field names and hashes."""
    texts: list[object] = []

    def gather(fields: dict[str, Any]) -> dict[str, Any]:
        for name in fields.keys() & _SEARCHED if fields.keys() != {"id", "text"} else ["text"]:
            value = fields[name]
            texts.extend(value if isinstance(value, list) else [value])
        return fields

    item = json.loads(body, object_hook=gather)
    if not item["options"]:  # otherwise the answer is an option's id
        texts.append(item["answer"])
    return "\n".join(text for text in texts if isinstance(text, str))
