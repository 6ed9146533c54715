"""Looks for slow inputs: tools/benchmark cliffs.

Times each family from Python on random shapes, dtypes, layouts and ranges of values, and ranks the
cases by Lutra's speed over that of the better of NumPy and PyTorch. A seed gives the same cases.
"""

import argparse
import re
import statistics
import sys
import warnings
import zlib
from functools import partial
from typing import Any, NamedTuple

import lutra
import numpy as np
import torch
from race import Job, race

from cliffs.calls import CALLS, Call
from cliffs.inputs import draw

TARGET = 0.8
# Attention on more queries than this takes too long for a sweep.
MOST_QUERIES = 1000


def draw_in_order(logits: Any, draw: float) -> Any:
    sums = np.exp(logits - logits.max(-1, keepdims=True)).cumsum(-1)
    return (sums <= draw * sums[..., -1:]).sum(-1)


NAMES = {
    **vars(lutra),
    "swiglu": lutra.fuse(lambda gate, up: lutra.silu(gate) * up),
    "draw_in_order": draw_in_order,
    "np": np,
    "torch": torch,
    "F": torch.nn.functional,
    "nchw": lambda x: x.permute(0, 3, 1, 2),
    "nhwc": lambda x: x.permute(0, 2, 3, 1),
    "dense": lambda x: x.clone(memory_format=torch.contiguous_format),
}


class Result(NamedTuple):
    speed: float
    seconds: float
    peer: str
    call: str
    case: str


def jobs_of(call: Call, arrays: dict[str, Any]) -> dict[str, Job]:
    tensors = {
        name: torch.from_numpy(value) if isinstance(value, np.ndarray) else value
        for name, value in arrays.items()
    }
    sides = {"Lutra": (call.lutra, arrays), "NumPy": (call.numpy, arrays)}
    return {
        side: partial(eval, compile(text, side, "eval"), NAMES | names)
        for side, (text, names) in (sides | {"PyTorch": (call.torch, tensors)}).items()
        if text is not None
    }


def agree(ours: Any, theirs: Any) -> bool:
    """Tells a wrong call, and no more. The suites check the bounds."""
    ours, theirs = np.asarray(ours, np.float64), np.asarray(theirs, np.float64)
    margin = 0.02 * abs(theirs[np.isfinite(theirs)]).max(initial=0) + 1e-6
    if ours.shape != theirs.shape:
        return False
    return bool(np.isclose(ours, theirs, 0, margin, equal_nan=True).mean() > 0.99)


def measure(call: Call, random: np.random.Generator) -> Result:
    case, arrays = draw(call, random)
    while "attention" in call.lutra and arrays["x"].shape[-2] > MOST_QUERIES:
        case, arrays = draw(call, random)
    jobs = jobs_of(call, arrays)
    ours, *theirs = (job() for job in jobs.values())
    if call.is_checked and not any(agree(ours, each) for each in theirs):
        sys.exit(f"{call.lutra} differs from its peers on {case}")
    del ours, theirs
    times = race(jobs, 2)
    # A case that seems slow gets a closer look.
    if sorted(times.values())[0] < times["Lutra"]:
        times = race(jobs, 5)
    seconds = times.pop("Lutra")
    peer = min(times, key=lambda side: times[side])
    return Result(times[peer] / seconds, seconds, peer, call.lutra, case)


def report(results: list[Result], worst: int) -> None:
    print(f"{'Speed':>6} {'us':>8}  {'Over':8}Call")
    for speed, seconds, peer, call, case in sorted(results)[:worst]:
        print(f"{speed:5.2f}x {seconds * 1e6:8.1f}  {peer:8}{call}: {case}")
    speeds = [each.speed for each in results]
    print(
        f"{len(speeds)} cases on {lutra.isa()}, {lutra.get_num_threads()} thread(s): "
        f"the geometric mean is {statistics.geometric_mean(speeds):.2f}x, "
        f"and {sum(speed < TARGET for speed in speeds)} are below {TARGET}x."
    )


def main() -> None:
    parser = argparse.ArgumentParser("tools/benchmark cliffs", description=__doc__)
    parser.add_argument("regex", nargs="?", default="", help="only the calls that match")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--draws", type=int, default=10, help="cases for each call")
    parser.add_argument("--worst", type=int, default=30, help="cases to print")
    parser.add_argument("--threads", type=int, help="in place of each library's default")
    options = parser.parse_args()
    calls = [call for call in CALLS if re.search(options.regex, call.lutra)]
    if not calls or options.draws < 1 or options.seed < 0:
        parser.error("it needs a call that matches, a draw, and a seed that is not negative")
    if options.threads is not None:
        lutra.set_num_threads(options.threads)
        torch.set_num_threads(options.threads)
    # Some ranges overflow in some calls.
    warnings.simplefilter("ignore")
    results = [
        measure(call, np.random.default_rng([options.seed, zlib.crc32(call.lutra.encode()), index]))
        for call in calls
        for index in range(options.draws)
    ]
    report(results, options.worst)


if __name__ == "__main__":
    main()
