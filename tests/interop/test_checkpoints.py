"""GGUF files, ONNX weights, shards and folders."""

import io
import gzip
import json
import shutil
import struct

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from program import TESTDATA, report, run

GGUF = TESTDATA / "gguf"
ARRAYS = {"a": np.arange(6, dtype=np.float32).reshape(2, 3), "b": np.arange(4, dtype=np.int64)}


def bits(arrays):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


def read(path, *options):
    return bits(np.load(io.BytesIO(run("convert", path, *options, "--to", "npz").stdout)))


def faults(path, stdin=b""):
    found = report("inspect", path, stdin=stdin, status=1)["findings"]
    return [(finding["rule"], finding["message"]) for finding in found]


@pytest.mark.parametrize("name, expected, kind", [
    ("blocks", "blocks", "gguf"), ("plain", "plain", "gguf"), ("big-endian", "plain", "gguf"),
    ("split-00001-of-00002", "plain", "shards")])
def test_gguf_values_are_those_of_the_package(name, expected, kind):
    assert read(GGUF / f"{name}.gguf") == bits(np.load(GGUF / f"{expected}.npz"))
    assert report("inspect", GGUF / f"{name}.gguf")["format"] == kind


def test_a_slice_may_start_within_a_block():
    expected = np.load(GGUF / "blocks.npz")["Q6_K"][1, 7:100]
    options = ["--select", "Q6_K", "--slice", "1,7:100", "--to", "raw"]
    assert run("convert", GGUF / "blocks.gguf", *options).stdout == expected.tobytes()


@pytest.mark.parametrize("exponent", [0, 1, 127, 130])
def test_mxfp4_is_e2m1_times_a_power_of_two(exponent):
    header = b"GGUF" + struct.pack("<IQQQcIQIQ", 3, 1, 0, 1, b"w", 1, 32, 39, 0)
    block = bytes([exponent, *(code | (15 - code) << 4 for code in range(16))])
    e2m1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6]
    expected = (np.array(e2m1 + e2m1[::-1]) * 2.0 ** (exponent - 127)).astype(np.float32)
    found = run("convert", "-", "--to", "raw", stdin=header.ljust(64, b"\0") + block).stdout
    assert found == expected.tobytes()


def test_nvfp4_is_e2m1_times_an_e4m3_for_each_16():
    header = b"GGUF" + struct.pack("<IQQQcIQIQ", 3, 1, 0, 1, b"w", 1, 64, 40, 0)
    block = bytes([0x38, 0x03, 0x7e, 0x7f, *[code | (code + 8) << 4 for code in range(8)] * 4])
    e2m1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6]
    expected = np.outer([1, 3 / 512, 448, 0], e2m1).astype(np.float32)
    found = run("convert", "-", "--to", "raw", stdin=header.ljust(64, b"\0") + block).stdout
    assert found == expected.tobytes()


@pytest.mark.parametrize("name", ["plain", "big-endian"])
def test_gguf_metadata(name):
    saved = run("convert", GGUF / f"{name}.gguf", "--to", "safetensors").stdout
    assert json.loads(saved[8:8 + struct.unpack_from("<Q", saved)[0]])["__metadata__"] == {
        "general.architecture": "test", "test.layers": "2", "test.epsilon": "0.25",
        "test.words": '["a", "b\\""]'}


def test_an_undecodable_type_blocks_only_itself():
    path = GGUF / "undecodable.gguf"
    assert b"Q8_K" in run("convert", path, "--to", "npz", status=1).stderr
    assert read(path, "--select", "norm") == bits({"norm": np.ones(4, np.float32)})


@pytest.mark.parametrize("length", [4, 10, 30, 100, 300, 700])
def test_a_cut_gguf(length):
    assert faults("-", (GGUF / "plain.gguf").read_bytes()[:length])[0][0] == "truncated"


@pytest.mark.parametrize("body, rule", [
    (struct.pack("<QQ", 2**60, 0), "truncated"),
    (struct.pack("<QQQcIIQ", 0, 1, 1, b"k", 9, 8, 2**63), "truncated"),
    (struct.pack("<QQQcI", 0, 1, 1, b"k", 9) + struct.pack("<IQ", 9, 1) * 99, "limit"),
    (struct.pack("<QQ", 2, 0) + b"".join(
        struct.pack("<QcIQIQ", 1, name, 1, 4, 0, 0) for name in [b"a", b"b"]) + bytes(64),
     "corrupt")])
def test_an_unsound_gguf_header(body, rule):
    assert faults("-", b"GGUF\3\0\0\0" + body)[0][0] == rule


def test_a_missing_part(tmp_path):
    [(_, message)] = faults(shutil.copy(GGUF / "split-00001-of-00002.gguf", tmp_path))
    assert "'split-00002-of-00002.gguf' is missing" in message


