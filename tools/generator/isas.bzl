"""Writes what lists the ISAs. Like its neighbours, it makes only text, and uses nothing of Bazel's."""

def has_kernel(isa, kernel):
    """Whether the ISA has a kernel of its own for the row."""
    is_wanted = not isa.feature or isa.feature in kernel.features + list(kernel.instead)
    is_allowed = not kernel.scalar_only and (not kernel.only_with or kernel.only_with in isa.has)
    return is_wanted and (is_allowed or not isa.cpu) and (isa.has_float or kernel.in_integers)

def row_for(isa, kernel):
    """The row, or the one that stands in for it on the ISA."""
    others = [kernel.instead[feature] for feature in isa.has if feature in kernel.instead]
    return (others or [kernel])[-1]

def if_built(name, lines):
    """The lines, for a build that has the ISA."""
    return ["#ifdef LUTRA_WITH_" + name] + lines + ["#endif"]

def feature_set(name, isa):
    """The features that the ISA's kernels need, as a C constant."""
    return " | ".join(["1u << lutra_isa_" + each for each in isa.needs + [name]]) if isa.cpu else "0"

def isa_files(isas):
    """isas.h and isas.c.

    Args:
      isas: microkernels/isas.bzl's ISAS.

    Returns:
      Their texts, by name.
    """
    header = [
        "#pragma once",
        "#include <stdbool.h>",
        "#include <stdint.h>",
        "// The entries of microkernels/isas.bzl, in its order.",
        "enum lutra_isa_id { %s, lutra_isa_count };" % ", ".join(["lutra_isa_" + name for name in isas]),
        "// A set of CPU features. Each is the bit whose number is its lutra_isa_id.",
        "typedef uint32_t lutra_features;",
        "struct lutra_isa_entry {",
        "  const char* name;",
        "  lutra_features needs;",
        "  bool is_public, is_built;",
        "};",
        "extern const struct lutra_isa_entry lutra_isas[lutra_isa_count];",
    ]
    source = ['#include "microkernels/isas.h"', "const struct lutra_isa_entry lutra_isas[] = {"]
    for name, isa in isas.items():
        source.append('  {.name = "%s", .needs = %s, .is_public = %d,' % (name, feature_set(name, isa), int(isa.is_public)))
        source += if_built(name, ["   .is_built = true"]) + ["  },"]
    return {"isas.c": "\n".join(source + ["};", ""]), "isas.h": "\n".join(header) + "\n"}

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
        missing = {_without_datatypes(kernel): None for kernel in family.kernels if not has_kernel(isas["hvx"], kernel) and not kernel.only_with}
        lines.append("| %s | %s | %s |" % (family.name, " | ".join(counts), "all" if counts[list(isas).index("hvx")] == "0" else ", ".join(missing.keys()) or "none"))
    return "\n".join(lines) + "\n"
