"""Replies held against the expected ones, by `diff --report` and by a check's `golden`."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from program import run

COMMANDS = [["diff", "replies/", "expected/", "--atol", "0.01"], ["check"]]


def reply(scores, label="cat"):
    rows = [{"score": score, "label": label} for score in scores]
    return json.dumps({"predictions": rows}, indent=1)


@pytest.fixture
def project(tmp_path):
    for side in ["replies", "expected"]:
        (tmp_path / side / "deep").mkdir(parents=True)
        for name in ["a.json", "deep/b.json"]:
            (tmp_path / side / name).write_text(reply([0.5, 0.25]))
        (tmp_path / side / "README").write_text("notes")
    (tmp_path / "replies/a.json").write_text(reply([0.501, 0.25]))
    (tmp_path / "tenvert.yaml").write_text(
        "checks:\n  - files: [replies/]\n    golden: expected/\n    atol: 0.01\n")
    return tmp_path


def findings(folder, command, status=1):
    lines = run(*command, "--report", "json", cwd=folder, status=status).stdout.splitlines()
    return [(result["file"], each["rule"], each["path"], each["line"])
            for result in map(json.loads, lines) for each in result["findings"]]


@pytest.mark.parametrize("command", COMMANDS)
def test_replies_within_the_tolerance_pass(project, command):
    assert b"2 valid" in run(*command, "--report", "text", cwd=project).stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_a_difference_is_on_its_line_in_every_report(project, command):
    (project / "replies/deep/b.json").write_text(reply([0.5, 0.75]))
    assert findings(project, command) == [("replies/deep/b.json", "differs", "score[1]", 8)]

    def output(name):
        return run(*command, "--report", name, cwd=project, status=1).stdout.decode()

    assert "file=replies/deep/b.json,line=8," in output("github")
    assert "found 0.75, but expected/deep/b.json has 0.25" in output("text")
    (result,) = json.loads(output("sarif"))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 8
    cases = ElementTree.fromstring(output("junit")).iter("testcase")
    assert [case.find("failure") is not None for case in cases] == [False, True]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("gone, left", [("replies", "expected"), ("expected", "replies")])
def test_a_file_without_a_counterpart_fails(project, command, gone, left):
    (project / gone / "a.json").unlink()
    assert findings(project, command) == [(f"{left}/a.json", "differs", "", None)]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("text, rule", [
    (reply([0.5]), "differs"), (reply([0.5, 0.25], "dog"), "differs"), ("{", "syntax"),
    ('{"predictions": [{"score": 0.5}, {"score": 0.25}]}', "differs"),
])
def test_any_other_reply_fails(project, command, text, rule):
    (project / "replies/a.json").write_text(text)
    assert {found[1] for found in findings(project, command)} == {rule}


def test_a_pattern_misses_no_expected_reply(project):
    (project / "tenvert.yaml").write_text(
        "checks:\n  - {files: 'replies/**/*.json', golden: expected, atol: 0.01}\n")
    assert findings(project, ["check"], 0) == []
    (project / "replies/deep/b.json").unlink()
    assert findings(project, ["check"]) == [("expected/deep/b.json", "differs", "", None)]


def test_exclude_leaves_files_and_tensors_out_of_a_golden_check(project):
    (project / "replies/a.json").write_text(reply([0.5, 0.25], "dog"))
    (project / "replies/deep/b.json").write_text(reply([9, 9]))
    with open(project / "tenvert.yaml", "a") as file:
        file.write("    exclude: [label, deep/]\n")
    assert findings(project, ["check"], 0) == []


def test_a_tolerance_needs_golden_files(project):
    (project / "tenvert.yaml").write_text("checks:\n  - {files: replies, atol: 1}\n")
    assert b"needs `golden`" in run("check", cwd=project, status=2).stderr


@pytest.mark.parametrize("text, options, status", [
    ("[0.5, 1]", [], 0), ("[0.5, 2]", [], 1), ("[0.5, 1]", ["--dtype", "float64"], 1),
])
def test_json_has_no_dtype_to_differ(tmp_path, text, options, status):
    np.save(tmp_path / "b.npy", np.float32([0.5, 1]))
    result = run("diff", "-", tmp_path / "b.npy", *options, stdin=text.encode(), status=status)
    assert (b"dtype differs" in result.stdout) == bool(options)


def check(folder, files, keys, status):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    (folder / "tenvert.yaml").write_text(f"checks: [{{golden: e/, {keys}}}]")
    result = run("check", cwd=folder, status=status)
    return (result.stdout + result.stderr).decode()


PAIR = {"r/a.json": '{"x": [1], "y": [2]}', "e/a.json": '{"x": [1], "y": [3]}'}


@pytest.mark.parametrize("files, keys, status, says", [
    ({"r/a.json": '{"predictions": [1], "predictions": [1]}', "e/a.json": '{"predictions": [7]}'},
     "files: r/, ignore: duplicate-field", 1, "error[differs]"),
    ({"r/a.json": "[1]", "e/a.json": "[1]", "e/b.jsonl": "[1]"}, "files: r/*.json", 1, "b.jsonl"),
    ({"r/a.json": '{"label": [1]}', "e/a.json": '{"score": [1]}'}, "files: r/", 1, "[differs]"),
    (PAIR, "files: r/, select: x", 0, "1 valid"),
    (PAIR, "files: r/, select: [x, yy]", 2, "'yy' matches no tensor"),
    (PAIR, "files: r/, select: [x, a.json, b.json]", 2, "'b.json' matches no file"),
    (PAIR, "files: r/, finite: true, fails-with: differs", 0, "1 valid"),
])
def test_nothing_passes_uncompared(files, keys, status, says, tmp_path):
    assert says in check(tmp_path, files, keys, status)


def test_other_metadata_is_a_warning(tmp_path):
    body = '{"id": "%s", "outputs": [{"name": "y", "datatype": "INT8", "shape": [1], "data": [1]}]}'
    files = {"r/a.json": body % "1", "e/a.json": body % "2"}
    assert "warning[differs]" in check(tmp_path, files, "files: r/, strict: true", 1)
    check(tmp_path, files, "files: r/, strict: true, exclude: id", 0)
