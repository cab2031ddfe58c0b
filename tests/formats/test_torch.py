"""Files that PyTorch wrote (testdata/make_torch.py), and damaged ones that are made here."""

import io
import json
import pickle
import struct
import zipfile

import numpy as np
import pytest
from arrays import load, npy, same
from checkpoints import FLOATS, archive, view
from program import TESTDATA, convert, report, run
from reports import faults, fields_in

FOLDER = TESTDATA / "torch"


def findings(data, status=1):
    return report("validate", "-", stdin=data, status=status)["findings"]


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


VECTOR = view([4], [1])
ARRAY_OPCODES = pickle.dumps(np.arange(1, 5, dtype="f"), 2)[2:-1]
ARGUMENTS = VECTOR.split(b"\n", 2)[2][:-1]


@pytest.mark.parametrize("opcodes, dtype", [
    (b"ctorch.nn.parameter\nParameter\n(" + VECTOR + b"tR", "f"),
    (b"ctorch._tensor\n_rebuild_from_type_v2\n(ctorch._utils\n_rebuild_tensor_v2\n"
     b"ctorch\nTensor\n" + ARGUMENTS + b"}tR", "f"),
    (b"ctorch._utils\n_rebuild_device_tensor_from_cpu_tensor\n(" + VECTOR
     + b"ctorch\nfloat16\nVxla:0\nI00\ntR", "e"),
    (b"ctorch._utils\n_rebuild_device_tensor_from_numpy\n(" + ARRAY_OPCODES
     + b"ctorch\nfloat32\nVxla:0\nI00\ntR", "f"),
    (b"ctorch._utils\n_rebuild_tensor_v2\n(P('storage', <class 'torch.FloatStorage'>, '0', 'cpu',"
     b" 4)\nI0\n(I4\nt(I1\ntI00\n}tR", "f"),
    (b"ccollections\nOrderedDict\n(((S'w\\x31\\t'\n" + VECTOR + b"lltR", "f"),
], ids=["parameter", "subclass", "device", "device by NumPy", "protocol 0", "Python 2"])
def test_another_way_to_pickle_a_tensor(opcodes, dtype):
    assert same(load(convert(archive(opcodes + b"."), "--to=npy")), np.arange(1, 5, dtype=dtype))


def test_a_copy_that_its_device_would_round():
    opcodes = (b"ctorch._utils\n_rebuild_device_tensor_from_cpu_tensor\n(" + VECTOR
               + b"ctorch\nbool\nVxla:0\nI00\ntR.")
    result = run("convert", "-", "--to=npy", stdin=archive(opcodes), rule="unsupported-dtype")
    assert b"would change on the way to its device" in result.stderr


def frozen(state, constant):
    return archive(state + b".", **{
        "constants.pkl": b"(" + constant + b"t.", "constants/0": struct.pack("<4f", 8, 9, 0, 0),
        "code/__torch__.py": b""})


def test_the_constants_of_a_frozen_module():
    file = frozen(b"}Vw\n" + VECTOR + b"s", view([2], [1]))
    saved = np.load(io.BytesIO(convert(file, "--to=npz")))
    assert {name: list(saved[name]) for name in saved} == {
        "w": [1, 2, 3, 4], "CONSTANTS.c0": [8, 9]}


def test_a_constant_that_cannot_be_decoded_has_its_name():
    flags = view([4], [1], offset=8, count=16).replace(b"Float", b"Bool")
    file = frozen(b"}Vw\n" + VECTOR + b"s", flags.replace(b"}tR", b"}}Vneg\nI01\nstR"))
    [found] = report("validate", "-", stdin=file, status=1)["findings"]
    assert (found["rule"], found["path"]) == ("unsupported-dtype", "CONSTANTS.c0")
    assert "is a negated view of a type without negation" in found["message"]
    assert load(convert(file, "--select=w", "--to=npy")).tolist() == [1, 2, 3, 4]


def test_a_weight_with_the_name_of_a_constant():
    file = frozen(b"}VCONSTANTS.c0\n" + VECTOR + b"s", VECTOR)
    said = run("convert", "-", "--to=vertex:json", stdin=file, status=1).stderr
    assert b"error[duplicate-field]: CONSTANTS.c0: two tensors are both named" in said


