"""Protos larger than the heap: values are never copied into a message, nor out of the file."""

import filecmp
import json

import numpy as np
import pytest
from program import capped, run

COUNT = 20_000_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protos")
    small = np.tile(np.arange(200, dtype=np.uint8), (1000, COUNT // 200_000))
    np.save(folder / "uint8.npy", small)
    np.save(folder / "float32.npy", small.astype(np.float32))
    np.save(folder / "bytes.npy", np.full(4_500_000, b"\xffword"))
    np.save(folder / "rows.npy", small[:350])
    yield folder
    for file in folder.iterdir():
        file.unlink()


@pytest.mark.parametrize("name, options", [
    ("uint8", "--to=vertex:pb"), ("uint8", "--to=oip-request:grpc --values=typed"),
    ("float32", "--to=vertex-request:pb"), ("float32", "--to=tf-warmup"),
    ("float32", "--to=onnx:pb"), ("float32", "--to=oip-response:pb"),
    ("bytes", "--to=tf:pb"), ("bytes", "--to=oip-request:pb"),
])
def test_there_and_back_in_64_mib(folder, name, options):
    source, proto, back = (folder / file for file in [f"{name}.npy", "proto", "back.npy"])
    run("convert", source, *options.split(), "-o", proto, **capped())
    result = run("inspect", proto, "--no-stats", "--json", **capped())
    [tensor] = json.loads(result.stdout)["tensors"]
    assert tensor["shape"] == list(np.load(source, mmap_mode="r").shape)
    run("convert", proto, "-o", back, **capped())
    assert filecmp.cmp(source, back, shallow=False)


@pytest.mark.parametrize("source, to, size", [
    ("uint8.npy", "vertex:txtpb", 4 * COUNT), ("float32.npy", "onnx:txtpb", 10 * COUNT),
    ("bytes.npy", "vertex:txtpb", 90_000_000), ("x=uint8.npy", "tf-example:pb", COUNT),
    ("uint8.npy", "vertex-predict-request:grpc", 11 * COUNT),
    ("x=uint8.npy", "tf-classify-request:pb", COUNT),
    ("x=rows.npy", "vertex-predict-request:pb", 77_000_000),
])
def test_writing_in_64_mib(folder, source, to, size):
    run("convert", source, "--to", to, "-o", "proto", cwd=folder, **capped())
    assert (folder / "proto").stat().st_size > size


def test_raw_contents_to_protojson_in_64_mib(folder):
    run("convert", "float32.npy", "--to=oip-request:pb", "-o", "proto", cwd=folder)
    run("convert", "proto", "--to=protojson", "-o", "text", cwd=folder, **capped())
    assert (folder / "text").stat().st_size > 4 * COUNT * 4 // 3


@pytest.mark.parametrize("dtype, count, to", [
    ("float32", 2**29, "tf:pb"), ("uint8", 2**31, "vertex:grpc"),
    ("uint8", 2**28, "vertex-predict-request:pb"),
])
def test_2_gib_are_refused_before_any_byte(tmp_path, dtype, count, to):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", dtype, (count,))
    result = run("convert", tmp_path / "a.npy", "--to", to, rule="limit", **capped())
    assert b"under 2 GiB" in result.stderr and not result.stdout