def save_model(path, typed=False, **options):
    tensors = [numpy_helper.from_array(array, name) for name, array in ARRAYS.items()]
    if typed:
        tensors = [helper.make_tensor(t.name, t.data_type, t.dims, ARRAYS[t.name].ravel().tolist())
                   for t in tensors]
    output = helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, [2, 3])
    graph = helper.make_graph([], "g", [], [output], tensors)
    onnx.save(helper.make_model(graph), str(path), **options)
    return path


def as_download_cache(folder):
    (folder.parent / "blobs").mkdir()
    for number, file in enumerate(sorted(folder.iterdir())):
        file.rename(folder.parent / "blobs" / str(number))
        file.symlink_to(f"../blobs/{number}")


@pytest.mark.parametrize("typed", [False, True])
def test_onnx_initializers(typed, tmp_path):
    model = save_model(tmp_path / "model.onnx", typed)
    assert read(model) == bits(ARRAYS)
    shown = run("inspect", model).stdout
    assert b"1 signature" in shown and b"2 tensors" in shown
    assert report("inspect", tmp_path)["tensors"] == report(
        "inspect", tmp_path / "model.onnx")["tensors"]
    model.write_bytes(model.read_bytes()[:60])
    assert b"truncated" in run("validate", model, status=1).stdout


def test_onnx_external_data(tmp_path):
    folder = tmp_path / "snapshot"
    folder.mkdir()
    model = save_model(folder / "m.onnx", save_as_external_data=True, location="data",
                       size_threshold=0)
    assert read(model) == bits(ARRAYS)
    as_download_cache(folder)
    assert read(model) == bits(ARRAYS)
    (folder / "data").unlink()
    assert "'data' is missing" in faults(model)[0][1]
    run("signature", model)


def save_shards(folder, **changes):
    folder.mkdir()
    for name, array in ARRAYS.items():
        np.savez(folder / f"{name}.npz", **{name: array})
    index = folder / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {"a": "a.npz", "b": "b.npz", **changes}}))
    return index


def test_shards_in_a_download_cache(tmp_path):
    index = save_shards(tmp_path / "snapshot")
    as_download_cache(index.parent)
    assert read(index) == read(index.parent) == bits(ARRAYS)


@pytest.mark.parametrize("changes, words", [
    ({"b": "c.npz"}, "'c.npz' is missing"), ({"c": "a.npz"}, "puts 'c' in 'a.npz'"),
    ({"b": "../model/b.npz"}, "outside")])
def test_an_index_that_does_not_fit_its_shards(changes, words, tmp_path):
    [(_, message)] = faults(save_shards(tmp_path / "model", **changes))
    assert words in message


def test_a_folder_of_tensor_files(tmp_path):
    run("inspect", tmp_path, status=2)
    (tmp_path / "layer").mkdir()
    np.save(tmp_path / "layer" / "out.npy", ARRAYS["a"])
    np.savez(tmp_path / "more.npz", b=ARRAYS["b"])
    (tmp_path / "config.json").write_text('{"hidden_size": 4}')
    assert read(tmp_path) == bits({"layer/out": ARRAYS["a"], "more.b": ARRAYS["b"],
                                   "config.hidden_size": np.array(4)})
    (tmp_path / "cut.npy").write_bytes((tmp_path / "layer" / "out.npy").read_bytes()[:-1])
    assert "in 'cut.npy'" in faults(tmp_path)[0][1]
    np.save(tmp_path / "more.npy", ARRAYS["a"])
    assert faults(tmp_path)[0][0] == "duplicate-field"


@pytest.mark.parametrize("name", ["last.bin", "last.ckpt", "last.pth.tar", "last.CKPT.gz"])
def test_a_folder_holds_checkpoints_under_their_other_names(name, tmp_path):
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack((TESTDATA / "torch/state-dict.pt").read_bytes()))
    (tmp_path / name.replace("last", "other")).write_bytes(pack(b"no checkpoint"))
    prefix = name.removesuffix(".gz").rpartition(".")[0]
    wanted = read(TESTDATA / "torch/state-dict.safetensors")
    assert read(tmp_path) == {f"{prefix}.{key}": value for key, value in wanted.items()}


@pytest.mark.parametrize("command, skip", [
    ("inspect", ["--exclude", "w"]), ("validate", ["--ignore", "unsupported-dtype"])])
def test_the_help_for_an_undecodable_tensor_names_an_option_of_the_command(command, skip):
    entries = [struct.pack("<QcIQIQ", 1, name, 1, 1, kind, 0)
               for name, kind in [(b"w", 999), (b"b", 0)]]
    file = (b"GGUF" + struct.pack("<IQQ", 3, 2, 0) + b"".join(entries)).ljust(100, b"\0")
    [finding] = report(command, "-", stdin=file, status=1)["findings"]
    assert [word for word in finding["help"].replace(",", "").split() if "--" in word] == skip[:1]
    run(command, "-", *skip, stdin=file)
