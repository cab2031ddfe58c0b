"""Writes testdata/pickles and testdata/dcp. NAME.npz has the arrays that NAME must give."""

import os
import pickle
import shutil
import tempfile
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch.distributed._shard import sharded_tensor
from torch.distributed._shard.sharding_spec import ChunkShardingSpec
from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh

GRID = np.arange(15, dtype="f").reshape(3, 5)


def save_pickles() -> None:
    tensor = torch.tensor(GRID)
    layer = torch.nn.Linear(2, 1)
    tensors = {"whole": tensor, "view": tensor.T[1:], "wide": torch.tensor([7], dtype=torch.uint16)}
    Path("pickles/tensors.pkl").write_bytes(pickle.dumps(tensors | {"layer": layer}))
    tensors |= layer.state_dict(prefix="layer.")
    np.savez("pickles/tensors.npz", **{name: one.numpy() for name, one in tensors.items()})

    arrays: dict[str, Any] = {"c": GRID, "words": np.array(["é", "abc"], object), "f": GRID.T,
                              "big": GRID.astype(">i2"), "none": GRID[:0], "one": np.array(2.5)}
    joblib.dump(arrays, "pickles/arrays.joblib")
    joblib.dump(arrays, "pickles/zlib.joblib", compress=3)
    np.savez("pickles/arrays.npz", **arrays | {"words": arrays["words"].astype("U")})

    columns: dict[str, Any] = {"a": [1.5, 2], "n": [1, 2], "s": ["x", "é"], "b": [3.5, 4]}
    pd.DataFrame(columns | {"c": pd.Categorical(["v", "u"])}, [7, 9]).to_pickle("pickles/frame.pkl")
    np.savez("pickles/frame.npz", **columns, index=[7, 9],
             **{"c.codes": np.array([1, 0], "i1"), "c.categories": ["u", "v"]})
    np.save("pickles/strings.npy", np.array([["é", ""], ["abc", "d"]], "T"))


def save_rank(rank: int, meeting: str) -> None:
    dist.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=2)
    mesh = init_device_mesh("cpu", (2,))
    tensor = torch.tensor(GRID)
    model = {name: distribute_tensor(tensor, mesh, [Shard(axis)])
             for axis, name in enumerate(["rows", "columns"])}
    dcp.save({"model": model, "bias": tensor[0].long(), "step": 7}, checkpoint_id="dcp/ranks")
    sharded = sharded_tensor.ones(ChunkShardingSpec(0, ["rank:0/cpu", "rank:1/cpu"]), 4, 2)
    if rank == 0:
        torch.save({"d": model["rows"], "s": sharded, "plain": tensor}, "dcp/rank-0.pt")
        np.savez("dcp/ranks.npz", **{f"model.{name}": GRID for name in model},
                 bias=GRID[0].astype("i8"))
    dist.barrier()


def save_seed() -> None:
    """The metadata and its one data file together, for the fuzzer."""
    torch.serialization.set_crc32_options(False)
    dcp.save({"w": torch.tensor(GRID), "step": 7}, checkpoint_id="seed")
    Path("seeds/folder.dcp").write_bytes(
        Path("seed/.metadata").read_bytes() + Path("seed/__0_0.distcp").read_bytes())
    shutil.rmtree("seed")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    for name in ("pickles", "dcp"):
        shutil.rmtree(name, ignore_errors=True)
        os.mkdir(name)
    torch.manual_seed(0)
    save_pickles()
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(save_rank, (f"{folder}/m",), 2, start_method="fork")
    save_seed()
