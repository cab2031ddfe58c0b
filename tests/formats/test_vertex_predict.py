"""Vertex AI's Predict messages, and the encodings around a message, beside Python's protobuf."""

import base64
import gzip
import json
import struct

import numpy as np
import pytest
from arrays import load, npy, random_array, same
from google.protobuf import json_format, text_format
from program import TESTDATA, convert, report, run
from row_messages import PredictRequest, PredictResponse, tfrecord, wire

ENDPOINT = "projects/p/locations/l/endpoints/1"
ROWS = [
    [1, 2.5, -3],
    [[0.1, 0.2], [1e300, 5e-324]],
    [[[1, 2], [3, 4]]],
    ["a sentence", "é\n\"🦊"],
    [True, False],
    [{"z": 1, "a": [0.5, 1], "é": "x"}, {"z": 2, "a": [2, 3], "é": ""}],
    [{"image": {"b64": "/9j/"}, "key": "1"}],
    [[1], [2, 3], []],
    [{"a": None, "b": [1, "x", {"c": {}}]}, None],
    [[2**53, -2**53, 2**60]],
]


def request(rows, **fields):
    return json_format.ParseDict({"endpoint": ENDPOINT, "instances": rows, **fields},
                                 PredictRequest())


def to_request(body, *arguments, status=0):
    return run("convert", "-", "--to=vertex-predict-request:pb", f"--set=endpoint={ENDPOINT}",
               *arguments, stdin=json.dumps(body).encode(), status=status)


def frame(data, flag=0):
    return struct.pack(">BI", flag, len(data)) + data


@pytest.mark.parametrize("rows", ROWS, ids=range(len(ROWS)))
def test_any_json_survives_in_a_request(rows):
    parameters = {"top_k": 4, "stop": ["a", None]}
    theirs = wire(request(rows, parameters=parameters))
    assert to_request({"instances": rows, "parameters": parameters}, "--strict").stdout == theirs
    assert json.loads(convert(theirs, "--to=json", "--strict")) == {
        "endpoint": ENDPOINT, "instances": rows, "parameters": parameters}


@pytest.mark.parametrize("rows", ROWS, ids=range(len(ROWS)))
def test_any_json_survives_in_a_response(rows):
    body = {"predictions": rows, "deployedModelId": "12", "model": "projects/p/models/m",
            "modelDisplayName": "m", "modelVersionId": "1", "metadata": {"ms": 3}}
    theirs = wire(json_format.ParseDict(body, PredictResponse()))
    assert convert(json.dumps(body).encode(), "--to=vertex-predict-response:pb") == theirs
    assert json.loads(convert(theirs, "--to=json", "--strict")) == body


@pytest.mark.parametrize("rows", ROWS[:7], ids=range(7))
def test_values_are_not_taken_for_tensors(rows):
    response = json_format.ParseDict({"predictions": rows}, PredictResponse())
    for message, schema in [(request(rows), "request"), (response, "response")]:
        found = report("validate", "-", "--strict", stdin=wire(message))
        assert found["format"] == f"vertex-predict-{schema}:pb"


def test_a_body_keeps_its_older_name():
    assert report("validate", "-", stdin=b'{"instances": [1]}')["format"] == "instances:json"


def test_text_forms():
    message = request(ROWS[5], parameters={"t": 0.5}, labels={"team": "a", "app": "b"})
    assert convert(text_format.MessageToString(message).encode(), "--to=pb") == wire(message)
    for parse, encoding in [(json_format.Parse, "protojson"), (text_format.Parse, "txtpb")]:
        text = convert(wire(message), "--to", encoding).decode()
        assert wire(parse(text, PredictRequest())) == wire(message)


def test_numbers_are_doubles_unless_a_dtype_says_more():
    array = np.random.default_rng(0).standard_normal((3, 2000))
    theirs = wire(request(array.tolist()))
    assert convert(npy(array), "--to=vertex-predict-request:pb",
                   f"--set=endpoint={ENDPOINT}") == theirs
    assert convert(theirs, "--to=npy") == npy(array)
    whole = wire(request([[1, 2]]))
    assert same(load(convert(whole, "--to=npy")), np.array([[1.0, 2.0]]))
    assert same(load(convert(whole, "--to=npy", "--dtype=int32")), np.array([[1, 2]], "int32"))


