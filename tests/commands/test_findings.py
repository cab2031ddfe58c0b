"""The rule and the words of a finding, its place, and how many are shown."""

import io
import itertools
import json
import shlex
import struct

import numpy as np
import pytest
from arrays import npy
from payloads import npy_header, request_of
from PIL import Image
from program import report, run


def animation():
    file = io.BytesIO()
    first, second = (Image.new("L", (2, 2), gray) for gray in [0, 9])
    first.save(file, "PNG", save_all=True, append_images=[second])
    return file.getvalue()


def safetensors(entry, data):
    header = json.dumps({"x": entry}).encode()
    return struct.pack("<Q", len(header)) + header + data


READING = [
    ({"instances": [1], "inputs": [1]}, "--from instances", "error[wrong-field]", "both"),
    (request_of(parameters=[]), "", "error[value-type]", "expected an object"),
    (request_of(data=1), "", "error[value-type]", "must be an array"),
    (request_of(shape=[2, 3], data=[[1, 2], [3, 4], [5, 6]]), "", "warning[nonstandard-json]",
     "nested as [3, 2]"),
    (request_of(data=None, parameters={"binary_data_size": -4}),
     "--from oip-request", "error[value-type]", "number of bytes"),
    ({"dtype": "FLOAT", "floatVal": [[1, 2], [3, 4]]}, "", "warning[nonstandard-json]", "nested"),
    ({"dtype": "FLOAT", "shape": [1, 4], "floatVal": [[1, 2], [3, 4]]}, "",
     "error[bad-shape]", "nested as [2, 2]"),
    ({"dtype": "FLOAT", "listVal": [{"floatVal": [1]}]}, "", "error[wrong-field]", "FLOAT"),
    ({"dtype": "DT_FLOAT", "tensorShape": {"unknownRank": True}, "floatVal": [1]}, "",
     "error[bad-shape]", "unknown rank"),
    ({"dtype": "DT_QINT8", "intVal": [1]}, "", "warning[reinterpreted]", "holds no scale"),
    ({"dataType": 1, "floatData": [1], "dataLocation": "EXTERNAL"}, "--from onnx",
     "error[wrong-field]", "must be empty"),
    ({"dataframe_records": []}, "", "error[empty-input]", "is empty"),
    ({"dataframe_records": [{"a": 1}], "dataframe_split": {"data": [[1]]}}, "",
     "error[wrong-field]", "both"),
    ({"data": []}, "--from perf-analyzer", "error[empty-input]", "at least one step"),
    ({"data": [{"x": {"content": 1}}]}, "--from perf-analyzer", "error[value-type]", "array"),
    ({"examples": [1]}, "--from tf-classify-request", "error[value-type]", "object of features"),
    ({"results": [[["a", 1, 2]]]}, "--from tf-classify-response", "error[value-type]",
     "a label and a score"),
    ({"error": "no such model"}, "--from oip-response", "error[unknown-format]",
     "a server's error reply: 'no such model'"),
    (b'{"error": "first"}\n{"error": "second"}\n', "", "error[unknown-format]",
     "a server's error reply: 'first'"),
    ({"weight_map": {"a": "a.safetensors"}}, "--from shards", "error[missing-field]",
     "standard input has no folder"),
    ({"instances": [{"x": [1]}]}, "--expect x:float32[n,1,1]", "error[shape-mismatch]", "None"),
    (npy(np.zeros((2, 3), "f")), "--expect x:float32[n,3,1]", "error[shape-mismatch]",
     "to make it [2, 3, 1], as with convert --slice ...,None"),
    ({"x": [1], "y": [2]}, "--from plain --expect float32[1]", "error[unexpected-input]",
     "--expect 'y:DTYPE[DIMS]'"),
    (animation(), "", "error[unread]", "frames after the first"),
    (safetensors({"dtype": "F4", "shape": [3], "data_offsets": [0, 2]}, b"\0\0"), "",
     "error[element-count]", "whole bytes"),
    (npy_header((0,), [("a", "<f4"), ("a", "<f4")]), "", "error[duplicate-field]",
     "'a' appears twice"),
    (npy_header((0,), [("a",)]), "", "error[corrupt]", "(name, descr)"),
    (b'inputs {name: "x" datatype: "FP16" shape: 1 contents {fp32_contents: 1}}',
     "--from oip-request:txtpb", "error[wrong-field]", "FP16 has no typed contents"),
    (b'inputs {name: "x" datatype: "INT8" shape: 1 contents {int_contents: 1}} '
     b'raw_input_contents: "a"', "--from oip-request:txtpb", "error[wrong-field]", "raw contents"),
    (b'\xef\xbb\xbf{"instances": [1]}', "--server tf-serving", "warning[nonstandard-json]",
     "byte order mark"),
    ({"dataframe_records": [{"a": 1}, [2]]}, "", "error[value-type]", "dataframe_split"),
    ({"instances": []}, "", "error[empty-input]", "at least one row"),
    ({"listVal": [[{"dtype": "FLOAT", "floatVal": [1]}]]}, "", "warning[nonstandard-json]",
     "once too often"),
    ({"data": [{"x": [0.5]}]}, "--from perf-analyzer --server triton --expect x:float16[1]",
     "error[unsupported-dtype]", "refuses float16 as numbers"),
]

