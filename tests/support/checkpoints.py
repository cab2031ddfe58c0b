"""Makes small checkpoints, whole or in shards, and reads them back through tenvert."""

import io
import json
import struct
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from arrays import load
from program import convert, run

ARRAYS = {"a": np.arange(6, dtype=np.float32).reshape(2, 3), "b": np.arange(4, dtype=np.int64)}
FLOATS = struct.pack("<4f", 1, 2, 3, 4)


def bits(arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


def read(path: object, *options: object) -> dict[str, Any]:
    return bits(load(run("convert", path, *options, "--to", "npz").stdout))


def archive(pickled: bytes, compression: int = zipfile.ZIP_STORED, **members: bytes) -> bytes:
    """A file of torch.save, whose storage 0 holds FLOATS."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as output:
        for name, data in {"data.pkl": pickled, "data/0": FLOATS, **members}.items():
            output.writestr(f"archive/{name}", data)
    return file.getvalue()


def view(shape: Iterable[int], strides: Iterable[int], offset: int = 0, count: int = 4,
         key: str = "0") -> bytes:
    """The opcodes of a float32 tensor that was saved from a GPU."""
    def sizes(numbers: Iterable[int]) -> str:
        return "(" + "".join(f"I{number}\n" for number in numbers) + "t"

    return ("ctorch._utils\n_rebuild_tensor_v2\n(("
            f"Vstorage\nctorch\nFloatStorage\nV{key}\nVcuda:0\nI{count}\ntQ"
            f"I{offset}\n{sizes(shape)}{sizes(strides)}I00\n}}tR").encode()


def save_shards(folder: Path, index: str = "model", **shards: str) -> Path:
    """Each shard holds a tensor for each letter, and the index lists only its first."""
    for file, names in shards.items():
        body = json.dumps({name: [1] for name in names}).encode()
        (folder / f"{file}.safetensors").write_bytes(convert(body, "--to=safetensors"))
    path = folder / f"{index}.safetensors.index.json"
    path.write_text(json.dumps({"weight_map": {
        names[0]: f"{file}.safetensors" for file, names in shards.items()}}))
    return path


def as_download_cache(folder: Path) -> None:
    """Replaces each file with a link to ../blobs, as Hugging Face's cache has them."""
    (folder.parent / "blobs").mkdir()
    for number, file in enumerate(sorted(folder.iterdir())):
        file.rename(folder.parent / "blobs" / str(number))
        file.symlink_to(f"../blobs/{number}")
