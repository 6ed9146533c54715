"""Times several ways of doing one job, interleaved so that they meet the same machine."""

import statistics
import time
from collections.abc import Callable, Mapping

Job = Callable[[], object]

TURN_SECONDS = 0.003
SLOW_SECONDS = 0.03


def _turn(job: Job) -> float:
    best, spent = float("inf"), 0.0
    while spent < TURN_SECONDS:
        start = time.perf_counter()
        job()
        elapsed = time.perf_counter() - start
        best, spent = min(best, elapsed), spent + elapsed
    return best


def race(jobs: Mapping[str, Job], rounds: int = 11) -> dict[str, float]:
    """The seconds that one run of each takes: the best of a turn, and the median of the turns."""
    turns: dict[str, list[float]] = {name: [] for name in jobs}
    for done in range(rounds):
        for name, job in jobs.items():
            # A run this slow is steady.
            if done < 3 or turns[name][-1] < SLOW_SECONDS:
                turns[name].append(_turn(job))
    return {name: statistics.median(times) for name, times in turns.items()}
