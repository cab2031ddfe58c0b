"""Long inputs: bounded memory, no quadratic cost, and the same results as short ones."""

import gzip
import io
import json
import os
import struct

import numpy as np
import pytest
from arrays import load, npy, same
from payloads import flipped
from program import capped, convert, report, run
from row_messages import example, tfrecord

REQUEST = b'{"inputs":[{"name":"x","shape":[2],"datatype":"INT32","data":[%d,2]}]}\n'
LINES = 60_000
ROWS = 40_000
AWKWARD = ['],[', '},{"id":1}', 'say "a", "b"', "\\", '\\"]', "é\n", "[" * 9, ""]


@pytest.fixture(params=["file", "pipe"])
def run_on(request, tmp_path):
    def runner(command, data, *arguments, extra=0, status=0):
        (tmp_path / "in").write_bytes(data)
        source, stdin = (tmp_path / "in", b"") if request.param == "file" else ("-", data)
        return run(command, source, *arguments, stdin=stdin, status=status, **capped(extra=extra))

    return runner


def deflated(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def framed(rows, frame, newline="\n"):
    """Row i stands on line i + 1."""
    if frame == "lines":
        return (newline.join(rows) + newline).encode()
    body = "[" + f",{newline}".join(rows) + "]"
    return ('{"instances":%s}' % body if frame == "body" else body).encode()


def test_request_lines_in_64_mib(run_on):
    data = b"".join(REQUEST % i for i in range(LINES))
    run_on("validate", data, "--strict")
    assert run_on("convert", data, "--to=jsonl").stdout == data


@pytest.mark.parametrize("old, rule", [(b"1,", "element-count"), (b":", "syntax")])
def test_bad_request_lines_in_64_mib(old, rule, run_on):
    good = REQUEST % 1
    data = (good * 2 + good.replace(old, b"", 1)) * (LINES // 3)
    findings = json.loads(run_on("validate", data, "--json", status=1).stdout)["findings"]
    assert (findings[0]["rule"], findings[0]["line"]) == (rule, 3)
    assert sum(finding["count"] for finding in findings) == LINES // 3
    refused = run_on("convert", data, "--to=jsonl", status=1)
    assert f"error[{rule}]".encode() in refused.stderr and not refused.stdout


def test_a_pipe_longer_than_the_heap_leaves_nothing_in_tmpdir(tmp_path):
    data = (REQUEST[:-2] % 1 + b',"id":"%s"}\n' % (b"a" * 8000)) * 10_000
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    result = run("convert", "-", "--to=jsonl", stdin=data, env=environment, **capped())
    assert len(result.stdout) == len(data) and not os.listdir(tmp_path)


def test_a_long_pipe_is_held_in_memory_where_tmpdir_is_unusable(tmp_path):
    data = (REQUEST[:-2] % 1 + b',"id":"%s"}\n' % (b"a" * 8000)) * 2500
    environment = {**os.environ, "TMPDIR": str(tmp_path / "absent")}
    result = run("convert", "-", "--to=jsonl", stdin=data, env=environment)
    assert len(result.stdout) == len(data)


@pytest.mark.parametrize("frame", ["lines", "body", "array"])
def test_records_need_their_columns_and_64_mib(frame, run_on):
    count = 400_000
    rows = ['{"a":%d,"b":%d.5,"c":true}' % (i, i) for i in range(1000)] * (count // 1000)
    result = run_on("convert", framed(rows, frame), "--to=instances:jsonl", extra=17 * count)
    assert result.stdout == framed(rows, "lines")


def test_60000_tensors_in_64_mib(run_on):
    names = [f"model.layers.{i}.weight" for i in range(60_000)]
    header = json.dumps({name: {"dtype": "I32", "shape": [1, 1], "data_offsets": [4 * i, 4 * i + 4]}
                         for i, name in enumerate(names)}).encode()
    data = struct.pack("<Q", len(header)) + header + np.arange(60_000, dtype="<i4").tobytes()
    tensors = json.loads(run_on("inspect", data, "--json").stdout)["tensors"]
    assert {t["path"]: t["max"] for t in tensors} == {name: i for i, name in enumerate(names)}
    assert b"60,000" in run_on("inspect", data).stdout


def test_unicode_strings_in_64_mib(run_on):
    data = npy(np.full(2_000_000, "é" * 8 + "ab"))
    [tensor] = json.loads(run_on("inspect", data, "--json").stdout)["tensors"]
    assert (tensor["dtype"], tensor["count"]) == ("string", 2_000_000)


def test_a_deflated_fortran_member_in_64_mib(tmp_path):
    array = np.zeros((3000, 3000), order="F")
    array[1, 2] = 9e6
    (tmp_path / "a.npz").write_bytes(deflated(a=array))
    result = run("inspect", tmp_path / "a.npz", "--json", **capped())
    [tensor] = json.loads(result.stdout)["tensors"]
    assert tensor["max"] == 9e6 and tensor["mean"] == pytest.approx(1)
    corner = run("convert", tmp_path / "a.npz", "--slice=:3,:3", "--to=npy", **capped()).stdout
    assert same(load(corner), array[:3, :3])


@pytest.mark.parametrize("width, count", [(3, 1_200_000), (17, 40_000)])
def test_deflated_columns_to_lines(width, count):
    period = [{f"c{c:02}": (i + c) % 100 for c in range(width)} for i in range(100)]
    columns = {name: np.tile([row[name] for row in period], count // 100) for name in period[0]}
    lines = framed([json.dumps(row, separators=(",", ":")) for row in period], "lines")
    assert convert(deflated(**columns), "--to=instances:jsonl") == lines * (count // 100)


def test_rows_of_very_many_keys():
    keys = [f"key{i}" for i in range(50_000)]
    rows = [{key: row for key in keys[::step]} for row, step in enumerate([1, -1] * 5)]
    result = convert(framed([json.dumps(row) for row in rows], "lines"), "--to=plain:json")
    assert json.loads(result) == {key: list(range(10)) for key in keys}


def test_very_many_misnamed_inputs(tmp_path):
    count = 15_000
    inputs = [{"name": f"feature_{i}", "datatype": "INT64", "shape": [1]} for i in range(count)]
    (tmp_path / "m.json").write_text(json.dumps({"name": "m", "platform": "p", "inputs": inputs}))
    body = json.dumps({"inputs": {f"faeture_{i}": [1] for i in range(count)}}).encode()
    findings = report("validate", "-", "--signature", tmp_path / "m.json", stdin=body,
                      status=1)["findings"]
    unexpected = [finding for finding in findings if finding["rule"] == "unexpected-input"]
    assert sum(finding["count"] for finding in unexpected) == count
    assert "feature_0" in unexpected[0]["help"]


def test_very_many_missing_files(tmp_path):
    for i in range(10_000):
        (tmp_path / f"request_{i}.json").touch()
    names = [f"reqeust_{i}.json" for i in range(10_000)]
    result = run("validate", *names, cwd=tmp_path, status=2)
    said = result.stdout + result.stderr
    assert b"request_0.json" in said and b"reqeust_9999.json" in said


@pytest.fixture(scope="module")
def records():
    rows = [json.dumps({"id": i, "note": AWKWARD[i % 8], "v": [i + 0.5, -1.25], "z": i % 7})
            for i in range(ROWS)]
    assert sum(map(len, rows)) > 2_000_000
    return rows


def changed(rows, index, old, new):
    assert old in rows[index]
    return [*rows[:index], rows[index].replace(old, new), *rows[index + 1:]]


@pytest.mark.parametrize("frame", ["lines", "body"])
@pytest.mark.parametrize("newline, changes", [
    ("\n", []), ("\r\n", []), ("\n", [(39_998, "0.5")]), ("\n", [(7, "-0")]),
    ("\n", [(7, "-0"), (39_998, "1e3")]), ("\n", [(7, "0.5"), (39_998, "-0")]),
], ids=["plain", "crlf", "late-float", "zero", "zero-then-float", "float-then-zero"])
def test_batches_of_rows_hold_what_json_says(records, frame, newline, changes):
    for index, number in changes:
        records = changed(records, index, '"z": 0', f'"z": {number}')
    rows = json.loads(framed(records, "array"))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    if columns["z"].dtype.kind == "f":
        for index, number in changes:
            columns["z"][index] = float(number)
    result = load(convert(framed(records, frame, newline), "--to=npz"))
    assert sorted(result) == sorted(columns)
    assert [name for name in columns if not same(result[name], columns[name])] == []


@pytest.mark.parametrize("frame", ["lines", "body"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("old, new, rule, path", [
    (', "z": 0', "", "missing-field", "instances[35000].z"),
    (", -1.25", "", "ragged", "instances[35000].v"),
    ("-1.25", "null", "value-type", "v[35000, 1]"),
    ('"z": 0', '"z": "0"', "value-type", "instances[35000].z"),
    ('"z": 0', '"z": 0, "z": 1', "duplicate-field", "instances[35000].z"),
])
def test_a_late_fault_is_placed(records, frame, newline, old, new, rule, path):
    data = framed(changed(records, 35_000, old, new), frame, newline)
    [finding] = report("validate", "-", stdin=data, status=1)["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == (rule, path, 35_001)


@pytest.mark.parametrize("frame", ["lines", "body", "array"])
@pytest.mark.parametrize("old, new", [('"z":', '"z"'), ("-1.25", "-1.25,"), ("]", "}"), ("{", "")])
def test_a_syntax_error_in_the_middle(records, frame, old, new):
    rows = changed(records, 20_007, old, new)
    with pytest.raises(json.JSONDecodeError) as error:
        json.loads(framed(rows, "array"))
    data = framed(rows, frame)
    findings = report("validate", "-", stdin=data, status=1)["findings"]
    assert "syntax" in [finding["rule"] for finding in findings]
    assert {finding["line"] for finding in findings} == {error.value.lineno}
    assert not run("convert", "-", "--to=instances:jsonl", stdin=data, rule="syntax").stdout


@pytest.mark.parametrize("frame", ["lines", "body", "array"])
@pytest.mark.parametrize("cut", [2, 7, 15])
def test_a_cut_end(records, frame, cut):
    findings = report("validate", "-", stdin=framed(records, frame)[:-cut], status=1)["findings"]
    assert [(f["rule"], f["line"]) for f in findings] == [("syntax", ROWS)]


ROW = example({"id": [1], "values": [0.5] * 200})
RECORD = tfrecord([ROW])


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_records_are_validated_in_64_mib(pack, tmp_path):
    good = pack(RECORD * 1000) * 100
    (tmp_path / "train").write_bytes(good)
    run("validate", tmp_path / "train", "--strict", **capped(64))
    result = run("validate", "-", "--json", stdin=good + pack(flipped(RECORD, 100)), status=1,
                 **capped(64))
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["rule"], finding["path"]) == ("corrupt", "[100000]")
