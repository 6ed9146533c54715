"""Every microkernel, once, from each family's rows.bzl.

tools/bazel/kernel_generator.bzl turns this into C for each ISA.

A row gives the kernel's slot in `struct lutra_kernels`, its datatypes, the header that it needs, and
a C expression for one vector of lanes. The expression sees the operands `a` and `b`, the kernel's
`params`, and the constants `type` (of a) and `precision`. `exact` marks a kernel that needs no float
arithmetic, so that an ISA without it can take the row too.
"""

load("//tools/bazel:kernel_generator.bzl", "custom_kernel")
load(":binary/rows.bzl", "binary_rows")
load(":convert/rows.bzl", "convert_rows")
load(":lut/rows.bzl", "table_rows")
load(":rows.bzl", "FLOATS")
load(":sort/rows.bzl", "sort_rows")
load(":unary/rows.bzl", "unary_rows")

KERNELS = unary_rows() + convert_rows() + table_rows() + binary_rows() + sort_rows() + [
    custom_kernel("range", "range", "range/range.h", "range", types = (type, None, None), slot = "range[lutra_datatype_%s]" % type, type = type)
    for type in FLOATS
] + [
    custom_kernel("gather", "tile", "tile/gather.h", "gather"),
    custom_kernel("scatter", "tile", "tile/rows.h", "scatter"),
    custom_kernel("transpose", "tile", "tile/transpose.h", "transpose"),
]
