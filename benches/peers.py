"""clpad beside its peers, each in the same run: peers.py CLPAD DEVICE CASE...

DEVICE is part of a platform's name. It needs NumPy and PyOpenCL; `peak` needs clpeak, `matmul` CLBlast, `photo` Pillow,
and `tuner` Kernel Tuner.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

CLPAD, DEVICE, *CASES = sys.argv[1:]
CLPAD, ROOT = os.path.abspath(CLPAD), Path(__file__).resolve().parent.parent
PLATFORM = next(at for at, platform in enumerate(cl.get_platforms()) if DEVICE.lower() in platform.name.lower())
CONTEXT = cl.Context(cl.get_platforms()[PLATFORM].get_devices()[:1])
IS_GPU = CONTEXT.devices[0].type == cl.device_type.GPU
SPIN = """kernel void k(global float* out, int n) {
    float x = get_global_id(0);
    for (int i = 0; i < n; i++) x = x * 0.999f + 1.0f;
    out[get_global_id(0)] = x;
}"""
ITEMS = 1 << 20 if IS_GPU else 1 << 10


def clpad(line):
    return json.loads(subprocess.run([CLPAD, *line.split(), "-d", DEVICE, "--json"], capture_output=True).stdout)


def seconds(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def spin_kernel(items, n):
    Path("k.cl").write_text(SPIN)
    kernel, out = cl.Kernel(cl.Program(CONTEXT, SPIN).build(), "k"), cl.Buffer(CONTEXT, cl.mem_flags.READ_WRITE, 4 * items)
    kernel.set_args(out, np.int32(n))
    return kernel, out


def median():
    queue = cl.CommandQueue(CONTEXT, properties=cl.command_queue_properties.PROFILING_ENABLE)
    for n in (3200, 32000):
        kernel, _out = spin_kernel(ITEMS, n)
        times, start = [], time.time()
        while time.time() - start < 1:
            event = cl.enqueue_nd_range_kernel(queue, kernel, (ITEMS,), None)
            event.wait()
            times.append(event.profile.end - event.profile.start)
        bare, ours = np.median(times), clpad(f"bench k.cl --global {ITEMS} --arg n={n}")["passes"][0]["median_ns"]
        print(f"median: {ours / 1e6:.4f} ms, {ours / bare:.3f} times a bare event loop's")


def launches():
    """The bare loop is C, since Python's own cost would flatter clpad."""
    Path("loop.c").write_text("""#include <stddef.h>
        void loop(int (*launch)(void*, void*, int, void*, size_t*, void*, int, void*, void*), void* queue, void* kernel) {
            size_t items = 64;
            for (int i = 0; i < 10000; i++) launch(queue, kernel, 1, 0, &items, 0, 0, 0, 0);
        }""")
    subprocess.run("cc -O2 -shared -fPIC loop.c -o loop.so".split(), check=True)
    (kernel, _out), queue = spin_kernel(64, 1), cl.CommandQueue(CONTEXT)
    loader = next(line.split()[-1] for line in open("/proc/self/maps") if "libOpenCL" in line)
    args = [ctypes.CDLL(loader).clEnqueueNDRangeKernel, *(ctypes.c_void_p(item.int_ptr) for item in (queue, kernel))]
    loop = ctypes.CDLL("./loop.so").loop
    bare = np.median([seconds(lambda: (loop(*args), queue.finish()))[0] for _ in range(15)])
    Path("clpad.toml").write_text("program.sources = 'k.cl'\nbuffers.out.shape = [64]\n"
                                  "passes = [{ kernel = 'k', global = [64], repeat = 10000, args.n = 1 }]")
    ours = clpad("bench .")["frame"]["median_ns"] / 1e9
    print(f"10,000 launches: {1e3 * ours:.1f} ms, {ours / bare:.2f} times a bare loop's")


def verdicts():
    Path("k.cl").write_text(SPIN)
    bench = f"bench k.cl --global {ITEMS} --budget {0.1 if IS_GPU else 0.5} --arg n="
    same, slower = [], []
    Path("base.json").write_text(json.dumps(clpad(bench + "10000")))
    for at in range(40):
        if IS_GPU and at < 20:
            slower.append(clpad(bench + "10500 --baseline base.json")["baseline"]["verdict"])
        result = clpad(bench + "10000 --baseline base.json")
        same.append(result["baseline"]["verdict"])
        Path("base.json").write_text(json.dumps(result))
    print("against itself:", {verdict: same.count(verdict) for verdict in set(same)})
    print(f"5% more work is called slower {slower.count('slower')} times in {len(slower)}")


def peak():
    flags = "-d 0 --global-bandwidth --compute-sp --compute-dp --compute-integer --transfer-bandwidth --kernel-latency"
    their_time, text = seconds(lambda: subprocess.check_output(["clpeak", "-p", str(PLATFORM), *flags.split()], text=True))
    best = lambda title: max(map(float, re.findall(r": ([\d.]+)", text.split(title)[1].split("\n\n")[0])))
    bandwidth, single, double = map(best, ["memory bandwidth", "Single-precision", "Double-precision"])
    our_time, ours = seconds(lambda: clpad("peak --fresh"))
    for field, theirs in [("bandwidth_gb_per_s", bandwidth), ("single_gflop_per_s", single), ("double_gflop_per_s", double)]:
        print(f"peak {field}: {ours[field]:.0f}, {ours[field] / theirs:.3f} times clpeak's {theirs:.0f}")
    print(f"peak took {our_time:.1f} s, {our_time / their_time:.3f} times clpeak's {their_time:.1f} s")


