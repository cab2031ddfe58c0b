"""The inputs of the casts, and the checks of their outputs, by PyTorch."""

from collections.abc import Callable
from pathlib import Path

import model_files
import torch
from safetensors.torch import load_file, save_file

DTYPES = ["float32", "float16", "bfloat16", "float8_e4m3fn", "float64", "int32", "int64"]


def item_size(dtype: str) -> int:
    return int(getattr(torch, dtype).itemsize)


def write_each_dtype(folder: Path, scale: float) -> None:
    """Every one of the dtypes holds these values, so that no cast is refused as lossy."""
    torch.manual_seed(2)
    values = torch.randint(-16, 17, (int(20_000_000 * scale),), dtype=torch.int8)
    for dtype in DTYPES:
        save_file({"x": values.to(getattr(torch, dtype))}, folder / f"{dtype}.safetensors")


def is_same(a: torch.Tensor, b: torch.Tensor) -> bool:
    return bool(a.dtype == b.dtype and torch.equal(a.view(torch.uint8), b.view(torch.uint8)))


def holds(dtype: str) -> Callable[[Path, str], bool]:
    return lambda folder, _: is_same(
        *(load_file(folder / f"{name}.safetensors")["x"] for name in ["out", dtype]))


def write_weights(folder: Path, scale: float) -> None:
    torch.manual_seed(3)
    shapes = model_files.shapes(int(8 * scale))
    save_file({name: torch.randn(shape) * 0.02 for name, shape in shapes.items()},
              folder / "weights.safetensors")


def holds_rounded_weights(folder: Path, _: str) -> bool:
    found, weights = (load_file(folder / f"{name}.safetensors") for name in ["out", "weights"])
    return found.keys() == weights.keys() and all(
        is_same(found[name], tensor.bfloat16()) for name, tensor in weights.items())
