"""The profile's model beside Nsight Compute's counters, for the kernels in counters/: counters.py CLPAD DEVICE

It needs an NVIDIA GPU, nvcc and ncu.
"""

import csv
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from support import BENCHES, Clpad

FOLDER = BENCHES / "counters"
# What is compared, and Nsight Compute's name for it.
METRICS = {
    "load sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "load conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
    "store conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
    # As its source page counts them: without the turns that are lost to other traffic in the cache.
    "turns": "memory_l1_wavefronts_shared",
    "least turns": "memory_l1_wavefronts_shared_ideal",
}


def measured() -> dict[str, dict[str, float]]:
    """By kernel, and then by the name of the figure."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "kernels"
        subprocess.run(["nvcc", "-O3", "-arch=native", "-o", program, FOLDER / "kernels.cu"], check=True)
        flags = ["--clock-control", "none", "--csv", "--print-units", "base", "--metrics", ",".join(METRICS.values())]
        text = subprocess.check_output(["ncu", *flags, program], text=True)
    names = {metric: name for name, metric in METRICS.items()}
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for row in csv.DictReader(line for line in text.splitlines() if line.startswith('"')):
        value = row["Metric Value"].split()[0].replace(",", "")
        figures[row["Kernel Name"].split("(")[0]][names[row["Metric Name"]]] = float(value)
    return figures


def modelled(profile: Any) -> dict[str, float]:
    figures = dict.fromkeys(METRICS, 0.0)
    for access in profile["accesses"]:
        for direction in ("load", "store"):
            if not access[f"{direction}s"]:
                continue
            if access["space"] == "global":
                figures[f"{direction} sectors"] += access["cost"]
            else:
                figures[f"{direction} conflicts"] += access["cost"] - access["least_cost"]
                figures["turns"] += access["cost"]
                figures["least turns"] += access["least_cost"]
    return figures


def main() -> None:
    clpad = Clpad.from_arguments()
    print(clpad.run("inspect", str(FOLDER))["device"])
    for kernel, theirs in measured().items():
        ours = modelled(clpad.run("profile", str(FOLDER), "--pass", kernel))
        compared = [f"{name} {ours[name]:.0f} / {theirs[name]:.0f}" for name in METRICS if ours[name] or theirs[name]]
        print(f"{kernel}: {', '.join(compared)}")


if __name__ == "__main__":
    main()
