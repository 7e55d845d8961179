"""clpad's messages speak of flags and files. These say the same of Python's arguments and arrays."""

from __future__ import annotations

import re

_ARRAY_FILE = r"[^\n`=]*?clpad-\w+[/\\]\d+\.npy"
_NUMPY_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}

_REWORDINGS = [
    (
        rf"(?s)^expected a number or a name.*--arg (\w+)={_ARRAY_FILE}.*",
        r"`\1` takes a value, not an array\nhelp: give a number, a tuple for a vector, or a dictionary for a struct",
    ),
    (
        r"(?s)^--arg (\w+): `\[.*` names no data.*",
        r"`\1` takes an array, not a list\nhelp: make one with np.array(values, dtype)",
    ),
    (r"\n *--> command line:.*(\n[ \d]*\|.*)*", ""),
    (rf": {_ARRAY_FILE}: the file", ": the array"),
    (r"add --arg (\w+=)", r"add \1"),
    *(
        (rf"convert it with type = .* or FILE:{scalar}\d* after --arg", f"convert it with astype(np.{dtype})")
        for scalar, dtype in _NUMPY_TYPES.items()
    ),
]


def for_python(message: str) -> str:
    is_about_a_file = "the file" in message and not re.search(_ARRAY_FILE, message)
    if is_about_a_file:
        return message
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message
