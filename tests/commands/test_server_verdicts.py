"""--server: one reading of a body, judged alike by validate and convert."""

import json
import re
import shlex
from typing import Any

import pytest
from program import report, rules_named, run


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
    run("validate", "-", "--server", server, "--strict", stdin=body, rule=rule)


@pytest.mark.parametrize("server, body, tensor, rule", [
    ("kserve", oip(datatype='"fp32"'), {"datatype": "FP32"}, "unknown-dtype"),
    ("kserve", oip(shape="[-1, 1]"), {"shape": [2, 1]}, "bad-shape"),
    ("kserve", oip(shape='["2"]'), {"shape": [2]}, "bad-shape"),
    ("kserve", oip(datatype='"INT8"', data='[-2, "3"]'), {"data": [-2, 3]}, "value-type"),
    ("kserve", oip(data='[1, 2], "data": [3, 4]'), {"data": [3, 4]}, "duplicate-field"),
    ("triton", oip(data='[1, 2], "data": [3, 4]'), {"data": [1, 2]}, "duplicate-field"),
    ("mlserver", oip(datatype='"BOOL"', data="[1, 0]"), {"data": [True, False]}, "value-type"),
    ("mlserver", oip(shape="[1]", data="7"), {"data": [7]}, "value-type"),
    ("triton", oip(shape="[3]", data="[[1], [2, 3]]"), {"data": [1, 2, 3]}, "ragged"),
])
def test_convert_writes_what_the_model_would_see(server, body, tensor, rule):
    run("convert", "-", stdin=body, rule=rule)
    [(severity, warned)] = findings(body, "--server", server)
    assert severity == "warning" and warned in (rule, "server-changes")
    result = run("convert", "-", "--server", server, stdin=body)
    [written] = json.loads(result.stdout)["inputs"]
    assert written | tensor == written and b"warning" in result.stderr
    run("convert", "-", "--server", server, "--strict", stdin=body, rule=warned)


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


@pytest.mark.parametrize("server, body, as_sent, as_written", [
    ("mlserver", oip(data="[NaN, 1]"), "server-rejects", "server-rejects"),
    ("triton", oip(datatype='"FP16"'), "unsupported-dtype", "unsupported-dtype"),
    ("triton", oip(datatype='"BYTES"', data='[{"b64": "/w=="}, "a"]'), "value-type", "lossy"),
])
def test_what_only_json_lacks_can_go_into_a_message(server, body, as_sent, as_written):
    run("validate", "-", "--server", server, stdin=body, rule=as_sent)
    run("convert", "-", "--server", server, "--to=json", stdin=body, rule=as_written)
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
        refused = run(command, "-", "--server", server, check, stdin=body, status=1)
        # Either the check finds 999, or the rows are no tensor that it could look into.
        assert rules_named(refused) & {"out-of-bounds", "value-range", "value-type"}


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


def errors(body: object, *options: str) -> set[str]:
    text = body if isinstance(body, bytes) else json.dumps(body).encode()
    return {rule for severity, rule in findings(text, *options, status=1) if severity == "error"}


@pytest.mark.parametrize("server", ["kserve", "mlserver"])
@pytest.mark.parametrize("value", ["0.7", str(2**63)])
def test_a_parameter_that_grpc_loses_is_refused(server, value):
    command = ["convert", "-", "--server", server, "--to=txtpb", "--set=model_name=m"]
    body = oip(f', "parameters": {{"t": {value}}}')
    result = run(*command, stdin=body, status=1)
    assert not result.stdout and b"error[lossy]" in result.stderr
    advice = shlex.split(result.stderr.decode().split("as with ")[1])[:2]
    assert f'string_param: "{value}"' in run(*command, *advice, stdin=body).stdout.decode()


@pytest.mark.parametrize("dtype, good, bad", [("STRING", '"a"', "1"), ("UINT64", "1", '"a"')])
def test_a_sequence_id_has_the_type_of_its_control(dtype, good, bad, tmp_path):
    (tmp_path / "config.pbtxt").write_text(f"""name: "m" backend: "python"
        input {{ name: "x" data_type: TYPE_FP32 dims: 2 }}
        output {{ name: "y" data_type: TYPE_FP32 dims: 1 }}
        sequence_batching {{ control_input {{
            name: "c" control {{ kind: CONTROL_SEQUENCE_CORRID data_type: TYPE_{dtype} }} }} }}""")
    (tmp_path / "saved.json").write_bytes(
        run("signature", tmp_path / "config.pbtxt", "--json").stdout)
    for model in ["config.pbtxt", "saved.json"]:
        options = ["--server=triton", f"--signature={tmp_path / model}"]
        step = ', "parameters": {"sequence_id": %s}'
        assert findings(oip(step % good), *options) == set()
        assert errors(oip(step % bad), *options) == {"server-rejects"}
        assert errors({"x": [1, 2], "sequence_id": json.loads(good)}, *options) == {
            "server-rejects"}


