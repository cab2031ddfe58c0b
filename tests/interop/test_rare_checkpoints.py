"""Corners of GGUF, ONNX, shards and pickles that usual checkpoints do not have."""

import io
import json
import os
import pickle
import shutil
import struct
import subprocess
import zipfile

import numpy as np
import onnx
import pytest
from arrays import load, npy, same
from onnx import helper, numpy_helper
from program import convert, report, run
from test_checkpoints import GGUF, faults
from test_torch import archive, fields_in, view

U32, TEXT, ARRAY, F64 = 4, 8, 9, 12
Q5_0, Q8_0 = 6, 8


def gguf_text(text, order="<"):
    return struct.pack(order + "Q", len(text)) + text


def gguf(metadata=(), kind=0, count=1, data=struct.pack("<f", 7), order="<", alignment=32):
    header = b"GGUF" + struct.pack(order + "IQQ", 3, 1, len(metadata))
    for key, value_type, value in metadata:
        header += gguf_text(key) + struct.pack("<I", value_type) + value
    header += gguf_text(b"w", order) + struct.pack(order + "IQIQ", 1, count, kind, 0)
    return header + bytes(-len(header) % alignment) + data


def test_long_arrays_of_gguf_metadata_are_only_counted():
    numbers = struct.pack("<IQ", U32, 5000) + bytes(4 * 5000)
    file = gguf([(b"scale", F64, struct.pack("<d", 0.1)), (b"ids", ARRAY, numbers),
                 (b"words", ARRAY, struct.pack("<IQ", TEXT, 5000) + gguf_text(b"a") * 5000),
                 (b"rows", ARRAY, struct.pack("<IQ", ARRAY, 2) + numbers * 2)])
    summary = report("inspect", "-", stdin=file)
    assert fields_in(summary) == {
        "metadata.scale": "0.1", "metadata.ids": "an array of 5,000 items",
        "metadata.words": "an array of 5,000 items", "metadata.rows": "an array of 10,002 items"}
    assert summary["tensors"][0]["max"] == 7


def test_a_stated_alignment():
    def aligned(alignment):
        return gguf([(b"general.alignment", U32, struct.pack("<I", alignment))],
                    alignment=alignment)

    for alignment in [4, 24, 256]:
        assert convert(aligned(alignment), "--to=raw") == struct.pack("<f", 7)
    assert "multiple of 8" in faults("-", aligned(12))[0][1]


@pytest.mark.parametrize("order", "<>")
def test_the_scales_of_a_big_endian_gguf_may_have_either_order(order):
    random = np.random.default_rng(0)
    blocks = np.zeros(64, [("scale", order + "f2"), ("values", "i1", 32)])
    blocks["scale"] = random.uniform(0.01, 0.02, 64)
    blocks["values"] = random.integers(-128, 128, (64, 32))
    file = gguf(kind=Q8_0, count=64 * 32, data=blocks.tobytes(), order=">")
    result = run("convert", "-", "--to=raw", stdin=file)
    assert result.stdout == (blocks["scale"].astype("f4")[:, None] * blocks["values"]).tobytes()
    assert (b"as little" if order == "<" else b"as big") in result.stderr


def test_big_endian_blocks_with_a_wide_field_are_not_guessed_at():
    blocks = np.zeros(64, [("scale", ">f2"), ("high bits", ">u4"), ("low bits", "u1", 16)])
    blocks["scale"] = np.random.default_rng(0).uniform(0.01, 0.02, 64)
    file = gguf(kind=Q5_0, count=64 * 32, data=blocks.tobytes(), order=">")
    said = run("convert", "-", "--to=raw", stdin=file, status=1).stderr
    assert b"error[unsupported-dtype]: w: big-endian Q5_0 blocks cannot be decoded" in said


def test_gguf_parts_that_do_not_belong_together(tmp_path):
    first, second = (tmp_path / f"split-0000{i}-of-00002.gguf" for i in [1, 2])
    for copy in [first, second]:
        shutil.copy(GGUF / first.name, copy)
    assert "is not part 2 of 2" in faults(first)[0][1]
    shutil.copy(GGUF / second.name, second)
    data = bytearray(first.read_bytes())
    data[data.index(b"split.tensors.count") + len(b"split.tensors.count") + 4] += 1
    first.write_bytes(data)
    assert "its parts hold" in faults(first)[0][1]


def save_shards(folder, index="model", **shards):
    for file, names in shards.items():
        body = json.dumps({name: [1] for name in names}).encode()
        (folder / f"{file}.safetensors").write_bytes(convert(body, "--to=safetensors"))
    path = folder / f"{index}.safetensors.index.json"
    path.write_text(json.dumps({"weight_map": {
        names[0]: f"{file}.safetensors" for file, names in shards.items()}}))
    return path


