import io
import json

import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image

from firsthand.models import Model
from firsthand.workspace import ModelSettings

COLOURS = ["red", "green", "blue", "yellow"]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """SmolVLM's architecture and processor, with three narrow layers of random weights."""
    import torch
    import transformers

    source, folder = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", tmp_path_factory.mktemp("tiny")
    real, side = transformers.AutoConfig.from_pretrained(source), {"longest_edge": 32}
    processor = transformers.AutoProcessor.from_pretrained(source)
    processor.image_processor.size = processor.image_processor.max_image_size = side
    processor.image_seq_len = 4
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    words = {"model_type": "llama", "vocab_size": real.text_config.vocab_size}
    config = transformers.SmolVLMConfig(
        vision_config=sizes | {"num_hidden_layers": 1, "image_size": 32, "patch_size": 8},
        text_config=sizes | words | {"num_hidden_layers": 3, "initializer_range": 0.3},
        image_token_id=real.image_token_id,
        pad_token_id=processor.tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    transformers.SmolVLMForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return f"local:{folder}"


@pytest.fixture(scope="session")
def network(tiny):
    from firsthand.models.transformers_model import TransformersModel

    return TransformersModel(Model(tiny, ModelSettings()))


@pytest.fixture
def items(footage):
    """Writes a file with `each` items in either of two scenarios, beside their footage."""

    def write(each):
        rows = [
            {
                "id": f"{scenario}-{n}",
                "video": f"{'abc'[n % 3]}.mp4",
                "scenario": scenario,
                "dialogue": [{"speaker": "Ann", "text": f"Is train {n} late?"}],
                "question": f"What colour is thing {n} of {len(scenario)}?",
                "options": COLOURS,
                "answer": COLOURS[n % 4],
            }
            for scenario in ("on-topic", "off-topic")
            for n in range(each)
        ]
        (footage / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return footage / "items.jsonl"

    return write


@pytest.fixture
def preferences(tmp_path):
    """Two rows, with the columns of RLAIF-V."""
    rows = []
    for n, colour in enumerate(COLOURS[:2]):
        Image.new("RGB", (40, 30), colour).save(picture := io.BytesIO(), "JPEG")
        rows.append(
            {
                "ds_name": "colours",
                "image": {"bytes": picture.getvalue(), "path": f"{n}.jpg"},
                "question": "What colour is this?",
                "chosen": f"It is {colour}.",
                "rejected": "It is black <image>.",
                "origin_dataset": "drawn",
                "origin_split": "{}",
                "idx": str(n),
                "image_path": f"{n}.jpg",
            }
        )
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "prefs.parquet")
    return tmp_path / "prefs.parquet"
