"""Run, time, tune and debug OpenCL kernels on NumPy arrays.

>>> import clpad, numpy
>>> twice = clpad.source("kernel void k(global const float* a, global float* b) {"
...                      "    b[get_global_id(0)] = 2 * a[get_global_id(0)]; }")
>>> twice.run(a=numpy.arange(3, dtype="float32"))["b"]
array([0., 2., 4.], dtype=float32)
"""

from ._errors import BuildError, CheckError, DeviceError, Error, InputError
from ._process import close
from ._results import Comparison, Outputs, Profile, Record, Recording, Result, Sanitized, Sweep, Timing, Tuning
from ._target import Target, open, source

__all__ = [
    "BuildError",
    "CheckError",
    "Comparison",
    "DeviceError",
    "Error",
    "InputError",
    "Outputs",
    "Profile",
    "Record",
    "Recording",
    "Result",
    "Sanitized",
    "Sweep",
    "Target",
    "Timing",
    "Tuning",
    "close",
    "open",
    "source",
]
