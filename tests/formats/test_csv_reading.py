"""A table is read as its writer meant it, or refused with the option that settles the doubt."""

import csv
import io
import json
import shlex

import numpy as np
import pytest
from arrays import npy
from program import convert, run

NAN = float("nan")


def attempt(text, *flags, status=0):
    return run("convert", "-", "--from=csv", "--to=plain", *flags, stdin=text.encode(),
               status=status)


def same(found, expected):
    return json.dumps(found, sort_keys=True) == json.dumps(expected, sort_keys=True)


@pytest.mark.parametrize("text, flags, expected", [
    ("\n,\na,b\n1,2\n\n3,4\n\n", "", {"a": [1, 3], "b": [2, 4]}),
    ("a,b\n,\nx,2\n,\ny,4\n,\n", "", {"a": ["x", "y"], "b": [2, 4]}),
    ("a,b\n1,2\n,\n3,4\n,\n", "--empty-rows=skip", {"a": [1, 3], "b": [2, 4]}),
    ("a,b\r\n,\r\n1,2\r\n\r\n,\r\n", "--empty-rows=keep",
     {"a": [NAN, 1.0, NAN], "b": [NAN, 2.0, NAN]}),
    ("a\r\n\r\n1\r\n\r\n\r\n2\r\n\r\n", "--empty-rows=keep", {"a": [NAN, 1.0, NAN, NAN, 2.0]}),
    ("a\r\r\n1\r\r\n2\r\r\n", "", {"a": [1, 2]}),
    ('a\n1\n""\n2\n\n', "", {"a": [1.0, NAN, 2.0]}),
    ("0,1\n5,6\n", "--header=yes", {"0": [5], "1": [6]}),
    ("0,1,2\n", "", [[0, 1, 2]]),
    (",0\n0,1.5\n", "", {"Unnamed: 0": [0], "0": [1.5]}),
    ("5.1,3,a\n4.9,2,b\n", "", [[5.1, 3, "a"], [4.9, 2, "b"]]),
    ("land,2019,2020\nPeru,1,2\n", "", {"land": ["Peru"], "2019": [1], "2020": [2]}),
    ("id,0,1\n7,1,2\n", "", {"id": [7], "0": [1], "1": [2]}),
    ("zip,k\n02134,1\n94103,2\n", "", {"zip": ["02134", "94103"], "k": [1, 2]}),
    ("zip,k\n02134,1\n", "--dtype=zip=int32", {"zip": [2134], "k": [1]}),
    ("02134,1\n94103,2\n", "", [["02134", 1], ["94103", 2]]),
    ("01,02\n03,04\n", "--dtype=uint8", [[1, 2], [3, 4]]),
    ("t,k\n the, 1\na ,2 \n", "", {"t": [" the", "a "], "k": [1, 2]}),
    ("k,t\n1, the\n2, a\n", "", {"k": [1, 2], "t": [" the", " a"]}),
    ('k, t\n1, " a"\n2, b \n', "", {"k": [1, 2], "t": [" a", "b"]}),
    ('k,t\n1,"1,2"\n2,"1,2,3"\n', "", {"k": [1, 2], "t": ["1,2", "1,2,3"]}),
    ('k,t\n1,"1,2"\n2,"1,05"\n', "", {"k": [1, 2], "t": [1.2, 1.05]}),
    ('k,t\n1,"1,2"\n', "--dtype=t=float64", {"k": [1], "t": [1.2]}),
    ("k,t\n1,101 102\n2,7 8\n", "", {"k": [1, 2], "t": ["101 102", "7 8"]}),
    ("k,t\n1,101 102\n2,1 000\n", "", {"k": [1, 2], "t": [101102, 1000]}),
    ("k;t\n1,5;101 102\n", "", {"k": [1.5], "t": [101102]}),
    ("k;t\n1;1.234\n", "--dtype=t=int64", {"k": [1], "t": [1234]}),
    ("k;t\n1;1.234\n", "--dtype=t=float64", {"k": [1], "t": [1.234]}),
    ("k,t\n1,2\n2,x\n", "--dtype=*=string --dtype=k=int8", {"k": [1, 2], "t": ["2", "x"]}),
    ("k,t\n1,2\n2,x\n", "--select=k", [1, 2]),
    ("k\tt\n1.234\t1,5\n", "--dtype=t=string", {"k": [1.234], "t": ["1,5"]}),
    ("1,2\n3,x\n", "--dtype=[1]=string", [[1, "2"], [3, "x"]]),
    ("t\na; b\nc; d\n", "--header=yes", {"t": ["a; b", "c; d"]}),
    ("x y\n1.5 2.5\n", "", {"x": [1.5], "y": [2.5]}),
])
def test_read_without_a_doubt(text, flags, expected):
    result = attempt(text, *flags.split())
    assert same(json.loads(result.stdout), expected) and b"reinterpreted" not in result.stderr


