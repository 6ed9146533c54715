"""Run by test/python/check, in an environment that has only what pip installed for Lutra."""

import importlib.metadata
import sys
from pathlib import Path

import lutra
import numpy as np

folder = Path(lutra.__file__).parent
assert folder.is_relative_to(sys.prefix), folder
assert {each.name for each in importlib.metadata.distributions()} == {"lutra", "numpy"}
assert (folder / "py.typed").exists() and (folder / "_core.pyi").exists()

x = np.random.default_rng(0).standard_normal((300, 1000), np.float32)
np.testing.assert_array_equal(lutra.sort(x.T), np.sort(x.T))
np.testing.assert_array_equal(lutra.fuse(lambda x: abs(x) * 2)(x), abs(x) * 2)
