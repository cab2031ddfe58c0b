"""TensorFlow parses our Examples, we read its own, and its models run on our samples."""

import base64
import io
import json

import numpy as np
import pytest
import tensorflow as tf
from program import TESTDATA, convert, run

MODELS = TESTDATA / "models"
ROWS = [{"id": [2**40], "score": [0.5, -1.25], "town": [b"Bern"]},
        {"id": [-1], "score": [3.0, 0.25], "town": ["Zürich".encode()]}]
FITTING = {"age": [1.5], "box": [1, 2, 3, 4]}


def example(row):
    message = tf.train.Example()
    for name, values in row.items():
        kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0])]
        getattr(message.features.feature[name], kind).value.extend(values)
    return message


def body_of(serialized):
    rows = [{"b64": base64.b64encode(item).decode()} for item in serialized]
    return json.dumps({"instances": rows}).encode()


def strings_in(body):
    return [base64.b64decode(item["b64"]) if isinstance(item, dict) else item.encode()
            for row in json.loads(body)["instances"]
            for item in (row.values() if isinstance(row, dict) and "b64" not in row else [row])]


def call(model, name, strings):
    loaded = tf.saved_model.load(str(MODELS / model))
    return loaded.signatures[name](tf.constant(strings))["y"].numpy()


@pytest.mark.parametrize("compression, name", [("", "x.tfrecord"), ("GZIP", "x.tfrecord.gz")])
def test_tensorflow_reads_our_records(compression, name, tmp_path):
    rows = [{**row, "town": [row["town"][0].decode()]} for row in ROWS]
    convert(json.dumps({"instances": rows}).encode(), "--to=tf-example", "-o", tmp_path / name)
    records = tf.data.TFRecordDataset(str(tmp_path / name), compression)
    assert [tf.train.Example.FromString(r.numpy()) for r in records] == list(map(example, ROWS))


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_we_read_its_records(compression, tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "train"), compression) as writer:
        for row in ROWS:
            writer.write(example(row).SerializeToString())
    arrays = np.load(io.BytesIO(run("convert", tmp_path / "train", "--to=npz").stdout))
    assert {name: arrays[name].tolist() for name in arrays} == {
        name: [row[name] for row in ROWS] for name in ROWS[0]}
    assert arrays["score"].dtype == np.float32


def test_tensorflow_parses_the_examples_of_a_request():
    body = convert(b'{"instances": [{"n": 7, "x": 0.1}]}', "--examples=e", "--to=instances")
    parsed = tf.io.parse_example(strings_in(body), {"n": tf.io.FixedLenFeature([], tf.int64),
                                                    "x": tf.io.FixedLenFeature([], tf.float32)})
    assert (parsed["n"].numpy()[0], parsed["x"].numpy()[0]) == (7, np.float32(0.1))


def test_tensorflow_parses_our_sequence_example():
    ours = convert(b'{"user": [7], "steps": [[0.5, 1.5], [2.5, 3.5]]}', "--from=plain",
                   "--to=tf-sequence-example:pb")
    context, lists = tf.io.parse_single_sequence_example(
        ours, {"user": tf.io.FixedLenFeature([], tf.int64)},
        {"steps": tf.io.FixedLenSequenceFeature([2], tf.float32)})
    assert (context["user"], lists["steps"].numpy().tolist()) == (7, [[0.5, 1.5], [2.5, 3.5]])


@pytest.mark.parametrize("model, name", [
    ("parser", "serving_default"), ("old_parser", "serving_default"),
    ("viewer", "serving_default"), ("viewer", "photos")])
def test_a_model_runs_on_our_sample(model, name):
    body = run("sample", MODELS / model, "--signature-name", name, "--dim=batch=3",
               "--to=instances").stdout
    result = call(model, name, strings_in(body))
    assert len(result) == 3 and (result > 0).all()


def altered(name, **feature):
    message = example(FITTING)
    message.features.feature[name].CopyFrom(tf.train.Feature(**feature))
    return message.SerializeToString()


@pytest.mark.parametrize("serialized", [
    b"", b"some words", example({"age": [1.5]}).SerializeToString(),
    *(altered(name, **feature)
      for name in ["age", "town", "tags", "clicks", "steps", "other"]
      for feature in [{}, {"float_list": {}}, {"bytes_list": {}}, {"float_list": {"value": [1]}},
                      {"float_list": {"value": [1, 2]}}, {"int64_list": {"value": [1]}},
                      {"bytes_list": {"value": [b"a"]}}, {"bytes_list": {"value": [b"a", b""]}}]),
])
def test_we_refuse_what_the_model_refuses(serialized):
    try:
        call("parser", "serving_default", [serialized])
        status = 0
    except tf.errors.InvalidArgumentError:
        status = 1
    run("validate", "-", "--signature", MODELS / "parser", stdin=body_of([serialized]),
        status=status)
