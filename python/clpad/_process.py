"""The one clpad process that does all the work."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from importlib import metadata
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DeviceError

Answer = tuple[dict[str, Any], dict[str, NDArray[Any]]]

# Quick work shows no progress.
_QUIET_SECONDS = 1.0


def binary() -> str:
    """The one that was installed with this package, or else the one on the PATH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("clpad") or []:
            if file.name in ("clpad", "clpad.exe"):
                return str(Path(file.locate()).resolve())
    if on_path := shutil.which("clpad"):
        return on_path
    raise DeviceError("the clpad program is neither in this package nor on the PATH; install it with pip")


class _Progress:
    """One line on standard error, which is rewritten and at last wiped."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._width = 0

    def show(self, what: str, fraction: float | None) -> None:
        if time.monotonic() - self._began > _QUIET_SECONDS:
            self._write(f"{fraction or 0:4.0%} {what}")

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, text: str) -> None:
        print(f"\r{text:{self._width}}", end="" if text else "\r", file=sys.stderr, flush=True)
        self._width = len(text)


def _read_array(stream: IO[bytes]) -> NDArray[Any]:
    """NumPy's own reader would seek in the pipe, or copy each piece twice."""
    formats: Any = np.lib.format
    read_header = (
        formats.read_array_header_1_0 if formats.read_magic(stream) == (1, 0) else formats.read_array_header_2_0
    )
    shape, _, dtype = read_header(stream)
    array = np.empty(shape, dtype)
    if stream.readinto(array.reshape(-1).view(np.uint8)) != array.nbytes:  # type: ignore[attr-defined]
        raise EOFError
    return array


class _Server:
    def __init__(self) -> None:
        # In a session of its own, so that a Ctrl-C between calls does not end it.
        self.process = subprocess.Popen(
            [binary(), "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, pipesize=1 << 20
        )
        self.owner = os.getpid()

    def is_usable(self) -> bool:
        return self.owner == os.getpid() and self.process.poll() is None

    def ask(self, words: list[str], progress: _Progress) -> Answer:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests and answers
        requests.write(json.dumps({"words": words, "folder": os.getcwd()}).encode() + b"\n")
        requests.flush()
        arrays: dict[str, NDArray[Any]] = {}
        while line := answers.readline():
            message = json.loads(line)
            if "format" in message:
                return message, arrays
            if "output" in message:
                arrays[message["output"]] = _read_array(answers)
            else:
                progress.show(message["progress"], message["fraction"])
        raise EOFError

    def end(self) -> None:
        """Its workers end when it does."""
        if self.owner == os.getpid():
            self.process.kill()
            with contextlib.suppress(BrokenPipeError), self.process:
                pass


_lock = threading.RLock()
_server: _Server | None = None


def ask(words: list[str]) -> Answer:
    """Runs a command line. Gives its JSON, and the arrays that `run` sends."""
    global _server
    progress = _Progress()
    with _lock:
        if _server is None or not _server.is_usable():
            close()
            _server = _Server()
        try:
            return _server.ask(words, progress)
        except (EOFError, BrokenPipeError):
            close()
            raise DeviceError("clpad ended in the middle of the command; the next call starts it again") from None
        except BaseException:
            close()
            raise
        finally:
            progress.clear()


@atexit.register
def close() -> None:
    """Ends clpad's processes and frees the device. The next call starts them again."""
    global _server
    with _lock:
        if _server is not None:
            _server.end()
        _server = None
