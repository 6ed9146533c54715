"""Runs two pretrained models in NumPy, and times each operator between their matmuls.

Lutra and the peers get the model's own tensors, and must give its results: exactly where nothing is
rounded, and otherwise within one code, or 1e-5 of one plus the value.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import lutra
import numpy as np
from families import native, report, xnnpack
from families.cell import NAMES, Array, Cell, Ours, Tensors, Way, quantized
from families.measure import OURS, measure
from families.options import add_shared_options
from models import distilgpt2, resnet18
from models.operations import EPSILON, Operation, Recorder
from sklearn.datasets import load_sample_image

Contenders = tuple[Ours, list[Way]]

PEER = "best peer"
EXACT = "take", "topk", "transpose", "max_pooling"
# The clamps are all ReLU.
RELU = 0, 1e6
UNARY: dict[str, Callable[..., object]] = {
    "approxgelu": partial(lutra.gelu, approximate="tanh"),
    "clamp": partial(lutra.clip, min=RELU[0], max=RELU[1]),
    "convert": lutra.convert,
}
PROMPT = (
    "An otter slid down the muddy bank at dawn, chased a trout through the cold water under the "
    "old stone bridge, and came up again by the reeds to eat its breakfast in the first light of "
    "a quiet winter morning. Further downstream, where the river widens and slows, a heron stood "
    "on one leg in the shallows and watched the mist lift from the fields. The miller, who had "
    "seen both of them every day for thirty years, opened the sluice, listened to the wheel begin"
    " to turn, and went back inside to put the kettle on the"
)


def take(table: Array, indices: Array, y: Array) -> Contenders:
    """XNNPACK has none, so the peer is one memcpy for each row."""
    rows = zip(y, indices, strict=True)
    calls = [(native.LOOPS.copy_bytes, row, table[index], row.nbytes) for row, index in rows]
    return partial(lutra.take, table, indices, 0, out=y), [partial(native.repeat, calls)]


def topk(x: Array, y: Array) -> Contenders:
    """XNNPACK has none, so the peer is the C++ library's partial sort."""
    call = native.LOOPS.partial_argsort, x, np.arange(x.size, dtype=np.int32), x.size, y, y.size
    ours = partial(lutra.topk, x, y.size, out=(None, y))
    return ours, [partial(native.repeat, [call])]


def contenders(operation: Operation, x: Array, others: list[Array], y: Array) -> Contenders:
    tensors, name = [*operation.inputs, operation.output], operation.name
    sides = [lutra.Quantization(tensor.scale, tensor.zero_point) for tensor in tensors]
    source, target = quantized(x, sides[0]), quantized(y, sides[-1])
    ours: Ours
    rows, y_rows = (each.reshape(-1, each.shape[-1]) for each in (x, y))
    match name, others:
        case "take", [indices]:
            return take(x, indices, y)
        case "topk", []:
            return topk(x, y)
        case "transpose", []:
            order = operation.permutation
            return partial(lutra.transpose, x, order, out=y), xnnpack.transpose(x, y, order)
        case "softmax", []:
            return partial(lutra.softmax, x, out=y), xnnpack.softmax(rows, y_rows)
        case "layer_norm", [weight, bias]:
            ours = partial(lutra.layer_norm, x, weight, bias, eps=EPSILON, out=y)
            return ours, xnnpack.normalize(rows, y_rows, EPSILON, weight, bias)
        case "max_pooling", []:
            ours = partial(lutra.max_pool, quantized(x[None], sides[0]), 3, 2, 1, out=y[None])
            return ours, xnnpack.max_pooling(x[None], y, 3, 2, 1)
        case "global_average", []:
            ours = partial(lutra.mean, source, (0, 1), out=target)
            return ours, xnnpack.reduce("mean", rows, y, 0, sides)
        case _, [b]:
            ours = partial(getattr(lutra, name), source, quantized(b, sides[1]), out=target)
            return ours, xnnpack.binary(name, x, b, y, sides)
    return partial(UNARY[name], source, out=target), xnnpack.unary(name, x, y, sides, RELU)


def cell_of(operation: Operation) -> Cell:
    """The time is that of the whole operator."""
    tensors, expected = Tensors(), operation.output.data
    x, *others = (tensors.holding(each.data, NAMES[each.data.dtype]) for each in operation.inputs)
    y = tensors.empty(expected.shape, NAMES[expected.dtype])
    ours, theirs = contenders(operation, x, others, y)
    allowed = 1e-5 * (abs(expected) + 1) if y.dtype == np.float32 else 1
    return Cell(1, y, expected, ours, {PEER: theirs}, [], 0 if operation.name in EXACT else allowed)


def replay(title: str, run: Callable[[Recorder], str], is_busy: bool) -> None:
    """`run` returns what the model says."""
    operations: list[Operation] = []
    print(f"\n{run(operations.append)}")
    times: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for operation in operations:
        name = f"{operation.name} {NAMES[operation.output.data.dtype]}"
        measured = measure(cell_of(operation), [PEER], is_busy)
        if measured.faults or PEER not in measured.nanoseconds:
            sys.exit(f"{title}, {name}: {'; '.join(measured.faults) or 'no peer gets it right'}")
        times[name].append((measured.nanoseconds[OURS], measured.nanoseconds[PEER]))
    report.heading(title, "Microseconds", "Count", OURS, PEER, "Ratio")
    for name, pairs in [*sorted(times.items()), ("All", sum(times.values(), []))]:
        ours, theirs = np.sum(pairs, 0) / 1000
        report.row(name, str(len(pairs)), f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}x")


def classify(record: Recorder) -> str:
    # A photograph from scikit-learn's samples, by danielbuechele (CC BY 2.0).
    image = load_sample_image("flower.jpg")[101:325, 208:432]
    return f"ResNet-18 sees the classes {resnet18.run(image, record)}."


def complete(record: Recorder) -> str:
    best = int(distilgpt2.run(PROMPT, record).argmax())
    return f"DistilGPT2 goes on with {distilgpt2.tokenizer().decode([best])!r}."


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark models", description=__doc__)
    add_shared_options(parser)
    options = parser.parse_args()
    xnnpack.builds += [xnnpack.Build(*paths) for paths in options.xnnpack]
    replay("ResNet-18", classify, options.busy)
    replay("DistilGPT2", complete, options.busy)


if __name__ == "__main__":
    main()
