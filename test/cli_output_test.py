#!/usr/bin/python3
"""Where the lutra tool's outputs go, and that it loses nothing that was there."""

import io
import os
import resource
import signal
import struct
import subprocess
import tempfile
import unittest

import numpy as np
from cli_case import IS_ROOT, TOOL, ToolCase, X, saved

# More than a pipe holds, and not a whole number of buffers.
ROW = np.arange(99999, dtype=np.int32)
NEGATE = "run", "negate", "row.npy", "-o"
TOPK = "run", "topk", "row.npy", "--k", "0"
VALUES, INDICES = ROW[::-1], ROW[::-1].astype(np.int64)


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


class OutputCase(ToolCase):
    def setUp(self):
        super().setUp()
        np.save(self.folder / "row.npy", ROW)

    def succeed(self, *words, **kwargs):
        result = self.call(*words, **kwargs)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertEqual(self.temporaries(), [])
        return result.stdout

    def refuse(self, cause, *words, **kwargs):
        result = self.call(*words, **kwargs)
        self.assertEqual(result.returncode, 1)
        self.assertIn(cause, result.stderr.decode())
        self.assertFalse(result.stdout)
        self.assertEqual(self.temporaries(), [])

    def temporaries(self):
        return list(self.folder.glob("**/.*"))

    def assert_holds(self, content, *arrays, before=b"", after=b""):
        stream = io.BytesIO(content)
        self.assertEqual(stream.read(len(before)), before)
        for array in arrays:
            np.testing.assert_array_equal(np.load(stream), array, strict=True)
        self.assertEqual(stream.read(), after)


class StreamTest(OutputCase):
    def names_of_standard_output(self):
        (self.folder / "link").symlink_to("/dev/stdout")
        (self.folder / "descriptors").symlink_to("/dev/fd")
        in_proc = "/proc/self/fd/1", "/proc/thread-self/fd/1"
        return "-", "/dev/stdout", "/dev/fd/1", "/dev//fd/./1", *in_proc, "link", "descriptors/1"

    def test_appends_to_a_log(self):
        for name in self.names_of_standard_output():
            self.output.write_bytes(b"earlier")
            with self.output.open("ab") as log:
                self.succeed(*NEGATE, name, stdout=log)
            self.assert_holds(self.output.read_bytes(), -ROW, before=b"earlier")
        self.assertFalse((self.folder / "-").exists())

    def test_moves_the_callers_offset_in_a_file_with_no_name(self):
        for name in self.names_of_standard_output():
            with tempfile.TemporaryFile(buffering=0) as capture:
                capture.write(b"earlier")
                self.succeed(*NEGATE, name, stdout=capture)
                capture.write(b"later")
                capture.seek(0)
                self.assert_holds(capture.read(), -ROW, before=b"earlier", after=b"later")

    def test_appends_to_other_descriptors(self):
        self.output.write_bytes(b"earlier")
        with self.output.open("ab") as log:
            number = log.fileno()
            self.succeed(*NEGATE, f"/dev/fd/{number}", pass_fds=[number])
            self.succeed(*NEGATE, f"/proc/{os.getpid()}/fd/{number}")
        self.assert_holds(self.output.read_bytes(), -ROW, -ROW, before=b"earlier")

    def test_refuses_a_descriptor_that_is_not_for_writing(self):
        self.refuse("9 is not open for writing", *TOPK, "-o", "out.npy", "--indices", "/dev/fd/9")
        self.output.write_bytes(b"earlier")
        with self.output.open("rb") as source:
            self.refuse("0 is not open for writing", *NEGATE, "/dev/stdin", stdin=source)
        self.assertEqual(self.output.read_bytes(), b"earlier")

    def test_is_a_filter(self):
        for source, sink in ("-", "-"), ("/dev/stdin", "/dev/stdout"):
            piped = self.succeed("run", "negate", source, "-o", sink, input=saved(ROW))
            self.assert_holds(piped, -ROW)

    def test_waits_for_a_pipe_that_does_not_block(self):
        piped = self.succeed(*NEGATE, "-", preexec_fn=lambda: os.set_blocking(1, False))
        self.assert_holds(piped, -ROW)

    def test_puts_one_output_after_the_other(self):
        piped = self.succeed(*TOPK, "-o", "/dev/stdout", "--indices", "-")
        self.assert_holds(piped, VALUES, INDICES)

    def test_serves_one_reader_of_named_pipes(self):
        os.mkfifo(self.folder / "a")
        os.mkfifo(self.folder / "b")
        for names in ["a"], ["a", "b"]:
            with self.output.open("wb") as copy:
                reader = subprocess.Popen(["cat", *names], cwd=self.folder, stdout=copy)
            self.addCleanup(reader.kill)
            self.succeed(*TOPK, "-o", "a", "--indices", names[-1])
            reader.wait(30)
            self.assert_holds(self.output.read_bytes(), VALUES, INDICES)

    def test_keeps_streams_and_files_together(self):
        self.refuse("No such file", *TOPK, "-o", "-", "--indices", "none/i.npy")
        self.output.write_bytes(b"earlier")
        self.refuse("No space left", *TOPK, "-o", "out.npy", "--indices", "/dev/full")
        with self.output.open("ab") as log:
            self.refuse("both outputs", *TOPK, "-o", "out.npy", "--indices", "-", stdout=log)
        self.assertEqual(self.output.read_bytes(), b"earlier")


