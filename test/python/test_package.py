"""The package as a whole: its names, its documentation, and what it imports."""

import doctest
import importlib.metadata
import inspect
import pickle
import re
import subprocess
import typing

import lutra
import pytest
from support import ROOT, run_python

MANUAL = (ROOT / "docs/python.md").read_text()
FUNCTIONS = [name for name in lutra.__all__ if name.islower()]


def test_released_signatures_stay():
    def signature(name):
        parameters = inspect.signature(getattr(lutra, name)).parameters.values()
        return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])

    actual = [f"{name}{signature(name)}" for name in lutra.__all__ if name != "Expression"]
    assert actual == (ROOT / "test/python/signatures.txt").read_text().splitlines()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_explains_itself(name):
    function = getattr(lutra, name)
    assert function.__name__ == name and function.__doc__
    assert typing.get_type_hints(function).keys() == {
        *inspect.signature(function).parameters,
        "return",
    }
    assert pickle.loads(pickle.dumps(function)) is function
    assert re.search(rf"`{name}\b", MANUAL)


def test_the_examples_in_the_manual():
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", MANUAL, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "docs/python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, attempted) == (0, MANUAL.count(">>> ")) and attempted > 0


def test_it_imports_no_framework_but_numpy():
    code = "import sys, lutra; lutra.softmax([1.0]); print(*sys.modules)"
    modules = set(run_python(code).stdout.split())
    assert "numpy" in modules
    assert not modules & {"torch", "ml_dtypes", "executorch", "lutra.executorch"}


def test_the_version_is_the_headers():
    numbers = re.findall(r"LUTRA_VERSION_\w+ (\d+)", (ROOT / "include/lutra.h").read_text())
    assert lutra.__version__ == importlib.metadata.version("lutra") == ".".join(numbers)


def test_the_instruction_set_can_be_capped():
    code = "import lutra; print(lutra.isa())"
    assert run_python(code, LUTRA_MAX_ISA="scalar").stdout == "scalar\n"
    assert 'ImportError: LUTRA_MAX_ISA is "z80"' in run_python(code, LUTRA_MAX_ISA="z80").stderr


def test_it_shares_no_library_with_a_host():
    command = ["nm", "--dynamic", "--format=just-symbols", lutra._core.__file__]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "PyInit__core" in symbols
    assert not [each for each in symbols if re.search("lutra|pthreadpool|cpuinfo", each)]
