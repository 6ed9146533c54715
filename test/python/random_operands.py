"""Random shapes, arrays, views and numbers, for the differential test."""

import random

import ml_dtypes
import numpy as np
import torch
from support import BFLOAT16, FLOATS, FORWARD_LAYOUTS, INTEGERS, LAYOUTS, to_torch

SMALL_INTEGERS = [np.dtype(np.int8), np.dtype(np.uint8), np.dtype(np.int16)]
WHOLE = [*INTEGERS, *SMALL_INTEGERS]
BOOL = [np.dtype(bool)]
ORDERED = [*FLOATS, *WHOLE]
EVERY_DTYPE = [*ORDERED, *BOOL, np.dtype(np.float64)]

SPECIAL_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, 0.5, 2.5, 1000.0, 1e-7, 60000.0]
NOT_FINITE = [np.inf, -np.inf, np.nan]
WHOLE_NUMBERS = [0, 1, -1, 2, 3, 7, 8, 127, -128, 255, 300, 2049, 2**24 + 1, 2**31 - 1, -(2**31)]
WHOLE_NUMBERS += [2**40, -(2**40), 2**63 - 1, 2**70]
REAL_NUMBERS = [*SPECIAL_FLOATS, *NOT_FINITE, 1e-8, -0.3, 1e5, 1e-50, 1e39, 1 + 1e-10]


def is_float(dtype):
    return dtype.kind == "f" or dtype == BFLOAT16


class Source(random.Random):
    """Everything in one case comes from one of these, and so from its seed."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numpy = np.random.default_rng(seed)
        self.is_torch = self.chance(0.5)
        # Each array that the call gets, with a copy of its elements.
        self.given = []

    def chance(self, probability):
        return self.random() < probability

    def dtype(self, usual=EVERY_DTYPE):
        return self.choice(usual if self.chance(0.9) else EVERY_DTYPE)

    def shape(self, least_rank=0, most_rank=4):
        extents = [1, 1, 2, 2, 3, 3, 4, 5, 7] + [0] * self.chance(0.15)
        shape = [self.choice(extents) for _ in range(self.randint(least_rank, most_rank))]
        if shape and self.chance(0.3):
            shape[self.randrange(len(shape))] = self.choice([16, 33, 67, 130, 130, 2500])
        return tuple(shape)

    def broadcastable(self, shape):
        if self.chance(0.5):
            return shape
        return tuple(1 if self.chance(0.3) else n for n in shape[self.randint(0, len(shape)) :])

    def axis(self, shape):
        rank = max(len(shape), 1)
        return self.randrange(-rank, rank) if self.chance(0.97) else rank

    def values(self, shape, dtype, is_tame=False):
        """A dense NumPy array. Unless it is tame, it may have extreme values."""
        if dtype.kind == "b":
            return np.asarray(self.numpy.random(shape) < self.choice([0.05, 0.5, 0.95]))
        if is_float(dtype):
            values = self.numpy.normal(0, self.choice([1, 4]), shape)
            values = np.rint(values) if self.chance(0.2) else values
            specials = SPECIAL_FLOATS + NOT_FINITE + [float(ml_dtypes.finfo(dtype).max)]
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            is_full = not is_tame and self.chance(0.5)
            values = self.numpy.integers(*((low, high) if is_full else (max(low, -9), 40)), shape)
            specials = [low, high, 0, 1, -1 if low else 2]
        if not is_tame and self.chance(0.5):
            is_special = self.numpy.random(shape) < 0.2
            values = np.where(is_special, self.numpy.choice(specials, shape), values)
        return np.array(values).astype(dtype)

    def view(self, values):
        """An array or a tensor of the case's framework with those elements, in some layout."""
        layouts = FORWARD_LAYOUTS if self.is_torch else LAYOUTS
        is_negated = self.is_torch and is_float(values.dtype) and self.chance(0.15)
        view = np.array(-values if is_negated else values)
        if view.ndim > 1 and self.chance(0.2):
            order = self.numpy.permutation(view.ndim)
            view = view.transpose(order).copy().transpose(np.argsort(order))
        elif view.ndim > 0 and view.size > 0 and self.chance(0.6):
            name = self.choice(list(layouts))
            if not (name == "byte-swapped" and view.dtype == BFLOAT16):
                view = layouts[name](view)
        if self.is_torch:
            view = torch._neg_view(to_torch(view)) if is_negated else to_torch(view)
        self.given.append((view, values.copy()))
        return view

    def array(self, shape, dtype, is_tame=False):
        """The elements, and the view of them that Lutra gets, which may repeat its first row."""
        if shape and shape[0] > 1 and self.chance(0.05):
            row = self.values((1, *shape[1:]), dtype, is_tame)
            expand = torch.broadcast_to if self.is_torch else np.broadcast_to
            return np.broadcast_to(row, shape).copy(), expand(self.view(row), shape)
        values = self.values(shape, dtype, is_tame)
        return values, self.view(values)

    def number(self, beside):
        """One of Python's numbers or NumPy's scalars, which mostly suits that dtype."""
        if self.chance(0.05):
            return self.choice([True, False, np.True_])
        is_real = self.chance(0.7 if is_float(beside) else 0.1)
        number = self.choice(REAL_NUMBERS if is_real else WHOLE_NUMBERS[: self.choice([7, 99])])
        if self.chance(0.6):
            return number
        dtype = self.choice([*FLOATS, np.dtype(np.float64)] if is_real else WHOLE)
        if not is_real and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
            return number
        return np.array(number).astype(dtype)[()]

    def operand(self, shape, dtype):
        """A number or an array, twice: as the reference gets it, and as Lutra does."""
        if self.chance(0.5):
            number = self.number(dtype)
            return number.item() if self.is_torch and hasattr(number, "item") else number, number
        return self.array(self.broadcastable(shape), self.dtype([dtype]))
