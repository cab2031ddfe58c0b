"""Every dtype, in both directions, with each format's current library."""

import json
import subprocess

import ml_dtypes
import numpy as np
import onnx
import orjson
import pytest
import safetensors.numpy
import tensorflow as tf
from arrays import BASIC_DTYPES, NUMPY_DTYPES, SHAPES, npy, random_array, same
from google.protobuf import json_format, text_format
from onnx import helper, numpy_helper
from program import ROOT, convert, report, run
from tensorflow.core.framework.tensor_pb2 import TensorProto

SMALL_FLOATS = ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz",
                "float8_e8m0fnu", "float4_e2m1fn"]
ALL_DTYPES = [*NUMPY_DTYPES, *SMALL_FLOATS, "int4", "uint4", "int2", "uint2"]


def sample(name, shape):
    if name in NUMPY_DTYPES:
        return random_array(name, shape)
    bits = 16 if name == "bfloat16" else int(next(c for c in name if c.isdigit()))
    patterns = random_array("uint16" if bits == 16 else "uint8", shape)
    array = np.array(patterns >> max(0, 8 - bits)).view(getattr(ml_dtypes, name))
    return np.where(np.isnan(array.astype(np.float32)), np.ones_like(array), array)


def written(array, *flags):
    shape = ",".join(map(str, array.shape))
    return convert(array.tobytes(), "--from=raw", "--dtype", array.dtype.name, "--shape", shape,
                   *flags)


def assert_reads_as(data, array, *flags):
    found = report("inspect", "-", *flags, stdin=data)["tensors"][0]
    assert (found["dtype"], tuple(found["shape"])) == (array.dtype.name, array.shape)
    assert convert(data, "--to", "raw", *flags) == array.tobytes()


def encodings_of(message):
    return [message.SerializeToString(), text_format.MessageToString(message).encode(),
            json_format.MessageToJson(message).encode()]


def parsed_forms(array, schema, message_type):
    for values in ["raw", "typed"]:
        yield message_type.FromString(written(array, f"--to={schema}:pb", "--values", values))
        for parse, encoding in [(json_format.Parse, "json"), (text_format.Parse, "txtpb")]:
            text = written(array, f"--to={schema}:{encoding}", "--values", values)
            yield parse(text.decode(), message_type())


# TensorFlow's Python has no TensorProto of the other dtypes.
@pytest.mark.parametrize(
    "dtype", [*NUMPY_DTYPES, "bfloat16", "float8_e4m3fn", "float8_e5m2", "int4", "uint4"])
def test_tensorflow(dtype):
    for shape in SHAPES:
        array = sample(dtype, shape)
        for data in encodings_of(tf.make_tensor_proto(array)):
            # Without values, the bytes are also a sound Vertex tensor, such as of shape [18, 0].
            assert_reads_as(data, array, *(["--from=tf"] if 0 in shape else []))
        for message in parsed_forms(array, "tf", TensorProto):
            assert same(np.asarray(tf.make_ndarray(message)), array)


def test_tensorflow_strings():
    words = [b"ab", b"", b"\xff"]
    source = npy(np.array(words))
    assert convert(source, "--to=tf:pb") == tf.make_tensor_proto(words).SerializeToString()
    assert convert(tf.io.serialize_tensor(words).numpy(), "--to=npy") == source


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_onnx(dtype):
    # onnx's own helpers fail on a 2-bit scalar.
    for shape in SHAPES[1:] if dtype.endswith("int2") else SHAPES:
        array = sample(dtype, shape)
        raw = numpy_helper.from_array(array)
        assert written(array, "--to=onnx:pb") == raw.SerializeToString()
        typed = helper.make_tensor("t", raw.data_type, shape, array.ravel())
        for message in [raw, typed]:
            for data in encodings_of(message):
                assert_reads_as(data, numpy_helper.to_array(message))
        for message in parsed_forms(array, "onnx", onnx.TensorProto):
            onnx.checker.check_tensor(message)
            assert same(numpy_helper.to_array(message), array)


def test_onnx_containers():
    arrays = [sample("float32", (2, 3)), sample("float32", (4,))]
    theirs = numpy_helper.from_list(arrays).SerializeToString()
    sequence = convert(theirs, "--to=pb", "--values=raw")
    assert all(map(same, numpy_helper.to_list(onnx.SequenceProto.FromString(sequence)), arrays))
    optional = onnx.OptionalProto.FromString(written(arrays[0], "--to=onnx-optional:pb"))
    assert same(numpy_helper.to_optional(optional), arrays[0])


def test_safetensors_bytes():
    names = [*BASIC_DTYPES, "float16", "bfloat16", "complex64", "float8_e4m3fn", "float8_e5m2"]
    arrays = {f"ü {name} {shape}": sample(name, shape) for name in names for shape in SHAPES}
    theirs = safetensors.numpy.save(arrays, {"format": "np"})
    assert convert(theirs, "--to=safetensors") == theirs
    for name in names:
        array = arrays[f"ü {name} (2, 3)"]
        assert written(array, "--to=safetensors") == safetensors.numpy.save({"tensor": array})
        assert convert(theirs, "--select", f"ü {name} (2, 3)", "--to=raw") == array.tobytes()


@pytest.mark.parametrize("dtype", SMALL_FLOATS)
def test_rounding_equals_ml_dtypes(dtype):
    kind = getattr(ml_dtypes, dtype)
    limits = ml_dtypes.finfo(kind)
    exponents = np.random.default_rng(0).uniform(
        max(np.log2(float(limits.tiny)) - 3, -126), np.log2(float(limits.max)), 50_000)
    array = np.exp2(exponents).astype(np.float32)
    expected = array.astype(kind)
    assert convert(npy(array), "--cast", dtype, "--lossy", "--to=raw") == expected.tobytes()
    found = report("inspect", "-", stdin=written(expected, "--to=onnx:pb"))["tensors"][0]
    assert found["mean"] == pytest.approx(expected.astype(np.float64).mean(), 1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint64"])
def test_orjson(dtype):
    array = random_array(dtype, (100_000,))
    array = array[np.isfinite(array)]
    assert same(np.array(orjson.loads(convert(npy(array), "--to=plain")), dtype), array)
    text = orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY)
    assert convert(text, "--dtype", dtype, "--to=npy") == npy(array)


@pytest.mark.parametrize("dtype", BASIC_DTYPES)
def test_buf(dtype, tmp_path):
    def buf(data, source, target):
        return subprocess.run(
            ["buf", "convert", "google/cloud/aiplatform/v1/types.proto",
             "--type=google.cloud.aiplatform.v1.Tensor",
             f"--from=-#format={source}", f"--to=-#format={target}"],
            input=data, capture_output=True, check=True, cwd=ROOT / "proto").stdout

    # Go's NaN has another payload.
    array = np.nan_to_num(random_array(dtype, (30, 30)))
    wire = convert(npy(array), "--to=pb")
    assert run("convert", "-", "--to=npy", stdin=buf(wire, "binpb", "json")).stdout == npy(array)
    assert buf(convert(wire, "--to=json"), "json", "binpb") == wire
    assert json.loads(convert(wire, "--to=json"))["shape"] == ["30", "30"]
