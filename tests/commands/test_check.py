"""tenvert check, folder searches, and the paths in reports."""

import json
import os

import pytest
from program import ROOT, TESTDATA, run

GOOD = '{"inputs": {"x": [[1, 2, 3]], "ids": [7]}}'
WIDE = '{"inputs": {"x": [[1, 2, 3, 4]], "ids": [7]}}'


@pytest.fixture
def repository(tmp_path):
    files = {"requests/a.json": GOOD, "requests/deep/er/b.json": GOOD, "requests/c.body": WIDE,
             "requests/.hidden.json": "", "broken/wide.json": WIDE}
    for name, text in files.items():
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "p" / name).write_text(text)
    (tmp_path / "p/model").symlink_to(TESTDATA / "models/ranker")
    return tmp_path


def check(repository, text, *options, status=0):
    (repository / "p/tenvert.yaml").write_text(text)
    return run("check", "p/tenvert.yaml", *options, cwd=repository, status=status)


def test_checks_make_one_report(repository):
    lines = check(repository, """checks:
  - files: [requests/**/*.json]
    signature: model
    finite: true
    range: ["ids:0..7"]
  - files: broken
    signature: model
    fails-with: shape-mismatch
  - {files: requests/a.json, range: ..2}
""", "--json", status=1).stdout.splitlines()
    assert [(v["file"], v["valid"]) for v in map(json.loads, lines)] == [
        ("p/requests/a.json", True), ("p/requests/deep/er/b.json", True),
        ("p/broken/wide.json", True), ("p/requests/a.json", False)]


@pytest.mark.parametrize("files", ["requests/a.json", "broken/*"])
def test_a_file_must_fail_with_the_stated_rule(repository, files):
    text = f"checks:\n- {{files: {files}, signature: model, fails-with: dtype-mismatch}}"
    assert b"must fail with dtype-mismatch" in check(repository, text, status=1).stdout


@pytest.mark.parametrize("text, line, words", [
    ("", 1, "empty"),
    ("check:\n- files: requests", 1, "did you mean 'checks'"),
    ("checks:\n- files: requests\n  finit: true", 3, "did you mean 'finite'"),
    ("checks:\n- files: requests\n  finite: 1", 3, "true or false"),
    ("checks:\n- files: requests\n  files: broken", 3, "twice"),
    ("checks:\n- files:\n  - requests\n  - request/*", 4, "matches no file"),
    ("checks:\n- files: requests\n  ignore: [raged]", 3, "did you mean 'ragged'"),
    ("checks:\n- files: requests\n  signature: [a, b]", 3, "one value"),
    ("checks:\n- files: requests\n- signature: model", 3, "nothing to check"),
    ("checks:\n- files: requests\n- against: model", 3, "needs `signature`"),
    ("checks:\n- files: requests\n- {files: requests, range: 5..1}", 3, "holds no value"),
    ("checks:\n- files: [requests\n  x: 1", 3, "error"),
    ("checks:\n- files: requests\n---\nchecks: []", 4, "a second document starts here"),
])
def test_a_mistake_in_the_file_has_its_line(repository, text, line, words):
    said = check(repository, text, status=2).stderr.decode()
    assert f"p/tenvert.yaml:{line}: " in said and words in said


def test_a_mistake_is_in_the_report_too(repository):
    sarif = json.loads(check(repository, "checks: []", "--report", "sarif", status=2).stdout)
    invocation = sarif["runs"][0]["invocations"][0]
    assert invocation["executionSuccessful"] is False
    place = invocation["toolExecutionNotifications"][0]["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "p/tenvert.yaml"}, "region": {"startLine": 1}}


@pytest.mark.parametrize("mistake", ["finit: true", "range: 5..1"])
def test_a_mistake_is_annotated_in_its_own_file_and_line(repository, mistake):
    (repository / "p/other.yaml").write_text(f"checks:\n- {{files: requests, {mistake}}}")
    lines = check(repository, "checks:\n- files: requests", "p/other.yaml", "--report", "github",
                  status=2).stdout
    assert lines.startswith(b"::error file=p/other.yaml,line=2::")


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "docs/tenvert.schema.json").read_text())
    assert json.loads(run("check", "--schema").stdout) == published


def test_a_search_counts_what_it_passes_over(repository):
    search = ["validate", "requests", "--signature", "model"]
    assert b"2 valid, 0 invalid; 1 skipped" in run(*search, cwd=repository / "p").stdout
    included = run(*search, "--include", "*.body", cwd=repository / "p",
                   rule="shape-mismatch").stdout
    assert included.endswith(b"2 valid, 1 invalid\n")


@pytest.mark.parametrize("path", ["./broken/wide.json", "requests/../broken//wide.json", None])
def test_an_annotation_has_the_path_in_the_repository(repository, path):
    lines = run("validate", path or repository / "p/broken/wide.json", "--signature", "model",
                "--report", "github", cwd=repository / "p", status=1,
                env={**os.environ, "GITHUB_WORKSPACE": str(repository)}).stdout
    assert b",file=p/broken/wide.json," in lines


def test_a_model_is_read_once_however_many_checks_name_it(repository):
    (repository / "p/tenvert.yaml").write_text("""checks:
  - {files: requests, signature: /dev/stdin, against: /dev/stdin}
  - {files: requests, signature: /dev/stdin, ignore: ragged}
""")
    signature = run("signature", repository / "p/model", "--json").stdout
    assert b"5 valid" in run("check", cwd=repository / "p", stdin=signature).stdout


def test_a_map_where_a_project_file_takes_text(tmp_path):
    (tmp_path / "tenvert.yaml").write_text("checks:\n  - expect:\n      - x: float32\n")
    assert b"'expect' takes text" in run("check", cwd=tmp_path, status=2).stderr


def test_a_folder_stands_for_its_project_file(repository):
    by_file = check(repository, "checks:\n  - files: requests\n").stdout
    assert run("check", "p", cwd=repository).stdout == by_file