@pytest.mark.parametrize("text, line, rule, option", [
    ("a,b\n1,2\n,\n3,4\n", 3, "missing-field", "--empty-rows keep"),
    (",\n1,2\n", 1, "missing-field", "--empty-rows skip"),
    ("a\nx\n\ny\n", 3, "missing-field", "--empty-rows keep"),
    ("0,1,2\n3,4,5\n", 1, "reinterpreted", "--header yes"),
    ("0\n0.5\n", 1, "reinterpreted", "--header yes"),
    ("a,1,2\nb,3,4\n", 1, "reinterpreted", "--header no"),
    ("a,2019,2019\nb,3,4\n", 1, "reinterpreted", "--header no"),
    ("alice,1990\nbob,1985\n", 1, "reinterpreted", "--header no"),
    ("cat,NA\ndog,1\n", 1, "reinterpreted", "--header no"),
    (",1,2\n0,0.5,1.5\n", 1, "reinterpreted", "--header yes"),
    ("1,2\nTrue,False\n", 1, "reinterpreted", "--header yes"),
    ("False,True\n1,2\n", 1, "reinterpreted", "--header yes"),
    ("a,True\nb,False\n", 1, "reinterpreted", "--header no"),
    ("1,#REF!\n2,3\n", 1, "reinterpreted", "--header yes"),
    ("about 1,2.5\n2,3\n", 1, "reinterpreted", "--header yes"),
    ('k,t\n1,"1,2"\n', 2, "value-type", "--dtype t=string"),
    ('k,t\n1,"101,102,103"\n', 2, "value-type", "--dtype t=int64"),
    ("k,t\n1,101 102\n", 2, "value-type", "--dtype t=string"),
    ("k;t\n1;1.234\n", 2, "value-type", "--dtype t=float64"),
    ("k,t\n1,2\n2,#DIV/0!\n", 3, "value-type", "--dtype t=string"),
    ("k,t\n" + "1,2\n" * 19 + "1,?\n" * 2, 21, "value-type", "--dtype t=string"),
    ("k,t\n1,9007199254740993\n2,\n", 2, "lossy", "--dtype t=float64"),
    ("t\na; b\nc; d\n", 2, "ragged", "--header yes"),
])
def test_a_doubt_is_an_error_whose_option_settles_it(text, line, rule, option):
    said = attempt(text, status=1).stderr.decode()
    assert f":{line}:" in said.splitlines()[0] and f"error[{rule}]" in said and option in said
    assert b"reinterpreted" not in attempt(text, *option.split()).stderr


@pytest.mark.parametrize("text, expected", [
    ("a,b\n1,2\n,\n", {"a": [1], "b": [2]}),
    ("a,b\n1,0.1\n2,0.2\n,\nTotal,0.3\n", {"a": [1, 2], "b": [0.1, 0.2]}),
    ("a;b\nx;1,5\ny;1.000,25\nSumme;1.001,75\n", {"a": ["x", "y"], "b": [1.5, 1000.25]}),
    ("a,b\nx,1\nTotal,5\n", {"a": ["x", "Total"], "b": [1, 5]}),
    ("Title,,\nland,2019,2020\nPeru,1,2\n", {"land": ["Peru"], "2019": [1], "2020": [2]}),
])
def test_what_stands_around_the_data_is_a_warning(text, expected):
    result = attempt(text)
    assert same(json.loads(result.stdout), expected) and b"warning[reinterpreted]" in result.stderr


@pytest.mark.parametrize("last, first", [("007", "0"), ('"101 102"', None), ("x", None)])
def test_a_late_cell_decides_as_an_early_one_does(last, first):
    text = "a,b\n" + "".join(f"{i},1\n" for i in range(50_000)) + last + ",1\n"
    result = attempt(text, status=0 if first else 1)
    assert json.loads(result.stdout)["a"][0] == first if first else b":50002:" in result.stderr


@pytest.mark.parametrize("options", [
    {}, {"header": "x, y\nmade today", "footer": "end"}, {"fmt": "%8.3f"}, {"fmt": "%06.2f"},
    {"newline": "\r\n", "header": "x y z"}], ids=str)
