"""The inputs of the jobs around a ported model: two checkpoints that differ, and a transpose."""

import json
import math
from pathlib import Path

import model_files
import numpy as np
import safetensors.torch
import torch


def write_pair(folder: Path, scale: float) -> None:
    torch.manual_seed(1)
    original = {name: (torch.randn(shape) * 0.02).bfloat16()
                for name, shape in model_files.shapes(int(model_files.LAYERS * scale)).items()}
    ported, wanted = {}, {}
    for name, tensor in original.items():
        ported[name] = (tensor + torch.randn(tensor.shape) * 0.0002).bfloat16()
        a, b = ported[name].double().flatten(), tensor.double().flatten()
        wanted[name] = {"cosine": (a.dot(b) / a.norm() / b.norm()).item(),
                        "rel_l2": ((a - b).norm() / b.norm()).item(),
                        "mean_abs": (a - b).abs().mean().item()}
    safetensors.torch.save_file(ported, folder / "ported.safetensors")
    exported = {f"MatMul_{i}": tensor.t().contiguous()
                for i, tensor in enumerate(reversed(ported.values()))}
    safetensors.torch.save_file(exported, folder / "exported.safetensors")
    safetensors.torch.save_file(original, folder / "original.safetensors")
    (folder / "metrics.json").write_text(json.dumps(wanted))


def has_metrics(report: str, folder: Path, tolerance: float) -> bool:
    """Whether a report in the form of `diff --json` is true of the pair."""
    found = {row.get("b_path", row["path"]): row for row in json.loads(report)["tensors"]}
    return all(math.isclose(found[name][key], value, rel_tol=tolerance)
               for name, metrics in json.loads((folder / "metrics.json").read_text()).items()
               for key, value in metrics.items())


def write_matrix(folder: Path, scale: float) -> None:
    shape = (int(10_000 * scale), 10_000)
    np.save(folder / "matrix.npy", np.random.default_rng(5).random(shape, np.float32))


def holds_transpose(folder: Path, _: str) -> bool:
    found, matrix = (np.load(folder / f"{name}.npy", mmap_mode="r") for name in ["out", "matrix"])
    return bool(found.flags.c_contiguous and np.array_equal(found, matrix.T))


def states_largest(report: str, folder: Path, axis: int | None) -> bool:
    """Whether `inspect --json` gives the matrix's norm, or first the largest along an axis."""
    matrix = np.load(folder / "matrix.npy", mmap_mode="r")
    found = json.loads(report)["tensors"][0]
    kept = "" if axis is None else "ij"[axis]
    squares = np.einsum(f"ij,ij->{kept}", matrix, matrix, dtype=np.float64)
    return math.isclose((found if axis is None else found["per"][0])["l2"], squares.max() ** 0.5)
