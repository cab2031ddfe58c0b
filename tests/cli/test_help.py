"""Help, and the reference that is made from the same tables. TENVERT_UPDATE=1 rewrites that."""

import json
import os
import re
import shutil
import subprocess
import textwrap

import pytest
from program import ROOT, TESTDATA, run

COMMANDS = re.findall(r"^  (\w+)  ", run("--help").stdout.decode(), re.MULTILINE)
# What the examples' files stand for.
FILES = {
    "request.json": "vertex/request.json", "cat.jpg": "pictures/ramp.jpg",
    "model.pt": "torch/state-dict.pt", "model.safetensors": "torch/state-dict.safetensors",
    "embeddings.npy": "numpy/matrix.npy", "batch.npz": "numpy/batch.npz",
    "requests/a.json": "rest/instances.json", "models": "models",
    "model.onnx": "models/masker.onnx", "actual.json": "vertex/matrix.json",
    "expected.npy": "numpy/matrix.npy", "port.onnx": "seeds/weights.onnx",
    "original.pt": "seeds/weights.onnx",
}


def help_of(command, flag="--help"):
    return run(command, flag).stdout.decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_run(command, tmp_path):
    (tmp_path / "requests").mkdir()
    for name, source in FILES.items():
        copy = shutil.copytree if (TESTDATA / source).is_dir() else shutil.copy
        copy(TESTDATA / source, tmp_path / name)
    project = re.search(r"  # tenvert.yaml.*?\n\n", help_of("check"), re.DOTALL)[0]
    (tmp_path / "tenvert.yaml").write_text(textwrap.dedent(project))
    heading, *examples = help_of(command).split("\n\n")[0].splitlines()
    assert heading == "Examples:" and 2 <= len(examples) <= 3
    for example in examples:
        assert f"tenvert {command}" in example
        result = subprocess.run(["bash", "-c", example], cwd=tmp_path, capture_output=True)
        assert (result.returncode, result.stderr) == (0, b""), example


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_one_screen_and_points_to_the_rest(command):
    lines = help_of(command).splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    assert f"`tenvert {command} --help-all` lists every option." in lines
    assert help_of(command, "-h") == run("help", command).stdout.decode() == help_of(command)


def options_in(text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_all_has_every_option_that_the_shell_completes(command):
    script = run("completion", "bash").stdout.decode()
    completed = re.search(rf"{command}:\*:-\*\) words='(.*?)'", script)[1].split()
    text = help_of(command, "--help-all")
    assert options_in(help_of(command)) < options_in(text) == set(completed)
    assert text in run("--help-all").stdout.decode()


def test_help_lists_the_main_options_alone():
    listed = options_in(help_of("convert"))
    assert {"--output", "--to", "--cast"} <= listed and "--max-shard-size" not in listed


def test_each_format_stands_in_one_group_by_purpose():
    sections = re.findall(r"^([A-Z].*):\n\n((?:.+\n)+)", run("formats").stdout.decode(), re.M)
    groups = {title: re.findall(r"^[\w-]+", rows, re.M) for title, rows in sections}
    names = [json.loads(line)["name"] for line in run("formats", "--json").stdout.splitlines()]
    assert sorted(sum(groups.values(), [])) == sorted(names)
    assert "safetensors" in groups["Checkpoints"] and max(map(len, groups.values())) <= 12
    full_help = " ".join(help_of("convert", "--help-all").split())
    reference = run("completion", "markdown").stdout.decode()
    for title, members in groups.items():
        assert f"{title}: {', '.join(members)} " in full_help and f"### {title}\n" in reference


@pytest.mark.parametrize("command", COMMANDS)
def test_options_stand_under_headings_within_80_columns(command):
    text = help_of(command, "--help-all")
    assert max(map(len, text.splitlines())) <= 80
    groups = [group for group in text.split("Usage: ")[1].split("\n\n") if "\n  -" in group]
    assert groups and all(re.match(r"[A-Z][a-z ]+:\n", group) for group in groups)


def test_the_reference_is_current():
    page, written = ROOT / "docs/reference.md", run("completion", "markdown").stdout
    if os.environ.get("TENVERT_UPDATE"):
        page.write_bytes(written)
    assert page.read_text("utf-8") == written.decode() and len(COMMANDS) >= 10


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        assert anchor in anchors_of(page.parent / path if path else page), (path, anchor)
