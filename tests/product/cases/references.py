"""Checks presets and jobs on one device against NumPy or SciPy.

references.py CLPAD DEVICE CASE         runs one case
references.py CLPAD --covered CASE...   checks that these cases are all there are, and leave no preset out
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, sparse

CLPAD, DEVICE, *NAMES = sys.argv[1:]
HERE = Path(__file__).parent
cases = {}
targets_run = set()


def case(*targets):
    """Registers a function as the reference for these targets."""

    def register(function):
        function.targets = set(targets)
        cases[function.__name__] = function
        return function

    return register


def run(target, names, *flags, code=0):
    """Runs a target, and gives the named resources as arrays."""
    targets_run.add(target)
    saves = [f"--save={name}={name}.out.npy" for name in names.split()]
    done = subprocess.run([CLPAD, "run", target, "-d", DEVICE, *saves, *flags], capture_output=True, text=True)
    assert done.returncode == code, (target, done.stderr)
    arrays = [np.load(f"{name}.out.npy") for name in names.split()]
    return [array.astype(float) if array.dtype.kind == "f" else array for array in arrays]


def close(got, want, atol=1e-5, share=1.0):
    """`share` is below 1 where rounding decides a branch for a few elements."""
    assert got.shape == np.shape(want), (got.shape, np.shape(want))
    good = np.abs(got - want) <= atol + 1e-5 * np.abs(want)
    assert good.mean() >= share, f"{good.mean():.4f} match; largest error {np.abs(got - want).max()}"


def shifted(image, y, x, reach):
    padded = np.pad(image, [(reach, reach)] * 2 + [(0, 0)], mode="edge")
    return padded[reach + y:, reach + x:][:image.shape[0], :image.shape[1]]


def neighbour_sum(field):
    return sum(np.roll(field, step, axis) for step in (1, -1) for axis in (0, 1))


def rays(yaw, pitch, away, x, y, width, height):
    back = np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
    right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
    u = (x - width / 2) / height
    v = (y - height / 2) / height
    return away * back, unit(u[..., None] * right - v[..., None] * np.cross(back, right) - 1.4 * back)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@case("vector-add", "triad")
def elementwise():
    a, b, total = run("vector-add", "a b sum", "--set=n=1001")
    close(a, np.sin(12.566 * np.arange(1001) / 1001))
    close(total, a + b)
    a, b, c = run("triad", "a b c", "--set=mib=1")
    close(a, b + 3 * c)


@case("reduction", "scan", "histogram", "sort")
def sums_and_sorting():
    values, total = run("reduction", "values total")
    close(total, [values.sum()])
    steps, sums = run("scan", "steps sums", "--set=blocks=300")
    close(sums, steps.cumsum(), 0)
    photo, counts = run("histogram", "photo counts", "--set=copies=2")
    close(counts, 2 * np.bincount((photo[..., :3].astype(int) @ [54, 183, 19] >> 8).ravel(), minlength=256), 0)
    close(run("sort", "keys")[0], np.sort(run("sort", "keys", "--frames=0")[0]), 0)


@case("transpose", "matmul")
def matrices():
    src, dst = run("transpose", "src dst", "--set=n=256")
    close(dst, src.T, 0)
    a, b, *products = run("matmul", "a b c c_naive c_tiled")
    for product in products:
        close(product, a @ b)


@case("bug-nan", "bug-overrun", "bug-race")
def planted_bugs():
    close(run("bug-overrun", "out", code=1)[0], 2 * np.arange(1000))
    close(run("bug-race", "src")[0], np.arange(512))
    y, x = (np.mgrid[:256, :256] - 127.5) / 110
    z = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    mirrored_z = 2 * (-0.36 * x - 0.48 * y + 0.8 * z) * z - 0.8
    is_nan = np.isnan(run("bug-nan", "dst")[0][..., 0])
    is_clear = np.abs(mirrored_z) > 1e-4
    assert (is_nan == ((z > 0) & (mirrored_z < 0)))[is_clear].all()


@case("pyramid")
def pyramid():
    def shrink(fine):
        smooth = ndimage.correlate(fine, np.outer([1, 2, 1], [1, 2, 1])[..., None] / 16, mode="nearest")
        return smooth[::2, ::2][: len(fine) // 2, : fine.shape[1] // 2]

    def grow(coarse, like):
        y, x = np.indices(like.shape[:2]) / 2
        return np.dstack([ndimage.map_coordinates(plane, [y, x], order=1, mode="nearest") for plane in coarse.transpose(2, 0, 1)])

    def enhance(fine, levels):
        if levels == 0:
            return fine
        coarse = shrink(fine)
        return grow(enhance(coarse, levels - 1), fine) + 1.6 * (fine - grow(coarse, fine))

    first, built = run("pyramid", "level[0] built[0]")
    close(built, enhance(first, 5))
    close(run("pyramid", "built[0]", "--set=gain=1", "--set=levels=8")[0], first)


@case("blur", "sobel", "float-filter", "bilateral")
def photo_filters():
    photo, dst = run("blur", "photo dst")
    # JPEG decoders may differ by a few levels.
    close(photo[..., :3], np.asarray(Image.open(HERE / "../../../assets/coffee.jpg"), float), 4, 0.999)
    photo = photo / 255
    close(dst, ndimage.gaussian_filter(photo, (2, 2, 0), mode="nearest", truncate=3))
    grey = photo[..., :3] @ [0.2126, 0.7152, 0.0722]
    edges = np.hypot(*[ndimage.sobel(grey, axis, mode="nearest") for axis in (0, 1)])
    close(run("sobel", "dst")[0][..., :3], 1.5 * edges[..., None] * [1, 0.8, 0.5])
    close(run("float-filter", "dst")[0], grey + 2 * (grey - ndimage.uniform_filter(grey, 3, mode="nearest")))
    total = weights = 0
    for y, x in np.ndindex(5, 5):
        other = shifted(photo, y - 2, x - 2, 2)
        weight = np.exp(-((y - 2) ** 2 + (x - 2) ** 2) / 2 - (((other - photo) / 0.2) ** 2).sum(-1, keepdims=True) / 2)
        total = total + weight * other
        weights = weights + weight
    close(run("bilateral", "dst", "--set=radius=2")[0], total / weights)


@case("mandelbrot")
def mandelbrot():
    y, x = np.mgrid[:200, :300]
    c = -0.65 + (x + 0.5 - 150 + 1j * (y + 0.5 - 100)) * 3.6 / 300
    z = np.zeros_like(c)
    rounds = np.zeros(c.shape)
    for _ in range(100):
        inside = abs(z) < 16
        z = np.where(inside, z * z + c, z)
        rounds += inside
    smooth = np.sqrt(rounds + 4 - np.log2(np.log2(np.maximum(abs(z) ** 2, 256))))
    colour = (0.5 + 0.5 * np.cos(1.1 * smooth[..., None] + 2 / 60 + [0.6, 1.2, 1.7])) * (rounds < 100)[..., None]
    close(run("mandelbrot", "dst", "--set=width=300", "--frames=3")[0][..., :3], 255 * colour, 1, 0.995)


@case("life")
def life():
    cells = run("life", "cells", "--frames=0")[0]
    for _ in range(3):
        count = ndimage.convolve(cells, np.ones((3, 3), "uint8"), mode="wrap") - cells
        cells = ((count == 3) | (count == 2) & (cells == 1)).astype("uint8")
    close(run("life", "cells", "--frames=3")[0], cells, 0)


@case("reaction-diffusion")
def reaction_diffusion():
    u, v = run("reaction-diffusion", "state", "--frames=0")[0].transpose(2, 0, 1)
    for _ in range(20):
        reaction = u * v * v
        u = u + 0.2 * (neighbour_sum(u) - 4 * u) - reaction + 0.042 * (1 - u)
        v = v + 0.1 * (neighbour_sum(v) - 4 * v) + reaction - 0.103 * v
    close(run("reaction-diffusion", "state")[0], np.stack([u, v], -1))


def advect(field, upstream):
    lanes = field.transpose(2, 0, 1)
    return np.stack([ndimage.map_coordinates(lane, upstream, order=1, mode="grid-wrap") for lane in lanes], -1)


def slope(field, axis):
    return (np.roll(field, -1, axis) - np.roll(field, 1, axis)) / 2


@case("fluid")
def fluid():
    flow, dye, pressure = run("fluid", "flow dye pressure", "--frames=6")
    time = 0.1
    y, x = np.mgrid[:128, :192]
    upstream = [y - flow[..., 1], x - flow[..., 0]]
    dx = (x - 192 * (0.5 + 0.3 * np.sin(1.3 * time))) / 7.68
    dy = (y - 128 * (0.5 + 0.3 * np.sin(2.1 * time))) / 7.68
    near = np.exp(-(dx * dx + dy * dy))[..., None]
    push = np.stack([np.cos(1.3 * time) - dy, np.cos(2.1 * time) + dx], -1)
    flow = 0.995 * advect(flow, upstream) + 0.5 * near * push
    colour = 0.6 + 0.4 * np.cos(2 * time + np.array([0, 2.1, 4.2]))
    dye = 0.998 * advect(dye, upstream)[..., :3] * (1 - near / 2) + colour * near / 2
    for _ in range(16):
        pressure = (neighbour_sum(pressure) - slope(flow[..., 0], 1) - slope(flow[..., 1], 0)) / 4
    got_flow, got_dye = run("fluid", "flow dye", "--frames=7")
    close(got_flow, flow - np.stack([slope(pressure, 1), slope(pressure, 0)], -1), 1e-4)
    close(got_dye[..., :3], dye, 1e-4)


@case("nbody")
def nbody():
    position, velocity = run("nbody", "position velocity", "--set=n=1024", "--frames=0")
    apart = position[None, :, :3] - position[:, None, :3]
    velocity[:, :3] += 0.01 * (apart / ((apart ** 2).sum(-1, keepdims=True) + 0.05 ** 2) ** 1.5).sum(1) / 1024
    got_position, got_velocity = run("nbody", "position velocity", "--set=n=1024")
    close(got_velocity, velocity, 1e-4)
    close(got_position, position + 0.01 * velocity)


@case("volume")
def volume():
    density, dst = run("volume", "density dst", "--set=width=120")
    y, x = np.mgrid[:80, :120] + 0.5
    start, along = rays(0.5, 0.4, 3.4, x, y, 120, 80)
    ends = np.stack([(-1 - start) / along, (1 - start) / along])
    enter = ends.min(0).max(-1)
    step = np.maximum(ends.max(0).min(-1) - enter, 0) / 48
    colour = 0
    clear = np.ones((80, 120))
    for i in range(48):
        point = start + (enter + (i + 0.5) * step)[..., None] * along
        value = ndimage.map_coordinates(density, (24 * point + 23.5).transpose(2, 0, 1)[::-1], order=1, mode="nearest")
        taken = 1 - np.exp(-30 * np.maximum(value - 0.3, 0) * step)
        colour = colour + (1.6 * clear * taken * (point ** 2).sum(-1))[..., None] * (0.55 + 0.45 * point)
        clear = clear * (1 - taken)
    # GPUs filter with eight bits of fraction.
    close(dst[..., :3], colour + 0.06 * clear[..., None], 0.02)


def block_means(picture):
    return picture.reshape(4, 20, 6, 20, 3).mean((1, 3))


@case("path-tracer")
def path_tracer():
    """Its own random paths: blocks of 20 × 20 pixels must have the same mean light."""
    scene, total = run("path-tracer", "scene sum", "--set=width=120", "--frames=64")
    random = np.random.default_rng(1)
    y, x = np.mgrid[:80, :120][:, None] + random.random((2, 32, 80, 120))
    start, along = rays(0.5, 0.3, 6.5, x, y, 120, 80)
    balls = scene["ball"].astype(float)
    paints = scene["paint"]
    kept = np.ones(along.shape)
    light = 0
    for _ in range(6):
        apart = balls[:, :3] - np.broadcast_to(start, along.shape)[..., None, :]
        middle = (apart * along[..., None, :]).sum(-1)
        room = middle ** 2 - (apart ** 2).sum(-1) + balls[:, 3] ** 2
        t = middle - np.sqrt(np.maximum(room, 0))
        t = np.where((room > 0) & (t > 0), t, 1e9)
        hit = t.argmin(-1)
        missed = (t.min(-1) == 1e9)[..., None]
        glare = np.maximum(along @ [0.48, 0.8, 0.36], 0)[..., None] ** 16
        light = light + missed * kept * ([0.5, 0.6, 0.8] + 6 * glare * [1, 0.85, 0.6])
        start = start + np.where(missed, 0, t.min(-1)[..., None]) * along
        normal = unit(start - balls[hit, :3])
        mirror = paints[hit, 3:]
        start = start + 1e-3 * normal
        kept = kept * paints[hit, :3] * ~missed
        matt = unit(normal + unit(random.normal(size=along.shape)))
        along = unit((1 - mirror) * matt + mirror * (along - 2 * (along * normal).sum(-1, keepdims=True) * normal))
    close(block_means(total[..., :3] / 64), block_means(light.mean(0)), 0.04)


@case("jobs.toml")
def jobs():
    random = np.random.default_rng(2)
    for name in ("jobs.cl", "jobs.toml"):
        shutil.copy(HERE / name, name)
    graph = sparse.csr_matrix(random.random((300, 300)) < 0.012)
    np.savez_compressed("graph.npz", starts=graph.indptr, edges=graph.indices)
    values = random.integers(-2 ** 48, 2 ** 48, 5000)
    np.save("values.npy", values.astype(">i8"))
    # The fields are in another order than the kernel's, and packed.
    atoms = np.zeros(20, [("masses", "f4", 2), ("motion", [("velocity", "f4", 3), ("at", "f4", 3)]), ("kind", "u1")])
    atoms["masses"] = [1, 3]
    atoms["kind"] = np.arange(20) % 2
    atoms["motion"]["at"] = random.random((20, 3))
    np.save("atoms.npy", atoms)
    depth, total, moved = run("jobs.toml", "depth from atoms")
    hops = sparse.csgraph.shortest_path(graph, unweighted=True, indices=0)
    assert hops[np.isfinite(hops)].max() > 3
    close(depth, np.where(np.isfinite(hops), hops, -1), 0)
    assert total[0] == values.sum()
    at = atoms["motion"]["at"].astype(float)
    velocity = 0
    for _ in range(5):
        velocity = velocity + 0.05 * 0.1 * (at.sum(0) - 20 * at) / (1 + 2 * atoms["kind"][:, None])
        at = at + 0.05 * velocity
    close(moved["motion"]["at"], at)
    close(moved["kind"], atoms["kind"], 0)


def check_coverage():
    assert set(NAMES) == set(cases), f"the cases are {sorted(cases)}"
    presets = json.loads(subprocess.check_output([CLPAD, "presets", "--json"]))["presets"]
    covered = {target for function in cases.values() for target in function.targets}
    missing = {preset["name"] for preset in presets} - covered
    assert not missing, f"these presets have no reference: {missing}"


def check_case(name):
    cases[name]()
    assert targets_run == cases[name].targets, f"{name} ran {targets_run}"


if DEVICE == "--covered":
    check_coverage()
else:
    check_case(*NAMES)
print("all match")
