"""The package as it is installed from its wheel, on PoCL."""

import doctest
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import clpad
import numpy as np
import pytest
from PIL import Image

REPOSITORY = Path(__file__).parents[2]
SCALE = """kernel void scale(global const float* a, global float* out, float gain) {
    int i = get_global_id(0);
    out[i] = gain * a[i];
}"""
A = np.arange(64, dtype="float32")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scale():
    return clpad.source(SCALE, "pocl")


def test_it_is_the_installed_package_with_its_own_binary():
    assert Path(clpad.__file__).is_relative_to(sys.prefix)
    assert Path(clpad._process.binary()).is_relative_to(Path(sys.prefix).resolve())
    assert doctest.testmod(clpad) == (0, 3)


@pytest.mark.parametrize("view", [A, A[::-2], A.reshape(8, 8).T, A.astype(">f4"), np.broadcast_to(A[:8], (8, 8))])
def test_any_layout_gives_numpys_answer_and_is_left_alone(scale, view):
    before = view.copy()
    np.testing.assert_array_equal(scale.run(a=view, out=view, gain=np.float32(0.1))["out"], np.float32(0.1) * view)
    np.testing.assert_array_equal(view, before)


def test_new_values_of_the_same_shape_are_never_stale(scale):
    for gain in range(20):
        assert scale.run(a=A + gain, gain=1)["out"][0] == gain


def test_structs_go_in_as_values_and_as_arrays():
    move = clpad.source(
        """typedef struct { char id; float2 at; } Body;
        kernel void move(global Body* bodies, Body by, int frames) { bodies[get_global_id(0)].at += frames * by.at; }""",
        "pocl",
    )
    bodies = np.array([(1, (0, 1)), (2, (2, 3)), (3, (4, 5))], [("id", "i1"), ("at", "f4", 2)])
    for by in bodies[1], {"at": (2, 3)}:
        moved = move.run({"frames": 2}, bodies=bodies[::2], by=by)["bodies"]
        assert moved["at"].tolist() == [[4, 7], [8, 11]]
        assert moved["id"].tolist() == [1, 3]


def test_a_presets_image_is_replaced_and_shows_as_a_picture():
    photo = np.full((24, 32, 4), 51, "uint8")
    blurred = clpad.open("blur", "pocl").run(photo=photo, sigma=2)
    np.testing.assert_allclose(blurred["dst"], 0.2, rtol=1e-5)
    picture = Image.open(io.BytesIO(blurred._repr_png_()))
    assert (picture.size, picture.getpixel((3, 3))) == ((32, 24), (51, 51, 51))


def test_expectations_are_checked(scale):
    assert scale.run(a=A, gain=2, expect={"out": 2.0 * A.astype(float)}).checks[0].passed
    with pytest.raises(clpad.CheckError, match="63 of 64 elements differ") as wrong:
        scale.run(a=A, gain=2.01, expect={"out": 2 * A})
    assert wrong.value.result["out"][1] == np.float32(2.01)
    assert scale.using(rtol=0.01).run(a=A, gain=2.01, expect={"out": 2 * A}).checks[0].passed


def test_tuning_rejects_what_differs_from_the_reference():
    sizes = clpad.source("kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }", "pocl")
    tuned = sizes.using(global_size=8).tune(expect={"out": np.full(8, 2, "int32")})
    assert tuned.best.params == {"local_x": 2}
    assert sorted(tuned.to_pandas().query("status == 'wrong'").local_x) == [1, 4, 8]


def test_the_other_commands_give_tables(scale):
    timing = scale.bench(a=A, gain=2, budget=0.1)
    assert timing.median_ns > 0
    assert list(timing.to_pandas().kernel) == ["scale"]
    assert "<td>scale</td>" in timing._repr_html_()
    assert "Median" in repr(timing)
    assert list(scale.sweep({"gain": [1, 2]}, a=A, gain=1, budget=0.05).to_pandas().gain) == [1, 2]
    assert [
        device.matches for device in scale.compare(a=A, gain=2, devices=["pocl", "oclgrind"], budget=0.1).devices
    ] == [True, True]
    assert scale.profile(a=A, gain=2).to_pandas().store_bytes.sum() == A.nbytes
    assert scale.debug(a=A, gain=2, writer="out[5]").steps[-1].set == {"out[5]": 10}
    assert scale.using(global_size=65).sanitize(a=A, gain=2).findings[0].line == 3


