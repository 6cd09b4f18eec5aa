"""What the demo evaluates when it has no model: two guessers that see only the options."""

from collections.abc import Callable

from firsthand.evaluate import Benchmark, Evaluated, score_predictions
from firsthand.schemas import Item, Option
from firsthand.sources import Prediction
from firsthand.sources.predictions import write_predictions
from firsthand.workspace import Workspace

_GUESSERS: dict[str, Callable[[Item], Option]] = {
    "Always A": lambda item: item.options[0],
    "The longest option": lambda item: max(item.options, key=lambda option: len(option.text)),
}


def score_guessers(workspace: Workspace, exam: Benchmark) -> list[Evaluated]:
    results = []
    for number, (name, guess) in enumerate(_GUESSERS.items(), 1):
        path = workspace.root / f"guesses-{number}.jsonl"
        write_predictions(path, (Prediction(i.id, i.letter(guess(i).id)) for i in exam.items))
        results.append(score_predictions(exam, path, name=name, folder=workspace.root))
    return results
