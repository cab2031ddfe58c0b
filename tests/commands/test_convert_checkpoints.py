"""What a checkpoint or a folder holds beside its tensors is not dropped without a word."""

import shutil

import numpy as np
import pytest
from checkpoints import archive, view
from program import TESTDATA, report, run

TENSOR = view([4], [1])
WEIGHTS = TESTDATA / "torch/state-dict.pt"


def loss(path, stdin=b""):
    return run("convert", path, "--to", "npz", "--strict", stdin=stdin,
               rule="lossy").stderr.decode()


@pytest.mark.parametrize("second", [None, b""])
def test_a_shard_that_is_missing_or_empty(tmp_path, second):
    shutil.copy(WEIGHTS, tmp_path / "pytorch_model-00001-of-00002.bin")
    if second is not None:
        (tmp_path / "pytorch_model-00002-of-00002.bin").write_bytes(second)
    assert b"00002-of-00002" in run("inspect", tmp_path, status=1).stderr


def test_the_fields_of_a_folders_files(tmp_path):
    shutil.copy(TESTDATA / "torch/training.pt", tmp_path)
    assert "training.optimizer.param_groups" in loss(tmp_path)


def test_a_file_that_is_left_out_need_not_be_readable(tmp_path):
    np.save(tmp_path / "a.npy", [1])
    (tmp_path / "cut.pt").write_bytes(WEIGHTS.read_bytes()[:200])
    (tmp_path / "search.index.json").write_text('{"docs": [1]}')
    assert "cut.pt" in run("convert", tmp_path, "--to", "npz", rule="truncated").stderr.decode()
    assert run("convert", tmp_path, "--select", "a", "--to", "plain").stdout == b"[1]\n"


def test_a_tensor_that_is_an_attribute_of_another():
    pickled = (b"(Vw\nctorch._utils\n_rebuild_parameter_with_state\n(" + TENSOR + b"I00\n}(Vscale\n"
               + TENSOR + b"dtRd.")
    assert "w.scale" in loss("-", archive(pickled))


def test_a_rename_does_not_join_two_tensors_of_one_path():
    pickled = b"(Va.b\n" + TENSOR + b"Va\n(Vb\n" + TENSOR + b"dVl\n(" + TENSOR + b"ld."
    run("convert", "-", "--rename", "l.0.=z", "--to", "pb", stdin=archive(pickled),
        rule="duplicate-field")


def test_the_items_of_a_list_keep_their_names():
    pickled = b"(Vl\n(" + TENSOR * 3 + b"ld."
    written = run("convert", "-", "--exclude", "l[0]", "--to", "npz", stdin=archive(pickled)).stdout
    assert [each["path"] for each in report("inspect", "-", stdin=written)["tensors"]] == [
        "l[1]", "l[2]"]


def test_excluding_tensors_excuses_no_field():
    result = run("convert", TESTDATA / "torch/training.pt", "--exclude", "optimizer", "--to", "npz")
    assert b"param_groups" in result.stderr
