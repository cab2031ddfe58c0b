"""The messages that hold rows, for Python's protobuf, built from field tables, not our .proto."""

import struct
from collections.abc import Iterable
from typing import Any

from descriptors import add_field, classes
from google.protobuf import descriptor_pb2, descriptor_pool, struct_pb2

# Fields are numbered from 1. A type that starts with * is repeated, with { a map from strings,
# and with | part of a oneof.
MESSAGES = {
    "PredictRequest": "endpoint:string instances:*Value parameters:Value labels:{string",
    "PredictResponse": "predictions:*Value deployed_model_id:string model:string "
                       "model_display_name:string model_version_id:string metadata:Value",
    "BytesList": "value:*bytes",
    "FloatList": "value:*float",
    "Int64List": "value:*int64",
    "Feature": "bytes_list:|BytesList float_list:|FloatList int64_list:|Int64List",
    "Features": "feature:{Feature",
    "Example": "features:Features",
    "FeatureList": "feature:*Feature",
    "FeatureLists": "feature_list:{FeatureList",
    "SequenceExample": "context:Features feature_lists:FeatureLists",
    "ModelSpec": "name:string",
    "ExampleList": "examples:*Example context:Example",
    "Input": "example_list:|ExampleList example_list_with_context:|ExampleList",
    "ExampleRequest": "model_spec:ModelSpec input:Input",
    "Class": "label:string score:float",
    "Classes": "classes:*Class",
    "Classifications": "classifications:*Classes",
    "ClassifyResponse": "result:Classifications model_spec:ModelSpec",
    "Regression": "value:float",
    "Regressions": "regressions:*Regression",
    "RegressResponse": "result:Regressions model_spec:ModelSpec",
    "ClassifyLog": "request:ExampleRequest response:ClassifyResponse",
    "RegressLog": "request:ExampleRequest response:RegressResponse",
    "PredictionLog": "log_metadata:bytes classify_log:|ClassifyLog regress_log:|RegressLog",
}


def add_fields(message: Any, fields: str) -> None:
    if "|" in fields:
        message.oneof_decl.add(name="kind")
    for number, (name, spelled) in enumerate((f.split(":") for f in fields.split()), 1):
        kind = spelled.lstrip("*{|")
        if spelled[0] == "{":
            entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
            entry.options.map_entry = True
            add_fields(entry, f"key:string value:{kind}")
            kind = f"{message.name}.{entry.name}"
        if not kind.islower():
            kind = ".google.protobuf.Value" if kind == "Value" else ".rows." + kind
        field = add_field(message, number, name, kind, repeated=spelled[0] in "*{")
        if spelled[0] == "|":
            field.oneof_index = 0


def build_file() -> Any:
    file = descriptor_pb2.FileDescriptorProto(
        name="rows.proto", package="rows", syntax="proto3", dependency=[struct_pb2.DESCRIPTOR.name])
    for name, fields in MESSAGES.items():
        add_fields(file.message_type.add(name=name), fields)
    return file


(PredictRequest, PredictResponse, Example, SequenceExample, ExampleRequest, ClassifyResponse,
 RegressResponse, PredictionLog) = classes(
    descriptor_pool.Default(), build_file(),
    ["PredictRequest", "PredictResponse", "Example", "SequenceExample", "ExampleRequest",
     "ClassifyResponse", "RegressResponse", "PredictionLog"])


def wire(message: Any) -> bytes:
    return bytes(message.SerializeToString(deterministic=True))


def fill(feature: Any, values: list[Any]) -> None:
    kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0])]
    getattr(feature, kind).value.extend(values)


def example(row: dict[str, list[Any]]) -> Any:
    message = Example()
    for name, values in row.items():
        fill(message.features.feature[name], values)
    return message


def masked_crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def tfrecord(messages: Iterable[Any]) -> bytes:
    parts = (part for data in map(wire, messages) for part in [struct.pack("<Q", len(data)), data])
    return b"".join(part + masked_crc32c(part) for part in parts)
