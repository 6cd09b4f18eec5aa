"""The command that takes a workspace a stage further, as `status` and the report both give it."""

import shlex
from collections import Counter

from firsthand.schemas import DEFAULT_KIND
from firsthand.verify.workspace_status import NO_FOOTAGE, Status


def next_command(now: Status, has_crowd: bool) -> str:
    """The words that follow `firsthand`. Those in capitals are for the user to fill in."""
    if now.kinds.keys() - {DEFAULT_KIND} and not now.videos:  # there is nothing to show annotators
        return "audit"
    if not (now.videos or now.narrated or now.questions or now.items):
        return "add FOOTAGE"
    unsent = Counter(now.unsent_questions)
    can_send_questions = bool(unsent["unreviewed"] or unsent["kept"])
    if not (now.items or can_send_questions):
        if unsent[NO_FOOTAGE]:
            return "add FOOTAGE"
        narrated = now.narrated and not now.questions
        return "construct questions" if narrated else "construct dialogue --limit 20"
    if wrong := [stale for stale in now.out_of_date if stale.wrong]:
        return command_on("show", wrong[0].item)
    if now.unassigned or can_send_questions:
        has_voters = has_crowd or len(now.annotators) >= 3
        review = unsent + Counter(now.review)
        unreviewed = review["unreviewed"]
        if unreviewed and not (now.rounds or now.annotators or has_crowd):
            return "review"
        to_send, push = unsent + Counter(now.unsent_items), "annotate push"
        if to_send["unreviewed"] and review["kept"]:
            if not to_send["kept"]:
                return "review"
            push += " --reviewed"
        return push if has_voters else "annotate invite NAME NAME NAME"
    if any(load.open for load in now.annotators.values()):
        return "annotate pull"
    return "release VERSION"


def command_on(words: str, name: str) -> str:
    """A command with an id or a name, which neither a shell nor the parser can misread."""
    return f"{words} {'-- ' if name.startswith('-') else ''}{shlex.quote(name)}"