WRITING = [
    ({"tensorVal": "AAE="}, "--to npy", "error[lossy]", "opaque bytes"),
    (["a", "b"], "--to csv", "warning[lossy]", "has no name"),
    ({"a": ["x", ""], "b": ["y", ""]}, "--to csv", "warning[lossy]", "only empty text"),
    ({"a": [[1, 2]], "a[0]": [3]}, "--to csv", "error[lossy]", "two columns"),
    ({"a": ["x\0y"]}, "--to csv", "error[lossy]", "NUL"),
    ({"1": [3], "2": [4]}, "--to csv", "warning[lossy]", "--header yes"),
    ([["a"]], "--to png", "error[unsupported-dtype]", "--to blob"),
    (npy(np.zeros((2, 5, 5))), "--to png", "error[bad-shape]", "--slice 0"),
    (["iVBORw0KGgoAAAA"], "--to blob", "warning[reinterpreted]", "base64 -d"),
    ([{"b64": "/w=="}], "--cast string --to plain", "error[lossy]", "not UTF-8"),
    ({"instances": [{"x": 1e300}]}, "--to tf-example:tfrecord --lossy", "error[value-range]",
     "too large for the target's float32"),
    ({"instances": [{"a.b": 1, "a": {"b": 2}}]}, "--to tf-example:tfrecord", "error[lossy]",
     "'a.b'"),
    ({"dataframe_split": {"columns": ["a"], "index": [7], "data": [[1]]}}, "--to npz",
     "warning[lossy]", "npz has no place for index"),
    ({"results": [[["a", 1]], [["a", 1], ["b", 0]]]}, "--from tf-classify-response --to npz",
     "error[ragged]", "number of classes"),
    (npy(np.array([1 + 0.1j])), "--cast complex64 --to npy", "error[lossy]", "would become"),
    ({"a": [1], "a.npy/b": [2]}, "--to npy -o out/", "error[duplicate-field]", "the folder of"),
    ({"a.b": [1], "a": {"b": [2]}}, "--from plain --to tf-sequence-example:pb", "error[lossy]",
     "a.b: two features would have one name"),
    ({"shape": [1, 2], "listVal": [{"dtype": "FLOAT", "floatVal": [1]}] * 2}, "--to npz -o out.npz",
     "warning[lossy]", "npz has no place for shape"),
    ({"elemType": 1, "tensorValues": [
        {"dataType": 1, "floatData": [1], "metadataProps": [{"key": "unit", "value": "m"}]}]},
     "--to npz", "warning[lossy]", "npz has no place for [0].metadata.unit"),
]


@pytest.mark.parametrize("command, body, options, finding, words", [
    *(("validate", *case) for case in READING), *(("convert", *case) for case in WRITING)],
    ids=lambda value: value if isinstance(value, str) else "")
def test_a_fault(command, body, options, finding, words, tmp_path):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    result = run(command, "-", *shlex.split(options), stdin=data, cwd=tmp_path,
                 status=finding.startswith("error"))
    said = (result.stderr if command == "convert" else result.stdout + result.stderr).decode()
    assert finding in said and words in said


def test_past_a_hundred_findings_of_a_rule_the_rest_are_counted():
    names = ["".join(pair) for pair in itertools.product("abcdefghijk", repeat=2)]
    body = json.dumps({name: [1, None] for name in names}).encode()
    found = report("validate", "-", "--from=plain", stdin=body, rule="value-type")["findings"]
    assert [finding["path"] for finding in found] == [f"{name}[1]" for name in names[:100]]
    assert sum(finding["count"] for finding in found) == len(names)


def test_a_fault_of_every_row_is_one_finding_across_batches():
    rows = [{"x": 1.0, "padding": "a" * 1000}] * 3000
    [found] = report("validate", "-", "--expect=x:int32[n]", "--expect=padding:string[n]",
                     stdin=json.dumps({"instances": rows}).encode())["findings"]
    assert (found["rule"], found["path"], found["count"]) == ("nonstandard-json", "x[0]", len(rows))


def test_a_number_with_escapes_has_its_line():
    body = b'{"dtype": "INT8", "shape": [2], "intVal": ["1",\n"\\u003300"]}'
    [found] = report("validate", "-", stdin=body, status=1)["findings"]
    assert (found["rule"], found["path"], found["line"]) == ("value-range", "intVal[1]", 2)
    assert found["message"].startswith("300 is outside the range of int8")


def test_a_broken_line_is_reported_and_not_the_selection_that_it_would_match():
    lines = b'{"instances": [{"a": 1}]}\n{"instances": [{"b": 1}, {"b": [1, 2]}]}\n'
    said = run("convert", "-", "--select=*b", "--to=instances:jsonl", stdin=lines, status=1).stderr
    assert b"<stdin>:2:32: error[ragged]" in said and b"matches no tensor" not in said
