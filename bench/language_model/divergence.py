"""How far each side's predictions with a quantized file are from those with the F16 file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gguf_file import ModelFile
from numpy.typing import NDArray
from programs import Feeder, generate, open_decoder
from vocabulary import Vocabulary

from .peer import open_peers

TOKENS = 256


def _log_probabilities(feeder: Feeder, prompt: list[int], answer: list[int]) -> NDArray[Any]:
    """Before each token of the answer."""
    rows = [feeder.feed(0, [[prompt]])[1]]
    rows += [feeder.feed(len(prompt) + i, [[[token]]])[1] for i, token in enumerate(answer[:-1])]
    logits = np.concatenate(rows, dtype=np.float64)
    logits -= logits.max(axis=1, keepdims=True)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))


def divergences(
    f16: ModelFile, files: dict[str, ModelFile], threads: int
) -> Iterator[tuple[str, float, float]]:
    """The mean Kullback-Leibler divergence of each side from itself, and of llama.cpp at its best.

    The text is the F16 model's own, which is the same on every machine.
    """
    prompt = Vocabulary(f16).prompt("Write a long story about an otter.")
    answer = list(
        generate(f16, prompt, [], threads=threads, most_tokens=TOKENS, temperature=1, seed=0)
    )
    context = len(prompt) + TOKENS

    def predictions(file: ModelFile) -> list[NDArray[Any]]:
        with open_decoder(file, context, threads) as decoder:
            ours = _log_probabilities(decoder, prompt, answer)
        with open_peers(file.path, context, threads) as peers:
            return [ours, *(_log_probabilities(peer, prompt, answer) for peer in peers)]

    references = predictions(f16)
    for name, file in files.items():
        ours, *theirs = (
            float((np.exp(reference) * (reference - quantized)).sum(axis=1).mean())
            for reference, quantized in zip(references, predictions(file), strict=True)
        )
        yield name, ours, min(theirs)
