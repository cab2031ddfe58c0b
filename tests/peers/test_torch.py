"""PyTorch saves seeded random nests of views, and each must be read as PyTorch holds it."""

import random

import pytest
import safetensors.torch
import torch
from program import run

DTYPES = [getattr(torch, name) for name in (
    "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64").split()]
# The legacy layout cannot load these again.
NEWER_DTYPES = [torch.uint16, torch.uint32, torch.uint64, torch.float8_e4m3fn, torch.float8_e5m2]


def random_view(rng, tensor):
    for _ in range(rng.randrange(5)):
        if tensor.ndim == 0:
            break
        axis = rng.randrange(tensor.ndim)
        size = tensor.shape[axis]
        start = rng.randrange(size + 1)
        views = [
            tensor.permute(rng.sample(range(tensor.ndim), tensor.ndim)),
            tensor[(slice(None),) * axis + (slice(start // 2, None, rng.randint(1, 3)),)],
            tensor.narrow(axis, start, size - start),
            tensor.expand(rng.randint(1, 3), *tensor.shape),
            tensor.conj(),
        ]
        if size > 0:
            views += [tensor.select(axis, start % size), tensor.unfold(axis, (size + 1) // 2, 1)]
        if tensor.ndim > 1:
            views.append(tensor.diagonal())
        if tensor.dtype in DTYPES[1:] or tensor.is_complex():
            views.append(torch._neg_view(tensor))
        tensor = rng.choice(views)
    return tensor


def random_nest(rng, bases, path, expected, depth):
    if depth == 0:
        view = random_view(rng, rng.choice(bases))
        expected[path] = view.resolve_conj().resolve_neg()
        return torch.nn.Parameter(view, requires_grad=False) if rng.random() < 0.2 else view

    def child(suffix):
        return random_nest(rng, bases, path + suffix, expected, rng.randrange(depth))

    kind = rng.choice([dict, list, tuple])
    if kind is dict:
        return {"note": "text", **{key: child(f".{key}") for key in ("w", 7, "é")}}
    return kind([*(child(f"[{i}]") for i in range(3)), 0.5])


def raw(tensor):
    dense = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.reshape(-1))
    return tensor.dtype, tensor.shape, dense.view(torch.uint8).tolist() if dense.numel() else []


@pytest.mark.parametrize("seed", range(100))
def test_a_random_nest_of_views(seed, tmp_path):
    rng = random.Random(seed)
    torch.manual_seed(seed)
    is_zip = seed % 2 == 0
    bases = [
        (torch.rand([rng.randint(1, 6) for _ in range(rng.randint(1, 4))]) * 100).to(dtype)
        for dtype in rng.sample(DTYPES + NEWER_DTYPES * is_zip, 3)
    ]
    # Without zeros, to which PyTorch gives either sign when it negates a complex number.
    bases.append(torch.randn(3, 4, dtype=torch.complex64))
    expected = {}
    nest = {name: random_nest(rng, bases, name, expected, 3) for name in "ab"}
    torch.save(nest, tmp_path / "nest.pt", pickle_protocol=1 + seed % 5,
               _use_new_zipfile_serialization=is_zip)
    read = safetensors.torch.load(run("convert", tmp_path / "nest.pt", "--to=safetensors").stdout)
    assert {path: raw(tensor) for path, tensor in read.items()} == {
        path: raw(tensor) for path, tensor in expected.items()}


def test_the_weights_of_a_frozen_script(tmp_path):
    model = torch.nn.Linear(3, 2, bias=False).eval()
    torch.jit.freeze(torch.jit.script(model)).save(tmp_path / "frozen.pt")
    read = safetensors.torch.load(run("convert", tmp_path / "frozen.pt", "--to=safetensors").stdout)
    assert list(read) == ["CONSTANTS.c0"] and torch.equal(read["CONSTANTS.c0"], model.weight)
