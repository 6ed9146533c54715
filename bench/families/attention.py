"""Attention on one sequence. Each side has its tensors in the layout that it is made for."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from families import c_api, native
from families.cell import (
    MICROSECONDS,
    NAMES,
    TOLERANCES,
    Array,
    Case,
    Cell,
    Cold,
    Job,
    Table,
    Tensors,
    Way,
)
from families.frameworks import executorch, onnx_runtime, pytorch, returning

# The queries' heads, the keys' heads, the keys and the channels.
Sizes = tuple[int, int, int, int]
FULL = [(12, 12, 128, 32), (12, 12, 197, 64), (12, 12, 512, 64), (6, 6, 1500, 64)]
CAUSAL = [(9, 3, 128, 64), (9, 3, 512, 64), (16, 8, 512, 128)]
DECODING = [(9, 3, 512, 64), (9, 3, 2048, 64), (9, 3, 8192, 64), (32, 8, 2048, 128)]


def _tokens_first(x: Array) -> Array:
    return Tensors().holding(x.swapaxes(1, 2), NAMES[x.dtype]).view(type(x))


def _heads_first(ways: list[Way]) -> list[Way]:
    def way(inner: Way, count: int) -> Job:
        job = inner(count)
        return lambda: np.asarray(job()).swapaxes(1, 2)

    return [partial(way, inner) for inner in ways]


def _onnx_runtime(q: Array, k: Array, v: Array, is_causal: bool) -> list[Way]:
    (_, heads, queries, _), (_, key_heads, keys, _) = q.shape, k.shape
    y = np.array(_tokens_first(q))

    def joined(x: Array) -> Array:
        return np.array(_tokens_first(x)).reshape(1, x.shape[2], -1)

    node = partial(onnx_runtime, y=y.reshape(1, queries, -1), domain="com.microsoft")
    if not is_causal:
        ways = node("MultiHeadAttention", [joined(q), k, v], num_heads=heads)
    else:
        # It first writes the newest keys and values to their caches, in place.
        newest = [joined(x[:, :, -queries:]) for x in (k, v)]
        counts = np.array([keys - 1], np.int32), np.array(keys, np.int32)
        inputs = [joined(q), *newest, k, v, *counts]
        ways = node(
            "GroupQueryAttention", inputs, updated=(3, 4), num_heads=heads, kv_num_heads=key_heads
        )
    return returning(y.swapaxes(1, 2), ways)


def _peers(q: Array, k: Array, v: Array, is_causal: bool) -> dict[str, list[Way]]:
    queries, keys = q.shape[2], k.shape[2]
    operands = "q, k[i], v[i]" if isinstance(k, Cold) else "q, k, v"
    function = "torch.ops.aten.scaled_dot_product_attention"
    sdpa = f"{function}({operands}, is_causal={is_causal and queries > 1}"
    ways = pytorch(f"{sdpa}, enable_gqa=True)", q=q, k=k, v=v)
    if queries == 1:
        # A group's heads can pass for the tokens of one head, which then share its loads.
        ways += pytorch(f"{sdpa})", q=q.reshape(1, k.shape[1], -1, q.shape[3]), k=k, v=v)
    peers = {"ONNX Runtime": _onnx_runtime(q, k, v, is_causal), "PyTorch": ways}
    if k.dtype == np.float32:
        custom = (
            f"torch.ops.llama.custom_sdpa({operands}, {keys - queries}, None, 0.0, {is_causal})"
        )
        q, k, v = map(_tokens_first, (q, k, v))
        peers["ExecuTorch"] = _heads_first(executorch(custom, q=q, k=k, v=v))
    return peers


def attention(sizes: Sizes, is_causal: bool, cache: str | None = None) -> Cell:
    """With a cache, there is one query, and the keys and values are cold."""
    tensors, (heads, key_heads, keys, channels) = Tensors(), sizes
    queries = 1 if cache else keys
    # Each value is an fp16, so a peer may take the tensors in either datatype.
    halves = [
        tensors.normal((1, *shape, channels), "fp16", 1)
        for shape in [(heads, queries), (key_heads, keys), (key_heads, keys)]
    ]
    floats = [tensors.holding(x, "fp32") for x in halves]
    if cache:
        halves[1:], floats[1:] = ([x.view(Cold) for x in each[1:]] for each in (halves, floats))
    q, k, v = floats
    scores = q.reshape(key_heads, -1, queries, channels) @ k[0, :, None].mT * channels**-0.5
    weights = np.exp(np.asarray(scores))
    if is_causal:
        weights = np.tril(weights, keys - queries)
    expected = (weights @ np.asarray(v[0, :, None]) / weights.sum(-1, keepdims=True)).reshape(
        q.shape
    )
    peers, y = _peers(q, k, v, is_causal), tensors.empty(q.shape, "fp32")
    rounded = {}
    if cache == "fp16":
        k, v = halves[1:]
        for name, ways in _peers(halves[0], k, v, is_causal).items():
            peers[name] += ways
            rounded[name] = expected, TOLERANCES["fp16"] * (abs(expected) + abs(expected).mean())
    ours = c_api.prepared(partial(c_api.attention, q, k, v, y, is_causal), is_cold=bool(cache))
    if cache:
        limit = native.four_streams(np.concatenate([k, v]).view(Cold))
    else:
        limit = native.multiply_adds(q.size * (keys + 1 if is_causal else 2 * keys))
    return Cell(
        MICROSECONDS, y, expected, ours, peers, limit, is_cold=bool(cache), expected_of=rounded
    )


def cases() -> Iterator[Case]:
    def case(group: str, sizes: Sizes, is_causal: bool, cache: str | None = None) -> Case:
        name = "{}, {} heads on {}, {} keys x {}".format(group, *sizes)
        return Case(f"Attention, {group}", name, partial(attention, sizes, is_causal, cache))

    yield from (case("full", sizes, False) for sizes in FULL)
    yield from (case("causal", sizes, True) for sizes in CAUSAL)
    for cache in "fp32", "fp16":
        yield from (case(f"one token, {cache} cache", sizes, True, cache) for sizes in DECODING)


PEERS = "ONNX Runtime", "PyTorch", "ExecuTorch"
TABLE = Table("Attention", PEERS, "the limit", cases(), "microseconds")
