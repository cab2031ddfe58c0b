"""validate on Triton's repositories, and on the inputs that models declare."""

import json

import pytest
from onnx import TensorProto, TypeProto, helper
from program import TESTDATA, report, run
from triton_models import NET, X, onnx_model, write


def findings_in(repository, status):
    lines = run("validate", "--model-repository", repository, "--json", status=status).stdout
    return [finding for line in lines.splitlines() for finding in json.loads(line)["findings"]]


def assert_faults(folder, expected):
    """Each fault is a rule and a line."""
    found = findings_in(folder, bool(expected))
    assert [(finding["rule"], finding["line"]) for finding in found] == expected


def step(source, target, model="net", keys=("x", "y"), version=-1):
    return (f'step {{ model_name: "{model}" model_version: {version} '
            f'input_map {{ key: "{keys[0]}" value: "{source}" }} '
            f'output_map {{ key: "{keys[1]}" value: "{target}" }} }}\n')


def ensemble(*steps):
    """The steps start on line 6."""
    head = NET.replace('backend: "onnxruntime"', 'platform: "ensemble"')
    return head + "ensemble_scheduling {\n" + "".join(steps) + "}\n"


def test_placeholders_are_no_names():
    model = onnx_model(x=["?", "None", "-1", "unk", "N", "unk__7"])
    [x] = report("signature", "-", stdin=model)["signatures"][0]["inputs"]
    assert x["shape"] == [-1, -1, -1, -1, "N", "unk__7"]


def test_a_saved_model_without_a_default_signature_is_called_by_name(tmp_path):
    write(tmp_path, {"saved_model.pbtxt": """meta_graphs { signature_def { key: "score" value {
        inputs { key: "x" value { dtype: DT_FLOAT tensor_shape { dim { size: 1 } } } } } } }"""})
    assert json.loads(run("sample", tmp_path).stdout)["signature_name"] == "score"
    body = b'{"signature_name": "other", "inputs": {"x": [1]}}'
    run("validate", "-", "--signature", tmp_path, stdin=body, rule="unknown-field")


@pytest.mark.parametrize("files, expected", [
    ({}, []),
    ({"config.pbtxt": None}, []),
    ({"config.pbtxt": NET + 'name: "other"'}, [("bad-model", 5)]),
    ({"config.pbtxt": NET + 'platform: "tensorrt_plan"'}, [("bad-model", 5)]),
    ({"config.pbtxt": NET + "instance_group { kind: KIND_GPUS }"}, [("value-type", 5)]),
    ({"config.pbtxt": NET + "dynamic_batching { preferred_batch_size: 9 }"}, [("bad-model", 5)]),
    ({"config.pbtxt": NET + "version_policy { specific { versions: 2 } }"}, [("bad-model", 5)]),
    ({"1/model.onnx": None, "01/model.onnx": onnx_model()}, [("bad-model", None)]),
    ({"2/other.onnx": onnx_model()}, [("bad-model", 1)]),
    ({"0/model.onnx": b"old and broken"}, []),
    ({"config.pbtxt": None, "1/model.onnx": None, "1/net.bin": "?"}, [("bad-model", None)]),
    ({"config.pbtxt": NET.replace("FP32", "FP16", 1)}, [("dtype-mismatch", 3)]),
    ({"config.pbtxt": NET.replace('"y"', '"z"')}, [("bad-model", 4)]),
    ({"config.pbtxt": NET.replace("[4]", "[-1]", 1)}, [("shape-mismatch", 3)]),
    ({"config.pbtxt": NET.replace("[4]", "[2, 2] reshape { shape: [4] }")}, []),
    ({"config.pbtxt": NET.replace("[4]", "[3] reshape { shape: [4] }", 1)}, [("bad-shape", 3)]),
    ({"config.pbtxt": NET.replace("[4]", "[4] optional: true", 1)}, [("bad-model", 3)]),
    ({"1/model.onnx": onnx_model(x=["N", "M"])}, []),
    ({"1/model.onnx": onnx_model(y=["N", "M"])}, []),
    ({"1/model.onnx": onnx_model(y=["N", 5])}, [("shape-mismatch", 4)]),
    ({"1/model.onnx": onnx_model(x=[1, 4])}, [("shape-mismatch", 3)]),
    ({"1/model.onnx": onnx_model(more=["mask"])}, [("missing-input", 3)]),
    ({"1/model.onnx": onnx_model(initializers=["bias"])}, []),
])
def test_one_model(files, expected, tmp_path):
    write(tmp_path / "net", {"config.pbtxt": NET, "1/model.onnx": onnx_model(), **files})
    assert_faults(tmp_path, expected)


