"""validate passes only if it has checked what it was asked to."""

import gzip

import pytest
from program import TESTDATA, report, run

RANKER = TESTDATA / "models/ranker"


def rules(body, *options):
    findings = report("validate", "-", *options, stdin=body.encode(), status=1)["findings"]
    return [finding["rule"] for finding in findings]


@pytest.mark.parametrize("server", ["vertex", "kserve"])
@pytest.mark.parametrize("second, rule", [(',"x":[1]', "shape-mismatch"), ("", "missing-input")])
def test_rows_that_are_passed_on_must_still_fit_the_model(server, second, rule):
    body = '{"instances": [{"ids": 1, "x": [1, 2, 3]}, {"ids": 1%s}]}' % second
    assert rules(body, "--server", server, "--signature", RANKER)[1:] == [rule]  # after a warning


def test_values_that_cannot_be_checked_do_not_pass():
    body = '{"instances": [{"a": [1, null]}, {"a": [999, 2]}]}'
    assert rules(body, "--server", "vertex", "--range", "0..5") == ["out-of-bounds", "value-type"]


def test_a_range_is_exact_for_a_server_too():
    body = '{"instances": [%d]}' % (2**63 + 1)
    assert rules(body, "--server", "tf-serving", "--range", f"0..{2**63}") == ["out-of-bounds"]


def test_a_json_file_is_one_body(tmp_path):
    for name, rule in ("two.json", "syntax"), ("two.jsonl", ""):
        (tmp_path / name).write_text('{"instances": [1]}\n' * 2)
        run("validate", tmp_path / name, "--server", "vertex", rule=rule)


def test_generate_bodies():
    run("validate", "-", "--server", "triton", stdin=b'{"text_input": "a"}\n' * 2)
    assert "duplicate-field" in rules('{"text_input":"a","text_input":"b"}', "--server", "triton")
    twice = '{"text_input": "a", "x": [1], "parameters": {"x": [2]}}'
    assert rules(twice, "--server", "triton") == ["duplicate-field"]


def test_options_for_requests_need_files(tmp_path):
    result = run("validate", "--model-repository", tmp_path, "--finite", status=2)
    assert b"no files" in result.stderr


def test_a_report_keeps_the_scheduling(tmp_path):
    config = b'input {name: "x" data_type: TYPE_FP32 dims: 1} sequence_batching {}'
    (tmp_path / "s.json").write_bytes(run("signature", "-", "--json", stdin=config).stdout)
    body = '{"inputs": [{"name": "x", "datatype": "FP32", "shape": [1], "data": [1]}]}'
    assert rules(body, "--server", "triton", "--signature", tmp_path / "s.json") == [
        "server-rejects"]


@pytest.mark.parametrize("check", ["--expect=a:int32[3]", "--finite", "--server=triton"])
@pytest.mark.parametrize("name, body, rule", [
    ("a.json", b'{"a": [1,}', "syntax"),
    ("a.txtpb", b'model_name: "m" inputs { name: "x" ,,', "syntax"),
    ("a.csv", b'a,b\n1,"2\n', "syntax"),
    ("a.npy", (TESTDATA / "numpy/matrix.npy").read_bytes()[:20], "truncated"),
    ("a.json.gz", gzip.compress(b'{"a": [1, 2, 3]}')[:-9], "truncated"),
])
def test_a_file_of_which_nothing_was_read_does_not_pass(name, body, rule, check, tmp_path):
    (tmp_path / name).write_bytes(body)
    [finding] = report("validate", tmp_path / name, "--ignore", rule, check, status=1)["findings"]
    assert finding["rule"] == "empty-input" and f"--ignore {rule}" in finding["help"]


def test_a_model_whose_config_was_not_read_does_not_pass(tmp_path):
    (tmp_path / "m/1").mkdir(parents=True)
    (tmp_path / "m/config.pbtxt").write_text('backend: "python" ,,')
    said = run("validate", "--model-repository", tmp_path, "--ignore=syntax", status=1).stdout
    assert b"error[empty-input]" in said


def test_files_of_other_kinds_can_be_passed_over():
    said = run("validate", "-", TESTDATA / "rest/rows.jsonl", "--finite", "--ignore=unknown-format",
               stdin=b"just some words").stdout
    assert said == b"1 file checked: 1 valid, 0 invalid; 1 skipped\n"


def test_a_classify_body_must_name_a_signature_of_the_model():
    body = '{"signature_name": "nope", "examples": [{"age": 1.5}]}'
    model = TESTDATA / "models/old_parser"
    assert rules(body, "--server", "tf-serving", "--signature", model) == ["unknown-field"]


@pytest.mark.parametrize("start", ["", "# first\r"])
def test_a_comment_cannot_swallow_the_values(start):
    text = "dtype: DT_FLOAT\rtensor_shape { dim { size: 2 } }\r# values\rfloat_val: [1, 2]\r# end\r"
    assert rules(start + text) == ["syntax"]
    run("validate", "-", stdin=b"dtype: DT_FLOAT\rfloat_val: 2\r# one\r# two\r")
    for line_end in ["\r\n", "\r\r\n"]:
        sound = (start + text).replace("\r", line_end).encode()
        assert report("inspect", "-", stdin=sound)["tensors"][0]["max"] == 2
