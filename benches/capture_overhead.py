"""How much the recorder slows launches that are not chosen: capture_overhead.py CLPAD

The application takes the first platform, so choose one with OCL_ICD_VENDORS. Only its last launch is captured, and so
the recorder must follow every argument until then.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from support import BENCHES

ROUNDS = 21


def seconds(command: list[str]) -> float:
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def main() -> None:
    (clpad,) = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        application, project = str(Path(folder, "launches")), str(Path(folder, "project"))
        subprocess.run(["cc", "-O2", str(BENCHES / "launches.c"), "-o", application, "-lOpenCL"], check=True)
        plain, captured = [], []
        for _ in range(ROUNDS):
            plain.append(seconds([application]))
            captured.append(seconds([clpad, "capture", "-o", project, "--launches", "20000", "--", application]))
            shutil.rmtree(project)
    alone, recorded = statistics.median(plain), statistics.median(captured)
    print(f"20,000 launches: alone {alone:.3f} s, under capture {recorded:.3f} s, ratio {recorded / alone:.2f}")


if __name__ == "__main__":
    main()
