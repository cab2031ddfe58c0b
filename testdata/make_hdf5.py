"""Writes testdata/hdf5 with h5py and Keras, and beside the files what those read from them."""

import gzip
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import ml_dtypes
import numpy as np

FOLDER = Path(__file__).parent / "hdf5"
RANDOM = np.random.default_rng(0)
GRID = (RANDOM.normal(size=(7, 5, 3)) * 4).astype("i2")


def layouts(file: Any) -> None:
    file["group/plain"] = GRID.astype("f4")
    file.create_dataset("chunked", data=GRID, chunks=(3, 2, 2))
    file.create_dataset("packed", data=GRID.astype(">f8"), chunks=(4, 5, 3), compression="gzip",
                        shuffle=True, fletcher32=True)
    file.create_dataset("lzf", data=np.tile(GRID, 9), chunks=(4, 5, 27), compression="lzf")
    file.create_dataset("szip", data=np.arange(64, dtype="i2"), compression="szip")
    file.create_dataset("scaled", data=GRID, scaleoffset=0)
    file.create_dataset("growing", data=GRID, chunks=(2, 2, 3), maxshape=(7, None, 3))
    file.create_dataset("sparse", (9, 9), "i4", chunks=(2, 4), fillvalue=-258)[4:6, 5] = 1
    file.create_dataset("unwritten", (2, 3), ">f4", fillvalue=1.5)
    file.create_dataset("empty", (0, 3), "u1")
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    file.create_dataset("compact", data=GRID[0], dcpl=compact)


def types(file: Any) -> None:
    for dtype in ["?", "u8", ">i2", "f2", ">f2", "c8", ">c16"]:
        file[np.dtype(dtype).name + ("-big" if ">" in dtype else "")] = GRID[0].astype(dtype)
    file["scalar"] = 2.5
    file["fixed"] = np.array([b"a", b"", b"b\0c"])
    file["words"] = np.array([["é", ""], ["cat", "dog"]], h5py.string_dtype())
    file["enum"] = np.array([0, 2], h5py.enum_dtype({"red": 0, "blue": 2}, "i2"))
    fields = [("id", ">i4"), ("box", "f4", (2,)), ("inner", [("on", "?"), ("tag", "S2")])]
    rows = [(1, (2, 3), (True, b"ab")), (4, (5, 6), (False, b"c"))]
    file.create_dataset("table", data=np.array(rows, fields), compression="gzip")
    file["named"] = np.array([("x", 1), ("yz", 2)], [("name", h5py.string_dtype()), ("n", "u1")])


def links(file: Any) -> None:
    file["a/x"] = [1, 2]
    file["a/up"] = file["/"]
    file["hard"] = file["a/x"]
    file["soft"] = h5py.SoftLink("/a/x")
    file["loop"] = h5py.SoftLink("/loop")
    file.attrs["title"] = "é"
    file["a"].attrs["names"] = ["p", "q"]
    file["a/x"].attrs["scale"] = np.float32(0.5)


def refused(file: Any) -> None:
    file["sound"] = [1, 2]
    file["link"] = h5py.ExternalLink("links.h5", "/a/x")
    file["through"] = h5py.SoftLink("/link")
    file.create_dataset("stored", (4,), "u1", external=[("links.h5", 0, 4)])
    layout = h5py.VirtualLayout((2,), "i8")
    layout[:] = h5py.VirtualSource("links.h5", "a/x", (2,))
    file.create_virtual_dataset("virtual", layout)
    plugin = file.create_dataset("zstd", (2,), "u1", compression=32015, allow_unknown_filter=True)
    plugin.id.write_direct_chunk((0,), b"ab")
    file.create_dataset("ragged", (1,), h5py.vlen_dtype("i4"))[0] = [1, 2]
    file["references"] = np.array([file["sound"].ref], h5py.ref_dtype)


def ragged_attribute(file: Any) -> None:
    file["x"] = [1]
    file.attrs.create("rows", [np.ones(1), np.ones(2)], dtype=h5py.vlen_dtype("f8"))


