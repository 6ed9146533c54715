"""The instruction set and the threads."""

import os

from lutra import _core

# Most operators are bound by memory, and gain nothing from more.
_MAX_DEFAULT_THREADS = 8


def isa() -> str:
    """The best instruction set in use, such as "avx2". LUTRA_MAX_ISA in the environment caps it."""
    return _core.isa()


def get_num_threads() -> int:
    """How many threads a large call may use, the caller's included."""
    return _core.get_num_threads()


def set_num_threads(count: int, /) -> None:
    """Sets that number, for the later calls of every thread. No result depends on it."""
    _core.set_num_threads(count)


def _set_initial_num_threads() -> None:
    if not (setting := os.environ.get("LUTRA_NUM_THREADS")):
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return set_num_threads(min(cores or 1, _MAX_DEFAULT_THREADS))
    try:
        set_num_threads(int(setting))
    except ValueError as error:
        raise ImportError(f"LUTRA_NUM_THREADS is {setting!r}: {error}") from None


_set_initial_num_threads()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_core.forget_threads)
