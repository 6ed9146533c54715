"""Writes the C for a list of kernels: for each ISA, one source file a family and one kernel table."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":copts.bzl", "KERNEL_COPTS")

_SIZES = {None: 0, "bf16": 2, "fp16": 2, "fp32": 4, "int32": 4, "int64": 8, "qint8": 1, "quint8": 1}

# The parameters of each member of `struct lutra_kernel`.
_SIGNATURES = {
    "argsort_short": "size_t count, int32_t* keys, const int32_t* indices",
    "collect": "size_t count, const int32_t* keys, int32_t first_index, struct lutra_key_range range, struct lutra_keyed to",
    "elementwise": "size_t count, const void* a, const void* b, void* y, const struct lutra_kernel_params* restrict params, const struct lutra_rows* rows",
    "gather": "size_t rows, size_t columns, size_t size, const void* source, size_t row_stride, size_t column_stride, void* tile",
    "key_range": "size_t count, const int32_t* keys",
    "least_keys": "size_t groups, const void* x, const struct lutra_key_format* restrict format, int32_t* minima",
    "partition": "size_t count, struct lutra_keyed run, int32_t pivot, struct lutra_keyed front",
    "range": "size_t count, const void* x, struct lutra_reach* reach",
    "scatter": "size_t rows, size_t row_size, const void* tile, void* destination, size_t row_stride",
    "search": "size_t count, const int32_t* keys, size_t length, const void* sequence, const struct lutra_key_format* restrict format, int32_t* counts",
    "sort_short": "size_t count, const void* x, const struct lutra_key_format* from, void* y, const struct lutra_key_format* to",
    "tally": "size_t count, const int32_t* keys, const int32_t* wanted, size_t* counts",
    "transpose": "size_t rows, size_t columns, size_t size, const void* source, struct lutra_strides from, void* destination, struct lutra_strides to",
}
_RESULTS = {"collect": "size_t", "key_range": "struct lutra_key_range", "partition": "size_t"}

def _arguments(member):
    """How a template takes a kernel's parameters."""
    if member == "elementwise":
        return "(struct map_operands){count, a, b, y, rows}, params"
    return ", ".join([parameter.split(" ")[-1] for parameter in _SIGNATURES[member].split(",")])

_LANES_FUNCTION = """SIMD_INLINE {vector} {name}({vector} a_lanes, {vector} b_lanes, {c}const {context}* context) {{
  const struct lutra_kernel_params* params = context;
  const enum lutra_datatype type = {type};
  const enum precision precision = {precision};
  const v{lanes} a = {view}(a_lanes), b = {view}(b_lanes);
  (void)params, (void)type, (void)precision, (void)a, (void)b;
  return {store}({expression});
}}
"""

def _datatype(type):
    return "lutra_datatype_" + (type or "invalid")

def _lanes_function(name, lanes, type, expression, gives_bits):
    vector = "vu32" if lanes == "f32" else "v" + lanes
    return _LANES_FUNCTION.format(
        name = name,
        vector = vector,
        c = "vu32 c, " if vector == "vu32" else "",
        context = "struct lutra_kernel_params" if vector == "vu32" else "void",
        lanes = lanes,
        type = _datatype(type),
        precision = "precision_half" if _SIZES[type] == 2 else "precision_full",
        view = "f32_from_bits" if lanes == "f32" else "",
        store = "f32_bits" if lanes == "f32" and not gives_bits else "(%s)" % vector,
        expression = expression,
    )

def _kernel(name, family, slot, header, member, types, cost, exact, helpers, body, scalar_only = False):
    sizes = [_SIZES[type] for type in types]
    return struct(
        name = name,
        family = family,
        slot = slot,
        header = header,
        member = member,
        numbers = [_datatype(type) for type in types] + sizes,
        cost = cost,
        traffic = sizes[0] + sizes[1] + sizes[2],
        exact = exact,
        scalar_only = scalar_only,
        helpers = helpers,
        body = body,
    )

def map_kernel(name, family, slot, types, header, lanes, expression, common = None, rare = None, divisor = None, cost = 0, is_deep = False, any_period = 0, exact = False, scalar_only = False):
    """A kernel that is an expression inside the loop of microkernels/map.h or map_narrow.h.

    Args:
      name: its name, to which the ISA's is added.
      family: the source file that it is compiled in.
      slot: its place in `struct lutra_kernels`.
      types: the datatypes of a, b and y, with None for no b.
      header: what the expressions need, within microkernels/.
      lanes: the operands' vector type: f32, u32, u16 or u8. So is the result's, unless y is an
        integer type.
      expression: the result, for any input.
      common: the same result by a faster way, valid in the lanes that are not rare.
      rare: a rarity expression and the value below which a lane is rare, as in `struct lanes32`.
      divisor: what `common` is still to be divided by.
      cost: the time per element beyond moving the data, as in `struct lutra_kernel`. At 0, and
        without `common`, the kernel is brief, as in `struct lanes32`.
      is_deep: as in `struct lanes32`.
      any_period: as in `struct lanes32`.
      exact: whether it does without float arithmetic.
      scalar_only: whether the expression is written for one lane.

    Returns:
      The row.
    """
    if rare and _SIZES[types[2]] == 1 and rare[1] != "SIMD_UNCHECKED_BELOW":
        fail("%s: with an 8-bit output, only a failed conversion to int32 can be rare" % name)
    if is_deep and _SIZES[types[1]] == 8:
        fail("%s: struct map_copies has no room for a deep span of 64-bit elements" % name)
    gives_bits = types[2] in ("int32", "qint8", "quint8")
    parts = {"any": expression, "common": common, "rarity": rare and rare[0], "divisor": divisor}
    parts = {part: text for part, text in parts.items() if text}
    helpers = "".join([
        _lanes_function("%s_%s" % (name, part), lanes, types[0], text, gives_bits or part == "rarity")
        for part, text in parts.items()
    ])
    if lanes in ("u16", "u8"):
        loop, fields = "map_narrow", "(struct narrow_lanes){.%s = %s_any}" % ("halves" if lanes == "u16" else "bytes", name)
    else:
        functions = "".join([".{0} = {1}_{0}, ".format(part, name) for part in parts])
        numbers = ".rare_below = %s, .is_deep = %d, .is_brief = %d, .any_period = %s" % (rare[1] if rare else 0, int(is_deep), int(cost == 0 and not common), any_period)
        loop, fields = "map32", "(struct lanes32){%s%s}" % (functions, numbers)
    body = "const enum lutra_datatype type = %s;\n  (void)type;\n  " % _datatype(types[0])
    body += "%s((struct map_types){%s}, %s, %s);" % (loop, ", ".join([_datatype(type) for type in types]), fields, _arguments("elementwise"))
    return _kernel(name, family, slot, header, "elementwise", types, cost, exact, helpers, body, scalar_only)

