#!/usr/bin/python3
"""The reductions, cumsum and pooling in the lutra tool, against NumPy."""

import unittest

import numpy as np
from cli_case import ToolCase
from numpy.lib.stride_tricks import sliding_window_view

# Small whole numbers, whose sums are exact in any order.
WHOLE = np.random.default_rng(1).integers(-9, 10, (2, 7, 8, 3))
X = WHOLE.astype(np.float32)
CODES = WHOLE.astype(np.int8)

REDUCTIONS = {
    "sum": np.sum,
    "mean": np.mean,
    "sum_squared": lambda x, axis: np.sum(x * x, axis),
    "mean_squared": lambda x, axis: np.mean(x * x, axis),
    "max": np.max,
    "min": np.min,
    "argmax": np.argmax,
    "argmin": np.argmin,
}


def windows(x, size, stride, dilation=(1, 1), padding=((0, 0), (0, 0))):
    """As [batch, height, width, channels, *size], with NaN for the padding."""
    padded = np.pad(x.astype(np.float32), [(0, 0), *padding, (0, 0)], constant_values=np.nan)
    spans = [(n - 1) * step + 1 for n, step in zip(size, dilation, strict=True)]
    every = sliding_window_view(padded, spans, (1, 2))
    return every[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]


class ReductionsTest(ToolCase):
    def test_reduces(self):
        for name, reduce in REDUCTIONS.items():
            self.expect(reduce(X, None), name, X)
            self.expect(reduce(X, -2), f"{name} --axis -2", X)
        for name, mask in ("any", X > 7), ("all", X > -8):
            self.expect(getattr(np, name)(mask, 1), f"{name} --axis 1", mask)

    def test_takes_a_list_of_axes(self):
        for text in "0,2", "(-2,\t0)", "[2,0,]\r":
            self.expect(X.sum((0, 2)), f"sum --axis {text}", X)
        self.expect(X.max((1, 2), keepdims=True), "max --keep-dims --axis 1,2", X)
        self.expect(X, "sum --axis ()", X)
        self.expect(X.max(1), "max --axis 1,-3", X)
        self.expect(np.zeros((2, 8, 3), np.float32), "sum --axis 1", X[:, :0])
        for text in "", "0,", "0;1", "1.0", "0\t1", "0," * 64 + "0":
            self.expect_refusal("with commas between", f"sum --axis={text}", X)
        for text, words in ("0,4", "is 4"), ("-5", "is -5"):
            self.expect_refusal(words, f"sum --axis {text}", X)
        self.expect_refusal("invalid_parameter", "max --axis 1", X[:, :0])

    def test_chooses_the_datatype(self):
        self.expect(np.sum(X > 0, 1), "sum --axis 1", X > 0)
        self.expect(np.sum(X > 0, dtype=np.int32), "sum --output-type int32", X > 0)
        self.expect(np.sum(WHOLE << 40), "sum", WHOLE << 40)
        self.expect(np.float32(5001), "sum --output-type fp32", np.ones(5001, np.float16))
        self.expect(np.int32(X.argmax(1)), "argmax --axis 1 --index-type int32", X)
        self.expect_refusal("--index-type does not apply", "max --index-type int32", X)
        self.expect_refusal("unsupported_parameter", "max --output-type int32", X)

    def test_sums_int32_as_int64(self):
        large = np.int32([2**31 - 1, 1])
        self.expect(np.int64(2**31), "sum", large)
        self.expect(np.int64((2**31 - 1) ** 2 + 1), "sum_squared", large)
        self.expect(np.int64([2**31 - 1, 2**31]), "cumsum", large)
        self.expect(np.int64([1, 2]), "cumsum", large > 0)
        self.expect(np.int32(-(2**31)), "sum --output-type int32", large)
        self.expect(large.cumsum(dtype=np.int32), "cumsum --output-type int32", large)
        self.expect_refusal("int32 or int64", "cumsum --output-type fp16", large)

    def test_a_scalar_has_an_axis(self):
        self.expect(np.int64(0), "argmax --axis 0", np.float32(3))
        self.expect(np.float32(3), "sum --axis -1", np.float32(3))
        self.expect(np.float32([3]), "cumsum", np.float32(3))
        self.expect_refusal("invalid_parameter", "sum --axis 1", np.float32(3))

    def test_averages_codes(self):
        codes = np.int8([0, 1, 2, 3, -2, -3]).reshape(1, 1, 6, 1)
        command = "average_pool --window 1,2 --input-quantization 1,0 --arithmetic tflite"
        self.expect(np.int8([1, 3, -3]).reshape(1, 1, 3, 1), command, codes)
        wide = np.full((1, 17, 17, 1), 32767, np.int16)
        self.expect(wide[:, :1, :1], "average_pool --window 17 --input-quantization 0.1,0", wide)

    def test_reduces_codes(self):
        self.expect(CODES.max(1), "max --axis 1", CODES)
        self.expect(CODES.min(1), "min --axis 1 --input-quantization 0.5,3", CODES)
        self.expect(CODES.argmin(1), "argmin --axis 1", CODES)
        total = "sum --axis 3 --input-quantization 0.5,3 --output-quantization 0.25,1"
        self.expect(np.int8((WHOLE - 3).sum(3) * 2 + 1), total, CODES)
        self.expect_refusal("needs --input-quantization", "mean", CODES)

    def test_cumsum(self):
        self.expect(X.cumsum(-1), "cumsum", X)
        self.expect(WHOLE.cumsum(1), "cumsum --axis 1", WHOLE)
        self.expect_refusal("axis is 4", "cumsum --axis 4", X)
        self.expect_refusal("a whole number", "cumsum --axis 0,1", X)

    def test_pools(self):
        cases = {
            "--window 2": windows(X, (2, 2), (2, 2)),
            "--window 3,2 --stride 1,2 --padding 1,0": windows(
                X, (3, 2), (1, 2), padding=[(1, 1), (0, 0)]
            ),
            "--window 3 --stride 2 --padding-before 0,1 --padding-after 1,0": windows(
                X, (3, 3), (2, 2), padding=[(0, 1), (1, 0)]
            ),
            "--window 2 --ceil-mode": windows(X, (2, 2), (2, 2), padding=[(0, 1), (0, 0)]),
        }
        for options, each in cases.items():
            self.expect(np.nanmax(each, (4, 5)), f"max_pool {options}", X)
            self.expect_close(np.nanmean(each, (4, 5)), f"average_pool {options}", X)
        dilated = windows(X, (2, 2), (1, 1), (3, 2)).max((4, 5))
        self.expect(dilated, "max_pool --window 2 --stride 1 --dilation 3,2", X)
        counted = np.nansum(windows(X, (2, 2), (2, 2), padding=[(1, 1)] * 2), (4, 5)) / 4
        self.expect(counted, "average_pool --window 2 --padding 1 --count-padding", X)

    def test_pools_codes(self):
        each = windows(CODES, (2, 2), (2, 2))
        self.expect(np.int8(each.max((4, 5))), "max_pool --window 2", CODES)
        average = "average_pool --window 2 --input-quantization 0.1,0"
        self.expect(np.int8(each.mean((4, 5)).round()), average, CODES)

    def test_names_what_is_wrong_with_a_pooling(self):
        cases = {
            "max_pool": "needs --window",
            "max_pool --window 3x3": "with commas between",
            "max_pool --window 1,2,3": "one for each of 2 axes",
            "max_pool --window 0": "invalid_parameter",
            "max_pool --window 2 --stride 0": "stride",
            "max_pool --window 2 --count-padding": "does not apply to max_pool",
        }
        for command, words in cases.items():
            self.expect_refusal(words, command, X)
        self.expect_refusal("[batch, height, width, channels]", "max_pool --window 2", X[0])


if __name__ == "__main__":
    unittest.main()
