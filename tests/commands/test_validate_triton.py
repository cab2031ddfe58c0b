"""What Triton would load: its rules for configs, warm-ups, layouts and ensembles."""

import json

import pytest
from onnx import TensorProto, helper
from program import TESTDATA, report, run

X = 'input { name: "x" data_type: TYPE_FP32 dims: [2] }\n'
Y = 'output { name: "y" data_type: TYPE_FP32 dims: [2] }\n'
PYTHON = 'backend: "python" max_batch_size: 4\n' + X + Y
ONNX = PYTHON.replace("python", "onnxruntime")
DECOUPLED = PYTHON + "model_transaction_policy { decoupled: true }"
REQUEST = '{"inputs": [{"name": "x", "datatype": "FP32", "shape": [1, 2], "data": [1, 2]}]}'


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def results(*arguments, status):
    lines = run("validate", *arguments, "--json", status=status).stdout.splitlines()
    return [json.loads(line) for line in lines]


def assert_verdict(expected, *arguments):
    """`expected` is None, or the start of the one finding as "severity rule: message"."""
    status = int(expected is not None and expected.startswith("error"))
    found = [f"{each['severity']} {each['rule']}: {each['message']}"
             for result in results(*arguments, status=status) for each in result["findings"]]
    assert [text[:len(expected or text)] for text in found] == ([expected] if expected else [])


def control(name, kind, values):
    return f'control_input {{ name: "{name}" control {{ kind: CONTROL_SEQUENCE_{kind} {values} }}}}'


def sequences(*parts):
    return f"sequence_batching {{ {' '.join(parts)} }}"


def warmup(value="data_type: TYPE_FP32 dims: [2] zero_data: true", key="x", size=1):
    return f'model_warmup {{ batch_size: {size} inputs {{ key: "{key}" value {{ {value} }} }} }}'


def step(model, source, target):
    return (f'step {{ model_name: "{model}" model_version: -1 input_map {{ key: "x" value: '
            f'"{source}" }} output_map {{ key: "y" value: "{target}" }} }}')


def ensemble(*steps):
    head = PYTHON.replace('backend: "python"', 'platform: "ensemble"')
    return head + f"ensemble_scheduling {{ {' '.join(steps)} }}\n"


PAIR = "int32_false_true: [0, 1]"
DELAY = "dynamic_batching { preserve_ordering: true default_queue_policy { timeout_action: DELAY "
BAD = "error bad-model: "


