"""What the items of the sound and assist recipes test."""

from typing import NamedTuple

SOUND_TASKS = {
    "characteristics": "what a sound is like: how loud, how high, how it changes",
    "counting": "how many times a sound occurs or a word is said",
    "temporal_attribute": "when a sound starts, how long it lasts, or what comes first",
    "spatial_location": "where a sound comes from",
    "source_identification": "what or who makes a sound",
    "inferential_causality": "why a sound happens, or what it leads to",
    "cross_modal_reasoning": "what a sound tells about the picture, or the picture about a sound",
}
"""EgoSound's seven tasks, each with what its questions ask."""


class Subtask(NamedTuple):
    task: str
    tier: str
    asks: str


REAL_CASE = "real_case"
_ASSIST = {
    ("social_perception", "basic"): {
        "identity_identification": "who someone is, from what was shown or said of them",
        "addressee_identification": "whom a speaker is talking to",
        "complex_emotion_understanding": "what someone feels, beyond what their words say",
    },
    ("temporal_perception", "basic"): {
        "dynamic_counting": "how many times something has happened so far",
        "event_retrieval": "a detail of something that happened earlier",
        "appearance_order": "the order in which things appeared",
    },
    ("referential_perception", "basic"): {
        "linguistic_reference": "about a thing that the user picks out by describing it",
        "action_reference": "about a thing that the user picks out by pointing at or handling it",
    },
    ("non_audio_prompt_following", "basic"): {
        "ocr_based": "a request that is written in the picture and not spoken",
        "gesture_based": "a request that is made with a gesture agreed beforehand",
    },
    ("context_aware_response", "advanced"): {
        "context_aware_response": "advice that fits what the user has said and done so far",
    },
    ("proactive_response", "advanced"): {
        "single_event_triggered": "to be told when one event happens, and nothing until then",
        "multi_events_triggered": "to be told each time that an event happens, and nothing between",
    },
    ("process_tracking", "advanced"): {
        "step": "which step of a procedure comes next",
        "checklist": "which things on a list are done and which are left",
        "multitask": "where each of several interleaved jobs stands",
    },
    (REAL_CASE, REAL_CASE): {REAL_CASE: "whatever comes up in one long activity"},
}
ASSIST_SUBTASKS = {
    name: Subtask(task, tier, asks)
    for (task, tier), subtasks in _ASSIST.items()
    for name, asks in subtasks.items()
}
"""OmniAssistBench's sixteen sub-tasks, and its long real cases, which are scored apart."""

VIDEO_FAULTS = {
    "object_drift": "an object changes shape, colour or number, or vanishes",
    "signal_problem": "the sign of trouble is missing, unclear or out of time",
    "viewpoint_break": "the view leaves the wearer's eyes",
    "layout_flip": "the place is mirrored or rearranged midway",
    "seed_mismatch": "it shows another scene or event than was planned",
    "wrong_no_assistance": "it should need no help, yet something in it does",
}
"""What reviewers may find wrong with the video of a decision item."""
