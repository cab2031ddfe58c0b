"""--max-shard-size. tests/peers/test_hub.py holds the split against huggingface_hub's."""

import json
import struct

import numpy as np
import pytest
from program import run


@pytest.fixture
def shard(tmp_path):
    def convert(sizes, limit, *options, status=0):
        np.savez(tmp_path / "in.npz", **{name: np.arange(size).astype(np.uint8)
                                         for name, size in sizes.items()})
        return run("convert", "in.npz", "--max-shard-size", limit, "--to", "safetensors",
                   "-o", "out/", *options, cwd=tmp_path, status=status)
    return convert


def header(path):
    content = path.read_bytes()
    return json.loads(content[8:8 + struct.unpack("<Q", content[:8])[0]])


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_shards_and_their_index(shard, tmp_path):
    assert not shard({"z": 600, "big": 1001, "a": 400, "b": 1}, "1KB").stderr
    names = [f"model-0000{i}-of-00003.safetensors" for i in (1, 2, 3)]
    index = {"metadata": {"total_size": 2002},
             "weight_map": {"big": names[0], "z": names[1], "a": names[1], "b": names[2]}}
    written = files(tmp_path / "out")
    assert written.pop("model.safetensors.index.json").decode() == json.dumps(
        index, indent=2, sort_keys=True) + "\n"
    assert sorted(written) == names
    for name in names:
        assert header(tmp_path / "out" / name)["__metadata__"] == {"format": "pt"}
    run("diff", "out", "in.npz", cwd=tmp_path)


@pytest.mark.parametrize("sizes, limit", [({"a": 1000, "b": 24}, "1KiB"), ({"a": 9}, "1")])
def test_a_single_shard_has_no_index(shard, tmp_path, sizes, limit):
    shard(sizes, limit, "--set", "metadata.format=flax")
    assert list(files(tmp_path / "out")) == ["model.safetensors"]
    assert header(tmp_path / "out/model.safetensors")["__metadata__"] == {"format": "flax"}
    run("diff", "out", "in.npz", cwd=tmp_path)


@pytest.mark.parametrize("before, after", [("1", "1MB"), ("1MB", "1"), ("1", "2")])
def test_an_old_model_is_never_left_beside_the_new(shard, tmp_path, before, after):
    sizes = {"a": 1, "b": 1, "c": 1}
    shard(sizes, before)
    shard(sizes, before)
    old = files(tmp_path / "out")
    assert b"error[stale-files]" in shard(sizes, after, status=1).stderr
    assert files(tmp_path / "out") == old


def test_other_weights_in_the_folder_are_a_warning(shard, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/pytorch_model.bin").write_bytes(b"\0")
    (tmp_path / "out/config.json").write_text('{"model_type": "llama"}')
    message = shard({"a": 1, "b": 1}, "1").stderr
    assert b"warning[stale-files]" in message and b"config.json" not in message


def test_nothing_changes_unless_all_can_be_written(shard, tmp_path):
    blocked = tmp_path / "out/model-00002-of-00002.safetensors"
    blocked.mkdir(parents=True)
    shard({"a": 1, "b": 1}, "1", status=2)
    assert list(blocked.parent.iterdir()) == [blocked]


@pytest.mark.parametrize("options, message", [
    ("5GB --to safetensors -o out", b"into a folder"), ("5GB --to npy -o out/", b"into a folder"),
    ("5GB -o out/", b"--to safetensors"), ("0 --to safetensors -o out/", b"from 1 byte"),
    ("5XB --to safetensors -o out/", b"--max-shard-size takes a size"),
    ("5GB --to safetensors -o out/ --batch-size 1", b"one model")])
def test_wrong_usage(tmp_path, options, message):
    result = run("convert", "-", "--max-shard-size", *options.split(), stdin=b"[1]", cwd=tmp_path,
                 status=2)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
