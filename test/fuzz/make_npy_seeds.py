#!/usr/bin/python3
"""Writes .npy files of many kinds to the folder that is named, for npy_fuzzer to start from."""

import itertools
import sys
from pathlib import Path

import numpy as np

DTYPES = ["<f4", ">f2", "<i4", "u1", ">i8", "<f8", "<u2", "?"]
SHAPES = [(), (0, 2), (2, 3, 2)]

for number, (dtype, shape, order) in enumerate(itertools.product(DTYPES, SHAPES, "CF")):
    with Path(sys.argv[1], str(number)).open("wb") as file:
        np.lib.format.write_array(file, np.ones(shape, dtype, order), (number % 3 + 1, 0))
        file.write(bytes([number % 2]))
