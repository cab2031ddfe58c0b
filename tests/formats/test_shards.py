"""Checkpoints in several files, with their index."""

import json

import numpy as np
import pytest
from checkpoints import ARRAYS, as_download_cache, bits, read, save_shards
from payloads import jsonl, safetensors
from program import convert, report, run
from reports import faults


def npz_shards(folder, **changes):
    folder.mkdir()
    for name, array in ARRAYS.items():
        np.savez(folder / f"{name}.npz", **{name: array})
    index = folder / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {"a": "a.npz", "b": "b.npz", **changes}}))
    return index


def test_shards_in_a_download_cache(tmp_path):
    index = npz_shards(tmp_path / "snapshot")
    as_download_cache(index.parent)
    assert read(index) == read(index.parent) == bits(ARRAYS)


@pytest.mark.parametrize("changes, words, rule", [
    ({"b": "c.npz"}, "'c.npz' is missing", "missing-field"),
    ({"c": "a.npz"}, "puts 'c' in 'a.npz'", "missing-field"),
    ({"b": "../model/b.npz"}, "outside", "corrupt")])
def test_an_index_that_does_not_fit_its_shards(changes, words, rule, tmp_path):
    [(broken, message)] = faults(npz_shards(tmp_path / "model", **changes))
    assert broken == rule and words in message


def test_shards_that_hold_more_than_their_index_says(tmp_path):
    summary = report("inspect", save_shards(tmp_path, one="a", two="bc"))
    assert [tensor["path"] for tensor in summary["tensors"]] == list("abc")
    assert "the index does not say so" in summary["findings"][0]["message"]
    assert "duplicate-field" in dict(faults(save_shards(tmp_path, one="a", two="ba")))


def test_the_metadata_of_a_later_shard_is_a_loss(tmp_path):
    index = save_shards(tmp_path, one="a", two="b")
    (tmp_path / "two.safetensors").write_bytes(
        convert(b'{"b": [1]}', "--to=safetensors", "--set=metadata.note=late"))
    said = run("convert", index, "--to=safetensors").stderr
    assert b"warning[lossy]: safetensors has no place for metadata.note of two.safetensors" in said


def test_an_index_without_a_weight_map(tmp_path):
    (tmp_path / "index.json").write_text('{"metadata": {}}')
    [found] = report("inspect", tmp_path / "index.json", "--from=shards", status=1)["findings"]
    assert (found["rule"], found["message"]) == (
        "missing-field", "this is not one JSON object with a weight_map")


@pytest.mark.parametrize("metadata", [{"metadata": {"total_size": 1}}, {}])
def test_equal_indexes_of_other_weights_are_not_equal(metadata, tmp_path):
    header = '{"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'
    indexes = [tmp_path / name / "model.safetensors.index.json" for name in "ab"]
    for value, index in enumerate(indexes):
        index.parent.mkdir()
        index.write_bytes(jsonl({**metadata, "weight_map": {"w": "1.safetensors"}}))
        (index.parent / "1.safetensors").write_bytes(safetensors(header, bytes([value])))
    assert not report("diff", *indexes, status=1).get("equal")
