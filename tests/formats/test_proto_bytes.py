"""Values go between tensors and the wire without libprotobuf, which must not show in any byte."""

import io
import json
import struct

import numpy as np
import onnx
import pytest
from arrays import BASIC_DTYPES, NUMPY_DTYPES, load, npy, random_array, same
from google.protobuf import json_format, text_format
from program import convert, report, run
from row_messages import Example, PredictRequest, example, tfrecord, wire
from tensor_messages import OipRequest, OipResponse, TfRequest, TfResponse, TfTensor
from vertex_messages import Request, Response, Tensor

SMALL_DTYPES = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz",
                "float8_e8m0fnu", "float4_e2m1fn", "int4", "uint4", "int2", "uint2"]
VERTEX = [*BASIC_DTYPES, "str", "bytes"]
ONNX = [*NUMPY_DTYPES, *SMALL_DTYPES, "str", "bytes"]
TF = [dtype for dtype in ONNX if dtype != "float8_e8m0fnu"]
OIP = [*VERTEX, "float16", "bfloat16"]
# Each with its class, its dtypes, and whether it holds several tensors.
SCHEMAS = {
    "vertex": (Tensor, VERTEX, True), "vertex-request": (Request, VERTEX, True),
    "vertex-response": (Response, VERTEX, True), "tf": (TfTensor, TF, False),
    "tf-request": (TfRequest, TF, True), "tf-response": (TfResponse, TF, True),
    "onnx": (onnx.TensorProto, ONNX, False), "onnx-optional": (onnx.OptionalProto, ONNX, False),
    "onnx-sequence": (onnx.SequenceProto, ONNX, True), "oip-request": (OipRequest, OIP, True),
    "oip-response": (OipResponse, OIP, True),
}


def of_every_width(dtype, count):
    """Integers have varints of every size, in no order."""
    if dtype in ("str", "bytes"):
        words = ["", "a", "é\"\n", "x" * 127, "y" * 128] if dtype == "str" else [b"\xff\0'", b""]
        return np.resize(np.array(words), count)
    if dtype in SMALL_DTYPES:
        return np.resize([-2, 1, -1] if dtype.startswith("int") else [1, 2, 2], count)
    array = random_array(dtype, (count,))
    if array.dtype.kind in "iu":
        array >>= np.random.default_rng(1).integers(0, 8 * array.itemsize, count).astype(dtype)
    return array