def custom_kernel(function, family, header, member, types = (None, None, None), cost = 0, slot = None, type = None):
    """A kernel that is all of one inline function, and needs no float arithmetic.

    Args:
      function: its name.
      family: as for map_kernel.
      header: as for map_kernel.
      member: its signature, as a member of `struct lutra_kernel`.
      types: as for map_kernel.
      cost: as for map_kernel.
      slot: as for map_kernel, if it is not the function's name.
      type: a datatype for the function to take first, and to add to the name.

    Returns:
      The row.
    """
    name, arguments = function, _arguments(member)
    if type:
        name += "_" + type
        arguments = "%s, %s" % (_datatype(type), arguments)
    body = "%s%s(%s);" % ("return " if member in _RESULTS else "", function, arguments)
    return _kernel(name, family, slot or function, header, member, types, cost, True, "", body)

def _family_source(isa, kernels):
    headers = {header: None for header in ["map.h", "map_narrow.h", "math/precision.h"] + [kernel.header for kernel in kernels]}
    parts = ['#include "microkernels/%s"' % header for header in headers]
    for kernel in kernels:
        result, parameters = _RESULTS.get(kernel.member, "void"), _SIGNATURES[kernel.member]
        parts.append("\n%s%s lutra_%s_%s(%s) {\n  %s\n}" % (kernel.helpers, result, kernel.name, isa, parameters, kernel.body))
    return "\n".join(parts) + "\n"

def _table_source(isa, lanes, costs, kernels):
    lines = ['#include "microkernels/kernel.h"', ""]
    lines += ["lutra_%s_fn lutra_%s_%s;" % (kernel.member, kernel.name, isa) for kernel in kernels]
    lines.append("\nconst struct lutra_kernel lutra_kernels_%s[] = {" % isa)
    for kernel in kernels:
        name = "%s_%s" % (kernel.name, isa)
        slot = "offsetof(struct lutra_kernels, %s) / sizeof(struct lutra_kernel)" % kernel.slot
        cost = costs.get(kernel.name, kernel.cost) + kernel.traffic
        numbers = ", ".join([str(number) for number in kernel.numbers + [cost, "lutra_signature_" + kernel.member, lanes, slot]])
        lines.append('    {{.%s = lutra_%s}, "%s", %s},' % (kernel.member, name, name, numbers))
    return "\n".join(lines + ["    {.name = NULL},", "};", ""])

def _text_file_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

text_file = rule(_text_file_impl, attrs = {"out": attr.output(), "text": attr.string()})

def has_kernel(isa, kernel):
    """Whether the ISA takes the row."""
    if isa.extends:
        return kernel.family in isa.extends
    return (isa.has_float or kernel.exact) and not (isa.cpu and kernel.scalar_only)

def kernel_library(name, isa, kernels, **kwargs):
    """A library that defines `lutra_kernels_<name>`.

    Args:
      name: the ISA's name.
      isa: its entry in microkernels/isas.bzl.
      kernels: the rows, of which it takes those that it can run.
      **kwargs: for the cc_library.
    """
    kernels = [kernel for kernel in kernels if has_kernel(isa, kernel)]
    sources = {"table": _table_source(name, isa.lanes, isa.costs, kernels)}
    for family in {kernel.family: None for kernel in kernels}:
        sources[family] = _family_source(name, [kernel for kernel in kernels if kernel.family == family])
    for stem, text in sources.items():
        text_file(name = "%s_%s_source" % (name, stem), out = "%s/%s.c" % (name, stem), text = text)
    native.filegroup(name = name + "_sources", srcs = ["%s/%s.c" % (name, stem) for stem in sources])
    cc_library(
        name = name,
        srcs = [name + "_sources"],
        copts = KERNEL_COPTS + isa.copts,
        linkstatic = True,
        local_defines = ['SIMD_HEADER=\\"microkernels/simd/%s\\"' % isa.header],
        target_compatible_with = ["//tools/toolchains:" + isa.cpu] if isa.cpu else [],
        **kwargs
    )
