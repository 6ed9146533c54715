"""Checks the result of each way of doing a cell's job, and then times them all in turns."""

import functools
import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import median

import numpy as np
from race import SLOW_SECONDS, race

from families import native
from families.cell import Cell, Job, Prepared, Refused, Unsupported, Way

OURS, BASELINE = "Lutra", "baseline"
# A job repeats until it takes this long, which is 25 times the costliest peer's call from Python.
JOB_SECONDS = 5e-4
ROUNDS, COLD_ROUNDS = 11, 7
# Reading this much empties the caches. It is four times the last cache of the CPUs in the docs.
EVICTING_BYTES = 128 << 20


@dataclass
class Measurement:
    remark: str
    # The time for one element, of each contender that could run.
    nanoseconds: dict[str, float] = field(default_factory=dict)
    # Lutra's.
    faults: list[str] = field(default_factory=list)
    # One of the ways of each gave a wrong result, and was not timed.
    wrong_peers: set[str] = field(default_factory=set)


@dataclass
class Entrant:
    name: str
    # The job that does the work once, and the one that is timed, which does it `count` times.
    once: Job
    job: Job
    count: int


def _seconds(job: Job) -> float:
    """This thread's, so that a loaded machine does not shorten the jobs."""
    start = time.thread_time()
    job()
    return time.thread_time() - start


def _lengthened(way: Way, job: Job) -> tuple[Job, int]:
    count = 1
    while (seconds := min(_seconds(job) for _ in range(3))) < JOB_SECONDS:
        count = math.ceil(1.5 * count * JOB_SECONDS / seconds)
        job = way(count)
    return job, count


@functools.cache
def _empty_caches() -> Job:
    return native.four_streams(np.ones(EVICTING_BYTES, np.uint8))[0](1)


def _lengthened_cold(way: Way, job: Job) -> tuple[Job, int]:
    _empty_caches()()
    count = math.ceil(2 * JOB_SECONDS / _seconds(job))
    return way(count), count


def _race_cold(entrants: list[Entrant]) -> list[list[float]]:
    turns: list[list[float]] = [[] for _ in entrants]
    for done in range(COLD_ROUNDS):
        for entrant, times in zip(entrants, turns, strict=True):
            if done >= 3 and times[-1] > SLOW_SECONDS:
                continue
            _empty_caches()()
            # This brings back the code and the activations, with other weights than the job's.
            entrant.once()
            start = time.perf_counter()
            entrant.job()
            times.append(time.perf_counter() - start)
    return turns


def _race(entrants: list[Entrant], is_cold: bool, is_busy: bool) -> list[float]:
    if is_cold:
        return [min(times) if is_busy else median(times) for times in _race_cold(entrants)]
    jobs = {str(number): entrant.job for number, entrant in enumerate(entrants)}
    races = [race(jobs, 1) for _ in range(ROUNDS)] if is_busy else [race(jobs, ROUNDS)]
    return [min(times[number] for times in races) for number in jobs]


def _gives_the_result(cell: Cell, name: str, job: Job) -> bool:
    # This filler is no valid bool, and is unlikely to be any other expected value.
    cell.output.view(np.uint8).fill(0x7F)
    result = job()
    return cell.agrees(name, cell.output if result is None else result)


def measure(cell: Cell, peers: Collection[str], is_busy: bool) -> Measurement:
    ours = cell.ours
    ways = [(OURS, ours.way if isinstance(ours, Prepared) else native.operator(ours, cell.threads))]
    ways += [(name, way) for name in peers for way in cell.peers.get(name, [])]
    ways += [(BASELINE, way) for way in cell.baselines]
    measurement = Measurement(cell.remark)
    lengthened = _lengthened_cold if cell.is_cold else _lengthened
    entrants = []
    for name, way in ways:
        try:
            job = way(1)
        except Unsupported:
            continue
        except Refused as error:
            measurement.faults.append(str(error))
            continue
        if name == BASELINE or _gives_the_result(cell, name, job):
            entrants.append(Entrant(name, job, *lengthened(way, job)))
        elif name == OURS:
            measurement.faults.append(f"{name} gives a wrong result")
        else:
            measurement.wrong_peers.add(name)
    times = measurement.nanoseconds
    for entrant, seconds in zip(entrants, _race(entrants, cell.is_cold, is_busy), strict=True):
        each = 1e9 * seconds / entrant.count / cell.elements
        times[entrant.name] = min(each, times.get(entrant.name, math.inf))
    return measurement
