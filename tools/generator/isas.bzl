"""Writes what lists the ISAs. Like its neighbours, it makes only text, and uses nothing of Bazel's."""

def has_kernel(isa, kernel):
    """Whether the ISA has a kernel of its own for the row."""
    if isa.only:
        return kernel.name in isa.only
    return (isa.has_float or kernel.exact) and not (isa.cpu and kernel.scalar_only)

def if_built(name, lines):
    """The lines, for a build that has the ISA."""
    return ["#ifdef LUTRA_WITH_" + name] + lines + ["#endif"]

def isa_files(isas):
    """isas.h and isas.c, by name."""
    header = [
        "#pragma once",
        "#include <stdbool.h>",
        "// Each comes after those below it.",
        "enum lutra_isa_id { %s, lutra_isa_count };" % ", ".join(["lutra_isa_" + name for name in isas]),
        "extern const char* const lutra_isa_names[lutra_isa_count];",
        "extern const bool lutra_is_isa_built[lutra_isa_count];",
    ]
    source = [
        '#include "microkernels/isas.h"',
        "const char* const lutra_isa_names[] = {%s};" % ", ".join(['"%s"' % name for name in isas]),
        "const bool lutra_is_isa_built[] = {",
    ] + [line for name in isas for line in if_built(name, ["    [lutra_isa_%s] = true," % name])] + ["};"]
    return {"isas.c": "\n".join(source) + "\n", "isas.h": "\n".join(header) + "\n"}

def _without_datatypes(kernel):
    """The kernel's name without its datatypes, unless they are all that tells it apart."""
    words = [word for word in kernel.name.split("_") if word not in kernel.types]
    return "%s to %s" % (kernel.types[0], kernel.types[3]) if words == ["convert"] else "_".join(words)

def isa_table(isas, families):
    """A Markdown table of how many kernels each ISA has in each family.

    Args:
      isas: microkernels/isas.bzl's ISAS.
      families: microkernels/families.bzl's FAMILIES.

    Returns:
      Its text.
    """
    lines = ["| Family | %s | Scalar on Hexagon |" % " | ".join(isas.keys()), "|---" * (len(isas) + 2) + "|"]
    for family in families:
        counts = [str(len([kernel for kernel in family.kernels if has_kernel(isa, kernel)])) for isa in isas.values()]
        missing = {_without_datatypes(kernel): None for kernel in family.kernels if not has_kernel(isas["hvx"], kernel)}
        lines.append("| %s | %s | %s |" % (family.name, " | ".join(counts), "all" if counts[-1] == "0" else ", ".join(missing.keys()) or "none"))
    return "\n".join(lines) + "\n"