@pytest.mark.parametrize("data", [
    b'{"instances": [[1, 9007199254740993]]}',
    b'{"instances": [1], "parameters": {"seed": 9007199254740993}}',
    npy(np.array([[1, 2**53 + 1]])),
], ids=["row", "parameter", "npy"])
def test_an_integer_that_no_double_holds(data):
    result = run("convert", "-", "--to=vertex-predict-request:pb", stdin=data, status=1)
    assert b"error[lossy]" in result.stderr and b"9007199254740993" in result.stderr
    assert not result.stdout


def test_parameters_are_json_or_else_text():
    settings = ["t=0.5", "on=true", "name=a=b", 'digits="7"', 'stop=["x", 1]', "old=2"]
    result = to_request({"instances": [1], "parameters": {"old": 1, "kept": 3}},
                        *(f"--set=parameters.{setting}" for setting in settings))
    assert result.stdout == wire(request([1], parameters={
        "t": 0.5, "on": True, "name": "a=b", "digits": "7", "stop": ["x", 1], "old": 2, "kept": 3}))


def test_files_as_bytes(tmp_path):
    (tmp_path / "notes.gz").write_bytes(gzip.compress(b"stays packed"))
    paths = [TESTDATA / "pictures/ramp.jpg", tmp_path / "notes.gz"]
    rows = [{"image": {"b64": base64.b64encode(path.read_bytes()).decode()}} for path in paths]
    operands = [f"image=@{path}" for path in paths]
    assert json.loads(run("convert", *operands, "--to=instances").stdout) == {"instances": rows}
    assert run("convert", *operands, "--to=vertex-predict-request:pb",
               f"--set=endpoint={ENDPOINT}").stdout == wire(request(rows))


def test_grpc_frames_and_records():
    messages = [request([[1, 2]]), request([[3, 4]])]
    first, second = map(wire, messages)
    assert convert(first, "--to=grpc") == frame(first)
    assert convert(frame(first), "--to=pb") == first
    stream = frame(first) + frame(gzip.compress(second), flag=1)
    assert report("validate", "-", stdin=stream)["format"] == "vertex-predict-request:grpc"
    assert convert(stream, "--to=tfrecord") == tfrecord(messages)
    assert convert(tfrecord(messages), "--to=grpc") == frame(first) + frame(second)


def test_protojson_is_not_the_rest_body():
    path = TESTDATA / "oip/request.pb"
    text = run("convert", path, "--to=protojson").stdout
    assert json.loads(text)["inputs"][0]["shape"] == ["2", "3"]
    assert convert(text, "--to=pb") == path.read_bytes()


def test_the_binary_body(tmp_path):
    half, words = random_array("float16", (2, 3)), np.array([b"ab", b"\xff"])
    np.savez(tmp_path / "in.npz", half=half, words=words)
    line = run("convert", tmp_path / "in.npz", "--to=oip-request:binary", "-o", tmp_path / "body")
    name, length = line.stdout.decode().split(": ")
    body = (tmp_path / "body").read_bytes()
    assert name == "Inference-Header-Content-Length"
    assert json.loads(body[:int(length)])["inputs"] == [
        {"name": "half", "shape": [2, 3], "datatype": "FP16",
         "parameters": {"binary_data_size": 12}},
        {"name": "words", "shape": [2], "datatype": "BYTES",
         "parameters": {"binary_data_size": 11}}]
    assert body[int(length):] == half.tobytes() + b"\2\0\0\0ab\1\0\0\0\xff"
    run("diff", tmp_path / "body", tmp_path / "in.npz")
    assert b"-o" in run("convert", tmp_path / "in.npz", "--to=oip-request:binary", status=2).stderr


def test_yaml(tmp_path):
    text = b"# rows\ninstances:\n- &row {x: [1, 2.5], s: '7'}\n- *row\nparameters:\n  k: true\n"
    theirs = wire(request([{"x": [1, 2.5], "s": "7"}] * 2, parameters={"k": True}))
    (tmp_path / "body.yml").write_bytes(text)
    target = ["--to=vertex-predict-request:pb", f"--set=endpoint={ENDPOINT}"]
    assert run("convert", tmp_path / "body.yml", *target).stdout == theirs
    assert convert(text, "--from=yaml", *target) == theirs
    assert b"--from yaml" in run("validate", "-", stdin=b"{instances: [1]}", rule="syntax").stdout


def test_a_finding_in_yaml_has_the_yaml_s_line():
    text = b"# rows\ninstances:\n- [1, 2]\n- [3]\n"
    (finding,) = report("validate", "-", "--from=yaml", stdin=text, status=1)["findings"]
    assert (finding["rule"], finding["line"]) == ("ragged", 4)


