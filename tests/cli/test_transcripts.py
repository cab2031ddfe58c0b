"""Runs every ```console block of the transcripts here, the README and docs/.

A file's blocks run in order, in one copy of testdata/. TENVERT_UPDATE=1 rewrites their output.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from program import ROOT, TESTDATA, run

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *Path(__file__).parent.glob("*.md")])
BLOCK = re.compile(r"(?<=```console\n).*?(?=^```$)", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*<<EOF\n(?:.*\n)*?EOF|(?:.*\\\n)*.*)\n", re.MULTILINE)
RULES = [line.split()[0] for line in run("explain").stdout.decode().splitlines()[1:]]


def shell(command, folder):
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(folder)}
    return subprocess.run(["bash", "-c", command], cwd=folder, env=environment, timeout=60,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, encoding="utf-8")


def replay(block, folder):
    transcript = ""
    for command in COMMAND.findall(block):
        result = shell(command, folder)
        status = f"[exit {result.returncode}]\n" if result.returncode else ""
        transcript += f"$ {command}\n{result.stdout}{status}"
    return transcript


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))],
                         ids=lambda page: page.name)
def test_transcript(page, tmp_path):
    shutil.copytree(TESTDATA, tmp_path / "testdata")
    expected = page.read_text("utf-8")
    actual = BLOCK.sub(lambda block: replay(block[0], tmp_path), expected)
    if os.environ.get("TENVERT_UPDATE"):
        page.write_text(actual, "utf-8")
    else:
        assert actual == expected


@pytest.mark.parametrize("rule", RULES)
def test_examples_of_rule(rule, tmp_path):
    lines = run("explain", rule).stdout.decode().splitlines()
    bad, good = (shell(lines[lines.index(label) + 1], tmp_path) for label in ["Bad:", "Good:"])
    assert f"[{rule}]" in bad.stdout
    assert good.returncode == 0 and not re.search(r"(error|warning)\[", good.stdout)
