"""Limits and memory, under a cap on the heap."""

import io
import resource
import struct
import zipfile

import numpy as np
import onnx
import pytest
from arrays import npy
from program import TESTDATA, report, run


def capped(mebibytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)}


def header_of(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return file.getvalue()


def nested_lists(depth):
    message = b"\x3a\x01\x01"
    for _ in range(depth):
        size = len(message)
        message = b"\x5a" + bytes([size & 127 | 128, size >> 7]) + message
    return message


def zip_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", header_of((8,)) + bytes(30_000_000))
    declared = struct.pack("<I", 30_000_128)
    return file.getvalue().replace(declared, struct.pack("<I", 136))


@pytest.mark.parametrize("data, target", [
    (b"[" * 100_000, "npy"),
    (b'{"a":' * 257 + b"1" + b"}" * 257, "npy"),
    (b'{"a":' * 120 + b"1" + b"}" * 120, "vertex:pb"),
    (b"list_val {" * 5000, "json"),
    (nested_lists(101), "json"),
    (b"[" * 65 + b"1" + b"]" * 65, "npy"),
    (header_of((1,) * 65) + b"x", "json"),
    (header_of((10**12, 0)), "plain"),
    (header_of((10**12, 0)), "instances:jsonl"),
    (b"dtype: DT_FLOAT tensor_shape { dim { size: 1000000000 } }", "npy"),
    (zip_bomb(), "npy"),
], ids=range(11))
def test_past_a_limit(data, target):
    result = run("convert", "-", "--to", target, stdin=data, status=1, **capped(256))
    assert b"error[limit]" in result.stderr and not result.stdout


def test_a_proto_of_2_gib_is_refused_before_any_work(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "float32", (2**29,))
    for target in ["vertex:pb", "tf:pb", "onnx:txtpb", "oip-request:pb", "tf-warmup"]:
        result = run("convert", tmp_path / "a.npy", "--to", target, status=1, **capped(64))
        assert b"error[limit]" in result.stderr


@pytest.mark.parametrize("fortran", [False, True])
def test_large_files_stream_in_64_mib(fortran, tmp_path):
    path = tmp_path / "a.npy"
    np.lib.format.open_memmap(path, "w+", "float32", (5000, 5000), fortran)
    for target in ["json", "npy", "safetensors", "raw", "npz", "instances:json"]:
        run("convert", path, "--to", target, "-o", "/dev/null", **capped(64))
    assert b"all zero" in run("inspect", path, **capped(64)).stdout
    assert b"equal" in run("diff", path, path, **capped(64)).stdout


def test_a_cause_is_found_in_64_mib(tmp_path):
    values = np.arange(3000 * 2000, dtype=np.float32).reshape(3000, 2000) % 7
    np.savez_compressed(tmp_path / "a.npz", values.T.copy())
    np.savez_compressed(tmp_path / "b.npz", values)
    result = run("diff", tmp_path / "a.npz", tmp_path / "b.npz", status=1, **capped(64))
    assert b"--transpose 1,0" in result.stdout


def test_the_weights_of_a_model_are_skipped(tmp_path):
    model = onnx.load(str(TESTDATA / "models/masker.onnx"))
    model.graph.initializer.add(name="mask", raw_data=bytes(100 << 20))
    (tmp_path / "m").write_bytes(model.SerializeToString())
    assert b"optional" in run("signature", tmp_path / "m", **capped(64)).stdout


def test_running_out_of_memory_is_a_message(tmp_path):
    (tmp_path / "a.json").write_bytes(b"[" + b"0," * 20_000_000 + b"0]")
    assert b"out of memory" in run("inspect", tmp_path / "a.json", status=2, **capped(64)).stderr


def test_a_declared_size_is_not_allocated():
    cut = npy(np.zeros(2, "u1")).replace(b"(2,), }" + b" " * 11, b"(200000000000,), }")
    assert report("validate", "-", stdin=cut, status=1)["findings"][0]["rule"] == "truncated"