@pytest.mark.parametrize("name", ["config.pbtxt", "other.pbtxt"])
@pytest.mark.parametrize("config, expected", [
    (ONNX, None),
    ('backend: "vllm"', None),
    (PYTHON.replace("python", "tensorrtllm"), None),
    (PYTHON.replace("python", "${backend}"), BAD + "the template '${backend}'"),
    (PYTHON.replace("4", "${size}"), BAD + "the template '${size}'"),
    (PYTHON + 'name: "${name}"', BAD + "the template '${name}'"),
    (PYTHON + 'parameters { key: "#" value { string_value: "a/${b}" } }', BAD + "the template"),
    (PYTHON + 'parameters { key: "p" value { string_value: "$$DIR/env" } } # ${b}', None),
    (PYTHON.replace("data_type: TYPE_FP32", "", 1).replace("dims: [2]", ""), None),
    ('backend: "tensorrt" input { name: "x" }', None),
    (ONNX.replace("data_type: TYPE_FP32", "", 1), "error missing-field: input 'x' has no data_"),
    (ONNX.replace("dims: [2]", "", 1), "error missing-field: input 'x' has no dims"),
    ('backend: "mine" input { name: "x" dims: 1 }', "warning missing-field"),
    ('backend: "pytorch"' + X, "error missing-field: no output is listed"),
    (PYTHON.replace("[2]", "[2] format: FORMAT_NHWC", 1), BAD + "FORMAT_NHWC needs 3 dims"),
    (PYTHON.replace("[2]", "[3, 8, 8] format: FORMAT_NCHW", 1), None),
    (PYTHON.replace("[2]", "[2] is_shape_tensor: true", 1), BAD + "only a TensorRT model"),
    (PYTHON + 'instance_group { profile: "0" }', BAD + "only a TensorRT model"),
    ('backend: "tensorrt" instance_group { profile: "0" }', None),
    (PYTHON + "instance_group { kind: KIND_GPU gpus: -1 }", BAD + "no GPU"),
    (PYTHON + 'runtime: "../x.so"', BAD + "'../x.so' lies outside"),
    ('backend: "onnxruntime" dynamic_batching { preferred_batch_size: 2 }', BAD + "a batch of 2"),
    (PYTHON + "dynamic_batching { priority_levels: 2 default_priority_level: 1 "
     "priority_queue_policy { key: 3 value {} } }", BAD + "there is no priority level 3"),
    (PYTHON + DELAY + "default_timeout_microseconds: 1 } }", BAD + "DELAY would"),
    (PYTHON + DELAY + "} }", None),
    (PYTHON + sequences(control("s", "START", PAIR),
                        control("c", "CORRID", "data_type: TYPE_STRING")), None),
    (PYTHON + sequences(control("s", "START", "")), BAD + "CONTROL_SEQUENCE_START needs one"),
    (PYTHON + sequences(control("s", "END", PAIR + " fp32_false_true: [0, 1]")), BAD + "CONTROL"),
    (PYTHON + sequences(control("c", "CORRID", "data_type: TYPE_FP32")), BAD + "CONTROL"),
    (PYTHON + sequences(control("s", "END", PAIR), control("t", "END", PAIR)),
     BAD + "CONTROL_SEQUENCE_END is used twice"),
    (PYTHON + sequences(control("s", "START", PAIR), control("s", "END", PAIR)),
     BAD + "the tensor 's' has two"),
    (PYTHON + sequences("direct { minimum_slot_utilization: 2 }"), BAD + "a share of 2"),
    (PYTHON + sequences('state { dims: -1 initial_state { name: "i" dims: -1 } }'),
     BAD + "the dims of the initial_state"),
    (PYTHON + 'batch_input { data_type: TYPE_INT64 source_input: "x" }', BAD + "a batch_input"),
    (PYTHON + 'batch_output { target_name: "z" source_input: "x" }', BAD + "the config has no"),
    (PYTHON + 'model_metrics { metric_control { metric_identifier { family: "f" } } }',
     "error missing-field: the metric_control has no buckets"),
    (PYTHON + warmup(), None),
    (PYTHON + warmup(size=0), "warning bad-model: Triton skips"),
    (PYTHON + warmup(size=5), BAD + "the warm-up is a batch of 5"),
    (PYTHON + "model_warmup { batch_size: 1 }", "error missing-input"),
    (PYTHON.replace("[2]", "[2] optional: true", 1) + warmup(key="z"), "error unexpected-input"),
    (PYTHON + warmup("data_type: TYPE_INT8 dims: 2 zero_data: true"), "error dtype-mismatch"),
    (PYTHON + warmup("data_type: TYPE_FP32 dims: [1, 2] zero_data: true"), "error shape-mismatch"),
    (PYTHON + warmup("data_type: TYPE_FP32 dims: -1 zero_data: true"), "error bad-shape"),
    (PYTHON + warmup("data_type: TYPE_FP32 dims: 2"), "error missing-field"),
])
def test_one_config(config, expected, name, tmp_path):
    assert_verdict(expected, write(tmp_path, {name: config}) / name)


def test_each_template_has_its_line(tmp_path):
    write(tmp_path, {"config.pbtxt": 'backend: "${a}"\nmax_batch_size: ${b}\n${rest}'})
    [result] = results(tmp_path / "config.pbtxt", status=1)
    assert [finding["line"] for finding in result["findings"]] == [1, 2, 3]
    run("validate", tmp_path / "config.pbtxt", "--ignore", "bad-model", rule="empty-input")


def test_a_config_as_json_is_checked():
    config = {"backend": "python", "max_batch_size": -1, "input": [{"name": "x", "dims": [1]}]}
    [found] = report("validate", "-", stdin=json.dumps(config).encode(), status=1)["findings"]
    assert (found["rule"], found["message"]) == ("bad-model", "max_batch_size is negative")


