"""Large inputs, under a cap on the heap."""

import numpy as np
import onnx
import pytest
from arrays import npy
from program import TESTDATA, capped, report, run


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
    # The members of an object stay on the heap, which long arrays of numbers do not.
    members = ",".join(f'"k{index}": 0' for index in range(1_000_000))
    (tmp_path / "a.json").write_text("{" + members + "}")
    result = run("inspect", tmp_path / "a.json", "--from=plain", status=2, **capped(64))
    assert b"out of memory" in result.stderr


def test_a_declared_size_is_not_allocated():
    cut = npy(np.zeros(2, "u1")).replace(b"(2,), }" + b" " * 11, b"(200000000000,), }")
    assert report("validate", "-", stdin=cut, status=1)["findings"][0]["rule"] == "truncated"
