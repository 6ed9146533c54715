"""Compares the decoder of tools/generate_text with llama.cpp, on the same GGUF files."""

import argparse
import re
from pathlib import Path

from gguf_file import ModelFile

from . import peer
from .divergence import divergences
from .files import NAMES, WIDE, model_path
from .report import COLUMNS, draw, table_row
from .speed import bandwidth, time_model


def print_heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def cpu_name() -> str:
    match = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return match[1] if match else "an unknown CPU"


def main() -> None:
    parser = argparse.ArgumentParser("bench/language_model/run PYTHON", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3, help="the least time counts (default: 3)")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the speeds in")
    parser.add_argument("--only", choices=["speed", "divergence"])
    options = parser.parse_args()
    if min(options.rounds, *options.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    if options.chart and options.only == "divergence":
        parser.error("--chart draws the speeds")
    files = {name: ModelFile(model_path(name)) for name in options.models}
    print(peer.describe())

    if options.only != "divergence":
        for threads in options.threads:
            print(f"Memory gives {bandwidth(threads) / 1e9:.1f} GB/s to {threads} thread(s).")
        print("Each pair is Lutra / llama.cpp. Times are in milliseconds.")
        print_heading(*COLUMNS)
        results = []
        for name, file in files.items():
            for threads in options.threads:
                results.append(time_model(name, file, threads, options.rounds))
                print(table_row(results[-1]), flush=True)
        print(f"\nLutra ran on {results[0].isa}.")
        if options.chart:
            options.chart.write_text(draw(results, cpu_name()))

    quantized = {name: file for name, file in files.items() if name not in ("F16", WIDE)}
    if options.only != "speed" and quantized:
        print_heading("File", "Lutra's divergence", "llama.cpp's", "Ratio")
        f16 = ModelFile(model_path("F16"))
        for name, ours, theirs in divergences(f16, quantized, min(options.threads)):
            print(f"| {name} | {ours:.5f} | {theirs:.5f} | {ours / theirs:.2f} |", flush=True)


main()
