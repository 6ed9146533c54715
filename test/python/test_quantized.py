"""Quantized arrays stand for their real values."""

import lutra
import numpy as np
import pytest
import torch
from lutra import ChannelQuantization, Quantization, Quantized
from support import CODES, assert_same, random, to_numpy, to_torch

SOURCE, TARGET = Quantization(0.03125, 7), Quantization(0.0625, 20)
each_dtype = pytest.mark.parametrize("dtype", CODES, ids=str)


def reals(x):
    return (to_numpy(x.codes).astype(float) - x.quantization.zero_point) * x.quantization.scale


def assert_stands_for(x, expected, quantization, dtype):
    assert (x.quantization, x.dtype, x.shape) == (quantization, dtype, expected.shape)
    limits = np.iinfo(dtype)
    steps = (expected / quantization.scale + quantization.zero_point).clip(limits.min, limits.max)
    assert abs(x.codes - steps).max() <= 0.51


@each_dtype
def test_quantize_and_back(dtype):
    x = random((5, 40)) * 4
    codes = lutra.quantize(x, TARGET, dtype)
    assert_stands_for(codes, x, TARGET, dtype)
    assert_same(lutra.dequantize(codes), reals(codes).astype(np.float32))
    assert_same(lutra.dequantize(codes, np.float16), reals(codes).astype(np.float16))
    assert_stands_for(lutra.quantize(codes, SOURCE), reals(codes), SOURCE, dtype)
    for limits in (3, 30), (0, None), (None, 30):
        limited = lutra.quantize(x, Quantization(*TARGET[:2], *limits), dtype)
        assert_same(limited.codes, codes.codes.clip(*limits))


def test_arithmetic_decides_the_ties():
    ties, unit = np.float32([0.5, 2.5, -0.5]), Quantization(1)
    for name, codes in [
        *((name, [0, 2, 0]) for name in (None, "executorch", "onnx")),
        *((name, [1, 3, -1]) for name in ("tflite", "tvm")),
    ]:
        assert lutra.quantize(ties, unit, arithmetic=name).codes.tolist() == codes
    a = Quantized(np.int8([1, 5]), unit)
    for name, codes in ("onnx", [0, 2]), ("tflite", [1, 3]):
        half = lutra.add(a, 0, quantization=Quantization(2), arithmetic=name)
        assert half.codes.tolist() == codes


@each_dtype
def test_operators_that_compute_codes(dtype):
    a, b = Quantized(random((4, 50), dtype), SOURCE), Quantized(random(50, dtype, 1), TARGET)
    x, y = reals(a), reals(b)
    for function, inputs, expected in [
        (lutra.tanh, [a], np.tanh(x)),
        (lutra.relu, [a], np.maximum(x, 0)),
        (lutra.subtract, [a, b], x - y),
        (lutra.multiply, [a, -0.3], x * -0.3),
        (lutra.subtract, [1.01, a], 1.01 - x),
        (lutra.mean, [a, 0], x.mean(0)),
        (lutra.max, [a, 0], x.max(0)),
        (lutra.softmax, [a], np.exp(x) / np.exp(x).sum(1, keepdims=True)),
    ]:
        assert_stands_for(function(*inputs, quantization=TARGET), expected, TARGET, dtype)
        out = Quantized(np.empty(expected.shape, dtype), TARGET)
        assert function(*inputs, out=out) is out
        assert_stands_for(out, expected, TARGET, dtype)
        assert function(*inputs, quantization=TARGET, out=out.codes).codes is out.codes
    assert_same(lutra.less(a, b), x < y)
    assert_same(lutra.greater(a, 0.51), x > 0.51)


@each_dtype
def test_operators_that_keep_the_quantization(dtype):
    a = Quantized(random((1, 4, 6, 2), dtype), SOURCE)
    x, flags = reals(a), random(2, bool)
    windows = x.reshape(1, 2, 2, 3, 2, 2)
    for result, expected in [
        (lutra.sort(a, 2), np.sort(x, 2)),
        (lutra.topk(a, 1)[0], x.max(-1, keepdims=True)),
        (lutra.take(a, [1], 1), x[:, 1:2]),
        (lutra.transpose(a), x.T),
        (lutra.pad(a, 1), np.pad(x, 1)),
        (lutra.concatenate([a, a]), np.concatenate([x, x])),
        (lutra.where(flags, a, 1.0), np.where(flags, x, 1)),
        (lutra.min(a, 1), x.min(1)),
        (lutra.max_pool(a, 2), windows.max((2, 4))),
        (lutra.average_pool(a, 2), windows.mean((2, 4))),
    ]:
        assert_stands_for(result, expected, SOURCE, dtype)
    assert_same(lutra.argmax(a, 1), x.argmax(1))


