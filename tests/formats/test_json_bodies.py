"""JSON that states no dtype holds the same data for every command and target."""

import io
import json

import numpy as np
import pytest
from program import convert, report, run

REPLY = b'{"predictions": [1, 2], "scores": [0.25, 0.5], "note": [null]}'


def tensors(text):
    return {t["path"]: t["dtype"] for t in report("inspect", "-", stdin=text)["tensors"]}


def test_another_key_is_data():
    assert tensors(REPLY) == {"predictions": "int64", "scores": "float64"}
    arrays = np.load(io.BytesIO(convert(REPLY, "--to=npz")))
    assert {name: arrays[name].tolist() for name in arrays} == {
        "predictions": [1, 2], "scores": [0.25, 0.5]}
    assert json.loads(convert(REPLY)) == json.loads(REPLY)
    assert json.loads(convert(REPLY, "--select=scores", "--to=plain")) == [0.25, 0.5]
    assert b"no place for scores, note" in run("convert", "-", "--to=npy", stdin=REPLY).stderr


def test_another_key_is_no_input_of_the_model():
    body = b'{"instances": [[1, 2]], "weights": [0.5]}'
    run("validate", "-", "--expect=x:int32[-1,2]", stdin=body)
    run("convert", "-", "--expect=x:int32[-1,2]", "--to=npz", stdin=body)


@pytest.mark.parametrize("text, dtype", [
    (b'{"results": [1700000001.5]}', "float64"), (b"[18446744073709551615, 1]", "uint64"),
    (b'{"examples": [{"x": 1700000001.5}]}', "float64"),
    (b'{"instances": [{"x": 1}, {"x": 18446744073709551615}]}', "uint64")])
def test_numbers_keep_their_value(text, dtype):
    assert list(tensors(text).values()) == [dtype]


def test_an_integer_is_not_rounded_for_the_fractions_beside_it():
    text = b"[9007199254740993, 0.5]"
    assert b"error[lossy]" in run("validate", "-", stdin=text, status=1).stdout
    run("validate", "-", "--dtype=float64", stdin=text)


@pytest.mark.parametrize("value", [
    [["a", 1], ["b", 2]], [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}], [{"a": [1]}, {"b": [2, 3]}],
    [[[1, 2], [3, 4]], [[5], [6, 7]]], [1, [2, 3]]])
def test_a_vertex_tensor_keeps_the_nesting(value):
    tensor = convert(json.dumps(value).encode(), "--to=pb")
    assert json.loads(convert(tensor, "--to=plain")) == value


def test_text_among_numbers_fails_a_value_rule():
    said = run("validate", "-", "--finite", stdin=b'{"instances": [[1.0, "NaN"]]}', status=1).stdout
    assert b"error[not-finite]" in said
    run("validate", "-", "--finite", stdin=b'{"instances": [[1.0, "RL"]]}')


@pytest.mark.parametrize("key, choice", [
    ("instances", b"--to vertex-predict-request"), ("predictions", b"--to oip-response")])
def test_a_body_of_rows_needs_its_message_named(key, choice, tmp_path):
    body = json.dumps({key: [1]}).encode()
    assert choice in run("convert", "-", "-o", tmp_path / "x.pb", stdin=body, status=2).stderr


@pytest.mark.parametrize("target", ["predictions", "plain"])
def test_another_key_stays_in_step_with_the_rows(target):
    body = b'{"predictions": [[1, 2], [3, 4]], "scores": [0.5, 0.25], "id": "a"}'
    assert json.loads(convert(body, "--slice=::-1", "--to", target)) == {
        "predictions": [[3, 4], [1, 2]], "scores": [0.25, 0.5], "id": "a"}
    assert json.loads(convert(body, "--exclude=scores", "--exclude=id", "--to=predictions")) == {
        "predictions": [[1, 2], [3, 4]]}


def test_no_other_edit_reaches_another_key(tmp_path):
    body = b'{"instances": [[255], [510]], "size": [224, 224]}'
    assert json.loads(convert(body, "--divide=255")) == {
        "instances": [[1], [2]], "size": [224, 224]}
    (tmp_path / "a.json").write_bytes(body)
    joined = run("convert", tmp_path / "a.json", "-", "--concat=0", "--to=plain", stdin=body)
    assert json.loads(joined.stdout) == [[255], [510]] * 2 and b"lossy" in joined.stderr


@pytest.mark.parametrize("text", [
    b'{"inputs": [{"name": "x", "datatype": "INT32",\n"data": [2, 0],\n"shape": [2]}]}',
    b'{"dtype": "INT32",\n"intVal": [2, 0],\n"shape": [2]}'])
def test_the_caret_is_on_the_value_and_not_on_the_shape(text):
    findings = report("validate", "-", "--range=0..1", stdin=text, rule="out-of-bounds")["findings"]
    assert [finding["line"] for finding in findings] == [2]


@pytest.mark.parametrize("body", [
    {"instances": [{"a": 1, "b": None}, {"a": 2, "b": None}]}, {"inputs": {"a": [1], "b": None}},
    {"a": [1], "b": None}, [{"a": 1, "b": None}], {"instances": [[1]], "b": None}])
def test_a_null_member_is_not_left_out_silently(body):
    result = run("convert", "-", "--strict", stdin=json.dumps(body).encode(), rule="lossy")
    assert result.stderr.count(b"warning[lossy]") == 1 and b"leaves out b\n" in result.stderr


def test_a_null_feature_is_no_loss_to_an_example():
    lines = b'{"a": 1, "b": 1.5}\n{"a": 2, "b": null}\n'
    assert convert(lines, "--to=tf-example:tfrecord", "--strict") == convert(
        lines.replace(b', "b": null', b""), "--to=tf-example:tfrecord")


@pytest.mark.parametrize("name, data", [
    ("a.json", "[0.5, 1.5, 2.5]".encode("utf-16")), ("-", "[0.5, 1.5, 2.5]".encode("utf-16")),
    ("-", "1,2\n3,4".encode("utf-16")), ("a.json", b"[0.5, 1.5,\0 2.5]")])
@pytest.mark.parametrize("options", [[], ["--shape=8"]])
def test_a_dtype_makes_no_raw_values_of_text(name, data, options, tmp_path):
    (tmp_path / name).write_bytes(data)
    result = run("convert", name, "--dtype=float32", *options, stdin=data, cwd=tmp_path, status=1)
    cause = b"error[syntax]" if b",\0 " in data[-8:] else b"UTF-16"
    assert not result.stdout and cause in result.stderr


def test_records_with_a_gap_get_the_form_that_takes_gaps():
    result = run("convert", "-", "--to=csv", stdin=b'[{"a": 1, "b": 0.5}, {"a": 2, "b": null}]',
                 rule="lossy")
    assert b"the same keys" in result.stderr and b"dataframe_records" in result.stderr
