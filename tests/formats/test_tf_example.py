"""Examples, and TF Serving's calls that hold them, beside Python's protobuf."""

import base64
import gzip
import json
import zlib

import numpy as np
import pytest
from arrays import load, same
from google.protobuf import json_format, text_format
from program import convert, report, run
from row_messages import (ClassifyResponse, ExampleRequest, PredictionLog, RegressResponse,
                          SequenceExample, example, fill, tfrecord, wire)

ROWS = [{"town": [b"Bern"], "id": [2**63 - 1], "score": [0.1, -1.25]},
        {"town": ["Zürich".encode()], "id": [-1], "score": [3.0, 0.25]}]
EXAMPLES = [example(row) for row in ROWS]
BODY = [{"town": "Bern", "id": 2**63 - 1, "score": [0.1, -1.25]},
        {"town": "Zürich", "id": -1, "score": [3, 0.25]}]
REQUEST = ExampleRequest(model_spec={"name": "m"}, input={"example_list": {"examples": EXAMPLES}})
CLASSES = [[["cat", 0.75], ["dog", 0.25]], [["cat", 0.0], ["dog", 1.0]]]
REPLIES = {
    "classify": (CLASSES, ClassifyResponse(result={"classifications": [
        {"classes": [{"label": label, "score": score} for label, score in row]}
        for row in CLASSES]})),
    "regress": ([0.5, 0.0, -2.0], RegressResponse(result={"regressions": [
        {"value": value} for value in [0.5, 0.0, -2.0]]})),
}


def dump(**body):
    return json.dumps(body).encode()


def assert_columns(data, *arguments):
    arrays = load(convert(data, "--to=npz", *arguments))
    assert sorted(arrays) == ["id", "score", "town"]
    assert same(arrays["id"], np.array([row["id"] for row in ROWS]))
    assert same(arrays["score"], np.array([row["score"] for row in ROWS], "float32"))
    assert arrays["town"].tolist() == [row["town"] for row in ROWS]


def assert_interchangeable(message, schema):
    assert report("validate", "-", "--strict", stdin=wire(message))["format"] == f"{schema}:pb"
    for text in [json_format.MessageToJson(message), text_format.MessageToString(message)]:
        assert convert(text.encode(), "--to=pb") == wire(message)
    for parse, encoding in [(json_format.Parse, "protojson"), (text_format.Parse, "txtpb")]:
        text = convert(wire(message), "--to", encoding).decode()
        assert wire(parse(text, type(message)())) == wire(message)


def test_one_example_has_no_axis_for_rows():
    assert_interchangeable(EXAMPLES[0], "tf-example")
    assert same(load(convert(wire(EXAMPLES[0]), "--to=npz"))["score"], np.float32([0.1, -1.25]))


def test_a_record_for_each_row(tmp_path):
    assert convert(dump(instances=BODY), "--to=tf-example:tfrecord") == tfrecord(EXAMPLES)
    convert(dump(instances=BODY), "--to=tf-example", "-o", tmp_path / "x.tfrecord.gz")
    assert gzip.decompress((tmp_path / "x.tfrecord.gz").read_bytes()) == tfrecord(EXAMPLES)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress], ids=["no", "gzip", "zlib"])
def test_records_are_told_by_content(pack):
    data = pack(tfrecord(EXAMPLES))
    assert report("validate", "-", "--strict", stdin=data)["format"] == "tf-example:tfrecord"
    assert_columns(data)


def test_one_record_keeps_its_axis():
    assert load(convert(tfrecord(EXAMPLES[:1]), "--to=npz"))["score"].shape == (1, 2)


@pytest.mark.parametrize("second", [{"a": [2, 3], "b": [b"y"]}, {"b": [b"y"]}],
                         ids=["ragged", "missing"])
def test_uneven_features_convert_to_rows_only(second):
    data = tfrecord([example({"a": [1], "b": [b"x"]}), example(second)])
    run("validate", "-", "--strict", stdin=data)
    lines = convert(data, "--to=jsonl")
    assert list(map(json.loads, lines.splitlines())) == [{"a": [1], "b": ["x"]},
                                                         {**second, "b": ["y"]}]
    assert convert(lines, "--to=tf-example:tfrecord") == data
    refused = run("convert", "-", "--to=npz", stdin=data, status=1)
    assert b"row 1" in refused.stderr and not refused.stdout
    assert load(convert(data, "--select=b", "--to=npy")).tolist() == [[b"x"], [b"y"]]


