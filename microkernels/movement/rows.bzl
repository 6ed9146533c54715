"""The kernels of copy, transpose, constant pad and concatenate."""

load("//microkernels:rows.bzl", "family", "kernel")

def _kernel(function, header, signature, **kwargs):
    return kernel(function, "lutra_movement_" + function, "movement/" + header, function, signature, **kwargs)

MOVEMENT = family("movement", [
    _kernel("move_rows", "rows.h", "lutra_move_fn"),
    _kernel("fill_rows", "rows.h", "lutra_move_fn"),
    _kernel("stream_transposed", "transpose.h", "lutra_move_fn"),
    _kernel("shuffle_blocks", "shuffle.h", "lutra_shuffle_blocks_fn", tile = ("1", "SIMD_LANES > 1 ? SIMD_SEGMENT : 0", "1")),
    _kernel("pad_rows", "pad.h", "lutra_pad_rows_fn"),
    _kernel("join_rows", "join.h", "lutra_join_rows_fn"),
])
