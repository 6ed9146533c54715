"""The weights of some layers of pretrained models, and their inputs on 128 tokens of English.

They are recorded once, and kept in the folder LUTRA_RECORDINGS.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np

from families.cell import Array, Shape

SMOLLM, MINILM = "HuggingFaceTB/SmolLM2-135M-Instruct", "sentence-transformers/all-MiniLM-L6-v2"
# Those of a feed-forward block are from the middle of their model.
LAYERS: dict[Shape, tuple[str, str]] = {
    (1536, 576): (SMOLLM, "layers.15.mlp.up_proj"),
    (576, 1536): (SMOLLM, "layers.15.mlp.down_proj"),
    (1536, 384): (MINILM, "encoder.layer.3.intermediate.dense"),
    (384, 1536): (MINILM, "encoder.layer.3.output.dense"),
}
TOKENS = 128


def _record(shape: Shape) -> dict[str, Any]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    name, path = LAYERS[shape]
    model, inputs = AutoModel.from_pretrained(name, dtype=torch.float32), []
    layer = model.get_submodule(path)
    layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0][0]))
    prose = " ".join((Path(__file__).parents[2] / "LICENSE").read_text().split())
    tokens = AutoTokenizer.from_pretrained(name)(prose, return_tensors="pt").input_ids
    with torch.no_grad():
        model(tokens[:, :TOKENS])
    return {"inputs": inputs[0].numpy(), "weights": layer.weight.detach().numpy()}


def inputs_and_weights(shape: Shape) -> tuple[Array, Array]:
    path = Path(os.environ["LUTRA_RECORDINGS"]) / "layer_{}x{}.npz".format(*shape)
    if not path.exists():
        np.savez(path, **_record(shape))
    with np.load(path) as saved:
        return saved["inputs"], saved["weights"]
