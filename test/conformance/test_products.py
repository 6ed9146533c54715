"""Layers give what LiteRT, the gguf package and ONNX Runtime give."""

import gguf
import lutra
import numpy as np
import pytest
from frameworks import LiteRt, OnnxRuntime
from lutra import ChannelQuantization, Linear, Quantization, Quantized
from lutra._types import BlockFormat
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize(
    ("dtype", "is_by_channel"), [(np.int8, True), (np.int8, False), (np.uint8, False)]
)
def test_fully_connected_in_litert(dtype, is_by_channel):
    random, codes = np.random.default_rng(1), np.iinfo(dtype)
    for trial in range(60):
        rows, depth, columns = 50, int(random.choice([1, 3, 40, 300])), 70
        x = random.integers(0, 256, (rows, depth)).astype(dtype)
        weight = random.integers(codes.min + 1, codes.max + 1, (columns, depth)).astype(dtype)
        bias = random.integers(-5000, 5000, columns, np.int32)
        # Powers of two make ties.
        exponents = random.uniform(-7, -5, 2 + columns)
        scales = np.float32(np.exp2(exponents if trial % 2 else np.rint(exponents)))
        # Further from the middle, the outputs would saturate.
        zeros = [int(zero) for zero in random.integers(codes.min + 118, codes.max - 118, 3)]
        source = Quantization(scales[0], zeros[0])
        target = Quantization(scales[1] * np.float32(2 ** (depth.bit_length() // 2)), zeros[1])
        if is_by_channel:
            ours, channels = ChannelQuantization(scales[2:]), [*map(Quantization, scales[2:])]
        else:
            ours = Quantization(scales[2], zeros[2] if dtype == np.uint8 else 0)
            channels = [ours]
        layer = Linear(Quantized(weight, ours), bias, arithmetic="tflite")
        expected = LiteRt().fully_connected(x, weight, bias, source, channels, target)()
        assert len(np.unique(expected)) > 50
        assert_array_equal(layer(Quantized(x, source), quantization=target).codes, expected)


@pytest.mark.parametrize("name", BlockFormat.__args__)
def test_every_gguf_type(name):
    kind, random = gguf.GGMLQuantizationType[name.upper()], np.random.default_rng(2)
    elements, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = random.integers(0, 256, (20000, size), np.uint8)
    with np.errstate(all="ignore"):
        values = gguf.dequantize(blocks, kind)
    is_finite = np.isfinite(values).all(1)
    assert_array_equal(lutra.dequantize_blocks(blocks[is_finite], name), values[is_finite])
    is_tame = is_finite & (abs(values).max(1) < 1e4) & (abs(values).max(1) > 1e-3)
    count = 70 * 512 // elements
    layer = Linear(blocks[is_tame][:count].reshape(70, -1), format=name)
    assert_array_equal(
        layer(np.eye(512, dtype=np.float32)), values[is_tame][:count].reshape(70, 512).T
    )


@pytest.mark.parametrize("block", [16, 32, 128])
def test_matmul_nbits_in_onnx_runtime(block):
    random = np.random.default_rng(3)
    x, codes = np.float32(random.normal(size=(9, 256))), random.integers(0, 256, 70 * 128, np.uint8)
    scales = np.float32(random.uniform(0.01, 0.1, (70, 256 // block)))
    eights = lutra.Packed(np.full(scales.size // 2, 0x88, np.uint8), "uint4", scales.shape)
    weight = Quantized(
        lutra.Packed(codes, "uint4", (70, 256)), lutra.BlockQuantization(scales, eights, block)
    )
    assert_allclose(
        Linear(weight)(x), OnnxRuntime().matmul_nbits(x, codes, scales, block)(), atol=1e-4
    )
