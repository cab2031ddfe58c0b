"""NumPy writes what we read, and reads what we write."""

import io
import json
import struct
import zipfile

import numpy as np
import pytest
from arrays import NUMPY_DTYPES, SHAPES, load, npy, random_array, same
from payloads import jsonl
from program import convert, report, run
from reports import rules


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


@pytest.mark.parametrize("count", [65_535, 65_536])
def test_an_npz_of_very_many_tensors(count):
    archive = convert(jsonl({f"t{i}": i for i in range(count)}), "--to=npz")
    if count > 0xFFFF:
        zip64_end = archive.rindex(b"PK\6\6")
        assert struct.unpack_from("<Q", archive, zip64_end + 32) == (count,)
    members = load(archive)
    assert len(members.files) == count and members[f"t{count - 1}"] == count - 1
    assert load(convert(archive, "--select=t9999", "--to=npy")) == 9999


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_pickled_member_spoils_only_itself(save):
    file, counts = io.BytesIO(), np.arange(3)
    save(file, a=counts, pickled=np.array([{}], object), z=counts)
    for name in "az":
        assert convert(file.getvalue(), "--select", name, "--to=npy") == npy(counts)
    assert not run("convert", "-", "--to=npz", stdin=file.getvalue(),
                   rule="unsupported-dtype").stdout
    [finding] = report("validate", "-", stdin=file.getvalue(), rule="unsupported-dtype")["findings"]
    assert "pickled" in finding["path"]


@pytest.mark.parametrize("descr", [*(f"<{code}" for code in "lLqQiIhHbBefdFD?"), ">l", "=l", "l"])
def test_a_descr_in_one_letter(descr):
    array = np.arange(3).astype(descr)
    data = npy(array).replace(f"'{array.dtype.str}'".encode(),
                              f"'{descr}'".ljust(len(array.dtype.str) + 2).encode())
    assert same(load(data), array)
    assert same(load(convert(data, "--to=npy")), array.astype(array.dtype.newbyteorder("<")))


def test_a_name_twice_in_an_npz():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, pytest.warns(UserWarning):
        for value in range(2):
            archive.writestr("w.npy", npy(np.array(value)))
    assert rules(report("validate", "-", stdin=file.getvalue(), status=1)) == ["duplicate-field"]