FROM_FILE = PYTHON + warmup('data_type: TYPE_FP32 dims: 2 input_data_file: "x"')


@pytest.mark.parametrize("files, expected", [
    ({".ipynb_checkpoints/a": ""}, BAD + "Triton takes a hidden folder"),
    ({"m/2_old/model.py": ""}, BAD + "Triton takes the folder '2_old' for version 2"),
    ({"m/1_old/model.py": "", "m/old_2/model.py": "", "m/02/model.py": ""}, None),
    ({"m/2_old/model.py": "", "m/3/model.py": ""}, None),
    ({"m/config.pbtxt": X + Y, "m/.cache/a": ""}, BAD + "nothing in the config or in the folder"),
    ({"m/configs/big.pbtxt": PYTHON}, None),
    ({"m/configs/big.pbtxt": ONNX}, BAD + "there is no file '1/model.onnx'"),
    ({"m/config.pbtxt": FROM_FILE}, BAD + "there is no file 'warmup/x'"),
    ({"m/config.pbtxt": FROM_FILE, "m/warmup/x": bytes(7)}, BAD + "'warmup/x' has 7 bytes"),
    ({"m/config.pbtxt": FROM_FILE, "m/warmup/x": bytes(8)}, None),
    ({"m/config.pbtxt": 'backend: "python" input { name: "x" } output { name: "y" }',
      "e/config.pbtxt": ensemble(step("m", "x", "y")), "e/1/.keep": ""}, None),
    ({"m/config.pbtxt": DECOUPLED, "e/1/.keep": "",
      "e/config.pbtxt": ensemble(step("m", "x", "y"), step("m", "x", "z")) + Y.replace('"y', '"z')},
     BAD + "the tensors 'y' and 'z' meet"),
])
def test_a_repository(files, expected, tmp_path):
    write(tmp_path, {"m/config.pbtxt": PYTHON, "m/1/model.py": ""} | files)
    assert_verdict(expected, "--model-repository", tmp_path)


def onnx_model(x=("N", 2), y=("N", 2), start=None, weights=()):
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, x)]
    inputs += [helper.make_tensor_value_info("s", *start)] if start else []
    outputs = [helper.make_tensor_value_info("y", TensorProto.FLOAT, y)]
    return helper.make_model(helper.make_graph([], "g", inputs, outputs, weights))


STARTS = ONNX + sequences(control("s", "START", PAIR))


@pytest.mark.parametrize("config, model, expected", [
    (ONNX, onnx_model(y=["N", "Gemm_dim_1"]), None),
    (ONNX, onnx_model(x=["N", "seq"], y=["N", "seq"]), "warning shape-mismatch"),
    (ONNX, onnx_model(weights=[helper.make_tensor("x", TensorProto.FLOAT, [1, 2], [0, 0])]),
     BAD + "1/model.onnx has an initializer for 'x'"),
    (STARTS, onnx_model(start=(TensorProto.INT32, ["N", 1])), None),
    (STARTS, onnx_model(start=(TensorProto.FLOAT, ["N", 1])), "error dtype-mismatch"),
    (STARTS, onnx_model(start=(TensorProto.INT32, ["N"])), "error shape-mismatch"),
    (warmup("data_type: TYPE_FP32 dims: 3 zero_data: true"), onnx_model(), "error shape-mismatch"),
])
def test_an_onnx_model(config, model, expected, tmp_path):
    write(tmp_path, {"m/config.pbtxt": config, "m/1/model.onnx": model.SerializeToString()})
    assert_verdict(expected, "--model-repository", tmp_path)


