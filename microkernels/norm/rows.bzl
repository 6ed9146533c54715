"""The kernels of the layer, RMS and L2 norms."""

load("//microkernels:rows.bzl", "FLOATS", "family", "kernel")

def _row(name, operation, header, type, variant = None):
    return kernel("norm_%s_%s" % (name, type), "lutra_norm_" + operation, "norm/" + header, "norm_" + name, "lutra_norm_%s_fn" % operation, [type], variant = variant, takes_types = True, exact = False)

NORM = family("norm", [
    _row(variant, "moments", "moments.h", type, "lutra_norm_" + variant)
    for type in FLOATS
    for variant in ["squares", "both", "moved"]
] + [
    _row(operation, operation, "results.h", type)
    for type in FLOATS
    for operation in ["add", "results"]
] + [kernel("norm_merge", "lutra_norm_merge", "norm/moments.h", "merge_chunks", "lutra_merge_chunks_fn", exact = False)])