@pytest.mark.parametrize("name", ["x.npy", "x.json", "x.pb", "x.csv", "x.safetensors"])
def test_gzip_around_any_file(name, tmp_path):
    source, plain, packed = TESTDATA / "numpy/matrix.npy", tmp_path / name, tmp_path / f"{name}.gz"
    for output in [plain, packed]:
        run("convert", source, "-o", output)
    data = plain.read_bytes()
    assert gzip.decompress(packed.read_bytes()) == data
    members = gzip.compress(data[:9]) + gzip.compress(data[9:])
    assert convert(members, "--to=plain") == convert(data, "--to=plain")


@pytest.mark.parametrize("to", ["grpc", "protojson"])
def test_an_encoding_for_sending_picks_the_message(to):
    written = convert(b'{"instances": [[1, 2]]}', "--to", to, f"--set=endpoint={ENDPOINT}")
    if to == "grpc":
        assert written == frame(wire(request([[1, 2]])))
    else:
        assert json_format.Parse(written, PredictRequest()) == request([[1, 2]])


def test_a_field_of_another_type_is_dropped_with_a_warning():
    result = run("convert", "-", "--to=vertex-predict-response:pb",
                 stdin=b'{"predictions": [1], "model": 5}')
    assert result.stdout == wire(json_format.ParseDict({"predictions": [1]}, PredictResponse()))
    assert b"warning[lossy]: model: the message has no such field, or none of" in result.stderr


def test_parameters_without_names_give_way_to_set():
    result = to_request({"instances": [1], "parameters": [1]}, "--set=parameters.k=2")
    assert result.stdout == wire(request([1], parameters={"k": 2}))
    assert b"warning[lossy]: parameters: the parameters have no names" in result.stderr


@pytest.mark.parametrize("rows, warns", [
    ([[1, float("nan")]], True), ([{"a": float("-inf")}], True), (["NaN", {"Inf": [1, 2]}], False)])
def test_only_numbers_that_are_not_finite_make_rows_nonstandard(rows, warns):
    body = json.dumps({"instances": rows}, separators=",:").encode()
    result = run("convert", "-", "--to=vertex-predict-request:json", stdin=body)
    assert result.stdout == body + b"\n"
    assert (b"warning[nonstandard-json]: NaN and Infinity" in result.stderr) == warns


def test_rows_that_are_no_tensors_are_shown_but_not_checked_or_sliced():
    rows = [[1, None], {"a": 2}]
    message = wire(request(rows))
    fields = report("inspect", "-", stdin=message)["fields"]
    assert [json.loads(field["value"]) for field in fields if field["name"] == "rows"] == [rows]
    [unchecked] = report("validate", "-", "--finite", stdin=message, status=1)["findings"]
    assert unchecked["help"] == "--finite and --range check tensors alone"
    [unsliced] = report("inspect", "-", "--slice=0", stdin=message, status=1)["findings"]
    for found in [unchecked, unsliced]:
        assert (found["rule"], found["path"]) == ("value-type", "instances[1]")


def test_values_nest_as_deep_as_protobuf_parses_them():
    def nested(lists):
        message = PredictRequest(endpoint=ENDPOINT)
        value = message.instances.add()
        for _ in range(lists):
            value = value.list_value.values.add()
        value.string_value = "a"
        return wire(message)

    # Parsers stop at 100 levels, and a list is a Value and a ListValue.
    command = ["validate", "-", "--from=vertex-predict-request:pb"]
    run(*command, stdin=nested(49))
    [found] = report(*command, stdin=nested(50), status=1)["findings"]
    assert (found["rule"], found["message"]) == ("limit", "messages are nested more than 100 deep")


def test_ragged_lines_become_the_rows_of_a_message():
    rows = [{"a": [1, 2]}, {"a": [None, "b", {"c": []}]}]
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    message = convert(lines, "--from=instances:jsonl", "--to=vertex-predict-request:pb")
    assert json.loads(convert(message, "--to=instances")) == {"instances": rows}


@pytest.mark.parametrize("encoding", ["pb", "txtpb", "grpc", "delimited"])
def test_the_columns_of_a_message_have_no_order_to_join_by(encoding):
    body = b'{"instances": [{"width": 1.5, "height": 20.5}, {"width": 2.5, "height": 30.5}]}'
    message = convert(body, f"--to=vertex-predict-request:{encoding}")
    join = [f"--from=vertex-predict-request:{encoding}", "--stack=1", "--to=plain"]
    assert b"keeps no order" in run("convert", "-", *join, stdin=message, status=2).stderr
    joined = convert(message, "--select=*width", "--select=*height", *join)
    assert json.loads(joined) == [[1.5, 20.5], [2.5, 30.5]]
