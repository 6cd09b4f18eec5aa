"""Matched decision items: one dialogue over a clip that needs help and over one that does not.

Talk of trouble calls for help over any clip, so there are no matched text-grounded items.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.split_pools import SplitPools
from firsthand.recipes.decision.cases import NO_HELP, WINDOW, Case, Slot, Style
from firsthand.recipes.decision.points import Point, forbidden, mistaken, point_of
from firsthand.recipes.decision.talk import write_item
from firsthand.schemas import SPEAK, Fault, Item, digest, sets_of
from firsthand.schemas.text import mentions, stems

_SHORTEST = 2.0  # seconds, for two lines of talk
_AFTER_THE_MOMENT = 1.0
_NEIGHBOURS = 16


class Pair(NamedTuple):
    """The slot that speaks, and an ordinary case, as long as it, that shares its dialogue."""

    slot: Slot
    quiet: Case

    def point(self, *, small: bool) -> Point | Step[Any, Point]:
        """A small model needs no step: the two clips give it the things to talk about."""
        case = self.slot.case
        if small and case.seen.need == "none":
            return (
                forbidden(case)
                if self.slot.style == "rule"
                else mistaken(case, self.quiet.things[-1])
            )
        return point_of(self.slot, small=small)

    async def write(self, drafter: Drafter) -> list[Item]:
        spoken = await write_item(drafter, self.slot, self.point(small=drafter.writer.small))
        if not spoken:
            return []
        said = " ".join(turn.text for turn in spoken.dialogue)
        if self.slot.style == "rule" and any(mentions(said, thing) for thing in self.quiet.things):
            fault = Fault("applies-to-both", "the rule names a thing in the clip that keeps it")
            drafter.drop(digest(spoken.content(), fault), "decision_talk", spoken.id, fault, said)
            return []
        clips = sorted(str(case.clip) for case in (self.slot.case, self.quiet))
        name = "s" + digest(
            clips, self.slot.style, [turn.text for turn in spoken.dialogue], length=12
        )
        speaking = _in_set(spoken, name)
        return sorted([speaking, sibling(speaking, self.quiet)], key=lambda item: item.id)


def sibling(like: Item, case: Case) -> Item:
    """The same dialogue over this case's clip, with the answer that the clip gives."""
    style: Any = like.extra["talk"]
    slot = Slot(case, style, case.seen.need != "none")
    item = slot.item(like.dialogue, case.seen, case.origin.then(like.origin))
    return _in_set(item.model_copy(update={"question": like.question}), str(like.set))


def _in_set(item: Item, name: str) -> Item:
    shown = item.clip.recording, item.clip.start, item.clip.end
    return item.model_copy(
        update={"set": name, "id": f"d-{digest(*shown, length=8)}-{digest(name, *shown, length=6)}"}
    )


