"""The package's threads, Python's threads, and fork."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import lutra
import numpy as np
import pytest
from support import assert_same, random, run_python

X = random((64, 4096))
doubled = lutra.fuse(lambda x: x + x)


@pytest.fixture(autouse=True)
def _keep_the_count():
    count = lutra.get_num_threads()
    yield
    lutra.set_num_threads(count)


def check_some_families(x):
    assert_same(lutra.add(x, x), x + x)
    assert_same(doubled(x), x + x)
    assert_same(lutra.sort(x, None), np.sort(x, None))
    assert_same(lutra.max(x.T, 0), x.max(1))


@pytest.mark.parametrize("count", [1, 2, 7])
def test_no_result_depends_on_the_count(count):
    lutra.set_num_threads(1)
    alone = lutra.softmax(X), lutra.sum(X)
    lutra.set_num_threads(count)
    assert lutra.get_num_threads() == count
    check_some_families(X)
    for _ in range(200):
        assert (lutra.softmax(X) == alone[0]).all() and lutra.sum(X) == alone[1]


def test_concurrent_callers():
    def call(number):
        lutra.set_num_threads(1 + number % 3)
        check_some_families(X + number)
        with pytest.raises(ValueError, match=f"k is {5000 + number};"):
            lutra.topk(X, 5000 + number)

    with ThreadPoolExecutor(4) as executor:
        assert len(list(executor.map(call, range(24)))) == 24


def test_the_gil_is_released():
    """With so long an interval, the other thread runs only if this one lets go."""
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval, out = sys.getswitchinterval(), np.empty_like(X)
    other.start()
    sys.setswitchinterval(10000)
    try:
        go.set()
        for _ in range(20000):
            lutra.exp(X, out=out)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


PRELUDE = """
import os, threading, lutra, numpy as np
x = np.arange(1 << 20, dtype=np.float32)
def is_right(): return bool((lutra.add(x, x) == 2 * x).all())
def threads(): return len(os.listdir("/proc/self/task"))
"""


def test_workers_start_when_they_are_needed():
    code = "n = threads(); lutra.add(x[:99], 1); print(threads() - n, is_right(), threads() - n)"
    assert run_python(PRELUDE + code, LUTRA_NUM_THREADS=3).stdout == "0 True 2\n"


def test_fork_and_exit_while_another_thread_is_in_a_call():
    code = """
def work():
    while True: lutra.sort(x)
threading.Thread(target=work, daemon=True).start()
for _ in range(10):
    assert is_right()
    if (child := os.fork()) == 0:
        os._exit(not (is_right() and threads() == 3))
    assert os.waitpid(child, 0)[1] == 0
"""
    result = run_python(PRELUDE + code, LUTRA_NUM_THREADS=3)
    assert result.returncode == 0, result.stderr


def test_the_first_count():
    code = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    code += "import lutra; print(lutra.get_num_threads())"
    assert run_python(code, LUTRA_NUM_THREADS="").stdout == "1\n"
    assert "LUTRA_NUM_THREADS is 'many'" in run_python(code, LUTRA_NUM_THREADS="many").stderr
