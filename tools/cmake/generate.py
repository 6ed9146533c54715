"""Writes the generated sources, and a CMake script that lists what Bazel would compile, and how.

For each NAME=LABEL, the script sets the variable NAME to the sources that the target needs, apart
from those of the first, which the others share.
"""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from workspace import Workspace, absolute, split


def leave_out_isas(workspace: Workspace, without: list[str]) -> None:
    """The ISAs that need one that is left out go too."""
    extension = workspace.extension("//microkernels:isas.bzl")
    isas = extension["ISAS"]
    optional = [name for name, isa in isas.items() if isa.cpu]
    for name in without:
        if name not in optional:
            sys.exit(f"LUTRA_WITHOUT has '{name}', which is not one of: {', '.join(optional)}.")
    built = [
        name
        for name, isa in isas.items()
        if (not isa.cpu or isa.cpu in workspace.facts) and {name, *isa.needs}.isdisjoint(without)
    ]
    extension["select_by_isa"] = lambda values_of: [
        value for name in built for value in values_of(name)
    ]


def with_dependencies(workspace: Workspace, label: str, found: list[str]) -> list[str]:
    if label.startswith("//") and label not in found:
        found.append(label)
        for dependency in workspace.target(label).get("deps", []):
            with_dependencies(workspace, absolute(dependency, split(label)[0]), found)
    return found


def write_if_changed(path: Path, text: str) -> None:
    """A new time on the same text would make CMake compile it again."""
    if not path.exists() or path.read_bytes() != text.encode():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def write_generated_files(workspace: Workspace, output: Path) -> set[Path]:
    """Those of every package that has been read. Returns their paths, relative to `output`."""
    texts = {
        Path(split(label)[0], target["out"]): target["text"]
        for label, target in workspace.targets.items()
        if "text" in target
    }
    for path, text in texts.items():
        write_if_changed(output / path, text)
    return set(texts)


def quoted(words: Iterable[str | Path]) -> str:
    """A CMake list, as one argument."""
    texts = [word.as_posix() if isinstance(word, Path) else word for word in words]
    return f"[==[{';'.join(texts)}]==]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="NAME=LABEL")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--facts", nargs="*", default=[], help="the CPU, the OS and the compiler")
    parser.add_argument("--without", nargs="*", default=[], help="ISAs to leave out")
    arguments = parser.parse_args()

    workspace = Workspace(Path(__file__).resolve().parents[2], set(arguments.facts))
    leave_out_isas(workspace, arguments.without)
    labels: dict[str, list[str]] = {}
    for name, label in (target.split("=") for target in arguments.targets):
        shared = next(iter(labels.values()), [])
        labels[name] = with_dependencies(workspace, label, list(shared))[len(shared) :]
    generated = write_generated_files(workspace, arguments.output)

    lines = []
    for name, members in labels.items():
        lines.append(f"set({name})")
        for label in members:
            target = workspace.target(label)
            paths = [Path(split(label)[0], source) for source in target.get("srcs", [])]
            sources = [
                (arguments.output if path in generated else workspace.root) / path for path in paths
            ]
            # Bazel splits these as a shell would.
            defines = [shlex.split(define)[0] for define in target.get("local_defines", [])]
            lines.append(
                f"lutra_add_sources({name} {quoted(sources)} "
                f"{quoted(target.get('copts', []))} {quoted(defines)})"
            )
    # A folder changes when a glob's result may have.
    inputs = sorted({*workspace.files, *(path.parent for path in workspace.files)})
    inputs += Path(__file__).resolve().parent.glob("*.py")
    lines.append(
        f"set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS {quoted(inputs)})"
    )
    write_if_changed(arguments.output / "sources.cmake", "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
