"""The parameters of the Open Inference Protocol's requests."""

import json
import re

import pytest
from payloads import jsonl
from program import convert, run
from reports import assert_reported


@pytest.mark.parametrize("encoding", ["protojson", "txtpb", "pb"])
def test_parameters_of_every_type(encoding):
    body = {"inputs": [{"name": "x", "datatype": "INT8", "shape": [1], "data": [1]}],
            "parameters": {"real": 0.1, "flag": True, "large": 2**64 - 1, "small": -1}}
    message = convert(json.dumps(body).encode(), f"--to=oip-request:{encoding}")
    back = convert(message, f"--from=oip-request:{encoding}", "--to=oip-request:json")
    assert json.loads(back) == body


@pytest.mark.parametrize("target", ["npz", "instances", "oip-request", "vertex-request"])
@pytest.mark.parametrize("second", [
    {"instances": [{"b": 1}], "parameters": {"top_k": 2}},
    {"inputs": [{"structVal": {"b": {"shape": [1], "intVal": [1]}}}],
     "parameters": {"structVal": {"top_k": {"intVal": [2]}}}},
])
def test_merged_inputs_whose_parameters_differ(second, target, tmp_path):
    (tmp_path / "a.json").write_bytes(jsonl({"instances": [{"a": 1}], "parameters": {"top_k": 1}}))
    (tmp_path / "b.json").write_bytes(jsonl(second))
    arguments = ["convert", tmp_path / "a.json", tmp_path / "b.json", "--to", target]
    assert re.search(rb"warning\[lossy\].*parameters", run(*arguments).stderr)
    run(*arguments, "--strict", rule="lossy")


@pytest.mark.parametrize("body, target", [
    ({"instances": [{"x": 1, "y": 2}], "parameters": {"deep": {"k": [1]}}}, "oip-request:pb"),
    ({"instances": [{"x": 1, "y": 2}], "parameters": {"deep": 1}}, "npy"),
    ({"instances": [{"x": 1, "y": 2}], "parameters": {"deep": 1}}, "tf-request:pb"),
])
def test_select_does_not_silence_a_dropped_parameter(body, target):
    assert_reported(jsonl(body), "(parameters|deep)", "--select=x", "--to", target)


@pytest.mark.parametrize("parameters", [5, "a", [1, 2], True])
@pytest.mark.parametrize("target", ["oip-request:json", "oip-request:pb", "oip-response:json"])
def test_parameters_that_the_protocol_cannot_hold(parameters, target):
    data = jsonl({"instances": [[1]], "parameters": parameters})
    assert_reported(data, "parameters", "--to", target)
    run("validate", "-", "--from", target, "--strict", stdin=convert(data, "--to", target))
