"""A .pte file that Lutra 0.2.0's lower() wrote must run in every later release."""

from pathlib import Path

import lutra_executorch
import numpy
import torch
from executorch.runtime import Runtime

STORED = Path(__file__).parent / "stored"


def run_with_all_four_operators(file, x):
    lutra_executorch.register()
    method = Runtime.get().load_program(file).load_method("forward")
    before = lutra_executorch.report()
    outputs = method.execute([x])
    after = lutra_executorch.report()
    for operator in "softmax", "normalize", "add_and_normalize", "elementwise":
        name = f"lutra::{operator}.out"
        assert after[name].taken > before[name].taken
    return outputs


def test_a_file_from_0_2_gives_its_old_output_also_when_retargeted():
    path = STORED / "block-0.2.0.pte"
    x, y = (
        torch.from_numpy(numpy.load(STORED / f"block-{end}.npy")) for end in ("input", "output")
    )
    retargeted = lutra_executorch.retarget(path)
    assert b"XnnpackBackend" not in retargeted
    for file in path, retargeted:
        torch.testing.assert_close(run_with_all_four_operators(file, x), [y], rtol=0, atol=1e-5)


def test_a_file_from_0_2_that_gives_each_operator_a_channels_last_tensor():
    x = torch.linspace(-3, 4, 48).sin().mul(3).view(1, 3, 4, 4)
    x = x.contiguous(memory_format=torch.channels_last)
    total, norm = x + x.tanh(), torch.nn.LayerNorm(4, elementwise_affine=False)
    expected = norm(x), (x * 0.5).softmax(-1), (x * x + 1).erf() * x.sigmoid(), norm(total), total
    actual = run_with_all_four_operators(STORED / "channels-last-0.2.0.pte", x)
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-5)