class Pairs:
    """`cases` are all that were offered. `waiting` counts the slots with no partner yet."""

    def __init__(self, drafter: Drafter, stored: Sequence[Item], live: Sequence[Item]) -> None:
        self._small, self._pools = drafter.writer.small, SplitPools(drafter.workspace)
        self._stored, self._live = stored, {item.id for item in live}
        self._written = {_slot_key(item) for item in stored if item.answer == SPEAK}
        self._have = Counter(str(i.extra.get("talk")) for i in live if i.answer == SPEAK)
        self._uses = Counter((item.question_id, item.clip.recording) for item in stored)
        self._queues: defaultdict[Style, deque[Slot]] = defaultdict(deque)
        self._ordinary: defaultdict[str, list[Case]] = defaultdict(list)
        self.cases: dict[tuple[str, str | None], Case] = {}

    @property
    def waiting(self) -> int:
        return sum(map(len, self._queues.values()))

    def offer(self, cases: Iterable[Case]) -> None:
        for case in (case for case in cases if _key(case) not in self.cases):
            self.cases[_key(case)] = case
            styles: Sequence[Style] = ("claim", "elsewhere", "activity")
            if case.seen.need == "none":
                styles = ("rule", "claim") if self._small else ("rule",)
                for place in {case.place, ""}:
                    self._ordinary[place].append(case)
            for style in styles:
                self._queues[style].append(Slot(case, style, True))

    def take(self, room: float, *, last: bool = False) -> list[Pair]:
        """The emptiest style first. Unless this is the `last` chance, footage with no script waits
        for a partner from its own recording."""
        taken, unpaired = list[Pair](), list[Slot]()
        while 2 * len(taken) < room and (styles := [s for s in self._queues if self._queues[s]]):
            slot = self._queues[min(styles, key=self._have.__getitem__)].popleft()
            if (*_key(slot.case), slot.style) in self._written:
                continue
            if pair := self._pair(slot, last):
                taken.append(pair)
                self._have[slot.style] += 1
                self._uses.update([_key(slot.case), _key(pair.quiet)])
            else:
                unpaired.append(slot)
        for slot in unpaired:
            self._queues[slot.style].append(slot)
        return taken

    def _pair(
        self, slot: Slot, last: bool, length: float | None = None, without: Sequence[Item] = ()
    ) -> Pair | None:
        case, shown = slot.case, {(item.question_id, item.clip.recording) for item in without}
        scripted = "seed" in case.extra
        near = self._ordinary[case.place]
        far = self._ordinary[""][-_NEIGHBOURS:] if last or scripted or case.whole else []
        for others in (near, far):
            for other in sorted(others, key=lambda other: self._uses[_key(other)]):
                recordings = str(case.clip.recording), str(other.clip.recording)
                # Long recordings are not tied together, as that would leave no way to split them.
                loose = scripted or (case.whole and other.whole)
                may = self._pools.may_join if loose else self._pools.costs_nothing
                # What is said about a thing in one clip must not hold for the other.
                clear = case.seen.need != "none" or _things(case).isdisjoint(_things(other))
                seconds = length or min(case.seconds, other.seconds)
                if clear and may(*recordings) and _key(other) not in {_key(case), *shown}:
                    ours, theirs = _trimmed(case, seconds), _trimmed(other, seconds)
                    if ours and theirs:
                        return Pair(slot._replace(case=ours), theirs)
        return None

    def broken(self) -> list[list[Item]]:
        """The sets that stand with only one of the two answers."""
        sets = sets_of(self._stored).values()
        return [own for own in sets if len({i.answer for i in own if i.id in self._live}) == 1]

    def top_up(self, members: Sequence[Item]) -> Item | None:
        """Another clip for a broken set, among the cases at hand."""
        like = next(item for item in members if item.id in self._live)
        length, style = (like.clip.end or 0) - like.clip.start, like.extra["talk"]
        if like.answer == SPEAK:
            case = self.cases.get((like.question_id, like.clip.recording))
            pair = case and self._pair(Slot(case, "rule", True), True, length, members)
            # That the wearer holds a certain thing was true of the lost clip alone.
            found = (
                pair.quiet
                if pair and not (style == "claim" and pair.slot.case.seen == NO_HELP)
                else None
            )
        else:
            found = self._speaking(members, length)
        if not found:
            return None
        self._uses[_key(found)] += 1
        item = sibling(like, found)
        self._written.update([_slot_key(item)] if item.answer == SPEAK else [])
        return item

    def _speaking(self, members: Sequence[Item], length: float) -> Case | None:
        """Talk of something else suits any problem, and other talk only a new take of its seed."""
        shown = {(item.question_id, item.clip.recording) for item in members}
        seeds = {item.question_id for item in members if item.answer == SPEAK}
        fitting = (
            _trimmed(case, length)
            for key, case in sorted(self.cases.items(), key=lambda pair: pair[0][0] not in seeds)
            if case.seen.need != "none" and key not in shown
            if key[0] in seeds or members[0].extra["talk"] == "elsewhere"
            if self._pools.may_join(case.clip.recording, members[0].clip.recording)
        )
        return next(filter(None, fitting), None)


def _key(case: Case) -> tuple[str, str | None]:
    return case.question_id, case.clip.recording


def _slot_key(item: Item) -> tuple[str, str | None, object]:
    return item.question_id, item.clip.recording, item.extra.get("talk")


def _things(case: Case) -> set[str]:
    return stems(" ".join(case.things))


def _trimmed(case: Case, seconds: float) -> Case | None:
    """The case with its end cut off, unless what matters in it would go too."""
    if abs(case.seconds - seconds) < 0.01:
        return case
    matters = case.seconds * 0.9 if case.moment is None else case.moment + _AFTER_THE_MOMENT
    if not max(matters, _SHORTEST) <= seconds <= case.seconds:
        return None
    clip = case.clip.model_copy(update={"end": round(case.clip.start + seconds, 3)})
    return replace(case, clip=clip, extra={**case.extra, WINDOW: case.subject})
