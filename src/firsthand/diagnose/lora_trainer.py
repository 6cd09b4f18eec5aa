"""A LoRA adapter on the decoder, trained on preference pairs. A stopped run goes on later."""

import math
import pickle
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import peft
import torch

from firsthand.diagnose.napo import napo_loss
from firsthand.diagnose.preference_pairs import PreferencePairs, log_probabilities
from firsthand.diagnose.result_cache import replacing
from firsthand.diagnose.results import Training, TrainingStep
from firsthand.models.checkpoints import adapter_name
from firsthand.models.transformers_model import TransformersModel
from firsthand.schemas import FirsthandError, Progress, seeded

_WARM_UP, _WEIGHT_DECAY, _LARGEST_GRADIENT = 0.1, 0.01, 1.0
_CHECKPOINT_SECONDS = 60


class Trainer:
    """`size` is a picture's longest side. It starts from `checkpoint`, if that is there."""

    def __init__(
        self, network: TransformersModel, training: Training, size: int, checkpoint: Path
    ) -> None:
        self._network, self._training, self._size = network, training, size
        torch.manual_seed(training.seed)
        config = peft.LoraConfig(
            r=training.rank, lora_alpha=2 * training.rank, target_modules=_targets(network)
        )
        self._adapted = peft.get_peft_model(network.module, config)
        self._weights = [w for w in self._adapted.parameters() if w.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, weight_decay=_WEIGHT_DECAY)
        self._checkpoint, self.steps = checkpoint, list[TrainingStep]()
        self._resume()

    def train(self, pairs: Sequence[PreferencePairs], progress: Progress) -> None:
        training, batches, saved = self._training, [], time.monotonic()
        for epoch in range(training.epochs):
            order = seeded(training.seed, "epoch", epoch).sample(pairs, len(pairs))
            batches += [order[n : n + training.batch] for n in range(0, len(order), training.batch)]
        for step in range(len(self.steps), len(batches)):
            loss = "".join(f", loss {last.loss:.3f}" for last in self.steps[-1:])
            progress(f"Training: {step:,} of {len(batches):,} steps done{loss}")
            self._step(batches[step], training.learning_rate * _schedule(step, len(batches)))
            if step + 1 == len(batches) or time.monotonic() - saved >= _CHECKPOINT_SECONDS:
                self._keep()
                saved = time.monotonic()

    def save(self, folder: Path, stem: str) -> Path:
        """As a new folder in `folder`, which is whole once it has its name."""
        folder.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
            made = Path(scratch) / "adapter"
            self._adapted.save_pretrained(str(made), save_embedding_layers=False)
            (made / "README.md").unlink(missing_ok=True)  # PEFT's blank model card
            target = folder / adapter_name(made, stem)
            return target if target.exists() else made.rename(target)

    def _step(self, batch: Sequence[PreferencePairs], rate: float) -> None:
        ratios, lengths = [], []
        for row, replies, reference in batch:
            picture = row.picture(self._size)
            now, counts = log_probabilities(self._network, row.question, picture, replies)
            ratios.append(now - now.new_tensor(reference))
            lengths.append(counts)
        loss, margins = napo_loss(torch.stack(ratios), torch.stack(lengths))
        if not (loss.isfinite() and margins.isfinite().all()):
            raise FirsthandError(
                f"Training diverged at step {len(self.steps) + 1:,}. Lower --learning-rate."
            )
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self.steps.append(
            TrainingStep.model_validate({"loss": loss.item(), "margins": margins.tolist()})
        )

    def _keep(self) -> None:
        state = {"weights": self._weights, "optimiser": self._optimiser.state_dict()}
        with replacing(self._checkpoint) as file:
            torch.save(state | {"steps": [step.model_dump() for step in self.steps]}, file)

    def _resume(self) -> None:
        state: Any = None
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        if state:
            for weight, kept in zip(self._weights, state["weights"], strict=True):
                weight.data.copy_(kept.data)
            self._optimiser.load_state_dict(state["optimiser"])
            self.steps = [TrainingStep(**step) for step in state["steps"]]


def _targets(network: TransformersModel) -> str:
    """A pattern for the decoder's linear layers. The picture encoder stays as it is."""
    decoder = network.module.get_decoder()
    prefix = next(name for name, part in network.module.named_modules() if part is decoder)
    linear = (name for name, part in decoder.named_modules() if isinstance(part, torch.nn.Linear))
    names = sorted({name.rpartition(".")[2] for name in linear})
    return rf"{re.escape(prefix)}\..*\.({'|'.join(names)})"


def _schedule(step: int, steps: int) -> float:
    """The share of the learning rate: up in a line, then down a cosine. It is never 0."""
    rising = math.ceil(_WARM_UP * steps)
    if step < rising:
        return (step + 1) / rising
    return (1 + math.cos(math.pi * (step + 1 - rising) / (steps + 1 - rising))) / 2
