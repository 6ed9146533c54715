"""Calls into C, repeated there so that Python's overhead is lost. LUTRA_LOOPS is libloops.so."""

import ctypes
import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import c_calls
import lutra
import numpy as np
from lutra_operator import set_up

from families.cell import LINE, Array, Job, Ours, Refused, Unsupported, Way, for_one_repeat

# A C function and up to five arguments.
Call = tuple[Any, ...]

LOOPS = ctypes.CDLL(os.environ["LUTRA_LOOPS"])
# What move_bytes counts in.
BLOCK_BYTES = 256


def cap_at_avx2() -> None:
    """For the libraries that are loaded from now on."""
    LOOPS.CapAtAvx2.restype = ctypes.c_bool
    if not LOOPS.CapAtAvx2(True):
        raise OSError("cannot cap the peers: /proc/cpuinfo must list cpuid_fault")


def load_isolated(path: str) -> ctypes.CDLL:
    """Loads it with its own copy of each dependency, since the peers need different versions."""
    libc = ctypes.CDLL(None)
    libc.dlmopen.restype, libc.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
    new_namespace = ctypes.c_long(-1)
    handle = libc.dlmopen(new_namespace, path.encode(), os.RTLD_NOW)
    if not handle:
        raise OSError(libc.dlerror().decode())
    library = ctypes.CDLL(path, handle=handle)
    # Its own libc borrows this one's list of environment variables, which is freed when it grows.
    # Setting a variable there makes it take a copy.
    library.setenv(b"LUTRA_IS_ISOLATED", b"1", 1)
    return library


def read_header(path: str) -> str:
    return re.sub(r"//.*", "", Path(path).read_text())


def enumerators(header: str) -> dict[str, int]:
    """The enumerators whose values are plain numbers, or are counted on from one."""
    values = {}
    for body in re.findall(r"\benum\b[\w\s]*\{(.*?)\}", header, re.DOTALL):
        value: int | None = -1
        for name, given in re.findall(r"(\w+)\s*(?:=\s*([^,]*?))?\s*(?:,|\Z)", body):
            if given:
                number = re.fullmatch(r"(-?\d+|0x[\da-fA-F]+)[uU]?", given)
                value = int(number[1], 0) if number else None
            elif value is not None:
                value += 1
            if value is not None:
                values[name] = value
    return values


def repeat(calls: Sequence[Call], count: int, owners: object = None) -> Job:
    """Makes the calls in order, `count` times over. The job keeps `owners` alive."""
    table = np.zeros((len(calls), 6), np.uintp)
    for row, (function, *arguments) in zip(table, calls, strict=True):
        words = [x.ctypes.data if isinstance(x, np.ndarray) else x or 0 for x in arguments]
        row[: 1 + len(words)] = [ctypes.cast(function, ctypes.c_void_p).value or 0, *words]
    loop = c_calls.bind(LOOPS.repeat_calls, table, len(calls), count)

    def job(_: object = (calls, owners)) -> None:
        if status := loop():
            raise RuntimeError(f"{calls[0][0].__name__} failed with status {status}")

    return job


def operator(call: Ours, threads: int = 1) -> Way:
    """A job that only runs the operator which the call sets up."""

    def way(count: int) -> Job:
        try:
            op = set_up(call, threads)
        except (TypeError, ValueError) as error:
            raise Refused(error) from error
        [(address, *arguments)] = op.calls()
        run: Any = ctypes.CFUNCTYPE(ctypes.c_int)(address)
        run.__name__ = "lutra_run_operator"
        return repeat([(run, *arguments)], count, op)

    return way


def _with_and_without_prefetching(call: Call, owners: object = None) -> list[Way]:
    return [partial(repeat, [(*call, prefetches)], owners=owners) for prefetches in (False, True)]


def _moves(inputs: Sequence[Array], y: Array, turn_elements: int, writes: bool = True) -> list[Way]:
    streams = [[x.ctypes.data, turn_elements * x.itemsize // BLOCK_BYTES, 0] for x in (*inputs, y)]
    streams[-1][1] *= writes
    if len(inputs) > 1 and inputs[-2].itemsize == inputs[-1].itemsize:
        streams[-3][2] = inputs[-1].ctypes.data
        del streams[-2]
    call = LOOPS.move_bytes, np.array(streams, np.uintp), len(streams) - 1
    turns = inputs[0].size // turn_elements
    return _with_and_without_prefetching((*call, turns), (inputs, y))


def memcpy(x: Array, y: Array) -> Way:
    """As many bytes as y has."""
    assert x.nbytes >= y.nbytes
    return lambda count: repeat([(LOOPS.copy_bytes, y, x, y.nbytes)], count)


def copy_loops(inputs: Sequence[Array], y: Array) -> list[Way]:
    """Loops that write y, and read those of the inputs that are not broadcast."""
    whole = [x for x in inputs if x.size == y.size]
    # Short turns overlap the tensors' traffic, and long ones have less overhead.
    loops = _moves(whole, y, 256) + _moves(whole, y, 2048)
    sizes = [x.nbytes for x in whole]
    if sizes == [y.nbytes]:
        loops.append(memcpy(whole[0], y))
    if sizes == [y.nbytes] * 2:
        loops += _with_and_without_prefetching((LOOPS.merge_bytes, *whole, y, y.nbytes))
    return loops


def read_loops(x: Array) -> list[Way]:
    return _moves([x], np.empty(BLOCK_BYTES, np.uint8), x.size, writes=False)


def four_streams(x: Array) -> list[Way]:
    """Loops that read x, or copies of it if it is cold."""

    def way(prefetches: bool, count: int) -> Job:
        read, result = LOOPS.read_four_streams, np.empty(LINE, np.uint8)
        calls = [(read, for_one_repeat(x), x.nbytes, result, prefetches) for _ in range(count)]
        return repeat(calls, 1)

    return [partial(way, prefetches) for prefetches in (False, True)]


def multiply_adds(total: int) -> list[Way]:
    """A loop of so many, on vectors as wide as Lutra's."""

    def way(count: int) -> Job:
        if not lutra.isa().startswith("avx"):
            raise Unsupported
        loop = LOOPS.multiply_adds_8 if lutra.isa() == "avx2" else LOOPS.multiply_adds_16
        return repeat([(loop, total)], count)

    return [way]
