"""The plumbing of main.py: a device, programs, memory and checks. Nothing here is particular to its kernels."""

from __future__ import annotations

import argparse
import math
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

Sizes = tuple[int, ...]
Bytes = NDArray[np.uint8]
SceneT = TypeVar("SceneT")


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, b: int) -> int:
    return ceil_div(a, b) * b


def remainder(a: int, b: int) -> int:
    """With the sign of `a`, as in C."""
    return abs(a) % abs(b) * (-1 if a < 0 else 1)


def nearest(value: float) -> int:
    return int(value + math.copysign(0.5, value))


def struct_type(size: int, *fields: tuple[str, Any, int]) -> np.dtype[Any]:
    """Each field is a name, a type and an offset."""
    names, formats, offsets = zip(*fields)
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def pack(size: int, *fields: tuple[int, np.generic]) -> Bytes:
    """A struct, from the offset and the value of each number in it."""
    packed = np.zeros(size, np.uint8)
    for offset, value in fields:
        packed[offset : offset + value.nbytes] = np.frombuffer(value.tobytes(), np.uint8)
    return packed


@dataclass
class Memory:
    """A buffer or an image. Its shape has the slowest axis first."""

    handle: Any
    element_size: int
    shape: Sizes
    is_image: bool = False

    def __post_init__(self) -> None:
        *rest, self.height, self.width = (1, *self.shape)
        self.depth = math.prod(rest)
        self.len = math.prod(self.shape)
        self.bytes = self.len * self.element_size

    @property
    def whole_image(self) -> dict[str, Any]:
        return {"origin": (0, 0, 0), "region": (self.width, self.height, self.depth)}


def choose_device(wanted: str | None, usual: str) -> Any:
    """Takes the device that is `wanted`. If none is, it takes the `usual` one, or else a GPU, or else any."""
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    matching = [device for device in devices if (wanted or "").lower() in describe(device).lower()]
    if not matching:
        raise LookupError("no such device; there are: " + "; ".join(map(describe, devices)))
    return min(matching, key=lambda device: (device.name.strip() != usual, not device.type & cl.device_type.GPU))


def describe(device: Any) -> str:
    return f"{device.name} ({device.platform.name})"


