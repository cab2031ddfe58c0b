"""Shards are those that huggingface_hub makes, and float8 is scaled as PyTorch does it."""

import json
import random

import pytest
import torch
from huggingface_hub import load_torch_model, split_torch_state_dict_into_shards
from program import run
from safetensors.torch import load, load_file, save


@pytest.mark.parametrize("seed", range(20))
def test_shards_are_those_of_the_hub(tmp_path, seed):
    rng = random.Random(seed)
    model = torch.nn.ParameterList(
        torch.randn(rng.choice([1, 50, 125, 250, 400])) for _ in range(rng.randint(1, 14)))
    state, limit = model.state_dict(), rng.choice(["0.5KB", "1KB", "2.5kb", "1MB"])
    torch.save(state, tmp_path / "in.pt")
    run("convert", "in.pt", "--max-shard-size", limit, "--to", "safetensors", "-o", "out/",
        cwd=tmp_path)
    split, out = split_torch_state_dict_into_shards(state, max_shard_size=limit), tmp_path / "out"
    assert {path.name: set(load_file(path)) for path in out.glob("*.safetensors")} == {
        name: set(tensors) for name, tensors in split.filename_to_tensors.items()}
    assert [json.loads(path.read_text()) for path in out.glob("*.json")] == split.is_sharded * [
        {"metadata": split.metadata, "weight_map": split.tensor_to_filename}]
    copy = torch.nn.ParameterList(torch.zeros_like(tensor) for tensor in model)
    load_torch_model(copy, out)
    assert all(map(torch.equal, copy, model))


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz])
@pytest.mark.parametrize("scale_dtype", [torch.float32, torch.bfloat16, torch.float8_e8m0fnu])
def test_blocks_are_scaled_as_by_pytorch(dtype, scale_dtype):
    torch.manual_seed(0)
    weight = torch.randint(256, (2, 300, 257), dtype=torch.uint8).view(dtype)
    # The largest overflow, and the smallest give subnormals.
    scale = (torch.rand(2, 3, 3) * torch.logspace(-40, 37, 18).view(2, 3, 3)).to(scale_dtype)
    spread = scale.float().repeat_interleave(128, 1).repeat_interleave(128, 2)
    expected = weight.float() * spread[:, :300, :257]
    found = load(run("convert", "-", "--dequantize", "--to", "safetensors",
                     stdin=save({"w": weight, "w_scale_inv": scale})).stdout)["w"]
    assert torch.equal(found.isnan(), expected.isnan())
    assert (found.view(torch.int32) == expected.view(torch.int32))[~found.isnan()].all()
