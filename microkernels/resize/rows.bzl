"""The kernels of bilinear resize."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "family", "kernel")

RESIZE = family("resize", [
    kernel("resize_%s_%s" % (direction, type), "lutra_resize_" + direction, "resize/bilinear.h", "resize_" + direction, "lutra_resize_%s_fn" % direction, [type], takes_types = True)
    for direction in ["across", "down"]
    for type in FLOATS + CODES
])
