#!/usr/bin/python3
"""Writes compile_commands.json for clangd and other editors, from Bazel's own commands.

Any arguments go to Bazel, such as --config=aarch64. Run it again after adding a source file.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGETS = "//src/... + //microkernels/... + //test/... + //tools/cli/... + //bench/..."
UNKNOWN_TO_CLANG = {"-fno-canonical-system-headers"}


def bazel(command: str, *arguments: str) -> str:
    line = ["bazel", command, *sys.argv[1:], *arguments]
    return subprocess.run(line, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    # The commands read generated sources and headers, through the link bazel-out.
    bazel("build", "//microkernels:sources", "//test/simd:functions")
    external = bazel("info", "output_base").strip() + "/external/"
    graph = json.loads(bazel("aquery", "--output=jsonproto", f"mnemonic(CppCompile, {TARGETS})"))
    entries = {}
    for action in graph["actions"]:
        arguments = [
            external + word.removeprefix("external/") if word.startswith("external/") else word
            for word in action["arguments"]
            if word not in UNKNOWN_TO_CLANG
        ]
        source = arguments[arguments.index("-c") + 1]
        entries[source] = {"directory": str(ROOT), "file": source, "arguments": arguments}
    (ROOT / "compile_commands.json").write_text(json.dumps(list(entries.values()), indent=1))
    print(f"compile_commands.json has {len(entries)} files")


if __name__ == "__main__":
    main()
