"""What the card and Croissant both say of a release's items, worked out once from the items."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from firsthand.data_cards.kind_card import LimitTopic, card_of, noun_of
from firsthand.schemas import Edit, Item, scenarios
from firsthand.schemas.footage import DEFAULT_VOICE
from firsthand.schemas.kind_rules import in_kind_order

CASTERS = {"person": "by people", "model": "by models", "simulation": "simulated"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def by_caster(cast_by: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {CASTERS[who]}" for who, count in sorted(cast_by.items()))


@dataclass(frozen=True)
class Contents:
    """`human` are the lines of `human_answers.jsonl`."""

    items: Sequence[Item]
    human: Sequence[Mapping[str, object]] = ()

    def of(self, kind: str) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    @cached_property
    def kinds(self) -> list[str]:
        return in_kind_order(item.kind for item in self.items)

    @cached_property
    def summary(self) -> str:
        return listed([counted(len(self.of(kind)), noun_of(kind)) for kind in self.kinds])

    @cached_property
    def recordings(self) -> set[str]:
        return {id_ for item in self.items for clip in item.clips for id_ in clip.recordings}

    @cached_property
    def heard(self) -> Counter[bool]:
        """The items drafted about sound, by whether the model that drafted them could hear."""
        about_sound = (item for item in self.items if item.origin.recipe == "sound")
        return Counter(item.extra.get("heard") is True for item in about_sound)

    @cached_property
    def templated(self) -> int:
        return sum(
            i.origin.recipe == "sound" and i.extra.get("template") is True for i in self.items
        )

    @cached_property
    def generated(self) -> dict[str, int]:
        """For each video model, the number of recordings that it made."""
        made = {
            (str(model), item.clip.recording)
            for item in self.items
            if (model := item.extra.get("generated_by"))
        }
        return dict(sorted(Counter(model for model, _ in made).items()))

    @cached_property
    def edits(self) -> list[Edit]:
        return [clip.edit for item in self.items for clip in item.clips if clip.edit]

    @cached_property
    def voices(self) -> dict[str, int]:
        """For each synthetic voice, the number of clips in which it speaks."""
        spoken = (e.voice or DEFAULT_VOICE for e in self.edits if e.prompt and e.mode == "speech")
        return dict(sorted(Counter(spoken).items()))

    @cached_property
    def changes(self) -> dict[str, int]:
        """The ways in which clips were edited, each with its number of clips."""
        found: Counter[str] = Counter()
        for edit in self.edits:
            inset = edit.mode == "picture" and edit.inset is not None
            found.update(
                {
                    "an opening card": bool(edit.card),
                    "stretches cut out": bool(edit.cuts),
                    "a spoken prompt": bool(edit.prompt) and edit.mode == "speech",
                    "a subtitle": bool(edit.prompt) and edit.mode == "subtitle",
                    "a prompt written in a corner": bool(edit.prompt)
                    and edit.mode == "picture"
                    and not inset,
                    "a second video in a corner": inset,
                }
            )
        return {way: int(count) for way, count in found.items() if count}

    @cached_property
    def baseline(self) -> str | None:
        """The size of the human baseline, and who or what gave it."""
        if not self.human:
            return None
        items, people = ({line[key] for line in self.human} for key in ("id", "annotator"))
        cast_by = Counter(str(line["cast_by"]) for line in self.human)
        said = (
            f"{counted(len(self.human), 'blind answer')} to {counted(len(items), 'item')}, "
            f"from {counted(len(people), 'annotator')}: {by_caster(cast_by)}."
        )
        if "person" not in cast_by:
            return f"{said} No person gave any, so their score is not that of people."
        return said

    @cached_property
    def dialogue_notice(self) -> str | None:
        talking = [item for item in self.items if item.dialogue]
        if not talking:
            return None
        if any(item.lure or item.scenario == scenarios.CONTRADICTORY for item in talking):
            return "The dialogues are constructed, and some are false on purpose."
        if any(item.scenario not in scenarios.DECISION_SCENARIOS for item in talking):
            return "The dialogues are constructed, and may be false on purpose."
        return "The dialogues are constructed."

    def limits(self) -> Iterator[str]:
        """Those that follow from the kinds of item, and from how these were made."""
        yield from self._limits_of_kinds("scoring")
        if deaf := self.heard[False]:
            yield (
                f"No model heard the sound behind {counted(deaf, 'drafted question')}. Such drafts "
                "rest on the picture, measurements of the signal and a transcript."
            )
        yield from self._limits_of_kinds("answers")
        if self.generated:
            yield "Generated footage may look unreal, and have flaws that reviewers missed."
        yield from self._limits_of_kinds("footage")
        if self.voices:
            yield "Spoken prompts are synthetic, and clearer and more alike than people's speech."

    def _limits_of_kinds(self, topic: LimitTopic) -> list[str]:
        said = (limit for kind in self.kinds for limit in card_of(kind).limits.get(topic, ()))
        return list(dict.fromkeys(said))
