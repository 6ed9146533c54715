"""A random call of each function, with what NumPy or PyTorch gives for it.

The rules for a number beside an array come from running the case's own framework. Where no number
is involved, a float reference is computed in float64.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import gguf
import lutra
import numpy as np
import torch
from random_operands import BOOL, ORDERED, WHOLE, is_float
from support import BFLOAT16, CODES, FLOATS, INTEGERS, exact, to_numpy, to_torch
from torch.nn import functional

FLOAT32 = np.dtype(np.float32)
# For each function's name, a function from a Source to a Call.
MAKERS = {}


@dataclass
class Call:
    arguments: tuple
    reference: Callable
    keywords: dict = field(default_factory=dict)
    # The result's dtype, if the reference's is wider.
    dtype: object = None
    # A float result may be off by this many of its epsilons, relatively, and by `slack` absolutely.
    epsilons: float = 0
    slack: object = 0
    # In place of the package's function of that name.
    function: Callable = None


def makes(*names):
    def register(maker):
        MAKERS.update({name: partial(maker, name) for name in names})

    return register


def in_float64(function, *arrays, **settings):
    return lambda: function(*(None if x is None else exact(x) for x in arrays), **settings)


def unsigned(x):
    return x.view(f"u{x.itemsize}")


# ---- Elementwise ----

REAL_UNARY = {name: getattr(torch, name) for name in ["cos", "erf", "exp", "expm1", "log", "log1p"]}
REAL_UNARY |= {name: getattr(torch, name) for name in ["reciprocal", "rsqrt", "sigmoid", "sin"]}
REAL_UNARY |= {"sqrt": torch.sqrt, "tanh": torch.tanh, "cbrt": lambda x: np.cbrt(x.numpy())}
REAL_UNARY |= {"softplus": partial(functional.softplus, threshold=100)}
ACTIVATIONS = {
    "elu": lambda s: {"alpha": s.choice([1.0, 0.3])},
    "gelu": lambda s: {"approximate": s.choice(["none", "tanh"])},
    "hardswish": lambda s: {},
    "leaky_relu": lambda s: {"negative_slope": s.choice([0.01, -2, np.float64(0.3)])},
    "silu": lambda s: {},
}
EXACT_UNARY = {name: (getattr(np, name), ORDERED) for name in ["abs", "negative", "sign", "square"]}
EXACT_UNARY |= {name: (getattr(np, name), ORDERED) for name in ["ceil", "floor", "trunc"]}
EXACT_UNARY |= {
    "rint": (lambda x: np.rint(x) if is_float(x.dtype) else x, ORDERED),
    "relu": (lambda x: np.maximum(x, x.dtype.type(0)), ORDERED),
    "isnan": (np.isnan, FLOATS),
    "isfinite": (np.isfinite, FLOATS),
    "logical_not": (np.logical_not, BOOL),
    "bitwise_not": (np.bitwise_not, WHOLE + BOOL),
    # The manual says that these count in two's complement.
    "bitwise_count": (lambda x: np.bitwise_count(unsigned(x)).astype(x.dtype), WHOLE),
    "count_leading_zeros": (
        lambda x: np.vectorize(lambda n: 8 * x.itemsize - int(n).bit_length(), [x.dtype])(
            unsigned(x)
        ),
        WHOLE,
    ),
}


@makes(*REAL_UNARY)
def _(name, s):
    x, view = s.array(s.shape(), s.dtype(FLOATS))
    return Call((view,), in_float64(REAL_UNARY[name], x), dtype=x.dtype, epsilons=4)


@makes(*ACTIVATIONS)
def _(name, s):
    # Tame, since PyTorch gives NaN at -inf where Lutra gives the limit.
    (x, view), settings = s.array(s.shape(), s.dtype(FLOATS), is_tame=True), ACTIVATIONS[name](s)
    reference = in_float64(getattr(functional, name), x, **settings)
    return Call((view,), reference, settings, x.dtype, epsilons=4, slack=5e-7)


@makes(*EXACT_UNARY)
def _(name, s):
    reference, dtypes = EXACT_UNARY[name]
    x, view = s.array(s.shape(), s.dtype(dtypes))
    return Call((view,), lambda: reference(x))


def framework_for(s, dtype):
    """The module whose rules hold. PyTorch's integers trap, or wrap a number that is too large."""
    return torch if s.is_torch and is_float(dtype) else np


