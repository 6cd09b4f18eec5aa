"""Links from the report's figures to the items that they count."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.parquet as pq

from firsthand.audit.audit_run import grouped
from firsthand.data_cards.bar_charts import Bar
from firsthand.data_cards.report_figures import ReportFigures
from firsthand.data_cards.report_tables import spoken
from firsthand.verify.verdicts import stance
from firsthand.workspace import Workspace

IN_USE = "in-use"


def address(**filters: str) -> str:
    """The fragment that opens the list of items with these filters, as `browser.js` reads them."""
    return f"#items?{urlencode(filters, errors='replace')}"


class ItemLink(NamedTuple):
    """`href` opens exactly this many `items`."""

    items: int
    href: str


class ItemLists:
    """Named lists of the page's items, for what a filter cannot tell from an item's own record.

    Attributes:
        listed: The ids of the items in the page. Any other id is left out of a list.
        titles: Each list's title, by its name.
        places: By item id, the places in `titles` of the lists that hold it.
    """

    def __init__(self, listed: Collection[str]) -> None:
        self.listed = listed
        self.titles: dict[str, str] = {}
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        self._sizes: Counter[str] = Counter()

    def add(self, name: str, title: str, ids: Iterable[str | None]) -> ItemLink:
        """`name` stands in the link, so it should be the same in the next report."""
        if members := {id_ for id_ in ids if id_ and id_ in self.listed}:
            for id_ in members:
                self.places[id_].append(len(self.titles))
            self.titles[name], self._sizes[name] = f"{title} ({len(members):,})", len(members)
        return self.link(name)

    def link(self, name: str) -> ItemLink:
        return ItemLink(self._sizes[name], address(list=name))


def linked_stages(workspace: Workspace, figures: ReportFigures, lists: ItemLists) -> list[Bar]:
    """The funnel. Drafts that were dropped are no items, so they have no link."""
    judged, pushed = figures.judged, workspace.ballots.assigned_items()
    in_use = {entry.item.id for entry in judged}
    asked: dict[str, str] = {
        e.item.id: e.verdict.name for e in judged if e.votes or e.item.id in pushed
    }
    kept = {id_ for id_, verdict in asked.items() if verdict in ("accepted", "corrected")}
    unasked = set(lists.listed) - in_use - {item.id for item in figures.withdrawn}
    lists.add(IN_USE, "In use", in_use)
    questions = lists.add("questions", "Source questions not voted on", unasked)
    notes: dict[str, str] = {
        "withdrawn": address(verdict="withdrawn"),
        "not yet pushed": lists.add("unpushed", "Not yet pushed", in_use - asked.keys()).href,
        f"source question{'' if questions.items == 1 else 's'} not voted on": questions.href,
        **{verdict: address(list="asked", verdict=verdict) for verdict in set(asked.values())},
    }
    totals = {
        "Stored": ItemLink(len(lists.listed), address()),
        "In annotation": lists.add("asked", "In annotation", asked),
        "Verified": lists.add("verified", "Verified", kept),
        "Released": lists.add("released", "In the latest release", _released(workspace, figures)),
    }
    return [_linked(bar, totals.get(bar.label), notes) for bar in figures.stages]


def _released(workspace: Workspace, figures: ReportFigures) -> list[str]:
    if not figures.latest:
        return []
    tables = (workspace.releases / figures.latest.version).glob("*.parquet")
    try:
        return [id_ for t in tables for id_ in pq.read_table(t, columns=["id"])["id"].to_pylist()]
    except (OSError, pa.ArrowException):
        return []  # `check` says what is wrong with it


def _linked(bar: Bar, total: ItemLink | None, parts: Mapping[str, str]) -> Bar:
    """The total gets its link only if that opens as many items as it says."""
    href = total.href if total and total.items and total.items == bar.total else ""
    return bar._replace(href=href, links=parts)


def linked_outcomes(figures: ReportFigures) -> list[Bar]:
    return [
        bar._replace(
            href=address(scenario=name, list=IN_USE),
            links={verdict: address(scenario=name, verdict=verdict) for verdict in bar.parts},
        )
        for name, bar in zip(figures.verified.scenarios, figures.outcomes, strict=True)
    ]


class AuditLinks(NamedTuple):
    """`groups`, `giveaways` and `easiest` are by the group's name."""

    groups: dict[str, ItemLink]
    giveaways: dict[str, list[ItemLink]]
    easiest: dict[str, ItemLink]
    faults: list[Bar]


def audit_links(figures: ReportFigures, lists: ItemLists) -> AuditLinks:
    links, members = AuditLinks({}, {}, {}, []), grouped(figures.audit_input.items)
    for name, group in figures.audit.groups.items():
        ids = (item.id for item in members.get(name, ()))
        whole = links.groups[name] = lists.add(f"audit:{name}", f"Audited as {spoken(name)}", ids)
        links.giveaways[name] = [
            lists.add(f"give-away:{name}:{found.feature}", f"Give-away: {found.feature}", found.ids)
            if found.ids
            else whole
            for found in group.giveaways
        ]
        title = f"Easiest to guess in {spoken(name)}"
        links.easiest[name] = lists.add(f"easiest:{name}", title, group.worst)

    by_code = defaultdict(list)
    for fault in figures.audit.faults[len(figures.audit_input.refused) :]:
        by_code[fault.code].append(fault.item)
    for code, count in Counter(fault.code for fault in figures.audit.faults).most_common():
        link = lists.add(f"fault:{code}", f"Fault: {code}", by_code[code])
        # An item may have a fault twice, and a malformed row is no item.
        noun = "item" if link.items == 1 else "items"
        note = f"in {link.items:,} {noun}" if 0 < link.items != count else ""
        links.faults.append(_linked(Bar(code, {"faults": count}, note), link, {noun: link.href}))
    return links


class VoterLinks(NamedTuple):
    """The items on which a person's vote counts, and those on which more people said otherwise."""

    voted: ItemLink
    outvoted: ItemLink


def voter_links(
    figures: ReportFigures, names: Iterable[str], lists: ItemLists
) -> dict[str, VoterLinks]:
    voted, outvoted = defaultdict(list), defaultdict(list)
    for item, votes, _ in figures.judged:
        stances = Counter(map(stance, votes))
        for vote in votes:
            voted[vote.annotator].append(item.id)
            if stances[stance(vote)] < max(stances.values()):
                outvoted[vote.annotator].append(item.id)
    return {
        name: VoterLinks(
            lists.add(f"voted:{name}", f"Voted on by {name}", voted[name]),
            lists.add(f"outvoted:{name}", f"{name} was outvoted", outvoted[name]),
        )
        for name in names
    }


def tag_links(figures: ReportFigures, lists: ItemLists) -> dict[str, ItemLink]:
    """The items in which voters saw each fault of a video."""
    tagged = defaultdict(list)
    for item, votes, _ in figures.judged:
        for tag in (tag for vote in votes for tag in vote.tags):
            tagged[tag].append(item.id)
    return {t: lists.add(f"tag:{t}", f"Tagged {spoken(t)}", ids) for t, ids in tagged.items()}
