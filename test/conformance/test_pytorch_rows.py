"""Reductions, softmax, norms, RoPE, pooling and sampling beside PyTorch's, on random shapes.

Where a result is rounded, PyTorch computes in fp64 and Lutra is held to its documented bound.
"""

import math

import lutra
import numpy as np
import pytest
import torch
from random_tensors import (
    BOOL,
    CODES,
    FLOATS,
    INTEGERS,
    ULP,
    dequantized,
    each_dtype,
    in_steps,
    to_torch,
    torch_dtype,
    trials,
)
from torch.nn import functional

FP32 = FLOATS[0]
LEAST_NORMAL = 2.0**-126


def random_axes(trial, rank):
    axes = trial.random.permutation(rank)[: 1 + trial.below(rank)].tolist()
    return [axis - rank * trial.below(2) for axis in axes]


def reduce(name, x, axes, dtype=None, **keywords):
    return getattr(lutra, name)(x, axes, keepdims=True, dtype=dtype, **keywords)


def sum_error(magnitudes, n):
    """Of a pairwise sum of n terms, with one rounding before it and one after."""
    return (math.ceil(math.log2(n)) + 2) * ULP / 2 * magnitudes


@each_dtype(*FLOATS)
@pytest.mark.parametrize("name", ["sum", "mean", "sum_squared", "mean_squared"])
def test_float_sum(name, dtype):
    function = torch.mean if "mean" in name else torch.sum
    for trial in trials():
        x = trial.tensor(trial.shape(), dtype, trial.pick([0, 0, 0.002]))
        axes, terms = random_axes(trial, x.ndim), to_torch(x).double() ** (1 + ("squared" in name))
        ours = reduce(name, x, axes, trial.pick([dtype, FP32]))
        allowed = sum_error(function(terms.abs(), axes, True), x.size // ours.size)
        trial.assert_near(ours, function(terms, axes, True), allowed)


@each_dtype(*INTEGERS, BOOL)
def test_integer_sum(dtype):
    for trial in trials():
        x = trial.tensor(trial.shape(), dtype)
        axes, target = random_axes(trial, x.ndim), trial.pick(INTEGERS) if dtype == BOOL else dtype
        theirs = to_torch(x).sum(axes, True, dtype=torch_dtype(target))
        trial.assert_same(reduce("sum", x, axes, target), theirs)


@each_dtype(*CODES)
@pytest.mark.parametrize("name", ["sum", "mean"])
def test_8_bit_sum(name, dtype):
    for trial in trials():
        x, source = trial.tensor(trial.shape(), dtype), trial.quantization(dtype)
        axes = random_axes(trial, x.ndim)
        exact = getattr(torch, name)(dequantized(x, source), axes, True)
        target = trial.quantization(dtype)._replace(
            scale=np.float32(exact.abs().max() / 120 + 0.01)
        )
        ours = reduce(name, lutra.Quantized(x, source), axes, quantization=target).codes
        trial.assert_near(ours, in_steps(exact, target, dtype), 0.501)


@each_dtype(*FLOATS, *INTEGERS, *CODES)
@pytest.mark.parametrize("name", ["max", "min"])
def test_extreme(name, dtype):
    for trial in trials():
        x = trial.tensor(trial.shape(), dtype, trial.pick([0, 0.002, 0.1]))
        # PyTorch does not order the zeros.
        x[x == 0] = 0
        axes, axis = random_axes(trial, x.ndim), trial.axis(x.shape)
        theirs = getattr(torch, f"a{name}")(to_torch(x), axes, True)
        trial.assert_same(reduce(name, x, axes), theirs)
        theirs = getattr(torch, f"arg{name}")(to_torch(x), axis, True)
        index = trial.pick(INTEGERS)
        ours = reduce(f"arg{name}", x, [axis], index)
        trial.assert_same(ours, theirs.to(torch_dtype(index)))


@pytest.mark.parametrize("name", ["any", "all"])
def test_any_and_all(name):
    for trial in trials():
        x = trial.tensor(trial.shape(), BOOL)
        axes = random_axes(trial, x.ndim)
        trial.assert_same(reduce(name, x, axes), getattr(torch, name)(to_torch(x), axes, True))


@each_dtype(*FLOATS, *INTEGERS)
def test_cumsum(dtype):
    for trial in trials():
        x = trial.tensor(trial.shape(), dtype, trial.pick([0, 0.002]))
        axis = trial.axis(x.shape)
        if dtype in INTEGERS:
            trial.assert_same(
                lutra.cumsum(x, axis, dtype=dtype),
                to_torch(x).cumsum(axis, dtype=torch_dtype(dtype)),
            )
        else:
            trial.assert_near(lutra.cumsum(x, axis), to_torch(x).double().cumsum(axis), 0)


def masked(trial, scores, dtype):
    """Returns a random mask or None, and the scores with it applied."""
    mask_dtype = trial.pick([None, BOOL, dtype, FP32])
    if mask_dtype is None:
        return None, scores
    mask = trial.tensor(trial.broadcastable(scores.shape), mask_dtype)
    if mask_dtype == BOOL:
        # Added, as by PyTorch's attention, so it does not hide a NaN.
        return mask, scores + torch.where(to_torch(mask), 0, -math.inf)
    mask[trial.random.random(mask.shape) < 0.2] = -np.inf
    return mask, scores + to_torch(mask).float()


@each_dtype(*FLOATS)
@pytest.mark.parametrize("form", ["plain", "log", "causal", "masked rows zero"])
def test_softmax(form, dtype):
    softmax = lutra.log_softmax if form == "log" else lutra.softmax
    settings = {"causal": form == "causal", "masked_rows_zero": form == "masked rows zero"}
    function = {"log": torch.log_softmax, "masked rows zero": torch.ops.aten._safe_softmax}
    for trial in trials():
        x = trial.tensor(trial.shape(1 + (form == "causal")), dtype, trial.pick([0, 0, 0.002]))
        axis, scale = trial.axis(x.shape), trial.pick([1, 1, 0.125, 0.3, 9, 100])
        mask, scores = masked(trial, to_torch(x).float() * float(np.float32(scale)), dtype)
        if form == "causal":
            axis, (rows, n) = -1, x.shape[-2:]
            scores = scores.masked_fill(~torch.ones(rows, n, dtype=bool).tril(n - rows), -math.inf)
        exact = function.get(form, torch.softmax)(scores.double(), axis)
        allowed = 4 * exact.abs().clamp(1) if form == "log" else 16 * exact.clamp(LEAST_NORMAL)
        ours = softmax(x, axis, mask=mask, scale=scale, **settings)
        trial.assert_near(ours, exact, allowed * ULP)


@each_dtype(*CODES)
def test_8_bit_softmax(dtype):
    target = lutra.Quantization(1 / 256, np.iinfo(dtype).min)
    for trial in trials():
        x, source = trial.tensor(trial.shape(), dtype), trial.quantization(dtype)
        axis = trial.axis(x.shape)
        exact = in_steps(dequantized(x, source).softmax(axis), target, dtype)
        ours = lutra.softmax(lutra.Quantized(x, source), axis, quantization=target)
        trial.assert_near(ours.codes, exact, 0.51)


@each_dtype(*FLOATS)
@pytest.mark.parametrize("name", ["layer", "rms", "l2"])
def test_norm(name, dtype):
    for trial in trials():
        x = trial.tensor(trial.shape(2, 2), dtype) + dtype.type(trial.pick([0, 0, 3, 1000]))
        row, epsilon = x.shape[1:], float(np.float32(trial.pick([1e-12, 1e-5, 0.1])))
        weight, bias, residual = (
            trial.tensor(shape, dtype) if trial.below(2) else None for shape in (row, row, x.shape)
        )
        total = None if residual is None else np.empty_like(x)
        norm = getattr(lutra, f"{name}_norm")
        ours = norm(x, weight, bias, eps=epsilon, residual=residual, sum_out=total)
        summed = to_torch(x)
        if residual is not None:
            summed += to_torch(residual)
            trial.assert_same(total, summed)
        if name == "l2":
            unit = functional.normalize(summed.double(), eps=epsilon)
        else:
            unit = getattr(functional, f"{name}_norm")(summed.double(), row, eps=epsilon)
        error = 4 * unit.abs().clamp(1) if name == "layer" else 6 * unit.abs()
        factor = 1 if weight is None else to_torch(weight).double()
        exact = unit * factor + (0 if bias is None else to_torch(bias).double())
        trial.assert_near(ours, exact, (error * abs(factor) + exact.abs() / 2) * ULP)


@each_dtype(*FLOATS)
@pytest.mark.parametrize("interleaved", [False, True])
def test_rope(interleaved, dtype):
    for trial in trials():
        batch, tokens, heads, half = trial.shape(4, 4)
        x = trial.tensor((batch, tokens, heads, 2 * half + trial.pick([0, 0, 1, 6])), dtype)
        angles = to_torch(trial.tensor((tokens, 1, half), FP32))
        c, s, theirs = angles.cos(), angles.sin(), to_torch(x).float()
        first, second = (slice(0, half), slice(half, 2 * half))
        if interleaved:
            first, second = slice(0, 2 * half, 2), slice(1, 2 * half, 2)
        a, b = theirs[..., first], theirs[..., second]
        theirs[..., first], theirs[..., second] = a * c - b * s, b * c + a * s
        ours = lutra.rope(x, c[:, 0].numpy(), s[:, 0].numpy(), interleaved=interleaved)
        trial.assert_same(ours, theirs.to(torch_dtype(dtype)))


def random_pooling(trial, dtype, most_dilation):
    """An NCHW image, and the size, stride, padding and dilation of a window that fits it."""
    size, stride, dilation = (1 + trial.random.integers(0, n, 2) for n in (5, 3, most_dilation))
    padding = trial.random.integers(0, size // 2 + 1)
    extents = (size - 1) * dilation + 1 + trial.random.integers(0, 12, 2)
    shape = 1 + trial.below(2), trial.pick([1, 3, 8, 17, 64, 130]), *extents
    window = [field.tolist() for field in (size, stride, padding, dilation)]
    return trial.tensor(shape, dtype, trial.pick([0, 0.02])), window


@each_dtype(*FLOATS, *CODES)
def test_max_pooling(dtype):
    for trial in trials():
        (x, window), is_ceiling = random_pooling(trial, dtype, 3), bool(trial.below(2))
        # PyTorch does not order the zeros.
        x[x == 0] = 0
        theirs = functional.max_pool2d(to_torch(x).float(), *window, is_ceiling)
        ours = lutra.max_pool(
            x.transpose(0, 2, 3, 1), *window[:3], dilation=window[3], ceil_mode=is_ceiling
        )
        trial.assert_same(ours.transpose(0, 3, 1, 2), theirs.to(torch_dtype(dtype)))


@each_dtype(*FLOATS, *CODES)
def test_average_pooling(dtype):
    for trial in trials():
        x, window = random_pooling(trial, dtype, 1)
        is_ceiling, counts_padding = bool(trial.below(2)), bool(trial.below(2))
        settings = *window[:3], is_ceiling, counts_padding
        zero_point = trial.below(100) if dtype in CODES else 0
        quantization = lutra.Quantization(1, zero_point)
        reals = dequantized(x, quantization)
        exact = functional.avg_pool2d(reals, *settings)
        image = x.transpose(0, 2, 3, 1)
        image = lutra.Quantized(image, quantization) if dtype in CODES else image
        ours = lutra.average_pool(
            image, *window[:3], ceil_mode=is_ceiling, count_padding=counts_padding
        )
        ours = (ours.codes if dtype in CODES else ours).transpose(0, 3, 1, 2)
        if dtype in CODES:
            trial.assert_same(ours, (exact.round() + zero_point).to(torch_dtype(dtype)))
        else:
            magnitudes = functional.avg_pool2d(reals.abs(), *settings)
            trial.assert_near(ours, exact, sum_error(magnitudes, math.prod(window[0])))


@each_dtype(*FLOATS)
def test_sampling(dtype):
    for trial in trials():
        logits = trial.tensor(trial.shape(2, 2), dtype)
        draws = trial.random.random(len(logits), np.float32)
        temperature, top_k = trial.pick([0.5, 1, 4]), trial.pick([0, 0, 1, 5, 50])
        top_p, min_p = trial.pick([1, 0.91, 0.37]), trial.pick([0, 0, 0.06])
        tokens = lutra.sample(
            logits, draws, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p
        )
        ranked, order = to_torch(logits).double().sort(descending=True, stable=True)
        shares = (ranked[:, : top_k or None] / temperature).softmax(1)
        is_kept = (shares.cumsum(1) - shares < top_p) & (shares >= min_p * shares[:, :1])
        running = (shares * is_kept).cumsum(1)
        places = torch.searchsorted(running, to_torch(draws)[:, None] * running[:, -1:], right=True)
        trial.assert_same(tokens, order.gather(1, places)[:, 0].int())