def call_in(framework, name, *operands):
    if framework is np:
        return getattr(np, name)(*operands)
    tensors = [to_torch(x) if isinstance(x, np.ndarray) else x for x in operands]
    like = next(x for x in tensors if isinstance(x, torch.Tensor))
    if name in ("multiply", "divide") and not isinstance(tensors[0], torch.Tensor):
        # As for `number / tensor`, but without its rounding of the reciprocal.
        return getattr(torch, name)(torch.tensor(float(tensors[0])), like.float()).to(like.dtype)
    if name == "floor_divide" and isinstance(operands[1], np.ndarray):
        # PyTorch's 16-bit steps round several times.
        a, b = (torch.as_tensor(x, dtype=like.dtype).float() for x in tensors)
        return torch.floor_divide(a, b).to(like.dtype)
    if name not in ("multiply", "divide", "floor_divide"):
        # The others round a number to the tensor's dtype, but not all of them take one.
        tensors = [x if torch.is_tensor(x) else torch.tensor(x, dtype=like.dtype) for x in tensors]
    return getattr(torch, name)(*tensors)


def narrowed(*operands):
    dtype = next(x.dtype for x in operands if isinstance(x, np.ndarray))
    return [np.asarray(x, dtype) for x in operands]


def truncated_quotient(a, b):
    return np.floor_divide(a, b) + ((np.remainder(a, b) != 0) & ((a < 0) != (b < 0)))


COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
BINARY = dict.fromkeys(["add", "subtract", "multiply", "maximum", "minimum"], ORDERED)
BINARY |= {"pow": FLOATS + ORDERED}
BINARY |= dict.fromkeys(["divide", "floor_divide", "remainder", "fmod"], ORDERED)
BINARY |= dict.fromkeys(["copysign", "atan2", "prelu", "squared_difference"], FLOATS)
BINARY |= dict.fromkeys(["bitwise_and", "bitwise_or", "bitwise_xor"], WHOLE + BOOL)
BINARY |= dict.fromkeys(["left_shift", "right_shift", "logical_right_shift"], WHOLE)
BINARY |= dict.fromkeys(["logical_and", "logical_or", "logical_xor"], BOOL)
BINARY |= dict.fromkeys(COMPARISONS, ORDERED + BOOL)
# Neither framework has these.
FORMULAS = {
    "prelu": lambda a, b: np.where(a < 0, a * b, a),
    "squared_difference": lambda a, b: (a - b) ** 2,
    "logical_right_shift": lambda a, b: (unsigned(a) >> unsigned(b)).view(a.dtype),
}


@makes(*BINARY)
def _(name, s):
    shape, dtype = s.shape(), s.dtype(BINARY[name])
    pairs = [s.array(shape, dtype), s.operand(shape, dtype)][:: s.choice([1, 1, -1])]
    (a, b), views = zip(*pairs, strict=True)
    epsilons = 4 * (name in ("pow", "atan2", "squared_difference"))
    if name in FORMULAS:
        wide = FLOAT32 if is_float(dtype) else dtype
        operands = lambda: (x.astype(wide) for x in narrowed(a, b))  # noqa: E731
        return Call(views, lambda: FORMULAS[name](*operands()).astype(dtype), epsilons=epsilons)
    if name == "divide" and dtype in WHOLE and s.chance(0.8):
        return Call(views, lambda: truncated_quotient(*narrowed(a, b)), {"truncate": True})
    if name == "copysign" and dtype in WHOLE:
        # The manual says that this stays an integer, and so wraps as abs does.
        return Call(
            views, lambda: np.where(np.less(b, 0), -1, 1).astype(dtype) * np.abs(narrowed(a, b)[0])
        )
    framework = framework_for(s, dtype)
    if name in ("fmod", "remainder", "pow") and is_float(dtype):
        # Both frameworks' fast paths for these give up on extreme operands.
        return Call(
            views,
            lambda: getattr(np, name.replace("pow", "float_power"))(
                *(x.astype(float) for x in narrowed(a, b))
            ),
            dtype=dtype,
            epsilons=max(epsilons, 1),
        )
    name_there = {"equal": "eq"}.get(name, name) if framework is torch else name
    return Call(views, lambda: call_in(framework, name_there, a, b), epsilons=epsilons)


