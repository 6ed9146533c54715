#!/usr/bin/python3
"""usage: make_registry.py BAZEL_INSTALL_BASE FOLDER

Writes a registry of stand-ins for the modules that Bazel itself needs, so that a test can use
modules with no network. It shows that Lutra's MODULE.bazel works, not that those in the central
registry do.
"""

import json
import re
import shutil
import sys
from pathlib import Path

base, registry = map(Path, sys.argv[1:])
RULES = ["cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"]
FILES = {
    "rules_cc": {
        "cc/BUILD": "",
        "cc/defs.bzl": "".join(
            f"def {rule}(**kwargs): native.{rule}(**kwargs)\n" for rule in RULES
        ),
    },
    "rules_java": {"java/BUILD": "", "java/defs.bzl": ""},
}

needs = (base / "embedded_tools/MODULE.bazel").read_text()
modules = re.findall(r'bazel_dep\(name = "(.*?)", version = "(.*?)"', needs)
# Bazel's local_config_platform asks for the older platforms, and gets the newer.
for name, version in [*modules, ("platforms", "0.0.7")]:
    source, entry = registry / "sources" / name / version, registry / "modules" / name / version
    module = f'module(name = "{name}", version = "{version}")\n'
    if name == "platforms":
        shutil.copytree(base / name, source)
        module += 'host = use_extension("//host:extension.bzl", "host_platform")\n'
        module += 'use_repo(host, "host_platform")\n'
    files = {source / path: text for path, text in FILES.get(name, {}).items()}
    files[source / "MODULE.bazel"] = files[entry / "MODULE.bazel"] = module
    files[entry / "source.json"] = json.dumps({"type": "local_path", "path": str(source)})
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
(registry / "bazel_registry.json").write_text("{}")
