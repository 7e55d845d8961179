"""Files that Pillow and NumPy write, and what clpad must make of them: formats.py CLPAD CASE

Each case writes its files into the current folder, and loads them all in one run.
"""
import itertools
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

CLPAD, CASE = sys.argv[1:]

# Odd sizes, so that rows end inside a byte and tiles hang over the edge.
HEIGHT, WIDTH = 19, 21
RANDOM = np.random.default_rng(1)
TYPES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint",
         "i8": "long", "u8": "ulong", "f2": "half", "f4": "float", "f8": "double"}


def noise(dtype, *channels):
    shape = (HEIGHT, WIDTH, *channels)
    if np.dtype(dtype).kind == "f":
        return RANDOM.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def gradient():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return Image.fromarray(np.dstack([40 + 4 * x, 60 + 3 * y, 200 - 2 * x]).astype("u1"))


def rgba(picture):
    return np.array(picture.convert("RGBA"))


def type_of(array):
    """The OpenCL type of one pixel."""
    lanes = str(array.shape[2]) if array.ndim == 3 else ""
    return TYPES[array.dtype.str[1:]] + lanes


def run(buffers, saves):
    """Runs a project of these (file, type) buffers, named b0, b1 and so on. Gives its notes."""
    Path("k.cl").write_text("kernel void k() {}")
    lines = ["format = 1", "program.sources = ['k.cl']", "passes = [{ kernel = 'k', global = [1] }]", "[buffers]"]
    lines += [f"b{n} = {{ file = '{file}', type = '{kind}' }}" for n, (file, kind) in enumerate(buffers)]
    Path("clpad.toml").write_text("\n".join(lines))
    flags = [f"--save={save}" for save in saves]
    result = subprocess.run([CLPAD, "run", ".", "--json", *flags], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return [warning["message"] for warning in json.loads(result.stdout)["warnings"]]


def expect(files, note=None, tolerance=0):
    """Each file must load as its array, with a note that holds these words, or else with none."""
    buffers = [(file, type_of(want)) for file, want in files.items()]
    notes = run(buffers, [f"b{n}=b{n}.npy" for n in range(len(files))])
    for n, (file, want) in enumerate(files.items()):
        got = np.load(f"b{n}.npy")
        assert got.shape == want.shape, f"{file}: {got.shape}, not {want.shape}"
        matches = np.abs(got.astype(int) - want).max() <= tolerance if tolerance else np.array_equal(got, want)
        assert matches, f"{file}: {got.ravel()[:8]}, not {want.ravel()[:8]}"
        said = "".join(text for text in notes if text.startswith(f"`b{n}`"))
        assert note in said if note else not said, f"{file}: the note is {said!r}"


def write_tiff(file, pixels, order="<", tile=None, planar=False, bits=None, photometric=None):
    """An uncompressed TIFF in the layouts that Pillow does not write."""
    pixels = np.atleast_3d(pixels)
    channels = pixels.shape[2]
    rows, columns = (tile, tile) if tile else (4, WIDTH)
    padded = np.pad(pixels, [(0, -HEIGHT % rows if tile else 0), (0, -WIDTH % columns), (0, 0)])
    planes = np.split(padded, channels, axis=2) if planar else [padded]
    corners = list(itertools.product(range(0, HEIGHT, rows), range(0, WIDTH, columns)))
    blocks = [block_bytes(plane[y:y + rows, x:x + columns], order, bits) for plane in planes for y, x in corners]
    sizes = [len(block) for block in blocks]
    offsets = list(itertools.accumulate([8] + sizes[:-1]))
    if photometric is None:
        photometric = 2 if channels >= 3 else 1
    tags = {256: [WIDTH], 257: [HEIGHT], 258: [bits or 8 * pixels.itemsize] * channels, 259: [1], 262: [photometric],
            277: [channels], 284: [2 if planar else 1], 339: [" uif".index(pixels.dtype.kind)] * channels}
    if tile:
        tags.update({322: [tile], 323: [tile], 324: offsets, 325: sizes})
    else:
        tags.update({273: offsets, 278: [rows], 279: sizes})
    body = b"".join(blocks)
    entries = b""
    for tag, values in sorted(tags.items()):
        value = struct.pack(f"{order}{len(values)}H", *values)
        if len(value) > 4:
            place = struct.pack(order + "I", 8 + len(body))
            body += value
            value = place
        entries += struct.pack(order + "HHI4s", tag, 3, len(values), value)
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    Path(file).write_bytes(header + body + struct.pack(order + "H", len(tags)) + entries + bytes(4))


def block_bytes(block, order, bits):
    if not bits:
        return block.astype(block.dtype.newbyteorder(order)).tobytes()
    digits = block[..., None] >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(block), -1), axis=1).tobytes()


