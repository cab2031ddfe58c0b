"""Real clients parse our requests, and real runtimes run them or refuse what we refuse."""

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
import tritonclient.grpc
import tritonclient.http
import tritonclient.utils
from arrays import BASIC_DTYPES, load, npy, random_array, same
from google.protobuf import empty_pb2, json_format, unknown_fields
from program import TESTDATA, convert, run
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tritonclient.grpc import service_pb2

ARRAYS = [random_array(dtype, (2, 3)) for dtype in [*BASIC_DTYPES, "float16"]]
ARRAYS.append(np.array([b"ab", b"", b"\xff"]))


def client_input(client, array):
    tensor = client.InferInput("tensor", array.shape,
                               tritonclient.utils.np_to_triton_dtype(array.dtype))
    return tensor.set_data_from_numpy(array.astype(object) if array.dtype.kind == "S" else array)


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: array.dtype.name)
def test_tritonclient(array):
    tensor = client_input(tritonclient.grpc, array)
    theirs = service_pb2.ModelInferRequest(
        model_name="m", inputs=[tensor._get_tensor()], raw_input_contents=[tensor._get_content()])
    ours = convert(npy(array), "--to=oip-request:pb", "--set=model_name=m")
    assert service_pb2.ModelInferRequest.FromString(ours) == theirs
    assert convert(json_format.MessageToJson(theirs).encode(), "--to=npy") == npy(array)

    body, _ = tritonclient.http.InferenceServerClient.generate_request_body(
        [client_input(tritonclient.http, array)])
    assert convert(body, "--to=npy") == npy(array)

    wire = convert(npy(array), "--to=oip-response:pb")
    result = tritonclient.grpc.InferResult(service_pb2.ModelInferResponse.FromString(wire))
    assert same(result.as_numpy("tensor").astype(array.dtype), array)


def fields(message, number):
    """TF Serving's own messages are not on conda-forge, so they are read by field number."""
    found = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [field.data for field in found if field.field_number == number]


def test_tensorflow_runs_a_warmup_file(tmp_path):
    model, path = TESTDATA / "models/ranker", tmp_path / "tf_serving_warmup_requests"
    run("sample", model, "--dim", "batch=3", "-o", path)
    (record,) = [record.numpy() for record in tf.data.TFRecordDataset(str(path))]
    request = fields(fields(record, 6)[0], 1)[0]
    pairs = [(fields(pair, 1)[0], fields(pair, 2)[0]) for pair in fields(request, 2)]
    inputs = {key.decode(): tf.make_ndarray(TensorProto.FromString(value)) for key, value in pairs}
    assert run_tensorflow(inputs)["y"].shape == (3,)
    with tf.io.TFRecordWriter(str(tmp_path / "theirs")) as writer:
        writer.write(record)
    assert (tmp_path / "theirs").read_bytes() == path.read_bytes()


def run_tensorflow(inputs):
    model = tf.saved_model.load(str(TESTDATA / "models/ranker/1"))
    signature = model.signatures["serving_default"]
    for name, spec in signature.structured_input_signature[1].items():
        # A direct call leaves the shapes to the graph's own operations.
        tf.ensure_shape(inputs[name], spec.shape)
    return signature(**{name: tf.constant(array) for name, array in inputs.items()})


def run_onnxruntime(inputs):
    return onnxruntime.InferenceSession(TESTDATA / "models/masker.onnx").run(None, inputs)


@pytest.mark.parametrize("model, runtime, name", [("ranker", run_tensorflow, "x"),
                                                  ("masker.onnx", run_onnxruntime, "mask")])
def test_runtimes_agree_with_our_verdicts(model, runtime, name, tmp_path):
    model = TESTDATA / "models" / model
    good = dict(load(run("sample", model, "--to=npz").stdout))
    assert len(runtime(good)) == 1
    missing = {key: array for key, array in good.items() if key != name}
    for rule, bad in [("dtype-mismatch", {**good, name: good[name].astype("float64")}),
                      ("shape-mismatch", {**good, name: good[name][0]}),
                      ("missing-input", missing)]:
        np.savez(tmp_path / "bad.npz", **bad)
        verdict = run("validate", tmp_path / "bad.npz", "--signature", model, status=1).stdout
        assert rule.encode() in verdict
        with pytest.raises(Exception, match=f"{name}|[Ss]hape|type"):
            runtime(bad)
