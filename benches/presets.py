"""The tuned presets beside clpeak and cuBLAS, on an NVIDIA GPU: presets.py CLPAD DEVICE

It needs clpeak, and PyTorch for cuBLAS.
"""

import re
import statistics
import subprocess

import torch  # type: ignore[import-not-found]
from support import Clpad

ROUNDS = 3
MATMUL = "matmul --set n=4096 --set ladder=false --set BM=128 --set BN=128 --set BK=8 --set TM=8 --set TN=16"
TRANSPOSE = "transpose --set TILE=64 --set ROWS=16"
NBODY = "nbody --set n=270336 --set GROUP=256 --set EACH=4"


def clpeak(device: str, test: str) -> float:
    """The best figure of one of clpeak's tests, on the platform whose name has `device` in it."""
    for platform in range(8):
        text = subprocess.check_output(["clpeak", "-p", str(platform), "--kernel-latency"], text=True)
        if device.lower() in text.lower():
            text = subprocess.check_output(["clpeak", "-p", str(platform), "-d", "0", test], text=True)
            return max(float(figure) for figure in re.findall(r"float\d*\s*: ([\d.]+)", text))
    raise SystemExit(f"clpeak has no platform {device}")


def cublas_gflop_per_s(n: int) -> float:
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b = (torch.rand(n, n, device="cuda") for _ in range(2))
    times_ms = []
    for _ in range(200):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        torch.mm(a, b)
        end.record()
        end.synchronize()
        times_ms.append(start.elapsed_time(end))
    return 2e-6 * n**3 / float(statistics.median(times_ms))


def rate(clpad: Clpad, line: str, field: str) -> float:
    return float(clpad.run("bench", *line.split(), "--budget", "0.5", "--no-counts")["passes"][0][field])


def main() -> None:
    clpad = Clpad.from_arguments()
    print(clpad.run("inspect", "triad")["device"])
    bandwidth = clpeak(clpad.device, "--global-bandwidth")
    arithmetic = clpeak(clpad.device, "--compute-sp")
    for line, field, ceiling in [
        ("triad --set mib=1024", "gb_per_s", bandwidth),
        ("reduction --set mib=1024", "gb_per_s", bandwidth),
        (f"{TRANSPOSE} --set n=8192", "gb_per_s", bandwidth),
        (f"{TRANSPOSE} --set n=16384", "gb_per_s", bandwidth),
        (NBODY, "gflop_per_s", arithmetic),
    ]:
        ours = rate(clpad, line, field)
        print(f"{line}: {ours:.0f} {field}, {ours / ceiling:.3f} of clpeak's {ceiling:.0f}")
    for _ in range(ROUNDS):
        theirs = cublas_gflop_per_s(4096)
        ours = rate(clpad, MATMUL, "gflop_per_s")
        print(f"{MATMUL}: {ours:.0f} gflop_per_s, {ours / theirs:.3f} of cuBLAS's {theirs:.0f}")


if __name__ == "__main__":
    main()