def test_a_feature_that_changes_its_kind():
    data = tfrecord([example({"a": [1]}), example({"a": [0.5]})])
    assert not run("convert", "-", "--to=npz", stdin=data, rule="value-type").stdout


def test_a_feature_that_changes_its_kind_between_pieces():
    # Examples are parsed 1,024 at a time.
    data = tfrecord([example({"a": [1]})]) * 1024 + tfrecord([example({"a": [0.5]})])
    [found] = report("validate", "-", stdin=data, status=1)["findings"]
    assert (found["rule"], found["path"], found["message"]) == (
        "value-type", "[1024].a", "'a' is float32 here, but int64 in earlier rows")


def test_lone_examples_are_merged_into_one_row(tmp_path):
    (tmp_path / "a.pb").write_bytes(wire(example({"a": [1, 2]})))
    (tmp_path / "b.pb").write_bytes(wire(example({"b": [3, 4, 5]})))
    merged = run("convert", "a.pb", "b.pb", "--to=instances", cwd=tmp_path).stdout
    assert json.loads(merged) == {"instances": [{"a": [1, 2], "b": [3, 4, 5]}]}


def test_rows_serialized_into_a_tensor():
    body = json.loads(convert(b"n,x,s\n7,0.1,a\n8,2,b\n", "--examples=in", "--to=instances"))
    assert [base64.b64decode(row["in"]["b64"]) for row in body["instances"]] == [
        wire(example({"n": [7], "x": [0.1], "s": [b"a"]})),
        wire(example({"n": [8], "x": [2.0], "s": [b"b"]}))]


def test_an_empty_list_keeps_its_kind():
    message = example(ROWS[0])
    message.features.feature["empty"].float_list.SetInParent()
    message.features.feature.get_or_create("no_kind")
    assert_interchangeable(message, "tf-example")


def test_sequence_examples():
    message = SequenceExample()
    fill(message.context.feature["user"], [7])
    steps = [[0.5, 1.5], [2.5, 3.5], [4.5, 5.5]]
    for step in steps:
        fill(message.feature_lists.feature_list["steps"].feature.add(), step)
    assert_interchangeable(message, "tf-sequence-example")
    archive = convert(wire(message), "--to=npz")
    arrays = load(archive)
    assert same(arrays["user"], np.array([7])) and same(arrays["steps"], np.float32(steps))
    assert convert(archive, "--to=tf-sequence-example:pb") == wire(message)
    records = tfrecord([message] * 2)
    assert report("validate", "-", stdin=records)["format"] == "tf-sequence-example:tfrecord"
    assert convert(gzip.compress(records), "--to=tfrecord") == records


def test_classify_requests():
    assert_interchangeable(REQUEST, "tf-classify-request")
    assert convert(dump(examples=BODY), "--to=pb", "--set=model_spec.name=m") == wire(REQUEST)
    assert json.loads(convert(wire(REQUEST), "--to=json"))["examples"] == BODY
    assert_columns(wire(REQUEST))


def test_a_shared_context():
    message = ExampleRequest(input={"example_list_with_context": {
        "examples": EXAMPLES, "context": example({"query": [b"q"]})}})
    body = {"context": {"query": "q"}, "examples": BODY}
    assert convert(dump(**body), "--to=pb") == wire(message)
    assert json.loads(convert(wire(message), "--to=json")) == body
    assert b"context" in run("convert", "-", "--to=npz", "--strict", stdin=wire(message),
                             rule="lossy").stderr


@pytest.mark.parametrize("call", REPLIES)
def test_replies(call):
    results, message = REPLIES[call]
    assert_interchangeable(message, f"tf-{call}-response")
    assert convert(dump(results=results), "--to=pb") == wire(message)
    assert json.loads(convert(wire(message), "--to=json")) == {"results": results}


