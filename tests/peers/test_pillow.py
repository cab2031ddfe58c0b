"""Seeded random resizes, against the current Pillow."""

import io

import numpy as np
import pytest
from arrays import npy
from PIL import Image
from program import convert


@pytest.mark.parametrize("seed", range(150))
def test_resize(seed):
    rng = np.random.default_rng(seed)
    # Sides of every magnitude, so that some pictures are strips.
    height, width, new_height, new_width = (int(2 ** rng.uniform(0, 11)) for _ in range(4))
    pixels = rng.integers(0, 256, (height, width, *[(), (2,), (3,), (4,)][seed % 4]), np.uint8)
    name = ["bilinear", "bicubic", "nearest"][seed % 3]
    wanted = Image.fromarray(pixels).resize((new_width, new_height), Image.Resampling[name.upper()])
    found = convert(npy(pixels), "--to=npy", f"--resize={new_height},{new_width}", "--filter", name)
    assert np.array_equal(np.load(io.BytesIO(found)), np.asarray(wanted))