@pytest.mark.parametrize("server, body", [
    ("triton", {"text_input": "a", "id": "1", "parameters": {"timeout": 2.5, "id": 1}}),
    ("vertex", {"instances": [1], "deployedModelId": "1", "explanationSpecOverride": {}}),
    ("tf-serving", {"examples": [{"a": [1, 2**63 - 1]}]}),
])
def test_the_bodies_of_other_calls(server, body):
    assert findings(json.dumps(body).encode(), "--server", server) == set()


@pytest.mark.parametrize("server, body, rule", [
    ("triton", {"text_input": "a", "id": 1}, "value-type"),
    ("triton", {"text_input": "a", "parameters": 1}, "value-type"),
    ("vertex", {"instances": [1], "deployedModelId": 1}, "value-type"),
    ("vertex", {"instances": [1], "deployedModelId": "1", "labels": {}}, "unknown-field"),
    ("tf-serving", {"examples": [{"a": 2**63}]}, "value-range"),
    ("tf-serving", {"examples": [{"a": 1}], "context": {"b": [1] * 999 + [2**63]}}, "value-range"),
    ("tf-serving", {"examples": [{"a": [1] * 999 + [2.5]}]}, "value-type"),
])
def test_faults_in_the_bodies_of_other_calls(server, body, rule):
    assert errors(body, "--server", server) == {rule}


def test_a_version_is_not_dropped_for_its_label():
    body = b'{"model_spec": {"name": "m", "version": 1, "version_label": "a"}, "inputs": {"x": 1}}'
    command = ["convert", "-", "--server=tf-serving", "--to=txtpb"]
    assert b"error[duplicate-field]" in run(*command, stdin=body, status=1).stderr
    run(*command, "--set=model_spec.version_label=", stdin=body)


@pytest.mark.parametrize("shapes, key, takes_two_rows", [
    ([[-1], [-1, 3]], "instances", True),
    ([[]], "inputs", False),
    ([[2], [3]], "inputs", False),
    ([[-1, 3], [3]], "inputs", False),
    ([[-1, 2], [2]], "inputs", True),
])
def test_outputs_that_make_no_rows_need_columns(shapes, key, takes_two_rows, tmp_path):
    model = tmp_path / "model.json"
    model.write_text(json.dumps({"signatures": [{
        "name": "serving_default", "inputs": [{"name": "x", "dtype": "float32", "shape": [-1]}],
        "outputs": [{"name": f"y{i}", "dtype": "float32", "shape": shape}
                    for i, shape in enumerate(shapes)]}]}))
    options = ["--server=tf-serving", f"--signature={model}"]
    rows = b'{"instances": [1, 2]}'
    assert findings(rows, *options, status=0 if takes_two_rows else 1) <= {
        ("error", "server-rejects")}
    run("sample", model, "--server=tf-serving", "-o", f"{tmp_path}/one/")
    outputs = [(tmp_path / "one" / "00000.json").read_bytes(),
               run("convert", "-", *options, stdin=rows).stdout,
               run("convert", "-", *options, "--batch-size=1", "--to=jsonl", stdin=rows).stdout,
               run("sample", model, "--server=tf-serving", "--count=2", "--to=jsonl").stdout]
    assert [list(json.loads(line)) for line in b"".join(outputs).splitlines()] == [[key]] * 6


@pytest.mark.parametrize("body, options, servers", [
    (oip(datatype='"fp32"'), [], ["kserve"]),
    (oip(shape="[-1]"), [], ["kserve", "mlserver"]),
    (oip(shape="[-1]"), ["--strict"], []),
    (oip(shape="[-1]"), ["--range=5..6"], []),
    (oip(shape="[3]"), [], []),
    (oip(datatype='"FP16"'), ["--strict"], ["mlserver"]),
    (b'{"text_input": "a"}', [], ["triton"]),
    (b'{"instances": [[1], [2, 3]]}', [], ["kserve", "vertex"]),
])
def test_a_body_that_only_a_server_takes_names_it(body, options, servers):
    output = run("validate", "-", *options, stdin=body, status=1).stdout.decode()
    assert re.findall(r"--server ([\w-]+)", output) == servers
    for server in servers:
        run("validate", "-", *options, "--server", server, stdin=body)
