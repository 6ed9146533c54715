"""Writes a copy of a .pte file whose XNNPACK delegates run on Lutra. Weight files do not change."""

import argparse
import mmap
import shutil
import sys
import tempfile
from pathlib import Path

from lutra_executorch._retarget import LUTRA, Delegate, retarget_in_place


def _write(source: Path, target: Path) -> list[Delegate]:
    if target.exists() and target.samefile(source):
        raise ValueError("the output would replace the input; give it another name")
    # The target appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        copy = Path(shutil.copyfile(source, Path(folder, "copy")))
        if copy.stat().st_size == 0:
            raise ValueError("the file is empty")
        with copy.open("r+b") as file, mmap.mmap(file.fileno(), 0) as program:
            delegates = retarget_in_place(program)
        copy.replace(target)
    return delegates


def main() -> None:
    parser = argparse.ArgumentParser(prog="lutra-retarget", description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    try:
        delegates = _write(options.input, options.output)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"lutra-retarget: {options.input}: {error}")
    others = [delegate for delegate in delegates if delegate.backend != LUTRA]
    for delegate in others:
        print(delegate)
    print(f"{len(delegates) - len(others)} of {len(delegates)} delegates run on Lutra")


if __name__ == "__main__":
    main()
