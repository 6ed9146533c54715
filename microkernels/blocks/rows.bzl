"""The kernels of GGUF's block formats."""

load("//microkernels:rows.bzl", "family", "kernel")

_WRITTEN = ["q8_0", "q4_0", "mxfp4"]
_READ = _WRITTEN + ["q4_1", "q5_0", "q5_1", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs"]

def _rows(way, formats, signature, **kwargs):
    return [
        kernel("%s_%s" % (way, format), "lutra_blocks_" + way, "blocks/%s.h" % way, way + "_blocks", signature, variant = "lutra_block_format_" + format, takes_variant = True, **kwargs)
        for format in formats
    ]

BLOCKS = family(
    "blocks",
    _rows("quantize", _WRITTEN, "lutra_blocks_fn") +
    _rows("dequantize", _READ, "lutra_blocks_fn") +
    _rows("decode", _READ, "lutra_decode_blocks_fn", scalar_only = True) +
    [kernel("quantize_activations", "lutra_blocks_quantize_activations", "blocks/activations.h", "quantize_activations", "lutra_quantize_activations_fn")],
)
