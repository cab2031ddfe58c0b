"""MLflow's MLmodel as a signature. tests/peers holds the verdicts against MLflow's own."""

import json
import shutil

import pytest
from program import TESTDATA, convert, report, run

MODEL = TESTDATA / "mlflow/model"
ROW = {"age": 3, "visits": 1, "town": "Bern"}
OBJECT = {"name": "o", "type": "object", "properties": {"id": {"type": "long"}}}


def mlmodel(folder, inputs, extra="", **others):
    folder.mkdir(exist_ok=True)
    sides = {"inputs": inputs, **others}
    lines = [f"  {side}: '{json.dumps(specs)}'\n" for side, specs in sides.items()]
    (folder / "MLmodel").write_text(f"flavors: {{}}\n{extra}signature:\n" + "".join(lines))
    return folder


def rules(body, model, *options, status=0):
    body = json.dumps(body).encode()
    result = report("validate", "-", "--signature", model, *options, stdin=body, status=status)
    return [finding["rule"] for finding in result["findings"]]


@pytest.mark.parametrize(
    "row, rule, status",
    [
        ({"age": 3, "visits": 1}, "missing-input", 1),
        ({**ROW, "age": "old"}, "value-type", 1),
        ({**ROW, "visits": 2.5}, "value-type", 1),
        ({**ROW, "label": {"a": None}}, "unexpected-input", 0),
    ],
)
def test_rows(row, rule, status):
    assert rules({"dataframe_records": [row]}, MODEL, status=status) == [rule]


def test_a_value_that_the_server_changes_is_a_warning_for_it():
    body = {"dataframe_records": [{**ROW, "visits": 2.5}]}
    assert rules(body, MODEL, "--server=mlserver") == ["server-changes"]


@pytest.mark.parametrize("key, beside, found", [
    ("dataframe_records", 2.0, ["lossy"]), ("dataframe_records", 2, []), ("instances", 2.0, [])])
def test_a_long_that_a_table_rounds(key, beside, found):
    body = {key: [{**ROW, "visits": 2**53 + 1}, {**ROW, "visits": beside}]}
    assert rules(body, MODEL, status=len(found)) == found


@pytest.mark.parametrize("key, rule", [("inputs", "missing-field"),
                                       ("instances", "server-rejects")])
def test_mlserver_takes_rows_only_for_an_mlflow_model(key, rule):
    body = {key: [ROW], "params": {"threshold": 1}}
    assert rules(body, MODEL, "--server=mlserver") == []
    run("validate", "-", "--server=mlserver", stdin=json.dumps(body).encode(), rule=rule)


@pytest.mark.parametrize(
    "text, rule",
    [
        ("flavors:\n  a: yes\n", "missing-field"),
        ("flavors: {}\nsignature: null\n", "missing-field"),
        ("flavors: {}\nsignature:\n  inputs: '[{'\n", "syntax"),
        ("flavors: {}\nsignature:\n  inputs: [1]\n", "value-type"),
        ("flavors: {}\nsignature:\n  inputs: '[{\"type\": \"int\"}]'\n", "unknown-dtype"),
    ],
)
def test_a_model_without_a_sound_signature(tmp_path, text, rule):
    (tmp_path / "MLmodel").write_text(text)
    assert report("signature", tmp_path, status=1)["findings"][0]["rule"] == rule


def test_a_folder_stands_for_its_mlmodel_if_that_has_a_signature(tmp_path):
    shutil.copy(TESTDATA / "models/bert.onnx", tmp_path / "model.onnx")
    (tmp_path / "MLmodel").write_text("flavors: {}\n")
    assert report("signature", tmp_path) == report("signature", tmp_path / "model.onnx")
    shutil.copy(MODEL / "MLmodel", tmp_path)
    assert report("signature", tmp_path) == report("signature", MODEL)


def test_bytes_are_plain_base64(tmp_path):
    old = b'{"dataframe_split": {"columns": ["a"], "data": [[{"b64": "AP8="}]]}}'
    body = convert(old, "--to=mlflow")
    assert json.loads(body)["dataframe_split"]["data"] == [["AP8="]]
    model = mlmodel(tmp_path, [{"name": "a", "type": "binary"}])
    for how in (f"--signature={model}", "--dtype=a=bytes"):
        rows = json.loads(convert(body, how, "--to=instances"))
        assert rows == {"instances": [{"a": {"b64": "AP8="}}]}


def test_nested_columns_are_kept_or_refused(tmp_path):
    model = mlmodel(tmp_path, [{**OBJECT, "required": False}, {"name": "n", "type": "long"}])
    body = b'{"inputs": [{"o": {"id": 1}, "n": 2, "x": 3}]}'
    written = convert(body, "--signature", model, "--exclude=x", "--to=mlflow")
    assert json.loads(written)["dataframe_split"]["data"] == [[{"id": 1}, 2]]
    for to in ("instances", "vertex-request", "tf-request", "tf-example", "npz"):
        result = run("convert", "-", "--signature", model, "--to", to, stdin=body, status=1)
        assert b"error[value-type]" in result.stderr and not result.stdout


def test_type_hints_make_each_item_a_cell(tmp_path):
    inputs = [{"type": "array", "items": {"type": "double"}}]
    model = mlmodel(tmp_path, inputs, "is_signature_from_type_hint: true\n")
    assert rules({"inputs": [[2], [0.5, 3]]}, model) == []
    assert rules({"inputs": [["x"]]}, model, status=1) == ["value-type"]
    assert rules(json.loads(run("sample", model).stdout), model) == []


@pytest.mark.parametrize(
    "old, new, status",
    [
        ([{"name": "a", "type": "integer"}], [{"name": "a", "type": "double"}], 0),
        ([{"name": "a", "type": "double"}], [{"name": "a", "type": "float"}], 1),
        ([{"name": "a", "type": "string"}], [{"name": "a", "type": "datetime"}], 1),
        ([OBJECT, {"name": "a", "type": "long"}], [OBJECT], 0),
        ([OBJECT], [{**OBJECT, "properties": {"key": {"type": "long"}}}], 1),
        ([{"type": "long"}, {"type": "long"}], [{"type": "long"}, {"type": "string"}], 1),
    ],
)
def test_changes(tmp_path, old, new, status):
    before = mlmodel(tmp_path / "old", old)
    run("signature", mlmodel(tmp_path / "new", new), "--against", before,
        rule="breaking-change" if status else "")
