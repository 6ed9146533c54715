"""DistilGPT2 in fp32: one pass over a prompt, and top-k sampling's work for the next token."""

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from models.operations import Array, Operators, Recorder

MODEL = "distilbert/distilgpt2"
LAYERS, HEADS = 6, 12


def tokenizer() -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))


def run(prompt: str, record: Recorder) -> Array:
    """The next token's logits."""
    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("transformer."): tensor for name, tensor in stored.items()}
    ops = Operators(record)

    def normalize(x: Array, name: str) -> Array:
        return ops.real("layer_norm", x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def linear(x: Array, name: str) -> Array:
        return ops.real("add", x @ weights[f"{name}.weight"], weights[f"{name}.bias"])

    def attend(x: Array, name: str) -> Array:
        packed = linear(x, f"{name}.c_attn").reshape(len(x), 3, HEADS, -1)
        q, k, v = ops.transpose(packed, 1, 2, 0, 3)
        scores = ops.real("multiply", q @ k.swapaxes(1, 2), q.shape[-1] ** -0.5)
        masked = ops.real("add", scores, np.triu(np.full(scores.shape[1:], -1e4), 1))
        mixed = ops.transpose(ops.real("softmax", masked) @ v, 1, 0, 2)
        return linear(mixed.reshape(x.shape), f"{name}.c_proj")

    tokens = np.array(tokenizer().encode(prompt).ids, np.int32)
    x = ops.real(
        "add", ops.take(weights["wte.weight"], tokens), weights["wpe.weight"][: len(tokens)]
    )
    for layer in (f"h.{number}" for number in range(LAYERS)):
        x = ops.real("add", x, attend(normalize(x, f"{layer}.ln_1"), f"{layer}.attn"))
        hidden = ops.real("approxgelu", linear(normalize(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc"))
        x = ops.real("add", x, linear(hidden, f"{layer}.mlp.c_proj"))
    logits: Array = weights["wte.weight"] @ normalize(x[-1:], "ln_f")[0]
    tempered = ops.real("divide", logits, 0.8)
    ops.real("softmax", tempered[ops.topk(tempered, 50)])
    return logits
