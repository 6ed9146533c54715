"""Times masks, data movement, reductions, softmax, norms, RoPE, pooling, images, quantization,
layers, batched products and attention.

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
from families.options import add_shared_options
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
]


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
    add_shared_options(parser)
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
        for table in TABLES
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
