"""What -o does to the files that were there before."""

import json
import os
import re
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from program import run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def old_and_new(tmp_path, last):
    (tmp_path / "d").mkdir()
    np.save("d/a.npy", [1])
    np.savez("new.npz", **{"a": [2], "b/c/d": [3], "z": last})
    return ["convert", "new.npz", "--to=npy", "-o", "d/"]


def test_every_file_of_a_folder_is_replaced(tmp_path):
    command = old_and_new(tmp_path, [4])
    np.save("d/z.npy", [1])
    os.chmod("d/a.npy", 0o640)
    run(*command, "--strict")
    found = {str(path.relative_to(tmp_path)): np.load(path).item()
             for path in (tmp_path / "d").rglob("*") if path.is_file()}
    assert found == {"d/a.npy": 2, "d/b/c/d.npy": 3, "d/z.npy": 4}
    assert os.stat("d/a.npy").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("folder", ["d/", "not/yet/"])
def test_a_full_disk_changes_nothing(folder, tmp_path):
    command = old_and_new(tmp_path, np.zeros(10_000))
    before = contents(tmp_path)
    run(*command[:-1], folder, status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("obstruct", [
    lambda: os.mkdir("d/z.npy"), lambda: os.mkfifo("d/z.npy"), lambda: open("d/b", "w").close()])
def test_something_in_the_way_changes_nothing(obstruct, tmp_path):
    command = old_and_new(tmp_path, [4])
    obstruct()
    before = contents(tmp_path)
    assert b"cannot write" in run(*command, status=2).stderr
    assert contents(tmp_path) == before


def test_a_signal_changes_nothing(tmp_path):
    old_and_new(tmp_path, [4])
    filled = {"dtype": "DT_FLOAT", "floatVal": [0.1]}
    (tmp_path / "in.json").write_text(json.dumps({"inputs": {
        name: {**filled, "tensorShape": {"dim": [{"size": size}]}}
        for name, size in [("a", 1), ("z/z", 400_000_000)]}}))
    before = contents(tmp_path)
    with subprocess.Popen(["tenvert", "convert", "in.json", "--to=plain:json", "-o", "d/"]) as job:
        while job.poll() is None and not list(tmp_path.glob("d/z/.tenvert-*")):
            time.sleep(0.002)
        job.terminate()
    assert job.returncode == -signal.SIGTERM
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name, is_stale", [
    ("old.npy", True), ("sub/old.safetensors", True), ("A.npy", True), ("t.csv", True),
    ("notes.txt", False), (".hidden.npy", False)])
def test_tensor_files_from_before(name, is_stale, tmp_path):
    command = old_and_new(tmp_path, [4])
    (tmp_path / "d/sub").mkdir()
    (tmp_path / "d" / name).write_text("1")
    before = contents(tmp_path)
    run(*command, "--strict", rule="stale-files" if is_stale else "")
    assert (contents(tmp_path) == before) == is_stale
    assert (b"warning[stale-files]" in run(*command).stderr) == is_stale
    assert (tmp_path / "d" / name).exists()


@pytest.mark.parametrize("output", [
    "/dev/fd/3 3>>log", "/proc/self/fd/7 7>>log", "/dev/stderr 2>>log", "/dev/fd/1 >>log",
    "link 3>>log", "/dev//fd/../fd/3 3>>log"])
def test_a_descriptor_is_written_and_not_replaced(output, tmp_path):
    (tmp_path / "log").write_text("before\n")
    os.symlink("/dev/fd/3", "link")
    subprocess.run(["bash", "-c", f"tenvert convert - --to plain:json -o {output}"],
                   input=b"[1]", check=True)
    assert (tmp_path / "log").read_text() == "before\n[1]\n"


def test_a_descriptor_that_is_not_open_for_writing(tmp_path):
    (tmp_path / "in.json").write_text("[1]")
    for output in ["/dev/fd/3", "/dev/stdin <in.json"]:
        command = f"tenvert convert in.json --to npy -o {output}"
        assert subprocess.run(["bash", "-c", command], capture_output=True).returncode == 2
    assert (tmp_path / "in.json").read_text() == "[1]"


@pytest.mark.parametrize("options", [[], ["--to=json"], ["--to=vertex"]])
@pytest.mark.parametrize("name", [
    "model.safetensors.index.json", "pytorch_model.bin.index.json.gz", "m.pt", "m.gguf", "m.onnx",
    "config.pbtxt", "saved_model.pb", "saved_model.pbtxt", "m.JPG"])
def test_a_name_of_a_format_that_is_only_read(name, options):
    assert b"only read" in run("convert", "-", *options, "-o", name, stdin=b"[1]", status=2).stderr
    assert not os.listdir()


@pytest.mark.parametrize("output", ["out.safetensors", "out.json", "out.pb", "-"])
def test_a_late_overflow_of_a_cast_writes_nothing(output, tmp_path):
    values = np.ones(3_000_000, np.float32)
    values[-7] = values[-1] = 1e6
    np.save(tmp_path / "a.npy", values)
    result = run("convert", "a.npy", "--cast=float16", "--lossy", "-o", output, cwd=tmp_path,
                 status=1)
    assert b"error[value-range]: 1000000.0 at index [2999993]" in result.stderr
    assert not result.stdout and [path.name for path in tmp_path.iterdir()] == ["a.npy"]


def test_a_late_cast_names_every_tensor_that_overflows(tmp_path):
    values = np.full(3_000_000, 1e6, np.float32)
    np.savez(tmp_path / "a.npz", a=values, b=values / 1e6, c=values)
    result = run("convert", "a.npz", "--cast=float16", "--lossy", "-o", "b.safetensors",
                 cwd=tmp_path, rule="value-range")
    assert re.findall(rb"value-range]: (\w):", result.stderr) == [b"a", b"c"]


def test_a_late_cast_names_the_document_of_a_list(tmp_path):
    lines = [{"inputs": {"x": [[value] * 600_000]}} for value in (0.5, 1e6)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    result = run("convert", "a.jsonl", "--cast=float16", "--lossy", "-o", "b.npz", cwd=tmp_path,
                 rule="value-range")
    assert b"[1]." in result.stderr