@pytest.mark.parametrize("config, expected", [
    (ensemble(step("t", "y"), step("x", "t")), []),
    (ensemble(step("x", "y")) + "instance_group { count: 1 }", [("bad-model", 8)]),
    (ensemble(step("x", "y", model="nett")), [("bad-model", 6)]),
    (ensemble(step("x", "y", model="all")), [("bad-model", 6)]),
    (ensemble(step("x", "y", version=2)), [("bad-model", 6)]),
    (ensemble(step("x", "y"), step("x", "y")), [("bad-model", 7)]),
    (ensemble(step("x", "y"), step("x", "spare")), [("bad-model", 7)]),
    (ensemble(step("x", "y"), step("a", "b"), step("b", "a")), [("bad-model", 7)]),
    (ensemble(step("x", "t")), [("bad-model", 4), ("bad-model", 6)]),
    (ensemble(step("x", "y", keys="zy")), [("missing-input", 6), ("unexpected-input", 6)]),
    (ensemble(step("x", "y")).replace("FP32", "INT8", 1), [("dtype-mismatch", 6)]),
    (ensemble(step("x", "y")).replace("[4]", "[5]", 1), [("shape-mismatch", 6)]),
    (ensemble(step("x", "y")).replace(": 8", ": 9"), [("bad-model", 6)]),
    (ensemble(step("x", "y")).replace(": 8", ": 0").replace("[4]", "[-1, 4]"), []),
])
def test_an_ensemble(config, expected, tmp_path):
    write(tmp_path, {"net/config.pbtxt": NET, "net/1/model.onnx": onnx_model(),
                     "all/config.pbtxt": config, "all/1/.keep": ""})
    assert_faults(tmp_path, expected)
    assert_faults(tmp_path / "all", expected)


def model_of(kind):
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["N", 4])
    graph = helper.make_graph([], "g", [helper.make_value_info("x", kind)], [y])
    return helper.make_model(graph).SerializeToString()


ROWS = helper.make_tensor_type_proto(TensorProto.FLOAT, ["N", 4])
UNBATCHED = NET.replace("max_batch_size: 8", "").replace("[4]", "[-1, 4]")


@pytest.mark.parametrize("config, files, status, words", [
    (NET.replace(": 8", ": -1"), {}, 1, "max_batch_size is negative"),
    (NET.replace(X, f"{X}, {X}"), {}, 1, "listed twice"),
    (UNBATCHED.replace("[-1, 4]", "[1] reshape {}", 1), {}, 1, "an empty reshape"),
    (NET + "dynamic_batching { priority_levels: 2 default_priority_level: 1 "
     "preserve_ordering: true }", {}, 1, "order of replies"),
    (NET + "response_cache { enable: true } sequence_batching {}", {}, 1, "cannot be cached"),
    (NET + "instance_group { kind: KIND_CPU gpus: 0 }", {}, 1, "cannot have gpus"),
    (NET.replace('"y"', '"y" label_filename: "labels.txt"'), {}, 1, "no file 'labels.txt'"),
    (None, {"config.pbtx": NET}, 0, "does not read"),
    (NET + "version_policy { specific { versions: [1, 2] } }", {}, 0, "no version 2"),
    (NET.replace("onnxruntime", "onnx"), {}, 0, "no backend 'onnx'"),
    (NET.replace("onnxruntime", "pyhton"), {}, 0, "no backend 'pyhton'"),
    (NET.replace('"onnxruntime"', '"python" platform: "zz"'), {}, 1, "no file '1/model.py'"),
    (NET.replace('"onnxruntime"', '"openvino" platform: "zz"'), {}, 1, "no file '1/model.xml'"),
    (NET, {"1/model.onnx": '{"signatures": []}'}, 1, "this is not a model"),
    (NET, {"1/model.onnx": (TESTDATA / "models/parser/saved_model.pb").read_bytes()}, 1,
     "this is not an ONNX model"),
    (NET.replace('"x"', '"x" allow_ragged_batch: true'), {}, 1, "'x' is ragged"),
    (NET.replace(X, X + ", " + X.replace('"x"', '"w" optional: true')),
     {"1/model.onnx": onnx_model(initializers=["w"])}, 1, "cannot take batches"),
    (NET, {"1/model.onnx": model_of(helper.make_sequence_type_proto(ROWS))}, 1, "is a sequence"),
    (UNBATCHED, {"1/model.onnx": onnx_model(x=())}, 1,
     "'x' is [-1, 4] in the config, but [] in 1/model.onnx"),
    (ensemble('step { model_name: "net" }'), {}, 1, "the step has no input_map"),
])
def test_a_fault_of_a_model_names_its_cause(config, files, status, words, tmp_path):
    write(tmp_path / "net", {"config.pbtxt": config, "1/model.onnx": onnx_model()} | files)
    found = findings_in(tmp_path, status)
    assert any(words in finding["message"] for finding in found), found


