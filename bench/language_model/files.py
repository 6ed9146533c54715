"""The GGUF files that both sides run. llama.cpp quantizes them."""

from pathlib import Path

import numpy as np
from default_model import cached, default_model, download_json, write_model
from gguf_file import layer_shapes

from .peer import quantize

# SmolLM2 is 576 wide, which is no multiple of 256, so its Q4_K_M file is mostly Q5_0.
WIDE = "wide_Q4_K_M"
NAMES = ("Q4_0", "Q4_K_M", "Q8_0", "F16", WIDE)


def _write_wide(path: Path) -> None:
    width, hidden, layers = 1024, 2816, 12
    config = download_json("config.json") | {
        "hidden_size": width,
        "intermediate_size": hidden,
        "num_hidden_layers": layers,
        "num_attention_heads": 16,
        "num_key_value_heads": 4,
    }
    shapes = {"token_embd": (config["vocab_size"], width), "output_norm": (width,)}
    for name, shape in layer_shapes(width, hidden, width, width // 4).items():
        shapes |= {f"blk.{layer}.{name}": shape for layer in range(layers)}
    random, tensors = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        floats = random.standard_normal(shape, np.float32) / 32 + (len(shape) == 1)
        tensors[f"{name}.weight"] = (floats.view(np.uint32) >> 16).astype(np.uint16)
    source = path.with_suffix(".bf16")
    write_model(source, config, tensors)
    quantize(source, path, "Q4_K_M")


def model_path(name: str) -> Path:
    if name == WIDE:
        return cached(f"{name}.gguf", _write_wide)
    source = default_model()
    return cached(f"{source.stem}-{name}.gguf", lambda path: quantize(source, path, name))
