"""Writes the benchmark's checkpoints with PyTorch and gguf, and checks outputs against them."""

import json
import math
from pathlib import Path
from typing import Any

import gguf
import h5py
import numpy as np
import torch
from safetensors import safe_open

# With 38 layers, this is 1 GB of bfloat16.
WIDTH, HIDDEN, LAYERS = 1024, 2816, 38
Q4_K_BLOCK, Q4_K_BYTES = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType.Q4_K]


def shapes(layers: int) -> dict[str, tuple[int, ...]]:
    layer: dict[str, tuple[int, ...]] = {
        **{f"self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qkvo"},
        "mlp.gate_proj": (HIDDEN, WIDTH),
        "mlp.up_proj": (HIDDEN, WIDTH),
        "mlp.down_proj": (WIDTH, HIDDEN),
        "input_layernorm": (WIDTH,),
    }
    return {f"layers.{i}.{name}.weight": shape
            for i in range(max(1, layers)) for name, shape in layer.items()}


def measure(values: Any) -> dict[str, float]:
    values = values.astype(np.float64)
    return {key: float(getattr(values, key)()) for key in ["min", "max", "mean", "std"]}


def write_torch(folder: Path, scale: float) -> None:
    torch.manual_seed(0)
    state = {name: (torch.randn(shape) * 0.02).bfloat16()
             for name, shape in shapes(int(LAYERS * scale)).items()}
    torch.save(state, folder / "model.pt")
    wanted = {name: measure(tensor.float().numpy()) for name, tensor in state.items()}
    (folder / "model.pt.json").write_text(json.dumps(wanted))
    (folder / "small.txt").write_text("small")


def write_gguf(folder: Path, scale: float) -> None:
    """The package cannot quantize to Q4_K, so blocks are random bytes after two likely scales."""
    random = np.random.default_rng(4)
    kind = gguf.GGMLQuantizationType.Q4_K
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    wanted = {}
    for name, shape in shapes(int(LAYERS * scale)).items():
        blocks = random.integers(0, 256, (math.prod(shape) // Q4_K_BLOCK, Q4_K_BYTES), np.uint8)
        blocks[:, :4] = random.uniform(1e-5, 1e-4, (len(blocks), 2)).astype("<f2").view(np.uint8)
        rows = blocks.reshape(*shape[:-1], -1)
        writer.add_tensor(name, rows, raw_dtype=kind)
        wanted[name] = measure(gguf.quants.dequantize(rows, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    (folder / "model.gguf.json").write_text(json.dumps(wanted))


def write_hdf5(folder: Path, scale: float) -> None:
    """Half of the layers, since the values are float32."""
    random = np.random.default_rng(5)
    wanted = {}
    with h5py.File(folder / "model.h5", "w") as file:
        for name, shape in shapes(int(LAYERS * scale) // 2).items():
            file[name] = values = random.standard_normal(shape, np.float32)
            wanted[name] = measure(values)
    (folder / "model.h5.json").write_text(json.dumps(wanted))


def holds_datasets(output: Path, model: Path) -> bool:
    with h5py.File(model) as file, safe_open(output, "np") as found:
        return set(found.keys()) == set(file) and all(
            np.array_equal(found.get_tensor(name), file[name]) for name in file)


def has_statistics(report: str, model: Path, tolerance: float) -> bool:
    """Whether a report in the form of `inspect --json` is true of the model."""
    wanted = json.loads(Path(f"{model}.json").read_text())
    found = {tensor["path"]: tensor for tensor in json.loads(report)["tensors"]}
    return found.keys() == wanted.keys() and all(
        abs(found[name][key] - value) <= tolerance * numbers["std"]
        for name, numbers in wanted.items() for key, value in numbers.items())


def names_all(text: str, model: Path) -> bool:
    return all(name in text for name in json.loads(Path(f"{model}.json").read_text()))


def holds_state(output: Path, model: Path) -> bool:
    state = torch.load(model, mmap=True, weights_only=True)
    with safe_open(output, "pt") as found:
        return set(found.keys()) == set(state) and all(
            found.get_tensor(name).dtype == tensor.dtype
            and torch.equal(found.get_tensor(name), tensor) for name, tensor in state.items())
