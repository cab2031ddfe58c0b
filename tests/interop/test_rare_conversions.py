"""Sound inputs that take seldom-used routes, and keep their values on them."""

import json

import numpy as np
import pytest
from arrays import load, npy, same
from program import convert, report, run


@pytest.mark.parametrize("encoding", ["protojson", "txtpb", "pb"])
def test_parameters_of_every_type(encoding):
    body = {"inputs": [{"name": "x", "datatype": "INT8", "shape": [1], "data": [1]}],
            "parameters": {"real": 0.1, "flag": True, "large": 2**64 - 1, "small": -1}}
    message = convert(json.dumps(body).encode(), f"--to=oip-request:{encoding}")
    back = convert(message, f"--from=oip-request:{encoding}", "--to=oip-request:json")
    assert json.loads(back) == body


def test_a_float32_in_a_text_proto_is_rounded_once():
    # As a double, this is halfway between 1 and the next float32.
    text = b"dtype: FLOAT shape: 1 float_val: 1.00000005960464477539062500000001"
    assert load(convert(text, "--to=npy")) == np.nextafter(np.float32(1), np.float32(2))


def test_ragged_lines_become_the_rows_of_a_message():
    rows = [{"a": [1, 2]}, {"a": [None, "b", {"c": []}]}]
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    message = convert(lines, "--from=instances:jsonl", "--to=vertex-predict-request:pb")
    assert json.loads(convert(message, "--to=instances")) == {"instances": rows}


def test_bytes_after_many_rows_of_text():
    rows = [{"a": f"w{i}"} for i in range(100_000)] + [{"a": {"b64": "/w=="}}]
    column = load(convert(json.dumps({"instances": rows}).encode(), "--to=npy"))
    assert same(column, np.array([row["a"].encode() for row in rows[:-1]] + [b"\xff"]))


def test_a_folder_of_json_files(tmp_path):
    convert(b'{"a": [1], "b": [2]}', "--to=plain:json", "-o", f"{tmp_path}/")
    assert {path.name: json.loads(path.read_text()) for path in tmp_path.iterdir()} == {
        "a.json": [1], "b.json": [2]}


def test_a_file_of_a_folder_is_known_by_its_first_bytes(tmp_path):
    (tmp_path / "a.npy").write_bytes(npy(np.ones(2)))
    (tmp_path / "b.bin").write_bytes(npy(np.ones(3)))
    (tmp_path / "notes.bin").write_text("Some words.")
    shapes = [tensor["shape"] for tensor in report("inspect", tmp_path)["tensors"]]
    assert shapes == [[2], [3]]


def test_rows_in_another_order_and_dtype(tmp_path):
    rows = np.random.default_rng(0).standard_normal((9, 4), "f")
    np.savez(tmp_path / "a.npz", x=rows, y=rows)
    np.savez(tmp_path / "b.npz", x=rows[[3, 1, 8, 0, 2, 7, 5, 4, 6]].astype("d"), y=rows)
    table = run("diff", "a.npz", "b.npz", "--ignore-dtype", "--table", "--sort=mismatched",
                cwd=tmp_path, status=1).stdout.decode().splitlines()
    assert table[1].startswith("x ") and "permuted-rows" in table[1]


def test_complex_values_that_are_not_finite(tmp_path):
    np.save(tmp_path / "a.npy", np.array([complex("nan"), complex("inf"), 1j]))
    np.save(tmp_path / "b.npy", np.array([complex("nan"), complex("inf"), 2j]))
    assert b"1 of 3" in run("diff", "a.npy", "b.npy", cwd=tmp_path, status=1).stdout


def test_many_short_dimensions_are_shown_flat():
    shown = run("inspect", "-", stdin=npy(np.zeros([2] * 16, "B"))).stdout
    assert b"..." in shown and len(shown) < 2000


def test_a_few_short_strings_in_each_batch_of_long_rows():
    rows = [{"id": f"row {i}", "text": "a" * 100_000} for i in range(20)]
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    assert json.loads(convert(lines, "--to=instances:json")) == {"instances": rows}
