"""Tables as people save them give the clean file's tensors, or a finding that names the cause."""

import csv
import io
import json

import numpy as np
import pytest
from arrays import npy
from program import convert, report, run

CLEAN = {"id": [1, 2], "width": [0.5, 1234.5], "note": ["a", "b"]}


def read(text, *flags):
    return json.loads(convert(text.encode(), "--to=plain", *flags))


def findings(data, *flags, status=1):
    return run("convert", "-", "--from=csv", "--to=plain", *flags, stdin=data,
               status=status).stderr.decode()


@pytest.mark.parametrize("text", [
    "id,width,note\n1,0.5,a\n2,1234.5,b",
    "\ufeffid,width,note\r\n1,0.5,a\r\n,,\r\n\r\n2,1234.5,b\r\n",
    "id,width,note\r1,0.5,a\r2,1234.5,b\r",
    '"id","width","note"\n"1","0.5","a"\n"","",""\n"2","1,234.50","b"\n',
    "id;width;note\n1;0,5;a\n2;1.234,5;b\n",
    "sep=;\nid;width;note\n1;0,5;a\n2;1\u00a0234,5;b\n",
    "id\twidth\tnote\n1\t.5\ta\n+2\t1.2345E+03\tb\n",
    "id, width, note,\n1, 0.5, a,\n2, 1234.5, b,\n",
    "Parts,,\nExported today,,\n,,\nid,width,note\n1,0.5,a\n2,1234.5,b\n",
    "Parts, all of them\n\nid;width;note\n1;0,5;a\n2;1234,5;b\n",
])
def test_spellings_of_one_table(text):
    assert repr(read(text)) == repr(CLEAN)


@pytest.mark.parametrize("data, place, cause, rule", [
    (b"a,b\n1,2\n\n3\n", "4:1", "1 cell", "ragged"),
    (b"price\n1,5\n2,5\n", "2:1", "decimal comma", "ragged"),
    (b'a,b\n1,"x\n2,y\n', "2:1", "never closed", "syntax"),
    (b'a,b\n1,"x"y\n', "2:6", "quote", "syntax"),
    (b"a;b\n1;1,234\n", "2:3", "thousands", "value-type"),
    (b"a;b\n1;1,5\n2;2.5\n", "3:3", "decimal comma", "value-type"),
    (b"a,a\n1,2\n", "1:1", "duplicate-field", "duplicate-field"),
    (b"a,b\n1,caf\xe9\n", "2:3", "UTF-8", "syntax"),
    (b"1,2\n3,x\n", "2:3", "'x'", "value-type"),
    (b"a,b\n1,99999999999999999999\n", "2:3", "value-range", "value-range"),
    (b"Report,\n1,2\n", "1:1", "title", "missing-field"),
    (b"a,b\n", "1:1", "no rows", "empty-input"),
])
def test_refusals(data, place, cause, rule):
    said = findings(data)
    assert f":{place}: error[{rule}]" in said and cause in said


@pytest.mark.parametrize("data, cause", [
    (b"a,b\n1,5%\n", "is no number"),
    (b"a,b\n1,2\n2,3\n3,x\n4,y\n", "is no number"),
    (b"id,25\n1,2\n", "--header no"),
])
def test_guesses_are_warnings(data, cause):
    assert cause in findings(data, status=0)


def test_dtypes_and_headers():
    assert repr(read("a,b\n9007199254740993,NA\n1,\n2,3\n")) == (
        "{'a': [9007199254740993, 1, 2], 'b': [nan, nan, 3.0]}")
    assert read(",0,1\n0,TRUE,x\n") == {"Unnamed: 0": [0], "0": [True], "1": ["x"]}
    assert read("1,2\n3,4\n", "--header=yes") == {"1": [3], "2": [4]}
    assert read("1,x\n3,y\n", "--header=no") == [[1, "x"], [3, "y"]]
    assert read("a,b\n007,1\n", "--expect=a:string[n]", "--expect=b:int8[n]") == {
        "a": ["007"], "b": [1]}
    assert convert(b"1,2\n", "--dtype=int8", "--to=npy") == npy(np.array([[1, 2]], np.int8))
    assert "value-range" in findings(b"1,200\n", "--dtype=int8")


@pytest.mark.parametrize("last, expected", [
    ("7", 7), ("7.5", 7.5), ("7.0", 7.0), ("7,5", 7.5), ("07", "07")])
def test_the_last_row_of_a_long_table_counts(last, expected):
    table = read("a;b\n" + "".join(f"{i};1\n" for i in range(50_000)) + f"50000;{last}\n")
    assert table["a"] == list(range(50_001))
    assert table["b"][-1] == expected and type(table["b"][0]) is type(expected)


@pytest.mark.parametrize("name, separator", [("csv", ","), ("tsv", "\t")])
def test_written_tables(name, separator):
    notes = ['a, "b"', "c\nd", " e;", ""]
    table = {"note": notes, "x": [[0.1, 1e300]] * 4, "n": [2**63 - 1] * 4}
    written = convert(json.dumps(table).encode(), "--to", name)
    assert list(csv.reader(io.StringIO(written.decode()), delimiter=separator)) == [
        ["note", "x[0]", "x[1]", "n"], *[[note, "0.1", "1e300", str(2**63 - 1)] for note in notes]]
    assert report("inspect", "-", stdin=written)["format"] == name
    assert read(written.decode())["note"] == notes
    for dtype in ["int8", "uint64", "float16", "float32", "float64", "bool"]:
        matrix = npy((np.random.default_rng(0).random((9, 2)) * 100).astype(dtype))
        assert convert(convert(matrix, "--to", name), "--dtype", dtype, "--to=npy") == matrix


def test_formulas_stay_text():
    body = b'{"@a": ["=1+2", "-1", "+x"]}'
    assert b"error[lossy]" in run("convert", "-", "--to=csv", stdin=body, status=1).stderr
    assert convert(body, "--to=csv", "--values=typed") == b"'@a\n'=1+2\n-1\n'+x\n"
    assert convert(body, "--to=csv", "--values=raw") == b"@a\n=1+2\n-1\n+x\n"


def test_json_stays_json_under_any_name(tmp_path):
    for text, name in [("[[1,2],\n[3,4]]", "plain:json"), ("1\n2\n", "instances:jsonl"),
                       ('"a"\n1\n', "csv")]:
        (tmp_path / "x.csv").write_text(text)
        assert report("inspect", tmp_path / "x.csv")["format"] == name
