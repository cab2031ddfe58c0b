"""What rows and Examples cannot hold is said, whichever way they come and go."""

import json

import pytest
from program import convert, report, run

TABLE = b"a,b\n1,2\n3,4\n"


@pytest.mark.parametrize("rows", [
    b"id,x\n16777217,1\n,2\n", b'{"instances": [{"id": 16777217}, {"id": 0.5}]}',
    b'{"examples": [{"id": 16777217}, {"id": 0.5}]}', b'{"instances": [{"x": 1e-60}]}'])
def test_a_loss_on_the_way_to_examples_fails_strict(rows):
    result = run("convert", "-", "--to", "tf-example:tfrecord", "--strict", stdin=rows, status=1)
    assert b"[lossy]" in result.stderr


@pytest.mark.parametrize("to", ["tf-example:tfrecord", "tf-classify-request:pb"])
def test_rows_without_features_do_not_become_one(to):
    run("convert", "-", "--to", to, "--strict", stdin=b'{"examples": [{}, {}, {}]}', status=1)


def test_a_table_gives_an_example_for_each_row(tmp_path):
    lines = convert(TABLE, "--to", "tf-example:jsonl")
    assert len(lines.splitlines()) == 2
    assert convert(lines, "--to", "csv") == TABLE
    assert b"several-tensors" in run("convert", "-", "--to", "tf-example:pb", stdin=TABLE,
                                     status=1).stderr
    assert list(map(json.loads, convert(TABLE, "--to", "jsonl").splitlines())) == [
        {"a": 1, "b": 2}, {"a": 3, "b": 4}]


def test_rows_that_are_no_tensors_do_not_vanish_in_a_merge(tmp_path):
    body = b'{"instances": [{"a": 1}, {"a": "x"}, {"a": {"b": 2}}]}'
    (tmp_path / "x.pb").write_bytes(convert(body, "--to", "vertex-predict-request:pb"))
    run("convert", "x=x.pb", "y=-", "--to", "instances", stdin=b"[1]", cwd=tmp_path, status=1)


def test_protojson_refuses_what_its_reader_would_round():
    run("convert", "-", "--to", "vertex-predict-request:protojson", status=1,
        stdin=b'{"instances": [9007199254740993]}')


def test_a_feature_of_its_own_in_each_row():
    rows = [{"all": [i], f"key{i}": [i]} for i in range(3000)]
    records = convert(json.dumps({"instances": rows}).encode(), "--to", "tf-example:tfrecord")
    assert report("validate", "-", stdin=records)["valid"]
    assert list(map(json.loads, convert(records, "--to", "jsonl").splitlines())) == rows
