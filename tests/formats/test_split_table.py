"""A table as pandas splits it, and data that only looks like a model's metadata."""

import json

import pytest
from program import convert, report, run


def inspected(value: object) -> tuple[str, list[tuple[str, list[int]]]]:
    found = report("inspect", "-", stdin=json.dumps(value).encode())
    return found["format"], [(each["path"], each["shape"]) for each in found["tensors"]]


@pytest.mark.parametrize("table", [
    {"columns": ["a", "b"], "data": [[1, 2], [3, 4], [5, 6]]},
    {"columns": ["a", "b"], "index": [0, 1, 2], "data": [[1, "x"], [None, "y"], [2.5, "z"]]},
    {"columns": [0, 1], "index": ["p", "q", "r"], "data": [[1, 2], [3, 4], [5, 6]]},
    {"columns": ["2019", "2020"], "data": [[1, 2], [3, 4], [5, 6]]},
])
def test_a_split_table_needs_no_key_around_it(table):
    columns = [(str(name), [3]) for name in table["columns"]]
    assert inspected(table) == inspected({"dataframe_split": table}) == ("mlflow:json", columns)


@pytest.mark.parametrize("value", [
    {"columns": [0, 2, 1], "data": [0.5, 1.5, 2.5]},
    {"columns": [0, 2, 1], "data": [[1, 2], [3, 4]]},
    {"columns": ["a"], "data": [[1]], "weights": [2]},
])
def test_other_objects_with_these_keys_are_plain(value):
    assert inspected(value)[0] == "plain:json"


def test_mlserver_needs_the_key_and_convert_adds_it():
    table = {"columns": ["a"], "data": [[1]]}
    body = json.dumps(table).encode()
    [found] = report("validate", "-", "--server=mlserver", stdin=body, status=1)["findings"]
    assert found["rule"] == "server-rejects"
    written = run("convert", "-", "--server=mlserver", stdin=body).stdout
    assert json.loads(written) == {"dataframe_split": table}


@pytest.mark.parametrize("inputs", [[[0, 1], [1, 1]], {"a": [0, 1]}, [{"a": 0}, {"a": 1}], []])
def test_a_data_set_is_no_models_metadata(inputs):
    _, tensors = inspected({"name": "xor", "inputs": inputs, "outputs": [[1], [0]]})
    assert ("outputs", [2, 1]) in tensors


def test_numbers_beside_a_backend_are_no_triton_config():
    assert ("input", [1, 2]) in inspected({"backend": "cpu", "input": [[0, 1]], "output": [1]})[1]


def test_mlflow():
    split = {"dataframe_split": {"columns": ["b", "a"], "data": [[1, None], [2, 2.5]]},
             "params": {"k": 1}}
    records = {"dataframe_records": [{"b": 1}, {"a": 2.5, "b": 2}], "params": {"k": 1}}
    for body in [split, records]:
        assert json.loads(convert(json.dumps(body).encode(), "--to=mlflow")) == split
    short = b'{"dataframe_split": {"columns": ["a", "b"], "data": [[1, 2], [3]]}}'
    assert b"data[1]" in run("validate", "-", stdin=short, rule="ragged").stdout
