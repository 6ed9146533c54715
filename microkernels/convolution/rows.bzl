"""The kernels of convolution, apart from those of its matrix products."""

load("//microkernels:rows.bzl", "CODES", "family", "kernel")

def _winograd(part, side):
    name = "winograd_" + part
    return kernel("%s_%d" % (name, side), "lutra_convolution_" + name, "convolution/winograd.h", name, "lutra_%s_fn" % name, variant = str(side), takes_variant = True, in_integers = False, unit = "winograd")

CONVOLUTION = family("convolution", [
    kernel("depthwise_" + type, "lutra_convolution_depthwise", "convolution/depthwise.h", "depthwise", "lutra_depthwise_fn", [type], takes_types = True, in_integers = type != "fp32", unit = "depthwise")
    for type in ["fp32"] + CODES
] + [
    _winograd(part, side)
    for part in ["weights", "input", "output"]
    for side in [2, 4]
] + [
    kernel("pixel_peaks", "lutra_convolution_peaks", "convolution/winograd.h", "pixel_peaks", "lutra_peaks_fn", in_integers = False, unit = "winograd"),
])
