"""Times each model's exports on stock ExecuTorch and on Lutra, and prints the tables."""

import argparse
import functools
import hashlib
import importlib.metadata
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import avx2  # noqa: F401
import chart
import lutra_executorch
import torch
from measure import WARMUP_ROUNDS, Contender, Result, footprint, measure, speedup
from tqdm import tqdm

HERE = Path(__file__).parent
# The exports of a model from the transformers library, and of one in ExecuTorch's own code. A name
# that ends in "helper" is lowered by lutra_executorch.export.lower, and the others as usual.
TRANSFORMERS = "default", "eager", "helper"
LLAMA = "llama", "llama_helper"


class Case(NamedTuple):
    title: str
    model: str
    exports: tuple[str, ...]
    # The quick cases get more rounds.
    round_factor: int = 1
    # Whether it times one token after the first 512, and not the inputs of the export.
    decodes: bool = False
    # Of an output's largest element.
    max_difference: float = 1e-4


# A last bit can change how an activation is quantized, and 30 layers make much of that.
QUANTIZED_DIFFERENCE = 0.2
CASES = {
    "minilm": Case("all-MiniLM-L6-v2", "minilm", TRANSFORMERS, 5),
    "minilm_int8": Case(
        "all-MiniLM-L6-v2 in dynamic int8",
        "minilm_int8",
        ("eager",),
        5,
        False,
        QUANTIZED_DIFFERENCE,
    ),
    "whisper": Case("Whisper-tiny", "whisper", TRANSFORMERS),
    "vit": Case("ViT-base", "vit", TRANSFORMERS),
    "detr": Case("DETR", "detr", TRANSFORMERS),
    "smollm": Case("SmolLM2 fp32, prefill", "smollm", TRANSFORMERS + LLAMA),
    "smollm_decode": Case("SmolLM2 fp32, one token", "smollm", LLAMA, 5, True),
    "smollm_8da4w": Case(
        "SmolLM2 8da4w, prefill", "smollm_8da4w", LLAMA, 1, False, QUANTIZED_DIFFERENCE
    ),
    "smollm_8da4w_decode": Case(
        "SmolLM2 8da4w, one token", "smollm_8da4w", LLAMA, 5, True, QUANTIZED_DIFFERENCE
    ),
    "resnet": Case("ResNet-18 in fp32", "resnet", ("default",)),
    "resnet_int8": Case(
        "ResNet-18 in int8", "resnet_int8", ("default",), 5, False, QUANTIZED_DIFFERENCE
    ),
    "mobilenet": Case("MobileNetV2", "mobilenet", ("default",), 5),
    "dinov2": Case("DINOv2-small", "dinov2", TRANSFORMERS),
    "t5": Case("T5-small", "t5", TRANSFORMERS),
    "wav2vec2": Case("wav2vec2-base", "wav2vec2", TRANSFORMERS),
}

# By case and thread count, and then by contender, such as "eager, stock".
Results = dict[tuple[str, int], dict[str, Result]]


