#!/usr/bin/python3
"""The lutra tool, on files that NumPy writes."""

import io
import os
import re
import resource
import unittest

import numpy as np
from cli_case import ToolCase, X, saved


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


class ToolTest(ToolCase):
    def test_reads_every_format_and_layout(self):
        for version in (1, 0), (2, 0), (3, 0):
            for dtype in "<f4", ">f4", "<f2", ">f2", "<i4", ">i4":
                for array in X, np.asfortranarray(X), X[::2, :, 1:], X[0, 0, 0], X[:, :0]:
                    typed = np.asarray(array).astype(dtype)
                    expected = np.asarray(-typed).astype("<" + dtype[1:])
                    self.expect(expected, "negate", saved(typed, version))
        self.expect(np.ones((1,) * 20, np.float32), "abs", -np.ones((1,) * 20, np.float32))
        old_style = '{"shape": (2L,), "fortran_order": False, "descr": "<i4"}'
        self.expect(np.int32([-1, -2]), "negate", with_header(old_style, b"\1\0\0\0\2\0\0\0"))

    def test_converts_only_when_told_to(self):
        self.expect_refusal("--input-type fp32", "abs", X.astype(np.float64))
        self.expect(abs(X), "abs --input-type fp32", X.astype(">f8"))
        self.expect(X, "convert --output-type fp32", X.astype(np.float64))
        above_a_tie = np.float64([1 + 2.0**-11 + 2.0**-40])
        self.expect(np.float16([1 + 2.0**-10]), "convert --output-type fp16", above_a_tie)
        self.expect(np.int32([0, -1, -2]), "negate --input-type=int32", np.arange(3))
        self.expect_refusal("does not fit", "abs --input-type int32", np.int64([2**31]))
        self.expect_refusal("cannot be read as fp16", "abs --input-type fp16", X)
        bits = np.uint16([0x3F80, 0xC020])
        self.expect_refusal("--input-type bf16", "abs", bits)
        self.expect(bits, "convert --output-type bf16", np.float32([1, -2.5]))
        for stored in bits, bits.view("V2"):
            command = "convert --input-type bfloat16 --output-type fp32"
            self.expect(np.float32([1, -2.5]), command, stored)

    def test_passes_parameters_on(self):
        self.expect(X.clip(-1, 2.5), "clamp --min -1 --max=2.5 --threads 3", X)
        self.expect(X.clip(0), "clamp --min 0 --threads 0", X)
        self.expect(np.where(X < 0, X / 4, X), "leaky_relu --negative-slope 0.25", X)
        self.expect(np.float32([-2, 1]), "elu --alpha 2", np.float32([-np.inf, 1]))
        quantize = "convert --output-type quint8 --output-quantization 0.3,0,1,200"
        self.expect(np.uint8([8, 1, 200]), quantize, np.float32([2.25, -1, 99]))
        # As from a file that Windows saved.
        self.expect(np.uint8([8]), quantize + "\r\n", np.float32([2.25]))
        self.expect(np.uint8([7]), quantize + " --arithmetic onnx", np.float32([2.25]))
        both = "--input-quantization 0.5,-3 --output-quantization 0.25,1"
        self.expect(np.int8([17, 1, 7]), f"abs {both}", np.int8([-11, -3, 0]))
        self.expect(np.uint8([255, 0]), "lut", np.int8([0, -1]), np.arange(256, dtype="u1")[::-1])

    def test_broadcasts(self):
        self.expect(X - X[0, :, :1], "subtract", X, np.asfortranarray(X[0, :, :1]))
        self.expect(X[:0], "multiply", X[:0], np.float32(2))
        sides = "--input-quantization 0.5,1 --input-quantization 0.25,2 --output-quantization 0.1,5"
        self.expect(np.uint8([75]), f"add {sides} --arithmetic executorch", *np.uint8([[8], [16]]))
        self.expect_refusal("do not broadcast", "add", X, X.T)
        self.expect_refusal("one datatype", "add", X, X.astype(np.float16))

    def test_quantizes_dynamically(self):
        rows = np.float32([[-254, 4], [0.5, 63.5]])
        pairs, codes = np.float32([[2, 0], [0.5, 0]]), np.int8([[-127, 2], [1, 127]])
        self.expect(pairs[:1], "choose_quantization --scheme symmetric", rows)
        self.expect(pairs, "choose_quantization --scheme symmetric --axis 0", rows)
        self.expect(codes, "convert_per_channel --axis 0 --output-type int8", rows, pairs)
        self.expect(rows.T, "convert_per_channel --axis -1", codes.T, pairs.astype(np.float64))
        self.expect_refusal("needs --axis", "convert_per_channel", codes, pairs)
        self.expect_refusal("zero point", "convert_per_channel --axis 0", codes, pairs[:, ::-1])

    def test_orders(self):
        x = np.sin(X * 9).round(1)
        self.expect(np.sort(x), "sort", np.asfortranarray(x))
        self.expect(np.sort(x, 1)[:, ::-1], "sort --axis 1 --order Descending", x)
        self.expect(np.argsort(x, 0, "stable"), "argsort --axis 0 --threads 2", x)
        self.expect(np.float32([1, 2, 0]), "argsort --index-type fp32", np.int8([5, -7, 0]))
        self.expect(np.sort(x)[..., :-3:-1], "topk --k 2 --indices i.npy", x)
        indices = np.load(self.folder / "i.npy")
        np.testing.assert_array_equal(indices, np.argsort(-x, kind="stable")[..., :2], strict=True)
        sequence = np.sort(x, None)
        self.expect(sequence.searchsorted(x, "right"), "searchsorted --side right", sequence, x)
        self.expect_refusal("needs --k", "topk", x)
        self.expect_refusal("k is 9", "topk --k 9", x)
        self.expect_refusal("ascending or descending", "sort --order up", x)
        self.expect_refusal("--indices does not apply to sort", "sort --indices i.npy", x)
        self.expect_refusal("No such file", "topk --k 1 --indices none/i.npy", x)
        self.expect_refusal("both outputs", "topk --k 1 --indices ./out.npy", x)

    def test_takes(self):
        indices = np.int64([[2, -1], [0, 5]])
        self.expect(X.take(indices, 1, mode="wrap"), "take --axis 1 --mode wrap", X, indices)
        self.expect(np.float64([3, 1]), "take", np.float64([1, 2, 3]), np.uint8([2, 0]))
        self.expect(X[0, :2, 1], "take --axis 1 --batch-dims 1", X[0, :2], np.int32([1, 1]))
        self.expect_refusal("indices[3] is 5", "take --axis 1", X, indices)

    def test_names_what_is_wrong_with_a_file(self):
        archive = io.BytesIO()
        np.savez(archive, X)
        header = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
        cases = {
            "empty": b"",
            "not a .npy file": b"1.0,2.0\n",
            ".npz": archive.getvalue(),
            "format 4.0": b"\x93NUMPY\4\0",
            "cut short within its header": saved(X)[:30],
            "but 95 follow": saved(X)[:-1],
            "more than one array": saved(X) * 2,
            "but 0 follow": with_header(header % "(1000000000000,)"),
            "too large": with_header(header % f"({2**62}, 4)"),
            "tuple of sizes": with_header(header % "(-1,)"),
            "dictionary": with_header("{'descr': '<f4'}"),
            "structured": np.zeros(2, "f4,i4"),
            "'<u4'": X.astype(np.uint32),
            "'<c8'": X.astype(np.complex64),
            "'|O'": np.array([None]),
        }
        for words, content in cases.items():
            self.expect_refusal(words, "abs", content)
        self.assertIn(b"No such file", self.call("run", "abs", "none", "-o", "y").stderr)
        self.assertIn(b"Is a directory", self.call("run", "abs", ".", "-o", "y").stderr)

    def test_names_what_is_wrong_with_a_command(self):
        cases = {
            "matmul": 'no operator "matmul"; lutra info',
            "abs --fast": "no option --fast",
            "abs --threads": "needs a value",
            "abs --threads -1": "whole number",
            "abs --min 0": "--min does not apply to abs",
            "clamp --min 0,5": '"0,5"',
            "clamp --min 1 --min 2": "too often",
            "clamp --min 2 --max 1": "min <= max",
            "popcount": "does not take fp32",
            "lut": "TABLE.npy",
            "convert --output-type int2": '"int2"',
            "convert --output-type qint8": "needs --output-quantization",
            "convert --output-type qint8 --output-quantization 0,5,3": "SCALE,ZERO_POINT",
            "convert --output-type qint8 --output-quantization 1,200": "zero_point is 200",
        }
        for command, words in cases.items():
            self.expect_refusal(words, command, X)
        self.expect_refusal("LUTRA_MAX_ISA", "abs", X, env={"LUTRA_MAX_ISA": "avx3"})

    def test_believes_no_header(self):
        def limit_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (50 << 20, 50 << 20))

        claim = with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({2**28},)}}")
        limit = None if os.environ.get("LUTRA_SANITIZED") else limit_memory
        self.expect_refusal("cut short", "abs", claim + bytes(99999), preexec_fn=limit)
        piped = self.call("run", "abs", "/dev/stdin", "-o", "y", input=claim, preexec_fn=limit)
        self.assertIn(b"cut short within its data", piped.stderr)

    def test_hints_at_its_own_names(self):
        cases = {
            "relu": "clamp --min 0\n",
            "Relu6": "clamp --min 0 --max 6",
            "mul": "multiply",
            "rsqrt": "reciprocal_square_root",
            "torch.sqrt": "square_root",
            "aten::sub_": "subtract",
            "np.arctan2": "atan2",
            "QuantizeLinear": "convert",
            "LeakyRelu": "leaky_relu",
            "top-k": "topk",
            "np.where": "select",
            "torch.cat": "concatenate",
            "ReduceSum": "sum\n",
            "torch.max": "max\n",
            "mod": "remainder for the divisor's sign",
            "isnan": "is_nan",
            "GreaterOrEqual": "greater_equal",
            "LayerNormalization": "layer_norm",
            "avg_pool2d": "average_pool",
            "permute": "transpose",
        }
        for name, hint in cases.items():
            self.expect_refusal(f'no operator "{name}"; try {hint}', name, X)
        self.expect_refusal("inputs is 2; try maximum", "max", X, X)

    def test_reads_names_as_they_are_typed(self):
        self.expect(np.sort(X)[..., ::-1], "sort --order \tDESCENDING\r\n", X)
        self.expect(X.astype(np.float16), "convert --output-type Float16\r", X)
        self.expect_refusal("checked, clip or wrap", "take --mode clipped", X, np.int32([0]))
        self.expect_refusal("default, tvm, executorch, tflite or onnx", "abs --arithmetic x", X)

    def test_gives_one_result_on_any_threads(self):
        x = np.random.default_rng(1).normal(size=1 << 20).astype(np.float32)
        for threads in 0, 2, 7:
            self.expect(np.sort(x), f"sort --threads {threads}", x)
            self.expect(x * x, f"square --threads {threads}", x)

    def test_says_that_a_thread_cannot_start(self):
        def limit_threads():
            resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))

        def limit_address_space():
            resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))
            resource.setrlimit(resource.RLIMIT_AS, (60000 << 10, 60000 << 10))

        # A sanitizer needs terabytes of addresses.
        is_sanitized = os.environ.get("LUTRA_SANITIZED")
        limit = limit_threads if is_sanitized else limit_address_space
        job = "gelu --threads 8", np.ones(1 << 20, np.float32)
        self.expect_refusal(
            "cannot start thread", *job, preexec_fn=limit, **self.as_ordinary_user()
        )

    def test_describes_itself(self):
        info = self.call("info", env={**os.environ, "LUTRA_MAX_ISA": "Scalar"}).stdout.decode()
        self.assertIn("isa: scalar\n", info)
        self.assertIn(" reciprocal_square_root", info)
        self.assertIn(b"--output-quantization", self.call("run", "--help").stdout)
        self.assertEqual(self.call().returncode, 1)

    def test_knows_every_option_in_its_help(self):
        text = self.call("--help").stdout.decode()
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        for option in set(re.findall(r"--[a-z-]+", text)):
            self.assertNotIn(b"no option", self.call("run", "abs", option).stderr)

    def test_fails_if_it_cannot_print(self):
        for word in "info", "--version", "--help":
            with open("/dev/full", "wb") as full:
                result = self.call(word, stdout=full)
            self.assertEqual(result.returncode, 1)
            self.assertIn(b"standard output: No space left", result.stderr)


if __name__ == "__main__":
    unittest.main()
