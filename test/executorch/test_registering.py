"""What lutra.executorch says when it cannot do its job. Each case has a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

MODULE = Path(__file__).parents[2] / "tools/python/lutra/executorch.py"
# The module alone, since the rest of the lutra package has to be compiled.
IMPORT = f"import runpy; kernels = runpy.run_path({str(MODULE)!r})\n"

FILL_THE_REGISTRY = """
import ctypes
import executorch.kernels.quantized
from executorch.runtime import Runtime

class Span(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("size", ctypes.c_size_t)]

room = 2000 - len(Runtime.get().operator_registry.operator_names)
entries = (ctypes.c_char_p * 3 * room)(*((b"filler::%d" % i, None, None) for i in range(room)))
add = "_ZN10executorch7runtime16register_kernelsENS0_4SpanIKNS0_6KernelEEE"
ctypes.CDLL("libexecutorch.so")[add](Span(ctypes.addressof(entries), room))
"""


def python(code, *options, path=os.environ["PYTHONPATH"]):
    environment = os.environ | {"PYTHONPATH": path}
    return subprocess.run(
        [sys.executable, *options, "-c", code], env=environment, capture_output=True, text=True
    )


def test_without_the_second_package():
    errors = python(IMPORT, path="").stderr
    assert "ModuleNotFoundError" in errors and "pip install ./tools/executorch" in errors


def test_without_executorch():
    errors = python(IMPORT + "kernels['register']()", "-S").stderr
    assert (
        "ImportError: ExecuTorch is not installed; run: pip install 'executorch==1.6.*'" in errors
    )


def test_with_another_executorch(tmp_path):
    (tmp_path / "executorch-1.60.0.dist-info").mkdir()
    (tmp_path / "executorch-1.60.0.dist-info/METADATA").write_text("Version: 1.60.0\n")
    errors = python(IMPORT + "kernels['register']()", path=f"{tmp_path}:{os.environ['PYTHONPATH']}")
    assert "do not fit ExecuTorch 1.60.0; run: pip install 'executorch==1.6.*'" in errors.stderr


def test_with_a_full_registry():
    result = python(FILL_THE_REGISTRY + IMPORT + "print(kernels['register']())")
    assert (result.returncode, result.stdout) == (0, "170\n")
    assert "registry is full" in result.stderr