def program_path(model: str, export: str) -> Path:
    """The name changes whenever a source of the program does."""
    sources = [HERE / "networks.py", HERE / "llama.py", HERE / "export.py"]
    if export.endswith("helper"):
        sources += sorted(Path(lutra_executorch.__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
    folder = cache / f"lutra/programs-{importlib.metadata.version('executorch')}"
    return folder / f"{model}-{export}-{digest[:8]}.pte"


def prepare(case: Case, wanted: list[str], folder: Path) -> dict[str, Contender]:
    """The retargeted files go in the folder."""
    contenders = {}
    # A stock export comes first, and every case needs one.
    stock = [export for export in case.exports if not export.endswith("helper")]
    exports = [export for export in stock if export in wanted] or stock[:1]
    for export in exports + [x for x in case.exports if x in wanted and x not in stock]:
        path = program_path(case.model, export)
        if not path.exists():
            print(f"exporting {path}", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            command = [sys.executable, str(HERE / "export.py"), case.model, export, str(path)]
            subprocess.run(command, check=True)
        inputs = torch.load(path.with_suffix(".pt"))
        earlier = []
        if case.decodes:
            tokens = inputs[0]
            earlier = [(tokens, torch.tensor([start])) for start in range(0, 512, tokens.shape[1])]
            inputs = tokens[:, :1], torch.tensor([512])
        if not export.endswith("helper"):
            contenders[f"{export}, stock"] = Contender(path, False, earlier, inputs)
        retargeted = folder / path.name
        retargeted.write_bytes(lutra_executorch.retarget(path))
        contenders[f"{export}, Lutra"] = Contender(retargeted, True, earlier, inputs)
    return contenders


def print_table(head: list[str], rows: Iterable[list[str]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def fastest(results: dict[str, Result], kernels: str) -> str:
    names = [name for name in results if name.endswith(kernels)]
    return min(names, key=lambda name: median(results[name].totals))


def best_cells(results: dict[str, Result]) -> list[str]:
    best = fastest(results, "stock")
    export, stock = best.removesuffix(", stock"), results[best].totals
    helper = "llama_helper, Lutra" if export == "llama" else "helper, Lutra"
    speeds = (
        f"{speedup(stock, results[name].totals):.2f}x" if name in results else ""
        for name in (f"{export}, Lutra", helper)
    )
    return [export, f"{median(stock):.1f}", *speeds]


def default_cells(results: dict[str, Result]) -> list[str]:
    stock, ours = results["default, stock"], results["default, Lutra"]
    cells = []
    for a, b in (stock.totals, ours.totals), (stock.in_kernels, ours.in_kernels):
        cells += [f"{median(a):.1f}", f"{median(b):.1f}", f"{speedup(a, b):.2f}x" if any(a) else ""]
    return cells


def print_tables(results: Results) -> None:
    rows = [([CASES[case].title, str(threads)], each) for (case, threads), each in results.items()]
    print_table(
        ["Model", "Threads", "Best stock export", "ms", "`retarget()`", "`lower()`"],
        (start + best_cells(each) for start, each in rows),
    )
    times = ["Stock, ms", "Lutra, ms", "Speed", "In kernels: stock, ms", "Lutra, ms", "Speed"]
    print_table(
        ["Model", "Threads", *times],
        (start + default_cells(each) for start, each in rows if "default, stock" in each),
    )


def print_operators(results: Results) -> None:
    for (case, threads), each in results.items():
        for name, result in each.items():
            slowest = sorted(result.by_operator.items(), key=lambda item: -item[1])[:10]
            times = ", ".join(f"{operator} {time:.2f}" for operator, time in slowest)
            print(f"{case}; {threads}; {name}; {median(result.totals):.1f} ms: {times}")
    for name, entry in lutra_executorch.report().items():
        if entry.left:
            print(f"left {entry.left} calls of {name}: {entry.reason}")


def print_loading(contenders: dict[str, dict[str, Contender]]) -> None:
    print_table(
        ["Model", "Program", "Loading, ms", "Peak memory, MB"],
        (
            [CASES[case].title, name, *(f"{figure:.0f}" for figure in footprint(contender))]
            for case, each in contenders.items()
            for name, contender in each.items()
            if not CASES[case].decodes
        ),
    )


def check_outputs(results: Results) -> None:
    for (case, threads), each in results.items():
        difference = torch.tensor([result.difference for result in each.values()]).max()
        print(f"{case} on {threads}: the outputs differ by {difference:.1e} of the largest element")
        if not difference <= CASES[case].max_difference:
            sys.exit("That is too much.")


def report(results: Results, options: argparse.Namespace) -> None:
    print_tables(results)
    if options.operators:
        print_operators(results)
    check_outputs(results)
    if options.chart:
        first = options.threads[0]
        charted = {CASES[case].title: results[case, first] for case in options.models}
        options.chart.write_text(chart.draw(charted, first))


def compare(options: argparse.Namespace, folder: Path) -> None:
    contenders = {case: prepare(CASES[case], options.exports, folder) for case in options.models}
    # Before any method has run, since a child would reuse the memory that they free.
    if options.loading:
        print_loading(contenders)
    results: Results = {}
    for case in options.models:
        rounds = options.rounds * CASES[case].round_factor
        for threads in options.threads:
            with tqdm(desc=f"{case} on {threads}", total=WARMUP_ROUNDS + rounds) as progress:
                tick = functools.partial(progress.update, 1)
                results[case, threads] = measure(contenders[case], threads, rounds, tick)
    report(results, options)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark executorch", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=CASES, default=list(CASES))
    exports = TRANSFORMERS + LLAMA
    parser.add_argument("--exports", nargs="+", choices=exports, default=exports)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--chart", type=Path, help="write an SVG of the first thread count")
    parser.add_argument("--operators", action="store_true", help="list the slowest operators")
    parser.add_argument("--loading", action="store_true", help="measure load time and memory")
    options = parser.parse_args()
    if min(options.rounds, *options.threads) < 1:
        parser.error("the rounds and the threads are at least 1")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()
