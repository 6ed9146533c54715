"""The kernels of max pooling."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "family", "kernel")

def _slide(type, stride):
    name = "slide_%s_by%d" % (type, stride)
    return kernel(name, "lutra_pooling_slide", "pooling/max.h", name, "lutra_slide_fn", [type], variant = str(stride))

POOLING = family(
    "pooling",
    [kernel("max_%s_band" % type, "lutra_pooling_max_band", "pooling/max.h", "max_%s_band" % type, "lutra_reduce_band_fn", [type]) for type in CODES] +
    [_slide(type, stride) for type in ["fp32"] + CODES for stride in [1, 2]] +
    [kernel("argmax_windows_" + type, "lutra_pooling_argmax", "pooling/argmax.h", "argmax_windows", "lutra_argmax_windows_fn", [type], takes_types = True, unit = "argmax") for type in FLOATS + CODES],
)
