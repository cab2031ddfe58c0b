"""Seeded tensors of every dtype, with the values that processors treat differently."""

import numpy as np
from arrays import npy
from program import convert

INTEGERS = [f"{sign}int{bits}" for bits in (2, 4, 8, 16, 32, 64) for sign in ("u", "")]
SMALL_FLOATS = {"float4_e2m1fn": 4, "float8_e4m3fn": 8, "float8_e4m3fnuz": 8, "float8_e5m2": 8,
                "float8_e5m2fnuz": 8, "float8_e8m0fnu": 8, "float16": 16, "bfloat16": 16}
BITS = {**{name: int(name.strip("uint")) for name in INTEGERS}, **SMALL_FLOATS, "float32": 32,
        "float64": 64, "complex64": 64, "complex128": 128}
FLOATS = [*SMALL_FLOATS, "float32", "float64"]
# Longer than a block of any kernel, and no multiple of a vector's length.
SHAPE = (36, 67)
COUNT = SHAPE[0] * SHAPE[1]


def from_bytes(data, dtype):
    return convert(data, "--from=raw", f"--dtype={dtype}", f"--shape={SHAPE[0]},{SHAPE[1]}",
                   "--to=onnx:pb")


def from_values(values, dtype):
    return convert(npy(values.reshape(SHAPE)), f"--cast={dtype}", "--lossy", "--to=onnx:pb")


def any_bits(dtype, random):
    """Subnormals and NaNs of any sign and payload too, since some elements get a pattern."""
    size = max(BITS[dtype] // 8, 1)
    elements = random.integers(0, 256, (COUNT, size), "uint8")
    if size > 1:
        elements[:, -2:][::5] = random.choice([0, 0x7F, 0x80, 0xFF], (len(elements[::5]), 2))
        elements[::15, :-2] = 0
    if BITS[dtype] < 8:
        elements >>= 8 - BITS[dtype]
    return from_bytes(elements.tobytes(), dtype)


def usual(dtype, random):
    """Finite values that most dtypes can hold once they are rounded."""
    if dtype in INTEGERS:
        return from_values(random.integers(0, min(100, 2 ** (BITS[dtype] - 1)), COUNT), dtype)
    values = random.uniform(0.01, 1.4, COUNT)
    return from_values(values + 1j * values[::-1] if "complex" in dtype else values, dtype)


def fringe(dtype, random):
    """In range for every float that has NaNs: those, zeros, subnormals, and ties of rounding."""
    bits = np.dtype(f"uint{BITS[dtype]}")
    values = np.ldexp(random.integers(-4096, 4096, COUNT), random.integers(-165, -5, COUNT))
    values[::3] = np.ldexp(random.integers(-4096, 4096, COUNT // 3), -9)
    values = values.astype(dtype)
    values[::7] = np.finfo(dtype).smallest_subnormal * random.integers(-9, 9, len(values[::7]))
    nans = np.frombuffer(random.bytes(values[::11].nbytes), bits)
    values[::11] = (nans | np.array(np.inf, dtype).view(bits) | bits.type(1)).view(dtype)
    values[1] = -0.0
    return from_bytes(values.tobytes(), dtype)


def write_samples(folder):
    """KIND-DTYPE.pb, and a.npz and b.npz, whose tensors are close and span several chunks."""
    random = np.random.default_rng(0)
    for kind, dtypes in [(any_bits, BITS), (usual, BITS),
                         (fringe, ["float16", "float32", "float64"])]:
        for dtype in dtypes:
            (folder / f"{kind.__name__}-{dtype}.pb").write_bytes(kind(dtype, random))

    a, b = {}, {}
    scales = {"float16": [1e-6, 1], "float32": [1e-42, 1, 1e37], "float64": [1e-320, 1, 1e307],
              "complex64": [1], "complex128": [1, 1e300], "int8": [20], "uint16": [1e4],
              "int32": [1e8], "int64": [1e3, 1e18], "uint64": [1e18]}
    for dtype, scale, count in [(dtype, scale, count) for dtype in scales for scale in scales[dtype]
                                for count in [3, 100, 1001, 5003, 70001]]:
        values = random.normal(size=(2, count)) + 1j * random.normal(size=(2, count))
        values = values if "complex" in dtype else values.real
        name = f"{dtype}_{scale:.0e}_{count}"
        for side, noise in [(a, 0), (b, 0.05)]:
            near = (values[0] + noise * values[1]) * scale
            side[name] = (abs(near) if dtype.startswith("u") else near).astype(dtype)
            if "int" not in dtype and count == 5003:
                side[name][::500] = np.resize([np.nan, np.inf, -np.inf, -np.nan], 11)
    np.savez(folder / "a.npz", **a)
    np.savez(folder / "b.npz", **b)
    words = ["", "é€😀", "z", "\x7f\x80\xff", "a,\"b\"\n"]
    np.savez(folder / "text.npz", **{"é": words, "z": [word.encode("utf-16") for word in words]})
