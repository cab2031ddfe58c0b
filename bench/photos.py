"""A photo, and the request that an ImageNet model takes for it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

EDITS = "--channels 3 --resize 256 --crop 224 --divide 255 --transpose 2,0,1 --stack 0"
SIZES = {"large": (4032, 3024), "small": (640, 480)}


def write_photos(folder: Path, scale: float) -> None:
    """Smooth colours with grain, which compress about as a camera's picture does."""
    rng = np.random.default_rng(6)
    for name, (width, height) in SIZES.items():
        size = (int(width * scale**0.5), int(height * scale**0.5))
        colors = Image.fromarray(rng.integers(0, 256, (30, 40, 3), np.uint8)).resize(size)
        pixels = np.asarray(colors) + rng.normal(0, 5, (size[1], size[0], 1))
        photo = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        photo.save(folder / f"{name}.jpg", quality=90)
        (folder / f"{name}.raw").write_bytes(batch_of(folder / f"{name}.jpg").tobytes())


def batch_of(photo: Path) -> NDArray[np.float32]:
    picture = Image.open(photo)
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    width, height = (256 * side // min(picture.size) for side in picture.size)
    pixels = np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    center = pixels[top:top + 224, left:left + 224]
    return (center.astype(np.float32) / 255).transpose(2, 0, 1)[None]


def ends_in_pixels(request: Path, name: str) -> bool:
    return request.read_bytes().endswith(request.with_name(f"{name}.raw").read_bytes())
