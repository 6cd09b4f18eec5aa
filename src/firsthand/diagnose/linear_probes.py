"""A linear probe for each layer: arrays in, weights and predictions out."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

LEARNING_RATE, BATCH, EPOCHS = 1e-3, 256, 200


class FittedProbes(NamedTuple):
    """`weights` are by layer, letter and dimension, and `picks` by layer and item."""

    weights: NDArray[Any]
    picks: NDArray[Any]


def fit_probes(
    states: NDArray[Any],
    targets: NDArray[Any],
    train: list[int],
    validation: list[int],
    *,
    seed: int = 0,
    device: str = "cpu",
) -> FittedProbes:
    """`states` are by item, layer and dimension. `targets` are soft labels by item and letter,
    with NaN for a letter that an item lacks.

    The layers train side by side. They stay independent, since Adam treats each weight alone.
    """
    inputs = torch.as_tensor(states, dtype=torch.float32, device=device).transpose(0, 1)
    inputs = torch.nn.functional.normalize(inputs, dim=-1)
    inputs = torch.nn.functional.pad(inputs, (0, 1), value=1.0)  # for the bias
    soft = torch.as_tensor(targets, dtype=torch.float32, device=device)
    lacking, soft = soft.isnan(), soft.nan_to_num(0)
    # The loss is convex, and a random start would leave its noise in the singular directions.
    weights = inputs.new_zeros(len(inputs), soft.shape[1], inputs.shape[2]).requires_grad_()

    def logits(using: torch.Tensor, rows: Any) -> torch.Tensor:
        return (inputs[:, rows] @ using.mT).masked_fill(lacking[rows], -1e9)

    def losses(rows: Any) -> torch.Tensor:
        return -(soft[rows] * logits(weights, rows).log_softmax(-1)).sum(-1).mean(-1)

    optimiser, random = torch.optim.Adam([weights], LEARNING_RATE), np.random.default_rng(seed)
    best, least = weights.detach().clone(), inputs.new_full([len(inputs)], torch.inf)
    for _ in range(EPOCHS):
        for rows in torch.as_tensor(random.permutation(train)).split(BATCH):
            optimiser.zero_grad()
            losses(rows).sum().backward()
            optimiser.step()
        with torch.no_grad():
            now = losses(validation)
            best[now < least], least = weights[now < least], least.minimum(now)
    picks = logits(best, slice(None)).argmax(-1)
    return FittedProbes(best[..., :-1].cpu().numpy(), picks.cpu().numpy())
