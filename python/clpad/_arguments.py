"""Python's values, as clpad's flags."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import InputError


def value_text(value: Any) -> str:
    """A number, a vector or a struct, as a project writes it."""
    if isinstance(value, np.void) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name} = {value_text(field)}" for name, field in value.items()) + "}"
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(value_text, value)) + "]"
    if isinstance(value, bool | int):
        return str(int(value))
    if isinstance(value, float):
        return repr(value)
    raise InputError(f"clpad cannot take a {type(value).__name__}; give an array, a number, a tuple or a dictionary")


def list_text(values: Any) -> str:
    """One value or several, with commas between them."""
    if isinstance(values, str):
        return values
    return ",".join(map(value_text, values if np.ndim(values) else [values]))


def flags(**options: Any) -> list[str]:
    """None and False give no flag. Each value is joined to its flag, so that it cannot be taken for another."""
    words = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words.append(f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else list_text(value)}")
    return words


class ArrayFiles:
    """Copies of arrays for clpad to read, which last for a `with` block."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._count = 0

    def __enter__(self) -> ArrayFiles:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder is not None:
            self._folder.cleanup()

    def path_of(self, array: Any) -> str:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="clpad-")
        self._count += 1
        path = Path(self._folder.name, f"{self._count}.npy")
        try:
            np.save(path, np.ascontiguousarray(array), allow_pickle=False)
        except ValueError as why:
            raise InputError(f"clpad cannot take this array: {why}") from None
        return str(path)

    def argument_text(self, value: Any) -> str:
        """Text is passed on as it is, so it may name a file, or be an expression or `zeros:SHAPE`."""
        if isinstance(value, str | os.PathLike):
            return str(os.fspath(value))
        if hasattr(value, "__array__") and np.ndim(value) > 0:
            return self.path_of(value)
        return value_text(value[()] if isinstance(value, np.ndarray) else value)
