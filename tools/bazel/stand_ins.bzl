"""Stand-ins for the repositories that Bazel itself would download.

They let this workspace build with no network. A workspace that embeds Lutra does not load them.
"""

_RULES_CC = """
def cc_binary(**kwargs): native.cc_binary(**kwargs)
def cc_library(**kwargs): native.cc_library(**kwargs)
def cc_test(**kwargs): native.cc_test(**kwargs)
def cc_toolchain(**kwargs): native.cc_toolchain(**kwargs)
def cc_toolchain_suite(**kwargs): native.cc_toolchain_suite(**kwargs)
"""

_RULES_JAVA = """
def java_import(**kwargs): native.java_import(**kwargs)
def java_runtime(**kwargs): native.java_runtime(**kwargs)
def java_toolchain(**kwargs): native.java_toolchain(**kwargs)
"""

_RULES_PYTHON = """
def py_binary(**kwargs): pass
def py_library(**kwargs): pass
def py_test(**kwargs): pass
"""

_COVERAGE_TOOLS = """
package(default_visibility = ["//visibility:public"])
filegroup(name = "coverage_report_generator")
filegroup(name = "lcov_merger")
"""

def _files_repository_impl(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content, executable = False)

files_repository = repository_rule(
    implementation = _files_repository_impl,
    attrs = {"files": attr.string_dict(doc = "The content of each file, by path.")},
)

# buildifier: disable=unnamed-macro
def offline_stand_ins():
    """Declares the stand-ins."""
    files_repository(name = "rules_cc", files = {"cc/BUILD": "", "cc/defs.bzl": _RULES_CC})
    files_repository(name = "rules_java", files = {"java/BUILD": "", "java/defs.bzl": _RULES_JAVA})
    files_repository(name = "bazel_skylib", files = {"BUILD": "", "bzl_library.bzl": "def bzl_library(**kwargs): pass"})
    files_repository(name = "rules_python", files = {"python/BUILD": "", "python/defs.bzl": _RULES_PYTHON, "python/repositories.bzl": "def py_repositories(): pass"})
    files_repository(name = "remote_coverage_tools", files = {"BUILD": _COVERAGE_TOOLS})
