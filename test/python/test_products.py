"""Linear, and what the random calls of matmul and attention leave out."""

from concurrent.futures import ThreadPoolExecutor

import lutra
import numpy as np
import pytest
import torch
from lutra import BlockQuantization, Linear, Quantization, Quantized
from support import FLOATS, LAYOUTS, assert_same, random, to_torch

W, X, BIAS = random((37, 96), seed=1), random((2, 5, 96), seed=2), random(37, seed=3)
EXACT = X.astype(float) @ W.T.astype(float)
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def quantized_weights():
    scales = abs(W).reshape(37, 3, 32).max(2) / 7
    yield lutra.quantize(W, Quantization(0.07, 3))
    yield lutra.quantize(W, lutra.choose_quantization(W, "uint8", axis=0), "uint8")
    yield lutra.quantize(W, lutra.ChannelQuantization(scales.max(1)), "int4")
    yield lutra.quantize(W, BlockQuantization(scales.astype(np.float16)), "int4")


@each_layout
def test_a_layer_is_a_product(layout):
    layer = Linear(layout(W), layout(BIAS))
    np.testing.assert_allclose(layer(layout(X)), EXACT + BIAS, atol=1e-4)
    assert_same(layer(layout(X)), lutra.matmul(X, W.T) + BIAS)
    assert_same(layer(layout(X[1, 2])), layer(X)[1, 2])
    assert layer.shape == W.shape and W.nbytes <= layer.nbytes


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_layer_keeps_the_framework_and_the_dtype(dtype):
    x, weight = to_torch(X.astype(dtype)), to_torch(W.astype(dtype))
    y = Linear(weight)(x)
    assert torch.is_tensor(y)
    assert_same(y, lutra.matmul(x.float(), weight.float().T).to(x.dtype))


def test_a_layer_has_its_own_weights():
    weight, bias = W.copy(), BIAS.copy()
    layer = Linear(weight, bias)
    weight[...] = bias[...] = np.nan
    with ThreadPoolExecutor(4) as threads:
        for y in threads.map(layer, [X] * 16):
            assert_same(y, Linear(W, BIAS)(X))


@pytest.mark.parametrize("name", ["relu", "gelu", "silu", "tanh", "leaky_relu"])
def test_activation_and_residual(name):
    state = random(EXACT.shape)
    expected = getattr(lutra, name)(Linear(W, BIAS)(X)) + state
    assert Linear(W, BIAS, activation=name)(X, residual=state, out=state) is state
    assert_same(state, expected)


def test_the_output_may_be_the_input():
    x, layer = X.copy(), Linear(random((96, 96)))
    expected = layer(x) + x
    assert_same(layer(x, residual=x, out=x), expected)


@pytest.mark.parametrize("weight", quantized_weights())
def test_quantized_weights(weight):
    expected = Linear(lutra.dequantize(weight))(X)
    assert_same(Linear(weight)(X), expected)
    np.testing.assert_allclose(Linear(weight, quantize_input="rows")(X), expected, atol=1.5)


@pytest.mark.parametrize("name", ["q8_0", "q4_0", "mxfp4"])
def test_gguf_weights(name):
    blocks = lutra.quantize_blocks(W, name)
    expected = Linear(lutra.dequantize_blocks(blocks, name))(X)
    assert_same(Linear(blocks, format=name)(X), expected)
    fast = Linear(blocks, format=name, quantize_input="blocks")(X)
    np.testing.assert_allclose(fast, expected, atol=1.5)


def test_codes_in_and_out():
    x = Quantized(np.uint8([[238, 115]]), Quantization(1, 42))
    layer = Linear(Quantized(np.int8([[125, 76]]), Quantization(1, -26)), np.int32([-37000]))
    assert_same(layer(x, quantization=Quantization(2, 5)).codes, np.uint8([[26]]))


def test_empty_products():
    assert_same(Linear(W[:3, :0], BIAS[:3])(X[0, :2, :0]), np.stack([BIAS[:3]] * 2))
    assert Linear(W)(X[:0]).shape == (0, 5, 37)


def test_decoding_equals_prefill_whatever_the_cache_holds():
    q, k, v = random((1, 6, 40, 24)), random((1, 2, 40, 24), seed=1), random((1, 2, 40, 8), seed=2)
    prefill = lutra.attention(q, k, v, causal=True)
    for count in range(40, 0, -1):
        token = slice(count - 1, count)
        y = lutra.attention(q[:, :, token], k, v, key_counts=np.int64([count]))
        assert_same(y, prefill[:, :, token])
        k[:, :, token] = v[:, :, token] = np.nan


HEADS = random((1, 2, 3, 4))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Linear(W)(X[..., 1:]), ValueError, "x has 95 channels"),
        (lambda: Linear(W, BIAS[1:]), ValueError, "bias"),
        (lambda: Linear(W[0]), ValueError, "weight"),
        (lambda: Linear(W.astype(np.int8)), TypeError, "Quantized"),
        (lambda: Linear(W, activation="swiglu"), ValueError, "swiglu"),
        (lambda: Linear(W, quantize_input="columns"), ValueError, "columns"),
        (lambda: Linear(W, quantize_input="rows"), (TypeError, ValueError), "quantize_input"),
        (lambda: Linear(np.zeros((2, 143), np.uint8), format="q4_k"), ValueError, "144"),
        (lambda: lutra.matmul(X, W), ValueError, "96"),
        (
            lambda: lutra.attention(HEADS, HEADS, HEADS, window=0),
            (OverflowError, ValueError),
            "window",
        ),
        (
            lambda: lutra.attention(HEADS, HEADS, HEADS, key_counts=np.int32([4])),
            ValueError,
            "key_counts",
        ),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
