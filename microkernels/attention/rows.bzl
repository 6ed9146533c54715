"""The kernels of attention."""

load("//microkernels:rows.bzl", "FLOATS", "family", "kernel")

def _row(operation, header, inputs = [], output = None):
    name = "attention_" + operation
    types = inputs + ([output] if output else [])
    return kernel("_".join([name] + types), "lutra_" + name, "attention/" + header, name, "lutra_%s_fn" % name, inputs, output, takes_types = len(types) != 0, in_integers = False)

ATTENTION = family(
    "attention",
    [_row("query", "ends.h", [type]) for type in FLOATS] +
    [_row("weights", "weights.h", ["fp32"] + mask) for mask in [[], ["bool"]] + [[type] for type in FLOATS]] +
    [_row("totals", "weights.h")] +
    [_row("result", "ends.h", output = type) for type in FLOATS],
)
