"""What the tables of messages share, on their way to classes of Python's protobuf."""

from collections.abc import Iterable
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

Field = descriptor_pb2.FieldDescriptorProto


def add_field(message: Any, number: int, name: str, kind: str, repeated: bool) -> Any:
    """The kind is a scalar's name, or the full name of a message or enum, from its first dot."""
    label = Field.LABEL_REPEATED if repeated else Field.LABEL_OPTIONAL
    field = message.field.add(name=name, number=number, label=label)
    if kind.startswith("."):
        field.type_name = kind
    else:
        field.type = getattr(Field, "TYPE_" + kind.upper())
    return field


def classes(pool: Any, file: Any, names: Iterable[str]) -> list[Any]:
    pool.AddSerializedFile(file.SerializeToString())
    # Debian's protobuf is older than GetMessageClass, and conda-forge's has nothing else.
    class_of: Any = (
        getattr(message_factory, "GetMessageClass", None)
        or message_factory.MessageFactory(pool).GetPrototype
    )
    return [class_of(pool.FindMessageTypeByName(f"{file.package}.{name}")) for name in names]
