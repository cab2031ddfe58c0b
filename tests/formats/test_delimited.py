"""Messages behind their lengths, against Python's protobuf."""

import gzip
import json
import random
import struct

import pytest
from google.protobuf.internal.encoder import _VarintBytes
from program import convert, report, run
from tensor_messages import OipRequest


def request(count, model="m"):
    message = OipRequest(model_name=model, raw_input_contents=[bytes(count)])
    message.inputs.add(name="x", datatype="UINT8", shape=[count])
    return message.SerializeToString(deterministic=True)


def request_of_size(size):
    tries = (request(size - less, "m" * more) for less in range(20, 40) for more in (1, 2))
    return next(message for message in tries if len(message) == size)


def stream(*messages):
    return b"".join(_VarintBytes(len(message)) + message for message in messages)


def faults(data, *options):
    found = report("validate", "-", *options, stdin=data, status=1)["findings"]
    return [(finding["rule"], finding["path"]) for finding in found]


def test_a_list_of_requests_is_written_and_read():
    counts = [1, 200, 20000]
    lines = "".join(
        json.dumps({"model_name": "m", "inputs": [
            {"name": "x", "datatype": "UINT8", "shape": [count], "data": [0] * count}]}) + "\n"
        for count in counts)
    expected = stream(*map(request, counts))
    assert convert(lines.encode(), "--to=delimited", "--values=raw", "--strict") == expected
    for options in [], ["--from=delimited"], ["--from=oip-request"], [
            "--from=oip-request:delimited"]:
        assert convert(expected, *options, "--to=grpc") == b"".join(
            struct.pack(">BI", 0, len(message)) + message for message in map(request, counts))
    assert convert(gzip.compress(expected), "--to=delimited") == expected


# These lengths start like JSON, a pickle, UTF-16, a JPEG, or the tag of a field.
@pytest.mark.parametrize(
    "size", [34, 42, 50, 58, 91, 123, 256, 384, 512, 640, 32639, 0x3FEC7F])
@pytest.mark.parametrize("count", [1, 2])
def test_a_first_length_may_look_like_anything(size, count):
    data = stream(*[request_of_size(size)] * count)
    assert convert(data, "--to=delimited", "--strict") == data


def test_a_cut_stream_is_truncated():
    first = stream(request(200))
    data = first + stream(request(300))
    for end in range(len(first) + 1, len(data), 37):
        assert faults(data[:end]) == [("truncated", "[1]")], end
    assert faults(first[:100]) == [("truncated", "")]
    assert faults(first[:1], "--from=oip-request:delimited") == [("truncated", "")]


def test_a_cut_stream_writes_nothing(tmp_path):
    data = stream(request(5), request(5))[:-1]
    result = run("convert", "-", "-o", tmp_path / "o.jsonl", stdin=data, status=1)
    assert b"[truncated]" in result.stderr and not list(tmp_path.iterdir())


def test_a_length_past_the_limit_of_protobuf_is_corrupt():
    assert faults(stream(request(5)) + _VarintBytes(1 << 31) + b"abc") == [("corrupt", "[1]")]


def test_other_bytes_are_no_stream(tmp_path):
    rng = random.Random(1)
    files = [stream(*(rng.randbytes(rng.randint(1, 30)) for _ in range(rng.randint(1, 4))))
             for _ in range(500)]
    files += [bytes(100), struct.pack(">I", len(request(5))) + request(5)]
    for index, data in enumerate(files):
        (tmp_path / f"{index}.bin").write_bytes(data)
    results = run("validate", *tmp_path.iterdir(), "--json", status=1).stdout.splitlines()
    for file in map(json.loads, results):
        assert not (file["valid"] and "delimited" in file["format"]), file


def test_the_writer_warns_if_the_stream_would_not_be_detected():
    rows = b'{"instances": [{}, {"a": [1]}]}'
    result = run("convert", "-", "--to=tf-example:delimited", stdin=rows)
    assert result.stdout[0] == 0 or b"--from" not in result.stderr
    options = ["--from=tf-example:delimited"] if b"--from" in result.stderr else []
    assert len(convert(result.stdout, *options, "--to=jsonl").splitlines()) == 2


@pytest.fixture
def proto(tmp_path):
    path = tmp_path / "a.proto"
    path.write_text('syntax = "proto3"; message S { string text = 1; int32 n = 2; }')
    return f"--proto={path}"


# The second stream also parses as one message, whose text is given twice.
@pytest.mark.parametrize("lines, messages", [
    (b'{"text":"hi"}\n{}\n{"n":3}\n', [b"\n\x02hi", b"", b"\x10\x03"]),
    (b'{"text":"12345678"}\n' * 2, [b"\n\x0812345678"] * 2)])
def test_a_stream_of_the_users_messages_is_detected(proto, lines, messages):
    data = convert(lines, proto, "--to=delimited", "--strict")
    assert data == stream(*messages)
    for options in [], ["--from=delimited"]:
        assert convert(data, proto, *options, "--to=jsonl") == lines
    assert {rule for rule, _ in faults(data[:-1], proto)} == {"truncated"}
    assert faults(data[:4], proto) == [("truncated", "")]


def test_a_bare_message_of_the_users_is_no_stream(proto):
    for size in range(40):
        line = b'{"text":"%s","n":1}\n' % (b"\\b" + b"x" * size)
        assert convert(convert(line, proto, "--to=pb", "--strict"), proto, "--to=json") == line


def test_messages_of_text_that_start_and_end_like_json(tmp_path):
    (tmp_path / "s.proto").write_text('syntax = "proto3"; message S { string text = 1; }')
    text = json.dumps({"a": "x" * 112})
    data = stream(*[b"\x0a\x79" + text.encode()] * 2)
    assert data.startswith(b"{") and data.endswith(b"}")
    lines = convert(data, "--proto", tmp_path / "s.proto", "--to=jsonl").splitlines()
    assert list(map(json.loads, lines)) == [{"text": text}] * 2