def as_integer(bound):
    if not np.isscalar(bound) or not is_float(np.asarray(bound).dtype) or np.isnan(bound):
        return bound
    return int(np.clip(float(bound), -1e30, 1e30))


@makes("clip")
def _(name, s):
    shape, dtype = s.shape(), s.dtype(ORDERED)
    x, view = s.array(shape, dtype)
    pairs = [(None, None) if s.chance(0.3) else s.operand(shape, dtype) for _ in range(2)]
    bounds, views = zip(*pairs, strict=True)
    if dtype in WHOLE:
        # A float bound would make NumPy round the elements to float64.
        bounds = [as_integer(each) for each in bounds]
    # NumPy has no clip for bfloat16, and would give float32.
    return Call((view, *views), lambda: np.clip(x, *bounds), dtype=dtype)


@makes("where")
def _(name, s):
    shape, dtype = s.shape(), s.dtype()
    condition, view = s.array(s.broadcastable(shape), s.dtype(BOOL))
    pairs = [s.array(shape, dtype), s.operand(shape, dtype)][:: s.choice([1, -1])]
    operands, views = zip(*pairs, strict=True)
    # Beside bfloat16, numpy.where alone would make a Python number float32.
    operands = [
        dtype.type(float(x)) if dtype == BFLOAT16 and type(x) in (int, float) else x
        for x in operands
    ]
    return Call((view, *views), lambda: np.where(condition, *operands))


@makes("convert")
def _(name, s):
    (x, view), dtype, truncate = s.array(s.shape(), s.dtype()), s.dtype(), s.chance(0.5)

    def reference():
        if dtype not in WHOLE:
            # ml_dtypes rounds a wider type twice, by way of float32.
            return x.astype(dtype)
        values = np.nan_to_num(x.astype(np.longdouble if x.dtype in WHOLE else float))
        values = (np.trunc if truncate else np.rint)(values).astype(np.longdouble)
        return values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)

    epsilons = dtype.name == "bfloat16" and x.itemsize >= 4 and x.dtype != FLOAT32
    return Call((view, dtype), reference, {"truncate": truncate}, epsilons=epsilons)


@makes("lookup")
def _(name, s):
    (table, table_view), (x, view) = (s.array(n, s.dtype(CODES)) for n in [(256,), s.shape()])
    return Call((table_view, view), lambda: table[unsigned(x)])


@makes("fuse")
def _(name, s):
    shape, dtype = s.shape(), s.dtype(FLOATS + INTEGERS)
    (x, x_view), (y, y_view) = s.array(shape, dtype), s.array(s.broadcastable(shape), dtype)
    names = [s.choice(["add", "subtract", "multiply", "maximum"]) for _ in range(s.randint(1, 3))]
    pairs = [s.operand((), dtype) for _ in names]
    pairs = [(None, None) if hasattr(theirs, "flags") else (theirs, ours) for theirs, ours in pairs]

    def chain(apply, side, x, y):
        for step, pair in zip(names, pairs, strict=True):
            x = apply(step, x, y if pair[side] is None else pair[side])
        return x

    def apply_theirs(step, a, b):
        return to_numpy(call_in(framework_for(s, dtype), step, a, b))

    fused = lutra.fuse(partial(chain, lambda step, a, b: getattr(lutra, step)(a, b), 1))
    return Call((x_view, y_view), lambda: chain(apply_theirs, 0, x, y), function=fused)


