"""clpad's errors, as exceptions."""

from __future__ import annotations

from typing import Any

from ._wording import for_python


class Error(Exception):
    """Its text is clpad's own message. `result` is what the command found before it failed, or None."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class InputError(Error):
    """An argument, a file or a size is wrong, or is past the device's limits."""


class BuildError(Error):
    """The kernel does not build."""


class CheckError(Error):
    """An output is not as expected, or a kernel wrote outside a buffer."""


class DeviceError(Error):
    """There is no device, or a kernel crashed or hung. The next call starts afresh."""


_BY_KIND = {"input": InputError, "limit": InputError, "build": BuildError, "check": CheckError}


def exception_for(error: dict[str, Any], result: Any) -> Error:
    message = for_python(error["text"].removeprefix("error: "))
    return _BY_KIND.get(error["kind"], DeviceError)(message, result)
