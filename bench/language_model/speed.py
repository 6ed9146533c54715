"""Times the two sides in turns."""

import subprocess
import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from gguf_file import ModelFile
from measurements import STEPS, TIMED_CONTEXT, time_steps
from programs import FOLDER, Feeder, open_decoder

from .peer import open_peers


@dataclass
class Times:
    model: str
    threads: int
    isa: str
    # In seconds, for each of STEPS.
    lutra: list[float]
    peer: list[float]
    # What reading the file from memory takes. With a tied output, a token needs all of it.
    reading: float

    def leads(self) -> list[float]:
        return [theirs / ours for ours, theirs in zip(self.lutra, self.peer, strict=True)]

    def shares_of_bandwidth(self) -> tuple[float, float]:
        step = STEPS.index("One token after 32")
        return self.reading / self.lutra[step], self.reading / self.peer[step]


@cache
def bandwidth(threads: int) -> float:
    program = FOLDER.parents[2] / "bench/language_model/bandwidth"
    return float(subprocess.check_output([program, str(threads)]))


def _take_turn(feeder: Feeder, vocabulary: int) -> list[float]:
    # The other side's threads spin for a while before they sleep.
    time.sleep(0.05)
    return time_steps(feeder, vocabulary)


def time_model(name: str, file: ModelFile, threads: int, rounds: int) -> Times:
    reading = file.path.stat().st_size / bandwidth(threads)
    with (
        open_decoder(file, TIMED_CONTEXT, threads) as decoder,
        open_peers(file.path, TIMED_CONTEXT, threads) as peers,
    ):
        sides: list[Feeder] = [decoder, *peers]
        seconds = [[_take_turn(side, file.vocabulary) for side in sides] for _ in range(rounds)]
    least = np.min(seconds, axis=0)
    return Times(name, threads, decoder.isa, list(least[0]), list(least[1:].min(axis=0)), reading)
