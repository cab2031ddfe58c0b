"""Writes testdata/flax with Flax."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
from flax import serialization

FOLDER = Path(__file__).parent / "flax"
KERNEL = np.arange(12, dtype=np.float32).reshape(3, 4)

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    state = {"step": 7, "rate": 0.25, "name": "tiny", "none": None,
             "params": {"Dense_0": {"kernel": KERNEL, "mask": np.array([True, False])}},
             "opt_state": ({"count": np.int32(3)}, {}), "phase": 1 + 2j}
    (FOLDER / "state.msgpack").write_bytes(serialization.to_bytes(state))
    small = {name: np.array([1, -2]).astype(getattr(jnp, name))
             for name in ["bfloat16", "float8_e4m3fn", "float8_e5m2", "int4"]}
    (FOLDER / "small.msgpack").write_bytes(serialization.to_bytes(small))
    serialization.MAX_CHUNK_SIZE = 20
    (FOLDER / "chunked.msgpack").write_bytes(serialization.to_bytes({"kernel": KERNEL}))
