"""What a family's rows.bzl is written in. A row describes one kernel, and names its C functions."""

HALVES = ["fp16", "bf16"]
FLOATS = ["fp32"] + HALVES
CODES = ["qint8", "quint8"]
SIZES = ["bits8", "bits16", "bits32", "bits64"]

def kernel(name, operation, header, function, signature, inputs = [], output = None, variant = None, takes_types = False, takes_variant = False, reads = None, cost = 0, in_integers = True, scalar_only = False, only_with = None, features = [], instead = {}, tile = None, unit = "kernels", more_headers = [], loop = None):
    """A kernel that is all of one C function.

    Args:
      name: its name, to which the ISA's is added.
      operation: the enumerator that it is found by, with its variant and its datatypes.
      header: the file that has the function, within microkernels/.
      function: its name.
      signature: the name of its type, from the family's kernels.h.
      inputs: the datatypes of up to three inputs.
      output: the datatype of the output.
      variant: an enumerator, where several kernels would otherwise have one key.
      takes_types: whether the function is a template that takes a struct map_types first. The
        header then defines the macro WITH_TYPES_<signature>(name, function, types).
      takes_variant: the same for a template that takes the variant, with WITH_VARIANT_<signature>.
      reads: for a map kernel, the lutra_reads that it is, without the prefix.
      cost: the time for an element beyond moving it, as in struct lutra_kernel.
      in_integers: whether it compiles without SIMD_HAS_FLOAT, so that HVX can take it.
      scalar_only: whether the function is written for one lane.
      only_with: a feature. Apart from scalar, only the ISAs that always have it get a version.
      features: it has one more version for each of these CPU features of isas.bzl, which needs it.
      instead: by feature, a row of the same name and key for the ISAs that have that feature.
      tile: the rows, columns and depth that it computes at a time, as three C constants.
      unit: the rows of a family that have the same unit are compiled as one source file.
      more_headers: any others that the row needs.
      loop: set by map_kernel.

    Returns:
      The row.
    """
    return struct(
        name = name,
        operation = operation,
        headers = [header] + more_headers,
        function = function,
        signature = signature,
        types = (inputs + ["invalid"] * 3)[:3] + [output or "invalid"],
        variant = variant,
        takes_types = takes_types,
        takes_variant = takes_variant,
        reads = reads,
        cost = cost,
        in_integers = in_integers,
        scalar_only = scalar_only,
        only_with = only_with,
        features = features,
        instead = instead,
        tile = tile,
        unit = unit,
        loop = loop,
    )

def map_kernel(name, operation, header, function, takes, inputs, output, lanes = "32", then = None, common = None, rarity = None, rare_below = None, divisor = None, is_deep = False, any_vectors = "0", reads = "nothing", in_integers = False, **kwargs):
    """A kernel that is a function of one vector, inside a loop of microkernels/loops.

    Args:
      name: as for kernel.
      operation: as for kernel.
      header: as for kernel.
      function: gives the result for any input. With None, the result is a.
      takes: the names of what the functions take, in order: see TAKE_* in loops/define.h.
      inputs: as for kernel.
      output: as for kernel.
      lanes: which loop: "32" for map32.h, "16" or "8" for map_narrow.h, "block" for map_block.h.
      then: a function that takes the result and the params, and gives the final one.
      common: gives the same result by a faster way, in the lanes that are not rare.
      rarity: gives a number that is below rare_below in the rare lanes.
      rare_below: a function without parameters. The default is <rarity>_limit.
      divisor: gives what `common` is still to be divided by.
      is_deep: as in struct lanes32.
      any_vectors: as in struct lanes32.
      reads: as for kernel.
      in_integers: as for kernel.
      **kwargs: for kernel.

    Returns:
      The row.
    """
    parts = {"any": function or "u32_bits", "common": common, "rarity": rarity, "divisor": divisor}
    loop = struct(
        lanes = lanes,
        parts = {part: each for part, each in parts.items() if each},
        takes = takes,
        then = then,
        rare_below = rare_below or (rarity and rarity + "_limit"),
        is_deep = is_deep,
        is_light = not kwargs.get("cost") and not common,
        any_vectors = any_vectors,
    )
    return kernel(name, operation, header, function, "lutra_map_fn", inputs, output, reads = reads, in_integers = in_integers, loop = loop, **kwargs)

def operator(name, header, kernels = [], **fields):
    """An enumerator of the public API, with all that the library knows about it.

    Args:
      name: the enumerator without its prefix.
      header: the file that has what the fields name, within microkernels/, or None.
      kernels: its rows.
      **fields: of the family's descriptor struct. A value is a C name, or True.

    Returns:
      The descriptor.
    """
    return struct(name = name, header = header, kernels = kernels, fields = fields)

def family(name, kernels = [], operators = []):
    """The kernels of microkernels/<name>, and the operators that it has descriptors for."""
    return struct(
        name = name,
        kernels = [row for each in operators for row in each.kernels] + kernels,
        operators = operators,
    )
