"""Before an answer is submitted, read it as `pull` will, so that the form can refuse it in time."""

from pathlib import Path

from firsthand.annotate.answer_lines import answer_lines
from firsthand.annotate.form import FormTask, form_for
from firsthand.annotate.form_values import FormValues, JsonObject
from firsthand.workspace import Workspace


def problem_with(workspace: Workspace, key: str, result: object) -> str | None:
    """Why `pull` would call this result an invalid vote on the task with that key, if it would."""
    if not (asked := workspace.ballots.assignment(key)):
        return None
    item = workspace.items.revision(asked.item, asked.revision)
    history = workspace.ballots.history(asked.item) if asked.purpose == "adjudicate" else []
    votes = [vote for vote in history if vote.revision == asked.revision]
    try:
        form_for(item.kind, asked.purpose).read(FormValues(result), FormTask(item, asked, votes))
    except ValueError as error:
        return str(error)
    return None


def _answer(root: Path, question: JsonObject) -> str | None:
    with Workspace(root) as workspace:
        return problem_with(workspace, question["key"], question["result"])


if __name__ == "__main__":
    answer_lines(_answer)
