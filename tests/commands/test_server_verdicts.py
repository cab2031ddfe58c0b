"""--server: one reading of a body, judged alike by validate and convert."""

import json
from typing import Any

import pytest
from program import report, run


def oip(rest: str = "", **members: str) -> bytes:
    tensor = {"name": '"x"', "datatype": '"FP32"', "shape": "[2]", "data": "[1, 2]"} | members
    text = ", ".join(f'"{key}": {value}' for key, value in tensor.items() if value)
    return f'{{"inputs": [{{{text}}}]{rest}}}'.encode()


def findings(body: bytes, *options: str, status: int = 0) -> set[tuple[str, str]]:
    found = report("validate", "-", *options, stdin=body, status=status)["findings"]
    return {(each["severity"], each["rule"]) for each in found}


@pytest.mark.parametrize("server", ["triton", "kserve", "mlserver"])
@pytest.mark.parametrize("body, rule", [
    (oip(shape="[2, 3]", data="[[1, 2], [3, 4], [5, 6]]"), "nonstandard-json"),
    (oip(', "paramters": {}'), "unknown-field"),
    (oip(paramters="{}"), "unknown-field"),
    (oip(', "outputs": [{"name": "y", "paramters": {}}]'), "unknown-field"),
    (oip(', "model_version": 1'), "value-type"),
])
def test_a_server_hides_no_warning(server, body, rule):
    assert rule in {found for _, found in findings(body, "--strict", status=1)}
    assert findings(body, "--server", server) == {("warning", rule)}
    findings(body, "--server", server, "--strict", status=1)


@pytest.mark.parametrize("server, body, tensor", [
    ("kserve", oip(datatype='"fp32"'), {"datatype": "FP32"}),
    ("kserve", oip(shape="[-1, 1]"), {"shape": [2, 1]}),
    ("kserve", oip(shape='["2"]'), {"shape": [2]}),
    ("kserve", oip(datatype='"INT8"', data='[-2, "3"]'), {"data": [-2, 3]}),
    ("kserve", oip(data='[1, 2], "data": [3, 4]'), {"data": [3, 4]}),
    ("triton", oip(data='[1, 2], "data": [3, 4]'), {"data": [1, 2]}),
    ("mlserver", oip(datatype='"BOOL"', data="[1, 0]"), {"data": [True, False]}),
    ("mlserver", oip(shape="[1]", data="7"), {"data": [7]}),
    ("triton", oip(shape="[3]", data="[[1], [2, 3]]"), {"data": [1, 2, 3]}),
])
def test_convert_writes_what_the_model_would_see(server, body, tensor):
    run("convert", "-", stdin=body, status=1)
    assert {severity for severity, _ in findings(body, "--server", server)} == {"warning"}
    result = run("convert", "-", "--server", server, stdin=body)
    [written] = json.loads(result.stdout)["inputs"]
    assert written | tensor == written and b"warning" in result.stderr
    run("convert", "-", "--server", server, "--strict", stdin=body, status=1)


@pytest.mark.parametrize("server, body, rule", [
    ("triton", oip(datatype='"INT8"', data="[3.0, 1]"), "nonstandard-json"),
    ("triton", oip(', "id": null'), "server-rejects"),
    ("tf-serving", b'{"instances": [{"a": 1, "b": null}]}', "value-type"),
    ("tf-serving", b'{"instances": [{"b64": "-_-_"}]}', "value-type"),
])
def test_convert_refuses_what_validate_refuses(server, body, rule):
    run("convert", "-", stdin=body)
    assert findings(body, "--server", server, status=1) == {("error", rule)}
    said = run("convert", "-", "--server", server, stdin=body, status=1).stderr
    assert f"error[{rule}]".encode() in said


@pytest.mark.parametrize("server, body", [
    ("mlserver", oip(data="[NaN, 1]")),
    ("triton", oip(datatype='"FP16"')),
    ("triton", oip(datatype='"BYTES"', data='[{"b64": "/w=="}, "a"]')),
])
def test_what_only_json_lacks_can_go_into_a_message(server, body):
    run("validate", "-", "--server", server, stdin=body, status=1)
    run("convert", "-", "--server", server, "--to=json", stdin=body, status=1)
    run("convert", "-", "--server", server, "--to=pb", "--set=model_name=m", stdin=body)


def test_a_server_has_no_say_in_another_servers_body():
    body = oip(datatype='"UINT8"', data="[300, 1]")
    said = run("convert", "-", "--server=tf-serving", stdin=body, status=1).stderr
    assert b"error[value-range]" in said


@pytest.mark.parametrize("server", ["vertex", "kserve"])
@pytest.mark.parametrize("check", ["--range=0..5", "--expect=int8[-1]"])
@pytest.mark.parametrize("rows", ['[1, "a", 999]', "[1, null, 999]", "[[1], 999]",
                                  '[1, {"a": 999}]', "[[1], [2, 999]]"])
def test_values_that_are_passed_on_do_not_pass_unchecked(server, check, rows):
    body = f'{{"instances": {rows}}}'.encode()
    run("validate", "-", "--server", server, stdin=body)
    written = run("convert", "-", "--server", server, stdin=body).stdout
    assert json.loads(written) == json.loads(body)
    for command in ["validate", "convert"]:
        run(command, "-", "--server", server, check, stdin=body, status=1)


def test_an_ignored_input_is_a_warning_in_both_commands_and_is_still_checked(tmp_path):
    (tmp_path / "config.pbtxt").write_text('input { name: "x" data_type: TYPE_FP32 dims: 1 }')
    options = ["--server=tf-serving", f"--signature={tmp_path / 'config.pbtxt'}"]
    body = b'{"inputs": {"x": [1], "extra": [NaN]}}'
    assert findings(body, *options) == {("warning", "server-changes")}
    run("convert", "-", *options, stdin=body)
    assert ("error", "not-finite") in findings(body, *options, "--finite", status=1)


def test_values_in_shared_memory_have_a_type_but_pass_no_value_rule():
    body = oip(data="", parameters='{"shared_memory_region": "r", "shared_memory_byte_size": 8}')
    assert findings(body, "--server=triton", "--expect=x:float32[2]") == set()
    for check, rule in [("--expect=x:float32[3]", "shape-mismatch"), ("--finite", "missing-field")]:
        assert findings(body, "--server=triton", check, status=1) == {("error", rule)}


def test_each_body_of_a_json_file_is_read(tmp_path):
    path = tmp_path / "two.json"
    path.write_text('{"instances": [1]}\n{"instances": [NaN]}\n')
    found: list[Any] = report("validate", path, "--server=tf-serving", "--finite",
                              status=1)["findings"]
    assert [each["rule"] for each in found] == ["server-changes", "not-finite"]


@pytest.mark.parametrize("server, datatype, value, rule", [
    ("kserve", "INT32", 1.5, "value-type"), ("kserve", "BOOL", "false", "value-type"),
    ("mlserver", "BYTES", 1, "value-type"), ("triton", "INT8", 200, "value-range"),
    ("triton", "FP32", 1e39, "value-range")])
def test_a_value_that_the_server_would_change_is_not_written(server, datatype, value, rule):
    body = json.dumps({"inputs": [
        {"name": "x", "datatype": datatype, "shape": [1], "data": [value]}]}).encode()
    [finding] = report("validate", "-", "--server", server, stdin=body)["findings"]
    assert finding["rule"] == "server-changes"
    refused = run("convert", "-", "--server", server, stdin=body, status=1)
    assert f"error[{rule}]" in refused.stderr.decode() and not refused.stdout
