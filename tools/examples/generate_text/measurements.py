"""What --time and --digest measure."""

import hashlib
from collections.abc import Sequence

import numpy as np
from gguf_file import ModelFile
from programs import Feeder, open_decoder

STEPS = ("Prefill of 128", "Prefill of 512", "One token after 32", "One token after 512")
DECODED = 16
TIMED_CONTEXT = 512 + DECODED


def time_steps(feeder: Feeder, vocabulary: int) -> list[float]:
    """The seconds of each of STEPS. One token's is the mean of DECODED in a row."""
    tokens = np.random.default_rng(0).integers(vocabulary, size=512)
    singly = tokens[:DECODED].reshape(-1, 1, 1)
    # This wakes the threads and fills the caches.
    feeder.feed(0, singly[:2])
    long_prefill = feeder.feed(0, [[tokens]])[0]
    late = feeder.feed(512, singly)[0] / DECODED
    short_prefill = feeder.feed(0, [[tokens[:128]]])[0]
    early = feeder.feed(32, singly)[0] / DECODED
    return [short_prefill, long_prefill, early, late]


def print_times(file: ModelFile, threads: int) -> None:
    with open_decoder(file, TIMED_CONTEXT, threads) as decoder:
        print(f"The least of 3 runs on {decoder.isa}:")
        least = np.min([time_steps(decoder, file.vocabulary) for _ in range(3)], axis=0)
    for step, seconds in zip(STEPS, least, strict=True):
        print(f"{step:20}{seconds * 1e3:9.2f} ms")


def print_digests(file: ModelFile, prompt: list[int], command: Sequence[str]) -> bool:
    """Hashes the logits that follow the prompt, as each way gives them. Says whether all agree."""
    ways = {
        "prefilled, on one thread": (1, np.array([[prompt]])),
        "decoded, on two threads": (2, np.reshape(prompt, (-1, 1, 1))),
        "last in a batch, on three threads": (3, np.array([[prompt[::-1], prompt]])),
    }
    digests = set()
    for way, (threads, tokens) in ways.items():
        with open_decoder(file, len(prompt), threads, tokens.shape[1], command) as decoder:
            digest = hashlib.sha256(decoder.feed(0, tokens)[1][-1].tobytes()).hexdigest()[:16]
        print(f"{digest} {decoder.isa}, {way}", flush=True)
        digests.add(digest)
    return len(digests) == 1
