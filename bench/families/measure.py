"""Checks the result of each way of doing a cell's job, and then times them all in turns."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from race import race

from families import native
from families.cell import Cell, Job, Refused, Unsupported, Way

OURS, BASELINE = "Lutra", "baseline"
# A job repeats until it takes this long, which is 25 times the costliest peer's call from Python.
JOB_SECONDS = 5e-4
ROUNDS = 11


@dataclass
class Measurement:
    # The time for one element, of each contender that could run.
    nanoseconds: dict[str, float]
    faults: list[str]


def _seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _lengthened(way: Way, job: Job) -> tuple[Job, int]:
    count = 1
    while (seconds := min(_seconds(job) for _ in range(3))) < JOB_SECONDS:
        count = math.ceil(1.5 * count * JOB_SECONDS / seconds)
        job = way(count)
    return job, count


def _gives_the_result(cell: Cell, job: Job) -> bool:
    # This filler is no valid bool, and is unlikely to be any other expected value.
    cell.output.view(np.uint8).fill(0x7F)
    result = job()
    return cell.agrees(cell.output if result is None else result)


def measure(cell: Cell, peers: Collection[str], is_busy: bool) -> Measurement:
    ways = [(OURS, native.operator(cell.ours, cell.threads))]
    ways += [(name, way) for name in peers for way in cell.peers.get(name, [])]
    ways += [(BASELINE, way) for way in cell.baselines]
    entrants: list[tuple[str, Job, int]] = []
    faults = []
    for name, way in ways:
        try:
            job = way(1)
        except Unsupported:
            continue
        except Refused as error:
            faults.append(str(error))
            continue
        if name == BASELINE or _gives_the_result(cell, job):
            entrants.append((name, *_lengthened(way, job)))
        else:
            faults.append(f"{name} gives a wrong result")
    jobs = {str(number): job for number, (_, job, _) in enumerate(entrants)}
    races = [race(jobs, 1) for _ in range(ROUNDS)] if is_busy else [race(jobs, ROUNDS)]
    nanoseconds: dict[str, float] = {}
    for number, (name, _, count) in zip(jobs, entrants, strict=True):
        each = 1e9 * min(times[number] for times in races) / count / cell.elements
        nanoseconds[name] = min(each, nanoseconds.get(name, math.inf))
    return Measurement(nanoseconds, faults)