def npz(arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize("values", ["raw", "typed"])
@pytest.mark.parametrize("schema", SCHEMAS)
def test_libprotobuf_writes_the_same_bytes_again(schema, values):
    message_class, dtypes, holds_several = SCHEMAS[schema]
    for dtype in dtypes:
        if values == "typed" and dtypes is OIP and dtype.endswith("float16"):
            continue
        arrays = {"b": of_every_width(dtype, 2500), "a": of_every_width(dtype, 0),
                  "c": of_every_width(dtype, 3)}
        cast = [f"--cast={dtype}"] if dtype in SMALL_DTYPES else []
        for data in [npz(arrays)] if holds_several else map(npy, arrays.values()):
            ours = convert(data, f"--to={schema}:pb", f"--values={values}", *cast)
            message = message_class.FromString(ours)
            message.DiscardUnknownFields()
            assert wire(message) == ours, dtype
            assert convert(ours, f"--from={schema}", "--to=pb") == ours, dtype


@pytest.mark.parametrize("dtype", BASIC_DTYPES)
def test_values_of_several_chunks(dtype):
    array = of_every_width(dtype, 300_001)
    ours = convert(npy(array), "--to=vertex:pb", "--threads=3")
    *_, (_, values) = Tensor.FromString(ours).ListFields()
    assert same(np.array(values, dtype), array)
    assert same(load(convert(ours, "--to=npy")), array)
    for part in [slice(131_071, 131_200), slice(299_990, None), slice(5, None, 1021)]:
        spelled = f"--slice={part.start}:{part.stop or ''}:{part.step or 1}"
        assert same(load(convert(ours, spelled, "--to=npy")), array[part])


@pytest.mark.parametrize("largest", [127, 255, 256, 2**16 - 1, 2**16, 2**32, -1])
def test_one_wide_value_among_narrow_ones(largest):
    for at in [1023, 2999]:
        array = np.ones(3000, np.int64)
        array[at] = largest
        theirs = wire(Tensor(dtype="INT64", shape=[3000], int64_val=array.tolist()))
        assert same(load(convert(theirs, "--to=npy")), array)


def nested_request():
    request = Request(endpoint="é")
    inner = request.inputs.add().list_val.add().struct_val
    inner["z"].CopyFrom(Tensor(dtype="INT8", shape=[400], int_val=[-1, 5] * 200))
    inner["a"].CopyFrom(Tensor(dtype="FLOAT", shape=[900], float_val=[np.nan, -np.inf, 0.5] * 300))
    texts = [b"\xff'", b""] * 250 + [b"?\0" * 70_000]
    request.inputs.add(dtype="STRING", shape=[501], bytes_val=texts)
    request.inputs.add(dtype="UINT8", shape=[140_032], tensor_val=bytes(range(256)) * 547)
    request.parameters.struct_val["p"].CopyFrom(Tensor(shape=[300], string_val=["é\n\\"] * 300))
    return request


def test_nested_messages_in_every_encoding():
    request = nested_request()
    theirs = wire(request)
    assert convert(theirs, "--to=pb") == theirs
    assert convert(theirs, "--to=grpc") == struct.pack(">BI", 0, len(theirs)) + theirs
    assert convert(theirs, "--to=tfrecord") == tfrecord([request])
    assert wire(json_format.Parse(convert(theirs, "--to=json"), Request())) == theirs
    assert wire(text_format.Parse(convert(theirs, "--to=txtpb").decode(), Request())) == theirs


def record(number, payload):
    return bytes([number << 3 | 2, len(payload) & 0x7F | 0x80, len(payload) >> 7]) + payload


FLOATS = np.arange(300, dtype=np.float32).tobytes()
UNKNOWN = b"\x20\x07"


@pytest.mark.parametrize("schema, data", [
    ("vertex", UNKNOWN + record(5, FLOATS) + b"\x08\x03" + UNKNOWN),
    ("vertex", record(11, UNKNOWN + record(5, FLOATS)) + UNKNOWN + record(11, record(6, FLOATS))),
    ("vertex", record(5, FLOATS) + record(5, FLOATS) + b"\x2d" + FLOATS[4:8]),
    ("vertex", record(13, FLOATS) + record(13, FLOATS[::-1])),
    ("vertex", record(15, FLOATS) + b"\x08\x02" + record(15, FLOATS[::-1])),
    ("vertex", record(7, b"\x80\x00\xff\xff\xff\xff\x0f\x81\x80\x80\x80\x70" * 100)),
    ("vertex", record(3, b"\x00\x02\x80\x01\x80\x00" * 200)),
    ("vertex-request", record(3, record(5, FLOATS)) + record(3, record(5, FLOATS))),
], ids=["unknown", "inner-unknown", "split-run", "replaced", "scattered", "long-varints", "bools",
        "split-message"])
def test_unusual_records_are_merged_as_libprotobuf_does(schema, data):
    theirs = wire(SCHEMAS[schema][0].FromString(data))
    assert convert(data, f"--from={schema}", "--to=pb") == theirs


def test_the_values_of_a_repeated_key_are_dropped():
    first, last = (record(12, b"\x0a\x01k" + record(2, record(n, FLOATS))) for n in [5, 6])
    assert convert(first + last, "--from=vertex", "--to=pb") == last


@pytest.mark.parametrize("options", [[], ["--no-stats"]])
@pytest.mark.parametrize("values, words", [
    (b"\x01" * 1999, "needs 2,000 values, found 1,999"),
    (b"\x01" * 1023 + b"\x80\x02" + b"\x01" * 976, "256 is outside the range of uint8"),
    (b"\x01" * 1020 + b"\x80" * 10 + b"\x01" * 980, "a number is malformed"),
    (b"\x01" * 2000 + b"\x80", "does not hold whole values"),
], ids=["count", "range", "too-long", "cut"])
def test_faults_in_borrowed_varints(values, words, options):
    data = wire(Tensor(dtype="UINT8", shape=[2000])) + record(9, values)
    result = run("inspect", "-", "--from=vertex:pb", *options, stdin=data, status=1)
    assert words.encode() in result.stdout + result.stderr


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(3,), (50_000,), (2, 11), (3, 1, 12), (7, 3, 2500)])
def test_predict_rows(dtype, shape):
    array = random_array(dtype, shape)
    request = PredictRequest()
    if len(shape) == 1:
        kind = "bool_value" if dtype == "bool" else "number_value"
        for value in array.tolist():
            request.instances.add(**{kind: value})
    for row in array.tolist() if len(shape) > 1 else []:
        request.instances.add().list_value.extend(row)
    assert convert(npy(array), "--to=vertex-predict-request:pb") == wire(request)


def test_long_predict_lists_keep_whole_numbers_whole():
    rows = [[i + 0.25 for i in range(40)], [0.5] * 39 + [3], [0.5] * 39 + ["12345678"]]
    request = json_format.ParseDict({"instances": rows}, PredictRequest())
    ours = convert(wire(request), "--from=vertex-predict-request", "--to=json")
    assert ours.decode().strip() == json.dumps({"instances": rows}, separators=(",", ":"))


def test_a_late_integer_that_no_double_holds():
    body = b'{"instances":[' + b"1," * 2_500_000 + b"9007199254740993]}"
    result = run("convert", "-", "--to=vertex-predict-request:pb", stdin=body, rule="lossy")
    assert b"instances[2500000]" in result.stderr and not result.stdout


def test_one_example():
    row = {"i": of_every_width("int64", 900).tolist(), "f": [0.5] * 900, "b": [b"\xff", b"a"]}
    arrays = {**row, "f": np.array(row["f"], np.float32)}
    ours = convert(npz(arrays), "--to=tf-example:pb")
    assert ours == wire(example(row)) == wire(Example.FromString(ours))
    assert report("validate", "-", "--from=tf-example", stdin=ours)["findings"] == []
