"""A suggested option, given back to a shell, does what its hint says."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from program import convert, run

# Each with a neighbour that a careless pattern would match too.
NAMES = [
    ("a'$(touch X)'", "b"), ("driver's age", "b"), ("`touch X`", "b"), ("-x", "x"), ("a*b", "ab"),
    ("a?", "ab"), ("a=b", "b"), ("x[0]", "x0"), ("[a,b]", "a"), ("a\nb", "b"),
    ("a\n'; touch X", "b"), ("a\\b", "ab"), ("=ls", "b"), ("~", "b"), ("a", "a.b"), ("floats", "b"),
    ("x:0", "x"), ("é!{1,2}", "b"), ("a\x1b[2J", "b"), ("a  b ", "b")]
names = pytest.mark.parametrize("name, other", NAMES)


@pytest.fixture(params=[shell for shell in ["bash", "zsh"] if shutil.which(shell)])
def paste(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def in_shell(command, status=0):
        result = subprocess.run([request.param, "-c", command], capture_output=True, text=True)
        assert result.returncode == status, (command, result.stderr)
        assert not os.path.exists("X")
        return result.stdout + result.stderr
    return in_shell


def suggested(pattern, said):
    found = re.search(pattern, said, re.MULTILINE)
    assert found, said
    return found[1]


@names
def test_select(name, other, paste):
    np.savez("in.npz", **{name: [1], other: [2]})
    command = "tenvert convert in.npz -o out.npy "
    paste(command + suggested(r"as in (--select.*), or write", paste(command, 1)))
    assert np.load("out.npy").tolist() == [1]


@names
def test_exclude(name, other, paste):
    np.savez("in.npz", **{name: np.array([None]), other: [2]})
    command = "tenvert convert in.npz -o out.npz "
    paste(command + suggested(r"with (--exclude.*?')(, or |$)", paste(command, 1)))
    assert list(np.load("out.npz")) == [other]


@names
def test_cast(name, other, paste, tmp_path):
    np.savez("in.npz", **{name: np.ones(1, "float32"), other: np.ones(1, "float32")})
    (tmp_path / "model.json").write_text(json.dumps({"signatures": [{
        "name": "m", "outputs": [],
        "inputs": [{"name": name, "dtype": "float64", "shape": [1]},
                   {"name": other, "dtype": "float32", "shape": [1]}]}]}))
    command = "tenvert convert in.npz --signature model.json -o out.npz "
    paste(command + suggested(r"with (--cast.*)$", paste(command, 1)))
    assert {key: str(value.dtype) for key, value in np.load("out.npz").items()} == {
        name: "float64", other: "float32"}


@pytest.mark.parametrize("name", [name for name, _ in NAMES])
def test_rename(name, paste):
    np.savez("a.npz", **{f"{name}.w": [1], f"{name}.v": [2]})
    np.savez("b.npz", w=[1], v=[2])
    command = "tenvert diff a.npz b.npz "
    paste(command + suggested(r"help: (--rename.*) would pair", paste(command, 1)))


@pytest.mark.parametrize("name", ["a'$(touch X)'", "driver's age"])
def test_a_name_that_was_meant(name, paste):
    np.savez("in.npz", **{name: [1]})
    for word, pattern in [(name[1:], r"did you mean (.*)\?"), ("zzz", r"paths are (.*)$")]:
        said = run("inspect", "in.npz", "--select", word, status=2).stderr.decode()
        paste("tenvert inspect in.npz --select " + suggested(pattern, said))


@pytest.mark.parametrize("name", ["a'$(touch X)'.npy", "my file.npy"])
def test_a_file_in_place_of_a_command(name, paste):
    np.save(name, [1])
    paste(suggested(r"run: (.*)$", run(name, status=2).stderr.decode()))


def test_ignore_is_advised_only_where_it_works(paste):
    np.savez("in.npz", bad=np.array([None]), good=[2.0])
    command = "tenvert validate in.npz "
    paste(command + suggested(r"(--ignore [a-z-]+)", paste(command, 1)))
    assert "--ignore" not in paste(command + "--expect 'good:float64[1]'", 1)
    said = paste(command + "--finite", 1)
    assert "--ignore" not in said
    paste(suggested(r"`(tenvert convert .*?)`", said) + " in.npz -o out.npz")
    paste("tenvert validate out.npz --finite")


@pytest.mark.parametrize("option", ["--shape=2,-1", "--reshape=2,-1", "--cast=int8"])
def test_an_option_of_another_command_is_said_to_be_that(option):
    said = run("inspect", "-", option, stdin=convert(b"[1, 2, 3, 4]", "--to=npy"), status=2).stderr
    assert re.search(rb"help: .*convert", said)


def test_a_config_of_a_newer_triton_can_still_be_a_signature(paste, tmp_path):
    (tmp_path / "MODEL").mkdir()
    (tmp_path / "MODEL/config.pbtxt").write_text(
        'novelty: 1 input { name: "x" data_type: TYPE_FP32 dims: 1 }')
    command = "echo '[1]' | tenvert convert x=- --to oip-request --signature "
    paste(suggested(r"`(tenvert signature .*)` saves", paste(command + "MODEL", 2)) + " > s.json")
    paste(command + "s.json")


@pytest.mark.parametrize("shape", [(5,), (2, 5, 6), (2, 3, 5, 6), (2, 4, 5, 6), (2, 2, 3, 5, 6)])
def test_the_advised_edit_makes_an_image(shape, paste):
    np.save("in.npy", np.zeros(shape, "float32"))
    command = "tenvert convert in.npy -o out.png "
    paste(command + suggested(r"(--slice [0,]+|--reshape .*)$", paste(command, 1)))


def test_the_cast_for_a_target_spares_the_other_tensors(paste):
    np.savez("in.npz", x=[0.1], ids=[2**40 + 1], words=["a"])
    command = "tenvert convert in.npz -o out.tfrecord "
    paste(command + suggested(r"with (--cast.*)$", paste(command, 1)))
    assert str(2**40 + 1) in paste("tenvert convert out.tfrecord --select ids --to plain")

    np.savez("in.npz", **{"a*": np.ones(1, "float16"), "ab": [0.1]})
    command = "tenvert convert in.npz --strict -o out.json "
    paste(command + suggested(r"(--cast.*) does so", paste(command, 1)))
    with open("out.json") as written:
        assert json.load(written)["structVal"]["ab"]["doubleVal"] == [0.1]
