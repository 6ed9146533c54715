"""16-bit and 4-bit codes, small floats, blocks and dynamic quantization."""

import lutra
import numpy as np
import pytest
import torch
from lutra import BlockQuantization, Packed, Quantization, Quantized
from support import LAYOUTS, WRITABLE_LAYOUTS, assert_same, random

X = random((3, 64))
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("dtype", ["int16", "int32"])
def test_wide_codes(dtype, kind):
    unit = Quantization(2.0**-10, 3)
    codes = lutra.quantize(kind(X), unit, dtype)
    assert_same(codes.codes, (np.rint(X * 1024) + 3).astype(dtype))
    assert_same(lutra.dequantize(codes), np.rint(X * 1024) / 1024)
    plain = np.zeros(X.shape, dtype)
    lutra.quantize(X, unit, out=plain)
    assert_same(plain, codes.codes)
    assert_same(lutra.transpose(codes).codes, plain.T)


def test_int16_computes():
    codes = Quantized(np.int16([30000, -5, 7]), Quantization(0.5))
    assert_same(lutra.add(codes, 1, quantization=Quantization(1)).codes, np.int16([15001, -2, 4]))
    assert_same(lutra.sort(codes).codes, np.int16([-5, 7, 30000]))


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_fp8_in_both_frameworks(name):
    x = np.float32([1.06, -3, 1e6, 1e-3])
    assert lutra.convert(x, name, saturate=False).tobytes() == x.astype(name).tobytes()
    tensor = lutra.convert(torch.from_numpy(x), getattr(torch, name))
    limit = torch.finfo(tensor.dtype).max
    assert_same(
        lutra.convert(tensor, "float32"), x.clip(-limit, limit).astype(name).astype(x.dtype)
    )
    assert_same(lutra.convert(tensor, "float32"), tensor.float())
    scaled = lutra.quantize(X, Quantization(0.25), name)
    assert_same(lutra.dequantize(scaled), (X * 4).astype(name).astype(X.dtype) / 4)
    with pytest.raises(OverflowError, match=name):
        lutra.pad(tensor, 1, 1e6)


@each_layout
def test_four_bits_are_packed(layout):
    x = np.float32([[-8, -1, 0], [1, 2, 7], [9, 3, -2]])
    packed = lutra.convert(layout(x), "int4")
    assert (packed.dtype, packed.shape) == ("int4", (3, 3))
    assert_same(packed.data, np.uint8([0xF8, 0x10, 0x72, 0x37, 0x0E]))
    out = Packed(np.zeros(5, np.uint8), "int4", x.shape)
    assert lutra.convert(layout(x), out=out) is out
    assert_same(out.data, packed.data)
    again = Packed(layout(packed.data), "int4", x.shape)
    assert_same(lutra.convert(again, "float32"), x.clip(-8, 7))


@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS.values(), ids=WRITABLE_LAYOUTS)
def test_a_packed_array_is_written_to_any_out(layout):
    x = np.float32([[0.5, -6, 3], [0, 1.5, 4]])
    out = layout(np.zeros_like(x))
    lutra.convert(lutra.convert(x, "float4_e2m1fn"), out=out)
    assert_same(out, x)


def test_packed_bytes_may_overlap_out():
    memory = np.uint8([0x21, 0x43, 0, 0])
    lutra.convert(Packed(memory[:2], "uint4", (4,)), out=memory)
    assert_same(memory, np.uint8([1, 2, 3, 4]))


@pytest.mark.parametrize("axis", [0, -1])
def test_blockwise(axis):
    x = random((5, 7))
    shape = (2, 7) if axis == 0 else (5, 3)
    scales, zeros = np.exp2(random(shape).round()), np.abs(random(shape)).round()
    spread = (np.repeat(each, 3, axis)[:5, :7] for each in (scales, zeros))
    wide_scales, wide_zeros = spread
    steps = (np.rint(x / wide_scales) + wide_zeros).clip(0, 15) - wide_zeros
    blocks = BlockQuantization(scales, lutra.convert(zeros, "uint4"), 3, axis)
    codes = lutra.quantize(torch.from_numpy(x), blocks, "uint4")
    assert isinstance(codes.codes.data, torch.Tensor)
    assert_same(lutra.dequantize(codes), steps * wide_scales)


