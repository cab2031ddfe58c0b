"""perf_analyzer's input data, for models with and without batching."""

import json

import numpy as np
import pytest
from arrays import npy
from program import convert, report, run

STEP = {"x": {"content": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "shape": [2, 3]}}
FLAT = {"x": STEP["x"]["content"]}
MATRIX = [[1, 2, 3], [4, 5, 6]]


@pytest.fixture
def model(tmp_path):
    def write(most, dims="[2, 3]", other=""):
        (tmp_path / "config.pbtxt").write_text(f"""name: "m" backend: "tensorrt"
            max_batch_size: {most} input {{ name: "x" data_type: TYPE_FP32 dims: {dims} }} {other}
            output {{ name: "y" data_type: TYPE_FP32 dims: 1 }}""")
        return f"--signature={tmp_path / 'config.pbtxt'}"
    return write


def data(*steps, **others):
    return json.dumps({"data": steps} | others).encode()


def rules(body, *options, status=0):
    found = report("validate", "-", "--from=perf-analyzer", "--server=triton", *options,
                   stdin=body, status=status)
    return {finding["rule"] for finding in found["findings"]}


@pytest.mark.parametrize("most, values, steps", [(0, MATRIX, 1), (2, [MATRIX] * 3, 3)])
def test_a_step_is_a_row_only_if_the_model_batches(model, most, values, steps):
    written = convert(json.dumps({"x": values}).encode(), model(most), "--to=perf-analyzer",
                      "--server=triton")
    assert json.loads(written) == {"data": [STEP] * steps}


@pytest.mark.parametrize("most", [0, 2])
@pytest.mark.parametrize("count", [1, 3])
def test_a_flat_list_takes_the_dims_of_the_model(model, most, count):
    body = data(*[FLAT] * count)
    assert rules(body, model(most)) == set()
    assert json.loads(convert(body, model(most), "--to=perf-analyzer")) == {"data": [STEP] * count}
    assert rules(data(*[FLAT] * count, {"x": [1.0]}), model(most), status=1) == {"shape-mismatch"}


def test_whole_steps_are_requests(model):
    lines = convert(data(FLAT, STEP), model(0), "--to=oip-request:jsonl").splitlines()
    assert [json.loads(line)["inputs"][0]["shape"] for line in lines] == [[2, 3], [2, 3]]


@pytest.mark.parametrize("most", [0, 2])
def test_steps_may_differ_where_the_model_lets_them(model, most):
    mask = 'input { name: "mask" data_type: TYPE_BOOL dims: 1 optional: true }'
    signature = model(most, "[-1, 3]", mask)
    short = {"x": {"content": [1.0, 2.0, 3.0], "shape": [1, 3]}}
    assert rules(data(STEP, short, STEP | {"mask": [True]}), signature) == set()
    assert rules(data(STEP, {"mask": [True]}), signature, status=1) == {"missing-input"}
    assert rules(data(FLAT), signature) == {"missing-field"}


@pytest.mark.parametrize("most", [0, 2])
@pytest.mark.parametrize("encoding", ["json", "jsonl"])
def test_samples_share_one_list(model, most, encoding):
    signature = model(most)
    written = run("sample", signature.split("=")[1], "--count=3", "--server=triton",
                  f"--to=perf-analyzer:{encoding}").stdout
    assert [step["x"]["shape"] for step in json.loads(written)["data"]] == [[2, 3]] * 3


@pytest.mark.parametrize("body, rule", [
    (data(STEP) + b"\n" + data(STEP), "server-rejects"),
    (b"[%s, %s]" % (data(STEP), data(STEP)), "server-rejects"),
    (data(STEP, [STEP]), "server-rejects"),
    (data({"x": [[1.0], [2.0]]}), "value-type"),
    (data(STEP, STEP, validation_data=[{"y": [1.0]}]), "element-count"),
])
def test_what_perf_analyzer_refuses(body, rule):
    assert rules(body, status=1) == {rule}


def test_expected_outputs_are_held_against_the_model(model):
    assert rules(data(STEP, validation_data=[{"y": [1.0]}]), model(2)) == set()
    assert rules(data(STEP, validation_data=[{"y": [1.0, 2.0]}]), model(2), status=1) == {
        "shape-mismatch"}
    run("validate", "-", "--side=output", model(0),
        stdin=data(STEP, validation_data=[{"y": [1.0]}]))


def test_an_integer_has_no_point(model):
    signature = model(2, other='input { name: "i" data_type: TYPE_INT32 dims: 1 }')
    assert rules(data(STEP | {"i": [1]}), signature) == set()
    assert "value-type" in rules(data(STEP | {"i": [1.0]}), signature, status=1)


def test_base64_steps_may_differ_in_length(model):
    body = data({"x": {"b64": "AACAPwAAgD8="}}, {"x": {"b64": "AACAPw=="}})
    run("validate", "-", "--from=perf-analyzer", model(4, "[-1]"), stdin=body)


def test_perf_analyzer():
    steps = b'{"data": [{"x": [1, 2]}, {"x": {"content": [3, 4.5], "shape": [2]}}]}'
    assert convert(steps, "--to=perf-analyzer") == (
        b'{"data":[{"x":{"content":[1.0,2.0],"shape":[2]}},'
        b'{"x":{"content":[3.0,4.5],"shape":[2]}}]}\n')
    for dtype in ["float16", "int32"]:
        array = npy(np.arange(12, dtype=dtype).reshape(2, 2, 3))
        assert convert(convert(array, "--to=perf-analyzer"), "--dtype", dtype, "--to=npy") == array
    lacking = b'{"data": [{"x": [1], "y": [1]}, {"x": [2]}]}'
    assert b"'y' is missing" in run("validate", "-", stdin=lacking, rule="missing-field").stdout
    assert report("inspect", "-", stdin=b'{"data": [{"x": 1}]}')["format"] == "plain:json"


def test_base64_content_of_a_step_and_its_expected_outputs():
    steps = {"data": [{"x": {"content": {"b64": "AAE="}, "shape": [2]}}],
             "validation_data": [{"y": [1]}]}
    result = run("convert", "-", "--from=perf-analyzer", "--dtype=uint8", "--to=instances",
                 stdin=json.dumps(steps).encode())
    assert json.loads(result.stdout) == {"instances": [{"x": [0, 1]}]}
    assert b"warning[lossy]: instances:json has no place for validation_data" in result.stderr
