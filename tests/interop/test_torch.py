"""Files that PyTorch wrote (testdata/make_torch.py), and damaged ones that are made here."""

import io
import pickle
import struct
import zipfile

import numpy as np
import pytest
from arrays import npy
from program import TESTDATA, convert, report, run

FOLDER = TESTDATA / "torch"
FLOATS = struct.pack("<4f", 1, 2, 3, 4)


def archive(pickled, compression=zipfile.ZIP_STORED, **members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as output:
        for name, data in {"data.pkl": pickled, "data/0": FLOATS, **members}.items():
            output.writestr(f"archive/{name}", data)
    return file.getvalue()


def view(shape, strides, offset=0, count=4, key="0"):
    """The opcodes of a float32 tensor that was saved from a GPU."""
    def sizes(numbers):
        return "(" + "".join(f"I{number}\n" for number in numbers) + "t"

    return ("ctorch._utils\n_rebuild_tensor_v2\n(("
            f"Vstorage\nctorch\nFloatStorage\nV{key}\nVcuda:0\nI{count}\ntQ"
            f"I{offset}\n{sizes(shape)}{sizes(strides)}I00\n}}tR").encode()


def findings(data, status=1):
    return report("validate", "-", stdin=data, status=status)["findings"]


def fields_in(summary):
    return {field["name"]: field["value"] for field in summary["fields"]}


def deflated(path):
    file = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in reversed(source.namelist()):
            copy.writestr(name, source.read(name))
    return file.getvalue()


@pytest.mark.parametrize("name", ["views", "legacy-1", "legacy-2", "legacy-5", "dtypes",
                                  "state-dict", "module", "script"])
def test_weights_convert_quietly(name):
    result = run("convert", FOLDER / f"{name}.pt", "--to=safetensors")
    assert result.stdout == (FOLDER / f"{name}.safetensors").read_bytes()
    assert (b"state_dict(), which lacks cache" in result.stderr if name == "module"
            else not result.stderr)


def test_an_archive_that_was_zipped_again():
    assert convert(deflated(FOLDER / "views.pt"), "--to=safetensors") == (
        FOLDER / "views.safetensors").read_bytes()


def test_numbers_and_strings_are_fields():
    run("diff", FOLDER / "training.pt", FOLDER / "training.safetensors")
    fields = fields_in(report("inspect", FOLDER / "training.pt"))
    assert fields.items() >= {"epoch": "3", "loss": "0.1", "seed": hex(-2**70), "args.name": "run",
                              "optimizer.param_groups[0].lr": "0.25"}.items()


def test_what_cannot_be_decoded_spoils_only_itself():
    data = (FOLDER / "undecodable.pt").read_bytes()
    assert {(found["path"], found["rule"]) for found in findings(data)} == {
        (name, "unsupported-dtype") for name in ("sparse", "meta", "quantized")}
    assert convert(data, "--select=dense", "--to=npy") == npy(np.eye(2, dtype="f4"))


def test_big_endian_storages():
    data = archive(view([2], [2], 1) + b".", byteorder="big",
                   **{"data/0": struct.pack(">4f", 1, 2, 3, 4)})
    assert convert(data, "--to=npy") == npy(np.array([2, 4], "f4"))


def test_a_call_is_only_a_name(tmp_path):
    target = tmp_path / "made"
    call = f"cos\nmkdir\n(V{target}\ntR".encode()
    data = archive(b"(Va\n" + call + b"(Vw\n" + view([4], [1]) + b"dbd.")
    assert [tensor["path"] for tensor in report("inspect", "-", stdin=data)["tensors"]] == ["a.w"]
    assert not target.exists()


def doubled(levels):
    value = [1]
    for _ in range(levels):
        value = [value, value]
    return pickle.dumps(value)


BAD_PICKLES = {
    "past the storage": (view([2, 2], [2, 1], 1) + b".", "corrupt"),
    "overflowing strides": (view([3, 3], [2**62, 2**62]) + b".", "corrupt"),
    "negative offset": (view([1], [1], -1) + b".", "corrupt"),
    "negative stride": (view([2], [-1], 1) + b".", "bad-shape"),
    "too few strides": (view([2, 2], [1]) + b".", "corrupt"),
    "missing storage": (view([1], [1], key="7") + b".", "corrupt"),
    "vast count": (view([1], [1], count=2**62) + b".", "element-count"),
    "vast expansion": (view([2**20, 2**20], [0, 0]) + b".", "limit"),
    "many expansions": (b"(" + view([2**28], [0]) + b"2" * 10 + b"l.", "limit"),
    "shared lists": (doubled(60), "limit"),
    "deep": (b"]" + b"\x85" * 10000 + b".", "limit"),
    "vast string": (b"\x8d" + b"\xff" * 8, "truncated"),
    "no end": (b"]", "truncated"),
    "empty stack": (b"R.", "corrupt"),
    "unknown reference": (b"j\xff\xff\xff\xff.", "corrupt"),
}


@pytest.mark.parametrize("name", BAD_PICKLES)
def test_a_bad_pickle(name):
    pickled, rule = BAD_PICKLES[name]
    assert [found["rule"] for found in findings(archive(pickled))] == [rule]


def test_a_cycle_is_read_once():
    data = archive(b"}p0\nVw\n" + view([4], [1]) + b"sVself\ng0\ns.")
    [found] = findings(data, status=0)
    assert (found["path"], found["rule"]) == ("self", "limit")
    assert convert(data, "--to=raw") == FLOATS


@pytest.mark.parametrize("name", ["views", "legacy-2"])
def test_a_cut_download(name):
    data = (FOLDER / f"{name}.pt").read_bytes()
    for size in (100, len(data) // 2, len(data) - 30):
        assert [found["rule"] for found in findings(data[:size])] == ["truncated"]


def test_checksums_are_tested_only_with_the_values():
    data = archive(view([4], [1]) + b".").replace(FLOATS, bytes(16))
    assert "checksum" in findings(data)[0]["message"]
    run("inspect", "-", "--no-stats", stdin=data)


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickled_npy_gives_its_arrays(protocol):
    grid = np.arange(24.0).reshape(2, 3, 4)
    arrays = {"c": grid, "f": grid.T, "k": grid.transpose(1, 2, 0), "s": np.array(["é", "abc"])}
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": ()})
    pickle.dump(np.array({**arrays, "step": 7}), file, protocol)
    read = np.load(io.BytesIO(convert(file.getvalue(), "--to=npz")))
    assert {name: read[name].tolist() for name in read} == {
        name: array.tolist() for name, array in arrays.items()}


def test_a_pickled_npz_member_gives_its_arrays():
    file = io.BytesIO()
    np.savez_compressed(file, rows=np.array([np.ones(1), np.ones(2)], object),
                        state={"w": np.ones(3), "step": 7})
    found = report("inspect", "-", stdin=file.getvalue())
    assert {tensor["path"]: tensor["shape"] for tensor in found["tensors"]} == {
        "rows[0]": [1], "rows[1]": [2], "state.w": [3]}
    assert fields_in(found) == {"state.step": "7"}
