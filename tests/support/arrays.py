"""Seeded arrays that cover every bit pattern of a dtype."""

import io
from typing import Any

import numpy as np

BASIC_DTYPES = [
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32",
    "float64",
]
NUMPY_DTYPES = [*BASIC_DTYPES, "float16", "complex64", "complex128"]
SHAPES = [(), (1,), (0,), (5,), (2, 3), (2, 0, 3), (3, 1, 4, 2)]


def random_array(dtype: Any, shape: tuple[int, ...], seed: int = 0) -> Any:
    """Any bits, but for NaN, which is the usual one since text cannot tell NaNs apart."""
    dtype = np.dtype(dtype)
    random = np.random.default_rng(seed)
    if dtype.kind == "b":
        return np.array(random.random(shape) < 0.5)
    array = np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).copy()
    if dtype.kind in "fc":
        array[np.isnan(array)] = np.nan
    return array.reshape(shape)


def npy(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def load(data: bytes) -> Any:
    return np.load(io.BytesIO(data))


def same(a: Any, b: Any) -> bool:
    return bool((a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes()))