def test_savetxt(tmp_path, options):
    matrix = np.array([[0, 1, 2], [-1.5, 100, 0.25]])
    np.savetxt(tmp_path / "m.txt", matrix, **options)
    assert run("convert", tmp_path / "m.txt", "--strict", "--to=npy").stdout == npy(matrix)


@pytest.mark.parametrize("text, option", [("0\n0.5\n", b"--header"), ("1\n\n2\n", b"--empty-rows")])
def test_a_lone_column_does_not_pass_as_json_lines(tmp_path, text, option):
    (tmp_path / "x.csv").write_text(text)
    assert option in run("validate", tmp_path / "x.csv", status=1).stdout


@pytest.mark.parametrize("table", [
    b"a,b,note\n1,0.1,x\n", b'{"dataframe_records": [{"a": 1, "b": 0.1, "note": "x"}]}'])
def test_columns_take_the_dtype_of_the_only_input(table):
    assert convert(table, "--exclude=note", "--stack=1", "--expect=x:float32[-1,2]",
                   "--to=npy") == npy(np.array([[1, 0.1]], np.float32))


@pytest.mark.parametrize("data", [
    {"a": ["007", "1"]}, {"a": [" pad ", "x"], "b": [1, 2]}, {"a": ["", "x", ""]}, {"a": ["", ""]},
    {"a": ["x", "Total"], "b": [1, 1]}, {"a": ["NaN", "NaN"]}, {"a": ["1", "2", "x"]},
    {"a": ["1,2", "3,4"]}, {"a": ["101 102"]}, {"a b": ["1.5 2.5"]}, {"# a": [1e300, 2.0]},
    {"0": [1.5], "1": [2.5]}, {"a": ["x"], "1.5": [2.5]}, {"a": ["x"], "7": [2]},
    {"a": [1.0, NAN, 2.0, NAN], "b": [1.0, NAN, 2.0, NAN]}, {"a": ["x", ""], "b": ["y", ""]},
    {"a": [2**64 - 1]}, {" a": ["-"], "b ": [" "]}, [[0, 1], [2, 3]], [["a", "b"], ["c", "d"]],
    [["1", "2"], ["3", "x"]],
], ids=str)
@pytest.mark.parametrize("name", ["csv", "tsv"])
def test_a_written_table_reads_back_as_its_warnings_say(data, name):
    written = run("convert", "-", "--from=plain", "--to", name, stdin=json.dumps(data).encode())
    helps = [line.split("read it back with ")[1] for line in written.stderr.decode().splitlines()
             if "read it back with " in line]
    flags = shlex.split(" ".join(helps))
    assert same(json.loads(convert(written.stdout, "--from", name, "--to=plain", *flags)), data)


def test_what_the_csv_module_writes():
    rows = [["token", "id"], [" the", 1], ["a ", 2], ['"', 3], [",", 4], ["", 5], ["x\r\ny", 6]]
    for quoting in [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]:
        file = io.StringIO()
        csv.writer(file, quoting=quoting).writerows(rows)
        found = json.loads(attempt(file.getvalue(), "--strict").stdout)
        assert found == {name: list(cells) for name, *cells in zip(*rows)}


def test_sparse_records_are_refused_at_once():
    body = json.dumps({"dataframe_records": [{f"k{i}": 1} for i in range(4000)]}).encode()
    assert b"error[limit]" in run("validate", "-", stdin=body, status=1).stdout


def test_dtypes_by_name_in_json():
    body = b'{"a": [1], "b": [2], "c": [3]}'
    found = json.loads(convert(body, "--dtype=a=fp16", "--dtype=half", "--dtype=[ab]=double",
                               "--to=oip-request"))
    assert [one["datatype"] for one in found["inputs"]] == ["FP64", "FP64", "FP16"]
    assert b"matches no tensor" in run("convert", "-", "--dtype=z=int8", "--to=plain", stdin=body,
                                       status=2).stderr


def test_a_header_in_a_comment_costs_no_row():
    assert b"only comments" in attempt("# x y\n1 2\n3 4\n", "--header=yes", status=1).stderr


def test_a_name_with_an_index_is_no_text_proto(tmp_path):
    (tmp_path / "x.tsv").write_text("x[0]\n3\n1\n")
    assert json.loads(run("convert", tmp_path / "x.tsv", "--to=plain").stdout) == {"x[0]": [3, 1]}
