#!/usr/bin/python3
"""The examples. The quickstart and the preprocessing also check their own errors."""

import re
import subprocess
import unittest

import numpy as np


def output(*command):
    return subprocess.check_output(command, text=True)


class ExamplesTest(unittest.TestCase):
    def test_quickstart_takes_a_table_on_the_best_isa(self):
        [isa] = re.findall("isa: (.*)", output("tools/cli/lutra", "info"))
        self.assertIn(f"kernel 2: lut_{isa}\n", output("./quickstart"))

    def test_top_tokens_are_numpys(self):
        tokens = [int(each) for each in re.findall(r"token +(\d+)", output("./top_tokens"))]
        self.assertEqual(tokens, list(np.argsort(-np.load("tools/examples/logits.npy"))[:5]))

    def test_preprocess_is_four_kernels(self):
        self.assertEqual(output("./preprocess").count("+"), 3)


if __name__ == "__main__":
    unittest.main()
