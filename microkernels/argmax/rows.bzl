"""The kernels of argmax and argmin."""

load("//microkernels:rows.bzl", "family")
load("//microkernels/reduce:rows.bzl", "reducer")

def _argmax(kind, type, **kwargs):
    return reducer("argmax_%s_%s" % (kind, type), "lutra_argmax_of_%ss" % kind, type, "argmax/argmax.h", **kwargs)

ARGMAX = family(
    "argmax",
    _argmax("float", "bits32", functions = {"rows": "argmax_fp32_rows"}) +
    _argmax("float", "bits16") +
    _argmax("integer", "bits8") +
    _argmax("integer", "bits16") +
    _argmax("integer", "bits32", functions = {"rows": "argmax_int32_rows"}) +
    _argmax("integer", "bits64"),
)
