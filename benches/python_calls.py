"""What a call from Python costs, beside PyOpenCL: python_calls.py PLATFORM

It needs the clpad package and PyOpenCL. PLATFORM is part of a platform's name.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import clpad
import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

SOURCE = (
    "kernel void twice(global const float* a, global float* out) { out[get_global_id(0)] = 2 * a[get_global_id(0)]; }"
)
CASES = [("1,024 floats", 1024, 500), ("100 MiB in and out", 25 << 20, 7)]


def median_ms(call: Callable[[], object], runs: int) -> float:
    call()
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def with_pyopencl(wanted: str) -> Callable[[NDArray[Any]], NDArray[Any]]:
    platform = next(platform for platform in cl.get_platforms() if wanted.lower() in platform.name.lower())
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, SOURCE).build().twice

    def run(a: NDArray[Any]) -> NDArray[Any]:
        source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a)
        target = cl.Buffer(context, cl.mem_flags.READ_WRITE, a.nbytes)
        kernel(queue, a.shape, None, source, target)
        out = np.empty_like(a)
        cl.enqueue_copy(queue, out, target)
        return out

    return run


def main() -> None:
    (platform,) = sys.argv[1:]
    baseline, twice = with_pyopencl(platform), clpad.source(SOURCE, platform)
    for title, count, runs in CASES:
        a = np.arange(count, dtype="float32")
        assert np.array_equal(twice.run(a=a)["out"], baseline(a))
        own, theirs = median_ms(lambda: twice.run(a=a), runs), median_ms(lambda: baseline(a), runs)
        print(f"{title}: clpad {own:.2f} ms, PyOpenCL {theirs:.2f} ms, ratio {own / theirs:.1f}")


if __name__ == "__main__":
    main()
