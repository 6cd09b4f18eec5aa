"""One pass through a model: its choice among the letters, its states and its attention."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from firsthand.models.transformers_model import TransformersModel
from firsthand.schemas import LETTERS, FirsthandError


def decoder_layers(network: TransformersModel) -> list[Any]:
    layers = list(getattr(network.module.get_decoder(), "layers", ()))
    if not layers:
        raise _unsupported(network, "its decoder has no list of layers")
    return layers


def visual_tokens(network: TransformersModel, inputs: Any) -> torch.Tensor:
    """Which positions hold pictures. The labels and markers between frames are text."""
    token = getattr(network.module.config, "image_token_id", None)
    visual: torch.Tensor = inputs["input_ids"][0] == (-1 if token is None else token)
    if not visual.any():
        raise _unsupported(network, "its pictures are not tokens of its prompt")
    return visual


def added_tokens(whole: list[int], without: list[int]) -> slice:
    """The stretch of a prompt that its shorter form lacks.

    >>> added_tokens([1, 2, 7, 8, 2, 3], [1, 2, 3])
    slice(2, 5, None)
    """
    start = end = 0
    while start < len(without) and whole[start : start + 1] == without[start : start + 1]:
        start += 1
    while start + end < min(len(whole), len(without)) and whole[-1 - end] == without[-1 - end]:
        end += 1
    return slice(start, len(whole) - end)


def next_logits(network: TransformersModel, inputs: Any) -> torch.Tensor:
    with torch.inference_mode():
        output = network.module(**inputs, use_cache=False, logits_to_keep=1)
    logits: torch.Tensor = output.logits[0, -1].float()
    return logits


def choose(network: TransformersModel, inputs: Any, options: int) -> dict[str, Any]:
    """`choice` is the softmax over the letters, and `on_letters` their share of all tokens.

    Layouts differ in whether a reply begins with a space, so a letter counts with and without.
    """
    logits, letters = next_logits(network, inputs).log_softmax(-1), []
    for letter in LETTERS[:options]:
        spelled = (
            network.tokenizer.encode(s + letter, add_special_tokens=False) for s in ("", " ")
        )
        letters.append(logits[list({tokens[-1] for tokens in spelled})].logsumexp(0))
    found = torch.stack(letters).cpu()
    return {"choice": found.softmax(0).numpy(), "on_letters": float(found.exp().sum())}


def read_states(
    network: TransformersModel, inputs: Any, silent: Any, options: int
) -> dict[str, Any]:
    """With the choice, each layer's output at the `last` token, and its means over the `visual`
    and the `dialogue` tokens. `silent` is the same prompt with no dialogue."""
    spoken = added_tokens(inputs["input_ids"][0].tolist(), silent["input_ids"][0].tolist())
    places = {"last": slice(-1, None), "visual": visual_tokens(network, inputs)}
    places |= {"dialogue": spoken} if spoken.stop > spoken.start else {}
    states: dict[str, list[torch.Tensor]] = {name: [] for name in places}

    def record(_module: Any, _arguments: Any, output: Any) -> None:
        tokens = (output[0] if isinstance(output, tuple) else output)[0]
        for name, where in places.items():
            states[name].append(tokens[where].float().mean(0))

    with ExitStack() as hooks:
        for layer in decoder_layers(network):
            hooks.enter_context(layer.register_forward_hook(record))
        chosen = choose(network, inputs, options)
    return chosen | {name: torch.stack(own).cpu().numpy() for name, own in states.items()}


@contextmanager
def reweighted(network: TransformersModel, inputs: Any, epsilon: float) -> Iterator[list[float]]:
    """Add `epsilon` to the attention logits of visual tokens, in every layer and head.

    Yields a list that gets, layer by layer, the share of the last token's attention on them.
    """
    visual, shares = visual_tokens(network, inputs), list[float]()

    def add(_module: Any, arguments: Any, named: dict[str, Any]) -> Any:
        mask = named.get("attention_mask")  # which eager attention adds to its logits
        if mask is None or not mask.is_floating_point():
            raise _unsupported(network, "its attention takes no additive mask")
        return arguments, named | {"attention_mask": mask + epsilon * visual.to(mask.dtype)}

    def measure(_module: Any, _arguments: Any, output: Any) -> None:
        shares.append(float(output[1][0, :, -1, visual].float().sum(-1).mean()))

    # The linear-attention layers of a hybrid model have no logits to add to.
    blocks = [layer.self_attn for layer in decoder_layers(network) if hasattr(layer, "self_attn")]
    if not blocks:
        raise _unsupported(network, "its layers have no self-attention")
    decoder = network.module.get_decoder()
    with ExitStack() as hooks:
        hooks.callback(decoder.set_attn_implementation, decoder.config._attn_implementation)
        decoder.set_attn_implementation("eager")
        for block in blocks:
            hooks.enter_context(block.register_forward_pre_hook(add, with_kwargs=True))
            hooks.enter_context(block.register_forward_hook(measure))
        yield shares


def _unsupported(network: TransformersModel, why: str) -> FirsthandError:
    return FirsthandError(f"{network.name} cannot be diagnosed: {why}. Name another vision model.")
