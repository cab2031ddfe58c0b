"""Writes testdata/torch with PyTorch. Beside each NAME.pt, NAME.safetensors has its tensors."""

import argparse
import collections
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

FOLDER = Path(__file__).parent / "torch"
Pair = collections.namedtuple("Pair", "left right")


def save(name: str, value: Any, tensors: dict[str, Any], **options: Any) -> None:
    torch.save(value, FOLDER / f"{name}.pt", **options)
    expect(name, tensors)


def expect(name: str, tensors: dict[str, Any]) -> None:
    plain = {
        path: tensor.detach().resolve_conj().resolve_neg().clone(
            memory_format=torch.contiguous_format)
        for path, tensor in tensors.items()
    }
    safetensors.torch.save_file(plain, FOLDER / f"{name}.safetensors")


def save_views() -> None:
    base = torch.arange(24.0).reshape(2, 3, 4)
    wave = torch.complex(base[0, 0], base[1, 1])
    views = {
        "base": base, "tied": base, "permuted": base.permute(2, 0, 1), "stepped": base[1, 1:, ::2],
        "expanded": base[0, 1].expand(3, 4), "scalar": base[1, 2, 3], "empty": base[:, :0],
        "conjugate": wave.conj(), "negative": torch._neg_view(base[1]),
        "parameter": torch.nn.Parameter(base[0] / 2),
    }
    save("views", views, views)
    for protocol in (1, 2, 5):
        save(f"legacy-{protocol}", views, views, pickle_protocol=protocol,
             _use_new_zipfile_serialization=False)


def save_dtypes() -> None:
    names = ("bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 bfloat16 float32 "
             "float64 complex64 float8_e4m3fn float8_e5m2 float8_e8m0fnu").split()
    tensors = {name: torch.tensor([[1, 2], [4, 8]]).to(getattr(torch, name)).T for name in names}
    tensors["float4"] = torch.tensor([[0x21, 0xf7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    save("dtypes", tensors, tensors, pickle_protocol=4)


def save_models() -> None:
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
    save("state-dict", model.state_dict(), model.state_dict())
    torch.jit.script(model[0]).save(FOLDER / "script.pt")
    expect("script", model[0].state_dict())
    model.register_buffer("cache", torch.ones(2), persistent=False)
    save("module", model, model.state_dict())

    optimizer = torch.optim.SGD(model[0].parameters(), lr=0.25, momentum=0.5)
    model(torch.randn(4, 2)).square().sum().backward()
    optimizer.step()
    state = optimizer.state_dict()
    array, one = np.arange(6, dtype=">i2").reshape(2, 3).T, torch.ones(1)
    save("training", {
        "optimizer": state, "epoch": 3, "loss": np.float32(0.1), "seed": -2**70, "array": array,
        "args": argparse.Namespace(name="run", mean=one), "pair": Pair(None, one),
    }, {
        **{f"optimizer.state.{i}.momentum_buffer": state["state"][i]["momentum_buffer"]
           for i in (0, 1)},
        "array": torch.from_numpy(array.astype("<i2")), "args.mean": one, "pair[1]": one,
    })


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    torch.manual_seed(0)
    save_views()
    save_dtypes()
    save_models()
    dense = torch.eye(2)
    save("undecodable", {
        "sparse": dense.to_sparse(), "dense": dense, "meta": dense.to("meta"),
        "quantized": torch.quantize_per_tensor(dense, 0.5, 0, torch.qint8),
    }, {"dense": dense})


if __name__ == "__main__":
    main()
