"""The results of quantize_rows suit the matmuls of the XNNPACK that is in ExecuTorch's wheel."""

import ctypes
from pathlib import Path

import executorch.extension.pybindings.portable_lib as runtime
import lutra
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

XNNPACK = ctypes.CDLL(Path(runtime.__file__).parents[2] / "lib/libexecutorch_backend_xnnpack.so")
PARAMETERS = np.dtype([("zero_point", np.int32), ("scale", np.float32)])
# XNN_EXTRA_BYTES, which it may read after any tensor.
EXTRA_BYTES = 16
# The flag with which its convert also writes the sums of the rows.
WITH_ROW_SUMS = 0x1000000


def call(name, *arguments):
    def to_c(x):
        if isinstance(x, np.ndarray):
            return x.ctypes.data_as(ctypes.c_void_p)
        return {float: ctypes.c_float, int: ctypes.c_size_t}.get(type(x), lambda x: x)(x)

    assert getattr(XNNPACK, "xnn_" + name)(*map(to_c, arguments)) == 0, name


def run(family, create, reshape, setup):
    call("initialize", None)
    op = ctypes.c_void_p()
    call("create_" + family, *create, ctypes.byref(op))
    call("reshape_" + family, op, *reshape, None)
    call("setup_" + family, op, *setup)
    call("run_operator", op, None)
    call("delete_operator", op)


def with_extra_bytes(x):
    return np.append(x, np.zeros(EXTRA_BYTES, x.dtype))


def test_the_padding_is_that_of_xnnpacks_own_convert():
    x = np.float32(np.random.default_rng(1).normal(0, 1, (3, 50)))
    codes, sums = np.empty(x.shape, np.int8), np.full(64, np.nan, np.float32)
    parameters = np.zeros(64, PARAMETERS)
    setup = with_extra_bytes(x), codes, sums, parameters
    run("convert_nc_f32_qd8", [WITH_ROW_SUMS], [3, 50, 50, 50], setup)
    ours = lutra.quantize_rows(x, sums=True, pad_for_xnnpack=True)
    written = parameters[parameters["scale"] != 0]
    assert_array_equal(ours.zero_points, written["zero_point"])
    assert_allclose(ours.scales, written["scale"], rtol=1e-6)
    assert_array_equal(ours.sums, sums[~np.isnan(sums)])


@pytest.mark.parametrize("rows", range(1, 35))
def test_a_fully_connected_layer_gives_every_row(rows):
    random = np.random.default_rng(rows)
    k, n = random.integers(1, 200, 2).tolist()
    x = np.float32(random.normal(1, 2, (rows, k)))
    weights = random.integers(-127, 128, (n, k), np.int8)
    ours = lutra.quantize_rows(x, pad_for_xnnpack=True)
    # Whatever lies after the padding must not matter.
    parameters = np.zeros(len(ours.scales) + 32, PARAMETERS)
    parameters[: len(ours.scales)] = np.rec.fromarrays([ours.zero_points, ours.scales], PARAMETERS)
    y, workspace_size = np.empty((rows, n), np.float32), np.zeros(1, np.uintp)
    run(
        "fully_connected_nc_qd8_f32_qc8w",
        [k, n, k, n, np.ones(n, np.float32), weights, None, -np.inf, np.inf, 0, None],
        [rows, workspace_size],
        [with_extra_bytes(ours.codes), y, None, parameters],
    )
    steps = np.float64(ours.codes) - ours.zero_points[:rows, None]
    assert_allclose(y, steps @ weights.T * ours.scales[:rows, None], rtol=1e-6)
