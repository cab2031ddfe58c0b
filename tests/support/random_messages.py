"""Seeded random messages of any descriptor, made with Python's protobuf."""

import math
import random
import struct
from collections.abc import Callable, Sequence
from typing import Any

from google.protobuf import (descriptor_pb2, descriptor_pool, json_format, message_factory,
                             text_format)
from google.protobuf.descriptor import FieldDescriptor as Field

DEEPEST = 4
TEXTS = ["", "a", "null", "1.5", 'q"\\\n\t', "é€😀", "\0\x7f", "x" * 1100]
RANGES = {
    Field.CPPTYPE_INT32: (-2**31, 2**31 - 1),
    Field.CPPTYPE_INT64: (-2**63, 2**63 - 1),
    Field.CPPTYPE_UINT32: (0, 2**32 - 1),
    Field.CPPTYPE_UINT64: (0, 2**64 - 1),
}


class Schema:
    """The classes of a descriptor set."""

    def __init__(self, descriptor_set: bytes) -> None:
        self.pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
            self.pool.AddSerializedFile(file.SerializeToString())
        # Debian's protobuf is older than GetMessageClass, and conda-forge's has nothing else.
        self.class_of: Any = (
            getattr(message_factory, "GetMessageClass", None)
            or message_factory.MessageFactory(self.pool).GetPrototype
        )

    def new(self, name: str) -> Any:
        return self.class_of(self.pool.FindMessageTypeByName(name))()

    def parse(self, name: str, wire: bytes, for_json: bool = False) -> Any:
        """The message, with each Any packed again, so that the order of its maps does not count.

        Python's JSON cannot hold a repeated extension, so `for_json` clears those.
        """
        message = self.new(name)
        message.ParseFromString(wire)
        self.repack(message, for_json)
        return message

    def canonical(self, name: str, wire: bytes, for_json: bool = False) -> bytes:
        return bytes(self.parse(name, wire, for_json).SerializeToString(deterministic=True))

    def repack(self, message: Any, for_json: bool) -> None:
        if message.DESCRIPTOR.full_name == "google.protobuf.Any" and message.type_url:
            message.value = self.canonical(message.type_url.split("/")[-1], message.value, for_json)
        for field, value in message.ListFields():
            is_list = field.label == Field.LABEL_REPEATED
            if for_json and field.is_extension and is_list:
                message.ClearExtension(field)
            elif field.message_type is not None:
                if field.message_type.GetOptions().map_entry:
                    value = value.values() if field.message_type.fields[1].message_type else []
                for inner in value if is_list else [value]:
                    self.repack(inner, for_json)


