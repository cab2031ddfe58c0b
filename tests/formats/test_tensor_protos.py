"""Python's protobuf and onnx write what we read, and read what we write."""

import json

import numpy as np
import onnx
import pytest
from arrays import BASIC_DTYPES, NUMPY_DTYPES, SHAPES, load, npy, random_array, same
from google.protobuf import json_format, text_format
from google.protobuf.wrappers_pb2 import Int64Value
from onnx import numpy_helper
from program import convert, report, run
from vertex_messages import Request, Tensor

FIELDS = {"bool": "bool_val", "float32": "float_val", "float64": "double_val",
          "int64": "int64_val", "uint64": "uint64_val"}


def vertex_tensor(array):
    name = array.dtype.name
    field = FIELDS.get(name, "uint_val" if name.startswith("u") else "int_val")
    dtype = {"float32": "FLOAT", "float64": "DOUBLE"}.get(name, name.upper())
    return Tensor(dtype=dtype, shape=array.shape, **{field: array.ravel().tolist()})


def assert_interchangeable(message):
    wire = message.SerializeToString(deterministic=True)
    for theirs in [json_format.MessageToJson(message), text_format.MessageToString(message),
                   json_format.MessageToJson(message, preserving_proto_field_name=True,
                                             use_integers_for_enums=True)]:
        assert convert(theirs.encode(), "--to", "pb") == wire
    for parse, encoding in [(json_format.Parse, "json"), (text_format.Parse, "txtpb")]:
        parsed = parse(convert(wire, "--to", encoding).decode(), type(message)())
        assert parsed.SerializeToString(deterministic=True) == wire


@pytest.mark.parametrize("dtype", BASIC_DTYPES)
def test_vertex_tensors(dtype):
    for shape in [*SHAPES, (3000,)]:
        array = random_array(dtype, shape)
        message = vertex_tensor(array)
        assert convert(npy(array), "--to", "pb") == message.SerializeToString()
        assert convert(message.SerializeToString(), "--to", "npy") == npy(array)
        assert_interchangeable(message)


def test_hard_floats_parse_in_python():
    largest = np.finfo(np.float32).max
    array = np.array([largest, -largest, 7.038531e-26, 1e-45, -0.0, np.inf, np.nan], np.float32)
    parsed = json_format.Parse(convert(npy(array), "--to", "json"), Tensor())
    assert same(np.array(parsed.float_val, np.float32), array)


def test_nested_request():
    request = Request(endpoint="é", inputs=[Tensor(), Tensor(list_val=[Tensor(int_val=[1])])])
    for key in ["z", "", "é", "a"]:
        request.parameters.struct_val[key].string_val.append('"\\\n\0🦊')
    request.inputs.add(bytes_val=[b"\xff\xfe", b""])
    assert_interchangeable(request)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_onnx_tensors(dtype):
    for shape in SHAPES:
        array = random_array(dtype, shape)
        wire = numpy_helper.from_array(array).SerializeToString()
        assert convert(npy(array), "--to", "onnx:pb") == wire
        assert convert(wire, "--to", "npy") == npy(array)
        ours = json_format.Parse(convert(wire, "--to", "json"), onnx.TensorProto())
        assert ours.SerializeToString() == wire
        typed = convert(npy(array), "--to", "onnx:pb", "--values", "typed")
        # This release of onnx cannot decode typed complex values.
        if array.dtype.kind != "c":
            assert same(numpy_helper.to_array(onnx.TensorProto.FromString(typed)), array)


def test_external_data_stays_inside_its_folder(tmp_path):
    def tensor_at(location):
        tensor = onnx.TensorProto(dims=[2], data_type=2, data_location=1)
        tensor.external_data.add(key="location", value=location)
        tensor.external_data.add(key="offset", value="1")
        (tmp_path / "in/t.pb").write_bytes(tensor.SerializeToString())
        return tmp_path / "in/t.pb"

    (tmp_path / "in").mkdir()
    (tmp_path / "in/data").write_bytes(b"abc")
    (tmp_path / "outside").write_bytes(b"xyz")
    (tmp_path / "in/link").symlink_to(tmp_path / "outside")
    assert json.loads(run("convert", tensor_at("data")).stdout)["rawData"] == "YmM="
    for location in ["../outside", str(tmp_path / "outside"), "link"]:
        (finding,) = report("validate", tensor_at(location), rule="corrupt")["findings"]
        assert "own folder" in finding["message"]


def test_a_merged_tensor_that_loses_its_name(tmp_path):
    for file, name in [("input_0.pb", "image"), ("mask.pb", "mask")]:
        onnx.save_tensor(numpy_helper.from_array(np.ones(1, "f"), name), tmp_path / file)
    result = run("convert", "input_0.pb", "mask.pb", "--to=plain", cwd=tmp_path)
    assert list(json.loads(result.stdout)) == ["input_0", "mask"]
    assert result.stderr.decode().splitlines() == [
        "<stdout>: warning[lossy]: 'input_0' loses its own name, 'image'",
        "  help: to keep it, give the input as image=FILE"]


def test_a_wrapped_version_is_a_bare_value_in_json():
    body = {"modelSpec": {"name": "m", "version": "7"},
            "inputs": {"x": {"dtype": "DT_FLOAT", "floatVal": [1]}}}
    message = convert(json.dumps(body).encode(), "--from=tf-request:protojson", "--to=pb")
    # ModelSpec's field 2 is an Int64Value.
    assert b"\x0a\x01m\x12\x02" + Int64Value(value=7).SerializeToString() in message


def test_a_float32_in_a_text_proto_is_rounded_once():
    # As a double, this is halfway between 1 and the next float32.
    text = b"dtype: FLOAT shape: 1 float_val: 1.00000005960464477539062500000001"
    assert load(convert(text, "--to=npy")) == np.nextafter(np.float32(1), np.float32(2))


def test_int4_whose_sign_fills_the_byte():
    stored = np.array([-8, -1, 7], "int8").tobytes()
    read = ["convert", "-", "--from=raw", "--dtype=int4", "--shape=3"]
    assert json.loads(run(*read, "--to=plain", stdin=stored).stdout) == [-8, -1, 7]
    assert run(*read, "--to=raw", stdin=stored).stdout == bytes([8, 15, 7])


@pytest.mark.parametrize("location, rule", [
    ("x/data", ""), ("./x/data", ""), ("x/../link", "corrupt"), ("absent/../link", "corrupt"),
    ("link", "corrupt"), ("up/data", "corrupt"), ("up/../data", "missing-field"),
    ("x/../../outside/data", "corrupt"),
])
def test_external_data_stays_in_the_folder(location, rule, tmp_path):
    for folder in ["model/x", "outside"]:
        (tmp_path / folder).mkdir(parents=True)
    for name in ["model/x/data", "outside/data", "data"]:
        (tmp_path / name).write_bytes(b"\1\2")
    (tmp_path / "model/link").symlink_to("../outside/data")
    (tmp_path / "model/up").symlink_to("../outside")
    tensor = onnx.TensorProto(dims=[2], data_type=onnx.TensorProto.UINT8, data_location=1)
    tensor.external_data.add(key="location", value=location)
    (tmp_path / "model/t.pb").write_bytes(tensor.SerializeToString())
    result = run("convert", tmp_path / "model/t.pb", "--to=raw", rule=rule)
    assert result.stdout == (b"" if rule else b"\1\2")
