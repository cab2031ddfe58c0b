"""tritonclient agrees on the binary body, and grpcurl sends our ProtoJSON to a real server."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import tritonclient.http
import tritonclient.utils
from arrays import BASIC_DTYPES, random_array
from google.protobuf import descriptor_pb2, struct_pb2
from program import TESTDATA, convert, run
from row_messages import PredictRequest, PredictResponse
from tritonclient.grpc import service_pb2

ARRAYS = {dtype: random_array(dtype, (2, 3)) for dtype in [*BASIC_DTYPES, "float16"]}
ARRAYS["words"] = np.array([b"ab", b"", b"\xff"])


def binary_body(schema, folder):
    np.savez(folder / "in.npz", **ARRAYS)
    line = run("convert", folder / "in.npz", f"--to={schema}:binary", "-o", folder / "body").stdout
    return (folder / "body").read_bytes(), int(line.split(b":")[1])


def test_tritonclient_builds_the_same_request(tmp_path):
    inputs = [
        tritonclient.http.InferInput(name, array.shape,
                                     tritonclient.utils.np_to_triton_dtype(array.dtype))
        .set_data_from_numpy(array.astype(object) if name == "words" else array)
        for name, array in ARRAYS.items()]
    theirs, their_length = tritonclient.http.InferenceServerClient.generate_request_body(inputs)
    ours, length = binary_body("oip-request", tmp_path)
    assert json.loads(ours[:length])["inputs"] == json.loads(theirs[:their_length])["inputs"]
    assert ours[length:] == theirs[their_length:]


def test_tritonclient_parses_our_response(tmp_path):
    body, length = binary_body("oip-response", tmp_path)
    result = tritonclient.http.InferenceServerClient.parse_response_body(body, header_length=length)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(result.as_numpy(name).astype(array.dtype), array, strict=True)


def protoset(request, reply):
    """The messages' own files, and a service that takes them."""
    files = descriptor_pb2.FileDescriptorSet()

    def add(file):
        for dependency in file.dependencies:
            add(dependency)
        file.CopyToProto(files.file.add())

    add(request.file)
    service = files.file.add(name="echo.proto", syntax="proto3", dependency=[request.file.name])
    service.service.add(name="Model").method.add(
        name="Call", input_type="." + request.full_name, output_type="." + reply.full_name)
    return files.SerializeToString()


def through_grpcurl(text, request_type, reply, folder):
    """Returns the message that the server got, and what grpcurl printed of the reply."""
    received = []

    def call(request, _):
        received.append(request_type.FromString(request))
        return reply.SerializeToString()

    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(
        "Model", {"Call": grpc.unary_unary_rpc_method_handler(call)})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        (folder / "protoset").write_bytes(protoset(request_type.DESCRIPTOR, reply.DESCRIPTOR))
        printed = subprocess.check_output(
            ["grpcurl", "-plaintext", "-protoset", folder / "protoset", "-d", "@",
             f"127.0.0.1:{port}", "Model/Call"], input=text, timeout=30)
    finally:
        server.stop(None)
    return received[0], printed


def predict_call():
    request = PredictRequest(endpoint="projects/p/locations/l/endpoints/1")
    request.instances.add().struct_value.update({"x": [0.1, 2], "s": "é", "none": None})
    reply = PredictResponse(predictions=[struct_pb2.Value(number_value=0.5)], model="m")
    return request, reply, [0.5]


def infer_call():
    request = service_pb2.ModelInferRequest.FromString((TESTDATA / "oip/request.pb").read_bytes())
    reply = service_pb2.ModelInferResponse(
        model_name="m", outputs=[{"name": "y", "datatype": "FP32", "shape": [1]}],
        raw_output_contents=[np.float32(0.5).tobytes()])
    return request, reply, {"y": [0.5]}


@pytest.mark.parametrize("make", [predict_call, infer_call])
def test_grpcurl(make, tmp_path):
    request, reply, values = make()
    text = convert(request.SerializeToString(), "--to=protojson")
    received, printed = through_grpcurl(text, type(request), reply, tmp_path)
    assert received == request
    assert json.loads(convert(printed, "--to=plain")) == values
