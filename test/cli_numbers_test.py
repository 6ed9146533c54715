#!/usr/bin/python3
"""The lutra tool on bool and int64, and on numbers that are typed in place of arrays."""

import unittest

import numpy as np
from cli_case import ToolCase, X, bf16, saved

BIG = np.int64([2**62 + 1, -(2**40), 7])
CODES = np.int8([-20, -3, 0, 40])
# Their real values are -8.5, 0, 1.5 and 21.5.
FROM = "--input-quantization 0.5,-3"


class NumbersTest(ToolCase):
    def test_reads_and_writes_int64(self):
        self.expect(-BIG, "negate", BIG.astype(">i8"))
        self.expect(BIG // BIG[::-1], "floor_divide", BIG, BIG[::-1])
        self.expect(np.sort(BIG), "sort", BIG)
        self.expect(BIG.astype(np.float32), "convert --output-type fp32", BIG)

    def test_reads_and_writes_bool(self):
        self.expect(X <= 0, "logical_not", np.asfortranarray(X > 0))
        self.expect((X > 0) ^ (X[0] < -1), "logical_xor", X > 0, X[0] < -1)
        self.expect(
            np.int32([0, 1, 1]), "convert --output-type int32", np.uint8([0, 1, 9]).view("?")
        )
        self.expect(BIG != 0, "convert --output-type Bool", BIG)
        self.expect_refusal("does not take bool", "exp", X > 0)
        self.expect_refusal("int8 or uint8", "lut", X > 0, np.arange(256, dtype="u1"))

    def test_gives_bool_for_questions(self):
        x = np.float32([np.nan, -np.inf, 0, 1, 2])
        for name in "equal", "not_equal", "less", "less_equal", "greater", "greater_equal":
            self.expect(getattr(np, name)(x[:, None], x), name, x[:, None], x)
        self.expect(np.isnan(x), "is_nan", x.astype(np.float16))
        self.expect(np.isfinite(x), "is_finite", x)
        less = f"less {FROM} --input-quantization 0.1,0"
        self.expect(np.array([True, False, False, False]), less, CODES, CODES)
        self.expect_refusal("does not apply", f"{less} --output-quantization 1,0", CODES, CODES)

    def test_truncates_and_keeps_nothing_when_told_to(self):
        x = np.float32([1.5, 2.7, -2.7])
        for name in "int32", "int64":
            self.expect(x.round().astype(name), f"convert --output-type {name}", x)
            self.expect(x.astype(name), f"convert --truncate --output-type {name}", x)
        self.expect(np.sort(X)[..., ::-1], "topk --k 0", X)
        self.expect(X[..., :0], "topk --zero-k-is-empty --k 0", X)
        self.expect_refusal("--truncate takes no value", "convert --truncate=false", x)
        self.expect_refusal("--truncate does not apply to abs", "abs --truncate", x)
        self.expect_refusal("too often", "convert --truncate --truncate", x)

    def test_takes_a_number_on_either_side(self):
        for text in "1.5", "-2", "-.5", "+3.", "1E-3", "-inf", " 0.1\r\n", "-Infinity":
            self.expect(X - np.float32(text), "subtract", X, text)
            self.expect(np.float32(text) - X, "subtract", text, X)
        self.expect(np.ones(X.shape, bool), "not_equal", X, "NaN")
        self.expect(np.float32(-3), "multiply", "2", "-1.5")
        self.expect(np.int32(-4), "floor_divide --input-type int32", "-7", "2")
        self.expect(np.bool_(False), "logical_not", "true")
        self.expect(X[-1], "take", X, "-1")
        self.expect(np.int64(2), "searchsorted", np.sort(BIG), "8")

    def test_gives_a_number_the_arrays_datatype(self):
        self.expect(BIG + (2**53 + 1), "add", BIG, str(2**53 + 1))
        self.expect(BIG & -(2**63), "bitwise_and", BIG, str(-(2**63)))
        for text, value in ("0xff", 255), ("1e3", 1000), ("2.0", 2), ("010", 10), ("True", 1):
            self.expect(np.int32([value]), "add", np.int32([0]), text)
        for text in "true", "TRUE", "1":
            self.expect(X > 0, "logical_and", X > 0, text)
        self.expect(X > 0, "logical_or", "False", X > 0)
        self.expect(X + 1, "add --input-type fp32", X.astype(np.float64), "1")
        self.expect(bf16([2.5]), "add --input-type bf16", bf16([1]), "1.5")
        # Rounded to fp32 first, this would be a tie, and go down to 1.
        self.expect(np.float16([1 + 2**-10]), "add", np.float16([0]), repr(1 + 2**-11 + 2**-40))
        self.expect(np.float16([65504]), "add", np.float16([0]), "65519.9999")

    def test_refuses_a_number_that_does_not_fit(self):
        for text in "1.5", "2147483648", "inf", "nan":
            self.expect_refusal(f"{text} does not fit int32", "add", np.int32([1]), text)
        for text in str(2**63), f"{2**53 + 1}.0", "1e999":
            self.expect_refusal("does not fit int64", "add", BIG, text)
        self.expect_refusal("2 does not fit bool", "logical_or", X > 0, "2")
        self.expect_refusal("too large for fp16", "add", np.float16([1]), "-65520")
        for text in "1e39", "1e999":
            self.expect_refusal("too large for fp32", "add", X, text)
        for text in "1,5", "0.5f", "1 000", "1/2", "-1,5", "\N{MINUS SIGN}1":
            self.expect_refusal(f"{text} is neither", "add", X, text)
        self.expect_refusal("in 1.npy: it holds float64", "add", "1", X.astype(np.float64))

    def test_reads_a_number_beside_codes_as_a_real_value(self):
        both = f"{FROM} --output-quantization 0.25,1"
        self.expect(np.int8([-32, 2, 8, 88]), f"add {both}", CODES, "0.25")
        self.expect(np.int8([-33, 1, 7, 87]), f"add {both}", CODES, "0")
        self.expect(np.int8([31, -3, -9, -89]), f"subtract {both}", "-1", CODES)
        halve = "multiply --input-quantization 1,200 --output-quantization 1,0"
        self.expect(np.uint8([100, 5]), halve, np.uint8([0, 190]), "-0.5")
        self.expect(CODES > 0, f"greater {FROM}", CODES, "1.5")
        self.expect(CODES > -1, f"greater {FROM}", CODES, "1.499")
        self.expect_refusal("inf has no code", f"less {FROM}", CODES, "inf")
        self.expect_refusal("needs none", f"less {FROM} {FROM}", CODES, "1")

    def test_reads_a_number_as_a_code_where_nothing_is_quantized(self):
        self.expect(np.int8([-128, -128, -128, 40]), "select", CODES > 0, CODES, "-128")
        self.expect_refusal("128 does not fit qint8", "select", "true", CODES, "128")

    def test_prefers_a_file_to_a_number(self):
        (self.folder / "2").write_bytes(saved(X))
        (self.folder / "3").mkdir()
        self.expect(X + X, "add", X, "2")
        self.expect(X + 2, "add", X, "2.0")
        self.expect(X + 3, "add", X, "3")
        self.expect_refusal("name is empty", "add", X, "")
        self.expect_refusal("./4: No such file", "add", X, "./4")
        self.expect_refusal("4.npy: No such file", "add", X, "4.npy")


class IntegersTest(ToolCase):
    def test_small_integers_need_no_quantization(self):
        binary = {
            "bitwise_and": np.bitwise_and,
            "bitwise_or": np.bitwise_or,
            "bitwise_xor": np.bitwise_xor,
            "floor_divide": np.floor_divide,
            "less": np.less,
            "maximum": np.maximum,
            "minimum": np.minimum,
            "modulus": np.fmod,
            "remainder": np.remainder,
            "shift_left": np.left_shift,
            "shift_right_arithmetic": np.right_shift,
        }
        for dtype in np.int8, np.uint8, np.int16:
            limits = np.iinfo(dtype)
            x = np.array([limits.min, limits.max, -1, 0, 1, 3, 7, 9, 100]).astype(dtype)
            bits = x.view(f"u{x.itemsize}")
            for name, function in binary.items():
                with np.errstate(all="ignore"):
                    self.expect(function(x[:, None], x), name, x[:, None], x)
            self.expect(x ^ dtype(5), "bitwise_xor", x, "5")
            self.expect((bits >> 1).view(dtype), "shift_right_logical", x, "1")
            self.expect(x < 3.5, "less", x, "3.5")
            self.expect(~x, "bitwise_not", x)
            self.expect(abs(x), "abs", x)
            self.expect(dtype([bin(each).count("1") for each in bits]), "popcount", x)
            zeros = [limits.bits - int(each).bit_length() for each in bits]
            self.expect(dtype(zeros), "count_leading_zeros", x)
            self.expect(np.maximum(x, dtype(2)), "clamp --min 2 --max 1e6", x)
            self.expect_refusal("needs --input-quantization", "add", x, x)
            self.expect_refusal("does not fit", "maximum", x, "40000")

    def test_truncates_to_small_integers(self):
        x = np.float32([0.9, 1.5, 254.9, 300])
        self.expect(np.uint8([0, 1, 254, 255]), "convert --output-type uint8 --truncate", x)

    def test_clamps_integers_exactly(self):
        x = np.int32([-(2**31), 0, 2**24 + 2, 2**31 - 1])
        self.expect(x, f"clamp --min {-(2**40)} --max {2**40}", x)
        self.expect(x.clip(2, 2**24 + 1), f"clamp --min 1.7 --max {2**24 + 1}", x)
        self.expect(np.int64([2**60 + 1]), f"clamp --min {2**60 + 1} --max inf", np.int64([0]))
        self.expect_refusal("min <= max", "clamp --min 2 --max 1", x)
        self.expect_refusal("NaN", "clamp --min nan", x)
        self.expect_refusal('"0,5"', "clamp --min 0,5", x)


if __name__ == "__main__":
    unittest.main()
