"""Reads the BUILD.bazel and .bzl files without Bazel: their Starlark is also Python.

A rule only records its arguments, and select() gives its value at once.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

Attributes = dict[str, Any]

RULES = ["alias", "config_setting", "constraint_value", "filegroup", "platform"]


def absolute(label: str, package: str) -> str:
    """The label as //package:name."""
    if not label.startswith(("//", "@")):
        return f"//{package}:{label.lstrip(':')}"
    return label if ":" in label else f"{label}:{label.split('/')[-1].lstrip('@')}"


def split(label: str) -> tuple[str, str]:
    """The package and the name of an absolute label."""
    package, name = label[2:].split(":")
    return package, name


def ignore(*arguments: Any, **keywords: Any) -> None:
    pass


class Workspace:
    """`facts` are the constraints and flag values that hold, such as x86_64, linux and clang."""

    def __init__(self, root: Path, facts: set[str]) -> None:
        self.root = root
        self.facts = facts
        self.files: dict[Path, Attributes] = {}
        self.targets: dict[str, Attributes] = {}
        self.packages_in_progress: list[str] = []

    def extension(self, label: str) -> Attributes:
        """The globals of a .bzl file."""
        if label == "@rules_cc//cc:defs.bzl":
            return {"cc_binary": self._record, "cc_library": self._record}
        return self._run(*split(label))

    def target(self, label: str) -> Attributes:
        return self.package(split(label)[0])[label]

    def package(self, package: str) -> dict[str, Attributes]:
        """Its targets, by label."""
        self.packages_in_progress.append(package)
        self._run(package, "BUILD.bazel")
        self.packages_in_progress.pop()
        return {label: each for label, each in self.targets.items() if split(label)[0] == package}

    def _run(self, package: str, name: str) -> Attributes:
        path = self.root / package / name
        if path not in self.files:
            native: dict[str, Callable[..., Any]] = dict.fromkeys(RULES, self._record)
            native.update(glob=self._glob, package=ignore, exports_files=ignore)
            scope = self.files[path] = dict(
                native,
                native=SimpleNamespace(**native),
                attr=SimpleNamespace(output=ignore, string=ignore),
                rule=lambda *arguments, **keywords: self._record,
                select=self._select,
                struct=SimpleNamespace,
            )
            scope["load"] = partial(self._load, scope, package)
            exec(compile(path.read_text(encoding="utf-8"), path, "exec"), scope)
        return self.files[path]

    def _load(self, scope: Attributes, package: str, label: str, *names: str) -> None:
        loaded = self.extension(absolute(label, package))
        scope.update({name: loaded[name] for name in names})

    def _record(self, name: str, **attributes: Any) -> None:
        self.targets[absolute(name, self.packages_in_progress[-1])] = attributes

    def _glob(
        self, patterns: list[str], exclude: Sequence[str] = (), allow_empty: bool = False
    ) -> list[str]:
        folder = self.root / self.packages_in_progress[-1]

        def matches(patterns: Sequence[str]) -> set[Path]:
            return {path for pattern in patterns for path in folder.glob(pattern)}

        paths = matches(patterns) - matches(exclude)
        return sorted(path.relative_to(folder).as_posix() for path in paths)

    def _needs(self, condition: str) -> set[str]:
        if condition == "//conditions:default":
            return set()
        setting = self.target(condition)
        constraints = {label.split(":")[-1] for label in setting.get("constraint_values", [])}
        values = {**setting.get("flag_values", {}), **setting.get("define_values", {})}
        return constraints | set(values.values())

    def _select(self, values: Attributes) -> Any:
        """As in Bazel, the most specific condition that holds."""
        holding = [condition for condition in values if self._needs(condition) <= self.facts]
        return values[max(holding, key=lambda condition: len(self._needs(condition)))]
