"""Large checkpoints, whose checksums and slices are read in pieces, as TensorFlow writes them."""

import numpy as np
import pytest
import tensorflow as tf
from program import run


def read(prefix, folder):
    run("convert", prefix, "-o", folder / "out.npz")
    return np.load(folder / "out.npz")


def test_checksums_of_many_sizes(tmp_path):
    random = np.random.default_rng(0)
    arrays = {f"v{size}": random.integers(0, 256, size, np.uint8)
              for size in [0, 1, 32767, 32768, 32791, 2 << 20, (2 << 20) + 1, 5_000_003]}
    tf.raw_ops.SaveV2(prefix=str(tmp_path / "c"), tensor_names=list(arrays),
                      shape_and_slices=[""] * len(arrays), tensors=list(arrays.values()))
    found = read(tmp_path / "c", tmp_path)
    assert all(np.array_equal(found[name], array) for name, array in arrays.items())
    data = tmp_path / "c.data-00000-of-00001"
    content = bytearray(data.read_bytes())
    content[-1000] ^= 1
    data.write_bytes(content)
    assert b"error[corrupt]" in run("validate", tmp_path / "c", status=1).stdout


@pytest.mark.parametrize("shape, axis", [((1_100_000,), 0), ((9000, 40), 0), ((30, 9000, 3), 1)])
def test_slices_far_along_an_axis(tmp_path, shape, axis):
    whole = np.random.default_rng(0).standard_normal(shape, np.float32)
    cuts = [0, 63, 64, 128, 8191, 8192, shape[axis] - 1, shape[axis]]
    specs = [" ".join(map(str, shape)) + " "
             + ":".join(f"{start},{end - start}" if i == axis else "-" for i in range(len(shape)))
             for start, end in zip(cuts, cuts[1:])]
    tf.raw_ops.SaveV2(prefix=str(tmp_path / "c"), tensor_names=["x"] * len(specs),
                      shape_and_slices=specs, tensors=np.split(whole, cuts[1:-1], axis))
    assert np.array_equal(read(tmp_path / "c", tmp_path)["x"], whole)
    tf.raw_ops.SaveV2(prefix=str(tmp_path / "gap"), tensor_names=["x"], shape_and_slices=specs[:1],
                      tensors=np.split(whole, cuts[1:-1], axis)[:1])
    assert b"error[missing-field]" in run("validate", tmp_path / "gap", status=1).stdout
