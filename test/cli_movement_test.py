#!/usr/bin/python3
"""Select, slice, transpose, pad and concatenate in the lutra tool, against NumPy."""

import itertools
import unittest

import numpy as np
from cli_case import ToolCase, X, bf16

EACH_SIZE = [X > 0, (X * 9).astype(np.int8), X.astype(np.float16), X, X.astype(np.float64)]


class MovementTest(ToolCase):
    def test_selects(self):
        mask = X[0, :, :1] < -1.5
        for x in EACH_SIZE:
            self.expect(np.where(mask, x, x[1, 0]), "select", mask, x, x[1, 0])
        self.expect(np.where(mask, 0.1, X.astype("f8")), "select", mask, "0.1", X.astype("f8"))
        self.expect(np.float32(np.where(mask, 0, -np.inf)), "select", mask, "0", "-inf")
        self.expect(np.where(mask, 1, 2), "select --input-type int64", mask, "1", "2")
        self.expect(~mask, "select", mask, "false", "true")
        self.expect(bf16([1, 3]), "select --input-type bf16", [True, False], bf16([1, 2]), "3")
        self.expect_refusal("the condition, which is bool", "select", X, X, X)
        self.expect_refusal("one datatype", "select", mask, X, X > 0)
        self.expect_refusal("do not broadcast", "select", mask, X, X.T)
        self.expect_refusal("CONDITION.npy A.npy B.npy", "select", mask, X)

    def test_slices(self):
        for x in EACH_SIZE:
            self.expect(x[::-1, 1:, -1::-2], "slice --slice ::-1,1:,-1::-2", x)
        cases = {
            "1": X[1],
            "-1,-3,2": X[-1, -3, 2],
            ":,::": X,
            "...,1:3": X[..., 1:3],
            "0,...,None,-1": X[0, ..., None, -1],
            "0,1,...,2": X[0, 1, 2],
            "[\t:1,\t2:0:-1,]\r\n": X[:1, 2:0:-1],
            "()": X,
            ":,2:1": X[:, 2:1],
            f"::{2**63 - 1},::{1 - 2**63}": X[:1, 2:],
        }
        for text, expected in cases.items():
            self.expect(expected, f"slice --slice {text}", X)
        self.expect(X[:, :0], "slice --slice ::-1,::-1", X[:, :0])

    def test_clips_a_range_as_python_does(self):
        x, bounds = np.arange(5), [None, -9, -2, 0, 3, 5]
        for start, stop, step in itertools.product(bounds, bounds, [2, -1, -3]):
            text = f"{start}:{stop}:{step}".replace("None", "")
            self.expect(x[start:stop:step], f"slice --slice={text}", x)

    def test_names_what_is_wrong_with_a_slice(self):
        cases = {
            "2": "index 2 for axis 0, whose extent is 2",
            ":,-4": "index -4 for axis 1",
            "::0": "step of 0",
            "0,0,0,0": "names 4 axes, but the input has 3",
            "...,0,...": "more than once",
            "None," * 64 + "0": "more than 64 items",
            "None," * 62 + "...": "more than 64 dimensions",
        }
        # A list within the brackets would pick rows in NumPy.
        for text in "", "1,,2", "1.5", "1:2:3:4", "1;2", "1-2", "[1", "[[0,1]]", ":,[0]", "9" * 30:
            cases[text] = "START:STOP:STEP"
        for text, words in cases.items():
            self.expect_refusal(words, f"slice --slice={text}", X)
        self.expect_refusal("needs --slice", "slice", X)

    def test_transposes(self):
        for x in EACH_SIZE:
            self.expect(x.T, "transpose", x)
        for text in "1,2,0", "(-2,\t-1,\t0)", "[1,2,-3]":
            self.expect(X.transpose(1, 2, 0), f"transpose --permutation {text}", X)
        self.expect(X[0, 0, 0], "transpose", X[0, 0, 0])
        self.expect_refusal("names 2 axes, but the input has 3", "transpose --permutation 1,0", X)
        self.expect_refusal("from -3 to 2", "transpose --permutation 1,2,3", X)
        self.expect_refusal("permutation", "transpose --permutation 0,2,-1", X)

    def test_pads(self):
        for x in EACH_SIZE:
            self.expect(np.pad(x, 2, constant_values=1), "pad --padding 2 --value 1", x)
        self.expect(np.pad(X, [(0, 0), (1, 1), (2, 2)]), "pad --padding 0,1,2", X)
        self.expect(np.pad(X, (0, 1)), "pad --padding-after 1", X)
        expected = np.pad(X, [(1, 0), (0, 2), (3, 4)], constant_values=-np.inf)
        self.expect(expected, "pad --padding-before 1,0,3 --padding-after 0,2,4 --value -inf", X)
        cases = {
            "pad": "needs --padding",
            "pad --padding 1,2": "one for each of 3 axes",
            "pad --padding -1": "from 0 to",
            "pad --padding 1 --padding-after 2": "sets both sides",
            "pad --padding 1 --value 0,5": "must be a number",
            "pad --padding 2000000000": "overflow",
        }
        for command, words in cases.items():
            self.expect_refusal(words, command, X)
        self.expect_refusal("does not fit quint8", "pad --padding 1 --value -1", np.uint8([1]))

    def test_concatenates(self):
        for x in EACH_SIZE:
            self.expect(np.concatenate([x, x[:1]]), "concatenate", x, x[:1])
        self.expect(X, "concatenate", X)
        many = [X[..., : i % 4] + i for i in range(100)]
        self.expect(np.concatenate(many, -1), "concatenate --axis -1", *many)
        self.expect_refusal("number of inputs is 0", "concatenate")
        self.expect_refusal("in 2.npy holds bool", "concatenate", X, X, X > 0)
        self.expect_refusal("invalid_parameter", "concatenate", X, X[:, 1:])
        self.expect_refusal("axis is 3", "concatenate --axis 3", X, X)


if __name__ == "__main__":
    unittest.main()
