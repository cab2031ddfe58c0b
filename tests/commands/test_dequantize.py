"""--dequantize, and what is said without it. testdata/make_quantized.py makes the files."""

import json
import struct

import numpy as np
import pytest
from arrays import load, same
from program import TESTDATA, report, run

QUANTIZED = TESTDATA / "quantized"
FP8, BF16 = QUANTIZED / "fp8.safetensors", QUANTIZED / "bf16.safetensors"
NAMES = {"float32": "F32", "float16": "F16", "int32": "I32", "int8": "I8", "uint8": "U8"}


class Float8:
    """Values of float8_e5m2, which is the upper byte of a float16."""

    def __init__(self, *shape):
        self.bits = np.random.default_rng(0).integers(0, 256, shape).astype(np.uint8)
        self.bits = np.where(self.bits & 0x7C == 0x7C, 0x80, self.bits).astype(np.uint8)
        self.values = np.array(self.bits.astype(np.uint16) << 8, "u2").view("f2").astype("f4")


def scales(*shape):
    return np.array(np.random.default_rng(1).random(shape), np.float32)


def save(path, tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        is_float8 = isinstance(tensor, Float8)
        array = tensor.bits if is_float8 else tensor
        header[name] = {"dtype": "F8_E5M2" if is_float8 else NAMES[array.dtype.name],
                        "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


@pytest.fixture
def saved(tmp_path):
    return lambda tensors, name="m": save(tmp_path / f"{name}.safetensors", tensors)


def dequantized(*arguments):
    return dict(load(run("convert", *arguments, "--dequantize", "--to", "npz").stdout))


@pytest.mark.parametrize("name", ["fp8.safetensors", "integers.tflite"])
def test_values_are_those_of_the_library(name):
    found = dequantized(QUANTIZED / name)
    expected = np.load((QUANTIZED / name).with_suffix(".npz"))
    assert sorted(found) == sorted(expected)
    assert all(same(found[name], expected[name]) for name in expected)
    run("diff", QUANTIZED / name, (QUANTIZED / name).with_suffix(".npz"), "--dequantize")


@pytest.mark.parametrize("shape, scale_shape, blocks", [
    ((), (), ()), ((3, 4), (), (3, 4)), ((3, 4), (1,), (3, 4)), ((0, 4), (1,), (1, 4)),
    ((3, 4), (3,), (1, 4)), ((4, 4), (4,), (1, 4)), ((3, 4), (3, 1), (1, 4)),
    ((3, 4), (1, 4), (3, 1)), ((300, 1), (3, 1), (128, 1)), ((5, 300), (5, 3), (1, 128)),
    ((256, 128), (2, 1), (128, 128)), ((700, 257), (6, 3), (128, 128)),
    ((2, 3, 4), (2,), (1, 3, 4)), ((2, 3, 4), (2, 3), (1, 1, 4)), ((2, 4, 4), (2, 1, 4), (1, 4, 1)),
    ((3, 130, 200), (3, 2, 2), (1, 128, 128)), ((5, 2, 3, 3), (5, 1, 1, 1), (1, 2, 3, 3))])
def test_each_value_takes_the_scale_of_its_block(saved, shape, scale_shape, blocks):
    weight, scale = Float8(*shape), scales(*scale_shape)
    spread = scale.reshape((*scale_shape, *[1] * (len(shape) - scale.ndim)))
    for axis, block in enumerate(blocks):
        spread = spread.take(np.arange(shape[axis]) // block, axis)
    assert same(dequantized(saved({"w": weight, "w_scale": scale}))["w"], weight.values * spread)


@pytest.mark.parametrize(
    "name", ["weight_scale", "weight_scale_inv", "scale_weight", "scale", "qscale_weight"])
def test_the_scale_is_used_up_and_that_of_the_input_stays(saved, name):
    weight, scale = Float8(3, 4), scales(1).astype(np.float16)
    found = dequantized(saved({"a.weight": weight, f"a.{name}": scale, "a.input_scale": scales()}))
    assert sorted(found) == ["a.input_scale", "a.weight"]
    assert same(found["a.weight"], weight.values * scale.astype(np.float32))


def test_scales_are_applied_before_the_selection_and_the_edits():
    found = dequantized(FP8, "--select", "up*.weight", "--rename", "up_proj=u", "--transpose=1,0")
    assert list(found) == ["u.weight"]
    assert same(found["u.weight"], np.load(QUANTIZED / "fp8.npz")["up_proj.weight"].T)
    [row] = report("inspect", FP8, "--dequantize", "--select", "up*.weight")["tensors"]
    assert (row["dtype"], np.float32(row["max"])) == ("float32", found["u.weight"].max())


def test_a_scale_may_be_in_another_shard(tmp_path):
    run("convert", FP8, "--max-shard-size", "128", "--to", "safetensors", "-o", f"{tmp_path}/")
    shards = sorted(tmp_path.glob("*.safetensors"))
    assert len(shards) == 4
    run("diff", tmp_path, QUANTIZED / "fp8.npz", "--dequantize")
    assert sorted(dequantized(*shards)) == ["down_proj.weight", "up_proj.weight"]
    assert b"one shard" in run("inspect", shards[0], "--dequantize", status=2).stderr


@pytest.mark.parametrize("tensors, rule", [
    ({"w": Float8(3, 4), "w_scale": scales(4)}, "bad-shape"),
    ({"w": Float8(3, 64), "w_scale": scales(3, 2)}, "bad-shape"),
    ({"w": Float8(2, 200, 4), "w_scale": scales(2, 2)}, "bad-shape"),
    ({"w": Float8(2, 4, 4), "w_scale": scales(2, 4)}, "bad-shape"),
    ({"w": Float8(3, 4), "w_scale": scales(), "w_scale_inv": scales()}, "duplicate-field"),
    ({"w": Float8(3, 4), "w_scale": np.ones(3, np.uint8)}, "unsupported-dtype"),
    ({"w": Float8(3, 4), "w_scale": scales(), "w_zero_point": scales()}, "unsupported-dtype"),
    ({"w": np.ones((6, 1), np.uint8), "w.absmax": scales(1)}, "unsupported-dtype"),
    ({"w": Float8(3, 4), "input_scale": scales()}, "missing-field")])
def test_a_weight_that_cannot_be_decoded_is_refused_if_it_is_wanted(saved, tensors, rule):
    path = saved({**tensors, "v": Float8(2, 2), "v_scale": scales()})
    for command in [["convert", "--to", "npz"], ["inspect"], ["diff", path]]:
        assert f"error[{rule}]".encode() in run(*command, path, "--dequantize", status=1).stderr
    assert "v" in dequantized(path, "--exclude", "w")


def test_comfyui_may_leave_a_weight_unscaled(saved):
    path = saved({"a.weight": Float8(2, 2), "a.scale_weight": scales(), "b.weight": Float8(2, 2)})
    found = report("inspect", path, "--dequantize")
    assert [row["dtype"] for row in found["tensors"]] == ["float32", "float8_e5m2"]
    assert [finding["rule"] for finding in found["findings"]] == ["reinterpreted"]


@pytest.mark.parametrize("command", [["convert", "--to", "npz"], ["inspect"], ["diff", BF16]])
def test_nothing_to_do_is_wrong_usage(command):
    assert b"--dequantize finds no" in run(*command, BF16, "--dequantize", status=2).stderr


def test_one_of_several_inputs_need_not_be_quantized():
    assert not run("inspect", FP8, BF16, "--dequantize").stderr


@pytest.mark.parametrize("weight, scale, scheme", [
    ("qweight", "scales", "GPTQ or AWQ"), ("weight", "weight.absmax", "bitsandbytes"),
    ("weight", "SCB", "bitsandbytes"), ("weight_packed", "weight_scale", "compressed-tensors"),
    ("up_blocks", "up_scales", "MXFP4")])
def test_inspect_has_one_note_for_all_packed_weights(saved, weight, scale, scheme):
    path = saved({f"{layer}.{name}": tensor for layer in "abc"
                  for name, tensor in [(weight, np.ones((2, 2), np.uint8)), (scale, scales(2))]})
    [note] = report("inspect", path)["findings"]
    assert note["message"] == f"'a.{weight}' and 2 more weights look packed ({scheme})"


def test_inspect_notes_the_scales_of_what_it_shows(saved):
    for path in [FP8, QUANTIZED / "integers.tflite"]:
        assert run("inspect", path).stderr.count(b"--dequantize") == 1
    assert not run("inspect", FP8, "--select", "*_scale").stderr
    assert not run("inspect", saved({"weight": scales(2, 2), "weight_scale": scales()})).stderr


def test_diff_advises_it_where_it_would_help():
    criteria = ["--ignore-dtype", "--max-rel-l2", "0.05"]
    assert b"--dequantize" in run("diff", FP8, BF16, *criteria, status=1).stdout
    assert report("diff", BF16, FP8, status=1)["suggested_option"] == "--dequantize"
    run("diff", FP8, BF16, *criteria, "--dequantize")
    assert b"--dequantize" not in run("diff", FP8, BF16, "--dequantize", status=1).stdout
    assert b"--dequantize" not in run("diff", FP8, FP8).stdout
