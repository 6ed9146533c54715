#!/usr/bin/python3
"""The lutra tool with low-bit types, blocks and dynamic quantization."""

import unittest

import numpy as np
from cli_case import ToolCase, X, saved

HALVES = "--input-quantization 0.5,0"


def raw(values):
    """As NumPy saves an array of one of ml_dtypes' one-byte types."""
    return saved(np.uint8(values)).replace(b"|u1", b"<V1")


class QuantizationTest(ToolCase):
    def test_int16_is_codes(self):
        codes = np.int16([-30000, 0, 1000])
        self.expect(np.float32([-15000, 0, 500]), f"convert --output-type fp32 {HALVES}", codes)
        self.expect(
            np.int16([-32768, 0, 2000]), f"add {HALVES} --output-quantization 0.5,0", codes, codes
        )
        self.expect(codes[::-1], "sort --order descending", codes)

    def test_a_bias_is_dequantized(self):
        command = f"convert --input-type qint32 --output-type fp32 {HALVES}"
        self.expect(np.float32([-50000, 1.5]), command, np.int32([-100000, 3]))

    def test_fp8_is_written_as_its_bits(self):
        x, command = np.float32([1, -2, 1000]), "convert --output-type fp8_e4m3"
        self.expect(np.uint8([0x38, 0xC0, 0x7E]), command, x)
        self.expect(np.uint8([0x38, 0xC0, 0x7F]), command + " --no-saturation", x)
        self.expect(np.uint8([0x28, 0xB0, 0x78]), command + " --output-quantization 4,0", x)
        for file in np.uint8([0x3C, 0xC0]), raw([0x3C, 0xC0]):
            self.expect(x[:2], "convert --input-type float8_e5m2 --output-type fp32", file)
        self.expect_refusal("say which that is with --input-type", "abs", raw([1]))
        self.expect_refusal(
            "--no-saturation does not apply", "convert --output-type fp16 --no-saturation", x
        )
        self.expect_refusal(
            "too large for fp8_e4m3", "pad --input-type fp8_e4m3 --padding 1 --value 1000", raw([1])
        )

    def test_four_bits_have_a_byte_each(self):
        x, codes = np.float32([-4, -0.5, 0, 1, 3.5]), np.int8([-8, -1, 0, 2, 7])
        self.expect(codes, "convert --output-type qint4 --output-quantization 0.5,0", x)
        command = f"convert --input-type qint4 --output-type fp32 {HALVES}"
        self.expect(x, command, codes)
        self.expect(x, command, raw(codes & 15))
        self.expect_refusal("element 1, 8, does not fit qint4", command, np.int8([0, 8]))
        self.expect(np.uint8([14, 9, 0, 2, 6]), "convert --output-type fp4_e2m1", x)
        self.expect_refusal(
            "qint4", f"abs --input-type qint4 {HALVES} --output-quantization 1,0", codes
        )

    def test_blockwise(self):
        x, scales = np.float32([[1, 2, 30], [-4, 8, 60]]), np.float16([[1, 10], [4, 20]])
        self.save(zeros=np.uint8([[0, 1], [2, 3]]))
        codes, command = np.uint8([[1, 2, 4], [1, 4, 6]]), "convert_blockwise --block-size 2"
        self.expect(codes, f"{command} --zero-points zeros.npy --output-type quint4", x, scales)
        self.expect(x, f"{command} --zero-points zeros.npy --input-type quint4", codes, scales)
        self.expect_refusal("must be [1, 3]", f"{command} --axis 0", codes, scales)
        self.expect_refusal("scale", command, codes, scales * np.inf)
        self.expect_refusal("needs --block-size", "convert_blockwise", codes, scales)

    def test_gguf_blocks(self):
        x = np.float32([[-127, *range(31)]]) / 2
        blocks = np.concatenate(
            [np.float16([0.5]).view(np.uint8), np.int8(x[0] * 2).view(np.uint8)]
        )
        self.expect(blocks[None], "quantize_blocks --format Q8_0", x)
        self.expect(x, "dequantize_blocks --format q8_0", blocks[None])
        self.expect_refusal("a block of q4_0 takes 18", "dequantize_blocks --format q4_0", blocks)
        self.expect_refusal("multiple of 32", "quantize_blocks --format mxfp4", X)
        self.expect_refusal("needs --format", "quantize_blocks", x)

    def test_rows_equal_choosing_and_converting(self):
        rows = X.reshape(6, 4)
        for option in "--scheme symmetric_full_range", "--arithmetic onnx":
            pairs = self.result(f"choose_quantization --axis 0 {option}", rows)
            rounding = " " + option if "onnx" in option else ""
            codes = self.result(
                f"convert_per_channel --axis 0 --output-type qint8{rounding}", rows, pairs
            )
            self.expect(codes.reshape(X.shape), f"quantize_rows --parameters p.npy {option}", X)
            np.testing.assert_array_equal(np.load(self.folder / "p.npy"), pairs)
        self.expect_refusal("needs --parameters", "quantize_rows", X)
        self.expect_refusal("--parameters does not apply", "abs --parameters q.npy", X)

    def test_dequantizes_with_a_scale_of_zero(self):
        codes, pairs = np.int8([[0, 0], [2, 4]]), np.float32([[0, 0], [0.5, 0]])
        self.expect(np.float32([[0, 0], [1, 2]]), "convert_per_channel --axis 0", codes, pairs)

    def test_takes_fp8_scales(self):
        # The bits of 6 and -0.5, and of 1.5.
        codes, scales = np.uint8([7, 9]), np.uint8([0x3C])
        command = "convert_blockwise --input-type fp4_e2m1 --block-size 2 --scale-type fp8_e4m3"
        self.expect(np.float32([9, -0.75]), command, codes, scales)


if __name__ == "__main__":
    unittest.main()