class Device:
    def __init__(self, device: Any) -> None:
        self.id = device
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)
        self.failed_checks = 0

    def build(self, paths: Sequence[str], options: str, defines: str, *values: float) -> Any:
        """Builds the files, joined in order after the defines, which are a format for `%`."""
        files = [f'\n#line 1 "{path}"\n{Path(path).read_text("utf-8")}' for path in paths]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = cl.Program(self.context, defines % values + "".join(files)).build(options)
        if log := program.get_build_info(self.id, cl.program_build_info.LOG).strip():
            print(log, file=sys.stderr)
        return program

    def kernel(self, program: Any, name: str) -> Any:
        """PoCL renames a kernel that is called like a built-in function."""
        renamed = f"_cl_{name}"
        return cl.Kernel(program, renamed if renamed in program.kernel_names.split(";") else name)

    def launch(self, kernel: Any, size: Sizes, local: Sizes | None, offset: Sizes | None, *arguments: Any) -> None:
        """A launch of no work-items is left out."""
        if 0 not in size:
            kernel.set_args(*arguments)
            cl.enqueue_nd_range_kernel(self.queue, kernel, size, local, offset)

    def buffer(self, element_size: int, shape: Sizes, view_of: Memory | None = None, offset: int = 0) -> Memory:
        size = element_size * math.prod(shape)
        if view_of is not None:
            part = view_of.handle if size == view_of.bytes else view_of.handle.get_sub_region(offset, size)
            return Memory(part, element_size, shape)
        return Memory(cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size), element_size, shape)

    def image(
        self,
        element_size: int,
        shape: Sizes,
        kind: str,
        order: str,
        channel: str,
        view_of: Memory | None = None,
        offset: int = 0,
    ) -> Memory:
        pixel = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel))
        under = view_of and (self.buffer(element_size, shape, view_of, offset) if offset else view_of).handle
        # PyOpenCL 2024.2 gave the constructor a new name.
        create = getattr(cl, "create_image", cl.Image)
        flags = cl.mem_flags.READ_WRITE
        # Drivers have some formats only for images that kernels do not write.
        if pixel not in cl.get_supported_image_formats(self.context, flags, getattr(cl.mem_object_type, kind)):
            flags = cl.mem_flags.READ_ONLY
        handle = create(self.context, flags, pixel, shape[::-1], is_array=kind.endswith("ARRAY"), buffer=under)
        return Memory(handle, element_size, shape, is_image=True)

    def upload(self, memory: Memory, values: NDArray[Any]) -> None:
        cl.enqueue_copy(self.queue, memory.handle, values, **(memory.whole_image if memory.is_image else {}))

    def download(self, memory: Memory) -> Bytes:
        values = np.empty(memory.bytes, np.uint8)
        cl.enqueue_copy(self.queue, values, memory.handle, **(memory.whole_image if memory.is_image else {}))
        return values

    def copy(self, source: Memory, target: Memory) -> None:
        if source.is_image and target.is_image:
            # They may differ in shape and in format, which OpenCL's own copy does not allow.
            between = self.buffer(1, (target.bytes,))
            self.copy(source, between)
            self.copy(between, target)
        elif source.is_image or target.is_image:
            image = source if source.is_image else target
            cl.enqueue_copy(self.queue, target.handle, source.handle, offset=0, **image.whole_image)
        else:
            cl.enqueue_copy(self.queue, target.handle, source.handle, byte_count=target.bytes)

    def fill(self, memory: Memory, element: NDArray[Any] | np.generic) -> None:
        if memory.is_image or element.nbytes not in (1, 2, 4, 8, 16, 32, 64, 128):
            self.upload(memory, np.tile(element, memory.len))
        else:
            cl.enqueue_fill_buffer(self.queue, memory.handle, np.asarray(element), 0, memory.bytes)

    def fill_with_zeros(self, memory: Memory) -> None:
        self.upload(memory, np.zeros(memory.bytes, np.uint8))

    def fill_from_file(self, memory: Memory, path: str) -> None:
        values = np.fromfile(path, np.uint8)
        if values.size != memory.bytes:
            raise ValueError(f"{path} has {values.size} bytes, and {memory.bytes} are needed")
        self.upload(memory, values)

    def fill_with_range(self, memory: Memory, number: DTypeLike) -> None:
        self.upload(memory, np.arange(memory.bytes // np.dtype(number).itemsize).astype(number))

    def fill_with_random(self, memory: Memory, number: DTypeLike, seed: int, low: float, high: float) -> None:
        """From `low` up to, but not including, `high`. The generator is SplitMix64."""
        kind = np.dtype(number)
        steps = np.arange(1, memory.bytes // kind.itemsize + 1, dtype=np.uint64)
        bits = np.uint64(seed) + steps * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        if kind.kind == "f":
            precision = 24 if kind.itemsize == 4 else 53
            values = (low + (bits >> np.uint64(64 - precision)) / 2.0**precision * (high - low)).astype(kind)
            values[values.astype(float) >= high] = low
        else:
            values = (low + bits % np.uint64(max(high - low, 1))).astype(kind)
        self.upload(memory, values)

    def read_number(self, memory: Memory, index: int, offset: int, number: DTypeLike) -> Any:
        """Waits for the device."""
        start = index * memory.element_size + offset
        if memory.is_image:
            return np.frombuffer(self.download(memory), number, 1, start).item()
        value, _ = cl.enqueue_map_buffer(self.queue, memory.handle, cl.map_flags.READ, start, 1, number)
        with value.base:
            return value.item()

    def save(self, memory: Memory, element: DTypeLike, path: str, lanes: list[int] | None = None) -> None:
        """`lanes` are for an RGBA image that stands in for a format which the device lacks."""
        flat: NDArray[Any] = np.ndarray(memory.len, element, self.download(memory), strides=(memory.element_size,))
        values = flat.reshape(memory.shape + flat.shape[1:])
        if lanes is not None:
            values = values[..., lanes[0]] if len(lanes) == 1 else values[..., lanes]
        np.save(path, np.ascontiguousarray(values))
        print(f"Saved {path}")

    def check(
        self,
        name: str,
        output: Memory,
        *,
        expected: str | Memory,
        stride: int,
        columns: Sequence[tuple[int, DTypeLike]],
        rtol: float,
        atol: float,
        equal_nan: bool,
        numbers: int | None = None,
    ) -> None:
        """`expected` is a file with the first `numbers` values, or other memory with all of them."""
        got = self.download(output)
        wanted = np.fromfile(expected, np.uint8) if isinstance(expected, str) else self.download(expected)
        count = min(got.size, wanted.size) // stride
        agrees = np.empty((count, len(columns)), bool)
        for column, (offset, number) in enumerate(columns):
            a: NDArray[Any] = np.ndarray(count, number, got, offset, (stride,))
            b: NDArray[Any] = np.ndarray(count, number, wanted, offset, (stride,))
            is_float = np.dtype(number).kind == "f"
            agrees[:, column] = (
                np.isclose(a.astype(float), b.astype(float), rtol, atol, equal_nan) if is_float else a == b
            )
        numbers = numbers or agrees.size
        wrong = numbers - int(agrees.ravel()[:numbers].sum())
        self.failed_checks += wrong > 0
        print(f"The check of {name} {'FAILS' if wrong else 'passes'}: {wrong} of {numbers} numbers differ")


def main(
    usual_device: str,
    create_scene: Callable[[Device], SceneT],
    run_once: Callable[[Device, SceneT], None],
    run_frame: Callable[[Device, SceneT, int], None],
    save_outputs: Callable[[Device, SceneT], None],
    check_outputs: Callable[[Device, SceneT], None],
) -> None:
    parser = argparse.ArgumentParser(epilog="Exit codes: 0 fine, 1 a check failed, 2 bad options, 4 an error.")
    parser.add_argument("--device", help="part of a device's name, or of its platform's")
    parser.add_argument("--frames", type=int, default=1, help="how many to run; the checks are for one")
    options = parser.parse_args()
    try:
        device = Device(choose_device(options.device, usual_device))
        print(f"Running on {describe(device.id)}", flush=True)
        scene = create_scene(device)
        run_once(device, scene)
        for frame in range(options.frames):
            run_frame(device, scene, frame)
        device.queue.finish()
        save_outputs(device, scene)
        if options.frames == 1:
            check_outputs(device, scene)
    except (cl.Error, LookupError, OSError, TypeError, ValueError) as error:
        parser.exit(4, f"error: {error}\n")
    sys.exit(device.failed_checks > 0)