def arrays_of_every_type_and_order():
    files = {}
    for code in TYPES:
        want = noise(code)
        np.save(f"{code}.npy", want)
        np.save(f"{code}-swapped.npy", np.asfortranarray(want.astype(">" + code)))
        np.savez_compressed(f"{code}.npz", want)
        np.savetxt(f"{code}.csv", want, delimiter=",", fmt="%.18e" if "f" in code else "%d")
        files.update({code + ending: want for ending in [".npy", "-swapped.npy", ".npz", ".csv"]})
    mask = noise("u1") % 2
    np.save("bool.npy", mask.astype(bool))
    parts = noise("f8", 2)
    np.save("complex.npy", (parts[..., 0] + 1j * parts[..., 1]).astype(">c16"))
    expect({**files, "bool.npy": mask, "complex.npy": parts})


def tiffs_of_every_mode_and_compression():
    files = {}
    arrays = [noise("u1"), noise("u1", 2), noise("u1", 3), noise("u1", 4), noise("u2"), noise("i4"), noise("f4")]
    compressions = ["raw", "packbits", "tiff_lzw", "tiff_adobe_deflate", "tiff_deflate", "lzma", "zstd"]
    for want, compression in itertools.product(arrays, compressions):
        file = f"{type_of(want)}-{compression}.tif"
        Image.fromarray(want).save(file, compression=compression, strip_size=200)
        files[file] = want
    expect(files)


def tiffs_with_predictors():
    files = {}
    for want, predictor in [(noise("u1", 3), 2), (noise("u2"), 2), (noise("i4"), 2), (noise("f4"), 2), (noise("f4"), 3)]:
        file = f"{type_of(want)}-{predictor}.tif"
        Image.fromarray(want).save(file, compression="tiff_lzw", tiffinfo={317: predictor})
        files[file] = want
    expect(files)


def tiffs_with_jpeg_compression():
    files = {}
    for mode in ["L", "RGB", "YCbCr"]:
        gradient().convert(mode).save(f"{mode}.tif", compression="jpeg", quality=95, strip_size=200)
        files[f"{mode}.tif"] = rgba(gradient().convert(mode))
    expect(files, tolerance=6)


def tiffs_in_tiles_planes_and_either_byte_order():
    files = {}
    arrays = [noise("u1", 3), noise("u2", 4), noise("f4", 3), noise("i2"), noise("u8"), noise("f2"), noise("f8")]
    for want, order, tile, planar in itertools.product(arrays, "<>", [None, 16], [False, True]):
        file = f"{len(files)}.tif"
        write_tiff(file, want, order, tile, planar)
        files[file] = want
    # Pillow vouches for the files that it can read.
    for file in list(files)[:8]:
        assert np.array_equal(Image.open(file), files[file]), file
    expect(files)


def tiffs_of_few_bits_keep_their_numbers():
    files = {}
    for bits in [2, 4, 10, 12, 14]:
        want = noise("u2") >> (16 - bits)
        write_tiff(f"{bits}.tif", want, bits=bits)
        files[f"{bits}.tif"] = want
    for compression in ["raw", "packbits", "tiff_lzw", "tiff_ccitt", "group3", "group4"]:
        want = noise("u1") % 2
        Image.fromarray(want.astype(bool)).save(f"{compression}.tif", compression=compression)
        files[f"{compression}.tif"] = want
    expect(files, "numbers are kept")


def a_tiff_that_counts_down_from_white_is_noted():
    files = {f"{code}.tif": noise(code) for code in ["u1", "u2", "f4"]}
    for file, want in files.items():
        write_tiff(file, want, photometric=0)
    expect(files, "white as 0, and its numbers are not inverted")


