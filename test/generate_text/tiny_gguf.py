"""Writes small GGUF files with random weights."""

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type, GGUFValueType, TokenType
from tokenizers.pre_tokenizers import ByteLevel

WIDTH, HIDDEN, LAYERS, HEADS, KEY_HEADS, HEAD_WIDTH, ROTARY = 64, 96, 2, 4, 2, 24, 16
BASE, EPSILON = 500.0, 1e-3
TOKENS = ["<s>", "</s>", "ot", "ter", "te", "otter", "Ġotter", "12", *sorted(ByteLevel.alphabet())]

FIELDS = {
    "llama.context_length": 600,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": HIDDEN,
    "llama.block_count": LAYERS,
    "llama.attention.head_count": HEADS,
    "llama.attention.head_count_kv": KEY_HEADS,
    "llama.attention.key_length": HEAD_WIDTH,
    "llama.attention.layer_norm_rms_epsilon": EPSILON,
    "llama.rope.dimension_count": ROTARY,
    "llama.rope.freq_base": BASE,
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "smollm",
    "tokenizer.ggml.tokens": TOKENS,
    "tokenizer.ggml.token_type": [TokenType.CONTROL.value] * 2 + [1] * (len(TOKENS) - 2),
    "tokenizer.ggml.merges": ["o t", "t e", "te r", "ot ter", "Ġ otter", "1 2"],
    "tokenizer.ggml.bos_token_id": 0,
    "tokenizer.ggml.eos_token_id": 1,
}
LAYER = {
    "attn_q": (HEADS * HEAD_WIDTH, WIDTH),
    "attn_k": (KEY_HEADS * HEAD_WIDTH, WIDTH),
    "attn_v": (KEY_HEADS * HEAD_WIDTH, WIDTH),
    "attn_output": (WIDTH, HEADS * HEAD_WIDTH),
    "ffn_down": (WIDTH, HIDDEN),
    "ffn_up": (HIDDEN, WIDTH),
    "ffn_gate": (HIDDEN, WIDTH),
    "ffn_norm": (WIDTH,),
    "attn_norm": (WIDTH,),
}


def write(path, fields=None, shapes=None, types=(Type.F32,), architecture="llama"):
    """Returns the tensors' real values. A field or a shape of None leaves that one out.

    The matrices take the types in turn.
    """
    fields = FIELDS | (fields or {})
    vocabulary = len(fields["tokenizer.ggml.tokens"])
    usual = {"token_embd": (vocabulary, WIDTH), "output_norm": (WIDTH,)}
    usual |= {f"blk.{i}.{name}": shape for i in range(LAYERS) for name, shape in LAYER.items()}
    writer = gguf.GGUFWriter(path, architecture)
    for key, value in fields.items():
        if value is not None:
            writer.add_key_value(key, value, GGUFValueType.get_type(value))
    random, values = np.random.default_rng(0), {}
    for number, (name, shape) in enumerate((usual | (shapes or {})).items()):
        if shape is None:
            continue
        if len(shape) == 1:
            floats, kind = random.uniform(0.5, 1.5, shape), Type.F32
        else:
            floats, kind = random.normal(0, shape[1] ** -0.5, shape), types[number % len(types)]
        stored = gguf.quantize(floats.astype(np.float32), kind)
        values[name] = gguf.dequantize(stored, kind).astype(np.float64)
        writer.add_tensor(
            name if name.endswith(".bias") else f"{name}.weight", stored, raw_dtype=kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return values
