"""Builds a family of kernels from the text that tools/generator writes."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//microkernels:isas.bzl", "ISAS", "select_by_isa")
load("//tools/generator:kernels.bzl", "kernel_files")
load("//tools/generator:registry.bzl", "registry_files")
load(":copts.bzl", "KERNEL_COPTS")

def _text_file_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

text_file = rule(_text_file_impl, attrs = {"out": attr.output(), "text": attr.string()})

def text_files(name, files, **kwargs):
    """A filegroup of these texts, by file name."""
    for path, text in files.items():
        text_file(name = "write_" + path, out = path, text = text)
    native.filegroup(name = name, srcs = files.keys(), **kwargs)

def _define(name):
    return ["LUTRA_WITH_" + name]

def _library(name):
    return [":" + name]

ISA_DEFINES = select_by_isa(_define)

# In a package that has an isa_library named after each ISA.
ISA_LIBRARIES = select_by_isa(_library)

def isa_library(name, isa, **kwargs):
    """A cc_library that is compiled over the SIMD layer of an entry of ISAS."""
    cc_library(
        name = name,
        copts = KERNEL_COPTS + isa.copts,
        linkstatic = True,
        local_defines = ["SIMD_FOLDER=" + isa.folder] + kwargs.pop("local_defines", []),
        target_compatible_with = ["//tools/toolchains:" + isa.cpu] if isa.cpu else [],
        **kwargs
    )

def kernel_family(name, family, generated = {}, deps = []):
    """A library of the family's registry, with its kernels for each ISA of the build.

    Args:
      name: that of the package.
      family: from its rows.bzl.
      generated: the texts of more headers that its templates include, by name.
      deps: the `templates` of other families that its own include.
    """
    text_files(name = "generated", files = generated)
    cc_library(
        name = "templates",
        textual_hdrs = native.glob(["*.h"], allow_empty = True) + list(generated),
        visibility = ["//microkernels:__subpackages__"],
        deps = ["//microkernels/loops"] + deps,
    )
    for isa_name, isa in ISAS.items():
        sources = kernel_files(family, isa_name, isa)
        text_files(name = isa_name + "_sources", files = sources)
        isa_library(name = isa_name, isa = isa, srcs = sources.keys(), deps = [":templates"])
    registry = registry_files(family, ISAS)
    text_files(name = "registry_files", files = registry)

    # The descriptors name functions that stand beside the vector math, so they see scalar's layer.
    isa_library(
        name = name,
        isa = ISAS["scalar"],
        srcs = [path for path in registry if path.endswith(".c")],
        hdrs = ["kernels.h", "registry.h"],
        local_defines = ISA_DEFINES,
        visibility = ["//microkernels:__pkg__", "//src/engine:__subpackages__", "//src/operators:__subpackages__", "//test:__subpackages__"],
        deps = [":templates"] + ISA_LIBRARIES,
    )
    native.filegroup(
        name = "sources",
        srcs = [isa_name + "_sources" for isa_name in ISAS] + ["generated", "registry_files"],
        visibility = ["//microkernels:__pkg__"],
    )
