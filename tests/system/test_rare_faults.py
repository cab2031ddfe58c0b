"""Faults that few files have: the rule of each, and words that name its cause."""

import io
import json
import shlex
import struct

import numpy as np
import pytest
from arrays import npy
from PIL import Image
from program import run
from test_limits import npy_header
from test_servers import request_of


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
    ({"error": "no such model"}, "--from oip-response", "error[", "no such model"),
    ({"weight_map": {"a": "a.safetensors"}}, "--from shards", "error[missing-field]",
     "standard input has no folder"),
    ({"instances": [{"x": [1]}]}, "--expect x:float32[n,1,1]", "error[shape-mismatch]", "None"),
    ({"x": [1], "y": [2]}, "--from plain --expect float32[1]", "error[", "y:DTYPE[DIMS]"),
    (animation(), "", "warning[lossy]", "animated"),
    (safetensors({"dtype": "F4", "shape": [3], "data_offsets": [0, 2]}, b"\0\0"), "",
     "error[element-count]", "whole bytes"),
    (npy_header((0,), [("a", "<f4"), ("a", "<f4")]), "", "error[duplicate-field]",
     "'a' appears twice"),
    (npy_header((0,), [("a",)]), "", "error[corrupt]", "(name, descr)"),
]

WRITING = [
    (["a", "b"], "--to csv", "warning[lossy]", "has no name"),
    ({"a": ["x", ""], "b": ["y", ""]}, "--to csv", "warning[lossy]", "only empty text"),
    ({"a": [[1, 2]], "a[0]": [3]}, "--to csv", "error[lossy]", "two columns"),
    ({"1": [3], "2": [4]}, "--to csv", "warning[lossy]", "--header yes"),
    ([["a"]], "--to png", "error[unsupported-dtype]", "--to blob"),
    (npy(np.zeros((2, 5, 5))), "--to png", "error[bad-shape]", "--slice 0"),
    (["iVBORw0KGgoAAAA"], "--to blob", "warning[reinterpreted]", "base64 -d"),
    ([{"b64": "/w=="}], "--cast string --to plain", "error[lossy]", "not UTF-8"),
    ({"instances": [{"x": 1e300}]}, "--to tf-example:tfrecord --lossy", "error[value-range]",
     "too large for float32"),
    ({"instances": [{"a.b": 1, "a": {"b": 2}}]}, "--to tf-example:tfrecord", "error[lossy]",
     "'a.b'"),
    ({"dataframe_split": {"columns": ["a"], "index": [7], "data": [[1]]}}, "--to npz",
     "warning[", "index"),
    ({"results": [[["a", 1]], [["a", 1], ["b", 0]]]}, "--from tf-classify-response --to npz",
     "error[ragged]", "number of classes"),
    (npy(np.array([1 + 0.1j])), "--cast complex64 --to npy", "error[lossy]", "would become"),
    ({"a": [1], "a.npy/b": [2]}, "--to npy -o out/", "error[duplicate-field]", "the folder of"),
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
