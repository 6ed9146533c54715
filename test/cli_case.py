"""What the tests of the lutra tool share."""

import io
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

TOOL = Path("tools/cli/lutra").resolve()
IS_ROOT = os.geteuid() == 0
X = np.linspace(-3, 3, 24, dtype=np.float32).reshape(2, 3, 4)


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asanyarray(array), version)
    return stream.getvalue()


def bf16(values):
    """The bits of values that bf16 holds exactly."""
    return (np.float32(values).view(np.uint32) >> 16).astype(np.uint16)


class ToolCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.output = self.folder / "out.npy"

    def call(self, *words, **kwargs):
        usual = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 30}
        return subprocess.run([TOOL, *words], cwd=self.folder, check=False, **usual | kwargs)

    def as_ordinary_user(self):
        """Arguments for call() without root's rights, which include reaching the tool."""
        shutil.copy(TOOL, self.folder / "lutra")
        self.folder.chmod(0o777)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}
        return {"executable": "./lutra", **nobody}

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / name, array)

    def call_run(self, command, *inputs, **kwargs):
        """An input is an array, a file's bytes, or a word to pass as it is."""
        names = [each if type(each) is str else f"in {i}.npy" for i, each in enumerate(inputs)]
        for name, each in zip(names, inputs, strict=True):
            if type(each) is not str:
                (self.folder / name).write_bytes(each if type(each) is bytes else saved(each))
        operator, *options = command.split(" ")
        return self.call("run", operator, *names, "-o", "out.npy", *options, **kwargs)

    def result(self, command, *inputs):
        result = self.call_run(command, *inputs)
        self.assertEqual((result.returncode, result.stderr), (0, b""), command)
        return np.load(self.output)

    def expect(self, expected, command, *inputs):
        np.testing.assert_array_equal(self.result(command, *inputs), expected, command, strict=True)

    def expect_close(self, expected, command, *inputs):
        result = self.result(command, *inputs)
        self.assertEqual((result.dtype, result.shape), (np.float32, expected.shape), command)
        np.testing.assert_allclose(result, expected, rtol=2e-6, atol=1e-6, err_msg=command)

    def expect_refusal(self, words, command, *inputs, **kwargs):
        self.output.write_bytes(b"earlier")
        result = self.call_run(command, *inputs, **kwargs)
        self.assertEqual(result.returncode, 1, command)
        self.assertIn(words, result.stderr.decode())
        self.assertEqual(self.output.read_bytes(), b"earlier")
        self.assertEqual(list(self.folder.glob(".*")), [])
