#!/usr/bin/python3
"""Makes the manual's pictures and the README's animation from the real window.

    scripts/pictures.py target/release/clpad [NAME ...]

It needs Xvfb, xdotool and Pillow, and two OpenCL drivers for the comparison.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image, ImageDraw, ImageGrab

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
SIZE = (1280, 800)
MOST_ANIMATION_BYTES = 3_000_000
POINTER = [(0, 0), (0, 16), (4, 12), (7, 19), (10, 18), (7, 11), (12, 11)]


class Window:
    def __init__(self, display: str) -> None:
        self.display = display
        self.pointer: tuple[int, int] | None = None
        self.frames: list[Image.Image] = []
        self.durations_ms: list[int] = []

    def xdotool(self, *words: str | int) -> None:
        environment = {**os.environ, "DISPLAY": self.display}
        command = ["xdotool", *map(str, words)]
        subprocess.run(command, env=environment, check=True, capture_output=True)

    def press(self, keys: str, wait_s: float = 0.5) -> None:
        self.xdotool("key", keys)
        time.sleep(wait_s)

    def write(self, text: str, wait_s: float = 0.3) -> None:
        self.xdotool("type", "--", text)
        time.sleep(wait_s)

    def click(self, x: int, y: int, button: int = 1, wait_s: float = 0.6) -> None:
        self.pointer = (x, y)
        self.xdotool("mousemove", x, y, "sleep", "0.3", "click", button)
        time.sleep(wait_s)

    def command(self, name: str, wait_s: float) -> None:
        self.press("ctrl+shift+p")
        self.write(name)
        self.press("Return", wait_s)

    def grab(self) -> Image.Image:
        return ImageGrab.grab((0, 0, *SIZE), xdisplay=self.display)

    def hold(self, seconds: float) -> None:
        """Adds what is on the screen to the animation."""
        frame = self.grab()
        if self.pointer:
            x, y = self.pointer
            corners = [(x + dx, y + dy) for dx, dy in POINTER]
            ImageDraw.Draw(frame).polygon(corners, fill="white", outline="black")
        self.frames.append(frame)
        self.durations_ms.append(round(1000 * seconds))

    def save(self, name: str) -> None:
        self.grab().save(IMAGES / f"{name}.png", optimize=True)

    def save_animation(self, name: str) -> None:
        path = IMAGES / f"{name}.gif"
        first, *rest = self.frames
        first.save(path, save_all=True, append_images=rest, duration=self.durations_ms, loop=0)
        if path.stat().st_size > MOST_ANIMATION_BYTES:
            sys.exit(f"{path} has more than {MOST_ANIMATION_BYTES} bytes")


@contextmanager
def running(command: list[str], environment: dict[str, str]) -> Iterator[IO[bytes]]:
    """Gives its standard output."""
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield process.stdout
        finally:
            process.terminate()


@contextmanager
def open_window(binary: str, target: list[str]) -> Iterator[Window]:
    with tempfile.TemporaryDirectory() as home:
        folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"]
        environment = {**os.environ, **dict.fromkeys(folders, home)}
        server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1500x900x24"]
        with running(server, environment) as display:
            window = Window(f":{int(display.readline())}")
            environment |= {"DISPLAY": window.display, "WINIT_X11_SCALE_FACTOR": "1"}
            with running([binary, *target], environment):
                find = ["search", "--sync", "--onlyvisible", "--name", "clpad"]
                window.xdotool(*find, "windowsize", *SIZE, "windowfocus")
                window.xdotool("mousemove", 1490, 890)
                time.sleep(7)
                yield window


def demo(window: Window) -> None:
    window.hold(1.5)
    window.press("ctrl+f")
    window.write("gain * length")
    window.press("Escape")
    window.press("Left")
    window.hold(0.6)
    for key in "1 - ":
        window.write(key, 0.05)
        window.hold(0.2)
    time.sleep(5)
    window.hold(2.0)
    window.click(1040, 370, button=3)
    window.hold(1.2)
    window.click(1080, 386, wait_s=8)
    window.press("ctrl+2", 1.5)
    window.pointer = None
    window.hold(2.0)
    for _ in range(5):
        window.press("ctrl+F10")
        window.hold(0.8)
    window.hold(2.0)
    window.save_animation("demo")


def start(window: Window) -> None:
    window.save("start")


def overview(window: Window) -> None:
    window.save("window")


def compare(window: Window) -> None:
    window.press("ctrl+3")
    window.press("ctrl+shift+d", 25)
    window.save("compare")


def nan(window: Window) -> None:
    window.save("nan")


def debug(window: Window) -> None:
    window.press("ctrl+2")
    window.command("first NaN", 8)
    window.save("debug")


def profile(window: Window) -> None:
    window.press("ctrl+3")
    window.press("ctrl+shift+t", 10)
    window.save("profile")


SCENES: dict[str, tuple[list[str], Callable[[Window], None]]] = {
    "demo": (["sobel"], demo),
    "start": ([], start),
    "window": (["blur"], overview),
    "compare": (["blur"], compare),
    "nan": (["bug-nan"], nan),
    "debug": (["bug-nan"], debug),
    "profile": (["mandelbrot"], profile),
}


def main() -> None:
    binary, *names = sys.argv[1:]
    for name in names or SCENES:
        target, play = SCENES[name]
        with open_window(binary, target) as window:
            play(window)


if __name__ == "__main__":
    main()
