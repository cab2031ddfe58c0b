"""One policy says what each file of a folder is, for every command."""

import gzip
import json
import os
import subprocess

import numpy as np
import pytest
from arrays import npy, npz
from checkpoints import ARRAYS, bits, read, save_shards
from program import TESTDATA, convert, report, run
from reports import faults

WEIGHTS = convert(npz(w=np.ones(2, np.float32)), "--to=safetensors")
ARRAY = npy(np.arange(3))


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def paths(path):
    return [tensor["path"] for tensor in report("inspect", path)["tensors"]]


@pytest.mark.parametrize("name", [
    "model.safetensors", "adapter_model.safetensors", "diffusion_pytorch_model.fp16.safetensors"])
def test_a_model_folder_stands_for_its_checkpoint(name, tmp_path):
    folder(tmp_path, {name: WEIGHTS, "config.json": b'{"dtype": "float32",}',
                      "vocab.json": b'{"instances": 7}', "README.md": b"text"})
    assert paths(tmp_path) == ["w"]
    assert report("inspect", tmp_path)["skipped"] == ["README.md", "config.json", "vocab.json"]
    assert run("validate", tmp_path, "--strict").stdout.endswith(b"0 invalid; 3 skipped\n")
    assert not run("convert", tmp_path, "--to=npz").stderr


def test_other_tensor_files_are_named_where_they_are_left_out(tmp_path):
    folder(tmp_path, {"model.safetensors": WEIGHTS, "head/model.safetensors": WEIGHTS})
    said = run("convert", tmp_path, "--to=npz", "--strict", status=1).stderr
    assert b"warning[unread]" in said and b"'head/model.safetensors'" in said
    assert [t["path"] for t in report("diff", tmp_path, tmp_path)["tensors"]] == ["w", "head.w"]


def test_a_broken_request_beside_a_model_is_no_metadata(tmp_path):
    folder(tmp_path, {"model.safetensors": WEIGHTS, "request.json": b'{"instances": [1,]}'})
    assert b"error[syntax]" in run("validate", tmp_path, status=1).stdout


def test_a_pipeline_holds_its_models_under_their_paths(tmp_path):
    folder(tmp_path, {"model_index.json": b'{"unet": ["a", "b"]}', "unet/config.json": b"{}",
                      "unet/diffusion_pytorch_model.safetensors": WEIGHTS,
                      "scheduler/scheduler_config.json": b'{"steps": 1000}'})
    assert paths(tmp_path) == ["unet.w"]
    run("validate", tmp_path, "--strict")


def test_a_model_s_text_is_printed_and_no_difference(tmp_path):
    a, b = (folder(tmp_path / side, {"model.safetensors": WEIGHTS, "config.json": side.encode()})
            for side in "ab")
    assert b"metadata: config.json differs" in run("diff", a, b).stdout


@pytest.mark.parametrize("name", ["notes.txt", "weights.dat", "odd.json"])
def test_other_files_are_compared_by_their_bytes(name, tmp_path):
    a, b, c = (folder(tmp_path / side, {"x.npy": ARRAY, **extra}) for side, extra in [
        ("a", {name: b'{"a": [1, null]}'}), ("b", {name: b'{"a": [2, null]}'}), ("c", {})])
    assert report("diff", a, a)["skipped"] == [name]
    for other in (b, c):
        assert b"error[unread]" in run("diff", a, other, status=1).stderr
        run("diff", a, other, "--exclude", name)


def test_tables_and_json_of_no_schema_are_data(tmp_path):
    folder(tmp_path, {"x.npy": ARRAY, "x.json": b'{"step": 1}', "t.csv": b"a,b\n1,2\n"})
    assert paths(tmp_path) == ["t.a", "t.b", "x.json.step", "x"]


def test_a_pointer_is_a_broken_file(tmp_path):
    folder(tmp_path, {"x.npy": ARRAY, "y.pb": b"version https://git-lfs.github.com/spec/v1\n"})
    assert b"Git LFS pointer" in run("convert", tmp_path, "--to=npz", rule="unknown-format").stderr