class Maker:
    """`payloads` are the types that an Any may hold. Fields of a type in `without` stay unset."""

    def __init__(self, schema: Schema, seed: int, payloads: Sequence[str] = (),
                 without: Sequence[str] = ()) -> None:
        self.schema = schema
        self.random = random.Random(seed)
        self.payloads = payloads
        self.without = without

    def make(self, name: str, depth: int = 0) -> Any:
        message = self.schema.new(name)
        self.fill(message, depth)
        return message

    def fill(self, message: Any, depth: int) -> None:
        kind = message.DESCRIPTOR
        if kind.full_name.startswith("google.protobuf.") and self.fill_well_known(message, depth):
            return
        fields = [*kind.fields, *sorted(self.schema.pool.FindAllExtensions(kind),
                                        key=lambda field: field.number)]
        chance = 0 if depth >= DEEPEST else 0.6 if depth == 0 else min(0.6, 4 / (len(fields) + 1))
        for field in fields:
            if field.label == Field.LABEL_REQUIRED or self.random.random() < chance:
                self.fill_field(message, field, depth)

    def fill_field(self, message: Any, field: Any, depth: int) -> None:
        inner = field.message_type
        is_map = inner is not None and inner.GetOptions().map_entry
        held = inner.fields[1].message_type if is_map else inner
        if held is not None and held.full_name in self.without:
            return
        if field.label != Field.LABEL_REPEATED and inner is None:
            if field.is_extension:
                message.Extensions[field] = self.scalar(field)
            else:
                setattr(message, field.name, self.scalar(field))
            return
        target = message.Extensions[field] if field.is_extension else getattr(message, field.name)
        if field.label != Field.LABEL_REPEATED:
            target.SetInParent()
            return self.fill(target, depth + 1)
        # Python cannot read its own JSON for a list of these.
        if field.enum_type is not None and field.enum_type.name == "NullValue":
            return
        is_long = inner is None and field.cpp_type != Field.CPPTYPE_STRING
        for _ in range(self.random.choice([1, 2, 3, 3, 3, 300 if is_long and not depth else 1])):
            if inner is None:
                target.append(self.scalar(field))
            elif not is_map:
                self.fill(target.add(), depth + 1)
            elif held is None:
                target[self.scalar(inner.fields[0])] = self.scalar(inner.fields[1])
            else:
                self.fill(target[self.scalar(inner.fields[0])], depth + 1)

    def scalar(self, field: Any) -> Any:
        pick = self.random.choice
        if field.cpp_type in RANGES:
            low, high = RANGES[field.cpp_type]
            return pick([0, 1, low, high, self.random.randint(low, high) >> pick([0, 20])])
        if field.cpp_type == Field.CPPTYPE_ENUM:
            return pick(list(field.enum_type.values)).number
        if field.cpp_type == Field.CPPTYPE_BOOL:
            return pick([False, True])
        if field.type == Field.TYPE_STRING:
            return pick(TEXTS)
        if field.type == Field.TYPE_BYTES:
            return self.random.randbytes(pick([0, 1, 2, 3, 40, 1100]))
        number = self.real("f" if field.cpp_type == Field.CPPTYPE_FLOAT else "d")
        return pick([number, number, number, math.inf, -math.inf, math.nan])

    def real(self, code: str) -> float:
        number = struct.unpack(code, self.random.randbytes(struct.calcsize(code)))[0]
        return self.random.choice([0.0, -0.0, 3.0, 0.5, number if math.isfinite(number) else 1.0])

    def fill_well_known(self, message: Any, depth: int) -> bool:
        """Gives the types that not all values suit one that does. Returns whether it is such."""
        pick, name = self.random.choice, message.DESCRIPTOR.name
        nanos = pick([0, 250_000_000, 1000, 999_999_999])
        if name == "Timestamp":
            recent = self.random.randint(-2**33, 2**33)
            message.seconds = pick([0, -62135596800, 253402300799, recent])
            message.nanos = nanos
        elif name == "Duration":
            sign = pick([1, -1])
            message.seconds, message.nanos = sign * pick([0, 90, 315575999999]), sign * nanos
        elif name == "FieldMask":
            message.paths.extend(pick([[], ["a"], ["user_id", "item.unit_vector"]]))
        elif name == "Any" and self.payloads and depth < DEEPEST:
            payload = self.make(pick(self.payloads), depth + 1)
            message.type_url = "type.googleapis.com/" + payload.DESCRIPTOR.full_name
            message.value = payload.SerializeToString(deterministic=True)
        elif name == "Value":
            field = pick(list(message.DESCRIPTOR.fields))
            if field.name == "number_value":
                # Python's JSON has -0.0 there as 0.
                message.number_value = self.real("d") or 0.0
            else:
                self.fill_field(message, field, depth)
        return name in ("Timestamp", "Duration", "FieldMask", "Any", "Value")


def check_both_ways(schema: Schema, message: Any,
                    transcode: Callable[[bytes, str, str], bytes]) -> list[bytes]:
    """Checks `transcode(data, source, target)` against Python. Returns its binary outputs."""
    name, pool = message.DESCRIPTOR.full_name, schema.pool
    wire = message.SerializeToString(deterministic=True)
    text = text_format.MessageToString(message, descriptor_pool=pool)
    ours = [transcode(wire, "pb", "pb"), transcode(text.encode(), "txtpb", "pb"),
            transcode(transcode(wire, "pb", "json"), "json", "pb")]
    parsed = text_format.Parse(transcode(wire, "pb", "txtpb"), schema.new(name),
                               descriptor_pool=pool)
    for result in (*ours, parsed.SerializeToString()):
        assert schema.canonical(name, result) == schema.canonical(name, wire)

    wire = schema.canonical(name, wire, for_json=True)
    text = json_format.MessageToJson(schema.parse(name, wire), descriptor_pool=pool)
    parsed = json_format.Parse(transcode(wire, "pb", "json"), schema.new(name),
                               descriptor_pool=pool)
    assert schema.canonical(name, transcode(text.encode(), "json", "pb")) == wire
    assert schema.canonical(name, parsed.SerializeToString()) == wire
    return ours
