"""--finite and --range."""

import json

import numpy as np
import pytest
from arrays import npy
from program import report, run


def findings(data, *options, status=1):
    data = data.encode() if isinstance(data, str) else data
    return report("validate", "-", *options, stdin=data, status=status)["findings"]


ROWS = [{"a": [1, 2], "b": "x,]"}, {"a": [3, 4], "b": '"'}, {"b": "", "a": [5, 777]}]
BODIES = {
    "nested": (json.dumps([[1, 2], [3, 777]], indent=1), "[1, 1]"),
    "columns": (json.dumps({"inputs": {"n": [1], "a": [1, 777]}}, indent=1), "a[1]"),
    "rows": (json.dumps({"instances": ROWS}, indent=1), "a[2, 1]"),
    "lines": ("".join(json.dumps(row) + "\n" for row in ROWS), "a[2, 1]"),
    "bodies": ('{"instances": [1]}\n{"instances": [2, 777]}\n', "[1][1]"),
    "mixed rows": (json.dumps({"instances": [["x", 1], ["y", 777]]}, indent=1), "[1][1]"),
    "ragged": ('{"examples": [{"a": [1]}, {},\n {"a": [2,\n 777]}]}', "a[2, 1]"),
    "vertex": ('{"dtype": "INT64", "shape": [2],\n"int64Val": ["1",\n"777"]}', "[1]"),
    "oip": ('{"inputs": [{"name": "a", "datatype": "FP32", "shape": [1, 2],\n"data": [1,\n777]}]}',
            "a[0, 1]"),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_violation_has_its_index_and_its_place(name):
    text, path = BODIES[name]
    [finding] = findings(text, "--range", "0..9")
    assert (finding["rule"], finding["path"]) == ("out-of-bounds", path)
    line = text.split("\n")[finding["line"] - 1]
    assert line[finding["column"] - 1:].lstrip('"').startswith("777")


@pytest.mark.parametrize("dtype, value, inside, outside", [
    ("int64", 2**63 - 1, f"{2**63 - 1}..", f"..{2**63 - 2}"),
    ("int64", -2**63, f"..{-2**63}", f"{-2**63 + 1}.."),
    ("uint64", 2**64 - 1, f"-1..{2**64}", f"..{2**64 - 2}"),
    ("uint8", 3, "2.5..3.5", "3.1..3.9"),
    ("int8", 127, "..1e30", "128.."),
    ("float32", 0.1, "0.1..0.1", "..0.09999999"),
    ("float32", 2**24, f"..{2**24 + 1}", f"{2**24 + 1}.."),
    ("float64", 0.1, "0.1..0.1", "0.10000000000000002.."),
    ("float16", 0.1, "0.1..100000.5", "0.1001.."),
    ("float64", np.inf, "0..", "..1e308"),
    ("bool", True, "1..1", "0..0"),
])
def test_bounds_are_inclusive_and_exact(dtype, value, inside, outside):
    data = npy(np.array([value], dtype))
    assert findings(data, f"--range={inside}", status=0) == []
    assert [f["rule"] for f in findings(data, f"--range={outside}")] == ["out-of-bounds"]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
def test_every_violation_is_counted_and_the_first_are_named(dtype):
    values = np.zeros((1000, 300), dtype)
    values[[5, 600, 700, 800, 999], 7] = [np.nan, np.inf, -np.inf, np.nan, np.nan]
    found = findings(npy(values), "--finite")
    assert [f["path"] for f in found] == ["[5, 7]", "[600, 7]", "[700, 7]"]
    assert sum(f["count"] for f in found) == np.count_nonzero(~np.isfinite(values))


def test_nan_is_within_no_bounds():
    assert findings(npy(np.array([np.nan])), "--range", "0..")[0]["rule"] == "out-of-bounds"


@pytest.mark.parametrize("bounds", ["1", "..", "2..1", "a..", "0...5", "nan..", "idz:0..", "t:0.."])
def test_a_range_that_checks_nothing_is_wrong_usage(bounds):
    body = b'{"inputs": {"ids": [1], "t": ["a"]}}'
    assert b"--range" in run("validate", "-", "--range", bounds, stdin=body, status=2).stderr


def test_convert_checks_what_it_would_write(tmp_path):
    body = b'{"inputs": {"ids": [1, 99], "mask": [7, 7]}}'
    run("convert", "-", "--range", "i*:0..5", "-o", tmp_path / "x.npz", stdin=body,
        rule="out-of-bounds")
    assert not (tmp_path / "x.npz").exists()
    run("convert", "-", "--range", "i*:0..5", "--slice", ":1", "-o", tmp_path / "x.npz", stdin=body)
