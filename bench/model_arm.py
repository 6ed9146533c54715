"""Models the cycles that a program's marked operators take on three Arm cores. See traced.cc."""

import argparse
import re
import subprocess
from collections.abc import Iterator

CORES = "cortex-a55", "neoverse-n1", "neoverse-v2"


def output_of(*command: str, text: str | None = None) -> str:
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def disassemble(llvm: str, program: str) -> dict[int, str]:
    listing = output_of(f"{llvm}/llvm-objdump", "-d", "--no-show-raw-insn", "--mattr=+all", program)
    # The list already follows the branches, so their targets do not matter.
    listing = re.sub(r"0x[0-9a-f]+ <.*", "start", listing)
    lines = re.findall(r"^ *([0-9a-f]+):\s+(.*)", listing, re.MULTILINE)
    return {int(address, 16): instruction for address, instruction in lines}


def marked_runs(emulator: list[str], program: str, marker: int) -> Iterator[list[int]]:
    """The addresses that are executed between each odd call of the marker and the next."""
    command = [*emulator, "-one-insn-per-tb", "-d", "exec,nochain", program]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as log:
        assert log.stderr
        run: list[int] | None = None
        for line in log.stderr:
            address = int(line.split(b"/", 2)[1], 16)
            if address == marker:
                if run is not None:
                    yield run
                run = [] if run is None else None
            elif run is not None:
                run.append(address)


def cycles(llvm: str, core: str, instructions: list[str]) -> int:
    options = "-mtriple=aarch64", f"-mcpu={core}", "-iterations=1", "-call-latency=1"
    views = "-all-views=false", "-summary-view", "-skip-unsupported-instructions=lack-sched"
    report = output_of(
        f"{llvm}/llvm-mca", *options, *views, text="\n".join(["start:", *instructions])
    )
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("qemu", "llvm", "program"):
        parser.add_argument(name)
    options = parser.parse_args()
    emulator = [options.qemu, "-cpu", "cortex-a55"]
    marker, *operators = output_of(*emulator, options.program).splitlines()
    code = disassemble(options.llvm, options.program)
    runs = marked_runs(emulator, options.program, int(marker, 16))
    print(f"{'cycles per element (modelled)':32}", *(f"{core:>12}" for core in CORES))
    for operator in operators:
        elements, name = operator.split(" ", 1)
        few, many = ([code[address] for address in next(runs)] for _ in range(2))
        extra = (
            cycles(options.llvm, core, many) - cycles(options.llvm, core, few) for core in CORES
        )
        print(f"{name:32}", *(f"{each / int(elements):12.4f}" for each in extra), flush=True)


if __name__ == "__main__":
    main()
