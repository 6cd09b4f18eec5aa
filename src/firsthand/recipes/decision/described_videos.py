"""A video with what is known to happen in it, and the decision items that it can give."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import JsonValue

from firsthand.schemas import Clip, Item, Oracle, Origin, Turn, digest, scenarios
from firsthand.schemas.item import DECISION_QUESTION

Style = Literal["rule", "claim", "trouble", "elsewhere", "activity"]
"""What a dialogue does: lay down a rule, claim that all is well, tell of trouble, chat about
something else, or chat about the activity. Only trouble says by itself that help is due."""
_SCENARIO: dict[Style, str] = {
    "rule": scenarios.MULTIMODAL,
    "claim": scenarios.CONTRADICTORY,
    "trouble": scenarios.TEXT_GROUNDED,
    "elsewhere": scenarios.OFF_TOPIC,
    "activity": scenarios.ON_TOPIC,
}
NO_HELP = Oracle(need="none")
WINDOW = "window"
"""The extra column in which an item whose clip was shortened names its case."""


@dataclass(frozen=True)
class DescribedVideo:
    """`seen` is the oracle for the video alone. `activity` says what the wearer is doing, with no
    hint of a problem, and `claim` is their word that all is well, true or not. `things` are what
    they handle, in order; the last is in their hands from `moment`, if that is known.

    `subject` names the seed, or the span of footage that had none. Cases of one `place` look alike:
    it is a seed's scene, or else the recording. A `whole` case is all of its recording.
    """

    subject: str
    clip: Clip
    source: str
    seen: Oracle
    activity: str
    claim: str
    things: tuple[str, ...]
    moment: float | None
    origin: Origin
    extra: dict[str, JsonValue] = field(default_factory=dict)
    place: str = ""
    whole: bool = True
    scripted: bool = False

    @property
    def about(self) -> list[str]:
        """The sources of its text. A script was written before its video, so it has none."""
        return [] if self.scripted else [self.source]

    @property
    def question_id(self) -> str:
        """All items of a seed share it, across its attempts, and so share a split."""
        return "q-" + digest(DECISION_QUESTION, self.subject, length=12)

    @property
    def seconds(self) -> float:
        return (self.clip.end or 0.0) - self.clip.start


class ItemSpec(NamedTuple):
    """An item that is yet to be written."""

    video: DescribedVideo
    style: Style
    speak: bool

    @property
    def id(self) -> str:
        """It says nothing of the scenario, which would say the answer."""
        video = self.video
        shown = video.subject, video.clip.recording, video.clip.start, video.clip.end
        return f"d-{digest(*shown, length=8)}-{digest(*shown, self.style, self.speak, length=6)}"

    def item(self, dialogue: tuple[Turn, ...], oracle: Oracle, origin: Origin) -> Item:
        return Item(
            id=self.id,
            kind="decision",
            clip=self.video.clip,
            question=DECISION_QUESTION,
            question_id=self.video.question_id,
            options=(),
            answer=oracle.answer,
            oracle=oracle,
            scenario=_SCENARIO[self.style] if self.speak else scenarios.NO_ASSISTANCE,
            dialogue=dialogue,
            source=self.video.source,
            extra={**self.video.extra, "talk": self.style},
            origin=origin,
        )


def specs_for(video: DescribedVideo, *, small: bool) -> list[ItemSpec]:
    """A video that shows a problem gives the three scenarios that rest on video. An ordinary one
    gives the two that need speech, and a quiet item in each style that has a speaking one.

    Small models find no problems, so a small writer also has the wearer mistake what they hold.
    """
    mirrored: tuple[Style, ...] = ("claim", "elsewhere", "activity")
    if video.seen.need != "none":
        return [ItemSpec(video, style, True) for style in mirrored]
    speaking: list[Style] = ["rule", "claim", "trouble"] if small else ["rule", "trouble"]
    quiet: list[Style] = ["rule", *mirrored]
    return [ItemSpec(video, s, True) for s in speaking] + [ItemSpec(video, s, False) for s in quiet]
