"""Topping up a set whose sibling was rejected, corrected or withdrawn: another clip for its answer.

The words stay, so the siblings that people have accepted keep their votes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from firsthand.construct.drafter import together
from firsthand.construct.matched.matcher import use_by, use_of, uses_of
from firsthand.construct.matched.moments import Moment
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.set_items import clip_of, sibling_id
from firsthand.construct.matched.siblings import Use
from firsthand.construct.matched.timelines import Timeline
from firsthand.schemas import Item, question_id, sets_of, video_of

_OTHER_RECORDINGS = 60


class TopUp(NamedTuple):
    item: Item
    moment: Moment


def main_sets(items: Iterable[Item]) -> list[list[Item]]:
    """The largest set of each name. Siblings that were reworded without the rest, or left out of a
    rewording, are no set to top up."""
    by_size = sorted(sets_of(items).values(), key=len)
    largest = {(own[0].set, own[0].scenario): own for own in by_size}
    return [own for own in largest.values() if len(own) > 1]


def lacking(members: Sequence[Item], builder: SetBuilder) -> tuple[list[Item], list[str]]:
    """The siblings that stand, and the options that none of them has as its answer. A set that has
    lost them all lacks nothing: it is gone."""
    live = [builder.live[item.id] for item in members if item.id in builder.live]
    had = {own for item in live for own in (item.answer, item.lure)}
    return live, [option.id for option in members[0].options if live and option.id not in had]


class TopUps:
    """Finds new siblings for the sets that firsthand made from a timeline, if they are `wanted`.

    `short` counts the siblings for which the recordings have no other moment.
    """

    def __init__(self, builder: SetBuilder, wanted: Callable[[Item], bool]) -> None:
        self._builder, self._wanted = builder, wanted
        self._choice = builder.drafter.choice
        self._timelines = {timeline.key: timeline for timeline in builder.timelines.all}
        self._search()

    def _search(self) -> None:
        builder, self.short = self._builder, 0
        self._searched_in_vain: set[tuple[str, str]] = set()
        self._moments: dict[tuple[str, str, float], dict[Use, list[Moment]]] = {}
        own = [i for i in builder.stored.values() if i.task in builder.types and i.origin.recipe]
        self._families: defaultdict[str, list[Item]] = defaultdict(list)
        for item in own:
            self._family(item).append(item)
        self._used = builder.untouched.uses | {use for item in own if (use := use_by(item))}
        # Voters found fault with these, or the watcher did.
        fallen = (
            i for i in own if i.id not in builder.live or builder.live[i.id].answer != i.answer
        )
        self._unfit = builder.unfit | {use for item in fallen if (use := use_by(item))}
        self._found = [
            top_up
            for members in main_sets(item for item in own if self._wanted(item))
            if self._choice.has_any(members, builder.drafter.workspace)
            for top_up in self._for(members)
        ]

    async def checked(self) -> list[Item]:
        """The new siblings that pass their checks. Where a workspace's own type has no spare
        moment among those with answers, the rest of that recording is asked about first."""
        used = self._used | self._unfit
        asked = await together(
            self._builder.answer_throughout(task, self._timelines[video], used)
            for task, video in sorted(self._searched_in_vain)
            if self._is_chosen(self._timelines[video])
        )
        if any(asked):
            self._search()
        items = await together(self._builder.checked(*top_up) for top_up in self._found)
        self.short += items.count(None)
        return [item for item in items if item]

    def _is_chosen(self, timeline: Timeline) -> bool:
        return self._choice.has_video(timeline.name, timeline.recording)

    def _family(self, item: Item) -> list[Item]:
        """Its source set, with the sets that were built from that."""
        return self._families[str(item.set).partition(".")[0]]

    def _for(self, members: Sequence[Item]) -> Iterator[TopUp]:
        # An adjudicator rewrites the dialogue of one sibling alone.
        ((said, _),) = Counter(item.dialogue for item in members).most_common(1)
        live, missing = lacking([item for item in members if item.dialogue == said], self._builder)
        if not missing:
            return
        known = {option.id: self._moment_of(members[0], option.id) for option in members[0].options}
        for option in missing:
            lost, others = known[option], [own for id_, own in known.items() if id_ != option]
            spare = self._spare(lost, members, others) if lost and all(others) else None
            item = spare and _sibling(live[0], option, spare)
            if not (spare and item) or item.id in self._builder.stored:
                self.short += 1
                if lost and all(others):
                    self._searched_in_vain.add((lost.task, lost.timeline.key))
                continue
            self._used.update(uses_of(spare))
            yield TopUp(item, spare)

    def _moment_of(self, member: Item, option: str) -> Moment | None:
        """The moment that an option was made from, by any item whose answer it is or was."""
        family = self._family(member)
        store = self._builder.drafter.workspace.items
        firsts = (store.revision(item.id, 1) for item in family if item.revision > 1)
        by_id = {item.id: item for item in family}
        for item in (*family, *firsts):
            now = by_id[item.id]  # it may have been linked to its footage since
            timeline = self._timelines.get(video_of(now).casefold())
            if item.answer == option and item.answer_span and timeline and item.clip.end:
                use = use_of(timeline.key, item.task, item.answer_span)
                found = self._moments_in(timeline, str(item.task), item.clip.end - item.clip.start)
                if moments := found.get(use):
                    return next((m for m in moments if m.question == item.question), moments[-1])
        return None

    def _moments_in(self, timeline: Timeline, task: str, length: float) -> dict[Use, list[Moment]]:
        if (key := (timeline.key, task, length)) not in self._moments:
            self._moments[key] = defaultdict(list)
            for moment in filter(None, self._builder.types[task].find(timeline, length)):
                self._moments[key][uses_of(moment)[0]].append(moment)
        return self._moments[key]

    def _spare(
        self, lost: Moment, members: Sequence[Item], others: Sequence[Moment | None]
    ) -> Moment | None:
        """From the set's own recordings if they have one, and unused if there is such a one.

        A moment that another set asks about would show its answer to anyone who compared their
        options, so none is taken where answers are withheld.
        """
        builder, home = self._builder, lost.timeline
        own = dict.fromkeys(video_of(item).casefold() for item in members)
        near = (
            timeline
            for timeline in builder.timelines.nearest(home)
            if timeline.key not in own
            and self._is_chosen(timeline)
            and (timeline.sources, bool(timeline.recording)) == (home.sources, bool(home.recording))
            and builder.pools.costs_nothing(home.key, timeline.key)
        )
        shown = {use_by(item) for item in self._family(members[0]) if item.set == members[0].set}
        again = not builder.drafter.settings.release.withhold
        for timelines in (
            filter(self._is_chosen, filter(None, map(self._timelines.get, own))),
            islice(near, _OTHER_RECORDINGS),
        ):
            fitting = [
                moment
                for timeline in timelines
                for use, moments in self._moments_in(
                    timeline, lost.task, lost.end - lost.start
                ).items()
                if use not in self._unfit and use not in shown and (again or use not in self._used)
                for moment in moments
                if self._choice.has_span(moment.start, moment.end)
                and (moment.question, moment.answers[0].gist)
                == (lost.question, lost.answers[0].gist)
                and all(other and moment.rules_out(other.answers[0]) for other in others)
                and moment.goes_on_to(filter(None, others))
            ]
            if fitting:
                return min(fitting, key=lambda moment: uses_of(moment)[0] in self._used)
        return None


def _sibling(like: Item, answer: str, moment: Moment) -> Item:
    clip = clip_of(moment)
    _, dot, scenario = str(like.set).partition(".")
    return like.model_copy(
        update={
            "id": sibling_id(str(like.set), clip) + dot + scenario,
            "clip": clip,
            "question_id": question_id(clip, like.question),
            "answer": answer,
            "answer_span": moment.answers[0].action.span,
            "origin": like.origin.model_copy(update={"parent": None}),
        }
    )
