"""TFLite's constants and signatures. testdata/make_tflite.py makes the models."""

import io
import json
import struct

import numpy as np
import pytest
from program import TESTDATA, report, run

TFLITE = TESTDATA / "tflite"
RARE = (TFLITE / "rare.tflite").read_bytes()
QUANTIZED = TFLITE / "quantized.tflite"


def plain(arrays):
    return {name: (str(array.dtype), array.tolist()) for name, array in arrays.items()}


def read(path, *options):
    return plain(np.load(io.BytesIO(run("convert", path, *options, "--to", "npz").stdout)))


def rules(content, *options):
    found = report("inspect", "-", *options, stdin=content, status=1)["findings"]
    return [finding["rule"] for finding in found]


@pytest.mark.parametrize("name", ["quantized", "signatures"])
def test_constants_are_those_of_the_interpreter(name):
    assert read(TFLITE / f"{name}.tflite") == plain(np.load(TFLITE / f"{name}.npz"))


def test_constants_of_other_types_and_layouts():
    assert read(TFLITE / "rare.tflite") == {
        **plain(np.load(TFLITE / "rare.npz")),
        "w": ("int8", [1]), "w_3": ("int8", [2]), "w_2": ("int8", [3]),
        "tensor_5": ("bool", [True, False]), "nibbles": ("int8", [-1, -8, 7]),
        "words": ("<U2", ["ab", "c"])}


def test_inspect_shows_the_signature_and_then_the_weights():
    text = run("inspect", QUANTIZED).stdout.decode()
    assert text.index("[-1, 4]") < text.index("int8")
    found = report("inspect", QUANTIZED)
    assert found["format"] == "tflite"
    assert {"name": "metadata.min_runtime_version", "value": "1.14.0"} in found["fields"]


def test_a_model_without_signatures_has_that_of_its_first_subgraph():
    [signature] = report("signature", TFLITE / "rare.tflite")["signatures"]
    assert [(one["name"], one["shape"]) for one in signature["outputs"]] == [("dense", [-1, 6])]


@pytest.mark.parametrize("name, x, status", [
    ("project", [[1, 2, 3, 4]] * 2, 0), ("project", [1, 2, 3], 1), ("shift", [1, 2, 3], 0)])
def test_requests_are_checked_against_the_chosen_signature(name, x, status):
    request = json.dumps({"signature_name": name, "inputs": {"x": x}}).encode()
    result = run("validate", "-", "--signature", TFLITE / "signatures.tflite", "--signature-name",
                 name, stdin=request, status=status)
    assert (b"shape-mismatch" in result.stdout + result.stderr) == bool(status)


def test_a_sample_fits():
    request = run("sample", QUANTIZED, "--to", "tf-request").stdout
    assert report("inspect", "-", stdin=request)["tensors"][0]["shape"][1:] == [4]
    run("validate", "-", "--signature", QUANTIZED, stdin=request)


def test_other_scales_are_a_difference_under_any_tolerance():
    content = bytearray(QUANTIZED.read_bytes())
    run("diff", QUANTIZED, "-", stdin=bytes(content))
    weights = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    scale = np.abs(weights[:, 0]).max() / np.float32(127)
    content[content.index(scale.tobytes()[1:])] ^= 1
    result = run("diff", QUANTIZED, "-", "--atol", "1", stdin=bytes(content), status=1)
    assert b"(scales)" in result.stdout


def test_dropped_scales_are_lossy(tmp_path):
    [name] = [name for name, array in np.load(TFLITE / "quantized.npz").items()
              if array.dtype == np.int8]
    for options in [[], ["--select", name]]:
        result = run("convert", QUANTIZED, *options, "--to", "safetensors")
        assert b"warning[lossy]: safetensors has no place for the scales" in result.stderr
    (tmp_path / "w.safetensors").write_bytes(run("convert", QUANTIZED, "--to=safetensors").stdout)
    assert b"without a counterpart" in run("diff", QUANTIZED, tmp_path / "w.safetensors").stdout


@pytest.mark.parametrize("content, rule", [
    (RARE[:8], "truncated"), (RARE[:300], "truncated"), (RARE[:-1], "truncated"),
    (RARE.replace(b"words\0", b"words!"), "corrupt"),
    (RARE.replace(struct.pack("<2i", 18, 19), struct.pack("<2i", 18, 20)), "corrupt"),
    (RARE.replace(struct.pack("<i3H", 3, 0, 2, 1), struct.pack("<i3H", 3, 0, 3, 1)), "corrupt")])
def test_damage(content, rule):
    assert rules(content) == [rule]


def test_a_model_that_is_cut_behind_its_flatbuffer_has_its_table():
    found = report("inspect", "-", "--no-stats", stdin=RARE[:-1], status=1)
    assert [finding["rule"] for finding in found["findings"]] == ["truncated"]
    assert found["tensors"][-1]["path"] == "outside"
