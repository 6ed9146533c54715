"""The kernels of softmax, which sampling uses too."""

load("//microkernels:rows.bzl", "CODES", "FLOATS", "family", "kernel")

def _row(name, operation, header, function, inputs = [], signature = None, **kwargs):
    signature = signature or "lutra_softmax_%s_fn" % operation
    return kernel("softmax_" + name, "lutra_softmax_" + operation, "softmax/" + header, function, signature, inputs, **kwargs)

def _from_input(operation, inputs):
    return _row("_".join([operation] + inputs), operation, "weights.h", "softmax_" + operation, inputs, takes_types = True)

def _float_row(name, operation, function, **kwargs):
    return _row(name, operation, "results.h", function, **kwargs)

# The other inputs become logits first, which takes one more pass over L1.
_WEIGHED_DIRECTLY = [[type] for type in FLOATS] + [[type, type] for type in FLOATS] + [["fp32", "bool"]]

_FLOAT_ROWS = [
    _from_input("logits", [type] + mask)
    for type in FLOATS
    for mask in [[], ["bool"]] + [[each] for each in FLOATS]
] + [_from_input("weights", inputs) for inputs in _WEIGHED_DIRECTLY] + [
    _row("weights_unscaled_" + type, "weights", "weights.h", "softmax_unscaled_weights", [type], variant = "lutra_softmax_unscaled", takes_types = True)
    for type in FLOATS
] + [
    _row("weights_in_own_windows", "weights", "weights.h", "softmax_weights_in_own_windows", variant = "lutra_softmax_own_windows"),
    _float_row("sums", "sums", "softmax_sums"),
    _float_row("merge", "merge", "merge_chunks", signature = "lutra_merge_chunks_fn"),
    _float_row("maxima", "maxima", "softmax_maxima"),
    _row("reciprocals", "factors", "factors.h", "softmax_reciprocals", in_integers = False),
    _row("logarithms", "factors", "factors.h", "softmax_logarithms", variant = "lutra_softmax_log", in_integers = False),
] + [
    _float_row("%s_%s" % (name, type), "results", "softmax_" + name, output = type, variant = variant, takes_types = True)
    for name, variant in [("results", None), ("log_results", "lutra_softmax_log")]
    for type in FLOATS
]

_CODE_ROWS = [_row("code_weights", "code_weights", "codes.h", "softmax_code_weights", in_integers = False)] + [
    _row("codes_" + type, "codes", "codes.h", "softmax_codes", output = type, takes_types = True, features = ["vbmi"])
    for type in CODES
]

SOFTMAX = family("softmax", _FLOAT_ROWS + _CODE_ROWS)
