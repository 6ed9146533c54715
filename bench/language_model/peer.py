"""llama.cpp, through the C calls that llama-cpp-python exposes."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from programs import Floats

VERSION = "0.3.38"

try:
    import llama_cpp as llama
except ImportError:
    sys.exit(f"{sys.executable} has no llama_cpp; install llama-cpp-python {VERSION} in it")

# It must outlive the calls.
_SILENCE = llama.llama_log_callback(lambda *_: None)
llama.llama_log_set(_SILENCE, None)
llama.llama_backend_init()


def describe() -> str:
    return f"llama-cpp-python {llama.__version__}, {llama.llama_print_system_info().decode()}"


def quantize(source: Path, target: Path, kind: str) -> None:
    options = llama.llama_model_quantize_default_params()
    options.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if llama.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options)) != 0:
        sys.exit(f"llama.cpp cannot quantize {source} to {kind}")


class Peer:
    """A Feeder for one sequence."""

    def __init__(self, context: Any, vocabulary: int) -> None:
        self._context, self._vocabulary = context, vocabulary

    def feed(self, kept: int, tokens: ArrayLike) -> tuple[float, Floats]:
        calls = np.ascontiguousarray(tokens, np.int32)[:, 0]
        batches = [
            llama.llama_batch_get_one(row.ctypes.data_as(llama.llama_token_p), len(row))
            for row in calls
        ]
        llama.llama_memory_seq_rm(llama.llama_get_memory(self._context), 0, kept, -1)
        start = time.perf_counter()
        for batch in batches:
            if llama.llama_decode(self._context, batch) != 0:
                sys.exit("llama.cpp cannot decode")
        logits = llama.llama_get_logits_ith(self._context, -1)
        seconds = time.perf_counter() - start
        return seconds, np.ctypeslib.as_array(logits, (1, self._vocabulary)).copy()


@contextmanager
def open_peers(path: Path, context: int, threads: int) -> Iterator[list[Peer]]:
    """With flash attention and without it. Either may be the faster."""
    model = llama.llama_model_load_from_file(bytes(path), llama.llama_model_default_params())
    if not model:
        sys.exit(f"llama.cpp cannot load {path}")
    options = llama.llama_context_default_params()
    options.n_ctx, options.n_threads, options.n_threads_batch = context, threads, threads
    contexts = []
    for attention in llama.LLAMA_FLASH_ATTN_TYPE_ENABLED, llama.LLAMA_FLASH_ATTN_TYPE_DISABLED:
        options.flash_attn_type = attention
        contexts.append(llama.llama_init_from_model(model, options))
    vocabulary = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))
    yield [Peer(each, vocabulary) for each in contexts]
    for each in contexts:
        llama.llama_free(each)
    llama.llama_model_free(model)
