"""convert --batch-size: rows as several requests, each within its limits."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.internal.decoder import _DecodeVarint
from program import convert, run
from tensor_messages import OipRequest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def lines(value, *options):
    return list(map(json.loads, convert(compact(value), *options).splitlines()))


def parts():
    return [path.read_bytes() for path in sorted(Path("out").iterdir())]


def messages(stream):
    while stream:
        size, start = _DecodeVarint(stream, 0)
        yield OipRequest.FromString(stream[start:start + size])
        stream = stream[start + size:]


def refused(value, *options, status=1, output="out/"):
    result = run("convert", "-", *options, "-o", output, stdin=compact(value), status=status)
    assert not Path(output).exists()
    return result.stderr.decode()


def triton_model(most, dims):
    Path("config.pbtxt").write_text(
        f'name: "m" backend: "python" max_batch_size: {most} '
        f'input {{name: "x" data_type: TYPE_INT64 dims: {dims}}} '
        'output {name: "y" data_type: TYPE_INT64 dims: 1}')
    return "--signature=config.pbtxt"


def test_rows_are_cut_after_the_edits():
    x = np.arange(15, dtype=np.float32).reshape(3, 5)
    np.savez_compressed("in.npz", x=x, words=np.array([list("abcde")]))
    run("convert", "in.npz", "--transpose=1,0", "--batch-size=2", "--to=npz", "-o", "out/")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "00000.npz", "00001.npz", "00002.npz"]
    for i in range(3):
        part = np.load(f"out/0000{i}.npz")
        assert np.array_equal(part["x"], x.T[2 * i:2 * i + 2])
        assert part["words"].tolist() == [[c] for c in "abcde"[2 * i:2 * i + 2]]


def test_each_part_has_the_fields_and_parameters():
    body = {"id": "7", "parameters": {"k": 1}, "outputs": [{"name": "y"}], "inputs": [
        {"name": "x", "datatype": "INT8", "shape": [3], "parameters": {"p": 2}, "data": [1, 2, 3]}]}
    found = lines(body, "--batch-size=2", "--to=jsonl", "--set=id=8")
    assert found == [
        {**body, "id": "8", "inputs": [{**body["inputs"][0], "shape": [len(data)], "data": data}]}
        for data in ([1, 2], [3])]


@pytest.mark.parametrize("to", [
    "oip-request:grpc", "tf-request:delimited", "vertex-request:tfrecord", "tf-warmup",
    "tf-request:protojson", "vertex-predict-request:delimited", "oip-request:json"])
def test_the_parts_are_a_list_of_documents(to):
    data = convert(compact({"x": [[1], [2], [3]]}), "--batch-size=2", "--to", to)
    assert [json.loads(convert(data, f"--select=[{i}]", "--to=instances"))["instances"]
            for i in (0, 1)] == [[{"x": [1]}, {"x": [2]}], [{"x": [3]}]]


def test_the_scalar_fields_of_a_users_message_are_repeated():
    Path("a.proto").write_text(
        'syntax = "proto3"; message R { string model = 1; repeated int32 ids = 2; }')
    assert lines({"model": "m", "ids": [1, 2, 3]}, "--proto=a.proto", "--batch-size=2",
                 "--to=jsonl") == [{"model": "m", "ids": [1, 2]}, {"model": "m", "ids": [3]}]


def test_lines_of_plain_json_come_with_the_option_that_reads_them():
    result = run("convert", "-", "--batch-size=2", "--to=plain:jsonl", stdin=b"[1, 2, 3]")
    assert b"--from plain:jsonl" in result.stderr
    assert convert(result.stdout, "--from=plain:jsonl", "--select=[1]", "--to=json") == b"[3]\n"


def test_each_request_of_a_list_is_cut():
    text = compact({"instances": [1, 2, 3]}) + compact({"instances": [4, 5]})
    run("convert", "-", "--batch-size=2", "-o", "out/", stdin=text)
    assert [json.loads(part)["instances"] for part in parts()] == [[1, 2], [3], [4, 5]]


def test_keys_with_a_value_for_each_row_stay_in_step():
    body = {"predictions": [1, 2, 3], "ids": ["a", "b", "c"], "notes": [{"a": 1}, "],\"", [2]],
            "labels": ["cat", "dog"], "model": "m"}
    assert lines(body, "--batch-size=2", "--to=jsonl") == [
        {**body, **{key: body[key][rows] for key in ("predictions", "ids", "notes")}}
        for rows in (slice(2), slice(2, 3))]


def test_rows_that_are_no_tensors_are_cut_for_a_server_that_takes_them():
    rows = [{"prompt": "a, [b]\\"}, {"messages": [{"text": "}"}]}, 1.5, [[], None]]
    run("convert", "-", "--server=vertex", "--batch-size=3", "-o", "out/",
        stdin=json.dumps({"instances": rows, "parameters": {"k": 1}}, indent=1).encode())
    assert list(map(json.loads, parts())) == [
        {"instances": some, "parameters": {"k": 1}} for some in (rows[:3], rows[3:])]


@pytest.mark.parametrize("size", [1, 2, 4])
def test_ragged_rows_keep_their_lengths_and_gaps(size):
    rows = [{"a": [1, 2], "b": ["x"]}, {"a": [3]}, {"b": ["y", "z"]}, {"a": [4, 5, 6]}, {"a": [7]}]
    run("convert", "-", f"--batch-size={size}", "--to=tfrecord", "-o", "out/",
        stdin=compact({"instances": rows}))
    assert b"".join(parts()) == convert(compact({"instances": rows}), "--to=tfrecord")
    assert len(parts()) == -(-5 // size)


@pytest.mark.parametrize("spread", [1, 30, 900])
@pytest.mark.parametrize("output", ["out/", "out.jsonl"])
def test_auto_fills_each_request_to_the_limit(spread, output):
    rng = random.Random(spread)
    rows = ["x" * int(spread * rng.random() ** 4) for _ in range(2000)]
    run("convert", "-", "--batch-size=auto", "--max-size=1000", "-o", output,
        stdin=compact({"instances": rows}))
    for part in parts() if output == "out/" else Path(output).read_bytes().splitlines(True):
        count = len(json.loads(part)["instances"])
        assert part == compact({"instances": rows[:count]}) and len(part) <= 1000
        assert count == len(rows) or len(compact({"instances": rows[:count + 1]})) > 1000
        rows = rows[count:]
    assert not rows


def test_auto_measures_the_form_that_is_written():
    stream = convert(compact({"x": list(range(100))}), "--batch-size=auto", "--max-size=60",
                     "--values=typed", "--to=oip-request:delimited")
    found = list(messages(stream))
    assert found[0].ByteSize() == 59
    assert [n for one in found for n in one.inputs[0].contents.int64_contents] == list(range(100))


def test_auto_takes_the_limit_of_the_server():
    x = np.arange(600_000).reshape(-1, 100)
    np.savez("big.npz", x=x)
    run("convert", "big.npz", "--server=vertex", "--batch-size=auto", "-o", "out/")
    assert len(parts()) == 3
    assert all(0 <= 1.5 * 2**20 - len(part) < 720 for part in parts()[:-1])
    assert [row["x"] for part in parts() for row in json.loads(part)["instances"]] == x.tolist()


@pytest.mark.parametrize("most, dims, sizes", [(4, 1, [4, 2]), (0, [3, 1], [3, 3])])
def test_auto_takes_the_batch_of_the_model(most, dims, sizes):
    stream = convert(compact({"x": [[1]] * 6}), triton_model(most, dims), "--server=triton",
                     "--batch-size=auto", "--to=delimited")
    assert [(one.model_name, one.inputs[0].shape[0]) for one in messages(stream)] == [
        ("m", size) for size in sizes]


def test_each_part_is_checked_against_the_model():
    rows = {"x": [[1]] * 7}
    said = refused(rows, triton_model(4, 1), "--batch-size=5")
    assert "[shape-mismatch]" in said and "rows 0 to 4" in said
    said = refused(rows, triton_model(0, [3, 1]), "--batch-size=auto")
    assert "[shape-mismatch]" in said and "--slice :6" in said


@pytest.mark.parametrize("size, words", [("auto", "batch of row 2"), ("3", "--batch-size auto")])
@pytest.mark.parametrize("output", ["out/", "out.jsonl"])
def test_a_part_over_the_limit_is_refused(size, words, output):
    said = refused({"instances": ["a", "b", "c" * 100]}, "--max-size=50", "--batch-size", size,
                   output=output)
    assert "[too-large]" in said and words in said


@pytest.mark.parametrize("value, rule, words", [
    ({"a": [1, 2], "b": [1, 2, 3]}, "ragged", "'b' has 3 rows, but 'a' has 2"),
    ({"a": [1, 2], "k": 4}, "bad-shape", "--exclude 'k'"),
    ({"dtype": "FLOAT", "shape": [10**12, 0]}, "limit", "rows"),
    ({"dtype": "FLOAT", "shape": [0, 2]}, "empty-input", "no row")])
def test_every_tensor_needs_the_same_rows(value, rule, words):
    said = refused(value, "--batch-size=2")
    assert f"[{rule}]" in said and words in said


@pytest.mark.parametrize("options, output, words", [
    (["--batch-size=auto"], "out/", "needs a limit"),
    (["--batch-size=0"], "out/", "from 1"),
    (["--batch-size=1", "--to=oip-request"], "o.pb", "--to oip-request:delimited"),
    (["--batch-size=1"], "o.npz", "-o DIR/"),
    (["--batch-size=1", "--to=tf-example"], "o.json", "-o DIR/"),
    (["--batch-size=1"], "o.tfrecord", "-o DIR/"),
    (["--batch-size=1", "--server=vertex"], "o.json", "--to instances:jsonl")])
def test_wrong_usage(options, output, words):
    assert words in refused({"x": [1, 2]}, *options, status=2, output=output)


def test_parts_from_a_longer_run_are_named():
    for size, is_stale in (1, False), (2, True):
        said = run("convert", "-", f"--batch-size={size}", "-o", "out/",
                   stdin=compact({"instances": [1, 2]})).stderr
        assert (b"[stale-files]" in said and b"00001.json" in said) == is_stale


def test_findings_that_batches_would_cure_say_so():
    for options in ["--max-size=20"], [triton_model(4, 1)], ["--expect=x:int64[3,1]"]:
        assert "--batch-size auto" in refused({"x": [[1]] * 6}, *options, output="o.json")
    assert "--batch-size" not in refused({"x": [[1] * 20]}, "--max-size=20", output="o.json")
