"""The rows of the memory table in docs/performance.md that no other test holds to a cap."""

import json

import numpy as np
import pytest
from program import capped, run

FLOATS = 24_000_000


@pytest.mark.parametrize("to", ["pb", "grpc", "tf:pb"])
def test_json_numbers_need_64_mib(to, tmp_path):
    (tmp_path / "a.json").write_bytes(b'{"floatVal":[' + b"1," * (FLOATS - 1) + b"2]}")
    run("convert", "a.json", "--to", to, "-o", "out", cwd=tmp_path, **capped())
    assert (tmp_path / "out").read_bytes().endswith(np.array([1, 2], "<f4").tobytes())


@pytest.mark.parametrize("start, row, end", [
    (b'{"instances": [', b"[%s],", b"[%s]]}"),
    (b'{"instances": [', b'{"x": [%s]},', b'{"x": [%s]}]}'),
    (b"", b'{"x": [%s]}\n', b'{"x": [%s]}\n'),
], ids=["nested", "named", "lines"])
def test_rows_from_a_pipe_need_64_mib(start, row, end, tmp_path):
    cells = b",".join(b"%d.5" % (i % 10) for i in range(1000))
    text = start + row % cells * 11_999 + end % cells.replace(b"9.5", b"-1")
    run("convert", "-", "--transpose=1,0", "-o", tmp_path / "a.npy", stdin=text, **capped())
    wanted = np.tile(np.arange(1000) % 10 + 0.5, (12_000, 1))
    wanted[-1, 9::10] = -1
    assert np.array_equal(np.load(tmp_path / "a.npy"), wanted.T)
    for command in ["validate", "inspect"]:
        run(command, "-", stdin=text, **capped())


@pytest.mark.parametrize("values", [
    lambda count: b"float_val: [" + b"1.5, " * (count - 1) + b"2]",
    lambda count: b"float_val: 1.5\n" * (count - 1) + b"float_val: 2",
    lambda count: b'tensor_content: "' + rb"\000\000\300?" * (count - 1) + rb'\000\000\000@"',
], ids=["list", "lines", "bytes"])
def test_a_text_proto_in_64_mib(values, tmp_path):
    count = 5_000_000
    head = b"dtype: DT_FLOAT tensor_shape { dim { size: %d } }\n" % count
    (tmp_path / "a.txtpb").write_bytes(head + values(count))
    run("convert", "a.txtpb", "-o", "a.npy", cwd=tmp_path, **capped())
    read = np.load(tmp_path / "a.npy")
    assert read.shape == (count,) and (read[:-1] == 1.5).all() and read[-1] == 2


def test_examples_need_their_columns_and_30_bytes_a_row(tmp_path):
    rows = 1_000_000
    np.savez(tmp_path / "a.npz", id=np.arange(rows), x=np.ones((rows, 2), np.float32))
    run("convert", "a.npz", "-o", "a.tfrecord", cwd=tmp_path, **capped())
    run("validate", "a.tfrecord", cwd=tmp_path, **capped())
    run("convert", "a.tfrecord", "-o", "b.npz", cwd=tmp_path, **capped(extra=(16 + 30) * rows))
    assert np.array_equal(np.load(tmp_path / "b.npz")["id"].ravel(), np.arange(rows))


@pytest.mark.parametrize("key", ["instances", "examples"])
def test_named_rows_for_a_server_need_their_values_and_64_mib(key, tmp_path):
    rows = 1_000_000
    (tmp_path / "a.json").write_text(json.dumps({key: [{"a": 1, "b": "x"}] * rows}))
    run("validate", tmp_path / "a.json", "--server", "tf-serving", **capped(extra=2 * 16 * rows))


def test_an_object_needs_800_bytes_a_member(tmp_path):
    members = 300_000
    (tmp_path / "a.json").write_text(json.dumps({f"key{i}": i for i in range(members)}))
    run("validate", tmp_path / "a.json", "--from", "plain", **capped(extra=800 * members))