def matmul():
    n, queue, size = 4096, cl.CommandQueue(CONTEXT), ctypes.c_size_t
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(CONTEXT, flags, hostbuf=np.random.rand(n, n).astype("f4")) for _ in range(3)]
    a, b, c = [(ctypes.c_void_p(buffer.int_ptr), size(0), size(n)) for buffer in buffers]
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm
    args = (101, 111, 111, *[size(n)] * 3, ctypes.c_float(1), *a, *b, ctypes.c_float(0), *c, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
    assert sgemm(*args) == 0
    theirs = np.median([seconds(lambda: (sgemm(*args), queue.finish()))[0] for _ in range(20)])
    took, tuned = seconds(lambda: clpad("tune matmul --set n=4096 --set ladder=false --fresh --budget 45"))
    ours = tuned["best"]["median_ns"] / 1e9
    print(f"matmul: {2e-12 * n ** 3 / ours:.1f} TFLOP/s, {theirs / ours:.2f} times CLBlast's {2e-12 * n ** 3 / theirs:.1f},",
          f"with {tuned['best']['params']}, after {len(tuned['trials'])} of {tuned['candidates']} candidates in {took:.0f} s")


def photo():
    Path("k.cl").write_text("""kernel void k(global const uchar4* src, global uchar4* dst) {
        int i = get_global_id(0);
        dst[i] = (uchar4)((uchar3)(255) - src[i].xyz, 255);
    }""")
    script = f"""import numpy as np, pyopencl as cl; from PIL import Image
context = cl.Context(cl.get_platforms()[{PLATFORM}].get_devices()[:1]); queue = cl.CommandQueue(context)
photo = np.array(Image.open('{ROOT}/assets/coffee.jpg').convert('RGBA'))
src, dst = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=photo) for _ in range(2)]
cl.Program(context, open('k.cl').read()).build().k(queue, (photo.size // 4,), None, src, dst)
cl.enqueue_copy(queue, photo, dst); Image.fromarray(photo).save('theirs.png')"""
    ours, theirs = [np.median([seconds(work)[0] for _ in range(6)][1:]) for work in (
        lambda: clpad(f"run k.cl --arg src={ROOT}/assets/coffee.jpg --save dst=ours.png")["saved"],
        lambda: subprocess.run([sys.executable, "-c", script], check=True, capture_output=True))]
    print(f"a photo: {ours:.3f} s, {ours / theirs:.2f} times a PyOpenCL script's")


def tuner():
    """The same 100 candidates, each checked. A new constant in the source keeps every cache cold."""
    import kernel_tuner

    n, space = 1 << (23 if IS_GPU else 18), {"block_size_x": [16, 32, 64, 128, 256], "EACH": [1, 2, 4, 8, 16], "UNROLL": [1, 2, 4, 8]}
    source = lambda: f"""kernel void k(global float* out, global const float* a) {{
        size_t first = get_group_id(0) * block_size_x * EACH + get_local_id(0);
        for (int e = 0; e < EACH; e++) {{
            float x = a[first + e * block_size_x];
            __attribute__((opencl_unroll_hint(UNROLL)))
            for (int i = 0; i < 64; i++) x = x * 0.5f + 1.0f;
            out[first + e * block_size_x] = x == -{time.time_ns() % 10 ** 7}.0f ? 0 : x;
        }}
    }}"""
    data = np.random.rand(n).astype("f4")
    theirs, (results, _) = seconds(lambda: kernel_tuner.tune_kernel(
        "k", source(), n, [np.zeros_like(data), data], space, grid_div_x=["block_size_x", "EACH"], lang="OpenCL",
        platform=PLATFORM, answer=[np.full_like(data, 2), None], quiet=True))
    Path("k.cl").write_text(source())
    params = "".join(f"{name} = {{ choices = {values}, define = true }}\n" for name, values in space.items())
    Path("clpad.toml").write_text(f"""program.sources = 'k.cl'
        tune.params = {list(space)}
        buffers = {{ out.shape = [{n}], a = {{ shape = [{n}], init = 'random' }} }}
        passes = [{{ kernel = 'k', global = ['{n} // EACH'], local = ['block_size_x'] }}]
        [params]
        {params}""")
    ours, tuned = seconds(lambda: clpad("tune . --fresh"))
    winners = [tuned["best"]["params"], min(results, key=lambda result: result["time"])]
    times = [clpad("bench . " + " ".join(f"--set {name}={best[name]}" for name in space))["frame"]["median_ns"] for best in winners]
    print(f"tune: {ours:.1f} s, {ours / theirs:.2f} times Kernel Tuner's {theirs:.1f} s; its winner takes {times[0] / times[1]:.3f} times as long")


def large():
    """The sum of each process's own peak, which is no less than their peak together."""
    Path("k.cl").write_text("kernel void k(global const float* a, global float* out) { size_t i = get_global_id(0); out[i] = a[i] + 1; }")
    for mib in (100, 100, 1024):
        np.save("a.npy", np.arange(mib << 18, dtype="f4"))
        start, peaks = time.perf_counter(), {}
        run = subprocess.Popen([CLPAD, *"run k.cl --arg a=a.npy --save out=out.npy -d".split(), DEVICE], stdout=-3, stderr=-3)
        while run.poll() is None:
            try:
                for pid in [run.pid, *Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()]:
                    peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
            except (OSError, TypeError):
                pass
            time.sleep(0.005)
        took = time.perf_counter() - start
        assert run.returncode == 0 and np.load("out.npy", mmap_mode="r")[5] == 6
        print(f"{mib} MiB in and out: {took:.2f} s, {1e3 * took / mib:.1f} ms a MiB, peak {sum(peaks.values()) / 1024 / mib:.2f} times the file")


print(CONTEXT.devices[0].name)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for case in CASES:
        globals()[case]()
