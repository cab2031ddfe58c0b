"""Tensors in messages of the user's own .proto files, held against Python's protobuf."""

import json
import subprocess

import numpy as np
import pytest

from google.protobuf import json_format
from program import ROOT, report, run
from random_messages import Schema

PROTO = """
syntax = "proto3";
package shop;
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/cloud/aiplatform/v1/types.proto";
import "onnx/onnx.proto";
import "tensorflow/core/framework/tensor.proto";

enum Kind { KIND_UNSET = 0; KIND_FLOAT32 = 1; KIND_INT64 = 2; KIND_JPEG = 3; KIND_UINT8 = 4; }
message Dense { repeated int64 shape = 1; repeated float values = 2; string name = 3; }
message Packed { repeated int32 dims = 1; bytes data = 2; string dtype = 3; float scale = 4; }
message Typed {
  Kind dtype = 1;
  repeated uint32 shape = 2;
  bytes content = 3;
  repeated float float_values = 4;
  repeated int64 int_values = 5;
}
message Dim { int64 size = 1; }
message Dims { repeated Dim dim = 1; }
message Blob { Dims shape = 1; repeated double data = 2; }
message Sparse { repeated int64 shape = 1; repeated int64 indices = 2; repeated float values = 3; }
message Row { repeated float x = 1; }
message Nothing {}
message Spec { repeated int64 shape = 1; repeated float mean = 2; repeated float std = 3; }
message Strided { repeated int64 shape = 1; repeated float data = 2; repeated int64 strides = 3; }
message Request {
  string model = 1;
  Dense dense = 2;
  Packed packed = 3;
  map<string, Typed> feeds = 4;
  Blob blob = 5;
  Sparse sparse = 6;
  repeated Row rows = 7;
  tensorflow.TensorProto tf = 8;
  onnx.TensorProto onnx = 9;
  google.cloud.aiplatform.v1.Tensor vertex = 10;
  google.protobuf.Value json = 11;
  google.protobuf.Any any = 12;
  google.protobuf.Timestamp at = 13;
  oneof mode { Nothing fast = 14; Nothing exact = 15; sint32 level = 16; }
  repeated string tags = 17;
  Kind kind = 18;
  map<int32, string> names = 19;
  bytes file = 20;
  string error = 21;
  repeated Dense list = 22;
  Spec spec = 23;
  Strided strided = 24;
}
"""

