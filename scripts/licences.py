"""Prints the licences of the crates that are built into clpad: licences.py TARGET."""

import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

NOTICE_NAMES = ("licen", "copying", "copyright", "notice", "unlicense")


@dataclass(frozen=True)
class Crate:
    name: str
    licence: str
    authors: list[str]
    folder: Path


def cargo(*words: str) -> str:
    return subprocess.run(["cargo", *words, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def built_in_crates(target: str) -> list[Crate]:
    tree = cargo("tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    used = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    crates = []
    for package in json.loads(cargo("metadata", "--format-version", "1"))["packages"]:
        name = f"{package['name']} v{package['version']}"
        if name in used and package["source"] is not None:
            licence = package["license"] or "see its text"
            crates.append(Crate(name, licence, package["authors"], Path(package["manifest_path"]).parent))
    return crates


def notices(crate: Crate) -> list[str]:
    """A crate's licence files, and those that lie beside its fonts."""
    named = [file for file in crate.folder.iterdir() if file.name.lower().startswith(NOTICE_NAMES)]
    in_folders = [file for folder in named for file in folder.glob("*")]
    files = [*named, *in_folders, *crate.folder.glob("fonts/*.txt")]
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in sorted(files) if file.is_file()]


def main(target: str) -> None:
    crates = built_in_crates(target)
    print("clpad holds Rust's standard library (MIT OR Apache-2.0), and these crates. Their licences follow.\n")
    users: dict[str, list[str]] = defaultdict(list)
    for crate in crates:
        credit = f", by {', '.join(crate.authors)}" if crate.authors else ""
        print(f"{crate.name}: {crate.licence}{credit}")
        for text in notices(crate):
            users[text].append(crate.name)
    for text, names in users.items():
        print(f"\n{'=' * 100}\n{', '.join(names)}\n\n{text}")


if __name__ == "__main__":
    main(sys.argv[1])
