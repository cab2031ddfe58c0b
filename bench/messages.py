"""The benchmark's floats in a message of a user's .proto file."""

import subprocess
from pathlib import Path

import numpy as np
import orjson
from workloads import dump

PROTO = """
syntax = "proto3";
package acme;
message Matrix { repeated int64 shape = 1; repeated float values = 2; }
message Request { string model = 1; Matrix features = 2; }
"""


def write(folder: Path) -> None:
    floats = np.load(folder / "f32.npy")
    (folder / "acme.proto").write_text(PROTO)
    (folder / "acme.json").write_bytes(
        dump({"model": "m", "features": {"shape": floats.shape, "values": floats}}))
    subprocess.run(["buf", "convert", "acme.proto", "--type", "acme.Request", "--from", "acme.json",
                    "--to", "acme.pb#format=binpb"], cwd=folder, check=True)


def holds_values(folder: Path, _: str) -> bool:
    values = orjson.loads((folder / "out.json").read_bytes())["features"]["values"]
    return bool(np.array_equal(np.array(values, np.float32), np.load(folder / "f32.npy")))
