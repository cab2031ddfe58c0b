"""Vertex AI's messages for Python's protobuf, built from the field table, not our .proto."""

from typing import Any

from descriptors import add_field, classes
from google.protobuf import descriptor_pb2, descriptor_pool

DATA_TYPES = [
    "DATA_TYPE_UNSPECIFIED", "BOOL", "STRING", "FLOAT", "DOUBLE", "INT8", "INT16", "INT32",
    "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
]
# A type that starts with * is repeated.
MESSAGES = {
    "Tensor": [
        (1, "dtype", "DataType"), (2, "shape", "*int64"), (3, "bool_val", "*bool"),
        (5, "float_val", "*float"), (6, "double_val", "*double"), (7, "int_val", "*int32"),
        (8, "int64_val", "*int64"), (9, "uint_val", "*uint32"), (10, "uint64_val", "*uint64"),
        (11, "list_val", "*Tensor"), (12, "struct_val", "*Tensor.StructValEntry"),
        (13, "tensor_val", "bytes"), (14, "string_val", "*string"), (15, "bytes_val", "*bytes"),
    ],
    "Request": [(1, "endpoint", "string"), (2, "inputs", "*Tensor"), (3, "parameters", "Tensor")],
    "Response": [(1, "outputs", "*Tensor"), (2, "parameters", "Tensor")],
}


def add_fields(message: Any, fields: list[tuple[int, str, str]]) -> None:
    for number, name, spelled in fields:
        kind = spelled.lstrip("*")
        add_field(message, number, name, kind if kind.islower() else ".vertex." + kind,
                  repeated=kind != spelled)


def build_file() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="v.proto", package="vertex", syntax="proto3")
    data_type = file.enum_type.add(name="DataType")
    for number, name in enumerate(DATA_TYPES):
        data_type.value.add(name=name, number=number)
    for name, fields in MESSAGES.items():
        add_fields(file.message_type.add(name=name), fields)
    entry = file.message_type[0].nested_type.add(name="StructValEntry")
    entry.options.map_entry = True
    add_fields(entry, [(1, "key", "string"), (2, "value", "Tensor")])
    return file


Tensor, Request, Response = classes(descriptor_pool.DescriptorPool(), build_file(), MESSAGES)