def test_a_module_that_python_2_saved():
    def ordered(pairs):
        return b"ccollections\nOrderedDict\n((" + pairs + b"ltR"

    module = (b"cnet\nNet\n)\x81(S'_parameters'\n" + ordered(b"(S'weight'\n" + VECTOR + b"l")
              + b"S'_modules'\n" + ordered(b"") + b"db.")
    assert json.loads(convert(archive(module), "--to=plain")) == {"weight": [1, 2, 3, 4]}


def test_a_view_of_a_storage():
    def window(offset):
        # The id of a storage may end with a view's key, offset and size.
        return archive(view([2], [1]).replace(b"tQ", b"(V1\nI%d\nI2\nttQ" % offset) + b".")

    assert load(convert(window(2), "--to=npy")).tolist() == [3, 4]
    assert [rule for rule, _ in faults("-", window(3))] == ["corrupt"]


def test_a_tensor_of_too_many_dimensions():
    assert faults("-", archive(view([1] * 65, [1] * 65) + b".")) == [
        ("limit", "the shape has more than 64 dimensions")]


def test_an_array_in_neither_c_nor_fortran_order():
    array = np.arange(24, dtype="f").reshape(2, 3, 4)

    class Permuted:
        """As NumPy 2.5 pickles it: the memory as it lies, and the order of the axes."""

        def __reduce__(self):
            return np.core.numeric._frombuffer, (
                array.tobytes(), array.dtype, array.shape, "K", (1, 2, 0))

    file = archive(pickle.dumps({"w": Permuted()}, 5))
    assert same(load(convert(file, "--to=npy")), array.transpose(1, 2, 0))


def test_bytes_and_complex_numbers_beside_tensors():
    state = {"w": np.ones(2), "empty": b"", "tag": bytearray(b"best"), "z": np.complex64(1j)}
    summary = report("inspect", "-", stdin=archive(pickle.dumps(state, 3)))
    assert fields_in(summary) == {"empty": "", "tag": "best"}
    assert [(tensor["path"], tensor["dtype"]) for tensor in summary["tensors"]] == [
        ("w", "float64"), ("z", "complex64")]


def test_a_program_of_torch_export():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as output:
        output.writestr("model/archive_format", "pt2")
        output.writestr("model/.data/version", "6")
    assert "torch.export" in dict(faults("-", file.getvalue()))["unknown-format"]


def test_numpy_scalars_beside_tensors():
    scalars = {"done": np.True_, "step": np.int32(-3), "seed": np.uint64(2**63),
               "tag": np.str_("best")}
    summary = report("inspect", "-", stdin=archive(pickle.dumps({"w": np.ones(2)} | scalars, 2)))
    assert fields_in(summary) == {name: str(value) for name, value in scalars.items()}


def test_a_masked_array():
    file = npy(np.array({"x": np.ma.masked_array([1, 2], [0, 1])}))
    assert b"masked" in run("convert", "-", "--to=npz", stdin=file, rule="unsupported-dtype").stderr


def test_a_tensor_of_pytorch_in_a_numpy_file():
    header = npy(np.array({}))[:128]
    file = header + b"\x80\x02}Vx\nctorch._utils\n_rebuild_tensor_v2\n)Rs."
    assert b"torch.save" in run("convert", "-", "--to=npz", stdin=file,
                                rule="unsupported-dtype").stderr


def test_a_transposed_view_of_a_deflated_member():
    matrix = np.random.default_rng(0).integers(0, 9, (1500, 1500), np.int16)
    file = archive(view([1500, 750], [1, 1500], count=matrix.size // 2) + b".",
                   zipfile.ZIP_DEFLATED, **{"data/0": matrix.tobytes()})
    expected = np.frombuffer(matrix.tobytes(), "f").reshape(750, 1500).T
    assert convert(file, "--to=npy")[128:] == npy(np.ascontiguousarray(expected))[128:]


def test_statistics_of_a_large_view_with_gaps():
    matrix = np.random.default_rng(0).standard_normal((400, 400), "f")
    part = matrix.T[::2]
    file = archive(view(part.shape, [2, 400], count=matrix.size) + b".",
                   **{"data/0": matrix.tobytes()})
    [found] = report("inspect", "-", stdin=file)["tensors"]
    assert (np.float32(found["min"]), np.float32(found["max"])) == (part.min(), part.max())
    assert found["mean"] == pytest.approx(part.mean(dtype="d"))
