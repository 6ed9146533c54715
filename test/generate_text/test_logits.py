"""From a file to its logits, against the Llama architecture written out in NumPy's doubles."""

from itertools import pairwise

import numpy as np
import pytest
import tiny_gguf as tiny
from gguf import GGMLQuantizationType as Type
from gguf_file import ModelFile
from programs import generate, open_decoder


def in_8_bits(x):
    blocks = x.reshape(-1, 32)
    steps = abs(blocks).max(axis=1, keepdims=True) / 127
    return (np.rint(blocks / steps) * steps).reshape(x.shape)


def reference(weights, tokens, rounded=lambda x: x):
    """The logits after each token. The inputs of the matrices are `rounded`."""
    count = len(tokens)
    frequencies = tiny.BASE ** (-np.arange(0, tiny.ROTARY, 2) / tiny.ROTARY)
    turns = np.exp(1j * np.outer(range(count), frequencies / weights.get("rope_freqs", 1)))

    def normalize(x, weight):
        return rounded(x / np.sqrt((x * x).mean(axis=1, keepdims=True) + tiny.EPSILON) * weight)

    def heads(x, is_turned):
        x = x.reshape(count, -1, tiny.HEAD_WIDTH).swapaxes(0, 1).copy()
        if is_turned:
            x.view(complex)[..., : tiny.ROTARY // 2] *= turns
        return x.repeat(tiny.HEADS // len(x), axis=0)

    x = weights["token_embd"][tokens]
    for i in range(tiny.LAYERS):
        w = {name: weights[f"blk.{i}.{name}"] for name in tiny.LAYER}
        normal = normalize(x, w["attn_norm"])
        q, k, v = (heads(normal @ w[f"attn_{name}"].T, name != "v") for name in "qkv")
        shares = np.tril(np.exp(q @ k.mT / np.sqrt(tiny.HEAD_WIDTH)))
        attended = shares / shares.sum(axis=2, keepdims=True) @ v
        x = x + rounded(attended.swapaxes(0, 1).reshape(count, -1)) @ w["attn_output"].T
        normal = normalize(x, w["ffn_norm"])
        gate, up = normal @ w["ffn_gate"].T, normal @ w["ffn_up"].T
        x = x + rounded(gate / (1 + np.exp(-gate)) * up) @ w["ffn_down"].T
    return normalize(x, weights["output_norm"]) @ weights.get("output", weights["token_embd"]).T


EXTRAS = {"output": (len(tiny.TOKENS), tiny.WIDTH), "rope_freqs": (tiny.ROTARY // 2,)}
TOKENS = np.random.default_rng(1).integers(len(tiny.TOKENS), size=300)
# The longest part takes two steps.
ENDS = np.array([*range(1, 10), 20, *range(290, 301)])

either_output = pytest.mark.parametrize("shapes", [{}, EXTRAS], ids=["tied", "separate"])


def logits_at_the_ends(path):
    with open_decoder(ModelFile(path), len(TOKENS), threads=2) as decoder:
        parts = pairwise([0, *ENDS])
        return np.array([decoder.feed(a, [[TOKENS[a:b]]])[1][0] for a, b in parts])


@either_output
@pytest.mark.parametrize("types", [[Type.F16], [Type.F32, Type.BF16, Type.F16]])
def test_floats(tmp_path, types, shapes):
    expected = reference(tiny.write(tmp_path / "m", shapes=shapes, types=types), TOKENS)[ENDS - 1]
    np.testing.assert_allclose(logits_at_the_ends(tmp_path / "m"), expected, rtol=0, atol=1e-4)


@either_output
@pytest.mark.parametrize(
    "types",
    [[Type.Q4_0], [Type.Q8_0, Type.Q4_0, Type.Q5_1, Type.F16, Type.MXFP4, Type.Q4_1, Type.Q5_0]],
)
def test_blocks_are_off_by_only_what_8_bit_inputs_cost(tmp_path, types, shapes):
    weights = tiny.write(tmp_path / "m", shapes=shapes, types=types)
    exact = reference(weights, TOKENS)[ENDS - 1]
    cost = np.linalg.norm(reference(weights, TOKENS, in_8_bits)[ENDS - 1] - exact)
    assert np.linalg.norm(logits_at_the_ends(tmp_path / "m") - exact) < 1.25 * cost


def test_generating(tmp_path):
    weights = tiny.write(tmp_path / "m", shapes=EXTRAS)
    file, prompt = ModelFile(tmp_path / "m"), [5, 6, 7]

    def answer(ends=(), threads=1, temperature=0, seed=0):
        options = dict(threads=threads, most_tokens=12, temperature=temperature, seed=seed)
        return list(generate(file, prompt, ends, **options))

    greedy = answer()
    assert len(greedy) == 12
    assert greedy == reference(weights, prompt + greedy).argmax(axis=1)[2:-1].tolist()
    assert answer(ends=[greedy[6], greedy[4]]) == greedy[: greedy.index(greedy[4]) + 1]
    assert (
        answer(temperature=1) == answer(temperature=1, threads=3) != answer(temperature=1, seed=1)
    )
