"""The table kernels, and those that help to build or replace a table."""

load("//microkernels:rows.bzl", "CODES")
load("//tools/bazel:kernel_generator.bzl", "custom_kernel", "map_kernel")

def table_rows():
    return [
        custom_kernel("lut", "lut", "lut/lut.h", "elementwise", types = ("quint8", None, "quint8"), cost = 4),
    ] + [
        map_kernel(
            name = name,
            family = "unary",
            slot = "affine[%d]" % bends,
            types = ("quint8", None, "quint8"),
            header = "lut/lut.h",
            lanes = "u8",
            expression = "affine_codes(a, %d, params)" % bends,
            cost = 3 * bends,
            exact = True,
        )
        for bends, name in enumerate(["affine", "affine_bent"])
    ] + [
        map_kernel(
            name = "code_bound_" + type,
            family = "convert",
            slot = "code_bound[lutra_datatype_%s]" % type,
            types = ("fp32", "fp32", type),
            header = "convert/quotient.h",
            lanes = "f32",
            expression = "code_bound(a, b, params)",
        )
        for type in CODES
    ]