@each_dtype
def test_plain_codes_where_no_scale_matters(dtype):
    x = random((1, 4, 6, 2), dtype)
    assert_same(lutra.sort(x, 2), np.sort(x, 2))
    assert_same(lutra.max(x, 1), x.max(1))
    assert_same(lutra.argmin(x, 1), x.argmin(1))
    assert_same(lutra.max_pool(x, 2), x.reshape(1, 2, 2, 3, 2, 2).max((2, 4)))
    assert_same(lutra.less(x, 3.5), x < 3.5)


@each_dtype
@pytest.mark.parametrize("convert", [list, np.array, torch.tensor])
def test_per_channel(convert, dtype):
    x, scales, zero_points = random((2, 3, 10)), [0.5, 0.125, 0.25], [1, 100, 30]
    codes = lutra.quantize(x, ChannelQuantization(convert(scales), convert(zero_points), -2), dtype)
    values = lutra.dequantize(codes)
    for i, each in enumerate(map(Quantization, scales, zero_points)):
        channel = Quantized(codes.codes[:, i], each)
        assert_stands_for(channel, x[:, i], each, dtype)
        assert_same(values[:, i], reals(channel).astype(np.float32))
    out = Quantized(np.empty_like(codes.codes), codes.quantization)
    assert_same(lutra.quantize(x, out=out).codes, codes.codes)


def test_choosing():
    assert lutra.choose_quantization([-1.0, 126.5], np.uint8) == (0.5, 2, 0, 255)
    assert lutra.choose_quantization([-63.5, 1, np.inf], symmetric=True) == (0.5, 0, -128, 127)
    assert lutra.choose_quantization(3.0, quant_min=-8, quant_max=4) == (0.25, -8, -8, 4)
    x = random((3, 4, 5))
    for array, axis in (x, 0), (x, 1), (x, -1), (x[0], 0), (x[0], 1), (x[0, 0], 0):
        chosen = lutra.choose_quantization(array, symmetric=True, axis=axis)
        peaks = abs(np.moveaxis(array, axis, 0)).reshape(array.shape[axis], -1).max(1)
        np.testing.assert_allclose(chosen.scales, peaks / 127, 1e-6)
        errors = abs(lutra.dequantize(lutra.quantize(array, chosen)) - array)
        assert not chosen.zero_points.any() and errors.max() <= 0.51 * chosen.scales.max()


def test_tensors_of_codes():
    x = random((3, 8))
    codes = lutra.quantize(to_torch(x), dtype=torch.uint8)
    assert codes.dtype == torch.uint8 and codes.quantization == lutra.choose_quantization(x, "u1")
    values = lutra.dequantize(codes, torch.bfloat16)
    assert values.dtype == torch.bfloat16
    np.testing.assert_allclose(values.float(), x, 2**-8, codes.quantization.scale * 0.51)


def test_dequantize_takes_a_channel_scale_of_zero():
    codes = lutra.Quantized(np.int8([[0, 0], [2, 4]]), lutra.ChannelQuantization([0, 0.5]))
    assert_same(lutra.dequantize(codes), np.float32([[0, 0], [1, 2]]))


def test_average_pool_rounds_as_litert_does():
    codes = np.int8([0, 1, 2, 3, -2, -3]).reshape(1, 1, 6, 1)
    x = lutra.Quantized(codes, lutra.Quantization(1))
    assert lutra.average_pool(x, (1, 2), arithmetic="tflite").codes.ravel().tolist() == [1, 3, -3]
    assert lutra.average_pool(x, (1, 2)).codes.ravel().tolist() == [0, 2, -2]


def test_average_pool_of_int16():
    x = lutra.Quantized(np.full((1, 17, 17, 1), 32767, np.int16), lutra.Quantization(0.1))
    assert lutra.average_pool(x, 17).codes.item() == 32767
