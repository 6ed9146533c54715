"""Gives XNNPACK's delegates to Lutra's backend."""

import ctypes
import mmap
import os
import warnings
from pathlib import Path
from typing import NamedTuple

from lutra_executorch._library import library

LUTRA, XNNPACK = "LutraBackend", "XnnpackBackend"


class Delegate(NamedTuple):
    method: str
    number: int
    backend: str
    #: Why it is still XNNPACK's, if it is.
    reason: str

    def __str__(self) -> str:
        because = f": {self.reason}" if self.reason else ""
        return f"delegate {self.number} of {self.method} stays with {self.backend}{because}"


def retarget_in_place(program: bytearray | mmap.mmap) -> list[Delegate]:
    delegates = []

    def receive(method: bytes, number: int, backend: bytes, reason: bytes) -> None:
        name, *rest = (text.decode(errors="replace") for text in (method, backend, reason))
        delegates.append(Delegate(name, number, *rest))

    text, size = ctypes.c_char_p, ctypes.c_size_t
    receiver = ctypes.CFUNCTYPE(None, text, size, text, text)(receive)
    address = ctypes.addressof((ctypes.c_char * len(program)).from_buffer(program))
    if not library().lutra_executorch_retarget(
        ctypes.c_void_p(address), size(len(program)), receiver
    ):
        raise ValueError("this is not a .pte file, or it is damaged")
    return delegates


def why_not_runnable(payload: bytes) -> str:
    """Why Lutra's backend cannot run one of XNNPACK's payloads, or "" if it can."""
    reasons: list[bytes] = []
    receiver = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(reasons.append)
    library().lutra_executorch_why_not_runnable(payload, ctypes.c_size_t(len(payload)), receiver)
    return reasons[0].decode(errors="replace")


def retarget(program: bytes | bytearray | str | os.PathLike[str]) -> bytes:
    """Returns a copy of a .pte file, given by its bytes or its path, whose delegates run on Lutra.

    A delegate that Lutra cannot run stays XNNPACK's, with a warning that says why. Any weight file
    stays as it is. The copy loads only after register().

    Raises:
        ValueError: It is not a .pte file.
    """
    is_path = isinstance(program, str | os.PathLike)
    copy = bytearray(Path(program).read_bytes() if is_path else program)  # type: ignore[arg-type]
    for delegate in retarget_in_place(copy):
        if delegate.reason:
            warnings.warn(str(delegate), RuntimeWarning, stacklevel=2)
    return bytes(copy)
