"""Writes the sources of a family's kernels for one ISA, in the macros of microkernels/loops/define.h."""

load(":isas.bzl", "feature_set", "has_kernel", "row_for")

def includes(headers):
    """An #include for each of these files of microkernels/, once."""
    return ['#include "microkernels/%s"' % header for header in {header: None for header in headers if header}]

def datatypes(kernel):
    """The enumerators of a, b, c and y."""
    return ", ".join(["lutra_datatype_" + type for type in kernel.types])

def _call(kernel, function):
    loop = kernel.loop
    call = "%s(%s)" % (function, ", ".join([kernel.operation if value == "operation" else "TAKE_" + value for value in loop.takes]))
    return "%s(%s, TAKE_params)" % (loop.then, call) if loop.then else call

def _in_loop(name, types, kernel):
    loop = kernel.loop
    lines = ["CALL_%s(%s_%s, %s, %s)" % (loop.lanes, name, part, types, _call(kernel, function)) for part, function in loop.parts.items()]
    fields = [name + "_any"]
    if loop.lanes == "32":
        fields = [".%s = %s_%s" % (part, name, part) for part in loop.parts]
        fields += [".%s = %d" % (field, int(getattr(loop, field))) for field in ["is_deep", "is_light"]]
        fields.append(".any_vectors = " + loop.any_vectors)
        fields += [".rare_below = %s()" % loop.rare_below] if loop.rare_below else []
    return lines + ["LOOP_%s(%s, %s, %s)" % (loop.lanes, name, types, ", ".join(fields))]

def _definition(isa_name, isa, kernel):
    name, types = "%s_%s" % (kernel.name, isa_name), kernel.name + "_types"
    lines, function = [""], kernel.function
    if kernel.loop or kernel.takes_types:
        lines.append("static const struct map_types %s = {%s};" % (types, datatypes(kernel)))
        lines += _in_loop(name, types, kernel) if kernel.loop else ["WITH_TYPES_%s(%s, %s, %s)" % (kernel.signature, name, function, types)]
        function = name
    elif kernel.takes_variant:
        lines.append("WITH_VARIANT_%s(%s, %s, %s)" % (kernel.signature, name, function, kernel.variant))
        function = name
    fields = [
        "AS_KERNEL_FUNCTION(%s, %s)" % (kernel.signature, function),
        '"%s"' % name,
        "{%s, %s, %s}" % (kernel.operation, kernel.variant or "0", datatypes(kernel)),
        "SIMD_LANES",
        "lutra_reads_" + kernel.reads if kernel.reads else "0",
        str(isa.costs.get(kernel.name, kernel.cost)),
        feature_set(isa_name, isa),
        "{%s}" % ", ".join(kernel.tile or ["0"]),
    ]
    return lines + ["const struct lutra_kernel lutra_kernel_%s = {%s};" % (name, ", ".join(fields))]

def kernel_files(family, isa_name, isa):
    """A source for each unit of the family that the ISA has kernels in.

    Args:
      family: from its rows.bzl.
      isa_name: the ISA's name.
      isa: its entry in microkernels/isas.bzl.

    Returns:
      Their texts, by name.
    """
    kernels = [row_for(isa, kernel) for kernel in family.kernels if has_kernel(isa, kernel)]
    files = {}
    for unit in {kernel.unit: None for kernel in kernels}:
        members = [kernel for kernel in kernels if kernel.unit == unit]
        lines = includes(["loops/define.h", family.name + "/kernels.h"] + [header for kernel in members for header in kernel.headers])
        lines += [line for kernel in members for line in _definition(isa_name, isa, kernel)]
        files["%s_%s_%s.c" % (family.name, unit, isa_name)] = "\n".join(lines) + "\n"
    return files