FULL = {
    "model": "ranker",
    "dense": {"shape": [2, 2], "values": [1, 2, 3, 4], "name": "d"},
    "packed": {"dims": [3], "data": "AQID", "dtype": "uint8", "scale": 0.5},
    "feeds": {"a.b": {"dtype": "KIND_UINT8", "shape": [2], "intValues": [1, 2]},
              "raw": {"dtype": "KIND_FLOAT32", "shape": [1], "content": "AACAPw=="}},
    "blob": {"shape": {"dim": [{"size": 1}, {"size": 2}]}, "data": [0.1, 0.2]},
    "sparse": {"shape": [100], "indices": [7], "values": [1.5]},
    "rows": [{"x": [1]}, {}, {"x": [2, 3]}],
    "tf": {"dtype": "DT_INT32", "tensorShape": {"dim": [{"size": 2}]}, "intVal": [5, 6]},
    "onnx": {"dims": [1], "dataType": 1, "floatData": [7], "name": "w"},
    "vertex": {"structVal": {"v": {"dtype": "BOOL", "shape": [1], "boolVal": [True]}}},
    "json": {"grid": [[1, 2], [3, 4]], "mixed": ["null", None, {}, []]},
    "any": {"@type": "type.googleapis.com/shop.Dense", "shape": [1], "values": [9], "name": "n"},
    "at": "2030-01-02T03:04:05Z",
    "fast": {},
    "tags": ["x", "y"],
    "kind": "KIND_JPEG",
    "names": {"-1": "minus"},
    "file": "AAE=",
    "error": "none",
    "spec": {"shape": [3, 224, 224], "mean": [0.5], "std": [0.25]},
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.proto").write_text(PROTO)
    subprocess.run(["protoc", "-I", folder, "-I", ROOT / "proto", "--include_imports",
                    "-o", folder / "shop.binpb", "shop.proto"], check=True)
    return Shop(folder)


class Shop:
    def __init__(self, folder):
        self.options = ["--proto", folder / "shop.proto", "--type", "shop.Request"]
        self.schema = Schema((folder / "shop.binpb").read_bytes())

    def binary(self, value):
        message = json_format.ParseDict(value, self.schema.new("shop.Request"),
                                        descriptor_pool=self.schema.pool)
        return message.SerializeToString(deterministic=True)

    def run(self, command, value, *arguments, status=0):
        return run(command, "-", *self.options, *arguments, stdin=json.dumps(value).encode(),
                   status=status)

    def convert(self, value, *arguments):
        return self.run("convert", value, "--to", "pb", *arguments).stdout

    def fill(self, folder, arrays, *arguments, status=0):
        operands = []
        for index, (path, array) in enumerate(arrays.items()):
            np.save(folder / f"{index}.npy", array)
            operands.append(f"{path}={folder}/{index}.npy")
        return run("convert", *operands, *self.options, "--to", "pb", *arguments, status=status)


def test_tensors_are_found_by_their_fields(shop):
    found = report("inspect", "-", *shop.options, stdin=shop.binary(FULL))
    types = {each["path"]: (each["dtype"], each["shape"]) for each in found["tensors"]}
    assert found["format"] == "message:pb"
    assert types.items() >= {
        "model": ("string", []), "dense": ("float32", [2, 2]), "dense.name": ("string", []),
        "packed": ("uint8", [3]), "feeds.a.b": ("uint8", [2]), "feeds.raw": ("float32", [1]),
        "blob": ("float64", [1, 2]), "sparse.values": ("float32", [1]),
        "rows[2].x": ("float32", [2]), "tf": ("int32", [2]), "onnx": ("float32", [1]),
        "vertex.v": ("bool", [1]), "json.grid": ("float64", [2, 2]),
        "any.value": ("float32", [1]), "kind": ("string", []), "names.-1": ("string", []),
    }.items()


def test_a_change_of_encoding_gives_protobufs_bytes(shop):
    assert shop.convert(FULL) == shop.binary(FULL)


@pytest.mark.parametrize("edit, changed", [
    (["--transpose", "dense=1,0"], {"dense": {**FULL["dense"], "values": [1, 3, 2, 4]}}),
    (["--cast", "packed=int16"],
     {"packed": {**FULL["packed"], "dtype": "int16", "data": "AQACAAMA"}}),
    (["--reshape", "blob=2"], {"blob": {"shape": {"dim": [{"size": 2}]}, "data": [0.1, 0.2]}}),
    (["--divide", "json.grid=2"], {"json": {**FULL["json"], "grid": [[0.5, 1], [1.5, 2]]}}),
    (["--subtract", "any.value=1"], {"any": {**FULL["any"], "values": [8]}}),
    (["--exclude", "dense.name"], {"dense": {"shape": [2, 2], "values": [1, 2, 3, 4]}}),
    (["--cast", "tf=uint8"], {"tf": {"dtype": "DT_UINT8", "tensorShape": {"dim": [{"size": 2}]},
                                     "tensorContent": "BQY="}}),
])
def test_an_edit_changes_nothing_else(shop, edit, changed):
    assert shop.convert(FULL, *edit) == shop.binary({**FULL, **changed})


@pytest.mark.parametrize("value, rule, path", [
    ({"dense": {"shape": [2, 2], "values": [1, 2, 3]}}, "element-count", "dense.values"),
    ({"list": [{}, {"shape": [2]}]}, "element-count", "list[1].values"),
    ({"dense": {"shape": [-1], "values": [1]}}, "bad-shape", "dense.shape"),
    ({"packed": {"dims": [2], "data": "AQID", "dtype": "<i2"}}, "element-count", "packed.data"),
    ({"packed": {"dims": [3], "data": "AQID", "dtype": "unit8"}}, "unknown-dtype", "packed.dtype"),
    ({"packed": {"dims": [3], "data": "AQID"}}, "missing-field", "packed.dtype"),
    ({"feeds": {"k": {"dtype": "KIND_FLOAT32", "intValues": [1]}}}, "wrong-field",
     "feeds.k.int_values"),
    ({"feeds": {"k": {"dtype": "KIND_UINT8", "intValues": [256]}}}, "value-range",
     "feeds.k.int_values[0]"),
    ({"blob": {"shape": {"dim": [{"size": 3}]}, "data": [1]}}, "element-count", "blob.data"),
    ({"onnx": {"dims": [2], "dataType": 1, "floatData": [7]}}, "element-count", "onnx.float_data"),
    ({"any": {**FULL["any"], "shape": [5]}}, "element-count", "any.value.values"),
])
@pytest.mark.parametrize("is_binary", [False, True])
def test_a_tensor_is_checked_against_its_shape(shop, value, rule, path, is_binary):
    data = shop.binary(value) if is_binary else json.dumps(value).encode()
    (finding,) = report("validate", "-", *shop.options, stdin=data, status=1)["findings"]
    assert (finding["rule"], finding["path"]) == (rule, path)


@pytest.mark.parametrize("changed", [
    {"dense": {**FULL["dense"], "name": "other"}},
    {"packed": {**FULL["packed"], "scale": 0}},
    {"fast": None, "exact": {}},
    {"kind": "KIND_INT64"},
    {"json": {**FULL["json"], "more": None}},
    {"rows": FULL["rows"] + [{}]},
    {"any": {**FULL["any"], "name": ""}},
    {"json": {"grid": [[1, 2], [3, 4]], "mixed[0]": "null", "mixed[1]": None, "mixed[2]": {},
              "mixed[3]": []}},
])
def test_diff_sees_every_field(shop, tmp_path, changed):
    (tmp_path / "a.json").write_text(json.dumps(FULL))
    (tmp_path / "same.pb").write_bytes(shop.binary(FULL))
    (tmp_path / "b.pb").write_bytes(shop.binary({**FULL, **changed}))
    run("diff", "a.json", "same.pb", *shop.options, cwd=tmp_path)
    run("diff", "a.json", "b.pb", *shop.options, cwd=tmp_path, status=1)


@pytest.mark.parametrize("path, array, value", [
    ("dense", np.int8([[1, 2]]), {"dense": {"shape": [1, 2], "values": [1, 2]}}),
    ("packed", np.float16([1]), {"packed": {"dims": [1], "data": "ADw=", "dtype": "float16"}}),
    ("feeds.x.y", np.int64(1), {"feeds": {"x.y": {"dtype": 2, "content": "AQAAAAAAAAA="}}}),
    ("feeds.x", np.int16([3]), {"feeds": {"x": {"dtype": 2, "shape": [1], "intValues": [3]}}}),
    ('feeds["x.shape"]', np.uint8(1), {"feeds": {"x.shape": {"dtype": 4, "content": "AQ=="}}}),
    ("rows", np.float32([[1], [2]]), {"rows": [{"x": [1]}, {"x": [2]}]}),
    ("rows[1].x", np.float32([[1, 2]]), {"rows": [{}, {"x": [1, 2]}]}),
    ("json.a", np.int32([[1], [2]]), {"json": {"a": [[1], [2]]}}),
    ("tags", np.array(["a", "b"]), {"tags": ["a", "b"]}),
    ("level", np.int64(-3), {"level": -3}),
])
def test_an_operand_goes_into_its_field(shop, tmp_path, path, array, value):
    assert shop.fill(tmp_path, {path: array}).stdout == shop.binary(value)


@pytest.mark.parametrize("arrays, rule", [
    ({"dense": np.float64([0.1])}, "lossy"),
    ({"level": np.int64(2**40)}, "lossy"),
    ({"level": np.int32([1, 2])}, "shape-mismatch"),
    ({"rows[0].x": np.ones((2, 2), np.float32)}, "shape-mismatch"),
    ({"dnese": np.float32([1])}, "unknown-field"),
    ({"feeds.x.contnet": np.float32([1])}, "unknown-field"),
    ({"model": np.float32(1)}, "value-type"),
    ({"dense.values": np.float32([1]), "dense.shape": np.int64([2])}, "element-count"),
    ({"rows[99999999999].x": np.float32([1])}, "limit"),
])
def test_an_operand_that_does_not_fit_is_refused(shop, tmp_path, arrays, rule):
    result = shop.fill(tmp_path, arrays, status=1)
    assert f"error[{rule}]".encode() in result.stderr and result.stdout == b""


def test_lossy_rounds_to_the_fields_float(shop, tmp_path):
    assert shop.fill(tmp_path, {"dense": np.float64([0.1])}, "--lossy").stdout == shop.binary(
        {"dense": {"shape": [1], "values": [0.1]}})


@pytest.mark.parametrize("assignments, changed", [
    (["model=x=1"], {"model": "x=1"}),
    (["model="], {"model": ""}),
    (["feeds.raw=", "feeds.none.dtype="],
     {"feeds": {"a.b": FULL["feeds"]["a.b"]}}),
    (["fast=", "level=0"], {"fast": None, "level": 0}),
    (["kind=KIND_INT64", "names.7=seven"], {"kind": 2, "names": {"-1": "minus", "7": "seven"}}),
    (["tags=p", "tags=q"], {"tags": ["p", "q"]}),
    (["at=2031-01-01T00:00:00Z"], {"at": "2031-01-01T00:00:00Z"}),
    (['dense={"shape": [1], "values": [2]}'], {"dense": {"shape": [1], "values": [2]}}),
    (["any.value.name=m"], {"any": {**FULL["any"], "name": "m"}}),
    (["json.grid=true"], {"json": {**FULL["json"], "grid": True}}),
])
def test_set_changes_one_field(shop, assignments, changed):
    options = [word for each in assignments for word in ("--set", each)]
    assert shop.convert(FULL, *options) == shop.binary({**FULL, **changed})


@pytest.mark.parametrize("assignment, status, said", [
    ("modle=x", 2, "did you mean 'model'"),
    ("packed.scale=big", 2, "'big' is no float32"),
    ("level=1", 2, "holds fast or level"),
    ("kind=KIND_JPG", 2, "KIND_JPEG"),
    ("packed.dtype=int16", 1, "error[element-count]"),
])
def test_set_refuses_what_the_message_cannot_hold(shop, assignment, status, said):
    assert said in shop.run("convert", FULL, "--set", assignment, status=status).stderr.decode()


ONE, TWO = ({"shape": [2, 1], "values": [n, -n], "name": str(n)} for n in [1, 2])


@pytest.mark.parametrize("value, options, result", [
    ({"list": [ONE, TWO]}, ["--select", "list[1]"], {"list": [TWO]}),
    ({"list": [ONE, TWO]}, ["--exclude", "list[0]"], {"list": [TWO]}),
    ({"list": [ONE]}, ["--rename", r"list\[0\]=dense"], {"dense": ONE}),
    ({"json": [1, "x", 2]}, ["--exclude", "json[1]"], {"json": [1, 2]}),
    ({"dense": {"values": [1, 2]}, "model": "m"}, ["--exclude", "model"],
     {"dense": {"values": [1, 2]}}),
    ({"feeds": {"a.shape.0": FULL["feeds"]["raw"]}, "model": "m"}, ["--exclude", "model"],
     {"feeds": {"a.shape.0": FULL["feeds"]["raw"]}}),
])
def test_a_tensor_takes_its_other_fields_along(shop, value, options, result):
    assert shop.convert(value, *options) == shop.binary(result)


def test_strides_cannot_follow_a_change_of_shape(shop):
    value = {"strided": {"shape": [1, 2], "data": [1, 2], "strides": [2, 1]}}
    result = shop.run("convert", value, "--transpose", "strided=1,0", status=1)
    assert b"error[lossy]" in result.stderr and b"--exclude 'strided.strides'" in result.stderr


@pytest.mark.parametrize("value, options, parts", [
    ({"dense": ONE, "tags": ["a", "b", "c"]}, [],
     [{"dense": {**ONE, "shape": [1, 1], "values": [n]}, "tags": ["a", "b", "c"]}
      for n in [1, -1]]),
    ({"dense": ONE, "tags": ["a", "b"]}, ["--reshape", "tags=-1,1"],
     [{"dense": {**ONE, "shape": [1, 1], "values": [n]}, "tags": [tag]}
      for n, tag in [(1, "a"), (-1, "b")]]),
    ({"model": "m", "rows": [{"x": [1, 2]}, {"x": [3, 4]}]}, [],
     [{"model": "m", "rows": [{"x": x}]} for x in [[1, 2], [3, 4]]]),
    ({"json": [[1, "x"], [2, "y"]]}, [], [{"json": [[1, "x"]]}, {"json": [[2, "y"]]}]),
    ({"tags": ["a", "b"]}, [], [{"tags": ["a"]}, {"tags": ["b"]}]),
])
def test_only_the_rows_are_cut_into_batches(shop, value, options, parts):
    lines = shop.run("convert", value, *options, "--batch-size", 1, "--to", "jsonl").stdout
    assert [shop.binary(json.loads(line)) for line in lines.splitlines()] == [
        shop.binary(part) for part in parts]


@pytest.mark.parametrize("value", [
    {"dense": ONE, "tags": ["a", "b"]}, {"tags": ["a"], "json": {"stop": ["x", "y"]}},
])
def test_a_list_that_may_be_rows_is_not_guessed_at(shop, value):
    result = shop.run("convert", value, "--batch-size", 1, "--to", "jsonl", status=1)
    assert b"error[ambiguous-format]" in result.stderr


def test_an_empty_message_has_no_bytes(shop, tmp_path):
    assert shop.convert({}) == b""
    (tmp_path / "empty.pb").touch()
    assert run("convert", tmp_path / "empty.pb", *shop.options).stdout == b"{}\n"


def test_a_tensor_may_be_the_whole_message(shop, tmp_path):
    options = [*shop.options[:3], "shop.Dense"]
    named = json.dumps(FULL["dense"]).encode()
    turned = run("convert", "-", *options, "--transpose", "tensor=1,0", stdin=named).stdout
    assert json.loads(turned) == {"shape": ["2", "2"], "values": [1, 3, 2, 4], "name": "d"}
    result = run("convert", "-", *options, "-o", tmp_path / "x.npy", stdin=named)
    assert b"warning[lossy]" in result.stderr
    assert np.load(tmp_path / "x.npy").tolist() == [[1, 2], [3, 4]]


def test_raw_contents_belong_to_the_tensors_of_an_oip_request(tmp_path):
    options = ["--proto", ROOT / "proto/open_inference_grpc.proto", "--type",
               "inference.ModelInferRequest"]
    request = {"inputs": [{"name": "x", "datatype": "UINT8", "shape": ["3"]}],
               "rawInputContents": ["AQID"]}
    cast = run("convert", "-", *options, "--cast", "float16", stdin=json.dumps(request).encode())
    assert json.loads(cast.stdout) == {"inputs": [{**request["inputs"][0], "datatype": "FP16"}],
                                       "rawInputContents": ["ADwAQABC"]}
    typed = {"datatype": "FP32", "contents": {"fp32Contents": [1]}}
    cast = run("convert", "-", *options, "--cast", "inputs[1]=float16",
               stdin=json.dumps({"inputs": [typed, typed]}).encode())
    assert json.loads(cast.stdout) == {"inputs": [{"datatype": "FP32"}, {"datatype": "FP16"}],
                                       "rawInputContents": ["AACAPw==", "ADw="]}
    short = json.dumps({**request, "rawInputContents": ["AQI="]}).encode()
    assert b"element-count" in run("validate", "-", *options, stdin=short, status=1).stdout
    assert b"leave out --proto" in run("convert", "-", *options, "--server", "triton",
                                       status=2).stderr
