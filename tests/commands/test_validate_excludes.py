"""Which files and tensors `validate` and `check` take, in a repository that holds others too."""

import json
import re
import shlex

import numpy as np
import pytest
from program import ROOT, report, run

REQUEST = '{"instances": [[1, 2]]}'
SETTINGS = '{\n  "debug": true\n}\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def docs(tmp_path):
    write(tmp_path / "docs", {
        "settings.json": SETTINGS, "a/model-settings.json": SETTINGS, "a/request.json": REQUEST,
        "b/settings.json": SETTINGS, "b/request.json": REQUEST,
        "grafana/one.json": SETTINGS, "grafana/two [old].json": SETTINGS})
    return tmp_path


@pytest.mark.parametrize("globs", [
    ["**/*settings.json", "grafana"], ["*settings.json", "docs/grafana/"],
    ["docs/**/*settings.json", "./docs/grafana/*"],
])
def test_exclude_leaves_out_files(docs, globs):
    options = [f"--exclude={glob}" for glob in globs]
    assert run("validate", "docs", *options, cwd=docs).stdout == (
        b"2 files checked: 2 valid, 0 invalid; 5 skipped\n")


def test_one_finding_gives_the_excludes_for_many_other_files(docs):
    write(docs, {"docs/a/typo.json": '{"instance": [[1]], "x": 1}'})
    text = run("validate", "docs", cwd=docs, status=1).stdout.decode()
    assert text.count("error[unknown-format]") == 2 and "5 files fit no schema" in text
    options = shlex.split(re.search("no requests, add (.*)", text)[1])
    assert len(options) == 4
    after = run("validate", "docs", *options, cwd=docs, status=1).stdout.decode()
    assert "did you mean 'instances'" in after and "3 files checked: 2 valid" in after
    lines = run("validate", "docs", "--json", cwd=docs, status=1).stdout.splitlines()
    assert sum(len(json.loads(line)["findings"]) for line in lines) == 6


def test_excluding_every_file_is_no_pass(docs):
    assert b"no file was checked" in run("validate", "docs/a/request.json", "--exclude", "*.json",
                                         cwd=docs, status=2).stderr


def test_select_takes_files_by_their_names(docs):
    assert b"2 valid" in run("validate", "docs", "--select", "request.json", cwd=docs).stdout


@pytest.mark.parametrize("options, status", [
    ([], 1), (["--exclude", "best"], 0), (["--exclude", "other"], 1), (["--select", "w*"], 0),
    (["--select", "best"], 1), (["--select", "nothing"], 2),
])
def test_tensors_are_left_out_of_the_value_rules(tmp_path, options, status):
    np.savez(tmp_path / "state.npz", w=np.ones(2), best=np.array(np.inf))
    result = run("validate", tmp_path, "--finite", *options, status=status)
    assert (b"error[not-finite]" in result.stdout) == (status == 1)


def test_a_project_file_is_found_above_and_excludes_from_its_own_folder(docs):
    write(docs, {"tenvert.yaml": "checks:\n  - files: [docs/]\n"
                 "    exclude: ['docs/**/*settings.json', docs/grafana/]\n"})
    assert b"2 valid" in run("check", cwd=docs / "docs" / "a").stdout


def test_settings_that_list_inputs_are_no_request_for_a_server():
    body = b'''{"name": "m", "implementation": "a.B",
                "inputs": [{"name": "x", "datatype": "FP32", "shape": [-1]}]}'''
    found = report("validate", "-", "--server=kserve", stdin=body, status=1)["findings"]
    assert [finding["rule"] for finding in found] == ["unknown-format"]


def test_one_instance_on_a_line_is_advised_jsonl():
    line = b'{"age": 25, "job": "cook", "x": [1, 2]}\n'
    assert "--from jsonl" in report("validate", "-", stdin=line,
                                    rule="unknown-format")["findings"][0]["help"]
    assert report("validate", "-", "--from", "jsonl", stdin=line)["format"] == "instances:jsonl"


@pytest.mark.parametrize("body, kind", [
    ({"model": "m", "messages": [{"role": "user", "content": "hi"}]}, "chat request"),
    ({"model": "m", "prompt": "hi"}, "completion request"),
    ({"model": "m", "input": ["hi"]}, "embedding request"),
    ({"id": "1", "choices": [{"index": 0, "text": "hi"}]}, "reply"),
])
def test_an_openai_body_is_named(body, kind):
    (finding,) = report("validate", "-", stdin=json.dumps(body).encode(),
                        rule="unknown-format")["findings"]
    assert "OpenAI-style " + kind in finding["message"]


def test_the_hook_takes_no_config_for_a_request():
    pattern = re.search("exclude: '(.*)'", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    assert re.search(pattern, "models/m/configs/h100.pbtxt")
    assert not re.search(pattern, "requests/a.pbtxt")


def test_a_star_stays_within_a_name(tmp_path):
    write(tmp_path, {"d/test_a.json": "{", "d/test_data/bad.json": "{", "d/good.json": REQUEST})
    text = run("validate", "d", "--exclude=test_*.json", cwd=tmp_path, rule="syntax").stdout
    assert b"bad.json" in text and b"test_a.json" not in text


def test_each_check_and_each_select_must_find_a_file(tmp_path):
    write(tmp_path, {"a/x.json": REQUEST, "b/x.json": "{",
                     "tenvert.yaml": "checks: [{files: a/}, {files: b/, exclude: '*.json'}]"})
    assert b"no file was checked" in run("check", cwd=tmp_path, status=2).stderr
    result = run("validate", "a", "--select=x.json", "--select=y.json", cwd=tmp_path, status=2)
    assert b"'y.json' matches no file" in result.stderr


def test_an_excluded_input_is_not_missing_and_a_server_still_sees_it(tmp_path):
    ports = "".join(f'input {{ name: "{name}" data_type: TYPE_FP32 dims: 1 }}' for name in "ab")
    write(tmp_path, {"config.pbtxt": ports})
    body = json.dumps({"inputs": [{"name": name, "datatype": "FP32", "shape": [1], "data": [1]}
                                  for name in "abc"]}).encode()
    command = ["validate", "-", f"--signature={tmp_path}/config.pbtxt", "--exclude=b"]
    run(*command, "--exclude=c", stdin=body)
    for more in [[], ["--exclude=c", "--server=triton"]]:
        found = report(*command, *more, stdin=body, status=1)["findings"]
        assert [finding["rule"] for finding in found] == ["unexpected-input"]