def test_errors_have_clpads_own_words(scale):
    with pytest.raises(clpad.InputError, match="`gain` .* has no value"):
        scale.run(a=A)
    with pytest.raises(clpad.InputError, match="cannot take"):
        scale.run(a=np.array([{}]), gain=1)
    with pytest.raises(clpad.BuildError, match="source.cl:3"):
        clpad.source(SCALE.replace("gain *", "oops *"), "pocl").run(a=A, gain=1)
    with pytest.raises(clpad.DeviceError, match="abacus"):
        scale.using(device="abacus").run(a=A, gain=1)


def test_python_lives_on_after_a_crash(scale):
    wild = clpad.source("kernel void k(global int* out, long far) { out[far] = 1; }", "pocl", global_size=1)
    with pytest.raises(clpad.DeviceError, match="segmentation fault"):
        wild.run(far=1 << 44)
    assert scale.run(a=A, gain=2)["out"][2] == 4


def processes_of(folder):
    def has_folder(environ):
        try:
            return str(folder).encode() in environ.read_bytes()
        except OSError:
            return False

    return [path for path in Path("/proc").glob("[0-9]*/environ") if has_folder(path)]


def wait_until(is_true):
    deadline = time.monotonic() + 60
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def start_python(code, folder):
    folder.mkdir()
    preamble = "import clpad, numpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    environment = os.environ | {"TMPDIR": str(folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", preamble + code], env=environment, **pipes)


def test_ctrl_c_stops_long_work_and_nothing_is_left(tmp_path):
    code = """wait = clpad.source("kernel void k(global volatile int* go) { while (!go[0]) {} }", "pocl")
wait.run(go=numpy.ones(1, "int32"))
try:
    print("waiting", flush=True)
    wait.run(go=numpy.zeros(1, "int32"))
except KeyboardInterrupt:
    print(wait.run(go=numpy.full(1, 7, "int32"))["go"])"""
    folder = tmp_path / "temporary"
    with start_python(code, folder) as python:
        assert python.stdout.readline() == "waiting\n"
        time.sleep(1)
        python.send_signal(signal.SIGINT)
        assert python.communicate(timeout=60)[0] == "[7]\n"
    wait_until(lambda: not processes_of(folder))
    assert not list(folder.iterdir())


def test_long_work_shows_progress(capsys):
    clpad.open("vector-add", "pocl").sweep({"n": [64, 128, 256, 512]}, budget=0.5)
    assert "Ran 4 of 4 points" in capsys.readouterr().err


def test_show_hands_the_arrays_to_the_window_and_prints_edits(scale, tmp_path, monkeypatch, capsys):
    window = tmp_path / "window"
    window.write_text('#!/bin/sh\nfor word; do case $word in --arg=a=*) cp "${word#--arg=a=}" seen.npy;; esac; done')
    window.write_text(window.read_text() + '\necho "// edited" >> "$word"')
    window.chmod(0o755)
    monkeypatch.setattr(clpad._process, "binary", lambda: str(window))
    scale.show(a=A, gain=2)
    np.testing.assert_array_equal(np.load("seen.npy"), A)
    assert capsys.readouterr().out.startswith(SCALE + "// edited")


def test_the_example_notebook_runs():
    import nbclient
    import nbformat

    notebook = nbformat.read(REPOSITORY / "examples/sharpen.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=300)
    kinds = {kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})}
    assert {"image/png", "text/html"} <= kinds


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"a": A.astype(float), "gain": 1}, "convert it with astype(np.float32)"),
        ({"a": [1, 2], "gain": 1}, "`a` takes an array, not a list"),
        ({"a": A, "gain": A}, "`gain` takes a value, not an array"),
        ({"a": A}, "add gain=VALUE"),
    ],
)
def test_a_wrong_argument_is_explained_in_pythons_words(scale, arguments, advice):
    with pytest.raises(clpad.InputError) as wrong:
        scale.run(arguments)
    assert advice in str(wrong.value)
    assert "--arg" not in str(wrong.value) and ".npy" not in str(wrong.value)
