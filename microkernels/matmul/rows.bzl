"""The kernels of matrix products."""

load("//microkernels:rows.bzl", "FLOATS", "HALVES", "family", "kernel")

# Those that sum codes, or lay them out for that, must all be of the same ISA and extension.
_DOT_PRODUCTS = ["vnni", "dot"]

def _row(name, operation, header, function = None, signature = None, **kwargs):
    signature = signature or "lutra_%s_fn" % operation
    return kernel("matmul_" + name, "lutra_matmul_" + operation, "matmul/" + header, function or name, signature, **kwargs)

def _code_tiles(sums, storage):
    rows = "most_tile_rows" if storage.endswith("bytes") else "most_unpacking_rows"
    return _row(
        "%s_tiles_%s" % (sums, storage),
        sums + "_tiles",
        "code_tiles.h",
        signature = "lutra_tiles_fn",
        variant = "lutra_storage_" + storage,
        in_integers = sums == "integer",
        features = _DOT_PRODUCTS,
        tile = [rows, "lutra_strip_columns", "lutra_run_depth"],
        unit = sums,
    )

def _expand(operation, storage):
    return _row(operation + "_" + storage, operation, "expand.h", operation + "_strip", "lutra_expand_fn", variant = "lutra_storage_" + storage, takes_variant = True, in_integers = operation == "unpack")

_PACKED = ["4_bits", "5_bits", "6_bits", "table"]

MATMUL = family("matmul", [
    _row("float_tiles_" + type, "float_tiles", "float_tiles.h", "multiply_float_tile", "lutra_tiles_fn", inputs = ["fp32", type], takes_types = True, in_integers = False, tile = ["most_tile_rows", "lutra_strip_columns", "1"], unit = "floats")
    for type in FLOATS
] + [
    _code_tiles("integer", storage)
    for storage in ["bytes", "small_bytes", "4_bits"]
] + [
    _code_tiles("scaled", storage)
    for storage in ["bytes", "small_bytes", "small_table"] + _PACKED
] + [
    _row("widen_" + type, "widen", "expand.h", "widen_strip", "lutra_expand_fn", inputs = ["fp32", type], takes_types = True)
    for type in HALVES
] + [
    _row("pair_" + part, "pair_" + part, header, signature = "lutra_%s_fn" % signature, only_with = "pairs", features = ["vnni"] if part == "tiles" else [], unit = "pairs")
    for part, header, signature in [("tiles", "pair_tiles.h", "tiles"), ("weights", "pairs.h", "expand"), ("activations", "pairs.h", "group_codes")]
] + [_expand("unpack", storage) for storage in _PACKED] + [_expand("dequantize", storage) for storage in ["bytes"] + _PACKED] + [
    _row("transposed_tiles", "transposed_tiles", "transposed.h", signature = "lutra_tiles_fn", in_integers = False, tile = ["4", "lutra_strip_columns", "4"], unit = "floats"),
    _row("pack_codes", "pack_codes", "expand.h"),
    _row("group_codes", "group_codes", "groups.h", features = _DOT_PRODUCTS, tile = ["most_digits", "1", "1"]),
    _row("small_products", "small", "small.h", in_integers = False),
] + [
    _row("finish_" + how, "finish", "finish.h", "finish_as_floats", variant = "lutra_finish_" + how, takes_variant = True, in_integers = False)
    for how in ["floats", "integer_rows", "scaled_rows"]
] + [
    _row("finish_" + how, "finish", "finish.h", "finish_as_codes", variant = "lutra_finish_" + how, takes_variant = True)
    for how in ["codes", "codes_as_double", "codes_in_fixed_point"]
])
