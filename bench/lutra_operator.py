"""Lutra's operators, set up by the Python package so that a benchmark times only their runs."""

from collections.abc import Callable

import lutra
from lutra import _core


def set_up(call: Callable[[], object], threads: int = 1) -> _core.Recording:
    """Makes a call of one of the package's functions, and keeps its operator to run again."""
    lutra.set_num_threads(threads)
    operator = _core.record(call)
    # A copy before or after it would be timed too.
    assert len(operator.calls()) == 1, "the call takes several operators"
    return operator
