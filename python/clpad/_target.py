"""Kernels to run, and the commands on them."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from . import _process
from ._arguments import ArrayFiles, flags, list_text, value_text
from ._errors import Error, exception_for
from ._results import Comparison, Outputs, Profile, Recording, Result, Sanitized, Sweep, Timing, Tuning

Sizes = int | Sequence[int]
Arguments = Mapping[str, Any]
Expected = Mapping[str, ArrayLike]
ResultT = TypeVar("ResultT", bound=Result)

_NONE: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Target:
    """A project, a source file or a preset, with the settings that every command on it shares.

    Each command takes the kernel's arguments and the project's parameters by name: arrays, numbers, tuples for
    vectors and dictionaries for structs. A name that the command itself uses goes in a dictionary, as its first
    argument. A writable argument that is left out is zeros of the global size. No array is ever changed.

    `expect` maps outputs to their right values. A wrong output raises `CheckError`, and fails a candidate in `tune`.
    """

    path: str
    #: As `--device` takes it. The default is the first GPU, or else the first CPU.
    device: str | None = None
    #: The kernel to run, of a source with several.
    kernel: str | None = None
    #: The default is the shape of the first array, with x first.
    global_size: Sizes | None = None
    local_size: Sizes | None = None
    defines: Mapping[str, object] = field(default_factory=dict)
    #: For the compiler.
    options: str | None = None
    #: The tolerances for `expect`.
    rtol: float | None = None
    atol: float | None = None
    #: In seconds, for each build and each frame.
    timeout: float | None = None
    #: A machine that ssh can reach, or options for Slurm's srun.
    host: str | None = None
    slurm: str | None = None
    #: Holds the text of `source` for as long as any target uses it.
    _folder: object = field(default=None, repr=False, compare=False)

    def using(self, **settings: Any) -> Target:
        """The same with other settings, as in `blur.using(local_size=(16, 8))`."""
        return replace(self, **settings)

    def run(
        self, arguments: Arguments = _NONE, /, *, expect: Expected = _NONE, frames: int = 1, **named: Any
    ) -> Outputs:
        """Runs, and gives every output as an array."""
        fields, arrays = self._ask(["run", *flags(frames=frames)], {**arguments, **named}, expect)
        return _checked(Outputs(fields, arrays), fields)

    def bench(
        self,
        arguments: Arguments = _NONE,
        /,
        *,
        expect: Expected = _NONE,
        budget: float = 2,
        cold: bool = False,
        **named: Any,
    ) -> Timing:
        """Times each pass, for up to `budget` seconds. `cold` evicts the cache between samples."""
        return self._command(Timing, ["bench", *flags(budget=budget, cold=cold)], {**arguments, **named}, expect)

    def sweep(
        self, values: Mapping[str, Iterable[Any]], /, *, budget: float = 2, plot: str | Path | None = None, **named: Any
    ) -> Sweep:
        """Times every combination of the parameters' values. `plot` names an SVG file."""
        sweeps = [f"--sweep={name}={list_text(list(each))}" for name, each in values.items()]
        fields, _ = self._ask(["bench", *sweeps, *flags(budget=budget, plot=plot)], named, _NONE)
        return Sweep(fields) if "sweep" in fields else _checked(Sweep(fields), fields)

    def compare(
        self,
        arguments: Arguments = _NONE,
        /,
        *,
        devices: Sequence[str] = (),
        expect: Expected = _NONE,
        budget: float = 2,
        **named: Any,
    ) -> Comparison:
        """Runs on each device, or on all. Outputs that differ are a result, and raise nothing."""
        words = ["compare", *(f"--device={device}" for device in devices), *flags(budget=budget)]
        fields, _ = self.using(device=None)._ask(words, {**arguments, **named}, expect)
        return _checked(Comparison(fields), fields, findings_in="devices")

    def tune(
        self,
        arguments: Arguments = _NONE,
        /,
        *,
        expect: Expected = _NONE,
        budget: float | None = None,
        max_trials: int | None = None,
        **named: Any,
    ) -> Tuning:
        """Finds the fastest correct values of a project's `[tune]` parameters, or else the best local size."""
        words = ["tune", *flags(budget=budget, max_trials=max_trials)]
        return self._command(Tuning, words, {**arguments, **named}, expect)

    def sanitize(self, arguments: Arguments = _NONE, /, **named: Any) -> Sanitized:
        """Looks for memory errors and races. What it finds is a result, and raises nothing."""
        fields, _ = self._ask(["sanitize"], {**arguments, **named}, _NONE)
        return _checked(Sanitized(fields), fields, findings_in="findings")

    def profile(self, arguments: Arguments = _NONE, /, *, pass_name: str | None = None, **named: Any) -> Profile:
        """Counts what each line of one launch does, and says what may make it slow."""
        return self._command(Profile, ["profile", *flags(pass_=pass_name)], {**arguments, **named}, _NONE)

    def debug(
        self,
        arguments: Arguments = _NONE,
        /,
        *,
        item: Sizes | None = None,
        writer: str | None = None,
        first_nan: bool = False,
        pass_name: str | None = None,
        **named: Any,
    ) -> Recording:
        """Records a work-item: this one, the writer of an element such as "out[17]", or the first to make a NaN.

        With none of these, it is the first that goes out of bounds or never ends.
        """
        words = ["debug", *flags(item=item, writer=writer, first_nan=first_nan, pass_=pass_name)]
        fields, _ = self._ask(words, {**arguments, **named}, _NONE)
        return _checked(Recording(fields), fields, findings_in="steps")

    def show(self, arguments: Arguments = _NONE, /, **named: Any) -> None:
        """Opens the window on these arrays, and waits until it is closed.

        Edits to a `source` last only as long as this object does, so they are printed.
        """
        source_before = self._own_source()
        with ArrayFiles() as files:
            command = [_process.binary(), *self._words(files, {**arguments, **named}, _NONE)]
            ended = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        if (source_now := self._own_source()) != source_before:
            print(source_now)
        if ended.returncode != 0:
            raise Error(ended.stderr.strip().removeprefix("error: "))

    def _own_source(self) -> str | None:
        return Path(self.path).read_text("utf-8") if self._folder else None

    def _command(self, kind: type[ResultT], words: list[str], arguments: Arguments, expect: Expected) -> ResultT:
        fields, _ = self._ask(words, arguments, expect)
        return _checked(kind(fields), fields)

    def _ask(self, words: list[str], arguments: Arguments, expect: Expected) -> _process.Answer:
        with ArrayFiles() as files:
            return _process.ask([*words, *self._words(files, arguments, expect)])

    def _words(self, files: ArrayFiles, arguments: Arguments, expect: Expected) -> list[str]:
        words = flags(device=self.device, host=self.host, slurm=self.slurm, timeout=self.timeout)
        words += flags(kernel=self.kernel, global_=self.global_size, local=self.local_size, options=self.options)
        for name, value in self.defines.items():
            words.append(f"-D{name}={value if isinstance(value, str) else value_text(value)}")
        words += [f"--arg={name}={files.argument_text(value)}" for name, value in arguments.items()]
        tolerances = "".join(
            f":{key}={size}" for key, size in (("rtol", self.rtol), ("atol", self.atol)) if size is not None
        )
        words += [f"--expect={name}={files.path_of(values)}{tolerances}" for name, values in expect.items()]
        return [*words, "--", self.path]


class _SourceFolder:
    """It is removed when nothing refers to it any more, or at the latest when Python ends."""

    def __init__(self, text: str) -> None:
        folder = tempfile.mkdtemp(prefix="clpad-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.file = Path(folder, "source.cl")
        self.file.write_text(text, "utf-8")


def _checked(result: ResultT, fields: dict[str, Any], findings_in: str | None = None) -> ResultT:
    """A command whose job is to find faults has not failed by finding some."""
    error = fields.get("error")
    if error is None or (error["kind"] == "check" and findings_in in fields):
        return result
    raise exception_for(error, result if "text" in fields else None)


def open(target: str | os.PathLike[str], device: str | None = None, **settings: Any) -> Target:
    """A project, a folder, a .cl file or a preset's name. The settings are those of `Target`.

    Files are read at each command, so edits to them take effect.
    """
    path = os.fspath(target)
    return Target(os.path.abspath(path) if os.path.exists(path) else path, device, **settings)


def source(text: str, device: str | None = None, **settings: Any) -> Target:
    """Kernels from a string."""
    folder = _SourceFolder(text)
    return Target(str(folder.file), device, _folder=folder, **settings)
