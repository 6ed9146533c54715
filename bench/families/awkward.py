"""Jobs with awkward shapes or values, each timed beside an ordinary job of the same size."""

from collections.abc import Iterator
from functools import partial

import lutra
import numpy as np

from families import native
from families.cell import Array, Case, Cell, Ours, Shape, Table, Tensors, quantized, text

# Far past the last cache, so that the output is streamed.
LARGE = 16384, 1024
POWERS = {2: "square", 0.5: "sqrt", -1: "reciprocal"}


def beside(y: Array, expected: Array, ours: Ours, neighbour: Ours) -> Cell:
    return Cell(y.size, y, expected, ours, baselines=[native.operator(neighbour)])


def broadcast_add(a_shape: Shape, b_shape: Shape) -> Cell:
    tensors, shape = Tensors(), np.broadcast_shapes(a_shape, b_shape)
    a, b = tensors.normal(a_shape, "fp32"), tensors.normal(b_shape, "fp32")
    y = tensors.empty(shape, "fp32")
    dense = (tensors.holding(np.broadcast_to(x, shape), "fp32") for x in (a, b))
    return beside(y, a + b, partial(lutra.add, a, b, out=y), partial(lutra.add, *dense, out=y))


def small_transposes(shape: Shape) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal(shape, "fp32"), tensors.empty(shape, "fp32")
    ours = partial(lutra.transpose, x, (0, 2, 1), out=y)
    return beside(y, x.swapaxes(1, 2), ours, partial(lutra.copy, x, out=y))


def transposed_view(datatype: str, shape: Shape) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal(shape, datatype), tensors.empty(shape, datatype)
    view, fused = (
        x.swapaxes(-1, -2),
        lutra.fuse(lambda x: lutra.abs(x, quantization=x.quantization)),
    )
    ours, dense = (partial(fused, quantized(each), out=y) for each in (view, x))
    return beside(y, abs(view.astype(np.float32)), ours, dense)


def step_on_broadcast(shape: Shape, r_shape: Shape) -> Cell:
    tensors = Tensors()
    x, r = tensors.normal(shape, "fp32"), tensors.normal(r_shape, "fp32")
    y = tensors.empty(shape, "fp32")
    ours = partial(lutra.fuse(lambda x, r: x * lutra.sin(r)), x, r, out=y)
    return beside(y, x * np.sin(r), ours, partial(lutra.multiply, x, r, out=y))


def power(exponent: float) -> Cell:
    tensors = Tensors()
    x = tensors.holding(abs(tensors.normal((16384,), "fp32")) + 0.1, "fp32")
    y = tensors.empty(x.shape, "fp32")
    ours = partial(lutra.pow, x, exponent, out=y)
    return beside(y, x**exponent, ours, partial(getattr(lutra, POWERS[exponent]), x, out=y))


def off_a_line(is_fused: bool) -> Cell:
    """It starts 16 bytes into a cache line, as a large block from malloc does."""
    tensors = Tensors()
    x = tensors.holding(np.broadcast_to(tensors.normal((LARGE[0], 1), "fp32"), LARGE), "fp32")
    row = tensors.normal(LARGE[1:], "fp32")
    y, aligned = tensors.empty(LARGE, "fp32", 16), tensors.empty(LARGE, "fp32")
    function = lutra.fuse(lambda x, row: abs(x + row)) if is_fused else lutra.add
    ours, neighbour = (partial(function, x, row, out=each) for each in (y, aligned))
    return beside(y, abs(x + row) if is_fused else x + row, ours, neighbour)


def top_one(shape: Shape) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal(shape, "fp32"), tensors.empty((shape[0], 1), "int64")
    ours = partial(lutra.topk, x, 1, out=(None, y))
    argmax = native.operator(partial(lutra.argmax, x, 1, keepdims=True, out=y))
    return Cell(x.size, y, x.argmax(1), ours, baselines=[argmax])