def bands(file: Any) -> None:
    """More than the cache holds."""
    values = np.add.outer(np.arange(3000) // 100, np.arange(2000) // 100).astype("i4")
    file.create_dataset("x", data=values, chunks=(700, 300), compression="gzip", shuffle=True)


def flattened(path: str, values: Any) -> Iterator[tuple[str, Any]]:
    if values.dtype.names:
        for name in values.dtype.names:
            yield from flattened(f"{path}.{name}", values[name])
    elif values.dtype.kind in "OS":
        yield path, np.char.decode(values.astype("S"))
    else:
        yield path, values.astype(values.dtype.newbyteorder("<").str)


def save_expected(source: Any, name: str) -> None:
    arrays: dict[str, Any] = {}

    def visit(path: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            arrays.update(flattened(path, item[...]))

    with h5py.File(source) as file:
        file.visititems(visit)
    np.savez_compressed(FOLDER / f"{name}.npz", **arrays)


def made(fill: Callable[[Any], object], **options: Any) -> bytes:
    image = io.BytesIO()
    with h5py.File(image, "w", **{"libver": ("v110", "v110"), **options}) as file:
        fill(file)
    return image.getvalue()


def write(name: str, content: bytes) -> None:
    (FOLDER / name).write_bytes(gzip.compress(content, mtime=0) if ".gz" in name else content)


def nested(depth: int) -> Any:
    return np.dtype([("a", nested(depth - 1))] if depth else "u1")


def write_limits() -> None:
    def gaps(file: Any) -> None:
        file.create_dataset("x", (2**20 + 2,), "u1", chunks=(1,), maxshape=(None,))[-1] = 1

    for length in (4096, 4097):
        write(f"limits/path-{length}.gz", made(lambda file: file.update({"x" * length: 1})))
    for depth in (32, 33):
        write(f"limits/type-{depth}.gz",
              made(lambda file: file.create_dataset("x", (1,), nested(depth))))
    write("limits/gaps.gz", made(gaps, libver="earliest"))
    write("limits/unwritten.gz", made(lambda file: file.create_dataset("x", (2**31 + 1,), "u1")))
    write("limits/strings.gz",
          made(lambda file: file.create_dataset("x", (2**27 + 1,), h5py.string_dtype())))


def write_keras() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    import keras

    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
    model.save(FOLDER / "model.keras")
    model.save(FOLDER / "legacy.h5")
    model.save_weights(FOLDER / "model.weights.h5")
    np.savez(FOLDER / "model.npz", *model.get_weights())
    half = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2, dtype="bfloat16")])
    half.set_weights([np.arange(6).reshape(3, 2).astype(ml_dtypes.bfloat16), np.ones(2)])
    half.save_weights(FOLDER / "bfloat16.weights.h5")
    (FOLDER / "sharded").mkdir(exist_ok=True)
    model.save_weights(FOLDER / "sharded/model.weights.json", max_shard_size=28 / 2**30)


def labelled(file: h5py.File) -> None:
    kinds = h5py.enum_dtype({"cat": -1, "dog": 1}, basetype=">i2")
    file.create_dataset("kind", data=[-1, 1], dtype=kinds).attrs["_FillValue"] = np.nan
    file.attrs["names"] = ["layer/" * 30 + "query", "b"]
    file.attrs["state"] = np.void(b"\xff" * 200 + b"end")


def write_still_open() -> None:
    path = FOLDER / "swmr.h5"
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        rows = file.create_dataset("rows", (0,), "f4", maxshape=(None,), chunks=(4,))
        file.swmr_mode = True
        rows.resize((6,))
        rows[:] = range(6)
        rows.flush()
        flushed = path.read_bytes()
    path.write_bytes(flushed)


def main() -> None:
    (FOLDER / "limits").mkdir(parents=True, exist_ok=True)
    for fill in (layouts, types):
        write(f"{fill.__name__}.h5", made(fill))
        write(f"{fill.__name__}-earliest.h5", made(fill, libver="earliest"))
        save_expected(FOLDER / f"{fill.__name__}.h5", fill.__name__)
    write("links.h5", made(links, libver="earliest"))
    write("user-block.h5", made(layouts, userblock_size=1024))
    write("ragged-attribute.h5", made(ragged_attribute))
    write("labelled.h5", made(labelled, libver="earliest"))
    # Too large, once decoded, to seed the fuzzer.
    write("../../tests/support/bands.h5.gz", made(bands))
    write("later.h5", made(lambda file: file.create_dataset("x", data=GRID, compression="gzip"),
                           libver="latest"))
    with h5py.File(FOLDER / "refused.h5", "w", libver=("v110", "v110")) as file:
        refused(file)
    write_still_open()
    write_limits()
    write_keras()


if __name__ == "__main__":
    main()
