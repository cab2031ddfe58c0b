"""Every block type gives the bits that the gguf package gives."""

import gguf
import numpy as np
import pytest
from program import run

DECODED = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL",
           "IQ4_XS", "MXFP4", "NVFP4", "BF16", "IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS", "IQ2_S",
           "IQ3_XXS", "IQ3_S", "TQ1_0", "TQ2_0"]


def save(path, blocks, kind, **options):
    writer = gguf.GGUFWriter(path, "test", **options)
    writer.add_tensor("w", blocks, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def values(path):
    return np.frombuffer(run("convert", path, "--cast", "float32", "--to", "raw").stdout, "<f4")


@pytest.mark.parametrize("name", DECODED)
def test_random_blocks(name, tmp_path):
    if name not in gguf.GGMLQuantizationType.__members__:
        pytest.skip(f"this version of gguf has no {name}")
    kind = gguf.GGMLQuantizationType[name]
    shape = (700, 3 * gguf.GGML_QUANT_SIZES[kind][1])
    blocks = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    with np.errstate(all="ignore"):
        expected = gguf.quants.dequantize(blocks, kind).ravel()
    found = values(save(tmp_path / "w.gguf", blocks, kind))
    is_number = ~np.isnan(expected)
    assert np.array_equal(~np.isnan(found), is_number)
    assert found[is_number].tobytes() == expected[is_number].tobytes()


@pytest.mark.parametrize("swaps_scales", [False, True])
def test_both_kinds_of_big_endian_file(swaps_scales, tmp_path):
    kind = gguf.GGMLQuantizationType.Q8_0
    blocks = gguf.quants.quantize(np.random.default_rng(0).normal(size=(16, 32)), kind)
    expected = gguf.quants.dequantize(blocks, kind)
    if swaps_scales:
        blocks[:, [0, 1]] = blocks[:, [1, 0]]
    path = save(tmp_path / "w.gguf", blocks, kind, endianess=gguf.GGUFEndian.BIG)
    assert values(path).tobytes() == expected.tobytes()
