"""The statistics and values that inspect shows, against NumPy."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
from arrays import npy
from program import report, run


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "float16", "float32",
                                   "float64"])
def test_statistics_equal_numpy(dtype):
    array = (np.random.default_rng(0).standard_normal(300_001) * 9 + 60).astype(dtype)
    if array.dtype.kind == "f":
        array[[5, 70_000, 299_999]] = np.nan, np.inf, -np.inf
    finite = array[np.isfinite(array)].astype(np.float64)
    found, other = (report("inspect", "-", "--top=3", "--histogram", "--threads", threads,
                           stdin=npy(array))["tensors"][0] for threads in [1, 3])
    assert found == other
    assert (found["min"], found["max"]) == (finite.min(), finite.max())
    assert (found["mean"], found["std"]) == pytest.approx((finite.mean(), finite.std()), 1e-12)
    assert (found["nan"], found["inf"]) == (np.isnan(array).sum(), np.isinf(array).sum())
    top = np.argsort(-array.astype(np.float64), kind="stable")[:3]
    assert [entry["index"][0] for entry in found["top"]] == top.tolist()
    counts = np.histogram(finite, found["histogram"]["edges"])[0]
    # A float16 can lie exactly on an edge, where either bin is right.
    assert found["histogram"]["counts"] == pytest.approx(counts, abs=(dtype == "float16") * 1500)


def test_many_short_dimensions_are_shown_flat():
    shown = run("inspect", "-", stdin=npy(np.zeros([2] * 16, "B"))).stdout
    assert b"..." in shown and len(shown) < 2000


NOISE = np.random.default_rng(0).integers(0, 1000, 3000)


@pytest.mark.parametrize("array", [
    1e12 + NOISE / 1000, -1e15 + NOISE / 8, np.full(3000, 0.1 + 1e15), 1e300 + NOISE * 1e290,
    2**62 + NOISE, -2**63 + NOISE, np.uint64(2**64 - 1) - NOISE.astype("u8"),
    np.array([2**63 - 1, 1 - 2**63, 3]), np.repeat(1e12 + NOISE[:10] / 1000, 30_000),
], ids=range(9))
def test_statistics_far_from_zero(array):
    values, counts = (part.tolist() for part in np.unique(array, return_counts=True))
    mean = sum(Fraction(v) * n for v, n in zip(values, counts)) / array.size
    variance = sum((Fraction(v) - mean) ** 2 * n for v, n in zip(values, counts)) / array.size
    std = math.isqrt(int(variance * 4**60)) / 2**60
    [found] = report("inspect", "-", stdin=npy(array))["tensors"]
    assert (found["min"], found["max"]) == (values[0], values[-1])
    assert float(values[0]) <= found["mean"] <= float(values[-1])
    assert found["mean"] == pytest.approx(float(mean), rel=1e-15)
    assert found["std"] == pytest.approx(std, rel=1e-9)


@pytest.mark.parametrize("offset", [np.int64(2**53), np.int64(-2**62), np.uint64(2**63)])
def test_a_histogram_does_not_depend_on_the_offset(offset):
    def bars(array):
        return re.findall("[▁-█]+", run("inspect", "-", stdin=npy(array)).stdout.decode())

    near = (NOISE**2 // 1000).astype(offset.dtype)
    assert bars(near + offset) == bars(near) != []
