"""Data movement and the ordering of int64 are what PyTorch gives, on random shapes."""

import lutra
import numpy as np
import torch
from random_tensors import CODES, FLOATS, INTEGERS, each_dtype, to_torch, trials

INT64 = INTEGERS[1]
each_size = each_dtype(CODES[1], FLOATS[1], FLOATS[0], INT64)


def random_slices(trial, shape):
    starts = [trial.below(n) // 2 for n in shape]
    ends = [n - trial.below(n - start) // 2 for start, n in zip(starts, shape, strict=True)]
    return tuple(
        slice(*ends, trial.pick([1, 1, 1, 2, 3])) for ends in zip(starts, ends, strict=True)
    )


@each_size
def test_slice_flip_and_expand(dtype):
    for trial in trials():
        shape = trial.shape()
        x, slices = trial.tensor(trial.broadcastable(shape), dtype), random_slices(trial, shape)
        flipped = [axis for axis in range(len(shape)) if trial.below(4) == 0]
        ours = lutra.copy(np.flip(np.broadcast_to(x, shape)[slices], flipped))
        trial.assert_same(ours, to_torch(x).expand(shape)[slices].flip(flipped))


@each_size
def test_write_into_a_slice(dtype):
    for trial in trials():
        y = trial.tensor(trial.shape(), dtype)
        slices, expected = random_slices(trial, y.shape), to_torch(y)
        x = trial.tensor(y[slices].shape, dtype)
        expected[slices] = to_torch(x)
        lutra.copy(x, out=y[slices])
        trial.assert_same(y, expected)


@each_size
def test_transpose(dtype):
    for trial in trials():
        x = trial.tensor(trial.shape(2, trial.pick([3, 8])), dtype)
        permutation = trial.random.permutation(x.ndim).tolist()
        trial.assert_same(lutra.transpose(x, permutation), to_torch(x).permute(permutation))


@each_size
def test_pad(dtype):
    for trial in trials():
        x, value = trial.tensor(trial.shape(1, 4), dtype), trial.below(100)
        margins = trial.random.choice([0, 0, 1, 2, 5], (x.ndim, 2))
        theirs = torch.nn.functional.pad(to_torch(x), margins[::-1].ravel().tolist(), value=value)
        trial.assert_same(lutra.pad(x, margins.tolist(), value), theirs)


@each_size
def test_concatenate(dtype):
    for trial in trials():
        shape, inputs = list(trial.shape()), []
        axis = trial.axis(shape)
        longest = shape[axis]
        for _ in range(trial.pick([1, 2, 3, 40])):
            shape[axis] = trial.below(longest + 2)
            inputs.append(trial.tensor(shape, dtype))
        theirs = torch.cat([to_torch(x) for x in inputs], axis)
        trial.assert_same(lutra.concatenate(inputs, axis), theirs)


def test_int64_ordering():
    for trial in trials():
        x, is_descending = trial.tensor(trial.shape(1, 3), INT64), bool(trial.below(2))
        axis = trial.axis(x.shape)
        theirs = to_torch(x).sort(dim=axis, descending=is_descending, stable=True)
        values = lutra.sort(x, axis, descending=is_descending)
        indices = lutra.argsort(x, axis, descending=is_descending)
        k = min(trial.pick([0, 1, 5, 50, 2000]), x.shape[axis])
        top = lutra.topk(x, k, axis, largest=is_descending)
        for whole, first, expected in zip((values, indices), top, theirs, strict=True):
            trial.assert_same(whole, expected)
            trial.assert_same(first, expected.narrow(axis, 0, k))


def test_int64_searchsorted():
    for trial in trials():
        sequence, is_right = np.sort(trial.tensor(trial.shape(1, 1), INT64)), bool(trial.below(2))
        values = trial.tensor(trial.shape(), INT64)
        indices = lutra.searchsorted(sequence, values, "right" if is_right else "left")
        theirs = torch.searchsorted(to_torch(sequence), to_torch(values), right=is_right)
        trial.assert_same(indices, theirs)