def palettes_give_their_colours_with_a_note():
    picture = Image.fromarray(noise("u1", 3)).quantize(13)
    files = {f"a.{extension}": rgba(picture) for extension in ["tif", "png", "gif", "bmp"]}
    for file in files:
        picture.save(file)
    expect(files, "palette")


def inks_are_converted_with_a_note():
    picture = gradient().convert("CMYK")
    picture.save("a.tif")
    picture.save("a.jpg", quality=100)
    expect({"a.tif": rgba(picture), "a.jpg": rgba(picture)}, "CMYK", tolerance=3)


def lossless_pictures_of_every_mode():
    files = {}
    for want, extensions in [
        (noise("u1"), ["png", "bmp", "pgm"]),
        (noise("u1", 2), ["png"]),
        (noise("u1", 3), ["png", "bmp", "ppm", "webp"]),
        (noise("u1", 4) | 1, ["png", "webp"]),
        (noise("u2"), ["png"]),
    ]:
        for extension in extensions:
            file = f"{type_of(want)}.{extension}"
            Image.fromarray(want).save(file, lossless=True)
            files[file] = want
    files["deep.pgm"] = noise("u2")
    Image.fromarray(files["deep.pgm"].astype("i4")).save("deep.pgm")
    expect(files)


def lossy_pictures_are_close_to_pillows_reading():
    gradient().save("a.jpg")
    gradient().save("progressive.jpg", progressive=True)
    gradient().convert("L").save("grey.jpg")
    gradient().save("a.webp")
    files = ["a.jpg", "progressive.jpg", "grey.jpg", "a.webp"]
    expect({file: rgba(Image.open(file)) for file in files}, tolerance=4)


def one_bit_pngs_keep_their_numbers():
    want = noise("u1") % 2
    Image.fromarray(want.astype(bool)).save("a.png")
    expect({"a.png": want}, "they run to 1")


def orientation_tags_are_applied():
    files = {}
    for orientation in range(2, 9):
        picture = Image.fromarray(noise("u1", 3))
        tags = Image.Exif()
        tags[274] = orientation
        picture.save(f"{orientation}.png", exif=tags)
        picture.save(f"{orientation}.tif", tiffinfo={274: orientation})
        upright = rgba(ImageOps.exif_transpose(Image.open(f"{orientation}.png")))
        files.update({f"{orientation}.png": upright, f"{orientation}.tif": upright})
    expect(files, "turned upright")


def animations_give_their_first_frame_with_a_note():
    first, second = [Image.new("RGB", (WIDTH, HEIGHT), colour) for colour in ["red", "blue"]]
    files = {f"a.{extension}": rgba(first) for extension in ["png", "gif", "webp"]}
    for file in files:
        first.save(file, save_all=True, append_images=[second], lossless=True)
    expect(files, "first frame")


def pillow_reads_what_clpad_saves():
    cases = [
        (noise("u1"), ["png", "bmp", "pgm", "tif"]),
        (noise("u1", 3), ["png", "bmp", "ppm", "tif", "webp"]),
        (noise("u1", 4), ["png", "bmp", "tif", "webp"]),
        (noise("u2"), ["png", "pgm", "tif"]),
        (noise("i4"), ["tif"]),
        (noise("f4"), ["tif"]),
    ]
    saves = {}
    for n, (want, extensions) in enumerate(cases):
        np.save(f"{n}.npy", want)
        saves.update({f"b{n}={n}.{extension}": want for extension in extensions})
    run([(f"{n}.npy", type_of(want)) for n, (want, _) in enumerate(cases)], saves)
    for save, want in saves.items():
        assert np.array_equal(Image.open(save.split("=")[1]), want), save


def floats_are_saved_as_16_bit_png():
    np.save("a.npy", np.array([[0, 0.25, 1000 / 65535, 1]], "f4"))
    run([("a.npy", "float")], ["b0=out.png:16"])
    assert np.array(Image.open("out.png")).tolist() == [[0, 16384, 1000, 65535]]


globals()[CASE]()
