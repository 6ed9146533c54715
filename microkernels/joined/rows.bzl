"""The kernels that join an activation with the steps around it."""

load("//microkernels:rows.bzl", "family", "map_kernel")

def _joined(shape, activation, inputs, has_rare_inputs = False):
    name = shape + "_" + activation
    rare = dict(common = name + "_common", rarity = shape + "_rarity", rare_below = "exp_rarity_limit")
    return map_kernel(
        name = name + "_fp32",
        operation = "lutra_joined_" + shape,
        header = "joined/joined.h",
        function = name,
        takes = ["float_a", "float_b", "float_c"][:inputs],
        inputs = ["fp32"] * inputs,
        output = "fp32",
        variant = "lutra_unary_" + activation,
        cost = 24,
        **(rare if has_rare_inputs else {})
    )

JOINED = family("joined", [
    _joined("gated", "silu", 2, has_rare_inputs = True),
    _joined("gated", "gelu", 2),
    _joined("gated", "approxgelu", 2),
    _joined("gated_twice", "sigmoid", 3, has_rare_inputs = True),
    _joined("biased", "gelu", 2),
    _joined("biased", "approxgelu", 2),
    _joined("residual", "gelu", 3),
])
