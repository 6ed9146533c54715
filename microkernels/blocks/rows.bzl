"""The kernels of GGUF's block formats."""

load("//microkernels:rows.bzl", "family", "kernel")

BLOCKS = family("blocks", [
    kernel("%s_%s" % (way, format), "lutra_blocks_" + way, "blocks/%s.h" % way, "%s_%s" % (way, format), "lutra_blocks_fn", variant = "lutra_block_format_" + format, exact = False)
    for way in ["quantize", "dequantize"]
    for format in ["q8_0", "q4_0", "mxfp4"]
])
