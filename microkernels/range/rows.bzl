"""The kernels that quantization parameters are chosen by."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "family", "kernel")

RANGE = family("range", [
    kernel("%s_%s" % (name, type), "lutra_" + name, "range/range.h", name, "lutra_range_fn", [type], takes_types = True)
    for name in ["range_finite", "range_any"]
    for type in FLOATS
] + [
    kernel("quantize_row_%s_%s" % (type, code), "lutra_range_and_quantize", "range/quantize_row.h", "quantize_row", "lutra_quantize_row_fn", [type], code, takes_types = True)
    for type in FLOATS
    for code in CODES
])
