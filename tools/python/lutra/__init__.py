"""Neural-network operators that give the same bits on every CPU, for NumPy and PyTorch.

docs/python.md is the manual.
"""

import typing as _typing

from lutra import _core
from lutra._binary import (
    add as add,
    atan2 as atan2,
    bitwise_and as bitwise_and,
    bitwise_or as bitwise_or,
    bitwise_xor as bitwise_xor,
    copysign as copysign,
    divide as divide,
    equal as equal,
    floor_divide as floor_divide,
    fmod as fmod,
    greater as greater,
    greater_equal as greater_equal,
    left_shift as left_shift,
    less as less,
    less_equal as less_equal,
    logical_and as logical_and,
    logical_or as logical_or,
    logical_right_shift as logical_right_shift,
    logical_xor as logical_xor,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    not_equal as not_equal,
    pow as pow,
    prelu as prelu,
    remainder as remainder,
    right_shift as right_shift,
    squared_difference as squared_difference,
    subtract as subtract,
    where as where,
)
from lutra._convolution import Conv2d as Conv2d, ConvTranspose2d as ConvTranspose2d
from lutra._fusion import Expression as Expression, fuse as fuse
from lutra._images import group_norm as group_norm, resize as resize
from lutra._movement import (
    concatenate as concatenate,
    copy as copy,
    pad as pad,
    transpose as transpose,
)
from lutra._ordering import (
    argsort as argsort,
    put_along_axis as put_along_axis,
    searchsorted as searchsorted,
    sort as sort,
    take as take,
    take_along_axis as take_along_axis,
    topk as topk,
)
from lutra._products import Linear as Linear, attention as attention, matmul as matmul
from lutra._quantization import (
    choose_quantization as choose_quantization,
    dequantize as dequantize,
    dequantize_blocks as dequantize_blocks,
    quantize as quantize,
    quantize_blocks as quantize_blocks,
    quantize_rows as quantize_rows,
)
from lutra._reductions import (
    all as all,
    any as any,
    argmax as argmax,
    argmin as argmin,
    average_pool as average_pool,
    cumsum as cumsum,
    max as max,
    max_pool as max_pool,
    max_pool_with_indices as max_pool_with_indices,
    mean as mean,
    mean_squared as mean_squared,
    min as min,
    sum as sum,
    sum_squared as sum_squared,
)
from lutra._runtime import (
    get_num_threads as get_num_threads,
    isa as isa,
    set_num_threads as set_num_threads,
)
from lutra._transformers import (
    l2_norm as l2_norm,
    layer_norm as layer_norm,
    log_softmax as log_softmax,
    rms_norm as rms_norm,
    rope as rope,
    sample as sample,
    softmax as softmax,
)
from lutra._types import (
    BlockQuantization as BlockQuantization,
    ChannelQuantization as ChannelQuantization,
    Packed as Packed,
    Quantization as Quantization,
    Quantized as Quantized,
    QuantizedRows as QuantizedRows,
)
from lutra._unary import (
    abs as abs,
    bitwise_count as bitwise_count,
    bitwise_not as bitwise_not,
    cbrt as cbrt,
    ceil as ceil,
    clip as clip,
    convert as convert,
    cos as cos,
    count_leading_zeros as count_leading_zeros,
    elu as elu,
    erf as erf,
    exp as exp,
    expm1 as expm1,
    floor as floor,
    gelu as gelu,
    hardswish as hardswish,
    isfinite as isfinite,
    isnan as isnan,
    leaky_relu as leaky_relu,
    log as log,
    log1p as log1p,
    logical_not as logical_not,
    lookup as lookup,
    negative as negative,
    reciprocal as reciprocal,
    relu as relu,
    rint as rint,
    rsqrt as rsqrt,
    sigmoid as sigmoid,
    sign as sign,
    silu as silu,
    sin as sin,
    softplus as softplus,
    sqrt as sqrt,
    square as square,
    tanh as tanh,
    trunc as trunc,
)

__version__ = _core.version()

# A type checker takes the public names from the imports, and cannot read a computed list.
if not _typing.TYPE_CHECKING:
    __all__ = sorted(name for name in dir() if not name.startswith("_"))