# ---- Movement and ordering ----


@makes("copy", "transpose")
def _(name, s):
    x, view = s.array(s.shape(), s.dtype())
    if name == "copy":
        return Call((view,), lambda: x)
    axes = s.choice([None, s.sample(range(x.ndim), x.ndim), s.sample(range(-x.ndim, 0), x.ndim)])
    return Call((view, axes), lambda: x.transpose(axes))


@makes("pad")
def _(name, s):
    x, view = s.array(s.shape(1), s.dtype())
    width = s.choice([1, (2,), (0, 3), [(s.randint(0, 2), s.randint(0, 2)) for _ in x.shape]])
    value = s.number(x.dtype)
    if s.chance(0.5):
        mode = {"mode": s.choice(["reflect", "edge", "wrap"])}
        return Call((view, width), lambda: np.pad(x, width, **mode), mode)
    return Call((view, width, value), lambda: np.pad(x, width, constant_values=value))


@makes("concatenate")
def _(name, s):
    shape, dtype = s.shape(1), s.dtype()
    axis = s.randrange(len(shape))
    shapes = [(*shape[:axis], s.randint(0, 4), *shape[axis + 1 :]) for _ in range(s.randint(1, 4))]
    arrays, views = zip(*(s.array(each, s.dtype([dtype])) for each in shapes), strict=True)
    axis = s.choice([axis, axis - len(shape), None])
    return Call((views, axis), lambda: np.concatenate(arrays, axis))


def sortable(x):
    """NumPy's sorts do not put bfloat16's NaNs last."""
    return x.astype(float) if is_float(x.dtype) else x


@makes("sort", "argsort", "topk")
def _(name, s):
    x, view = s.array(s.shape(), s.dtype(ORDERED))
    axis, is_descending = s.axis(x.shape), s.chance(0.5)
    k = s.randint(0, 4) if name == "topk" else None

    def reference():
        if x.ndim == 0 and not s.is_torch:
            raise NotImplementedError
        values, indices = to_torch(sortable(x)).sort(
            dim=axis, descending=is_descending, stable=True
        )
        if name == "topk" and not (x.ndim == 0 and k == 1):
            values, indices = (each.narrow(axis, 0, k) for each in (values, indices))
        values = values.numpy().astype(x.dtype)
        return {"sort": values, "argsort": indices, "topk": (values, indices)}[name]

    if name == "topk":
        return Call((view, k, axis), reference, {"largest": is_descending})
    return Call((view, axis), reference, {"descending": is_descending})


@makes("searchsorted")
def _(name, s):
    dtype, side = s.dtype(ORDERED), s.choice(["left", "right"])
    row = np.sort(sortable(s.values(s.shape(1, 1), dtype))).astype(dtype)
    values, view = s.operand(s.shape(), dtype)

    def reference():
        # PyTorch rounds a number to the tensor's dtype, and NumPy does not.
        keys = np.asarray(values, dtype if s.is_torch else None)
        return np.searchsorted(sortable(row), sortable(keys), side)

    return Call((s.view(row), view, side), reference)


@makes("take")
def _(name, s):
    x, view = s.array(s.shape(), s.dtype())
    indices = np.asarray(s.numpy.integers(-2, s.choice([1, 2, 9]), s.shape(0, 2))).astype(
        s.dtype(INTEGERS)
    )
    axis, mode = s.choice([None, s.axis(x.shape)]), s.choice(["raise", "clip", "wrap"])
    if x.size == 0 and mode == "wrap":
        # NumPy can loop for ever, wrapping round an empty axis.
        mode = "clip"
    given = indices.tolist() if s.chance(0.2) and indices.size else s.view(indices)
    if x.size * indices.size > 1 << 20:
        given = indices = 0
    return Call((view, given, axis), lambda: np.take(x, indices, axis, mode=mode), {"mode": mode})


