"""Matched decision items: one dialogue over a clip that needs help and over one that does not.

Talk of trouble calls for help over any clip, so there are no matched text-grounded items.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.split_pools import SplitPools
from firsthand.recipes.decision.checks import applies_to_both
from firsthand.recipes.decision.described_videos import (
    NO_HELP,
    WINDOW,
    DescribedVideo,
    ItemSpec,
    Style,
    is_ours,
)
from firsthand.recipes.decision.steps.dialogues import write_item
from firsthand.recipes.decision.steps.key_lines import KeyLine, forbidden, key_line_of, mistaken
from firsthand.schemas import SPEAK, Item, digest, sets_of
from firsthand.text.words import stems
from firsthand.verify import current_items

_SHORTEST = 2.0  # seconds, for two lines of talk
_AFTER_THE_MOMENT = 1.0
_NEIGHBOURS = 16
_OTHER_PARTNERS = 2


class VideoPair(NamedTuple):
    """An item that calls for help, and an equally long ordinary video to share its dialogue."""

    spec: ItemSpec
    quiet: DescribedVideo

    def key_line(self, drafter: Drafter) -> KeyLine | Step[Any, KeyLine]:
        """A writer that cannot plan is not asked: the two clips give the things to talk about."""
        video = self.spec.video
        if drafter.writer.can.plan or video.seen.need != "none":
            return key_line_of(self.spec, drafter)
        if self.spec.style == "rule":
            return forbidden(video)
        return mistaken(video, self.quiet.things[-1])


def sibling(like: Item, video: DescribedVideo) -> Item:
    """The same dialogue over this video's clip, with the answer that the clip gives."""
    style: Any = like.extra["talk"]
    spec = ItemSpec(video, style, video.seen.need != "none")
    item = spec.item(like.dialogue, video.seen, video.origin.then(like.origin))
    return _in_set(item.model_copy(update={"question": like.question}), str(like.set))


def _in_set(item: Item, name: str) -> Item:
    shown = item.clip.recording, item.clip.start, item.clip.end
    return item.model_copy(
        update={"set": name, "id": f"d-{digest(*shown, length=8)}-{digest(name, *shown, length=6)}"}
    )


