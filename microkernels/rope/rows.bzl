"""The kernels of RoPE."""

load("//microkernels:rows.bzl", "FLOATS", "family", "kernel")

ROPE = family("rope", [
    kernel("rope_%s_%s" % (variant, type), "lutra_rope_rotate", "rope/rotate.h", "rotate_" + variant, "lutra_rope_fn", [type], variant = "lutra_rope_" + variant, takes_types = True)
    for type in FLOATS
    for variant in ["halves", "interleaved"]
])
