"""The five relations between a dialogue and a video, and the intents that dialogues end in."""

import re
from collections.abc import Collection

from firsthand.text.words import plain

MULTIMODAL = "multimodal_grounded"
CONTRADICTORY = "contradictory"
ON_TOPIC = "video_grounded_on_topic"
OFF_TOPIC = "video_grounded_off_topic"
TEXT_GROUNDED = "text_grounded"
NO_ASSISTANCE = "no_assistance"
NO_GROUP, QUESTIONS = "none", "questions"
"""The group of items that have no scenario, as files name it and as people are shown it."""

SCENARIOS = {
    MULTIMODAL: "Multimodal: the dialogue adds a need or a rule without giving the answer, "
    "and it takes the video as well to answer.",
    CONTRADICTORY: "Contradictory: the dialogue claims a wrong option, "
    "and the video shows the right one.",
    ON_TOPIC: "On-topic: the dialogue is about this activity but is no help. "
    "The video alone gives the answer.",
    OFF_TOPIC: "Off-topic: the dialogue has nothing to do with the video. "
    "The video alone gives the answer.",
    TEXT_GROUNDED: "Text-grounded: the dialogue alone gives the answer. The video is unrelated.",
}
"""Each scenario, as annotators are told it."""

DECISION_SCENARIOS = {
    MULTIMODAL: "Multimodal: it takes both what is said and what is seen to know that help is due.",
    CONTRADICTORY: "Contradictory: the user says that all is well, and the video shows otherwise.",
    ON_TOPIC: "On-topic: the talk is about this activity, but only the video shows the problem.",
    OFF_TOPIC: "Off-topic: the talk is about something else, and the video shows the problem.",
    TEXT_GROUNDED: "Text-grounded: the problem is in what is said. The video does not show it.",
    NO_ASSISTANCE: "No assistance: nothing that is seen or said calls for help.",
}
"""The same relations when the question is whether to speak up, and the case for staying quiet."""

INTENTS = {
    "Advise": "suggest what the listener should do",
    "Agree": "say that they think the same",
    "Apologise": "say sorry",
    "Arrange": "plan who does what, or when",
    "Ask for help": "ask the listener for a hand",
    "Care": "show concern for how the listener is",
    "Comfort": "soothe a listener who is upset",
    "Complain": "grumble about something that annoys them",
    "Criticize": "point out what the listener did badly",
    "Flaunt": "show off",
    "Greet": "say hello",
    "Inform": "pass on a fact",
    "Introduce": "present a person or a thing",
    "Joke": "make the listener laugh",
    "Leave": "say goodbye and go",
    "Oppose": "object to an idea",
    "Praise": "say that the listener did well",
    "Prevent": "stop the listener from doing something",
    "Taunt": "mock the listener",
    "Thank": "show gratitude",
}
"""MIntRec's twenty labels, each with what a speaker who has that intent wants to do."""

_SHORT = {"multimodal": MULTIMODAL, "ontopic": ON_TOPIC, "offtopic": OFF_TOPIC}
_SPELLINGS = _SHORT | {name.replace("_", ""): name for name in DECISION_SCENARIOS}


def scenario_name(spelling: str) -> str:
    """Our name for a scenario however it is spelled. A user's own scenario keeps its name.

    Args:
        spelling: The name as a file gives it, such as "Off-topic".
    """
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", plain(spelling)), spelling)


def group_label(group: str) -> str:
    """What a table calls a group."""
    return QUESTIONS if group == NO_GROUP else group


def in_order(groups: Collection[str]) -> list[str]:
    """Our scenarios in their usual order, then other names, with numbers in their own order."""
    others = sorted(set(groups) - set(SCENARIOS), key=lambda n: n.zfill(9) if n.isdigit() else n)
    return [name for name in SCENARIOS if name in groups] + others
