"""NumPy writes what we read, and reads what we write."""

import io
import json
import random
import zipfile

import numpy as np
import pytest
from arrays import NUMPY_DTYPES, SHAPES, load, npy, random_array, same
from PIL import Image
from program import convert, report, run


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_output_equals_numpy_save(dtype):
    for shape in SHAPES:
        array = random_array(dtype, shape)
        foreign = array.byteswap().view(array.dtype.newbyteorder()).copy(order="F")
        assert convert(npy(array), "--to", "npy") == npy(array)
        assert convert(npy(foreign), "--to", "npy") == npy(array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_header_versions(version):
    array, file = random_array("int16", (2, 3)), io.BytesIO()
    np.lib.format.write_array(file, array, version)
    assert convert(file.getvalue(), "--to", "npy") == npy(array)


@pytest.mark.parametrize("values", [["a", "", "Füchse 🦊"], [b"a\0b", b"\xff"], [""]])
def test_strings(values):
    assert convert(convert(npy(np.array(values)), "--to", "pb"), "--to", "npy") == npy(values)


def test_structured_and_dates():
    fields = [("a", ">i2"), ("b", "f4", 2), ("t", "M8[s]")]
    records = np.array([(1, [2.5, 3], "2020-01-01")], fields)
    result = run("convert", "-", "--to", "npz", stdin=npy(records))
    assert b"warning[reinterpreted]" in result.stderr
    columns = load(result.stdout)
    assert same(columns["a"], records["a"].astype("<i2")) and same(columns["b"], records["b"])
    assert same(columns["t"], records["t"].astype("int64"))


def test_records_with_padding_and_names_with_escapes():
    names = ["a\xa0b", "c\u200bd"]
    records = np.array([(1, 2.5), (3, 4.5)], np.dtype(list(zip(names, ["u1", "f8"])), align=True))
    assert b"'|V7'" in npy(records) and rb"c\u200bd" in npy(records)
    columns = load(convert(npy(records), "--to=npz"))
    assert list(columns) == names and all(same(columns[name], records[name]) for name in names)


def test_a_field_of_strings_without_length():
    records = np.zeros(2, [("a", "i1"), ("none", "U0")])
    assert json.loads(convert(npy(records), "--to=plain")) == {"a": [0, 0], "none": ["", ""]}


def test_the_fields_of_arrays_that_were_saved_in_turn():
    file = b"".join(npy(np.array({"w": np.ones(2), "step": step})) for step in [7, 8])
    fields = report("inspect", "-", stdin=file)["fields"]
    assert {field["name"]: field["value"] for field in fields} == {"[0].step": "7", "[1].step": "8"}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("flags", [[], ["--compress"]])
def test_npz(save, flags, tmp_path):
    arrays = {"ü/b": random_array("float32", (700, 900)).T, "a": np.arange(3)}
    save(tmp_path / "in.npz", **arrays)
    run("convert", tmp_path / "in.npz", "-o", tmp_path / "file.npz", *flags)
    piped = run("convert", tmp_path / "in.npz", "--to", "npz", *flags).stdout
    assert piped == (tmp_path / "file.npz").read_bytes()
    assert zipfile.ZipFile(io.BytesIO(piped)).testzip() is None
    assert all(same(load(piped)[name], array) for name, array in arrays.items())


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_zip64(save, monkeypatch):
    """With the limit at zero, sizes and offsets are stored as they are past 4 GiB."""
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    file = io.BytesIO()
    save(file, a=np.arange(3), b=np.arange(5))
    assert convert(file.getvalue(), "--select=b", "--to=npy") == npy(np.arange(5))


def random_index(generator):
    def bound():
        return generator.choice(["", str(generator.randint(-6, 6))])

    step = generator.choice(["", ":", ":2", ":-1", ":-3"])
    ranged = f"{bound()}:{bound()}{step}"
    return generator.choice([ranged, ranged, ranged, str(generator.randint(-4, 4)), "...", "None"])


def test_slices_equal_numpy():
    generator = random.Random(0)
    array = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
    for _ in range(400):
        text = ",".join(random_index(generator) for _ in range(generator.randint(1, 4)))
        source = npy(array.copy(order=generator.choice("CF")))
        try:
            expected = np.array(eval(f"array[{text}]"), order="C")
        except IndexError:
            run("convert", "-", f"--slice={text}", stdin=source, status=2)
            continue
        assert convert(source, f"--slice={text}", "--to", "npy") == npy(expected), text
        flat = convert(source, f"--slice={text}", "--reshape=-1,1", "--to", "npy")
        assert flat == npy(expected.reshape(-1, 1)), text


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "float16", "float32",
                                   "float64"])
def test_statistics_equal_numpy(dtype):
    array = (np.random.default_rng(0).standard_normal(300_001) * 9 + 60).astype(dtype)
    if array.dtype.kind == "f":
        array[[5, 70_000, 299_999]] = np.nan, np.inf, -np.inf
    finite = array[np.isfinite(array)].astype(np.float64)
    found, other = (report("inspect", "-", "--top=3", "--histogram", "--threads", threads,
                           stdin=npy(array))["tensors"][0] for threads in [1, 3])
    assert found == other
    assert (found["min"], found["max"]) == (finite.min(), finite.max())
    assert (found["mean"], found["std"]) == pytest.approx((finite.mean(), finite.std()), 1e-12)
    assert (found["nan"], found["inf"]) == (np.isnan(array).sum(), np.isinf(array).sum())
    top = np.argsort(-array.astype(np.float64), kind="stable")[:3]
    assert [entry["index"][0] for entry in found["top"]] == top.tolist()
    counts = np.histogram(finite, found["histogram"]["edges"])[0]
    # A float16 can lie exactly on an edge, where either bin is right.
    assert found["histogram"]["counts"] == pytest.approx(counts, abs=(dtype == "float16") * 1500)


@pytest.mark.parametrize("source", ["float64", "float32", "int64", "uint64"])
@pytest.mark.parametrize("target", ["float16", "float32", "float64", "int32", "uint8"])
def test_lossy_casts_equal_numpy(source, target):
    values = np.random.default_rng(1).random(20_000) * (255 if target == "uint8" else 60_000)
    wide = source.endswith("int64") and target in ("float32", "float64")
    array = random_array(source, (20_000,)) if wide else values.astype(source)
    cast = convert(npy(array), "--cast", target, "--lossy", "--to", "npy")
    assert cast == npy(array.astype(target))


def test_png_holds_the_pixels():
    pixels = random_array("uint8", (5, 7, 3))
    for array in [pixels, pixels.transpose(2, 0, 1)[None], (pixels / 255).astype("float32")]:
        assert same(np.array(Image.open(io.BytesIO(convert(npy(array), "--to", "png")))), pixels)


def test_columns_of_a_deflated_member():
    """Each column spans the whole member, which is just too large to be kept inflated."""
    array = np.zeros((70, 1 << 16), "f")
    array[:, :9] = np.arange(70 * 9).reshape(70, 9)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.npy", npy(array))
    columns = convert(file.getvalue(), "--slice=:,:9", "--transpose=1,0", "--to=npy")
    assert same(load(columns), array[:, :9].T)


def test_a_slice_that_does_not_suit_a_large_member():
    file = io.BytesIO()
    np.savez(file, a=np.zeros(2 << 20, "B"))
    said = run("convert", "-", "--slice=0,0", "--to=npy", stdin=file.getvalue(), status=2).stderr
    assert b"--slice indexes 2 dimensions, too many for 'a' of shape [2097152]" in said
