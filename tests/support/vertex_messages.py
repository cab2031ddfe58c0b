"""Vertex AI's messages for Python's protobuf, built from the field table, not our .proto."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto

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
        field = message.field.add(name=name, number=number)
        field.label = Field.LABEL_OPTIONAL if kind == spelled else Field.LABEL_REPEATED
        if kind.islower():
            field.type = getattr(Field, "TYPE_" + kind.upper())
        else:
            field.type = Field.TYPE_ENUM if kind == "DataType" else Field.TYPE_MESSAGE
            field.type_name = ".vertex." + kind


def build_pool() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="v.proto", package="vertex", syntax="proto3")
    data_type = file.enum_type.add(name="DataType")
    for number, name in enumerate(DATA_TYPES):
        data_type.value.add(name=name, number=number)
    for name, fields in MESSAGES.items():
        add_fields(file.message_type.add(name=name), fields)
    entry = file.message_type[0].nested_type.add(name="StructValEntry")
    entry.options.map_entry = True
    add_fields(entry, [(1, "key", "string"), (2, "value", "Tensor")])
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return pool


POOL = build_pool()
# Debian's protobuf is older than GetMessageClass, and conda-forge's has nothing else.
class_of: Any = (
    getattr(message_factory, "GetMessageClass", None)
    or message_factory.MessageFactory(POOL).GetPrototype
)
Tensor, Request, Response = (class_of(POOL.FindMessageTypeByName("vertex." + n)) for n in MESSAGES)
