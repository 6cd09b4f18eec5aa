"""What each diagnosis finds, and the files that keep it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from firsthand.schemas import Estimate, FirsthandError, Record, explain

DIAGNOSES = "diagnoses"
PAIR_KINDS = ("general", "language-biased", "vision-biased")

PlanePoint = tuple[float, float]


class Diagnosis(Record):
    """`scenarios` counts the items that were posed, and `skipped` the others by reason."""

    method: str
    name: str
    model: str
    benchmark: str
    device: str
    scenarios: dict[str, int]
    skipped: dict[str, int]
    warnings: list[str]

    @property
    def items(self) -> int:
        return sum(self.scenarios.values())


class Layer(Record):
    """How often a layer's probe gives the model's own choice, on the test items. `shuffled` is
    the same for a probe that had each item's target swapped for another's."""

    layer: int
    accuracy: Estimate
    scenarios: dict[str, float]
    shuffled: float


class Jump(Record):
    """The layer that gains most on the one before it. `depth` is its share of the way up."""

    layer: int
    depth: float
    before: float
    after: float


class Projection(Record):
    """Each item's mean token of either kind, in the top two singular directions of a probe."""

    layer: int
    visual: list[PlanePoint]
    dialogue: list[PlanePoint]


class Probes(Diagnosis):
    """`commonest` is what always giving the model's favourite letter scores on the test items."""

    method: Literal["probes"] = "probes"
    split: dict[str, int]
    commonest: float
    layers: list[Layer] = Field(min_length=1)
    jump: Jump | None
    peak: float
    projections: list[Projection]


class AccuracyChange(Record):
    """Accuracy, and its paired difference from that of the untouched model."""

    accuracy: Estimate
    difference: Estimate


class Reweighted(AccuracyChange):
    """`visual_attention` is the last token's, as a share, over layers, heads and items."""

    epsilon: float
    visual_attention: float
    scenarios: dict[str, AccuracyChange]


class Sweep(Diagnosis):
    method: Literal["attention"] = "attention"
    epsilons: list[Reweighted] = Field(min_length=1)


class Training(Record):
    """`limit` is the most rows of the preference files to use. `rank` is the adapter's."""

    epochs: int = Field(default=4, ge=1, le=1000)
    batch: int = Field(default=4, ge=1, le=1024)
    learning_rate: float = Field(default=2e-5, gt=0, le=1)
    rank: int = Field(default=16, ge=1, le=1024)
    limit: int | None = Field(default=None, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)


class TrainingStep(Record):
    """A batch, before the update that it makes. `margins` are in the order of `PAIR_KINDS`."""

    loss: float
    margins: tuple[float, float, float]


class BeforeAndAfter(Record):
    """`difference` is `after` less `before`, paired by item."""

    before: Estimate
    after: Estimate
    difference: Estimate


class Alignment(Diagnosis):
    """Each of the `rows` gave one pair of every kind. `adapter` is a name for `--model`."""

    method: Literal["align"] = "align"
    adapter: str
    rows: int
    training: Training
    steps: list[TrainingStep] = Field(min_length=1)
    overall: BeforeAndAfter
    by_scenario: dict[str, BeforeAndAfter]


D = TypeVar("D", bound=Diagnosis)


@dataclass(frozen=True)
class Diagnosed(Generic[D]):
    found: D
    path: Path


def saved_diagnoses(folder: Path) -> tuple[list[Probes | Sweep | Alignment], list[str]]:
    """Read the saved diagnoses.

    Args:
        folder: A workspace, or another folder that has `diagnoses/`.

    Returns:
        The diagnoses, and a warning for each file that cannot be read.
    """
    reader: TypeAdapter[Probes | Sweep | Alignment] = TypeAdapter(
        Annotated[Probes | Sweep | Alignment, Field(discriminator="method")]
    )
    found, warnings = [], []
    for path in sorted((folder / DIAGNOSES).glob("*.json")):
        try:
            found.append(reader.validate_json(path.read_bytes()))
        except (OSError, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error.strerror
            warnings.append(f"{path}: not a diagnosis ({cause}). Delete it, or make it again.")
    return found, warnings


def training_of(**given: object) -> Training:
    """From a command's flags. What is None keeps its default."""
    try:
        return Training.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        flag = str(first["loc"][0]).replace("_", "-")
        raise FirsthandError(f"--{flag} is {first['input']}. {first['msg']}.") from None
