"""The kernels of the reductions, but for argmax and argmin, and of cumsum."""

load("//microkernels:rows.bzl", "FLOATS", "HALVES", "family", "kernel")

_INTEGERS = ["int32", "int64"]

def reducer(name, operation, type, header, band_header = None, functions = {}, row_features = [], **kwargs):
    """The two kernels of a reduction.

    Args:
      name: of the kernels, and of their functions, without _rows or _band.
      operation: as for kernel.
      type: the elements' datatype.
      header: as for kernel.
      band_header: where the band's function is, if that is elsewhere.
      functions: by variant, those that have another name.
      row_features: the `features` of the kernel for rows.
      **kwargs: for kernel.

    Returns:
      Their rows.
    """
    return [
        kernel(
            "%s_%s" % (name, variant),
            operation,
            variant == "band" and band_header or header,
            functions.get(variant, "%s_%s" % (name, variant)),
            "lutra_reduce_%s_fn" % variant,
            [type],
            variant = "lutra_reducing_" + variant,
            features = row_features if variant == "rows" else [],
            **kwargs
        )
        for variant in ["rows", "band"]
    ]

def _sums(sum):
    operation = "lutra_reducing_" + sum
    pairs = [reducer("%s_%s" % (sum, type), operation, type, "reduce/float_sums.h", unit = "floats") for type in FLOATS]
    pairs += [reducer("%s_%s" % (sum, type), operation, type, "reduce/folds.h") for type in _INTEGERS]
    pairs.append(reducer(sum + "_bits8", operation, "bits8", "reduce/folds.h", "reduce/byte_sums.h", row_features = ["dot"]))
    return [row for pair in pairs for row in pair]

def _extreme(kind, type, **kwargs):
    return reducer("extreme_%s_%s" % (kind, type), "lutra_reducing_%s_extreme" % kind, type, "reduce/folds.h", **kwargs)

def _finish(name, header, input, output, **kwargs):
    return kernel(name, "lutra_reducing_finish", header, name, "lutra_reduce_finish_fn", [input], output, **kwargs)

def _cumsum(type, header, **kwargs):
    return kernel("cumsum_" + type, "lutra_reducing_cumsum", header, "cumsum_" + type, "lutra_cumsum_fn", [type], **kwargs)

REDUCE = family(
    "reduce",
    _sums("sum") +
    _sums("sum_squared") +
    _extreme("float", "bits32", functions = {"rows": "extreme_fp32_rows", "band": "extreme_fp32_band"}) +
    _extreme("float", "bits16") +
    _extreme("integer", "bits8") +
    _extreme("integer", "bits16") +
    _extreme("integer", "bits32") +
    _extreme("integer", "bits64") +
    _extreme("truth", "bits8") +
    [_finish("narrow_" + type, "reduce/float_sums.h", "fp32", type, unit = "floats") for type in HALVES] +
    [_finish("rescale_sums", "reduce/byte_sums.h", "int32", "bits8")] +
    [_cumsum(type, "reduce/cumsum_floats.h", in_integers = False, unit = "floats") for type in FLOATS] +
    [_cumsum(type, "reduce/cumsum_integers.h") for type in _INTEGERS],
)