# ---- Reductions ----


@makes("sum", "mean", "sum_squared", "mean_squared", "cumsum")
def _(name, s):
    dtype = s.dtype(FLOATS if "mean" in name else FLOATS + INTEGERS + BOOL)
    x, view = s.array(s.shape(), dtype, is_tame=is_float(dtype))
    settings = reduction_settings(s, x, name != "cumsum")
    if name == "cumsum":
        del settings["keepdims"]
    wide = x.astype(float if is_float(dtype) else np.int64)
    reduce = partial(getattr(np, name.removesuffix("_squared")), **settings)
    terms = wide * wide if "squared" in name else wide

    def reference(terms=terms):
        is_torch_scalar = s.is_torch and x.ndim == 0 and settings["axis"] in (0, -1)
        return terms if is_torch_scalar else reduce(terms)

    if not is_float(dtype):
        return Call((view,), reference, settings)
    return Call((view,), reference, settings, dtype, 1, lambda: 1e-6 * reference(abs(terms)))


def reduction_settings(s, x, takes_tuples):
    axes = [None, s.axis(x.shape), s.axis(x.shape)]
    axes += [tuple(s.sample(range(x.ndim), s.randint(0, x.ndim)))] * takes_tuples
    return {"axis": s.choice(axes), "keepdims": s.chance(0.3)}


@makes("max", "min", "argmax", "argmin", "any", "all")
def _(name, s):
    x, view = s.array(s.shape(), s.dtype(BOOL if name in ("any", "all") else ORDERED + BOOL))
    settings = reduction_settings(s, x, "arg" not in name)
    dtype = x.dtype if name in ("max", "min") else None
    return Call((view,), lambda: getattr(np, name)(sortable(x), **settings), settings, dtype)


def image_shape(s):
    return s.randint(1, 2), s.randint(1, 9), s.randint(1, 9), s.choice([1, 3, 20])