def test_shards_that_hold_more_than_their_index_says(tmp_path):
    summary = report("inspect", save_shards(tmp_path, one="a", two="bc"))
    assert [tensor["path"] for tensor in summary["tensors"]] == list("abc")
    assert "the index does not say so" in summary["findings"][0]["message"]
    assert "duplicate-field" in dict(faults(save_shards(tmp_path, one="a", two="ba")))


def test_the_metadata_of_a_later_shard_is_a_loss(tmp_path):
    index = save_shards(tmp_path, one="a", two="b")
    (tmp_path / "two.safetensors").write_bytes(
        convert(b'{"b": [1]}', "--to=safetensors", "--set=metadata.note=late"))
    said = run("convert", index, "--to=safetensors").stderr
    assert b"warning[lossy]: safetensors has no place for metadata.note of two.safetensors" in said


def test_an_index_without_a_weight_map(tmp_path):
    (tmp_path / "index.json").write_text('{"metadata": {}}')
    [found] = report("inspect", tmp_path / "index.json", "--from=shards", status=1)["findings"]
    assert (found["rule"], found["message"]) == (
        "missing-field", "this is not one JSON object with a weight_map")


def test_a_folder_that_cannot_be_listed(tmp_path):
    (tmp_path / "locked").mkdir(0o300)
    # Root would read it all the same.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    result = subprocess.run([*as_user, "tenvert", "inspect", "locked"], capture_output=True,
                            cwd=tmp_path)
    (tmp_path / "locked").chmod(0o700)
    assert result.returncode == 2 and b"cannot read 'locked': Permission denied" in result.stderr


def test_a_folder_of_two_checkpoints(tmp_path):
    save_shards(tmp_path, "small", one="a")
    save_shards(tmp_path, "large", two="a")
    assert "several checkpoints" in faults(tmp_path)[0][1]


def onnx_weights(*dense, sparse=()):
    output = helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph([], "g", [], [output], dense, sparse_initializer=sparse)
    return helper.make_model(graph).SerializeToString()


def weight(name, **external):
    tensor = numpy_helper.from_array(np.ones(2, "f"), name)
    if external:
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in external.items():
            tensor.external_data.add(key=key, value=value)
    return tensor


SPARSE = helper.make_sparse_tensor(weight("w"), numpy_helper.from_array(np.array([1, 0])), [4])


@pytest.mark.parametrize("model, words", [
    (onnx_weights(sparse=[SPARSE]), "must ascend"),
    (onnx_weights(weight("")), "has no name"),
    (onnx_weights(weight("w"), weight("w")), "two initializers are named 'w'"),
    (onnx_weights(weight("w", location="data", offset="two")), "not a number of bytes"),
    (onnx_weights(weight("w", location="data", offset="4", length="8")), "too few for 8"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_onnx_weights_that_cannot_be_read(model, words, tmp_path):
    (tmp_path / "model.onnx").write_bytes(model)
    (tmp_path / "data").write_bytes(bytes(8))
    result = run("convert", tmp_path / "model.onnx", "--to=npz", status=1)
    assert words in result.stderr.decode()


def test_external_weights_cannot_be_piped():
    result = run("convert", "-", "--to=npz", stdin=onnx_weights(weight("w", location="data")),
                 status=1)
    assert b"standard input has no folder" in result.stderr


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
    result = run("convert", "-", "--to=npy", stdin=archive(opcodes), status=1)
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
    assert "torch.export" in faults("-", file.getvalue())[0][1]


def test_numpy_scalars_beside_tensors():
    scalars = {"done": np.True_, "step": np.int32(-3), "seed": np.uint64(2**63),
               "tag": np.str_("best")}
    summary = report("inspect", "-", stdin=archive(pickle.dumps({"w": np.ones(2)} | scalars, 2)))
    assert fields_in(summary) == {name: str(value) for name, value in scalars.items()}


def test_a_masked_array():
    file = npy(np.array({"x": np.ma.masked_array([1, 2], [0, 1])}))
    assert b"masked" in run("convert", "-", "--to=npz", stdin=file, status=1).stderr


def test_a_tensor_of_pytorch_in_a_numpy_file():
    header = npy(np.array({}))[:128]
    file = header + b"\x80\x02}Vx\nctorch._utils\n_rebuild_tensor_v2\n)Rs."
    assert b"torch.save" in run("convert", "-", "--to=npz", stdin=file, status=1).stderr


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
