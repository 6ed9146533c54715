"""What is particular to PyTorch's tensors."""

import copy
import pickle
import warnings

import lutra
import pytest
import torch
from support import DTYPES, assert_same, random, run_python, to_torch


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_result_is_an_ordinary_tensor(dtype):
    x = to_torch(random((3, 5), dtype))
    y = lutra.copy(x[1:, 1::2])
    assert y.data_ptr() % 64 == 0 and y.stride() == (2, 1) and not y.requires_grad
    for each in y, copy.deepcopy(y), pickle.loads(pickle.dumps(y)), y.share_memory_():
        assert_same(each, x[1:, 1::2])


def test_gradients():
    weight = torch.nn.Parameter(torch.ones(3))
    for call in lambda: lutra.exp(weight), lambda: lutra.exp(torch.ones(3), out=weight * 2):
        with pytest.raises(RuntimeError, match="requires grad"):
            call()
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            y = torch.empty(3)
            assert lutra.add(weight, 1, out=y).tolist() == [2] * 3
            assert type(lutra.negative(weight)) is torch.Tensor
        assert lutra.negative(y, out=y).tolist() == [-2] * 3


def test_autograd_notices_a_write():
    weight, x = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * x).sum()
    lutra.exp(x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_negated_view():
    view = torch.tensor([1 + 2j, 3 - 4j]).conj().imag
    assert lutra.copy(view).tolist() == [-2, 4]
    with pytest.raises(ValueError, match="negated view"):
        lutra.copy(1, out=view)


def test_a_plain_subclass():
    class Tagged(torch.Tensor):
        pass

    x = torch.ones(2).as_subclass(Tagged)
    assert lutra.add(x, x, out=x) is x and x.tolist() == [2, 2]


def test_the_default_device_has_no_say():
    x = torch.ones(2)
    with torch.device("meta"):
        assert lutra.negative(x).tolist() == [-1, -1]


def fake():
    with torch._subclasses.FakeTensorMode():
        return torch.ones(2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, device="meta"), "on meta"),
        (lambda: torch.ones(2).to_sparse(), "sparse_coo"),
        (lambda: torch.eye(2).to_sparse_csr(), "sparse_csr"),
        (lambda: torch.ones(2).to_mkldnn(), "mkldnn"),
        (lambda: torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]), "must be a plain"),
        (lambda: torch._efficientzerotensor(2), "must be a plain"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 1, 0, torch.qint8), "int_repr"),
        (lambda: torch.ones(2, dtype=torch.uint16), "x is torch.uint16"),
        (lambda: torch.ones(2, dtype=torch.complex64), "x is torch.complex64"),
        (fake, "FakeTensor"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusal(make, message):
    with warnings.catch_warnings(action="ignore"):
        x = make()
    with pytest.raises(TypeError, match=message):
        lutra.copy(x)


def test_within_vmap():
    with pytest.raises(TypeError, match="must be a plain"):
        torch.vmap(lutra.exp)(torch.ones(2, 3))


def test_too_large_a_result():
    with pytest.raises(MemoryError):
        lutra.copy(torch.ones(1).expand(1 << 31, 1 << 31))


def test_pytorch_imported_later_and_without_ml_dtypes():
    result = run_python("""if True:
        import sys
        sys.modules["ml_dtypes"] = None
        import lutra
        lutra.exp([1.0])
        import torch
        x = lutra.convert(torch.ones(2, 2), "bfloat16")
        kept = lutra.fuse(lambda x: lutra.convert(x + 1, x.dtype))(x)
        print(lutra.sum(kept.T, 0))
    """)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "tensor([4., 4.], dtype=torch.bfloat16)\n"
