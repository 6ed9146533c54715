"""The kernels that quantization parameters are chosen by."""

load("//microkernels:rows.bzl", "FLOATS", "family", "kernel")

RANGE = family("range", [
    kernel("range_" + type, "lutra_range_finite", "range/range.h", "range", "lutra_range_fn", [type], takes_types = True)
    for type in FLOATS
])
