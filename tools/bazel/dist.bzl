"""The release tarball.

The root package loads this file, so every Bazel from 4 on must take it. That rules out CcInfo, which
has no one home in them all.
"""

_CC_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

_SCRIPT = """
set -eu
tarball=$1 ar=$2 header=$3 tool=$4 license=$5 templates=$6 public=$7 private=$8
shift 8
root=$tarball.contents members=$tarball.members
trap 'rm -rf "$root" "$members"' EXIT
install -D -m 644 "$header" "$root/include/lutra.h"
install -D -m 644 "$license" "$root/share/doc/lutra/LICENSE"
install -D -m 755 "$tool" "$root/bin/lutra"
version=$(sed -n 's/^#define LUTRA_VERSION_[A-Z]* //p' "$header" | paste -sd .)
mkdir -p "$root/lib/pkgconfig" "$root/lib/cmake/lutra" "$members"
for template in "$templates"/*.pc "$templates"/*.cmake; do
  case $template in *.pc) folder=pkgconfig ;; *) folder=cmake/lutra ;; esac
  sed "s/@VERSION@/$version/; s/@PUBLIC_LIBRARIES@/$public/; s/@PRIVATE_LIBRARIES@/$private/" "$template" >"$root/lib/$folder/${template##*/}"
done
# The rest are pairs: a shared library, and the list of the objects of its static twin.
while (($#)); do
  name=$(basename "$1" .so) objects=()
  install -m 755 "$1" "$root/lib/$name.so.$version"
  ln -s "$name.so.$version" "$root/lib/$name.so.0"
  ln -s "$name.so.0" "$root/lib/$name.so"
  while read -r object member; do
    cp -f "$object" "$members/$member"
    objects+=("$members/$member")
  done <"$2"
  "$ar" qcsD "$root/lib/$name.a" "${objects[@]}"
  shift 2
done
tar -C "$root" --sort=name --mtime=2026-01-01 --owner=0 --group=0 --numeric-owner -czf "$tarball" bin include lib share
"""

_ObjectsInfo = provider("What a target and those below it compile to.", fields = ["objects"])

def _objects_impl(target, ctx):
    own = getattr(target[OutputGroupInfo], "compilation_outputs", depset())
    below = [dep[_ObjectsInfo].objects for dep in getattr(ctx.rule.attr, "deps", []) if _ObjectsInfo in dep]
    return [_ObjectsInfo(objects = depset(transitive = [own] + below))]

_objects = aspect(_objects_impl, attr_aspects = ["deps"])

def _member_name(object):
    """An archive has no folders, and many objects share a name, so the path becomes the name."""
    return "-".join([object.owner.package.replace("/", "-"), object.path.split("/_objs/")[1].replace("/", "-")])

def _dist_impl(ctx):
    tarball = ctx.actions.declare_file("lutra.tar.gz")
    files = [ctx.file.header, ctx.file.tool, ctx.file.license]
    pairs, objects = [], []
    for target, shared in zip(ctx.attr.shared_libraries, ctx.files.shared_libraries):
        own = [
            object
            for object in target[_ObjectsInfo].objects.to_list()
            if object.extension == "o" and object.owner.workspace_name == ctx.label.workspace_name
        ]
        members = ctx.actions.declare_file(shared.basename + ".members")
        ctx.actions.write(members, "".join(["%s %s\n" % (object.path, _member_name(object)) for object in own]))
        pairs += [shared, members]
        objects += own

    # Later Bazels wrap it.
    toolchain = getattr(ctx.toolchains[_CC_TOOLCHAIN], "cc", ctx.toolchains[_CC_TOOLCHAIN])
    ctx.actions.run_shell(
        outputs = [tarball],
        inputs = depset(files + pairs + objects + ctx.files.templates, transitive = [toolchain.all_files]),
        arguments = [tarball.path, toolchain.ar_executable] + [file.path for file in files] +
                    [ctx.files.templates[0].dirname, ctx.attr.public_libraries, ctx.attr.private_libraries] +
                    [file.path for file in pairs],
        command = _SCRIPT,
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([tarball]), runfiles = ctx.runfiles([tarball]))]

dist = rule(
    implementation = _dist_impl,
    attrs = {
        "header": attr.label(allow_single_file = True),
        "license": attr.label(allow_single_file = True),
        "private_libraries": attr.string(doc = "The -l options that only a static link of the default form needs."),
        "public_libraries": attr.string(doc = "Those of the libraries whose types the header has."),
        "shared_libraries": attr.label_list(aspects = [_objects], doc = "Each also gives a static library."),
        "templates": attr.label(doc = "The files for pkg-config and CMake."),
        "tool": attr.label(allow_single_file = True),
    },
    toolchains = [_CC_TOOLCHAIN],
)
