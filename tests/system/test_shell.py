"""Terminals, shells, git, and the readers of CI reports."""

import json
import os
import pty
import re
import subprocess
import termios
from xml.etree import ElementTree

import numpy as np
import pytest
from program import ROOT, TESTDATA, run

MATRIX = TESTDATA / "numpy/matrix.npy"
HOSTILE = "\x1b[2J\n::error::x ##[error] <a b=\"&\">\uffff"


def on_terminal(*arguments, columns=0, status=0, **environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    shown = b""
    # A mark ends the output: the EIO of a closed terminal can overtake the last piece.
    with subprocess.Popen(["sh", "-c", 'tenvert "$@"; printf "<exit %d>" $?', "sh", *arguments],
                          stdout=theirs, stderr=theirs,
                          env={"PATH": os.environ["PATH"], **environment}):
        while not (end := re.search(rb"<exit (\d+)>$", shown)):
            shown += os.read(ours, 4096)
    os.close(theirs)
    os.close(ours)
    assert int(end[1]) == status, shown
    return shown[:end.start()]


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=True, **options)
    assert not result.stderr
    return result.stdout


def test_a_slow_job_shows_its_progress_and_wipes_it(tmp_path):
    os.mkfifo(tmp_path / "rows.jsonl")
    (tmp_path / "sent").write_text('{"floatVal": [1]}\n' * 200_000)
    # Opening the pipe waits for the program, which then waits longer than a quick job takes.
    with subprocess.Popen("exec > rows.jsonl; sleep 1.1; cat sent", shell=True, cwd=tmp_path):
        shown = on_terminal("validate", tmp_path / "rows.jsonl")
    assert re.search(rb"\r\[[= ]{12}\] +\d+%\r +\r", shown)


def test_colour_is_for_terminals():
    assert b"\x1b[" in on_terminal("inspect", MATRIX)
    assert b"\x1b[" not in on_terminal("inspect", MATRIX, NO_COLOR="1")
    assert b"\x1b[" not in run("inspect", MATRIX).stdout
    assert b"\x1b[" in run("inspect", MATRIX, "--color=always").stdout


def test_the_width_is_that_of_the_terminal():
    def shown(**options):
        return on_terminal("inspect", MATRIX, **options)

    assert shown(columns=40) == shown(COLUMNS="40") != shown(columns=120)


def test_binary_never_goes_to_a_terminal():
    shown = on_terminal("convert", MATRIX, "--to", "npy", status=2)
    assert b"is binary" in shown and b"NUMPY" not in shown


def test_ascii_outside_utf8_locales():
    assert on_terminal("inspect", MATRIX, "--image", "--histogram", LANG="C").isascii()
    assert not on_terminal("inspect", MATRIX, LANG="en_US.UTF-8").isascii()


@pytest.mark.parametrize("kind", ["text", "json", "github", "sarif", "junit"])
def test_text_from_a_file_stays_text(kind, tmp_path):
    path = tmp_path / HOSTILE
    path.write_text(json.dumps({"floatVal": [1], HOSTILE: HOSTILE}))
    text = run("validate", path, "--report", kind, status=1).stdout.decode()
    assert "\x1b" not in text and "##[" not in text and "\n::" not in text
    if kind == "junit":
        assert ElementTree.fromstring(text).find(".//failure").get("type") == "unknown-field"
    if kind == "json":
        assert json.loads(text)["findings"][0]["path"] == HOSTILE
    if kind == "sarif":
        assert HOSTILE in json.loads(text)["runs"][0]["results"][0]["message"]["text"]


def test_a_file_that_cannot_be_read_is_an_error_in_junit(tmp_path):
    text = run("validate", "a&b.json", "--report=junit", cwd=tmp_path, status=2).stdout
    suites = ElementTree.fromstring(text)
    assert (suites.get("errors"), suites.get("failures")) == ("1", "0")
    assert suites.find(".//testcase/error").get("message") == (
        "cannot read 'a&b.json': No such file or directory")


def test_completions(tmp_path):
    bash = """source <(tenvert completion bash); COMP_WORDS=(tenvert convert --cast bf)
              COMP_CWORD=3; _tenvert tenvert bf --cast; echo ${COMPREPLY[@]}"""
    assert output_of("bash", "-c", bash) == "bfloat16\n"
    fish = "tenvert completion fish | source; complete -C 'tenvert validate --report sa'"
    home = {**os.environ, "HOME": str(tmp_path)}
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)
    assert output_of("fish", "--no-config", "-c", fish, env=home).startswith("sarif")
    zsh = """compdef() { :; }; _arguments() { print -l $@; }; source <(tenvert completion zsh)
             words=(tenvert diff --); CURRENT=3; _tenvert"""
    assert "*--atol[The absolute tolerance]" in output_of("zsh", "-fc", zsh)


def test_man_page():
    source = run("completion", "man").stdout.decode()
    page = output_of("groff", "-man", "-Tascii", "-ww", "-P-cbou", input=source)
    assert "--signature-name NAME" in page and "tf-warmup" in page


def test_git_diff_as_documented(tmp_path):
    recipe = re.search(r"## See tensors in git diff\n.*?```sh\n(.*?)```",
                       (ROOT / "docs/inspecting.md").read_text(), re.DOTALL)[1]
    np.save(tmp_path / "a.npy", np.arange(3))
    output_of("sh", "-ec", f"git init -qb main\n{recipe}git add .", cwd=tmp_path)
    np.save(tmp_path / "a.npy", np.arange(3) * 2)
    difference = output_of("git", "diff", cwd=tmp_path)
    assert "\n-[0 1 2]\n+[0 2 4]\n" in difference
