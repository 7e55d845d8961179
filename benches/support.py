"""What the benchmark scripts share: their arguments, and running clpad."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent


@dataclass
class Clpad:
    binary: Path
    device: str

    @staticmethod
    def from_arguments() -> "Clpad":
        if len(sys.argv) != 3:
            sys.exit(f"usage: {sys.argv[0]} CLPAD DEVICE")
        return Clpad(Path(sys.argv[1]).resolve(), sys.argv[2])

    def run(self, *words: str, env: dict[str, str] | None = None) -> Any:
        """Gives the command's JSON, or ends the script with its error."""
        command = [str(self.binary), *words, "--device", self.device, "--json"]
        ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=False)
        if ended.returncode != 0:
            sys.exit(f"{' '.join(words)} failed: {ended.stdout}{ended.stderr}")
        return json.loads(ended.stdout)
