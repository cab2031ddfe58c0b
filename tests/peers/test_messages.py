"""Random messages of real services, and of every kind of field, against Python and buf."""

import subprocess

import pytest
import tensorflow as tf
from google.protobuf import descriptor_pb2
from program import TESTDATA, convert
from random_messages import Maker, Schema, check_both_ways
from tensorflow.core.protobuf import meta_graph_pb2
from tritonclient.grpc import service_pb2

PAYLOADS = ["every.Every", "every2.Every", "google.protobuf.Any", "google.protobuf.Struct",
            "google.protobuf.Timestamp", "google.protobuf.Int64Value"]
NAMES = [
    "every.Every", "every2.Every", "inference.ModelConfigResponse", "inference.ModelInferRequest",
    "inference.ModelStreamInferResponse", "inference.ModelStatisticsResponse",
    "inference.RepositoryModelLoadRequest", "tensorflow.ConfigProto", "tensorflow.MetaGraphDef",
    "tensorflow.RunMetadata", "tensorflow.SequenceExample"]
# Random values do not fit their shapes, so tenvert rightly refuses these.
TENSORS = ["every.Dense", "tensorflow.TensorProto", "inference.ModelInferRequest.InferInputTensor",
           "inference.ModelInferResponse.InferOutputTensor"]
GO_NAN, USUAL_NAN = (bytes.fromhex(low + "0000000000f87f") for low in ("01", "00"))


def add_file(file, files):
    if file.name not in files:
        for imported in file.dependencies:
            add_file(imported, files)
        files[file.name] = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "all.binpb"
    subprocess.run(["buf", "build", TESTDATA / "messages", "--as-file-descriptor-set", "-o", path],
                   check=True)
    own = descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes())
    files = {file.name: file for file in own.file}
    for file in (service_pb2.DESCRIPTOR, meta_graph_pb2.DESCRIPTOR,
                 tf.compat.v1.ConfigProto.DESCRIPTOR.file, tf.train.Example.DESCRIPTOR.file):
        add_file(file, files)
    path.write_bytes(descriptor_pb2.FileDescriptorSet(file=files.values()).SerializeToString())
    return path


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", NAMES)
def test_python_and_buf_agree_with_us(image, name, seed):
    def ours(data, source, target):
        return convert(data, "--proto", image, "--type", name, "--from", f"message:{source}",
                       "--to", f"message:{target}")

    def bufs(data, source, target):
        source, target = ("binpb" if each == "pb" else each for each in (source, target))
        return subprocess.run(
            ["buf", "convert", image, "--type", name, "--from", f"-#format={source}",
             "--to", f"-#format={target}"], input=data, capture_output=True, check=True).stdout

    schema = Schema(image.read_bytes())
    message = Maker(schema, seed, PAYLOADS, TENSORS).make(name)
    wire, *_ = check_both_ways(schema, message, ours)
    wanted = schema.canonical(name, wire)
    for encoding in ("json", "txtpb"):
        assert schema.canonical(name, ours(bufs(wire, "pb", encoding), encoding, "pb")) == wanted
        theirs = bufs(ours(wire, "pb", encoding), encoding, "pb").replace(GO_NAN, USUAL_NAN)
        assert schema.canonical(name, theirs) == wanted