def test_a_mistyped_name_in_a_step_has_a_suggestion(tmp_path):
    config = NET.replace('"y"', '"scores"').replace("onnxruntime", "python")
    write(tmp_path, {"net/config.pbtxt": config, "net/1/model.py": "",
                     "all/config.pbtxt": ensemble(step("x", "y", keys=["x", "score"])),
                     "all/1/.keep": ""})
    [found] = findings_in(tmp_path / "all", 1)
    assert (found["message"], found["help"]) == (
        "'net' has no output 'score'", "did you mean 'scores'?")


def test_models_with_numbers_for_names_are_no_versions(tmp_path):
    write(tmp_path, {"7/1/model.onnx": onnx_model(),
                     "8/config.pbtxt": NET, "8/1/model.onnx": onnx_model()})
    for folder, files in [(".", ["7", "8/config.pbtxt"]), ("7", ["7"])]:
        lines = run("validate", "--model-repository", tmp_path / folder, "--json").stdout
        assert [json.loads(line)["file"] for line in lines.splitlines()] == [
            str(tmp_path / file) for file in files]


def test_a_config_that_cannot_be_read_does_not_hide_the_other_models(tmp_path):
    write(tmp_path, {"a/config.pbtxt/.keep": "", "b/1/model.onnx": onnx_model()})
    lines = run("validate", "--model-repository", tmp_path, "--json", status=2).stdout
    first, second = map(json.loads, lines.splitlines())
    assert first["error"] == f"cannot read '{tmp_path}/a/config.pbtxt': Is a directory"
    assert (first["valid"], second["valid"]) == (False, True)


def test_an_empty_repository(tmp_path):
    [found] = findings_in(tmp_path, 1)
    assert (found["rule"], found["message"]) == ("bad-model", "there is no model in this folder")


@pytest.mark.parametrize("kind, expected", [
    (helper.make_optional_type_proto(ROWS), {"optional": True, "dtype": "float32"}),
    (helper.make_sequence_type_proto(helper.make_sequence_type_proto(ROWS)),
     {"kind": "sequence of sequence", "dtype": "float32"}),
    (helper.make_sparse_tensor_type_proto(TensorProto.INT64, [3]),
     {"kind": "sparse", "dtype": "int64"}),
    (TypeProto(sequence_type={"elem_type": {"map_type": {"key_type": TensorProto.INT64}}}),
     {"kind": "sequence of map"}),
    (TypeProto(opaque_type={"name": "handle"}), {"kind": "opaque"}),
])
def test_an_onnx_input_that_is_no_plain_tensor(kind, expected, tmp_path):
    write(tmp_path, {"model.onnx": model_of(kind)})
    [found] = report("signature", tmp_path / "model.onnx")["signatures"][0]["inputs"]
    assert expected.items() <= found.items()


def test_each_item_of_a_sequence_is_checked(tmp_path):
    write(tmp_path, {"model.onnx": model_of(helper.make_sequence_type_proto(ROWS))})
    for last, rule in [([1, 4], ""), ([4, 1], "shape-mismatch")]:
        items = [{"dataType": 1, "dims": dims, "floatData": [0] * 4} for dims in [[1, 4], last]]
        body = json.dumps({"name": "x", "elemType": 1, "tensorValues": items}).encode()
        run("validate", "-", "--signature", tmp_path / "model.onnx", stdin=body, rule=rule)
