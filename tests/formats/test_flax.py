"""Flax's msgpack. testdata/make_flax.py has the values."""

import io
import json
import shutil

import numpy as np
import pytest
from program import TESTDATA, report, run

FLAX = TESTDATA / "flax"
STATE = (FLAX / "state.msgpack").read_bytes()
CHUNKED = (FLAX / "chunked.msgpack").read_bytes()
KERNEL = np.arange(12, dtype=np.float32).reshape(3, 4)


def read(path, *options):
    arrays = np.load(io.BytesIO(run("convert", path, *options, "--to", "npz").stdout))
    return {name: (str(array.dtype), array.tolist()) for name, array in arrays.items()}


def rules(*arguments, stdin=b""):
    return [found["rule"] for found in report(*arguments, stdin=stdin, status=1)["findings"]]


def test_keys_are_joined_by_dots():
    assert read(FLAX / "state.msgpack") == {
        "params.Dense_0.kernel": ("float32", KERNEL.tolist()),
        "params.Dense_0.mask": ("bool", [True, False]),
        "opt_state.0.count": ("int32", 3), "phase": ("complex128", 1 + 2j)}


def test_plain_values_are_fields_that_diff_compares():
    found = report("inspect", "-", stdin=STATE)
    assert found["format"] == "flax"
    assert {field["name"]: field["value"] for field in found["fields"]} == {
        "step": "7", "rate": "0.25", "name": "tiny", "none": "None"}
    later = STATE.replace(b"step\7", b"step\x08")
    assert b"step" in run("diff", FLAX / "state.msgpack", "-", stdin=later, status=1).stdout


def test_small_dtypes():
    tensors = report("inspect", FLAX / "small.msgpack")["tensors"]
    assert len(tensors) == 4
    for tensor in tensors:
        assert (tensor["dtype"], tensor["min"], tensor["max"]) == (tensor["path"], -2, 1)


def test_chunks_are_put_together():
    assert read(FLAX / "chunked.msgpack") == {"kernel": ("float32", KERNEL.tolist())}


@pytest.mark.parametrize("content, rule", [
    (STATE[:-1], "truncated"),
    (STATE[:STATE.index(b"float32") + 12], "truncated"),
    (STATE.replace(b"\x93\x92\3\4", b"\x93\x92\3\5"), "element-count"),
    (STATE.replace(b"float32", b"void128"), "unsupported-dtype"),
    (STATE.replace(b"rate", b"step"), "duplicate-field"),
    (CHUNKED.replace(b"\xa10\3", b"\xa10\4"), "element-count"),
    (CHUNKED.replace(b"\xa12", b"\xa11"), "corrupt")])
def test_damage(content, rule):
    assert rules("inspect", "-", stdin=content) == [rule]


def test_other_msgpack_is_named_and_is_no_tensor_file_of_a_folder(tmp_path):
    (tmp_path / "words.msgpack").write_bytes(b"\x81\xa1a\xa1b")
    assert rules("inspect", tmp_path / "words.msgpack") == ["unknown-format"]
    (tmp_path / "checkpoint_100").write_bytes(CHUNKED)
    assert list(read(tmp_path).values()) == [("float32", KERNEL.tolist())]


def test_a_models_folder_prefers_other_weights(tmp_path):
    (tmp_path / "flax_model.msgpack").write_bytes(CHUNKED)
    (tmp_path / "config.json").write_text("{}")
    assert list(read(tmp_path)) == ["kernel"]
    run("convert", FLAX / "small.msgpack", "--select", "bfloat16", "-o",
        tmp_path / "model.safetensors")
    assert list(read(tmp_path, "--cast", "float32")) == ["bfloat16"]


def test_shards_are_indexed_with_slashes(tmp_path):
    first, second = (f"flax_model-0000{part}-of-00002.msgpack" for part in [1, 2])
    (tmp_path / first).write_bytes(b"\x81\xa1a" + CHUNKED)
    shutil.copy(FLAX / "chunked.msgpack", tmp_path / second)
    index = {"weight_map": {"a/kernel": first, "kernel": second}}
    (tmp_path / "flax_model.msgpack.index.json").write_text(json.dumps(index))
    assert list(read(tmp_path, "--strict")) == ["a.kernel", "kernel"]


@pytest.mark.parametrize("other", [b"\xff", b"\xca\x3f\x00\x00\x00"], ids=["-1", "0.5"])
def test_a_list_that_no_dtype_holds_is_refused(other):
    packed = b"\x81\xa1a\x92" + other + b"\xcf" + b"\xff" * 8
    assert rules("inspect", "-", "--from=flax", stdin=packed) == ["lossy"]


def test_a_map_that_is_cut_after_an_empty_key():
    assert rules("validate", "-", stdin=b"\x82\xa0") == ["unknown-format"]
