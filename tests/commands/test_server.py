"""--server: each server's answer on a request, and what is written for it."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from arrays import npy
from payloads import request_of
from program import TESTDATA, run
from row_messages import PredictionLog, tfrecord

SERVERS = ["tf-serving", "triton", "kserve", "mlserver", "vertex"]
OIP_SERVERS = ["triton", "kserve", "mlserver"]
CONFIG = """name: "net" backend: "python" max_batch_size: 4
input { name: "x" data_type: TYPE_FP32 dims: 2 }
output { name: "y" data_type: TYPE_FP32 dims: 1 }
"""


def findings(body: str | bytes, *options: object, status: int) -> list[Any]:
    data = body.encode() if isinstance(body, str) else body
    output = run("validate", "-", "--json", *options, stdin=data, status=status).stdout
    return list(json.loads(output)["findings"])


def expect_answer(answer: str, refusals: str, body: str | bytes, *options: object) -> None:
    """The answer is y (taken without a word), ~ (changed), n (refused), or w: taken, with a
    warning for each fault that the schema finds. A refusal breaks one of the rules in
    `refusals`."""
    found = findings(body, *options, status=int(answer == "n"))
    rules = {each["rule"] for each in found}
    if answer == "w":
        at = options.index("--server")
        data = body.encode() if isinstance(body, str) else body
        strict = run("validate", "-", "--json", "--strict", *options[:at], *options[at + 2:],
                     stdin=data, status=1).stdout
        assert rules == {each["rule"] for each in json.loads(strict)["findings"]}
    elif answer == "n":
        assert {each["rule"] for each in found if each["severity"] == "error"} & {*refusals.split()}
    else:
        assert rules == ({"server-changes"} if answer == "~" else set())


def oip(datatype: str = "FP32", data: str = "[1, 2]", shape: str = "[1, 2]", rest: str = "") -> str:
    tensor = f'"name": "x", "shape": {shape}, "datatype": "{datatype}", "data": {data}'
    return f'{{"inputs": [{{{tensor}}}]{rest}}}'


def with_parameters(parameters: str, **tensor: str) -> str:
    return oip(rest=f', "parameters": {parameters}', **tensor)


def config(folder: Path, more: str = "") -> Path:
    (folder / "config.pbtxt").write_text(CONFIG + more)
    return folder / "config.pbtxt"


# An answer for each of SERVERS, and the rules by which they refuse.
@pytest.mark.parametrize("answers, body, rules", [
    ("ynyny", '{"instances": [[1, 2]]}', "server-rejects"),
    ("ynynn", '{"inputs": {"x": [1, 2]}}', "server-rejects"),
    ("ynynn", '{"instances": [1], "trace": 1}', "server-rejects unknown-field"),
    ("nnwnw", '{"instances": [[1], [2, 3]]}', "ragged"),
    ("nnwnw", '{"instances": [{"a": 1}, {"a": 1, "b": 2}]}', "missing-field"),
    ("nnwnw", '{"instances": [1, null]}', "value-type"),
    ("ynnnn", '{"instances": [NaN]}', "server-rejects"),
    ("ynyny", '{"instances": ["NaN"]}', "server-rejects"),
    ("ynyn~", '{"instances": [9007199254740993]}', "server-rejects"),
    ("~nnnn", '{"instances": [1]} end', "syntax"),
    ("nnnnn", json.dumps('{"instances": [1]}'), "server-rejects"),
    ("nnnnn", '[1, 2]', "server-rejects"),
    ("wnwnw", '{"instances": [{"b64": "cGVh\\ncnM"}]}', "value-type"),
    ("nnyny", '{"instances": [{"b64": "-_-_"}]}', "server-rejects value-type"),
    ("nnwnw", '{"instances": [{"b64": "YQ==="}]}', "value-type"),
    ("~nwnn", '{"inputs": {"x": 1, "x": 2}}', "duplicate-field"),
    ("wnnnn", '{"examples": [{"a": [1, true], "b": "x"}], "context": {"c": 1.5}}', "value-type"),
    ("nnnnn", '{"examples": [{"a": [1, 2.5]}]}', "server-rejects value-type"),
    ("nnnnn", '{"examples": [{"a": null}]}', "server-rejects value-type"),
    ("nnnnw", '[1]\n[2, 3]\n', "server-rejects"),
    ("nnnnn", '{"key": 1, "prediction": 2}\n{"key": 2, "error": {"message": "no"}}\n',
     "server-rejects"),
    ("nnwnw", '{"predictions": [[1], [2, 3]]}', "ragged"),
    ("nynnn", '{"text_input": "hi", "max_tokens": 5}', "unknown-format"),
    ("nyyyn", oip(), "server-rejects"),
    ("nyyyn", oip(rest=', "trace": 1'), "server-rejects"),
    ("nnnnn", f"[{oip()}]", "server-rejects"),
    ("nyyyn", f"{oip()}\n{oip()}\n", "server-rejects"),
])
def test_bodies(answers: str, body: str, rules: str) -> None:
    for server, answer in zip(SERVERS, answers, strict=True):
        expect_answer(answer, rules, body, "--server", server)


# An answer for each of OIP_SERVERS, and the rules by which they refuse.
@pytest.mark.parametrize("answers, body, rules", [
    ("wnn", oip(data="[[1], [2, 3]]", shape="[3]"), "ragged"),
    ("yyn", oip(data="[NaN, -Infinity]"), "server-rejects"),
    ("ynn", oip(data="[Inf, 1]"), "server-rejects"),
    ("n~~", oip(data="[null, 1]"), "value-type"),
    ("n~~", oip(data='["1.5", 1]'), "value-type"),
    ("~~~", oip(data="[1e39, 1]"), ""),
    ("nnn", oip("INT8", "[null, 1]"), "value-type"),
    ("nww", oip("INT8", "[3.0, 1]"), "nonstandard-json"),
    ("~nn", oip("INT8", "[200, 1]"), "value-range"),
    ("nnn", oip("UINT8", "[-1, 1]"), "value-range"),
    ("nww", oip("BOOL", "[1, 0]"), "value-type"),
    ("n~~", oip("BYTES", '[{"b64": "AA=="}, "a"]'), "value-type"),
    ("nww", oip(shape='["1", 2.0]'), "bad-shape"),
    ("nww", oip(shape="[false, 2]", data="[]"), "bad-shape"),
    ("nww", oip(shape="[-1, 2]"), "bad-shape"),
    ("nnn", oip(shape="[-1, -1]"), "bad-shape"),
    ("nnn", oip(shape="[3]"), "element-count"),
    ("yyy", oip(data="[]", shape="[0, 3]"), ""),
    ("nnw", oip(data="1", shape="[1]"), "value-type"),
    ("nwn", oip("fp32"), "unknown-dtype"),
    ("nny", oip("FP16"), "unsupported-dtype"),
    ("nnn", oip("BF16"), "unsupported-dtype"),
    ("nyy", oip(rest=', "id": null'), "server-rejects"),
    ("n~~", oip(rest=', "outputs": [{"name": "y"}, {"name": "y"}]'), "duplicate-field"),
    ("nny", with_parameters('{"stop": ["a"]}'), "server-rejects"),
    ("nyy", with_parameters('{"priority": -1}'), "value-type"),
    ("nyy", with_parameters('{"triton_x": 1}'), "server-rejects"),
    ("nyy", with_parameters(json.dumps({"sequence_id": "x" * 129})), "value-type"),
    ("yyn", with_parameters('{"content_type": 4}'), "value-type"),
    ("nnn", oip().replace('"data": [1, 2]', '"parameters": {"shared_memory_region": "r"}'),
     "server-rejects"),
    ("yyn",
     oip("FP16").replace('"data": [1, 2]', '"parameters": {"binary_data_size": 4}') + "abcd",
     "server-rejects"),
])
def test_open_inference_bodies(answers: str, body: str, rules: str) -> None:
    for server, answer in zip(OIP_SERVERS, answers, strict=True):
        expect_answer(answer, rules, body, "--server", server)


@pytest.mark.parametrize("datatype, dtype", [("BOOL", "?"), ("UINT8", "u1"), ("INT64", "i8")])
@pytest.mark.parametrize("value", [2.5, -0.5, "3", " 0_7", "2.5", "", True, None, {"a": 1}])
def test_python_servers_convert_as_numpy_does(datatype: str, dtype: str, value: Any) -> None:
    body = oip(datatype, json.dumps([value]), "[1]")
    try:
        seen = np.array([value], dtype=dtype).item()
    except (TypeError, ValueError):
        expect_answer("n", "value-type", body, "--server", "kserve")
    else:
        found = findings(body, "--server", "kserve", status=0)
        assert all(each["message"].endswith(f"sees {json.dumps(seen)}") for each in found)
        assert found or seen is value


@pytest.mark.parametrize("answer, expect, body, rules", [
    ("~", "uint8[1]", "[300]", ""),
    ("n", "uint8[1]", "[3000000000]", "value-range"),
    ("n", "uint32[1]", "[-1]", "value-range"),
    ("n", "int64[1]", "[3.0]", "nonstandard-json"),
    ("n", "bool[1]", "[1]", "dtype-mismatch"),
    ("n", "uint16[1]", "[1]", "unsupported-dtype"),
    ("y", "float32[1]", "[1]", ""),
])
def test_tf_serving_takes_dtypes_from_the_model(answer: str, expect: str, body: str,
                                                rules: str) -> None:
    expect_answer(answer, rules, f'{{"instances": {body}}}', "--server", "tf-serving",
                  "--expect", expect)


def test_a_wrapped_value_is_named() -> None:
    [finding] = findings(oip("INT8", "[1, 200]"), "--server", "triton", status=0)
    assert finding["message"] == "Triton takes 200 as int8, but the model sees -56"


@pytest.mark.parametrize("answer, more, body, rules", [
    ("w", "", oip(rest=', "model_name": "other"'), ""),
    ("n", "", oip(shape="[2]"), "shape-mismatch"),
    ("n", "sequence_batching {}", oip(), "server-rejects"),
    ("n", "sequence_batching {}", with_parameters('{"sequence_id": 0}'), "server-rejects"),
    ("y", "sequence_batching {}", with_parameters('{"sequence_id": "a"}'), ""),
    ("n", "sequence_batching {}",
     with_parameters('{"sequence_id": 1}', shape="[2, 2]", data="[1, 2, 3, 4]"), "shape-mismatch"),
    ("n", "model_transaction_policy { decoupled: true }", oip(), "server-rejects"),
    ("n", 'output { name: "h" data_type: TYPE_FP16 dims: 1 }', oip(), "unsupported-dtype"),
    ("y", 'output { name: "h" data_type: TYPE_FP16 dims: 1 }',
     with_parameters('{"binary_data_output": true}'), ""),
    ("y", "", '{"x": [1, 2, 3, 4], "parameters": {"top": 3}}', ""),
    ("n", "", '{"x": [1, 2, 3]}', "element-count"),
    ("n", "", '{"x": [1, 2], "stop": ["a"]}', "server-rejects"),
    ("y", "", '{"data": [{"x": [1.0, 2.0]}]}', ""),
    ("n", "", '{"data": [{"x": [1, 2.0]}]}', "value-type"),
])
def test_triton_models(tmp_path: Path, answer: str, more: str, body: str, rules: str) -> None:
    expect_answer(answer, rules, body, "--server", "triton", "--signature", config(tmp_path, more))


@pytest.mark.parametrize("options", [[], ["--server", "triton"]])
def test_wrong_model(tmp_path: Path, options: list[str]) -> None:
    for name, rules in [("net", []), ("other", ["wrong-model"])]:
        message = run("convert", "-", "--to", "pb", "--set", f"model_name={name}",
                      stdin=oip().encode()).stdout
        found = findings(message, "--signature", config(tmp_path), *options, status=len(rules))
        assert [each["rule"] for each in found] == rules


@pytest.mark.parametrize("answers, parameter, rules", [
    ("yyy", 'key: "k" value { int64_param: 1 }', ""),
    ("nnn", 'key: "k" value { uint64_param: 1 }', "lossy server-rejects"),
    ("ynn", 'key: "priority" value { uint64_param: 1 }', "lossy"),
    ("nnn", 'key: "timeout" value { uint64_param: 1 }', "lossy server-rejects"),
    ("ynn", 'key: "k" value { double_param: 0.5 }', "lossy"),
    ("yyy", 'key: "triton_enable_empty_final_response" value { bool_param: true }', ""),
    ("nyy", 'key: "sequence_start" value { int64_param: 1 }', "value-type"),
])
def test_grpc_parameters(answers: str, parameter: str, rules: str) -> None:
    message = f"""model_name: "m" parameters {{ {parameter} }}
        inputs {{ name: "x" datatype: "FP32" shape: 1 contents {{ fp32_contents: 1 }} }}"""
    for server, answer in zip(OIP_SERVERS, answers, strict=True):
        expect_answer(answer, rules, message, "--server", server)


@pytest.mark.parametrize("server, limit", [("kserve", 8 << 20), ("mlserver", 4 << 20)])
def test_default_size_limits(server: str, limit: int) -> None:
    def write(size: int, *options: str, status: int = 0) -> bytes:
        return run("convert", "x=-", "--to", "pb", "--set", "model_name=m", "--server", server,
                   *options, stdin=npy(np.zeros(size, "u1")), status=status).stdout

    expect_answer("y", "", write(limit - 100), "--server", server)
    assert not write(limit, status=1)
    large = write(limit, "--max-size", "9MiB")
    assert [each["rule"] for each in findings(large, "--server", server, status=1)] == ["too-large"]
    expect_answer("y", "", large, "--server", server, "--max-size", "9MiB")


@pytest.mark.parametrize("server, encoding, schema", [
    ("tf-serving", "json", "instances"),
    ("tf-serving", "pb", "tf-request"),
    *[(server, encoding, "oip-request") for server in OIP_SERVERS for encoding in ["json", "pb"]],
    ("vertex", "json", "instances"),
    ("vertex", "pb", "vertex-predict-request"),
])
def test_the_server_picks_the_schema(
    tmp_path: Path, server: str, encoding: str, schema: str
) -> None:
    options = ["--server", server, "--to", encoding]
    model = config(tmp_path)
    rows = npy(np.ones((3, 2), "f4"))
    for written in [run("sample", model, *options),
                    run("convert", "x=-", "--signature", model, *options, stdin=rows)]:
        report = run("validate", "-", "--json", "--server", server, stdin=written.stdout).stdout
        assert json.loads(report)["format"] == f"{schema}:{encoding}"


@pytest.mark.parametrize("server, body, key", [
    ("tf-serving", '{"a": [1], "b": [1, 2]}', "inputs"),
    ("tf-serving", '{"inputs": {"a": [1]}}', "inputs"),
    ("kserve", '{"instances": [1]}', "instances"),
    ("vertex", '{"instances": [[1], [2, null]]}', "instances"),
    ("triton", '{"instances": [{"a": 1}]}', "inputs"),
])
def test_the_schema_follows_the_input(server: str, body: str, key: str) -> None:
    written = run("convert", "-", "--server", server, stdin=body.encode()).stdout
    assert list(json.loads(written)) == [key]


@pytest.mark.parametrize("server, values, options, advice, rule", [
    ("triton", np.ones(2, "f2"), [], b"--to binary", "unsupported-dtype"),
    ("tf-serving", np.ones(2, "f2"), [], b"FILE.pb", "unsupported-dtype"),
    ("mlserver", np.array([np.nan]), [], b":pb", "server-rejects"),
    ("triton", np.ones(2), ["--to", "instances"], b"datatype", "server-rejects"),
    ("tf-serving", np.ones(2), ["--to", "pb"], b"--set model_spec.name=", "missing-field"),
])
def test_what_is_refused_is_not_written(
    tmp_path: Path, server: str, values: Any, options: list[str], advice: bytes, rule: str
) -> None:
    output = tmp_path / "o.json"
    result = run("convert", "x=-", "--server", server, "-o", output, *options,
                 stdin=npy(values), rule=rule)
    assert advice in result.stderr and not output.exists()


def test_float16_goes_where_it_is_taken(tmp_path: Path) -> None:
    halves = npy(np.ones(2, "f2"))
    run("convert", "x=-", "--server", "mlserver", "--strict", stdin=halves)
    run("convert", "x=-", "--server", "triton", "--to", "binary", "-o", tmp_path / "b",
        stdin=halves)
    assert (tmp_path / "b").read_bytes().endswith(struct.pack("<2e", 1, 1))


def test_only_grpc_may_leave_out_an_input_with_a_default(tmp_path: Path) -> None:
    model = config(tmp_path, 'input { name: "z" data_type: TYPE_FP32 dims: 1 optional: true }')
    options = ["--server", "tf-serving", "--signature", model]
    expect_answer("n", "missing-input", '{"inputs": {"x": [[1, 2]]}}', *options)
    expect_answer("y", "", run("sample", model, "--server", "tf-serving").stdout, *options)
    run("convert", "-", "--to", "pb", *options, stdin=b'{"inputs": {"x": [[1, 2]]}}')


def test_warm_up_files(tmp_path: Path) -> None:
    path = tmp_path / "tf_serving_warmup_requests"
    run("sample", TESTDATA / "models/ranker", "--server", "tf-serving", "-o", path)
    record = path.read_bytes()
    for count, rule in [(0, ""), (1000, ""), (1001, "limit")]:
        path.write_bytes(record * count)
        run("validate", path, "--server", "tf-serving", rule=rule)


IN_SHARED_MEMORY = {"shared_memory_region": "r", "shared_memory_byte_size": 8}


@pytest.mark.parametrize("server, body, rule, words", [
    ("tf-serving", {"instances": [1], "inputs": [1]}, "wrong-field", "both"),
    ("tf-serving", {"instances": [1], "signature_name": 1}, "value-type", "as signature_name"),
    ("tf-serving", {"examples": [1]}, "value-type", "as an example"),
    ("tf-serving", {"examples": [{"a": [[1]]}]}, "value-type", "nested lists"),
    ("tf-serving", {"examples": [{"a": [1, {"b64": "YQ=="}]}]}, "value-type", "a mix of strings"),
    ("triton", request_of(parameters=IN_SHARED_MEMORY), "wrong-field", "two places"),
    ("triton", request_of(data=None, parameters={"binary_data_size": "8"}), "value-type",
     "binary_data_size"),
    ("triton", request_of([{"name": "y", "parameters": IN_SHARED_MEMORY | {"classification": 2}}]),
     "server-rejects", "classification for an output in shared memory"),
    ("triton", {"text_input": [["a"]]}, "server-rejects", "nested lists"),
    ("mlserver", request_of(datatype="BYTES", data=["YQ==", "-_8="],
                            parameters={"content_type": "base64"}), "server-changes", "string 1"),
    ("triton", request_of(name=""), "missing-field", "an input without a name"),
    ("mlserver", request_of() | {"parameters": {"headers": 1}}, "value-type",
     "refuses 1 as the parameter 'headers'"),
    ("kserve", request_of(datatype="INT8", data=[300.5, 1]), "value-range", "300.5 as int8"),
    ("kserve", request_of(datatype="FP64", data=[10**400, 1]), "value-range", "as float64"),
    ("kserve", request_of(data=["1e39", 1]), "server-changes",
     "the string '1e39' as float32, but the model sees Inf"),
])
def test_a_refusal_names_its_rule_and_cause(server, body, rule, words):
    [found] = findings(json.dumps(body), "--server", server, status=int(rule != "server-changes"))
    assert found["rule"] == rule and words in found["message"]


def test_a_dtype_that_a_server_lacks_in_every_encoding():
    body = json.dumps(request_of(datatype="BF16") | {"model_name": "net"}).encode()
    message = run("convert", "-", "--to=oip-request:pb", stdin=body).stdout
    [found] = findings(message, "--server=kserve", status=1)
    assert found["rule"] == "unsupported-dtype" and "bfloat16" in found["message"]


def test_a_saved_signature_that_is_not_the_default_must_be_named(tmp_path):
    model = tmp_path / "model.json"
    model.write_text(json.dumps({"signatures": [{"name": "score", "outputs": [], "inputs": [
        {"name": "x", "dtype": "float32", "shape": [-1]}]}]}))
    options = ["--server=tf-serving", "--signature", model]
    [found] = findings('{"instances": [1]}', *options, status=1)
    assert "signature_name=score" in found["help"]
    assert findings('{"instances": [1], "signature_name": "score"}', *options, status=0) == []
    for command in [["sample", model, "--server=tf-serving"], ["convert", "-", *options]]:
        written = run(*command, "--to=instances", stdin=b'{"instances": [1]}').stdout
        assert json.loads(written)["signature_name"] == "score"


def test_a_name_twice_in_an_instance():
    body = '{"instances": [{"a": 1}, {"a": 1, "a": 2}]}'
    [found] = findings(body, "--server=tf-serving", status=1)
    assert (found["rule"], found["path"], found["message"]) == (
        "duplicate-field", "instances[1].a", "the key 'a' appears twice")


def test_only_triton_takes_a_grpc_input_in_shared_memory():
    message = """model_name: "m" inputs { name: "x" datatype: "FP32" shape: 1
        parameters { key: "shared_memory_region" value { string_param: "r" } }
        parameters { key: "shared_memory_byte_size" value { int64_param: 4 } } }"""
    expect_answer("y", "", message, "--server=triton")
    for server in ["kserve", "mlserver"]:
        [found] = findings(message, "--server", server, status=1)
        assert (found["rule"], found["path"]) == ("server-rejects", "x")
        assert found["message"].endswith("refuses an input in shared memory")


def test_a_parameter_of_a_grpc_output():
    message = """model_name: "m"
        inputs { name: "x" datatype: "FP32" shape: 1 contents { fp32_contents: 1 } }
        outputs { name: "y" parameters { key: "classification" value { %s } } }"""
    expect_answer("y", "", message % "int64_param: 2", "--server=triton")
    [found] = findings(message % 'string_param: "2"', "--server=triton", status=1)
    assert (found["rule"], found["path"]) == ("value-type", "y.parameters.classification")


def test_a_text_proto_is_measured_as_it_will_be_sent():
    # MLServer takes 4 MiB, and each of these bytes takes four characters.
    size = 1 << 20
    message = """model_name: "m" inputs { name: "x" datatype: "UINT8" shape: %d }
        raw_input_contents: "%s" """ % (size, r"\001" * size)
    expect_answer("y", "", message, "--server=mlserver")


def test_each_line_is_measured_as_a_request():
    short, long = '{"instances":[1]}\n', '{"instances":[1,2,3,4,5,6,7,8]}\n'
    [found] = findings(short + long + short, "--max-size=25", status=1)
    assert (found["rule"], found["line"]) == ("too-large", 2)


@pytest.mark.parametrize("outputs, answer", [
    (["classes", "scores"], "y"), (["outputs"], "y"), (["scores", "logits"], "n")])
def test_classify_and_regress_need_their_own_names(outputs, answer, tmp_path):
    model = tmp_path / "model.json"
    model.write_text(json.dumps({"signatures": [{
        "name": "score", "inputs": [{"name": "inputs", "dtype": "string", "shape": [-1]}],
        "outputs": [{"name": name, "dtype": "float32", "shape": [-1]} for name in outputs]}]}))
    found = findings('{"signature_name": "score", "examples": [{"a": 1}]}', "--server=tf-serving",
                     "--signature", model, status=int(answer == "n"))
    assert [each["rule"] for each in found] == ["server-rejects"] * (answer == "n")


# In a PredictionLog, field 5 is session_run_log and field 7 is predict_streamed_log.
@pytest.mark.parametrize("number", [5, 7])
def test_a_log_that_cannot_warm_up(number):
    log = PredictionLog.FromString(bytes([number << 3 | 2, 0]))
    [found] = findings(tfrecord([log]), "--from=tf-warmup", "--server=tf-serving", status=1)
    assert (found["rule"], found["message"]) == (
        "server-rejects", "TF Serving refuses a session run or a stream as a warm-up")
