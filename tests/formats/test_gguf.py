"""GGUF files, against the values of the gguf package, and headers that are made here."""

import json
import shutil
import struct

import numpy as np
import pytest
from checkpoints import bits, read
from program import TESTDATA, convert, report, run
from reports import faults, fields_in


def test_quantized_values_are_compared_with_any_float(tmp_path):
    blocks = TESTDATA / "gguf/blocks.gguf"
    run("convert", blocks, "--select", "*Q4_0", "--cast", "float64", "-o", tmp_path / "wide.npz")
    assert report("diff", tmp_path / "wide.npz", blocks, "--select", "*Q4_0")["equal"]


GGUF = TESTDATA / "gguf"


@pytest.mark.parametrize("name, expected, kind", [
    ("blocks", "blocks", "gguf"), ("plain", "plain", "gguf"), ("big-endian", "plain", "gguf"),
    ("split-00001-of-00002", "plain", "shards")])
def test_gguf_values_are_those_of_the_package(name, expected, kind):
    assert read(GGUF / f"{name}.gguf") == bits(np.load(GGUF / f"{expected}.npz"))
    assert report("inspect", GGUF / f"{name}.gguf")["format"] == kind


def test_a_slice_may_start_within_a_block():
    expected = np.load(GGUF / "blocks.npz")["Q6_K"][1, 7:100]
    options = ["--select", "Q6_K", "--slice", "1,7:100", "--to", "raw"]
    assert run("convert", GGUF / "blocks.gguf", *options).stdout == expected.tobytes()


@pytest.mark.parametrize("exponent", [0, 1, 127, 130])
def test_mxfp4_is_e2m1_times_a_power_of_two(exponent):
    header = b"GGUF" + struct.pack("<IQQQcIQIQ", 3, 1, 0, 1, b"w", 1, 32, 39, 0)
    block = bytes([exponent, *(code | (15 - code) << 4 for code in range(16))])
    e2m1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6]
    expected = (np.array(e2m1 + e2m1[::-1]) * 2.0 ** (exponent - 127)).astype(np.float32)
    found = run("convert", "-", "--to", "raw", stdin=header.ljust(64, b"\0") + block).stdout
    assert found == expected.tobytes()


def test_nvfp4_is_e2m1_times_an_e4m3_for_each_16():
    header = b"GGUF" + struct.pack("<IQQQcIQIQ", 3, 1, 0, 1, b"w", 1, 64, 40, 0)
    block = bytes([0x38, 0x03, 0x7e, 0x7f, *[code | (code + 8) << 4 for code in range(8)] * 4])
    e2m1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6]
    expected = np.outer([1, 3 / 512, 448, 0], e2m1).astype(np.float32)
    found = run("convert", "-", "--to", "raw", stdin=header.ljust(64, b"\0") + block).stdout
    assert found == expected.tobytes()


@pytest.mark.parametrize("name", ["plain", "big-endian"])
def test_gguf_metadata(name):
    saved = run("convert", GGUF / f"{name}.gguf", "--to", "safetensors").stdout
    assert json.loads(saved[8:8 + struct.unpack_from("<Q", saved)[0]])["__metadata__"] == {
        "general.architecture": "test", "test.layers": "2", "test.epsilon": "0.25",
        "test.words": '["a", "b\\""]'}


def test_an_undecodable_type_blocks_only_itself():
    path = GGUF / "undecodable.gguf"
    assert b"Q8_K" in run("convert", path, "--to", "npz", rule="unsupported-dtype").stderr
    assert read(path, "--select", "norm") == bits({"norm": np.ones(4, np.float32)})


@pytest.mark.parametrize("length", [4, 10, 30, 100, 300, 700])
def test_a_cut_gguf(length):
    assert faults("-", (GGUF / "plain.gguf").read_bytes()[:length])[0][0] == "truncated"


@pytest.mark.parametrize("body, rule", [
    (struct.pack("<QQ", 2**60, 0), "truncated"),
    (struct.pack("<QQQcIIQ", 0, 1, 1, b"k", 9, 8, 2**63), "truncated"),
    (struct.pack("<QQQcI", 0, 1, 1, b"k", 9) + struct.pack("<IQ", 9, 1) * 99, "limit"),
    (struct.pack("<QQ", 2, 0) + b"".join(
        struct.pack("<QcIQIQ", 1, name, 1, 4, 0, 0) for name in [b"a", b"b"]) + bytes(64),
     "corrupt")])
def test_an_unsound_gguf_header(body, rule):
    assert faults("-", b"GGUF\3\0\0\0" + body)[0][0] == rule


def test_a_missing_part(tmp_path):
    [(rule, message)] = faults(shutil.copy(GGUF / "split-00001-of-00002.gguf", tmp_path))
    assert rule == "missing-field" and "'split-00002-of-00002.gguf' is missing" in message


