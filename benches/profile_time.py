"""How long a profile takes, beside a build of the same project: profile_time.py CLPAD DEVICE

Every cache is cold for the kernel in question, and warm for clpad's own small kernels.
"""

import statistics
import tempfile
import time
from itertools import count

from support import Clpad

RUNS = 3
CASES = [
    "vector-add",
    "mandelbrot",
    "path-tracer",
    "triad --set mib=256",
    "nbody --set n=1048576",
]
NAIVE_MATMUL = """kernel void k(global const float* a, global const float* b, global float* c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum + SALT;
}"""
SALTS = count(time.time_ns() % 10**6)


def seconds(clpad: Clpad, command: str, case: list[str]) -> float:
    """A new option keeps the drivers from finding the build in their caches."""
    salt = next(SALTS)
    started = time.perf_counter()
    clpad.run(
        *command.split(),
        *case,
        "-D",
        f"SALT={salt}",
        "--options",
        f"-DOTHER_SALT={salt}",
        env={"CUDA_CACHE_DISABLE": "1"},
    )
    return time.perf_counter() - started


def measure(clpad: Clpad, name: str, case: list[str]) -> None:
    """A run of no frames builds the project and makes its inputs, which a profile needs too."""
    commands = ["inspect", "run --frames 0 --no-checks", "profile"]
    rounds = [[seconds(clpad, command, case) for command in commands] for _ in range(RUNS)]
    build, loaded, profile = (statistics.median(times) for times in zip(*rounds, strict=True))
    share = profile / (2 * build + 1)
    print(f"{name}: build {build:.2f} s, with inputs {loaded:.2f} s, profile {profile:.2f} s, {share:.2f} of the limit")


def main() -> None:
    clpad = Clpad.from_arguments()
    print(clpad.run("profile", "mandelbrot")["device"])
    clpad.run("profile", "vector-add")
    for case in CASES:
        measure(clpad, case, case.split())
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as source:
        source.write(NAIVE_MATMUL)
        source.flush()
        for n in (256, 8192):
            inputs = f"--arg a=zeros:{n * n} --arg b=zeros:{n * n} --arg n={n} --global {n},{n} --local 16,16"
            measure(clpad, f"naive matrix multiply at {n}", [source.name, *inputs.split()])


if __name__ == "__main__":
    main()
