"""The kernels that move elements, which the engines use."""

load("//microkernels:rows.bzl", "SIZES", "family", "kernel")

def _sized(function, reads):
    return [
        kernel("%s_%s" % (function, type), "lutra_tile_" + function, "tile/copy.h", function, "lutra_map_fn", [type], type, takes_types = True, reads = reads, unit = "copy")
        for type in SIZES
    ]

def _whole(function, header):
    return [kernel(function, "lutra_tile_" + function, "tile/" + header, function, "lutra_%s_fn" % function)]

TILE = family(
    "tile",
    _sized("copy", "nothing") + _sized("fill", "constant") +
    _whole("gather", "gather.h") + _whole("gather_listed", "gather_listed.h") + _whole("scatter", "rows.h") + _whole("transpose", "transpose.h"),
)
