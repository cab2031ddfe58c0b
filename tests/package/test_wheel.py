"""The wheel that was built beside the binary, as pip installs it."""

import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from program import TESTDATA, run
from wheel.wheelfile import WheelFile

VERSION = run("--version").stdout.split()[1].decode()
[WHEEL] = Path(shutil.which("tenvert")).parent.glob(f"packages/tenvert-{VERSION}-*.whl")
PIP = [sys.executable, "-m", "pip", "--isolated", "--quiet", "--disable-pip-version-check"]


def test_installed_in_a_clean_environment(tmp_path):
    venv.create(tmp_path)
    python, binary = tmp_path / "bin/python", tmp_path / "bin/tenvert"
    subprocess.run([*PIP, "--python", python, "install", "--no-index", WHEEL], check=True)
    request = ["convert", TESTDATA / "rest/instances.json", "--to=vertex-predict-request:pb"]
    for program in [[binary], [python, "-m", "tenvert"]]:
        done = subprocess.run([*program, *request], env={"PATH": os.devnull}, capture_output=True)
        assert (done.returncode, done.stdout) == (0, run(*request).stdout)
        assert subprocess.run([*program, "validate", TESTDATA / "invalid"]).returncode == 1
    sections = subprocess.check_output(["readelf", "--sections", "--wide", binary], text=True)
    assert ".text" in sections and ".symtab" not in sections and ".interp" not in sections


@pytest.mark.parametrize("system", ["manylinux2014", "musllinux_1_1"])
def test_pip_takes_it_for(system, tmp_path):
    subprocess.run([*PIP, "download", "--no-index", "--only-binary=:all:", "--dest", tmp_path,
                    f"--platform={system}_{platform.machine()}", WHEEL], check=True)


def test_the_record_and_the_notices():
    with WheelFile(WHEEL) as archive:  # which checks each hash
        files = {name: archive.read(name) for name in archive.namelist()}
    notices = f"tenvert-{VERSION}.dist-info/licenses/"
    assert b"Google" in files[notices + "libprotobuf-dev.txt"]
    assert b"Apache License" in files[notices + "Apache-2.0.txt"]
