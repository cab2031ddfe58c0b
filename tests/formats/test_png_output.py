"""Written PNG files, decoded by Pillow, and by the rules of the format where Pillow cuts bits."""

import io
import struct
import zlib

import numpy as np
import pytest
from arrays import npy, random_array, same
from PIL import Image
from program import convert, run

CHANNELS = [(), (2,), (3,), (4,)]


def noise(shape, dtype):
    return np.random.default_rng(0).integers(np.iinfo(dtype).max + 1, size=shape, dtype=dtype)


def deep_pixels(png):
    width, height, depth, color = struct.unpack(">IIBB", png[16:26])
    assert depth == 16
    step = 2 * {0: 1, 4: 2, 2: 3, 6: 4}[color]
    packed, at = b"", 8
    while at < len(png):
        size, name = struct.unpack(">I4s", png[at:at + 8])
        packed += png[at + 8:at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    rows = [[0] * (step + width * step)]
    for kind, *line in np.frombuffer(zlib.decompress(packed), "u1").reshape(height, -1).tolist():
        row = [0] * step
        for i, byte in enumerate(line):
            a, b, c = row[i], rows[-1][i + step], rows[-1][i]
            paeth = min((a, b, c), key=lambda near: abs(a + b - c - near))
            row.append((byte + [0, a, b, (a + b) // 2, paeth][kind]) % 256)
        rows.append(row)
    return np.array(rows, "u1")[1:, step:].copy().view(">u2")


@pytest.mark.parametrize("size", [(1, 1), (1, 5), (3, 4), (700, 501)])
@pytest.mark.parametrize("channels", CHANNELS)
def test_uint8_is_exact(size, channels):
    pixels = noise(size + channels, "uint8")
    png = convert(npy(np.asfortranarray(pixels)), "--to=png", "--strict")
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(png))), pixels)


@pytest.mark.parametrize("channels", CHANNELS)
def test_uint16_is_exact(channels):
    pixels = noise((5, 6) + channels, "uint16")
    png = convert(npy(pixels), "--to=png", "--strict")
    assert np.array_equal(deep_pixels(png).reshape(pixels.shape), pixels)


@pytest.mark.parametrize("shape, dtype", [
    ((5, 6), "float32"), ((5, 6), "int32"), ((5, 6), "bool"), ((5, 6, 3), "float32"),
    ((3, 5, 6), "uint8"), ((1, 5, 6), "uint8"), ((5, 6, 1), "uint16")])
def test_a_drawing_is_lossy(shape, dtype):
    values = npy(np.ones(shape, dtype))
    drawn = run("convert", "-", "--to=png", stdin=values)
    assert b"warning[lossy]" in drawn.stderr
    assert Image.open(io.BytesIO(drawn.stdout)).size == (6, 5)
    assert not run("convert", "-", "--to=png", "--strict", stdin=values, status=1).stdout
    if b"--squeeze" in drawn.stderr:
        convert(values, "--to=png", "--strict", "--squeeze")


def test_png_holds_the_pixels():
    pixels = random_array("uint8", (5, 7, 3))
    for array in [pixels, pixels.transpose(2, 0, 1)[None], (pixels / 255).astype("float32")]:
        assert same(np.array(Image.open(io.BytesIO(convert(npy(array), "--to", "png")))), pixels)