def short_rows(name: str, length: int) -> Cell:
    """The baseline has the same elements in rows of 64."""
    tensors = Tensors()
    x, y = tensors.normal((30720 // length, length), "fp32"), tensors.empty((30720,), "int64")

    def order(rows: Array) -> Ours:
        if name == "argsort":
            return partial(lutra.argsort, rows, out=y.reshape(rows.shape))
        half = y[: y.size // 2].reshape(len(rows), -1)
        return partial(lutra.topk, rows, half.shape[1], largest=False, out=(None, half))

    expected = x.argsort(kind="stable")[:, : length if name == "argsort" else length // 2]
    return beside(y[: expected.size], expected, order(x), order(x.reshape(-1, 64)))


def topk_on_an_inner_axis(shape: Shape) -> Cell:
    tensors = Tensors()
    x, y = tensors.normal(shape, "fp32"), tensors.empty((5, shape[1]), "int64")
    rows, transposed = tensors.holding(x.T, "fp32"), y.reshape(-1, 5)
    ours = partial(lutra.topk, x, 5, 0, out=(None, y))
    neighbour = native.operator(partial(lutra.topk, rows, 5, out=(None, transposed)))
    return Cell(x.size, y, (-x).argsort(0, kind="stable")[:5], ours, baselines=[neighbour])


def search_once_a_row() -> Cell:
    tensors = Tensors()
    rows = tensors.holding(np.sort(tensors.normal((4096, 64), "fp32")), "fp32")
    values, y = tensors.normal((4096, 1), "fp32"), tensors.empty((4096, 1), "int64")
    ours, neighbour = (partial(lutra.searchsorted, x, values, out=y) for x in (rows, rows[0]))
    return beside(y, (rows < values).sum(1), ours, neighbour)


def take(is_column: bool) -> Cell:
    """The baseline takes single elements, by random indices that are not negative."""
    tensors = Tensors()
    x, y = tensors.normal((4096, 4), "fp32"), tensors.empty((4096,), "fp32")
    signed = tensors.holding(np.random.default_rng(1).integers(-x.size, x.size, y.size), "int64")
    neighbour = partial(lutra.take, x.ravel(), signed % x.size, out=y)
    if is_column:
        return beside(y, x[:, 2], partial(lutra.take, x, np.array(2), 1, out=y), neighbour)
    return beside(y, x.take(signed), partial(lutra.take, x.ravel(), signed, out=y), neighbour)


def large_arguments(name: str, *others: float) -> Cell:
    tensors = Tensors()
    small, y = tensors.normal((16384,), "fp32"), tensors.empty((16384,), "fp32")
    large = tensors.holding(small * 1e9, "fp32")
    ours, neighbour = (partial(getattr(lutra, name), x, *others, out=y) for x in (large, small))
    return beside(y, getattr(np, name)(large.astype(float), *others), ours, neighbour)


def large_logits(length: int) -> Cell:
    """They are near -100, as GPT-2's are."""
    tensors = Tensors()
    small = tensors.normal((30720 // length, length), "fp32")
    large, y = tensors.holding(small - 100, "fp32"), tensors.empty(small.shape, "fp32")
    ours, neighbour = (partial(lutra.softmax, x, out=y) for x in (large, small))
    return beside(y, np.exp(small) / np.exp(small).sum(1, keepdims=True), ours, neighbour)


def cases() -> Iterator[Case]:
    group = "Tiny inner dimensions"
    for n in 3, 2:
        make = partial(broadcast_add, (4096, n, n), (4096, 1, n))
        yield Case(group, f"[N,{n},{n}] + [N,1,{n}], beside the dense add", make)
    make = partial(broadcast_add, (4, 1) * 4, (1, 4) * 4)
    yield Case(group, "[4,1,4,1,4,1,4,1] + [1,4,1,4,1,4,1,4], beside the dense add", make)
    matrices = 4096, 3, 3
    yield Case(
        group, "3 x 3 transposes, beside the dense copy", partial(small_transposes, matrices)
    )
    make = partial(transposed_view, "fp32", matrices)
    yield Case(group, "abs of transposed 3 x 3 views, beside the dense abs", make)
    for datatype in "fp32", "fp16", "qint8":
        label = f"abs of a transposed {datatype} view of 320 x 320, beside the dense abs"
        yield Case("Transposed views", label, partial(transposed_view, datatype, (320, 320)))
    for r in (128, 1), (768,):
        label = f"x * sin(r) on 128 x 768 with r of {text(r)}, beside x * r"
        yield Case("A step on a broadcast value", label, partial(step_on_broadcast, (128, 768), r))
    for exponent, name in POWERS.items():
        label = f"pow with a scalar {exponent}, beside {name}"
        yield Case("Scalar exponents", label, partial(power, exponent))
    for name, is_fused in ("broadcast add", False), ("fused add and abs", True):
        label = f"{name} of {text(LARGE)}, 16 bytes off a line, beside the aligned one"
        yield Case("Large outputs off a line", label, partial(off_a_line, is_fused))
    for shape in (768, 128), (128, 768), (100, 1000), (1, 49152):
        yield Case("Top-1", f"top-1 of {text(shape)}, beside argmax", partial(top_one, shape))
    for name in "argsort", "topk":
        for length in 2, 10:
            label = f"{name} of rows of {length}, beside rows of 64"
            yield Case("Short rows", label, partial(short_rows, name, length))
    label = "top-5 along axis 0 of 32768 x 8, beside a last axis"
    yield Case("An inner axis", label, partial(topk_on_an_inner_axis, (32768, 8)))
    label = "searchsorted with one value for each row, beside one sequence"
    yield Case("Few picks", label, search_once_a_row)
    for name, is_column in ("one column", True), ("indices of either sign", False):
        yield Case("Few picks", f"take of {name}, beside single elements", partial(take, is_column))
    for length in 4, 8, 32, 1024:
        label = f"softmax of rows of {length} near -100, beside ones near 0"
        yield Case("Large logits", label, partial(large_logits, length))
    for name, others in {"sin": [], "fmod": [0.75]}.items():
        label = f"{name} of values near 1e9, beside small ones"
        yield Case("Large arguments", label, partial(large_arguments, name, *others))


TABLE = Table("Awkward jobs", (), "plain neighbour", cases())
