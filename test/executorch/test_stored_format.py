"""A .pte file that Lutra 0.2.0's lower() wrote must run in every later release."""

from pathlib import Path

import lutra_executorch
import numpy
import torch
from executorch.runtime import Runtime

STORED = Path(__file__).parent / "stored"


def test_a_file_from_0_2_gives_its_old_output():
    lutra_executorch.register()
    method = Runtime.get().load_program(STORED / "block-0.2.0.pte").load_method("forward")
    before = lutra_executorch.report()
    (actual,) = method.execute([torch.from_numpy(numpy.load(STORED / "block-input.npy"))])
    after = lutra_executorch.report()
    expected = torch.from_numpy(numpy.load(STORED / "block-output.npy"))
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-5)
    for operator in "softmax", "normalize", "add_and_normalize", "elementwise":
        name = f"lutra::{operator}.out"
        assert after[name].taken > before[name].taken
