"""Times each model's exports on the stock kernels and on Lutra's, and prints the tables."""

import argparse
import functools
import hashlib
import importlib.metadata
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import chart
import lutra_executorch
import torch
from measure import WARMING_ROUNDS, Result, measure, speedup
from tqdm import tqdm

HERE = Path(__file__).parent
MODELS = {
    "minilm": "all-MiniLM-L6-v2",
    "whisper": "Whisper-tiny, 2 + 2 layers",
    "vit": "ViT-base",
    "smollm": "SmolLM2-135M",
    "resnet": "ResNet-18, int8",
}
# Each is an export, and whether it runs on Lutra's kernels.
CONTENDERS = {
    "default, stock": ("default", False),
    "default, Lutra": ("default", True),
    "eager, stock": ("eager", False),
    "eager, Lutra": ("eager", True),
    "fused, Lutra": ("fused", True),
}
# These take a tenth of the others' time, and so get more rounds.
QUICK_MODELS = "minilm", "resnet"
MOST_DIFFERENCE = 1e-4

Results = dict[tuple[str, int], dict[str, Result]]


def program_path(model: str, export: str) -> Path:
    """It changes with all that the program is made from."""
    sources = [HERE / "networks.py", HERE / "export.py"]
    if export == "fused":
        sources += sorted(Path(lutra_executorch.__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
    folder = cache / f"lutra/programs-{importlib.metadata.version('executorch')}"
    return folder / f"{model}-{export}-{digest[:8]}.pte"


def prepare(model: str) -> dict[str, tuple[Path, bool]]:
    contenders = {}
    for name, (export, uses_lutra) in CONTENDERS.items():
        # It has no attention and no norm.
        if model == "resnet" and export != "default":
            continue
        path = program_path(model, export)
        if not path.exists():
            print(f"exporting {path}", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([sys.executable, HERE / "export.py", model, export, path], check=True)
        contenders[name] = path, uses_lutra
    return contenders


def print_table(
    results: Results, titles: Iterable[str], cells: Callable[[dict[str, Result]], list[str]]
) -> None:
    head = ["Model", "Threads", *titles]
    rows = [[model, str(threads), *cells(each)] for (model, threads), each in results.items()]
    for row in (head, ["---"] * len(head), *rows):
        if len(row) == len(head):
            print(f"| {' | '.join(row)} |")
    print()


def compared(stock: list[float], ours: list[float]) -> list[str]:
    if not any(stock):
        return ["none", "none", ""]
    return [f"{median(stock):.1f}", f"{median(ours):.1f}", f"{speedup(stock, ours):.2f}x"]


def unchanged_cells(results: dict[str, Result]) -> list[str]:
    stock, ours = results["default, stock"], results["default, Lutra"]
    return compared(stock.totals, ours.totals) + compared(stock.in_kernels, ours.in_kernels)


def export_cells(results: dict[str, Result]) -> list[str]:
    if "eager, stock" not in results:
        return []
    best = min(results["default, stock"].totals, results["eager, stock"].totals, key=median)
    ours = [results[name].totals for name in ("default, Lutra", "eager, Lutra", "fused, Lutra")]
    return [f"{median(best):.1f}", *(f"{speedup(best, totals):.2f}x" for totals in ours)]


def print_operators(results: Results) -> None:
    for (model, threads), each in results.items():
        for name, result in each.items():
            slowest = sorted(result.by_operator.items(), key=lambda item: -item[1])[:10]
            times = ", ".join(f"{operator} {time:.2f}" for operator, time in slowest)
            print(f"{model}; {threads}; {name}: {times}")
    for name, entry in lutra_executorch.report().items():
        if entry.left:
            print(f"left {entry.left} calls of {name}: {entry.reason}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark executorch", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--chart", type=Path, help="write an SVG of the first thread count")
    parser.add_argument("--operators", action="store_true", help="list the slowest operators")
    options = parser.parse_args()
    if min(options.rounds, *options.threads) < 1:
        parser.error("the rounds and the threads are at least 1")
    torch.set_num_threads(1)
    contenders = {model: prepare(model) for model in options.models}
    results: Results = {}
    for model in options.models:
        rounds = options.rounds * (5 if model in QUICK_MODELS else 1)
        for threads in options.threads:
            with tqdm(desc=f"{model} on {threads}", total=WARMING_ROUNDS + rounds) as progress:
                tick = functools.partial(progress.update, 1)
                results[MODELS[model], threads] = measure(contenders[model], threads, rounds, tick)

    titles = "Stock, ms", "Lutra, ms", "Speed", "In kernels: stock, ms", "Lutra, ms", "Speed"
    print_table(results, titles, unchanged_cells)
    print_table(results, ("Best stock, ms", "Default", "Eager", "Fused"), export_cells)
    if options.operators:
        print_operators(results)
    differences = [result.difference for each in results.values() for result in each.values()]
    print(f"The outputs differ by at most {max(differences):.1e} of the largest element.")
    if not all(difference <= MOST_DIFFERENCE for difference in differences):
        sys.exit("That is too much.")
    if options.chart:
        first = options.threads[0]
        charted = {model: each for (model, threads), each in results.items() if threads == first}
        options.chart.write_text(chart.draw(charted, first))


if __name__ == "__main__":
    main()