@each_layout
def test_gguf_blocks(layout):
    blocks = lutra.quantize_blocks(layout(X), "q8_0")
    assert (blocks.dtype, blocks.shape) == (np.uint8, (3, 68))
    error = lutra.dequantize_blocks(layout(blocks), "q8_0") - X
    assert abs(error).max() < abs(X).max() / 200


@pytest.mark.parametrize("kind", [*LAYOUTS.values(), torch.from_numpy], ids=[*LAYOUTS, "torch"])
def test_quantize_rows(kind):
    settings = {"symmetric": True, "full_range": True}
    rows = lutra.quantize_rows(kind(X), "uint8", sums=True, **settings)
    assert_same(rows.scales, abs(X).max(1) / np.float32(127.5))
    assert_same(rows.zero_points, np.int32([128] * 3))
    chosen = lutra.choose_quantization(X, "uint8", axis=0, **settings)
    codes = lutra.quantize(X, chosen, "uint8").codes
    assert_same(rows.codes, codes)
    assert_same(rows.sums, codes.sum(1, np.float32))
    assert lutra.quantize_rows(X[0]).sums is None


PACKED = Packed(np.uint8([1, 2]), "int4", (4,))
ONES = np.ones((3, 2), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: lutra.sort(PACKED), TypeError, "x is a Packed"),
        (lambda: lutra.convert(X[0, :5], out=PACKED), ValueError, "out has shape"),
        (
            lambda: lutra.convert(Packed(PACKED.data, "int4", (5,)), "f"),
            ValueError,
            "takes 3 of uint8",
        ),
        (lambda: lutra.convert(Packed(PACKED.data, "int8", (2,)), "f"), TypeError, "int8"),
        (
            lambda: lutra.quantize(X, BlockQuantization(ONES, None, 16)),
            ValueError,
            "scales has shape",
        ),
        (lambda: lutra.quantize(X, BlockQuantization(ONES, None, 0)), ValueError, "block_size"),
        (
            lambda: lutra.quantize(X, BlockQuantization(ONES, ONES)),
            TypeError,
            "zero_points is float32",
        ),
        (lambda: lutra.quantize(X, BlockQuantization(ONES * 0)), ValueError, "scale"),
        (lambda: lutra.quantize_blocks(ONES, "q4_0"), ValueError, "multiple of 32"),
        (lambda: lutra.quantize_blocks(X, "q9_0"), ValueError, "format is 'q9_0'"),
        (lambda: lutra.quantize_blocks(X, "q5_0"), TypeError, "format is q5_0"),
        (lambda: lutra.dequantize_blocks(PACKED.data, "mxfp4"), ValueError, "takes 17"),
        (lambda: lutra.quantize_rows(X, full_range=True), ValueError, "only for symmetric"),
    ],
)
def test_mistakes(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_fp4_with_fp8_scales():
    blocks = lutra.BlockQuantization(np.array([1.5], "float8_e4m3fn"), block_size=2)
    codes = lutra.Quantized(lutra.convert(np.float32([6, -0.5]), "float4_e2m1fn"), blocks)
    assert_same(lutra.dequantize(codes), np.float32([9, -0.75]))


def test_quantize_rows_pads_for_xnnpack():
    x = random((2, 3, 8))
    plain = lutra.quantize_rows(x, sums=True)
    padded = lutra.quantize_rows(x, sums=True, pad_for_xnnpack=True)
    assert_same(padded.codes, plain.codes)
    for ours, unpadded in zip(padded[1:], plain[1:], strict=True):
        assert_same(ours, np.pad(unpadded.ravel(), (0, 15), "edge"))
    assert lutra.quantize_rows(x[:0], pad_for_xnnpack=True).scales.shape == (0,)
