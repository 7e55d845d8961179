"""A frame of an exported PyOpenCL program, beside a script written by hand: exported_frame.py CLPAD PLATFORM

The project launches 20 small kernels for each frame, so that Python's own time shows.
"""

import importlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyopencl as cl
from support import Clpad

WIDTH, STEPS, ROUNDS, FRAMES = 120, 20, 30, 20
SOURCE = """kernel void decay(global const float* now, global float* next, float rate) {
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    next[i] = now[i] + rate * (1 - now[i]);
}"""
PROJECT = f"""program.sources = ["decay.cl"]
params.rate = 0.01
buffers = {{ now.shape = [{WIDTH}, {WIDTH}], next.shape = [{WIDTH}, {WIDTH}] }}
passes = [{{ kernel = "decay", global = ["now.width", "now.height"], repeat = {STEPS}, swap = [["now", "next"]] }}]"""


def by_hand(queue: cl.CommandQueue) -> Callable[[], None]:
    kernel = cl.Program(queue.context, SOURCE).build().decay
    zeros = np.zeros((WIDTH, WIDTH), np.float32)
    pair = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros) for _ in range(2)]

    def frame() -> None:
        for _ in range(STEPS):
            kernel(queue, (WIDTH, WIDTH), None, pair[0], pair[1], np.float32(0.01))
            pair.reverse()

    return frame


def main() -> None:
    clpad = Clpad.from_arguments()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("decay.cl").write_text(SOURCE)
        Path("clpad.toml").write_text(PROJECT)
        clpad.run("export", ".", "exported", "--to", "python")
        os.chdir("exported")
        sys.path.insert(0, os.getcwd())
        del sys.modules["support"]
        program, plumbing = importlib.import_module("main"), importlib.import_module("support")
        device = plumbing.Device(plumbing.choose_device(clpad.device, ""))
        scene = program.Scene(device)
    frames = {"exported": lambda: program.run_frame(device, scene, 0), "by hand": by_hand(device.queue)}
    times: dict[str, list[float]] = {name: [] for name in frames}
    for _ in range(ROUNDS):
        for name, frame in frames.items():
            began = time.perf_counter()
            for _ in range(FRAMES):
                frame()
            device.queue.finish()
            times[name].append((time.perf_counter() - began) / FRAMES * 1000)
    exported, written = map(statistics.median, times.values())
    print(f"exported {exported:.3f} ms, by hand {written:.3f} ms, ratio {exported / written:.2f}")


if __name__ == "__main__":
    main()
