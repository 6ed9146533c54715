"""What is particular to PyTorch's tensors."""

import copy
import pickle
import warnings

import lutra
import numpy as np
import pytest
import torch
from support import DTYPES, assert_same, random, run_python, to_torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import BaseTorchFunctionMode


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


@pytest.mark.parametrize("shape", [(), (2,), (3, 40)])
def test_a_negated_view_of_adjacent_elements(shape):
    x = to_torch(random((1, *shape))[0, ...])
    assert_same(lutra.copy(torch._neg_view(x)), -x)
    assert_same(lutra.fuse(lambda x: x + x)(torch._neg_view(x).as_subclass(Tagged)), -2 * x)
    with pytest.raises(ValueError, match="negated view"):
        lutra.copy(x, out=torch._neg_view(x.clone()))


def test_a_conjugate_view():
    view = torch.tensor([1 + 2j, 3 - 4j]).conj()
    assert lutra.copy(view.real).tolist() == [1, 3]
    with pytest.raises(TypeError):
        lutra.copy(view)


def test_a_write_leaves_a_copy_on_write_twin_alone():
    x = torch.ones(3)
    twin = x._lazy_clone()
    assert lutra.negative(twin, out=twin).tolist() == [-1] * 3 and x.tolist() == [1] * 3


def with_lutra(v):
    return lutra.exp(v) + v


product = lutra.fuse(lambda a, b: a * b)


def in_mode(mode):
    def run(function, x):
        with mode():
            return function(x)

    return run


def in_forward_ad(function, x):
    with forward_ad.dual_level(), torch.no_grad():
        return function(forward_ad.make_dual(x, torch.ones_like(x)))


class Exported(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


TRACERS = {
    "jit.trace": torch.jit.trace,
    "make_fx": lambda function, x: make_fx(function)(x),
    "pre_dispatch": lambda function, x: make_fx(function, pre_dispatch=True)(x),
    "export": lambda function, x: torch.export.export(Exported(function), (x,)).module(),
}
WATCHERS = TRACERS | {
    "symbolic_trace": lambda function, x: torch.fx.symbolic_trace(function),
    "forward AD": in_forward_ad,
    "jvp": lambda function, x: torch.func.jvp(function, (x,), (x,)),
    "grad": lambda function, x: torch.func.grad(lambda v: function(v).sum())(x),
    "functionalize": lambda function, x: torch.func.functionalize(function)(x),
    "function mode": in_mode(BaseTorchFunctionMode),
    "dispatch mode": in_mode(torch.utils._python_dispatch.BaseTorchDispatchMode),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WATCHERS)
def test_nothing_is_hidden_from_pytorch(name):
    x = torch.ones(3)
    message = "would not see|no gradients|must be a plain|not simply in memory|is a Proxy"
    for function in (
        with_lutra,
        lambda v: product(np.float32([2]), v),
        lambda v: lutra.copy(1, out=v),
    ):
        with pytest.raises((RuntimeError, TypeError), match=message):
            WATCHERS[name](function, x)
    assert lutra.negative(x).tolist() == [-1] * 3


def test_forward_ad_leaves_other_tensors_usable():
    with forward_ad.dual_level():
        assert lutra.negative(torch.ones(1)).tolist() == [-1]


@torch.library.custom_op("lutra_test::exp", mutates_args=())
def custom_exp(x: torch.Tensor) -> torch.Tensor:
    return lutra.exp(x)


custom_exp.register_fake(torch.empty_like)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TRACERS)
def test_a_custom_op_can_be_traced(name):
    traced, x = TRACERS[name](lambda v: custom_exp(v) + v, torch.ones(3)), torch.arange(3.0)
    assert_same(traced(x), with_lutra(x))


@pytest.mark.filterwarnings("ignore")
def test_torch_compile_runs_it_between_its_graphs():
    compiled = torch.compile(with_lutra, backend="eager")
    for x in torch.ones(3), torch.arange(3.0):
        assert_same(compiled(x), with_lutra(x))


class Tagged(torch.Tensor):
    pass


class Intercepting(torch.Tensor):
    @classmethod
    def __torch_function__(cls, *arguments, **keywords):
        return super().__torch_function__(*arguments, **keywords)


def test_a_plain_subclass():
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
        (lambda: torch.ones(2).as_subclass(Intercepting), "Lutra would bypass"),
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
