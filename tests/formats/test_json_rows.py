"""Rows of JSON bodies and lines: mixed, ragged and long ones."""

import json

import numpy as np
import pytest
from arrays import load, same
from payloads import jsonl
from program import convert, report, run
from reports import assert_reported, rules


def test_bytes_after_many_rows_of_text():
    rows = [{"a": f"w{i}"} for i in range(100_000)] + [{"a": {"b64": "/w=="}}]
    column = load(convert(json.dumps({"instances": rows}).encode(), "--to=npy"))
    assert same(column, np.array([row["a"].encode() for row in rows[:-1]] + [b"\xff"]))


def test_a_few_short_strings_in_each_batch_of_long_rows():
    rows = [{"id": f"row {i}", "text": "a" * 100_000} for i in range(20)]
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    assert json.loads(convert(lines, "--to=instances:json")) == {"instances": rows}


MIXED_ROWS = [
    [["a", 1], ["b", 2]],
    [[1, "a"], [2, "b"], [3, "c"]],
    [[True, [1, 2, 3]], [False, [4, 5, 6]]],
    [[0.5, "a", True], [1.5, "b", False], [2.5, "c", True]],
]


@pytest.mark.parametrize("rows", MIXED_ROWS)
@pytest.mark.parametrize("spelled, index", [
    ("0", 0), ("-1", -1), (":", np.s_[:]), ("1:", np.s_[1:]), ("::-1", np.s_[::-1]),
])
def test_a_slice_of_mixed_rows_takes_rows(rows, spelled, index):
    cases = [({"instances": rows}, rows[index]),
             ({"instances": [{"t": row} for row in rows]}, {"t": rows[index]})]
    # Without a schema, only rows of scalars are read as columns.
    if not any(isinstance(cell, list) for cell in rows[0]):
        cases += [(rows, rows[index]), ({"t": rows}, {"t": rows[index]})]
    for given, expected in cases:
        result = convert(jsonl(given), f"--slice={spelled}", "--to=plain", "--strict")
        assert json.loads(result) == expected


@pytest.mark.parametrize("rows", [MIXED_ROWS[0], MIXED_ROWS[3]])
def test_an_empty_slice_of_mixed_rows_has_no_rows(rows):
    assert json.loads(convert(jsonl(rows), "--slice=0:0", "--to=plain")) == []


@pytest.mark.parametrize("target", ["plain", "npy", "vertex", "vertex-request:pb"])
def test_a_path_into_mixed_rows_is_a_column_for_every_target(target):
    written = convert(jsonl(MIXED_ROWS[1]), "--select=[1]", "--to", target)
    assert load(convert(written, "--to=npy")).tolist() == ["a", "b", "c"]


def test_mixed_rows_that_a_reshape_pulls_apart():
    data = jsonl({"instances": [{"t": row} for row in MIXED_ROWS[2]]})
    assert_reported(data, "columns", "--reshape=-1", "--to=plain")
    result = convert(data, "--reshape=-1", "--to=plain")
    assert json.loads(result) == {"t": [[True, False], [1, 2, 3, 4, 5, 6]]}


@pytest.mark.parametrize("row, column", [(2, 0), (0, 1), (1, 2)])
@pytest.mark.parametrize("key", ["", "t", "instances"])
def test_a_null_cell_is_placed_by_row_and_then_column(row, column, key):
    rows = [list(cells) for cells in MIXED_ROWS[3]]
    rows[row][column] = None
    data = jsonl({key: rows} if key else rows)
    [finding] = report("inspect", "-", stdin=data, rule="value-type")["findings"]
    assert finding["path"] == f"{key}[{row}][{column}]"
    assert finding["column"] == data.index(b"null") + 1


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("echo", [{"instance": [1, 2]}, {"instance": {"a": 1}}, {"key": "k"}])
def test_a_batch_result_keeps_its_row_axis(count, echo):
    data = jsonl(*[{**echo, "prediction": [0.5, 0.25]}] * count)
    result = load(convert(data, "--select=prediction", "--to=npy"))
    assert same(result, np.array([[0.5, 0.25]] * count))


@pytest.mark.parametrize("errors", [[1, 2], [0.5, 0.25], ["no", "yes"], [[1], [2]], [True, False]])
def test_a_column_named_error(errors):
    data = jsonl(*[{"error": error, "x": i} for i, error in enumerate(errors)])
    assert json.loads(convert(data, "--to=plain")) == {"error": errors, "x": [0, 1]}


def test_an_error_reply_is_still_quoted():
    assert b"no model" in run("convert", "-", stdin=jsonl({"error": "no model"}),
                              rule="unknown-format").stderr


@pytest.mark.parametrize("rows", [[[1], [2, 3]], {"t": [[], [0.5]]}, [[[1]], [[2], [3]]]])
@pytest.mark.parametrize("encoding", ["pb", "txtpb"])
def test_ragged_rows_fare_alike_however_the_target_is_named(rows, encoding, tmp_path):
    output = tmp_path / f"r.{encoding}"
    assert b"warning[ragged]" in run("convert", "-", "-o", output, stdin=jsonl(rows)).stderr
    assert output.read_bytes() == convert(jsonl(rows), f"--to=vertex:{encoding}")


@pytest.mark.parametrize("spec, expected", [
    ("int64[-1,-1]", []), ("string[-1,-1]", ["dtype-mismatch"]), ("int64[-1]", ["shape-mismatch"]),
    ("int64[-1,-1,-1]", ["shape-mismatch"]), ("int64[3,-1]", ["shape-mismatch"]),
    ("uint8[-1,-1]", ["value-range"]),
])
@pytest.mark.parametrize("body", [
    {"instances": [{"x": [1]}, {"x": [2, 300]}]}, {"inputs": {"x": [[1], [2, 300]]}},
    {"instances": [[1], [2, 300]]},
])
def test_ignoring_ragged_ignores_nothing_else(body, spec, expected):
    result = report("validate", "-", "--ignore=ragged", f"--expect=x:{spec}", stdin=jsonl(body),
                    status=len(expected))
    assert rules(result) == expected