def test_convert_names_binary_files_that_it_leaves_out(tmp_path):
    folder(tmp_path, {"x.npy": ARRAY, "w.parquet": b"PAR1\0", "log.txt": b"text"})
    said = run("convert", tmp_path, "--to=npz").stderr
    assert b"warning[unread]: the output leaves out 'w.parquet'\n" in said


def test_validate_finds_a_missing_shard(tmp_path):
    folder(tmp_path, {"model-00001-of-00002.safetensors": WEIGHTS})
    assert b"error[missing-field]" in run("validate", tmp_path, status=1).stdout


def test_shards_are_checked_once_through_their_index(tmp_path):
    index = json.dumps({"weight_map": {"w": "a.safetensors"}}).encode()
    folder(tmp_path, {"a.safetensors": WEIGHTS, "model.safetensors.index.json": index})
    assert run("validate", tmp_path).stdout == b"1 file checked: 1 valid, 0 invalid\n"


def test_a_run_that_checks_nothing_is_a_usage_error(tmp_path):
    folder(tmp_path, {"app.json": b'{"name": "app"}'})
    assert b"no file was checked" in run(
        "validate", tmp_path, "--ignore=unknown-format", status=2).stderr
    assert b"matches no file" in run("validate", tmp_path, "--include=*.cvs", status=2).stderr


def test_a_link_to_a_sibling_is_read_and_one_to_a_parent_is_not(tmp_path):
    folder(tmp_path, {"r/x.npy": ARRAY})
    (tmp_path / "latest").symlink_to("r")
    (tmp_path / "r/up").symlink_to("..")
    assert paths(tmp_path) == ["latest/x", "r/x"]


def test_a_folder_of_tensor_files(tmp_path):
    run("inspect", tmp_path, status=2)
    (tmp_path / "layer").mkdir()
    np.save(tmp_path / "layer" / "out.npy", ARRAYS["a"])
    np.savez(tmp_path / "more.npz", b=ARRAYS["b"])
    (tmp_path / "config.json").write_text('{"hidden_size": 4}')
    assert read(tmp_path) == bits({"layer/out": ARRAYS["a"], "more.b": ARRAYS["b"],
                                   "config.hidden_size": np.array(4)})
    (tmp_path / "cut.npy").write_bytes((tmp_path / "layer" / "out.npy").read_bytes()[:-1])
    assert "in 'cut.npy'" in dict(faults(tmp_path))["truncated"]
    np.save(tmp_path / "more.npy", ARRAYS["a"])
    assert faults(tmp_path)[0][0] == "duplicate-field"


@pytest.mark.parametrize("name", ["last.bin", "last.ckpt", "last.pth.tar", "last.CKPT.gz"])
def test_a_folder_holds_checkpoints_under_their_other_names(name, tmp_path):
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack((TESTDATA / "torch/state-dict.pt").read_bytes()))
    (tmp_path / name.replace("last", "other")).write_bytes(pack(b"no checkpoint"))
    prefix = name.removesuffix(".gz").rpartition(".")[0]
    wanted = read(TESTDATA / "torch/state-dict.safetensors")
    assert read(tmp_path) == {f"{prefix}.{key}": value for key, value in wanted.items()}


def test_a_folder_that_cannot_be_listed(tmp_path):
    (tmp_path / "locked").mkdir(0o300)
    # Root would read it all the same.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    result = subprocess.run([*as_user, "tenvert", "inspect", "locked"], capture_output=True,
                            cwd=tmp_path)
    (tmp_path / "locked").chmod(0o700)
    assert result.returncode == 2 and b"cannot read 'locked': Permission denied" in result.stderr


def test_a_folder_of_two_checkpoints(tmp_path):
    save_shards(tmp_path, "small", one="a")
    save_shards(tmp_path, "large", two="a")
    assert "several checkpoints" in dict(faults(tmp_path))["ambiguous-format"]


def test_a_file_of_a_folder_is_known_by_its_first_bytes(tmp_path):
    (tmp_path / "a.npy").write_bytes(npy(np.ones(2)))
    (tmp_path / "b.bin").write_bytes(npy(np.ones(3)))
    (tmp_path / "notes.bin").write_text("Some words.")
    shapes = [tensor["shape"] for tensor in report("inspect", tmp_path)["tensors"]]
    assert shapes == [[2], [3]]