@makes("max_pool", "average_pool")
def _(name, s):
    is_max = name == "max_pool"
    x, view = s.array(image_shape(s), s.dtype(ORDERED if is_max else FLOATS), is_tame=not is_max)
    size = s.randint(1, 4), s.randint(1, 4)
    window = size, s.choice([None, 1, (2, 3)]), tuple(s.randint(0, n // 2) for n in size)
    ours = {"ceil_mode": s.chance(0.5)} | ({} if is_max else {"count_padding": s.chance(0.5)})
    theirs = {key.replace("count_padding", "count_include_pad"): ours[key] for key in ours}

    def reference():
        pool = functional.max_pool2d if is_max else functional.avg_pool2d
        return pool(exact(x).permute(0, 3, 1, 2), *window, **theirs).permute(0, 2, 3, 1)

    return Call((view, *window), reference, ours, x.dtype, not is_max, 0 if is_max else 1e-5)


# ---- Images, gather and scatter ----


@makes("max_pool_with_indices")
def _(name, s):
    x, view = s.array(image_shape(s), s.dtype(FLOATS + CODES))
    size = s.randint(1, 4), s.randint(1, 4)
    window = size, s.choice([None, 1, (2, 3)]), tuple(s.randint(0, n // 2) for n in size)

    def reference():
        both = functional.max_pool2d(exact(x).permute(0, 3, 1, 2), *window, return_indices=True)
        values, indices = (each.permute(0, 2, 3, 1).numpy() for each in both)
        return values.astype(x.dtype), indices

    return Call((view, *window), reference)


@makes("resize")
def _(name, s):
    x, view = s.array(image_shape(s), s.dtype(FLOATS), is_tame=True)
    size, mode = image_shape(s)[1:3], s.choice(["bilinear", "bilinear", "nearest"])
    mode = mode if is_float(x.dtype) else "nearest"
    keywords = {"mode": mode} | ({"align_corners": s.chance(0.5)} if mode == "bilinear" else {})

    def reference():
        planes = exact(x).permute(0, 3, 1, 2)
        return functional.interpolate(planes, size, **keywords).permute(0, 2, 3, 1)

    return Call((view, size), reference, keywords, x.dtype, 1, 5e-5)


@makes("group_norm")
def _(name, s):
    groups = s.randint(1, 3)
    x, view = s.array((*s.shape(1, 3), groups * s.randint(2, 5)), s.dtype(FLOATS), is_tame=True)
    weight, weight_view = s.array(x.shape[-1:], s.dtype(FLOATS), is_tame=True)

    def reference(x, weight):
        return functional.group_norm(x.movedim(-1, 1), groups, weight, eps=0.01).movedim(1, -1)

    arguments = view, groups, weight_view
    return Call(arguments, in_float64(reference, x, weight), {"eps": 0.01}, x.dtype, 1, 5e-5)


@makes("take_along_axis", "put_along_axis")
def _(name, s):
    x, view = s.array(s.shape(1), s.dtype())
    axis = s.randrange(-x.ndim, x.ndim)
    shape = [s.choice([1, n]) for n in x.shape]
    shape[axis] = s.randint(0, 4)
    length = x.shape[axis] + s.chance(0.1)
    indices = s.numpy.integers(-length, max(length, 1), shape).astype(s.dtype(INTEGERS))
    if name == "take_along_axis":
        return Call((view, s.view(indices), axis), lambda: np.take_along_axis(x, indices, axis))
    values, values_view = s.array(s.broadcastable(tuple(shape)), s.dtype([x.dtype]))

    def put(function, x, *arguments, out=None):
        out = lutra.copy(x, out=out)
        function(out, *arguments)
        return out

    def reference():
        return put(np.put_along_axis, x, indices, values, axis)

    arguments = view, s.view(indices), values_view, axis
    return Call(arguments, reference, function=partial(put, lutra.put_along_axis))


# ---- Transformers ----


@makes("softmax", "log_softmax")
def _(name, s):
    x, view = s.array(s.shape(), s.dtype(FLOATS), is_tame=True)
    axis, settings = s.axis(x.shape), {"scale": s.choice([1, 0.125, np.float64(-0.5)])}
    logits = exact(x) * float(settings["scale"])
    if s.chance(0.6):
        mask, settings["mask"] = s.array(s.broadcastable(x.shape), s.dtype(FLOATS + BOOL * 3), True)
        is_bool = mask.dtype == np.bool_
        logits = logits.where(to_torch(mask), -np.inf) if is_bool else logits + exact(mask)
    reference = partial(getattr(torch, name), logits, axis)
    return Call((view, axis), reference, settings, x.dtype, 1, 1e-5)


@makes("layer_norm", "rms_norm", "l2_norm")
def _(name, s):
    x, view = s.array(s.shape(1), s.dtype(FLOATS), is_tame=True)
    (weight, weight_view), (bias, bias_view) = (
        s.array(x.shape[-1:], s.dtype([x.dtype, *FLOATS]), True) if s.chance(0.6) else (None, None)
        for _ in range(2)
    )

    def reference(x, weight, bias):
        if name == "l2_norm":
            y = functional.normalize(x, dim=-1, eps=0.01)
        else:
            y = getattr(functional, name)(x, x.shape[-1:], eps=0.01)
        return y * (1 if weight is None else weight) + (0 if bias is None else bias)

    arguments = view, weight_view, bias_view
    return Call(arguments, in_float64(reference, x, weight, bias), {"eps": 0.01}, x.dtype, 1, 5e-5)


@makes("rope")
def _(name, s):
    batch, tokens, pairs = s.shape(0, 2)[:2], s.randint(1, 4), s.choice([1, 4, 9])
    batch = tuple(min(n, 5) for n in batch)
    shape = *batch, tokens, s.randint(1, 3), 2 * pairs + s.choice([0, 0, 3])
    (x, view), interleaved = s.array(shape, s.dtype(FLOATS), is_tame=True), s.chance(0.5)
    table = *s.broadcastable(batch), tokens, pairs
    (cos, cos_view), (sin, sin_view) = (s.array(table, s.dtype([FLOAT32]), True) for _ in range(2))

    def reference():
        first = np.s_[..., 0 : 2 * pairs : 2] if interleaved else np.s_[..., :pairs]
        second = np.s_[..., 1 : 2 * pairs : 2] if interleaved else np.s_[..., pairs : 2 * pairs]
        y = x.astype(float)
        turned = (y[first] + 1j * y[second]) * (cos + 1j * sin.astype(float))[..., None, :]
        y[first], y[second] = turned.real, turned.imag
        return y

    return Call(
        (view, cos_view, sin_view), reference, {"interleaved": interleaved}, x.dtype, 1, 3e-5
    )


@makes("sample")
def _(name, s):
    x, view = s.array(s.shape(1), s.dtype(FLOATS), is_tame=True)
    # Each of these leaves only the likeliest token.
    settings = s.choice([{"temperature": 0}, {"top_k": 1}, {"top_p": 1e-6}])
    draws = s.choice([0.3, np.float32(0.9), s.view(np.full(x.shape[:-1], 0.5, np.float32))])
    return Call((view, draws), lambda: sortable(x).argmax(-1).astype(np.int32), settings)


# ---- Quantization ----


def random_quantization(s, x, dtype):
    """A quantization, and its scales and zero points in a shape that broadcasts with x."""
    zero = s.randint(0, 9)
    if x.ndim == 0 or s.chance(0.5):
        scale = s.choice([0.05, 1, np.float64(0.3), np.float16(2)])
        return lutra.Quantization(scale, zero), np.float32(scale), zero
    axis = s.randrange(x.ndim)
    if s.chance(0.5):
        scales = s.numpy.uniform(0.01, 2, x.shape[axis]).astype(np.float32)
        spread = scales.reshape(-1, *[1] * (x.ndim - 1 - axis))
        return lutra.ChannelQuantization(s.view(scales), zero, axis), spread, zero
    size = s.choice([2, 32])
    blocks = [-(-n // size) if i == axis else n for i, n in enumerate(x.shape)]
    scales = s.numpy.uniform(0.01, 2, blocks).astype(s.choice(FLOATS))
    spread = scales.astype(np.float32).repeat(size, axis).take(range(x.shape[axis]), axis)
    zeros = s.view(np.full(blocks, zero, dtype))
    return lutra.BlockQuantization(s.view(scales), zeros, size, axis), spread, zero


def quantized(x, scale, zero, dtype):
    """As ONNX defines it."""
    codes = np.rint(np.nan_to_num(x.astype(np.float32) / scale, nan=0)).astype(float) + zero
    return codes.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


@makes("quantize")
def _(name, s):
    (x, view), dtype = s.array(s.shape(), s.dtype(FLOATS), s.chance(0.7)), s.choice(WHOLE[2:])
    if not is_float(x.dtype):
        x, view = s.array(x.shape, FLOAT32)
    quantization, scale, zero = random_quantization(s, x, dtype)
    reference = partial(quantized, x, scale, zero, dtype)
    return Call((view, quantization, dtype), reference, {"arithmetic": "onnx"})


@makes("dequantize")
def _(name, s):
    codes, view = s.array(s.shape(), s.choice(WHOLE[2:]))
    quantization, scale, zero = random_quantization(s, codes, codes.dtype)
    dtype = s.dtype(FLOATS)
    dtype = dtype if is_float(dtype) else FLOAT32
    arguments = lutra.Quantized(view, quantization), dtype
    return Call(arguments, lambda: ((codes.astype(np.float32) - zero) * scale).astype(dtype))


@makes("choose_quantization", "quantize_rows")
def _(name, s):
    x, view = s.array(s.shape(1), s.dtype(FLOATS), is_tame=True)
    axis = None if name == "choose_quantization" else -1

    def reference():
        """ONNX's DynamicQuantizeLinear, but with a scale of 1 for zeros."""
        values = x.astype(np.float32)
        low, high = (end(values, axis, initial=0) for end in (np.min, np.max))
        scale = np.where(high == low, 1, (high - low) / np.float32(255))
        zero = np.rint(-low / scale).clip(0, 255).astype(np.int32)
        if axis is None:
            return scale, zero
        return quantized(x, scale[..., None], zero[..., None], np.uint8), scale, zero

    def function(*arguments, **keywords):
        result = getattr(lutra, name)(*arguments, **keywords)
        return result[:3] if axis else (np.float32(result.scale), np.int32(result.zero_point))

    return Call((view, "uint8"), reference, {"arithmetic": "onnx"}, function=function)


@makes("quantize_blocks", "dequantize_blocks")
def _(name, s):
    shape, format = (s.randint(1, 3), 32 * s.randint(1, 3)), s.choice(["q8_0", "q4_0", "mxfp4"])
    x, view = s.array(shape, s.dtype(FLOATS), is_tame=True)
    kind = gguf.GGMLQuantizationType[format.upper()]
    blocks = gguf.quantize(x.astype(np.float32), kind)
    if name == "quantize_blocks":
        return Call((view, format), lambda: blocks)
    return Call((s.view(blocks), format), lambda: gguf.dequantize(blocks, kind))


# ---- Matrix products and attention ----


@makes("matmul")
def _(name, s):
    rows, depth, columns = (s.choice([0, 1, 1, 2, 3, 7, 16, 33, 70]) for _ in range(3))
    batch, dtype = tuple(min(n, 3) for n in s.shape(0, 2)), s.dtype(FLOATS)
    left = (depth,) if s.chance(0.15) else (*s.broadcastable(batch), rows, depth)
    right = (depth,) if s.chance(0.15) else (*s.broadcastable(batch), depth, columns)
    (a, a_view), (b, b_view) = (s.array(shape, dtype, is_tame=True) for shape in (left, right))
    reference = in_float64(torch.matmul, a, b)
    return Call((a_view, b_view), reference, dtype=dtype, epsilons=1, slack=1e-5 * depth)


@makes("attention")
def _(name, s):
    batch, heads, group = (s.randint(1, 3) for _ in range(3))
    queries, keys, channels, outputs = (s.choice([1, 2, 5, 16, 37]) for _ in range(4))
    dtype, cached = s.dtype(FLOATS), s.dtype(FLOATS)
    q, q_view = s.array((batch, heads * group, queries, channels), dtype, is_tame=True)
    k, k_view = s.array((batch, heads, keys, channels), cached, is_tame=True)
    v, v_view = s.array((batch, heads, keys, outputs), cached, is_tame=True)
    keywords = {
        "causal": s.chance(0.5),
        "window": s.choice([None, 1, 3]),
        "scale": s.choice([None, -0.1]),
    }
    behind = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    is_seen = ((behind >= 0) | (not keywords["causal"])) & (behind < (keywords["window"] or keys))
    added = np.where(is_seen, 0, -np.inf)
    if s.chance(0.5):
        shape = s.broadcastable((*q.shape[:3], keys))
        mask, keywords["mask"] = s.array(shape, s.choice(BOOL + FLOATS), is_tame=True)
        added = added + (np.where(mask, 0, -np.inf) if mask.dtype in BOOL else mask.astype(float))
    attend = partial(
        functional.scaled_dot_product_attention, scale=keywords["scale"], enable_gqa=True
    )
    reference = in_float64(attend, q, k, v, added)
    return Call((q_view, k_view, v_view), reference, keywords, dtype, epsilons=1, slack=2e-4)