@pytest.mark.parametrize("call", REPLIES)
def test_warmup_files_and_logs(call):
    warmup = tfrecord([PredictionLog(**{f"{call}_log": {"request": REQUEST}})])
    assert convert(wire(REQUEST), "--to=tf-warmup", "--call", call) == warmup
    assert convert(warmup, "--to=tf-warmup") == warmup
    assert b"no responses" in run("validate", "-", "--side=output", stdin=warmup,
                                  rule="missing-field").stdout

    reply = REPLIES[call][1]
    log = tfrecord([PredictionLog(**{f"{call}_log": {"request": REQUEST, "response": reply}})])
    assert_columns(log, "--side=input")
    assert b"\nresponse\n" in run("inspect", "-", stdin=log).stdout
    assert convert(log, "--to=tf-classify-request:pb") == wire(REQUEST)
    assert convert(log, "--side=output", f"--to=tf-{call}-response:pb") == wire(reply)


def test_lines_of_examples_are_one_table_across_batches():
    line = '{"features": {"feature": {"s": {"bytesList": {"value": ["%s"]}}, "x": {%s}}}}\n'
    rows = [line % ("QUJD" * 10_000, '"int64List": {"value": [1]}')] * 100
    odd = line % ("", '"floatList": {"value": [1]}')
    [_, column] = report("inspect", "-", stdin="".join(rows).encode())["tensors"]
    assert column["shape"] == [100, 1]
    [finding] = report("validate", "-", stdin="".join([*rows, odd]).encode(), status=1)["findings"]
    assert (finding["rule"], finding["path"]) == ("value-type", "[100].x")


TABLE = b"a,b\n1,2\n3,4\n"


@pytest.mark.parametrize("rows", [
    b"id,x\n16777217,1\n,2\n", b'{"instances": [{"id": 16777217}, {"id": 0.5}]}',
    b'{"examples": [{"id": 16777217}, {"id": 0.5}]}', b'{"instances": [{"x": 1e-60}]}'])
def test_a_loss_on_the_way_to_examples_fails_strict(rows):
    result = run("convert", "-", "--to", "tf-example:tfrecord", "--strict", stdin=rows, status=1)
    assert b"[lossy]" in result.stderr


@pytest.mark.parametrize("to, rule", [("tf-example:tfrecord", "empty-input"),
                                      ("tf-classify-request:pb", "lossy")])
def test_rows_without_features_do_not_become_one(to, rule):
    run("convert", "-", "--to", to, "--strict", stdin=b'{"examples": [{}, {}, {}]}', rule=rule)


def test_a_table_gives_an_example_for_each_row(tmp_path):
    lines = convert(TABLE, "--to", "tf-example:jsonl")
    assert len(lines.splitlines()) == 2
    assert convert(lines, "--to", "csv") == TABLE
    assert b"several-tensors" in run("convert", "-", "--to", "tf-example:pb", stdin=TABLE,
                                     status=1).stderr
    assert list(map(json.loads, convert(TABLE, "--to", "jsonl").splitlines())) == [
        {"a": 1, "b": 2}, {"a": 3, "b": 4}]


def test_rows_that_are_no_tensors_do_not_vanish_in_a_merge(tmp_path):
    body = b'{"instances": [{"a": 1}, {"a": "x"}, {"a": {"b": 2}}]}'
    (tmp_path / "x.pb").write_bytes(convert(body, "--to", "vertex-predict-request:pb"))
    run("convert", "x=x.pb", "y=-", "--to", "instances", stdin=b"[1]", cwd=tmp_path,
        rule="value-type")


def test_protojson_refuses_what_its_reader_would_round():
    run("convert", "-", "--to", "vertex-predict-request:protojson", rule="lossy",
        stdin=b'{"instances": [9007199254740993]}')


def test_a_feature_of_its_own_in_each_row():
    rows = [{"all": [i], f"key{i}": [i]} for i in range(3000)]
    records = convert(json.dumps({"instances": rows}).encode(), "--to", "tf-example:tfrecord")
    assert report("validate", "-", stdin=records)["valid"]
    assert list(map(json.loads, convert(records, "--to", "jsonl").splitlines())) == rows
