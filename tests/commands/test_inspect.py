"""inspect on files that are cut after their header, and the reports of large files."""

import os
import pickle

import numpy as np
import pytest
from program import TESTDATA, report, run


@pytest.mark.parametrize("name, lost", [
    ("safetensors/layers.safetensors", 4000), ("gguf/blocks.gguf", 1000), ("numpy/matrix.npy", 4)])
def test_a_cut_file_gives_its_table_and_one_finding(name, lost):
    whole = (TESTDATA / name).read_bytes()
    cut = report("inspect", "-", "--no-stats", stdin=whole[:-lost], status=1)
    assert [finding["rule"] for finding in cut["findings"]] == ["truncated"]
    sound = report("inspect", "-", "--no-stats", stdin=whole)
    for key in ["path", "shape", "dtype"]:
        assert [row[key] for row in cut["tensors"]] == [row[key] for row in sound["tensors"]]
    assert not report("inspect", "-", stdin=whole[:-lost], status=1)["tensors"]


def lines(*arguments, columns=80):
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "COLUMNS": str(columns)}
    shown = run("inspect", *arguments, env=environment).stdout.decode().splitlines()[1:]
    assert max(map(len, shown)) <= columns
    return shown


def test_a_trainers_fields_fold(tmp_path):
    progress = {f"step{i}": {"total": {"ready": i}} for i in range(30)}
    state = {"epoch": 3, "loops": {"fit_loop": progress}, "w": np.ones(2), "seed": 7}
    file = tmp_path / "last.pkl"
    file.write_bytes(pickle.dumps(state))
    assert lines(file)[:3] == [
        "epoch: 3", "loops.fit_loop.step*: 30 fields, which --json lists", "seed: 7"]
    assert lines(file, "--select", "w")[0] == ""
    assert len(report("inspect", file, "--select", "w")["fields"]) == 32


@pytest.mark.parametrize("columns", [80, 120])
def test_long_names_keep_what_differs_and_trees_keep_shapes(columns, tmp_path):
    names = [f"base_model.model.{tower}.encoder.layers.{layer}.self_attention.query_projection."
             f"lora_{side}.default.weight"
             for tower in ["text", "vision"] for layer in [1, 2] for side in "AB"]
    file = tmp_path / "lora.npz"
    np.savez(file, **{name: np.arange(-2048.0, 2048).reshape(4, 4, 16, 16) for name in names})
    shown = [line.split()[0] for line in lines(file, columns=columns)[2:]]
    assert len(set(shown)) == len(names)
    assert "text" in shown[0] and "1" in shown[0] and "lora_A" in shown[0]
    assert sum("[4, 4, 16, 16]" in line for line in lines(file, "--tree", columns=columns)) == 4


def test_findings_that_differ_only_in_their_tensor_fold(tmp_path):
    file = tmp_path / "nan.npz"
    np.savez(file, **dict.fromkeys("abcdefgh", np.float32([1, np.nan])), z=np.float32([np.inf]))
    shown = run("validate", file, "--finite", rule="not-finite").stdout.decode().splitlines()
    assert shown[0].endswith("a[1]: the value must be finite, found NaN (and 7 more)")
    assert shown[1] == "  also in 7 tensors: b, c, d, e, f and 2 more"
    assert "z[0]" in shown[2]
    assert len(report("validate", file, "--finite", rule="not-finite")["findings"]) == 9


@pytest.mark.parametrize("options, status", [("float16", 1), ("bfloat16 --lossy", 0)])
def test_a_conversion_says_each_thing_once(options, status, tmp_path):
    np.savez(tmp_path / "w.npz", **{name: np.float32([ord(name) / 997]) for name in "abcdefgh"})
    result = run("convert", tmp_path / "w.npz", "--to", "npz", "--cast", *options.split(),
                 status=status)
    _, others, advice = result.stderr.decode().splitlines()
    assert "also in 7 tensors" in others and "help:" in advice
