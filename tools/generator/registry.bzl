"""Writes how a family's kernels and operators are found."""

load(":isas.bzl", "has_kernel", "if_built")
load(":kernels.bzl", "datatypes", "includes")

def _header(family):
    """The search is inline, so that the compiler resolves a key that is constant."""
    lines = ["#pragma once"] + includes([family.name + "/kernels.h"]) + [
        "extern const struct lutra_registry lutra_%s_registry;" % family.name,
        "static inline const struct lutra_kernel* find_%s_packed(lutra_features features, int operation, uint32_t packed) {" % family.name,
        "  const lutra_kernel_versions* rows = lutra_%s_registry.rows;" % family.name,
        "  size_t row;",
        "  switch (operation) {",
    ]
    for operation in {kernel.operation: None for kernel in family.kernels}:
        lines += ["    case %s:" % operation, "      switch (packed) {"]
        for row, kernel in enumerate(family.kernels):
            if kernel.operation == operation:
                lines.append("        case LUTRA_PACKED_KEY(%s, %s): row = %d; break;" % (kernel.variant or "0", datatypes(kernel), row))
        lines += ["        default: return NULL;", "      }", "      break;"]

    # A key that is passed as a struct goes through memory byte by byte, and then stalls the loads.
    return "\n".join(lines + ["    default: return NULL;", "  }", "  return best_version(rows[row], features);", "}"] + [
        "ALWAYS_INLINE const struct lutra_kernel* find_%s_kernel(lutra_features features, struct lutra_kernel_key key) {" % family.name,
        "  return find_%s_packed(features, key.operation, LUTRA_PACKED_KEY(key.variant, key.a, key.b, key.c, key.y));" % family.name,
        "}",
        "",
    ])

def _source(family, isas):
    lines, rows = includes([family.name + "/registry.h"]), []
    for kernel in family.kernels:
        rows.append("  (const struct lutra_kernel* const[]){")
        for name in reversed([name for name, isa in isas.items() if has_kernel(isa, kernel)]):
            lines.append("extern const struct lutra_kernel lutra_kernel_%s_%s;" % (kernel.name, name))
            rows += if_built(name, ["    &lutra_kernel_%s_%s," % (kernel.name, name)])
        rows.append("  },")
    registry = 'const struct lutra_registry lutra_%s_registry = {"%s", %d, rows};' % (family.name, family.name, len(family.kernels))
    return "\n".join(lines + ["static const lutra_kernel_versions rows[] = {"] + rows + ["};", registry, ""])

def _descriptors(family):
    """The switch has no default, so an enumerator that has no descriptor fails to build."""
    lines = includes([family.name + "/kernels.h"] + [each.header for each in family.operators]) + [
        '#pragma GCC diagnostic error "-Wswitch"',
        "const struct lutra_{0}_descriptor* lutra_describe_{0}(enum lutra_{0}_operator type) {{".format(family.name),
    ]
    for each in family.operators:
        fields = ['.name = "%s"' % each.name] + [".%s = %s" % (field, "true" if value == True else value) for field, value in each.fields.items() if value]
        lines.append("  static const struct lutra_%s_descriptor of_%s = {%s};" % (family.name, each.name, ", ".join(fields)))
    lines.append("  switch (type) {")
    lines += ["    case lutra_%s_%s: return &of_%s;" % (family.name, each.name, each.name) for each in family.operators]
    return "\n".join(lines + ["    case lutra_%s_force_32_bits: break;" % family.name, "  }", "  return NULL;", "}", ""])

def registry_files(family, isas):
    """The registry, and the operators' descriptors if the family has any.

    Args:
      family: from its rows.bzl.
      isas: microkernels/isas.bzl's ISAS.

    Returns:
      Their texts, by name.
    """
    files = {"registry.h": _header(family), family.name + "_registry.c": _source(family, isas)}
    if family.operators:
        files[family.name + "_descriptors.c"] = _descriptors(family)
    return files

def all_registries_source(families):
    """Defines lutra_all_registries, which ends in NULL."""
    entries = "".join(["&lutra_%s_registry, " % family.name for family in families])
    return "\n".join(includes([family.name + "/registry.h" for family in families]) + [
        "const struct lutra_registry* const lutra_all_registries[] = {%sNULL};\n" % entries,
    ])