class FileTest(OutputCase):
    def test_writes_through_links(self):
        (self.folder / "sub").mkdir()
        (self.folder / "sub/link").symlink_to("target.npy")
        self.output.symlink_to("sub/link")
        # They dangle the first time.
        for operator, expected in ("negate", -ROW), ("abs", ROW):
            self.succeed("run", operator, "row.npy", "-o", "out.npy")
            self.assertTrue(self.output.is_symlink() and (self.folder / "sub/link").is_symlink())
            self.assert_holds((self.folder / "sub/target.npy").read_bytes(), expected)

    def test_refuses_what_can_be_no_file(self):
        (self.folder / "loop").symlink_to("loop")
        (self.folder / "astray").symlink_to("none/target.npy")
        cases = {
            "loop": "symbolic links",
            "astray": "No such file",
            ".": "Is a directory",
            "row.npy/": "Not a directory",
            "": "empty",
            "x" * 300: "too long",
            "x/" * 3000: "too long",
        }
        for name, cause in cases.items():
            self.refuse(cause, *NEGATE, name)

    def test_refuses_two_names_for_one_file(self):
        (self.folder / "link").symlink_to("out.npy")
        self.refuse("both outputs", *TOPK, "-o", "out.npy", "--indices", "link")
        self.assertFalse(self.output.exists())
        os.link(self.folder / "row.npy", self.output)
        self.refuse("both outputs", *TOPK, "-o", "out.npy", "--indices", "row.npy")

    def test_refuses_a_read_only_file(self):
        self.output.write_bytes(b"earlier")
        self.output.chmod(0o444)
        self.refuse("read-only", *NEGATE, "out.npy")
        # Only its group may write it.
        self.output.chmod(0o464)
        self.refuse("Permission denied", *NEGATE, "out.npy", **self.as_ordinary_user())
        self.assertEqual(self.output.read_bytes(), b"earlier")

    def test_keeps_owner_group_and_mode(self):
        self.output.touch()
        if IS_ROOT:
            os.chown(self.output, 1234, 5678)
        for mode, caller in (0o2750, {}), (0o666, self.as_ordinary_user()):
            self.output.write_bytes(b"earlier")
            self.output.chmod(mode)
            old = self.output.stat()
            self.succeed(*NEGATE, "out.npy", **caller)
            new = self.output.stat()
            for field in "st_uid", "st_gid", "st_mode":
                self.assertEqual(getattr(new, field), getattr(old, field))
            self.assert_holds(self.output.read_bytes(), -ROW)

    def test_keeps_an_access_list(self):
        # Linux's form of user::rw-, user:<ours>:rw-, group::---, mask::rw-, other::---.
        entries = (1, 6, -1), (2, 6, os.getuid()), (4, 0, -1), (16, 6, -1), (32, 0, -1)
        access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries)
        self.output.touch()
        os.setxattr(self.output, "system.posix_acl_access", access)
        self.succeed(*NEGATE, "out.npy")
        self.assertEqual(os.getxattr(self.output, "system.posix_acl_access"), access)

    def test_keeps_hard_links(self):
        self.output.write_bytes(bytes(10**6))
        os.link(self.output, self.folder / "twin")
        self.succeed(*NEGATE, "out.npy")
        self.assert_holds((self.folder / "twin").read_bytes(), -ROW)

    def test_gives_a_new_file_the_umask(self):
        self.succeed(*NEGATE, "out.npy", umask=0o027)
        self.assertEqual(self.output.stat().st_mode & 0o777, 0o640)

    def test_leaves_no_half_output(self):
        self.expect_refusal("too large", "abs", np.tile(X, 99), preexec_fn=limit_files)
        os.link(self.output, self.folder / "twin")
        self.expect_refusal("too large", "abs", np.tile(X, 99), preexec_fn=limit_files)


class SignalTest(OutputCase):
    def stalled(self, number, disposition=signal.SIG_DFL):
        """The tool, with a temporary for out.npy and its other output stuck in a pipe."""

        def prepare():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(number, disposition)

        self.output.write_bytes(b"earlier")
        command = TOOL, *TOPK, "-o", "out.npy", "--indices", "-"
        tool = subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, preexec_fn=prepare
        )
        tool.stdout.peek()
        self.assertEqual(len(self.temporaries()), 1)
        return tool

    def assert_ended_cleanly(self, tool, number):
        self.assertEqual(tool.wait(30), -number)
        self.assertEqual(self.temporaries(), [])
        self.assertEqual(self.output.read_bytes(), b"earlier")

    def test_a_fatal_signal_leaves_nothing(self):
        names = "HUP INT QUIT ABRT USR1 USR2 ALRM TERM XCPU VTALRM IO RTMIN RTMAX"
        for name in names.split():
            number = signal.Signals["SIG" + name]
            with self.stalled(number) as tool:
                tool.send_signal(number)
                self.assert_ended_cleanly(tool, number)

    def test_a_reader_that_quits_leaves_nothing(self):
        with self.stalled(signal.SIGPIPE) as tool:
            tool.stdout.close()
            self.assert_ended_cleanly(tool, signal.SIGPIPE)

    def test_other_signals_change_nothing(self):
        for number, disposition in (
            (signal.SIGHUP, signal.SIG_IGN),
            (signal.SIGWINCH, signal.SIG_DFL),
        ):
            with self.stalled(number, disposition) as tool:
                tool.send_signal(number)
                self.assert_holds(tool.stdout.read(), INDICES)
            self.assertEqual(tool.returncode, 0)
            self.assert_holds(self.output.read_bytes(), VALUES)

    def test_a_leftover_does_not_block_the_next_run(self):
        with self.stalled(signal.SIGTERM) as tool:
            tool.kill()
        [leftover] = self.temporaries()
        self.expect(-X, "negate", X)
        # For all that the tool knows, it is another run's.
        self.assertEqual(self.temporaries(), [leftover])
        self.assert_holds(leftover.read_bytes(), VALUES)


if __name__ == "__main__":
    unittest.main()
