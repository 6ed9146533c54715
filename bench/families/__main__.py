"""Times masks, data movement, reductions, softmax, norms, RoPE, pooling, images, quantization,
layers, batched products, attention and whole CNNs. --convolutions times those CNNs' layers instead.

Every result is first checked against NumPy's. A ratio is Lutra's speed over a peer's. The exit
status is 1 if Lutra gives a wrong result, or refuses a call.
"""

import argparse
import re
import sys

import lutra

from families import (
    attention,
    awkward,
    convolutions,
    images,
    layers,
    masks,
    movement,
    native,
    onednn,
    pooling_and_rope,
    products,
    quantization,
    reductions,
    rows,
    threads,
    xnnpack,
)
from families.cell import KERNEL_LIBRARIES
from families.measure import measure
from families.report import Report

TABLES = [
    masks.TABLE,
    movement.TABLE,
    reductions.TABLE,
    rows.SOFTMAX,
    rows.NORMS,
    pooling_and_rope.TABLE,
    images.TABLE,
    quantization.TABLE,
    awkward.TABLE,
    threads.TABLE,
    *layers.TABLES,
    products.TABLE,
    attention.TABLE,
    *convolutions.NETWORKS,
]


def library_and_header(word: str) -> list[str]:
    if word.count(",") != 1:
        raise argparse.ArgumentTypeError(f"{word} is not LIBRARY,HEADER")
    return word.split(",")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/benchmark families", description=__doc__)
    add = parser.add_argument
    add(
        "filters", nargs="*", metavar="REGEX", help="only the cells where one matches 'TABLE: CELL'"
    )
    add("--list", action="store_true", help="print those names, and time nothing")
    add(
        "--without",
        action="append",
        default=[],
        choices=[*KERNEL_LIBRARIES, "ExecuTorch", "NumPy"],
        help="leaves a peer out",
    )
    add("--convolutions", action="store_true", help="the table that needs the models to list it")
    add("--busy", action="store_true", help="for a loaded machine: the best turn, not the median")
    add(
        "--xnnpack",
        action="append",
        default=[],
        type=library_and_header,
        metavar="LIBRARY,HEADER",
        help="one more peer: a shared XNNPACK library and its xnnpack.h",
    )
    add("--onednn", required=True, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    try:
        options.wanted = re.compile("|".join(options.filters))
    except re.error as error:
        parser.error(f"a filter is not a regular expression: {error}")
    return options


def main() -> None:
    options = parse_options()
    chosen = [
        (table, cases)
        for table in ([convolutions.LAYERS] if options.convolutions else TABLES)
        if (cases := [c for c in table.cases if options.wanted.search(f"{table.title}: {c.name}")])
    ]
    if not chosen:
        sys.exit("no cell matches; see --list")
    if options.list:
        print(*(f"{table.title}: {c.name}" for table, cases in chosen for c in cases), sep="\n")
        return
    needed = {peer for table, _ in chosen for peer in table.peers} - {*options.without}
    if lutra.isa() == "avx2":
        native.cap_at_avx2()
    if "XNNPACK" in needed:
        xnnpack.builds += [xnnpack.Build(*paths) for paths in options.xnnpack]
    if "oneDNN" in needed:
        onednn.loaded.append(onednn.OneDnn(options.onednn))
    print(f"Lutra's instruction set is {lutra.isa()}.")
    report = Report()
    for table, cases in chosen:
        peers = [peer for peer in table.peers if peer in needed]
        report.start_table(table, peers)
        for case in cases:
            report.add(case, measure(case.make(), peers, options.busy))
    report.finish()
    sys.exit(bool(report.faults))


main()