@pytest.mark.parametrize("command, skip", [
    ("inspect", ["--exclude", "w"]), ("validate", ["--ignore", "unsupported-dtype"])])
def test_the_help_for_an_undecodable_tensor_names_an_option_of_the_command(command, skip):
    entries = [struct.pack("<QcIQIQ", 1, name, 1, 1, kind, 0)
               for name, kind in [(b"w", 999), (b"b", 0)]]
    file = (b"GGUF" + struct.pack("<IQQ", 3, 2, 0) + b"".join(entries)).ljust(100, b"\0")
    [finding] = report(command, "-", stdin=file, status=1)["findings"]
    assert [word for word in finding["help"].replace(",", "").split() if "--" in word] == skip[:1]
    run(command, "-", *skip, stdin=file)


U32, TEXT, ARRAY, F64 = 4, 8, 9, 12
Q5_0, Q8_0 = 6, 8


def gguf_text(text, order="<"):
    return struct.pack(order + "Q", len(text)) + text


def gguf(metadata=(), kind=0, count=1, data=struct.pack("<f", 7), order="<", alignment=32):
    header = b"GGUF" + struct.pack(order + "IQQ", 3, 1, len(metadata))
    for key, value_type, value in metadata:
        header += gguf_text(key) + struct.pack("<I", value_type) + value
    header += gguf_text(b"w", order) + struct.pack(order + "IQIQ", 1, count, kind, 0)
    return header + bytes(-len(header) % alignment) + data


def test_long_arrays_of_gguf_metadata_are_only_counted():
    numbers = struct.pack("<IQ", U32, 5000) + bytes(4 * 5000)
    file = gguf([(b"scale", F64, struct.pack("<d", 0.1)), (b"ids", ARRAY, numbers),
                 (b"words", ARRAY, struct.pack("<IQ", TEXT, 5000) + gguf_text(b"a") * 5000),
                 (b"rows", ARRAY, struct.pack("<IQ", ARRAY, 2) + numbers * 2)])
    summary = report("inspect", "-", stdin=file)
    assert fields_in(summary) == {
        "metadata.scale": "0.1", "metadata.ids": "an array of 5,000 items",
        "metadata.words": "an array of 5,000 items", "metadata.rows": "an array of 10,002 items"}
    assert summary["tensors"][0]["max"] == 7


def test_a_stated_alignment():
    def aligned(alignment):
        return gguf([(b"general.alignment", U32, struct.pack("<I", alignment))],
                    alignment=alignment)

    for alignment in [4, 24, 256]:
        assert convert(aligned(alignment), "--to=raw") == struct.pack("<f", 7)
    assert "multiple of 8" in dict(faults("-", aligned(12)))["corrupt"]


@pytest.mark.parametrize("order", "<>")
def test_the_scales_of_a_big_endian_gguf_may_have_either_order(order):
    random = np.random.default_rng(0)
    blocks = np.zeros(64, [("scale", order + "f2"), ("values", "i1", 32)])
    blocks["scale"] = random.uniform(0.01, 0.02, 64)
    blocks["values"] = random.integers(-128, 128, (64, 32))
    file = gguf(kind=Q8_0, count=64 * 32, data=blocks.tobytes(), order=">")
    result = run("convert", "-", "--to=raw", stdin=file)
    assert result.stdout == (blocks["scale"].astype("f4")[:, None] * blocks["values"]).tobytes()
    assert (b"as little" if order == "<" else b"as big") in result.stderr


def test_big_endian_blocks_with_a_wide_field_are_not_guessed_at():
    blocks = np.zeros(64, [("scale", ">f2"), ("high bits", ">u4"), ("low bits", "u1", 16)])
    blocks["scale"] = np.random.default_rng(0).uniform(0.01, 0.02, 64)
    file = gguf(kind=Q5_0, count=64 * 32, data=blocks.tobytes(), order=">")
    said = run("convert", "-", "--to=raw", stdin=file, status=1).stderr
    assert b"error[unsupported-dtype]: w: big-endian Q5_0 blocks cannot be decoded" in said


def test_gguf_parts_that_do_not_belong_together(tmp_path):
    first, second = (tmp_path / f"split-0000{i}-of-00002.gguf" for i in [1, 2])
    for copy in [first, second]:
        shutil.copy(GGUF / first.name, copy)
    assert "is not part 2 of 2" in dict(faults(first))["corrupt"]
    shutil.copy(GGUF / second.name, second)
    data = bytearray(first.read_bytes())
    data[data.index(b"split.tensors.count") + len(b"split.tensors.count") + 4] += 1
    first.write_bytes(data)
    assert "its parts hold" in dict(faults(first))["missing-field"]
