"""Writes testdata/gguf with the gguf package, and beside the files what that package reads."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np

FOLDER = Path(__file__).parent / "gguf"
QUANTIZED = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K",
             "IQ4_NL", "IQ4_XS", "IQ1_S", "IQ1_M", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS",
             "IQ3_S", "TQ1_0", "TQ2_0"]
RANDOM = np.random.default_rng(0)


def finish(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def random_blocks(kind: Any) -> Any:
    """Two rows of one block. No two bytes in a row make a float16 that is NaN or infinite."""
    blocks = RANDOM.integers(0, 256, (2, gguf.GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
    blocks[blocks & 0x7c == 0x7c] ^= 0x40
    return blocks


def write_blocks() -> None:
    writer = gguf.GGUFWriter(FOLDER / "blocks.gguf", "test")
    expected = {}
    for name in QUANTIZED:
        kind = gguf.GGMLQuantizationType[name]
        blocks = random_blocks(kind)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        expected[name] = gguf.quants.dequantize(blocks, kind)
    finish(writer)
    np.savez_compressed(FOLDER / "blocks.npz", **expected)


def write_undecodable() -> None:
    writer = gguf.GGUFWriter(FOLDER / "undecodable.gguf", "test")
    kind = gguf.GGMLQuantizationType.Q8_K
    writer.add_tensor("packed", random_blocks(kind), raw_dtype=kind)
    writer.add_tensor("norm", np.ones(4, np.float32))
    finish(writer)


def write_plain() -> None:
    arrays = {name: np.arange(6).reshape(2, 3).astype(name)
              for name in ["float16", "float32", "float64", "int8", "int16", "int32", "int64"]}
    np.savez_compressed(FOLDER / "plain.npz", **arrays)
    variants: dict[str, dict[str, Any]] = {
        "plain": {},
        "big-endian": {"endianess": gguf.GGUFEndian.BIG},
        "split": {"split_max_tensors": 4},
    }
    for stem, options in variants.items():
        writer = gguf.GGUFWriter(FOLDER / f"{stem}.gguf", "test", **options)
        writer.add_uint32("test.layers", 2)
        writer.add_float32("test.epsilon", 0.25)
        writer.add_array("test.words", ["a", 'b"'])
        for name, array in arrays.items():
            writer.add_tensor(name, array.copy())
        finish(writer)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_blocks()
    write_undecodable()
    write_plain()
