"""Cross toolchains. The `install` script provides each as a folder with bin/cc and bin/ar."""

load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "artifact_name_pattern", "feature", "flag_group", "flag_set", "tool_path")

def _flags(name, actions, flags):
    return feature(name = name, enabled = True, flag_sets = [flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])])

def _cross_config_impl(ctx):
    tools = {"ar": "ar", "gcc": "cc"}
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = ctx.attr.cpu,
        host_system_name = "local",
        target_system_name = ctx.attr.cpu,
        target_cpu = ctx.attr.cpu,
        target_libc = "unknown",
        compiler = ctx.attr.compiler,
        abi_version = "unknown",
        abi_libc_version = "unknown",
        cxx_builtin_include_directories = [ctx.attr.prefix],
        artifact_name_patterns = [artifact_name_pattern("executable", "", ".exe" if ctx.attr.os == "windows" else "")],
        tool_paths = [
            tool_path(name = name, path = ctx.attr.prefix + "/bin/" + tools[name] if name in tools else "/bin/false")
            for name in ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objdump", "strip"]
        ],
        features = [
            feature(name = "supports_pic", enabled = True),
            _flags("default_compile_flags", ["c-compile", "c++-compile"], ["-O2", "-g0", "-DNDEBUG"]),
            _flags("default_link_flags", ["c++-link-executable"], ["-lstdc++"]),
        ],
    )

cross_config = rule(
    implementation = _cross_config_impl,
    attrs = {name: attr.string() for name in ["compiler", "cpu", "os", "prefix"]},
    provides = [CcToolchainConfigInfo],
)

_BUILD = """
load("@lutra//tools/toolchains:cross.bzl", "cross_config")

cross_config(name = "config", compiler = "{compiler}", cpu = "{cpu}", os = "{os}", prefix = "{prefix}")

filegroup(name = "nothing")

cc_toolchain(
    name = "compiler",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    supports_param_files = False,
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    target_compatible_with = ["@lutra//tools/toolchains:{cpu}", "@platforms//os:{os}"],
    toolchain = ":compiler",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
"""

def _cross_toolchain_impl(ctx):
    installed = ctx.execute([ctx.path(Label("//tools/toolchains:install")), ctx.attr.recipe], timeout = 1800)
    if installed.return_code != 0:
        fail("cannot install the %s toolchain:\n%s" % (ctx.attr.recipe, installed.stderr))
    ctx.file("BUILD.bazel", _BUILD.format(compiler = ctx.attr.compiler, cpu = ctx.attr.cpu, os = ctx.attr.os, prefix = installed.stdout.strip()))

cross_toolchain = repository_rule(
    implementation = _cross_toolchain_impl,
    attrs = {
        "compiler": attr.string(default = "unknown"),
        "cpu": attr.string(),
        "os": attr.string(default = "linux"),
        "recipe": attr.string(doc = "Its name in the `install` script."),
    },
    environ = ["HOME", "XDG_CACHE_HOME"],
    local = True,
)