class PairFinder:
    """Pairs the videos that it is offered, and writes each pair's set.

    Args:
        drafter: Writes the dialogues.
        discarded: The ids of stored items that do not count.

    Attributes:
        videos: All that were offered.
        lost: How many items of sets review has rejected, beside the discarded.
        any_paired: Whether this run or an earlier one has found a pair.
    """

    def __init__(self, drafter: Drafter, discarded: Set[str]) -> None:
        workspace, self._drafter = drafter.workspace, drafter
        self._pools = SplitPools(workspace)
        self._stored = stored = [item for item in workspace.items.all("decision") if is_ours(item)]
        current = {item.id for item in current_items(workspace)} if stored else set()
        self._live = current - discarded
        live = [item for item in stored if item.id in self._live]
        in_sets = {item.id for item in stored if item.set}
        self.lost, self.any_paired = len(in_sets - current - discarded), bool(in_sets)
        self._written = {_spec_key(item) for item in stored if item.answer == SPEAK}
        self._have = Counter(str(i.extra.get("talk")) for i in live if i.answer == SPEAK)
        self._uses = Counter((item.question_id, item.clip.recording) for item in stored)
        self._queues: defaultdict[Style, deque[ItemSpec]] = defaultdict(deque)
        self._ordinary: defaultdict[str, list[DescribedVideo]] = defaultdict(list)
        self.videos: dict[tuple[str, str | None], DescribedVideo] = {}

    @property
    def waiting(self) -> int:
        """How many items that call for help have no partner yet."""
        return sum(map(len, self._queues.values()))

    def offer(self, videos: Iterable[DescribedVideo | None]) -> None:
        """Queue the items that these videos can give, and keep the ordinary ones as partners."""
        for video in (video for video in videos if video and _key(video) not in self.videos):
            self.videos[_key(video)] = video
            styles: Sequence[Style] = ("claim", "elsewhere", "activity")
            if video.seen.need == "none":
                styles = ("rule",) if self._drafter.writer.can.plan else ("rule", "claim")
                for place in {video.place, ""}:
                    self._ordinary[place].append(video)
            for style in styles:
                self._queues[style].append(ItemSpec(video, style, True))

    def take(self, room: float, *, last: bool = False) -> list[VideoPair]:
        """Pairs for `room` items, from the style with the fewest first.

        Unless this is the `last` chance, footage with no script waits for a partner from its own
        recording.
        """
        taken, unpaired = list[VideoPair](), list[ItemSpec]()
        while 2 * len(taken) < room and (styles := [s for s in self._queues if self._queues[s]]):
            spec = self._queues[min(styles, key=self._have.__getitem__)].popleft()
            if (*_key(spec.video), spec.style) in self._written:
                continue
            if pair := next(self._pairs(spec, last), None):
                taken.append(pair)
                self.any_paired = True
                self._have[spec.style] += 1
                self._uses.update([_key(spec.video), _key(pair.quiet)])
            else:
                unpaired.append(spec)
        for spec in unpaired:
            self._queues[spec.style].append(spec)
        return taken

    async def write(self, pair: VideoPair) -> list[Item]:
        """The pair's two items, or none if its dialogue is dropped.

        If no rule sets two logged clips apart, the clip gets up to two other partners: earlier ones
        if it can, in which the fewest of its things are handled.
        """
        key_line, video = pair.key_line(self._drafter), pair.spec.video
        items = await self._set_for(pair, key_line)
        if items or not (video.log and isinstance(key_line, Step)):
            return items
        if not self._drafter.is_paid_for(key_line):  # no reply came, so the next run asks again
            return []

        def likeness(other: VideoPair) -> tuple[bool, int]:
            return self._rank(video, other.quiet)[0] > 0, len(_things(video) & _things(other.quiet))

        pairs = self._pairs(pair.spec._replace(video=self.videos[_key(video)]), False)
        others = islice((p for p in pairs if _key(p.quiet) != _key(pair.quiet)), _NEIGHBOURS)
        for other in sorted(others, key=likeness)[:_OTHER_PARTNERS]:
            if items := await self._set_for(other, other.key_line(self._drafter)):
                break
        return items

    async def _set_for(self, pair: VideoPair, key_line: KeyLine | Step[Any, KeyLine]) -> list[Item]:
        drafter, spec = self._drafter, pair.spec
        if not (spoken := await write_item(drafter, spec, key_line)):
            return []
        lines = [turn.text for turn in spoken.dialogue]
        said = " ".join(lines)
        if not drafter.judges and (fault := applies_to_both(spec, said, pair.quiet)):
            drafter.drop(digest(spoken.content(), fault), "decision_talk", spoken.id, fault, said)
            return []
        clips = sorted(str(video.clip) for video in (spec.video, pair.quiet))
        speaking = _in_set(spoken, "s" + digest(clips, spec.style, lines, length=12))
        return sorted([speaking, sibling(speaking, pair.quiet)], key=lambda item: item.id)

    def _pairs(
        self, spec: ItemSpec, last: bool, length: float | None = None, without: Sequence[Item] = ()
    ) -> Iterator[VideoPair]:
        """The video with each partner that it could have, the best first."""
        video, shown = spec.video, {(item.question_id, item.clip.recording) for item in without}
        scripted = "seed" in video.extra
        near = self._ordinary[video.place]
        far = self._ordinary[""][-_NEIGHBOURS:] if last or scripted or video.whole else []
        for others in (near, far):
            for other in sorted(others, key=lambda other: self._rank(video, other)):
                recordings = str(video.clip.recording), str(other.clip.recording)
                # Long recordings are not tied together, as that would leave no way to split them.
                loose = scripted or (video.whole and other.whole)
                may = self._pools.may_join if loose else self._pools.costs_nothing
                # What is said about a thing in one clip must not hold for the other.
                # A new rule can be written from both logs, and is then checked on both clips.
                checked = self._drafter.judges and video.log and other.log and not without
                apart = _things(video).isdisjoint(_things(other))
                clear = video.seen.need != "none" or checked or apart
                seconds = length or min(video.seconds, other.seconds)
                if clear and may(*recordings) and _key(other) not in {_key(video), *shown}:
                    ours, theirs = _trimmed(video, seconds), _trimmed(other, seconds)
                    if ours and theirs:
                        # An act that has barely begun is no ground for a rule, but can break one.
                        begun = tuple(act for act in other.log if act.time <= seconds)
                        theirs = replace(theirs, log=begun)
                        yield VideoPair(spec._replace(video=ours, partner=theirs), theirs)

    def _rank(self, video: DescribedVideo, other: DescribedVideo) -> tuple[float, float]:
        """The least used partner first, then one that shows, untouched, what `video` handles.

        A logged clip takes the one before it, as a later one may show the outcome of its act.
        Each clip of a recording then serves once for each answer.
        """
        if video.log and other.place == video.place:
            return other.clip.start > video.clip.start, -other.clip.start
        return self._uses[_key(other)], _things(video).isdisjoint(stems(" ".join(other.in_view)))

    def broken(self) -> list[list[Item]]:
        """The chosen footage's sets in which only one of the two answers is left."""
        choice, workspace = self._drafter.choice, self._drafter.workspace
        sets = (own for own in sets_of(self._stored).values() if choice.has_any(own, workspace))
        return [own for own in sets if len({i.answer for i in own if i.id in self._live}) == 1]

    def top_up(self, members: Sequence[Item]) -> Item | None:
        """Another clip for a broken set, among the videos at hand."""
        like = next(item for item in members if item.id in self._live)
        length, style = (like.clip.end or 0) - like.clip.start, like.extra["talk"]
        if like.answer == SPEAK:
            video = self.videos.get((like.question_id, like.clip.recording))
            pair = video and next(
                self._pairs(ItemSpec(video, "rule", True), True, length, members), None
            )
            # That the wearer holds a certain thing was true of the lost clip alone.
            found = (
                pair.quiet
                if pair and not (style == "claim" and pair.spec.video.seen == NO_HELP)
                else None
            )
        else:
            found = self._speaking(members, length)
        if not found:
            return None
        self._uses[_key(found)] += 1
        item = sibling(like, found)
        self._written.update([_spec_key(item)] if item.answer == SPEAK else [])
        return item

    def _speaking(self, members: Sequence[Item], length: float) -> DescribedVideo | None:
        """A video that needs help, for a set that has lost its own.

        Off-topic talk suits any problem. Other talk suits only a new take of the same seed.
        """
        shown = {(item.question_id, item.clip.recording) for item in members}
        seeds = {item.question_id for item in members if item.answer == SPEAK}
        fitting = (
            _trimmed(video, length)
            for key, video in sorted(self.videos.items(), key=lambda pair: pair[0][0] not in seeds)
            if video.seen.need != "none" and key not in shown
            if key[0] in seeds or members[0].extra["talk"] == "elsewhere"
            if self._pools.may_join(video.clip.recording, members[0].clip.recording)
        )
        return next(filter(None, fitting), None)


def _key(video: DescribedVideo) -> tuple[str, str | None]:
    return video.question_id, video.clip.recording


def _spec_key(item: Item) -> tuple[str, str | None, object]:
    return item.question_id, item.clip.recording, item.extra.get("talk")


def _things(video: DescribedVideo) -> set[str]:
    return stems(" ".join(video.things))


def _trimmed(video: DescribedVideo, seconds: float) -> DescribedVideo | None:
    """The video with its end cut off, unless what matters in it would go too."""
    if abs(video.seconds - seconds) < 0.01:
        return video
    matters = video.seconds * 0.9 if video.moment is None else video.moment + _AFTER_THE_MOMENT
    if not max(matters, _SHORTEST) <= seconds <= video.seconds:
        return None
    clip = video.clip.model_copy(update={"end": round(video.clip.start + seconds, 3)})
    return replace(
        video,
        clip=clip,
        extra={**video.extra, WINDOW: video.subject},
        log=tuple(act for act in video.log if act.time + _AFTER_THE_MOMENT <= seconds),
        footage=video.footage and replace(video.footage, end=video.clip.start + seconds),
    )
