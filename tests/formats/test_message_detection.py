"""Which binary messages are taken for a known schema, and which are not."""

import collections
import json
import random
import struct

import onnx
import pytest
from descriptors import add_field, classes
from google.protobuf import descriptor_pb2, descriptor_pool
from program import convert, report, run

KINDS = (["string"] * 5 + ["int32", "int64", "bool", "float", "message"] * 2
         + ["double", "bytes", "uint32", "uint64", "sint32", "fixed64"])
WORDS = ["id", "user", "weights", "float32", "Hello, world", "a\nb", "2024-05-01", "été", "OK", "x"]
FLOATS = struct.pack("<2f", 1.5, -2)


def record(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


def random_class(rng):
    """Fields are numbered from 1, as people do, and a message holds only later ones."""
    file = descriptor_pb2.FileDescriptorProto(name="f.proto", package="f", syntax="proto3")
    for index in range(3):
        message = file.message_type.add(name=f"M{index}")
        for number in range(1, rng.randint(2, 8) + 1):
            kind = rng.choice(KINDS)
            if kind == "message":
                kind = f".f.M{index + 1}" if index < 2 else "string"
            add_field(message, number, f"f{number}", kind, rng.random() < 0.3)
    return classes(descriptor_pool.DescriptorPool(), file, ["M0"])[0]


def random_scalar(field, rng):
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        text = " ".join(rng.choices(WORDS, k=rng.randint(1, 3)))
        return text if field.type == field.TYPE_STRING else rng.randbytes(len(text))
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return rng.gauss(0, 1)
    return rng.random() < 0.7 if field.type == field.TYPE_BOOL else rng.randrange(
        rng.choice([4, 100, 1 << 30]))


def fill(message, rng):
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        is_list = field.label == field.LABEL_REPEATED
        for _ in range(0 if rng.random() < 0.15 else rng.randint(1, 4) if is_list else 1):
            if field.message_type:
                fill(held.add() if is_list else held, rng)
            elif is_list:
                held.append(random_scalar(field, rng))
            else:
                setattr(message, field.name, random_scalar(field, rng))
    return message


def test_messages_of_unrelated_schemas_are_almost_never_detected(tmp_path):
    rng = random.Random(4)
    messages = set()
    for _ in range(500):
        kind = random_class(rng)
        messages |= {fill(kind(), rng).SerializeToString() for _ in range(4)} - {b""}
    for index, message in enumerate(sorted(messages)):
        (tmp_path / f"{index}.pb").write_bytes(message)
    lines = run("validate", tmp_path, "--json", status=1).stdout.splitlines()
    results = [json.loads(line) for line in lines]
    assert len(results) == len(messages)
    valid = collections.Counter(one["format"] for one in results if one["valid"])
    named = sum(one["findings"][0]["rule"] != "unknown-format"
                for one in results if not one["valid"])
    print(f"of {len(results)}, valid: {dict(valid)}; reported as a broken message: {named}")
    assert sum(valid.values()) < 0.01 * len(results) and named < 0.04 * len(results)


@pytest.mark.parametrize("message, nearest", [
    (b"H\n", "vertex"),
    (record(3, b"ab"), None),
    (record(5, FLOATS) + b"\xf8\x06\x01", "vertex"),
    (record(1, b"projects/p/endpoints/e"), "vertex-request"),
    (record(1, record(1, b"model")), None),
])
def test_an_odd_message_without_a_type_is_unknown(message, nearest):
    [finding] = report("validate", "-", stdin=message, status=1)["findings"]
    assert finding["rule"] == "unknown-format"
    assert "the nearest schema is" in finding["help"] and "--from" in finding["help"]
    assert nearest is None or f"--from {nearest};" in finding["help"]


def test_a_request_whose_input_is_an_empty_tensor_is_detected():
    assert report("validate", "-", stdin=record(2, b""))["format"] == "vertex-request:pb"


def with_unknown_field(value, dims=(2,)):
    tensor = onnx.TensorProto(data_type=onnx.TensorProto.FLOAT, dims=dims, raw_data=FLOATS)
    return tensor.SerializeToString() + b"\xf8\x06" + bytes([value])


def test_an_odd_message_is_detected_only_if_its_type_agrees_with_its_values():
    [finding] = report("validate", "-", stdin=with_unknown_field(1))["findings"]
    assert finding["rule"] == "unknown-field" and finding["message"].endswith("(read as onnx)")
    [finding] = report("validate", "-", stdin=with_unknown_field(1, [3]), status=1)["findings"]
    assert finding["rule"] == "unknown-format" and "--from onnx" in finding["help"]


def test_messages_that_differ_only_in_an_unknown_field_are_not_equal(tmp_path):
    for name, value in {"a": 1, "b": 1, "c": 2}.items():
        (tmp_path / name).write_bytes(with_unknown_field(value))
    run("diff", "a", "b", cwd=tmp_path)
    assert b"error[unread]" in run("diff", "a", "c", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("text", ["Hi!\nOKab", "\x01", "12WEBPVP8", "ftypheic"])
@pytest.mark.parametrize("key, schema", [("instances", "request"), ("predictions", "response")])
def test_the_content_of_a_string_does_not_count(text, key, schema):
    for rows in [text], [{"text": text}], [[text]]:
        message = convert(json.dumps({key: rows}).encode(), f"--to=vertex-predict-{schema}:pb")
        assert json.loads(convert(message)) == {key: rows}


def test_the_writer_names_the_option_that_reads_what_is_not_detected():
    result = run("convert", "-", "--to=vertex:pb", stdin=b'{"dtype": "INT16", "shape": [18, 0]}')
    assert b"warning[ambiguous-format]" in result.stderr and b"--from vertex:pb" in result.stderr
    shown = report("inspect", "-", "--from=vertex:pb", stdin=result.stdout)
    assert shown["tensors"][0]["shape"] == [18, 0]


def test_a_record_of_one_classify_request_is_no_log():
    record = run("convert", "-", "--to=tf-classify-request:tfrecord", stdin=b'{"x": [1]}')
    assert not record.stderr
    found = report("validate", "-", stdin=record.stdout)
    assert found["format"] == "tf-classify-request:tfrecord"