@pytest.mark.parametrize("files, expected", [
    ({}, None),
    ({"m/1/model.onnx": "version https://git-lfs", ".git/HEAD": "", "bare/1/.keep": ""}, None),
    ({"m/config.pbtxt": X + Y}, None),
    ({"m/config.pbtxt": ONNX + 'name: "n"'}, BAD + "the model is named"),
    ({"e/config.pbtxt": ensemble(step("m", "x", "y"))}, None),
    ({"e/config.pbtxt": ensemble(step("n", "x", "y"))}, BAD + "the repository has no model"),
    ({"e/config.pbtxt": ensemble(step("m", "x", "y")).replace("FP32", "INT8", 1)},
     "error dtype-mismatch"),
])
def test_config_only(files, expected, tmp_path):
    write(tmp_path / "r", {"m/config.pbtxt": ONNX} | files)
    assert_verdict(expected, "--model-repository", tmp_path / "r", "--config-only")
    write(tmp_path, {"tenvert.yaml": "checks:\n- model-repository: r\n  config-only: true\n"})
    run("check", tmp_path / "tenvert.yaml",
        rule=expected.split()[1].rstrip(":") if expected else "")


def test_config_only_needs_a_config(tmp_path):
    write(tmp_path, {"m/1/model.py": ""})
    assert_verdict(BAD + "there is no config", "--model-repository", tmp_path, "--config-only")
    run("validate", tmp_path, "--config-only", status=2)


def test_the_folder_of_one_config_counts_once_it_has_versions(tmp_path):
    config = write(tmp_path, {"config.pbtxt": ONNX + 'name: "n"'}) / "config.pbtxt"
    assert_verdict("warning bad-model: the model is named", config)
    (tmp_path / "1").mkdir()
    assert_verdict(BAD + "the model is named", config)


def test_a_config_in_a_searched_folder_is_no_request(tmp_path):
    write(tmp_path, {"m/config.pbtxt": PYTHON, "m/configs/a.pbtxt": 'name: "m"', "r.json": REQUEST,
                     "configs/b.pbtxt": PYTHON})
    found = results(tmp_path, "--server", "triton", status=0)
    assert [result["format"] for result in found] == ["triton-config", "oip-request:json"]
    assert_verdict(None, tmp_path / "m/configs/a.pbtxt", "--server", "triton")


@pytest.mark.parametrize("last, status", [(PYTHON, 0), (DECOUPLED, 1)])
def test_an_ensemble_is_decoupled_if_a_step_is(last, status, tmp_path):
    write(tmp_path, {"m/config.pbtxt": last, "inner/config.pbtxt": ensemble(step("m", "x", "y")),
                     "outer/config.pbtxt": ensemble(step("inner", "x", "y"))})
    found = report("validate", "-", "--signature", tmp_path / "outer", "--server", "triton",
                   stdin=REQUEST.encode(), status=status)["findings"]
    assert [finding["rule"] for finding in found] == ["server-rejects"] * status


def test_a_partial_port_takes_what_it_leaves_open(tmp_path):
    write(tmp_path, {"config.pbtxt": 'backend: "python" max_batch_size: 4 input { name: "x" }'})
    run("validate", "-", "--signature", tmp_path, "--server", "triton", stdin=REQUEST.encode())
    write(tmp_path, {"config.pbtxt": 'backend: "onnxruntime" input { name: "x" dims: 2 }'})
    assert report("signature", tmp_path, status=1)["findings"][0]["rule"] == "missing-field"


def test_a_config_in_a_version_folder_fails_unless_it_is_excluded(tmp_path):
    write(tmp_path, {"a/config.pbtxt": PYTHON, "b/1/config.pbtxt": PYTHON})
    command = ["validate", "--model-repository", tmp_path, "--config-only"]
    assert b"Triton does not read" in run(*command, rule="bad-model").stdout
    assert b"1 valid, 0 invalid; 1 skipped" in run(*command, "--exclude=b/").stdout


def test_a_config_passes_no_check_of_requests(tmp_path):
    write(tmp_path, {"config.pbtxt": PYTHON})
    result = run("validate", tmp_path / "config.pbtxt", "--finite", status=2)
    assert b"no file was checked" in result.stderr


def test_a_folder_of_configs_alone_is_pointed_to_the_option():
    result = run("validate", TESTDATA / "models/triton", status=2)
    assert b"with --model-repository" in result.stderr
