#!/usr/bin/python3
"""usage: make_registry.py BAZEL_PROGRAM FOLDER

Writes a registry of stand-ins for the modules that Bazel itself needs, so that a test can use
modules with no network. It shows that Lutra's MODULE.bazel works, not that those in the central
registry do.
"""

import json
import re
import sys
from pathlib import Path
from zipfile import ZipFile

bazel, registry = ZipFile(sys.argv[1]), Path(sys.argv[2])

# From 9 on, Bazel has no C rules of its own. A target then only gathers its files.
HAS_C_RULES = int(bazel.read("build-label.txt").split(b".")[0]) < 9
GATHER = """
def _gather(name, **kwargs):
    files = []
    for attribute in ["srcs", "hdrs", "textual_hdrs", "deps"]:
        files += kwargs.get(attribute, [])
    native.filegroup(name = name, srcs = files, visibility = kwargs.get("visibility"))
"""
CC_RULES = GATHER + "".join(
    f"def {rule}(**kwargs): {f'native.{rule}' if HAS_C_RULES else '_gather'}(**kwargs)\n"
    for rule in ["cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"]
)
FILES = {
    "rules_cc": {"cc/BUILD": "", "cc/defs.bzl": CC_RULES},
    "rules_java": {"java/BUILD": "", "java/defs.bzl": ""},
    "rules_license": {"rules/BUILD": "", "rules/license.bzl": "def license(**kwargs): pass"},
    "rules_shell": {"shell/BUILD": "", "shell/sh_binary.bzl": "def sh_binary(**kwargs): pass"},
}
FILES["platforms"] = {
    path.removeprefix("platforms/"): bazel.read(path).decode()
    for path in bazel.namelist()
    if path.startswith("platforms/") and not path.endswith("/")
}
needs = bazel.read("embedded_tools/MODULE.bazel").decode()
needs += (Path(__file__).parents[2] / "MODULE.bazel").read_text()
modules = re.findall(r'bazel_dep\(name = "(.*?)", version = "(.*?)"', needs)
# Bazel's local_config_platform asks for the older platforms, and gets the newer.
for name, version in [*modules, ("platforms", "0.0.7")]:
    source, entry = registry / "sources" / name / version, registry / "modules" / name / version
    module = f'module(name = "{name}", version = "{version}")\n'
    if name == "platforms":
        module += next(line for line in needs.splitlines(True) if '"rules_license"' in line)
        module += 'host = use_extension("//host:extension.bzl", "host_platform")\n'
        module += 'use_repo(host, "host_platform")\n'
    files = {source / path: text for path, text in FILES.get(name, {}).items()}
    files[source / "MODULE.bazel"] = files[entry / "MODULE.bazel"] = module
    files[entry / "source.json"] = json.dumps({"type": "local_path", "path": str(source)})
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
(registry / "bazel_registry.json").write_text("{}")
