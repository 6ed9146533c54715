"""The release tarball."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain")

_SCRIPT = """
set -eu
tarball=$1 ar=$2 header=$3 shared=$4 tool=$5 license=$6 templates=$7 public=$8 private=$9
shift 9
root=$tarball.contents
trap 'rm -rf "$root"' EXIT
install -D -m 644 "$header" "$root/include/lutra.h"
install -D -m 644 "$license" "$root/share/doc/lutra/LICENSE"
version=$(sed -n 's/^#define LUTRA_VERSION_[A-Z]* //p' "$header" | paste -sd .)
install -D -m 755 "$shared" "$root/lib/liblutra.so.$version"
ln -s "liblutra.so.$version" "$root/lib/liblutra.so.0"
ln -s liblutra.so.0 "$root/lib/liblutra.so"
mkdir -p "$root/lib/pkgconfig" "$root/lib/cmake/lutra"
for template in "$templates"/*.pc "$templates"/*.cmake; do
  case $template in *.pc) folder=pkgconfig ;; *) folder=cmake/lutra ;; esac
  sed "s/@VERSION@/$version/; s/@PUBLIC_LIBRARIES@/$public/; s/@PRIVATE_LIBRARIES@/$private/" "$template" >"$root/lib/$folder/${template##*/}"
done
install -D -m 755 "$tool" "$root/bin/lutra"
"$ar" qcsD "$root/lib/liblutra.a" "$@"
tar -C "$root" --sort=name --mtime=2026-01-01 --owner=0 --group=0 --numeric-owner -czf "$tarball" bin include lib share
"""

def _own_objects(ctx):
    """The objects of the library and of this repository's libraries below it."""
    return [
        object
        for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
        if linker_input.owner.workspace_name == ctx.label.workspace_name
        for library in linker_input.libraries
        for object in library.pic_objects or library.objects
    ]

def _dist_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    tarball = ctx.actions.declare_file("lutra.tar.gz")
    files = [ctx.file.header, ctx.file.shared_library, ctx.file.tool, ctx.file.license]
    objects, templates = _own_objects(ctx), ctx.files.templates
    ctx.actions.run_shell(
        outputs = [tarball],
        inputs = depset(files + objects + templates, transitive = [toolchain.all_files]),
        arguments = [tarball.path, toolchain.ar_executable] + [file.path for file in files] +
                    [templates[0].dirname, ctx.attr.public_libraries, ctx.attr.private_libraries] +
                    [file.path for file in objects],
        command = _SCRIPT,
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([tarball]), runfiles = ctx.runfiles([tarball]))]

dist = rule(
    implementation = _dist_impl,
    attrs = {
        "header": attr.label(allow_single_file = True),
        "library": attr.label(providers = [CcInfo]),
        "license": attr.label(allow_single_file = True),
        "private_libraries": attr.string(doc = "The -l options that only a static link needs."),
        "public_libraries": attr.string(doc = "Those of the libraries whose types the header has."),
        "templates": attr.label(doc = "The files for pkg-config and CMake."),
        "shared_library": attr.label(allow_single_file = True),
        "tool": attr.label(allow_single_file = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
    incompatible_use_toolchain_transition = True,
)
