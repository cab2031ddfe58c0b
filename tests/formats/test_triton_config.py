"""Triton's config as text and as JSON, and what its model fills in."""

import json

import pytest
from program import report, run
from triton_models import NET, X, Y, one_input, onnx_model, write


def test_a_mistyped_field_has_its_line_and_can_be_ignored(tmp_path):
    config = write(tmp_path, {"config.pbtxt": NET.replace("max_batch_size", "max_batchsize")})
    [finding] = report("signature", config, status=1)["findings"]
    assert (finding["rule"], finding["line"]) == ("unknown-field", 2)
    assert "'max_batch_size'" in finding["help"]
    body = b'{"inputs": {"x": [1, 2, 3, 4]}}'
    run("validate", "-", "--signature", config, stdin=body, status=2)
    run("validate", "-", "--signature", config, "--ignore", "unknown-field", stdin=body)
    run("sample", config, "--ignore", "unknown-field")


@pytest.mark.parametrize("printed", [
    f'config {{ name: "m" {NET} }}',
    NET + "dynamic_batching { priority_queue_policy { key: 1 value { max_queue_size: 2 } } }",
    json.dumps({"config": {
        "name": "m", "backend": "onnxruntime", "max_batch_size": 8,
        "dynamic_batching": {"priority_queue_policy": {"1": {"timeout_action": "DELAY"}}},
        "input": [{"name": "x", "data_type": "TYPE_FP32", "dims": ["4"]}],
        "output": [{"name": "y", "data_type": "TYPE_FP32", "dims": ["4"]}]}}),
    json.dumps({"name": "m", "platform": "p",
                "inputs": [{"name": "x", "datatype": "FP32", "shape": ["-1", "4"]}]}),
    'name: "m" platform: "p" inputs { name: "x" datatype: "FP32" shape: -1 shape: 4 }',
])
def test_what_a_grpc_client_prints(printed):
    [signature] = report("signature", "-", stdin=printed.encode())["signatures"]
    assert signature["inputs"] == [{"name": "x", "dtype": "float32", "shape": [-1, 4]}]


@pytest.mark.parametrize("config", [None, "", "# nothing\n", "max_batch_size: 2", f"output {Y}"])
def test_the_model_fills_in_for_its_config(config, tmp_path):
    write(tmp_path, {"config.pbtxt": config, "1/model.onnx": onnx_model()})
    [x] = report("signature", tmp_path)["signatures"][0]["inputs"]
    assert (x["name"], x["shape"][1:]) == ("x", [4])


def test_only_a_config_without_inputs_needs_the_weights(tmp_path):
    write(tmp_path, {"config.pbtxt": f"input {X}", "1/model.onnx": ""})
    run("signature", tmp_path)
    write(tmp_path, {"config.pbtxt": f"output {Y}"})
    assert report("signature", tmp_path, rule="bad-model")["findings"][0]["path"] == "1/model.onnx"


def test_a_python_model_fills_in_nothing(tmp_path):
    write(tmp_path, {"config.pbtxt": f'backend: "python" output {Y}', "1/model.py": ""})
    [signature] = report("signature", tmp_path)["signatures"]
    assert (signature["inputs"], [output["name"] for output in signature["outputs"]]) == ([], ["y"])


def test_a_map_of_strings_in_a_config_as_json():
    def config(file):
        return json.dumps({"backend": "tensorrt", "cc_model_filenames": {"7.5": file}, "input": [
            {"name": "x", "data_type": "TYPE_FP32", "dims": [4]}]}).encode()

    assert not run("signature", "-", stdin=config("turing.plan")).stderr
    [found] = report("signature", "-", stdin=config(1), status=1)["findings"]
    assert (found["rule"], found["message"]) == ("value-type", "expected a string, found 1")


def test_a_flag_of_a_report_is_true_or_false():
    [found] = report("signature", "-", stdin=one_input(optional="yes"), status=1)["findings"]
    assert (found["rule"], found["path"], found["message"]) == (
        "value-type", "signatures[0].inputs[0].optional",
        "expected true or false, found the string 'yes'")
