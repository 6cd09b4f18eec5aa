"""Preference pairs: a row's chosen reply against its rejected one, and against two biased ones."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from firsthand.diagnose.preference_files import Preference
from firsthand.models.transformers_model import Chat, TransformersModel
from firsthand.schemas import FirsthandError

if TYPE_CHECKING:
    from PIL.Image import Image


class PreferencePairs(NamedTuple):
    """`replies` are chosen, rejected, language-biased and vision-biased. `reference` has their
    log probabilities under the untouched model."""

    row: Preference
    replies: list[str]
    reference: list[float]


def make_pairs(
    network: TransformersModel, row: Preference, size: int, limit: int
) -> dict[str, Any]:
    """A reply that is made without the picture is biased to language, and one that is made
    without the question to vision."""
    picture = row.picture(size)
    replies = [
        row.chosen,
        row.rejected,
        row.question_only or _reply(network, row.question, None, limit),
        row.image_only or _reply(network, "", picture, limit),
    ]
    with torch.no_grad():
        reference, _ = log_probabilities(network, row.question, picture, replies)
    return {"replies": replies, "reference": reference.tolist()}


def log_probabilities(
    network: TransformersModel, question: str, picture: "Image", replies: Sequence[str]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each reply's, summed over its tokens and the end of its turn, and the number of those."""
    chat, inputs = _asked(network, question, picture)
    opening, prompt = network.text(chat), inputs["input_ids"]
    sums, lengths = [], []
    for reply in replies:
        whole = network.text([*chat, network.message("assistant", reply)]).rstrip()
        ending = whole[len(commonprefix([opening, whole])) :]  # noqa: RUF071 (text, not paths)
        tokens = prompt.new_tensor([network.tokenizer.encode(ending, add_special_tokens=False)])
        # Any other input that has a value for each token says that these are text.
        added = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        longer = {
            name: torch.cat([value, added.get(name, torch.zeros_like(tokens))], 1)
            for name, value in inputs.items()
            if value.shape == prompt.shape
        }
        count = tokens.shape[1]
        output = network.module(**{**inputs, **longer}, use_cache=False, logits_to_keep=count + 1)
        logits = output.logits[0, -count - 1 : -1].float()
        sums.append(-torch.nn.functional.cross_entropy(logits, tokens[0], reduction="sum"))
        lengths.append(count)
    return torch.stack(sums), prompt.new_tensor(lengths)


def _asked(network: TransformersModel, question: str, picture: "Image | None") -> tuple[Chat, Any]:
    if not network.visual:
        raise FirsthandError(f"{network.name} cannot see. Name a vision model.")
    message = network.message("user", question)
    if picture:
        message["content"].insert(0, {"type": "image"})
    return [message], network.inputs([[message]], [[picture]] if picture else [])


def _reply(network: TransformersModel, question: str, picture: "Image | None", limit: int) -> str:
    _, inputs = _asked(network, question, picture)
    tokenizer = network.tokenizer
    tokens = network.module.generate(
        **inputs,
        do_sample=False,
        max_new_tokens=limit,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    new = tokens[0, inputs["input_ids"].shape[1] :]
    return str(tokenizer.decode(new, skip_special_tokens=True)).strip()
