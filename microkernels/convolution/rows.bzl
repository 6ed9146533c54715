"""The kernels of convolution, apart from those of its matrix products."""

load("//microkernels:rows.bzl", "CODES", "family", "kernel")

def _winograd(method, part, side, **kwargs):
    name = "%s_%s" % (method, part)
    return kernel("%s_%d" % (name, side), "lutra_convolution_" + name, "convolution/%s.h" % method, name, "lutra_%s_fn" % name, variant = str(side), takes_variant = True, unit = method, **kwargs)

_METHODS = {"winograd": {"in_integers": False}, "code_winograd": {"only_with": "pairs"}}
_ON_STACKS = {"only_with": "stacks", "features": ["vnni", "dot"], "unit": "depthwise"}

CONVOLUTION = family("convolution", [
    kernel("depthwise_" + type, "lutra_convolution_depthwise", "convolution/depthwise.h", "depthwise", "lutra_depthwise_fn", [type], takes_types = True, in_integers = type != "fp32", features = [] if type == "fp32" else ["vnni"], tile = ["fewer_pixels", "SIMD_LANES", "1"], unit = "depthwise")
    for type in ["fp32"] + CODES
] + [
    _winograd(method, part, side, **options)
    for method, options in _METHODS.items()
    for part in ["weights", "input", "output"]
    for side in [2, 4]
] + [
    kernel("depthwise_stacks", "lutra_convolution_depthwise", "convolution/depthwise.h", "depthwise", "lutra_depthwise_fn", ["bits32"], takes_types = True, tile = ["1", "SIMD_LANES", "stack_height"], **_ON_STACKS),
    kernel("stack_rows", "lutra_convolution_stack_rows", "convolution/stacks.h", "stack_rows", "lutra_stack_rows_fn", **_ON_STACKS),
    kernel("pixel_peaks", "lutra_convolution_peaks", "convolution/winograd.h", "pixel_peaks", "lutra_peaks_fn", in_integers = False, unit = "winograd"),
])
