"""Pictures give the pixels that Pillow gives, and damaged ones a finding."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from program import convert, run

RANDOM = np.random.default_rng(0)
PHOTO = Image.fromarray(RANDOM.integers(0, 256, (17, 20, 4), dtype=np.uint8))


def saved(mode, kind, **options):
    file = io.BytesIO()
    PHOTO.convert("RGB" if mode == "P" else "RGBA").convert(mode).save(file, kind, **options)
    return file.getvalue()


def chunk(name, content):
    checksum = struct.pack(">I", zlib.crc32(name + content))
    return struct.pack(">I", len(content)) + name + content + checksum


def grey_png(width, height, depth, rows, interlace=0):
    header = struct.pack(">IIBBBBB", width, height, depth, 0, 0, 0, interlace)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows))
            + chunk(b"IEND", b""))


def refusal(data):
    return run("convert", "-", "--to=npy", stdin=data, status=1).stderr.decode()


@pytest.mark.parametrize("data, mode", [
    *[(saved(mode, "PNG"), mode) for mode in ["L", "LA", "RGB", "RGBA"]],
    (saved("1", "PNG"), "L"),
    (saved("P", "PNG"), "RGB"),
    (saved("P", "PNG", transparency=3), "RGBA"),
    (grey_png(2, 2, 8, b"\0a\0b\0cd", interlace=1), "L"),
    *[(saved(mode, "JPEG"), mode) for mode in ["L", "RGB", "CMYK"]],
    (saved("RGB", "JPEG", progressive=True), "RGB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_pixels(data, mode):
    ours = np.load(io.BytesIO(convert(data, "--to=npy")))
    assert ours.dtype == np.uint8
    assert np.array_equal(ours, np.array(Image.open(io.BytesIO(data)).convert(mode)))


def test_sixteen_bits():
    ours = np.load(io.BytesIO(convert(grey_png(2, 1, 16, b"\0\x01\x02\xff\xfe"), "--to=npy")))
    assert (ours.dtype, ours.tolist()) == (np.uint16, [[0x102, 0xfffe]])


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_orientation_is_a_warning(kind):
    for orientation in [1, 6]:
        exif = Image.Exif()
        exif[0x112] = orientation
        result = run("convert", "-", "--to=npy", stdin=saved("RGB", kind, exif=exif))
        assert (b"reinterpreted" in result.stderr) == (orientation == 6)
        assert result.stdout == convert(saved("RGB", kind), "--to=npy")


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_cut_pictures(kind):
    data = saved("RGB", kind)
    for length in [8, 30, len(data) - 100, len(data) - 1]:
        assert "[truncated]" in refusal(data[:length])


@pytest.mark.parametrize("name", [b"eXIf", b"acTL", b"PLTE"])
def test_a_chunk_that_is_longer_than_its_file(name):
    data = saved("P", "PNG")[:33] + b"\x7f\0\0\0" + name + b"MM"
    assert "[truncated]: the PNG stops at byte 43" in refusal(data)


def test_damaged_and_huge_pictures():
    png, jpeg = saved("RGB", "PNG"), saved("RGB", "JPEG")
    assert "[corrupt]" in refusal(png[:100] + bytes([png[100] ^ 1]) + png[101:])
    assert "[corrupt]" in refusal(jpeg[:-100] + jpeg[-2:])
    assert "[limit]" in refusal(grey_png(20_000, 20_000, 8, b"\0"))
    size = jpeg.index(b"\xff\xc0") + 5
    assert "[limit]" in refusal(jpeg[:size] + b"\xf0\0\xf0\0" + jpeg[size + 4:])


def test_jpeg_is_never_written():
    assert b"only read" in run("convert", "-", "--to=jpeg", stdin=b"[[1]]", status=2).stderr


def test_blob_is_the_bytes_of_one_string():
    data = saved("RGB", "PNG")
    assert convert(convert(data, "--from=blob", "--to=instances"), "--to=blob") == data
    assert convert(b"", "--from=blob", "--to=blob") == b""
    for text, rule, fix in [(b'["a", "b"]', "element-count", b"--slice 0"),
                            (b"[1]", "value-type", b"--to raw")]:
        assert fix in run("convert", "-", "--to=blob", stdin=text, rule=rule).stderr
