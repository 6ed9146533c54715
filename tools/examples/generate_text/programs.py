"""Runs the two C programs."""

import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Protocol

import numpy as np
from gguf_file import ModelFile
from numpy.typing import ArrayLike, NDArray

FOLDER = Path(__file__).resolve().parents[3] / "bazel-bin/tools/examples/generate_text"
MEASURE = (str(FOLDER / "measure"),)

Floats = NDArray[np.float32]


class _Program:
    def __init__(self, command: Sequence[object], file: ModelFile) -> None:
        words = [str(word) for word in command]
        self.process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input: IO[bytes] = self.process.stdin
        self.output: IO[bytes] = self.process.stdout
        self.send(file.description)

    def send(self, text: str) -> None:
        try:
            self.input.write(text.encode())
            self.input.flush()
        except BrokenPipeError:
            self.finish()

    def finish(self) -> None:
        """Exits if the program has failed. It has then said why, unless a signal ended it."""
        with suppress(BrokenPipeError):
            self.input.close()
        self.output.close()
        status = self.process.wait()
        if status != 0:
            sys.exit(status if status > 0 else f"the decoder was ended by signal {-status}")


def _listed(tokens: ArrayLike) -> str:
    flat = np.ravel(tokens)
    return f"{flat.size} {' '.join(map(str, flat))}\n"


def generate(
    file: ModelFile,
    prompt: list[int],
    ends: list[int],
    *,
    threads: int,
    most_tokens: int,
    temperature: float,
    seed: int,
) -> Iterator[int]:
    """The new tokens, as they come."""
    command = FOLDER / "generate", file.path, threads, most_tokens, temperature, seed
    program = _Program(command, file)
    program.send(_listed(prompt) + _listed(ends))
    yield from map(int, program.output)
    program.finish()


class Feeder(Protocol):
    def feed(self, kept: int, tokens: ArrayLike) -> tuple[float, Floats]:
        """Adds [calls, sequences, tokens at a time] to the first `kept` of the earlier tokens.

        Returns the seconds that it took, and the last logits as [sequences, vocabulary].
        """


class Decoder:
    """The Feeder that measure.c serves."""

    def __init__(self, program: _Program, logits_shape: tuple[int, int]) -> None:
        self._program, self._shape = program, logits_shape
        self.isa = program.output.readline().decode().strip()

    def feed(self, kept: int, tokens: ArrayLike) -> tuple[float, Floats]:
        self._program.send(f"{np.shape(tokens)[2]} {kept} {_listed(tokens)}")
        size = 8 + 4 * self._shape[0] * self._shape[1]
        answer = self._program.output.read(size)
        if len(answer) != size:
            self._program.finish()
        [seconds] = struct.unpack_from("d", answer)
        return seconds, np.frombuffer(answer, np.float32, offset=8).reshape(self._shape)


@contextmanager
def open_decoder(
    file: ModelFile,
    context: int,
    threads: int,
    sequences: int = 1,
    command: Sequence[str] = MEASURE,
) -> Iterator[Decoder]:
    program = _Program([*command, file.path, threads, sequences, context], file)
    yield Decoder(program, (sequences, file.vocabulary))
    program.send("0\n")
    program.finish()
